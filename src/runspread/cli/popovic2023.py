import argparse
from collections.abc import Iterator
from typing import Any

from ..commands.popovic2023 import popovic2023
from ..reporting.numbers import show_p
from ..system.display import format_json, format_table

_CELLS = {"mean": "mean", "sd_c4": "sd*", "cv_star": "CV*"}
_READINGS = {"rows": "Table 4's rows", "models": "one mean per model", "cv_in_percent": "CV in percent"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print unrounded results as JSON")


def _printed(row: dict[str, Any], key: str) -> str:
    if not row["printed"]:
        return "-"
    mark = " !" if row["agreement"][key] == "differs" else ""
    return f"{row['printed'][key]:.2f}{mark}"


def _show(tables: dict[str, Any]) -> Iterator[str]:
    yield "Table 4 of Popović et al. (2023), rebuilt from its Tables 3 and 6"
    yield format_table(
        [
            "model",
            "subset",
            "metric",
            "n",
            *(title for name in _CELLS.values() for title in (name, "printed")),
        ],
        (
            [row["model"], row["subset"], row["metric"], row["n"]]
            + [cell for key in _CELLS for cell in (row[key], _printed(row, key))]
            for row in tables["table4"]
        ),
        3,
    )
    yield "! marks a printed value that is neither ours rounded nor ours truncated."
    yield "Table 5, tests for equal CVs: statistic (p)"
    yield format_table(
        ["test", "metric", "printed", *_READINGS.values()],
        (
            [row["test"], row["metric"], f"{row['printed']['statistic']:.2f} ({row['printed']['p']:.2f})"]
            + [f"{row[key]['statistic']:.3f} ({show_p(row[key]['p'])})" for key in _READINGS]
            for row in tables["table5"]
        ),
    )
    yield (
        "The last column takes each sd as the mean times the CV in percent, which comes closest to "
        "the printed\n"
        "values. This is our reconstruction, which the authors have not confirmed; see "
        "docs/examples.md."
    )


def main(args: argparse.Namespace) -> int:
    tables = popovic2023()
    print(format_json(tables) if args.json else "\n\n".join(_show(tables)))
    return 0
