"""What the commands that analyse scores share. Each flag is a keyword of the command's function."""

import argparse
import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from ..display import format_json
from .score import add_test_set_arguments


def add_table_arguments(parser: argparse.ArgumentParser, function: Any) -> None:
    """With a flag for each option that the command's function takes."""
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="a table of scores (- is standard input), a finished study, a harness's logs, or a pattern "
        "of output files such as 'out/{system}.seed{run}.txt'",
    )
    for option in function.options:
        if option.metadata:
            parser.add_argument(
                f"--{option.name.replace('_', '-')}", default=option.default, **option.metadata
            )
    add_test_set_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print unrounded results as JSON")


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    found = {name: value for name, value in vars(args).items() if name != "json"}
    return found | ({"fixed": True} if found.get("fixed") == [] else {})


def report(
    function: Callable[..., Any], args: argparse.Namespace, show: Callable[[Any], Iterator[str]]
) -> int:
    """Calls the function with the flags, prints JSON or ``show``'s paragraphs, and gives the exit status."""
    result = function(**keywords(args))
    print(format_json(result) if args.json else "\n\n".join(filter(None, show(result))))
    unmet = [row for row in result if not row["met"]] if getattr(args, "require", None) else []
    for row in unmet:
        print(f"Not shown to be {args.require}: {row['system']} ({_title(row) or 'score'}).", file=sys.stderr)
    return int(bool(unmet))


def _title(result: dict[str, Any]) -> str:
    parts = [result["metric"], result["test_set"] and f"test set {result['test_set']}"]
    parts += [f"{name}={level}" for name, level in result.get("levels", {}).items()]
    return ", ".join(filter(None, parts))


def guesses(results: list[dict[str, Any]]) -> list[str]:
    """Which columns were taken for what, and which way each score was taken to be good."""
    columns = {
        role: own if isinstance(own, str) else ", ".join(own)
        for role, own in results[0]["columns"].items()
        if own
    }
    notes = [
        f"Columns: {'; '.join(role if own == role else f'{role} = {own}' for role, own in columns.items())}."
    ]
    for higher, word in ((True, "Higher"), (False, "Lower")):
        own = [row for row in results if row.get("higher_is_better") is higher]
        if names := dict.fromkeys(
            row["metric"] or columns["score"] for row in own if row["assumed_direction"]
        ):
            notes.append(
                f"{word} is assumed to be better for {', '.join(names)}."
                + " If not, give --lower-is-better." * higher
            )
        if not higher and (
            names := dict.fromkeys(
                row["metric"] or columns["score"] for row in own if not row["assumed_direction"]
            )
        ):
            notes.append(f"Lower is better for {', '.join(names)}.")
    return notes


def sections(results: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The results for each metric, test set and level of --by, under a title."""
    return ((name, list(rows)) for name, rows in groupby(results, _title))
