"""Estimates that a verdict must survive, where the scores at hand may flatter a system."""

import math
from dataclasses import replace

import numpy as np

from .estimates import Estimate
from .estimator import Part, estimate, item_deviations
from .samples import Sample

_FAR = 5.0  # standard deviations from the other items
_UNSEEN = 5
"""Where one disaster was seen, the 97.5% limit of a Poisson count is 5.6. So about this many more may be
due."""


def with_more_disasters(system: Sample, baseline: Sample, seen: Estimate, sign: int) -> list[Estimate]:
    """A few items on which one system fails badly decide a mean, and a test set often has too few of them.
    Scores with a top, as right or wrong or BLEU, cannot fail that badly."""
    item_set = system.item_set
    is_grouped = item_set.documents is not None or item_set.tasks is not None
    is_bounded = item_set.top or item_set.values or (system.rescore and sign > 0) or system.judged
    if is_grouped or is_bounded or system.folds or system.items is None or item_set.count <= _FAR**2:
        return []
    deviations = item_deviations(system) - item_deviations(baseline)
    limit = _FAR * math.sqrt(deviations @ deviations / len(deviations))
    if np.abs(deviations).max() <= limit:
        return []
    worst = float(deviations.max() if (deviations**3).sum() > 0 else deviations.min())
    if abs(worst) <= limit:
        return []
    return [replace(seen, value=seen.value + _UNSEEN * worst, se=math.sqrt(seen.se**2 + _UNSEEN * worst**2))]


def _unanswered(sample: Sample) -> np.ndarray:
    if sample.unanswered is None or not sample.fixed:
        return np.zeros(sample.item_set.count, dtype=bool)
    return sample.unanswered


def failed_calls(system: Sample, baseline: Sample) -> np.ndarray:
    """The items on which the call of one fixed system failed, and the other system has a score."""
    return (_unanswered(system) & baseline.scored) | (_unanswered(baseline) & system.scored)


def whatever_is_missing(system: Sample, baseline: Sample) -> list[Estimate]:
    """A call tends to fail where the answer would have been wrong. So one system's failures get the worst
    score and the other's the best, and then the other way round (Manski 1989)."""
    if system.unanswered is None and baseline.unanswered is None:
        return []
    failed = failed_calls(system, baseline)
    if not failed.any():
        return []
    assert system.items is not None and baseline.items is not None
    scores, top = np.vstack([system.items, baseline.items]), system.item_set.top
    if system.judged and baseline.judged:
        scores = np.vstack([system.judged.human, baseline.judged.human])
    ends = (0.0, top) if top else (float(np.nanmin(scores)), float(np.nanmax(scores)))
    kept, estimates = failed | (system.scored & baseline.scored), []
    for fills in (ends, ends[::-1]):
        parts = []
        for side, (weight, sample, fill) in enumerate(
            zip((1.0, -1.0), (system, baseline), fills, strict=True)
        ):
            assert sample.items is not None
            filled = replace(sample, rescore=None).with_items(
                np.where(_unanswered(sample), fill, sample.items)
            )
            parts.append(Part(weight, filled.on(kept), side))
        estimates.append(estimate(parts, new_items=True))
    return [bound for bound in estimates if bound.se > 0]
