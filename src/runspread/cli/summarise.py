import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..commands.summarise import summarise
from ..reporting.numbers import decimals, show_interval, show_p
from ..system.display import format_table
from .analysis import add_table_arguments, report

add_arguments = partial(add_table_arguments, function=summarise)


def _show(result: dict[str, Any]) -> Iterator[str]:
    groups, tests = result["groups"], result["cv_tests"]
    digits = decimals(*(group["sd"] for group in groups))
    extra = [key for key in ("factors", "models", "missing") if any(group.get(key) for group in groups)]
    yield format_table(
        [*groups[0]["levels"], *extra, "n", "mean", "sd", "sd*", "95% interval of sd", "CV* %", "min", "max"],
        (
            [
                *group["levels"].values(),
                *(group[key] for key in (*extra, "n", "mean", "sd", "sd_c4")),
                show_interval(group["sd_ci"], digits),
                *(group[key] for key in ("cv_star", "min", "max")),
            ]
            for group in groups
        ),
        digits,
    )
    yield (
        "sd* is the standard deviation corrected for small samples, and CV* the coefficient of "
        "variation from it."
    )
    if tests:
        yield format_table(
            [*tests[0]["levels"], "test for equal CVs", "statistic", "df", "p"],
            ([*t["levels"].values(), t["test"], t["statistic"], t["df"], show_p(t["p"])] for t in tests),
        )


def main(args: argparse.Namespace) -> int:
    return report(summarise, args, _show)
