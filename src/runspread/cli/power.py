import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..commands.power import power
from ..display import format_table
from ..stats.verdicts import decimals
from .analysis import add_table_arguments, guesses, report, sections

add_arguments = partial(add_table_arguments, function=power)


def _show(plans: list[dict[str, Any]]) -> Iterator[str]:
    for title, rows in sections(plans):
        most = max(row["runs"] for row in rows)
        counts = sorted({n for n in (2, 3, 5, 10, 20, 50, most) if 1 < n <= most})
        yield title
        yield format_table(
            [
                "system",
                "runs",
                "mean",
                "sd",
                "detectable",
                "runs needed",
                "items needed",
                *(f"best of {n}" for n in counts),
            ],
            (
                [
                    row[key]
                    for key in ("system", "runs", "mean", "sd", "detectable", "runs_needed", "items_needed")
                ]
                + [row["expected_best"][n - 1] if n <= row["runs"] else None for n in counts]
                for row in rows
            ),
            decimals(*(row["sd"] for row in rows)),
        )
        yield "\n".join(row["advice"] for row in rows)
    chosen = " or ".join(dict.fromkeys(plan["best_chosen_on"] for plan in plans))
    yield (
        f"best of n: the expected score of the best of n runs, chosen on {chosen} data.\nA pilot of few "
        f"runs gives a rough sd, so plan for more runs than it says."
    )
    yield "\n".join(guesses(plans))


def main(args: argparse.Namespace) -> int:
    return report(power, args, _show)
