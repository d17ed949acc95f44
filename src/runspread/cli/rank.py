import argparse
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from ..commands.rank import rank
from ..reporting.numbers import decimals
from ..system.display import format_table
from .analysis import add_table_arguments, report, title

add_arguments = partial(add_table_arguments, function=rank)


def _show(ranking: list[dict[str, Any]]) -> Iterator[str]:
    for heading, group in groupby(ranking, title):
        rows = list(group)
        yield heading
        yield format_table(
            ["factor", "class", "levels", "sd", "share %", "confounded with"],
            (
                [
                    *(row[key] for key in ("factor", "class", "n_levels", "sd")),
                    row["share"] and 100 * row["share"],
                    ", ".join(row["confounded_with"]),
                ]
                for row in rows
            ),
            decimals(*(row["sd"] for row in rows)),
        )
        yield "\n".join(effect["verdict"] for row in rows for effect in row["effects"])
    yield "sd is in the metric's own points. A variance from two or three levels is rough."


def main(args: argparse.Namespace) -> int:
    return report(rank, args, _show)
