"""What can be said of those who scored: how raters agree, and what a judge adds to human scores."""

from dataclasses import dataclass

import numpy as np

from ..design.panels import Panel
from ..stats import agreement, judges
from ..stats.estimates import Estimate
from ..stats.estimator import Part, estimate
from ..stats.pairs import Pair
from ..stats.samples import Sample
from ..tables.rows import codes_of


@dataclass(frozen=True)
class Raters:
    column: str
    names: list[str]
    alpha: float | None
    """Krippendorff's, for interval data. None where no output has two ratings, and for votes."""
    pairs: list[agreement.Agreement]


def raters_of(panel: Panel) -> Raters | None:
    design = panel.design
    if design.rater is None:
        return None
    if design.votes:
        return Raters(design.rater, list(filter(None, panel.table.levels(design.rater).names)), None, [])
    cells = panel.cells
    raters = panel.table.levels(design.rater).take(cells.rows)
    rated = [
        column for column in (*design.system, *design.run, *design.averaged_over) if column != design.rater
    ]
    outputs = codes_of(panel.table, rated)[cells.rows]
    if cells.items is not None:
        outputs = outputs * cells.item_set.count + cells.items
    outputs = np.unique(outputs, return_inverse=True)[1]
    alpha = agreement.krippendorff_alpha(outputs, cells.values)
    return Raters(design.rater, raters.names, alpha, agreement.by_pair(outputs, cells.values, raters))


@dataclass(frozen=True)
class JudgePart:
    labelled: int
    """The items that have a human score for both systems, or else for the one that has fewer."""
    difference: float
    """By the judge alone."""
    worth: float | None
    """The human labels that would give as narrow an interval without the judge."""


def difference_of(pair: Pair, system: Sample, baseline: Sample) -> Estimate:
    """For other scores of the pair's own runs."""
    return estimate(
        [Part(1.0, system, 0), Part(-1.0, baseline, 0 if pair.same_models else 1)], pair.new_items
    )


def judge_part(pair: Pair) -> JudgePart | None:
    if not (pair.system.judged and pair.baseline.judged):
        return None
    labelled = min(int(side.labelled.sum()) for side in (pair.system.judged, pair.baseline.judged))
    alone = difference_of(pair, *map(judges.by_the_judge, pair.sides))
    without = difference_of(pair, *(judges.corrected(side, 0.0) for side in pair.sides))
    is_known = pair.estimate.se > 0 and without.se > 0
    return JudgePart(
        labelled, alone.value, labelled * (without.se / pair.estimate.se) ** 2 if is_known else None
    )
