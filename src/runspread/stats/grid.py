"""The effect of one factor in a grid: the mean of its differences over the other factors' conditions."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import special

from .estimates import Estimate
from .estimator import Part, estimate
from .pairs import samples_items
from .samples import Sample

Match = tuple[Sample, Sample]
"""A level's cell and the baseline's, in one condition."""


def seeds_are_shared(groups: Sequence[Sequence[Sample]]) -> bool:
    """Whether runs with one label are alike across the cells of each group, as variants of one trained model
    are. This is the F test of the labels, at 2.5%, for tables that do not say which model a run is."""
    between = within = between_df = within_df = 0.0
    for cells in groups:
        runs = sorted(cells[0].runs)
        if len(cells) < 2 or len(runs) < 2 or any(sorted(cell.runs) != runs for cell in cells):
            continue
        scores = np.array([cell.scores[np.argsort(cell.runs)] for cell in cells])
        scores = scores - scores.mean(axis=1, keepdims=True)
        between += len(cells) * float(np.square(scores.mean(axis=0)).sum())
        within += float(np.square(scores - scores.mean(axis=0)).sum())
        between_df, within_df = between_df + len(runs) - 1, within_df + (len(runs) - 1) * (len(cells) - 1)
    if not between:
        return False
    return bool(between * within_df > special.fdtri(between_df, within_df, 0.975) * within * between_df)


def weighted_effect(
    matches: Sequence[Match], weights: Sequence[float], new_items: bool, shared: bool
) -> Estimate:
    """Cells that are the same trained models share their seeds. With `shared`, all cells are taken to."""
    totals: dict[Sample, float] = {}
    for (ours, theirs), weight in zip(matches, weights, strict=True):
        totals[ours] = totals.get(ours, 0.0) + weight
        totals[theirs] = totals.get(theirs, 0.0) - weight
    cells = list(totals)
    if any(cell.gaps and not cell.folds for cell in cells):
        kept = np.logical_and.reduce([cell.scored for cell in cells])
        cells = [cell.on(kept) for cell in cells] if kept.any() else []
    if not cells:
        return Estimate(float("nan"))
    parts = []
    for position, (cell, weight) in enumerate(zip(cells, totals.values(), strict=True)):
        trainings: Hashable = None if shared else frozenset(cell.models) or position
        parts.append(Part(weight, cell, trainings))
    return estimate(parts, samples_items(cells[0], new_items))
