"""A picture of each published number against our runs."""

import numpy as np

from ...analysis.reproduced import Likeness, Number, Reproduction
from ...analysis.results import Block
from ..drawing.chart import Chart, Mark, Row, scattered
from ..names import block_name, metric_name
from ..words import reproduction as words
from .tables import range_explained

_LEGEND = {
    "run": "one of our runs",
    "mean": "our mean",
    "tied": "published",
    "reversed": "published, and differs",
}


def _row(entry: Number, label: str) -> Row:
    marks = scattered(entry.ours.scores.tolist(), "run") if len(entry.ours.runs) > 1 else []
    look = "reversed" if entry.likeness is Likeness.DIFFERENT else "tied"
    marks += [Mark(entry.mean, "mean"), Mark(entry.original, look)]
    return Row(label, marks, entry.shown_range, "" if entry.p is None else words.likeness(entry))


def _limits(rows: list[Row]) -> tuple[float, float]:
    """The range from two runs is so wide that it would squeeze the scores together."""
    scores = [mark.x for row in rows for mark in row.marks]
    room = 2 * (float(np.ptp(scores)) or abs(scores[0]) or 1.0)
    ends = [end for row in rows for end in row.span if end is not None]
    shown = [*scores, *np.clip(ends, min(scores) - room, max(scores) + room).tolist()]
    return min(shown), max(shown)


def chart(reproduction: Reproduction, block: Block) -> Chart:
    names = words.system_names(reproduction)
    rows = [_row(entry, names[entry.ours.name]) for entry in reproduction.numbers if entry.block is block]
    caption = f"{block_name(block)}: each published score against our runs."
    if any(row.span[0] is not None for row in rows):
        caption += " " + range_explained(reproduction).replace("The range is", "A line shows")
    return Chart(rows, metric_name(block), caption, _LEGEND, limits=_limits(rows))
