"""What `rank` shows."""

from itertools import groupby
from typing import Any

from ..drawing.chart import Chart, Row
from ..numbers import decimals
from ..views import Part, View, table

_HEADER = ["factor", "class", "levels", "sd", "share %", "confounded with"]
_NOTE = "sd is in the metric's own points. A variance from two or three levels is rough."


def title(record: dict[str, Any]) -> str:
    parts = [record["metric"], record["test_set"] and f"test set {record['test_set']}"]
    return ", ".join(filter(None, [*parts, *(f"{name}={level}" for name, level in record["levels"].items())]))


def _ranking(heading: str, factors: list[dict[str, Any]]) -> list[Part]:
    rows = [
        [
            *(factor[key] for key in ("factor", "class", "n_levels", "sd")),
            factor["share"] and 100 * factor["share"],
            ", ".join(factor["confounded_with"]),
        ]
        for factor in factors
    ]
    caption = f"The spread that each factor causes in {heading or 'the score'}."
    return [
        heading,
        table(_HEADER, rows, decimals(*(factor["sd"] for factor in factors)), caption),
        "\n".join(effect["verdict"] for factor in factors for effect in factor["effects"]),
    ]


def rank_view(records: list[dict[str, Any]]) -> View:
    rankings = [(heading, list(factors)) for heading, factors in groupby(records, title)]
    heading, factors = rankings[0]
    bars = [
        Row(factor["factor"], bar=(factor["sd"], "blue")) for factor in factors if factor["sd"] is not None
    ]
    first = [*_ranking(heading, factors), f"{_NOTE} This is the first of {len(rankings):,} rankings."]
    return View(
        [*(part for ranking in rankings for part in _ranking(*ranking)), _NOTE],
        brief=first if len(rankings) > 1 else [],
        chart=Chart(bars, f"standard deviation of {heading or 'the score'}", ""),
    )
