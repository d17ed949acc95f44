"""What the commands that analyse scores share. Each flag is a keyword of the command's function."""

import argparse
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from ..design.request import Request
from ..reporting.screens.rank import title
from ..results import Result
from ..system.display import format_json, print_markdown
from .test_sets import add_test_set_arguments

_MOST_UNMET = 10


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
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print unrounded results as JSON")
    if function.__name__ != "report":
        forms.add_argument("--markdown", action="store_true", help="print a comment for a pull request")
        forms.add_argument(
            "--full", action="store_true", help="print everything, however many screens it fills"
        )


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(args).items() if name not in ("json", "markdown", "full")}
    return given | ({"fixed": True} if given.get("fixed") == [] else {})


def _why_unmet(record: dict[str, Any], requirement: str) -> str:
    where = f"{record['system']} ({title(record) or 'score'})"
    if requirement == "not-worse" and record["worse"]:
        tasks = [
            check["task"] or "the mean of tasks" for check in record["checks"] if check["outcome"] == "worse"
        ]
        return f"Worse: {where}" + (f", on {', '.join(tasks)}." if record["by_task"] else ".")
    why = " It was not compared." if record["difference"] is None else ""
    if record["failed"] or record["baseline_failed"]:
        why = " Some runs failed."
    unmet = "Not cleared" if requirement == "not-worse" else f"Not shown to be {requirement}"
    return f"{unmet}: {where}.{why}"


def _print(result: Result, args: argparse.Namespace) -> None:
    if args.json:
        print(format_json(result))
    elif args.markdown:
        print_markdown(result.to_markdown())
    else:
        print(result.to_text(args.full))


def answer(function: Callable[..., Any], args: argparse.Namespace) -> int:
    """Calls the function with the flags, and prints its result. Gives the exit status of --require."""
    result = function(**keywords(args))
    _print(result, args)
    unmet = [record for record in result if not record["met"]] if getattr(args, "require", None) else []
    for record in unmet[:_MOST_UNMET]:
        print(_why_unmet(record, args.require), file=sys.stderr)
    if len(unmet) > _MOST_UNMET:
        print(f"And {len(unmet) - _MOST_UNMET:,} more.", file=sys.stderr)
    return 1 if unmet else 0
