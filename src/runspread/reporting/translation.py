"""The part of a report that is for translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.translation import Breakdown, GroupScores
from .grids import digits, number
from .markup import Grid
from .names import metric_name, place_name


class Section(NamedTuple):
    """One test set."""

    title: str
    grids: list[Grid]


def _spread(values: Sequence[float], places: int) -> str:
    sd = f" ± {number(float(np.std(values, ddof=1)), places)}" if len(values) > 1 else ""
    return number(float(np.mean(values)), places) + sd


def _groups(groups: GroupScores, length_unit: str) -> Grid:
    places, what = (
        digits(groups.block),
        f"the source's length in {length_unit}" if groups.by_length else "domain",
    )
    rows = [[name, *(_spread(runs, places) for runs in scores)] for name, scores in groups.scores.items()]
    header = ["System", *(f"{name} ({size:,} lines)" for name, size in groups.sizes.items())]
    shown = rows if len(groups.sizes) > 1 else []
    return Grid(f"{metric_name(groups.block)} by {what}.", header, shown, "p" + "r" * len(groups.sizes))


def part(breakdown: Breakdown) -> Section:
    unit = "BLEU's tokens" if breakdown.ratios_in_tokens else "characters"
    rows = [[name, _spread(ratios, 3)] for name, ratios in breakdown.ratios.items()]
    lengths = Grid(
        f"The outputs' length over the references', in {unit}.", ["System", "Length ratio"], rows, "pr"
    )
    languages = breakdown.texts.languages
    title = [place_name(breakdown.block), languages and f"{languages.source} to {languages.target}"]
    grids = [lengths, *(_groups(groups, breakdown.length_unit) for groups in breakdown.groups)]
    return Section(", ".join(filter(None, title)), grids)
