"""What the commands that analyse scores share. Each flag is a keyword of the command's function."""

import argparse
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
        help="a table of scores (- is standard input), a finished study, or a pattern of output files "
        "such as 'out/{system}.seed{run}.txt'",
    )
    for option in function.options:
        if option.metadata:
            parser.add_argument(
                f"--{option.name.replace('_', '-')}", default=option.default, **option.metadata
            )
    add_test_set_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print unrounded results as JSON")


def report(
    function: Callable[..., Any], args: argparse.Namespace, show: Callable[[Any], Iterator[str]]
) -> int:
    """Calls the function with the flags, and prints JSON or the paragraphs that ``show`` makes."""
    keywords = {name: value for name, value in vars(args).items() if name != "json"}
    result = function(**keywords)
    print(format_json(result) if args.json else "\n\n".join(filter(None, show(result))))
    return 0


def sections(results: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The results for each metric, test set and level of --by, under a title."""

    def title(result: dict[str, Any]) -> str:
        parts = [result["metric"], result["test_set"] and f"test set {result['test_set']}"]
        parts += [f"{name}={level}" for name, level in result.get("levels", {}).items()]
        return ", ".join(filter(None, parts))

    return ((name, list(rows)) for name, rows in groupby(results, title))
