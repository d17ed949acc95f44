"""What the commands that analyse scores share. Each flag is a keyword of the command's function."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from typing import Any

from ..design.request import Request
from ..system.display import format_json
from .score import add_test_set_arguments


def add_table_arguments(
    parser: argparse.ArgumentParser, function: Callable[..., Any], skip: Sequence[str] = ()
) -> None:
    """With a flag for each option of the analysis that the command's function takes."""
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="a table of scores (- is standard input), a finished study, a harness's logs, or a pattern "
        "of output files such as 'out/{system}.seed{run}.txt'",
    )
    options = {
        option.name: option for option in fields(Request) if option.metadata and option.name not in skip
    }
    for name in inspect.signature(function).parameters:
        if option := options.get(name):
            parser.add_argument(f"--{name.replace('_', '-')}", default=option.default, **option.metadata)
    add_test_set_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print unrounded results as JSON")


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(args).items() if name != "json"}
    return given | ({"fixed": True} if given.get("fixed") == [] else {})


def report(
    function: Callable[..., Any], args: argparse.Namespace, show: Callable[[Any], Iterator[str]]
) -> int:
    """Calls the function with the flags, and prints JSON or `show`'s paragraphs."""
    result = function(**keywords(args))
    print(format_json(result) if args.json else "\n\n".join(filter(None, show(result))))
    return 0


def title(record: dict[str, Any]) -> str:
    parts = [record["metric"], record["test_set"] and f"test set {record['test_set']}"]
    return ", ".join(filter(None, [*parts, *(f"{name}={level}" for name, level in record["levels"].items())]))


def answer(function: Callable[..., Any], args: argparse.Namespace) -> int:
    """For a function whose result has a screen of its own. Gives the exit status of --require."""
    records = function(**keywords(args))
    print(format_json(records) if args.json else records.screen())
    unmet = [record for record in records if not record["met"]] if getattr(args, "require", None) else []
    for record in unmet:
        why = " It was not compared." if record["difference"] is None else ""
        if record["failed"] or record["baseline_failed"]:
            why = " Some runs failed."
        print(
            f"Not shown to be {args.require}: {record['system']} ({title(record) or 'score'}).{why}",
            file=sys.stderr,
        )
    return 1 if unmet else 0
