"""What `summarise` shows."""

from typing import Any

from ..drawing.chart import Chart, Mark, Row
from ..numbers import decimals, show_interval, show_p
from ..views import Part, View, table
from .blocks import MOST_DRAWN

_NOTE = (
    "sd* is the standard deviation corrected for small samples, and CV* the coefficient of variation from it."
)


def _groups(groups: list[dict[str, Any]]) -> Part:
    digits = decimals(*(group["sd"] for group in groups))
    extra = [key for key in ("factors", "models", "missing") if any(group.get(key) for group in groups)]
    header = [
        *groups[0]["levels"],
        *extra,
        "n",
        "mean",
        "sd",
        "sd*",
        "95% interval of sd",
        "CV* %",
        "min",
        "max",
    ]
    rows = [
        [
            *group["levels"].values(),
            *(group[key] for key in (*extra, "n", "mean", "sd", "sd_c4")),
            show_interval(group["sd_ci"], digits),
            *(group[key] for key in ("cv_star", "min", "max")),
        ]
        for group in groups
    ]
    return table(header, rows, digits, f"Means and spread. {_NOTE}")


def _tests(tests: list[dict[str, Any]]) -> list[Part]:
    if not tests:
        return []
    header = [*tests[0]["levels"], "test for equal CVs", "statistic", "df", "p"]
    rows = [[*t["levels"].values(), t["test"], t["statistic"], t["df"], show_p(t["p"])] for t in tests]
    return [table(header, rows, caption="Tests of whether the groups have one coefficient of variation.")]


def _chart(groups: list[dict[str, Any]]) -> Chart:
    """Metrics have scales of their own, so it shows the first."""
    column = next((name for name in ("metric", "column") if name in groups[0]["levels"]), "")
    metric = groups[0]["levels"].get(column)
    rows = [
        Row(
            ", ".join(level for name, level in group["levels"].items() if name != column) or "all",
            [Mark(group["mean"], "mean")],
            (group["min"], group["max"]),
        )
        for group in groups
        if group["mean"] is not None and group["levels"].get(column) == metric
    ]
    return Chart(rows[:MOST_DRAWN], f"{metric or 'score'}: mean, and lowest to highest", "")


def summary_view(record: dict[str, Any], start: float) -> View:
    """`start` is the lowest score of the scale."""
    note = f"{_NOTE} It counts the mean from {start:g}, where the scale starts." if start else _NOTE
    return View(
        [_groups(record["groups"]), note, *_tests(record["cv_tests"])], chart=_chart(record["groups"])
    )
