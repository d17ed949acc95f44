"""Whether two sets of runs could be of one system, where one of the sets may be a single run."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .estimates import Estimate
from .estimator import Part, estimate
from .samples import Sample
from .standing import own_estimate

_FEWEST_TO_CORRELATE = 3  # two points always lie on a line


def mean_of(sample: Sample) -> float:
    return own_estimate(sample, False).value


def _runs_alone(sample: Sample) -> Sample:
    """Without its items, which a published total does not have. The test set is then held as it is."""
    axes = tuple(replace(axis, held_out=None) for axis in sample.axes)
    return Sample(
        sample.name, sample.runs, sample.scores, axes=axes, fixed=sample.fixed, losses=sample.losses
    )


def _for_one_more_run(mean: Estimate, sample: Sample, averaged: Collection[str]) -> Estimate:
    """Adds the variance of a further run to that of the mean. With n seeds, the sum is s²(1 + 1/n)."""
    levels = {axis.name: 1 if axis.name in averaged else len(axis.levels) for axis in sample.axes}
    variance = sum(
        component * (1 + math.prod(levels[name] for name in axes))
        for axes, component in mean.components.items()
    )
    return Estimate(mean.value, math.sqrt(variance), min(square.df for square in mean.squares))


def gap_between(first: Sample, second: Sample, averaged: Collection[str] = ()) -> Estimate:
    """The first mean less the second, with a standard error if either side shows a spread.

    A side that shows none counts as one more run of the other, which gives the t test of a prediction
    interval. Its score is taken to be a mean over the `averaged` axes, such as raters or folds.
    """
    value, sides = mean_of(first) - mean_of(second), [_runs_alone(first), _runs_alone(second)]
    varying = [side for side in sides if own_estimate(side, False).se > 0]
    if len(varying) == 2:
        return replace(estimate([Part(1.0, sides[0], 0), Part(-1.0, sides[1], 1)], False), value=value)
    if varying:
        return replace(_for_one_more_run(own_estimate(varying[0], False), varying[0], averaged), value=value)
    return Estimate(value)


def p_within(gap: Estimate, margin: float) -> float | None:
    """The p of equivalence, by two one-sided tests (Schuirmann 1987)."""
    return max(gap.p_beyond(-margin, 1), gap.p_beyond(margin, -1)) if gap.se > 0 else None


def rounds_to(scores: np.ndarray | float, printed: float, decimals: int) -> bool:
    """Whether one of the scores would be printed as that number."""
    return bool(np.any(np.abs(scores - printed) <= 0.5 * 10.0**-decimals * (1 + 1e-9)))


def p_before_rounding(gap: Estimate, decimals: int) -> float:
    """The p of the nearest score that the printed number may have been rounded from."""
    return gap.tails(max(abs(gap.value) - 0.5 * 10.0**-decimals, 0.0))


class Correlation(NamedTuple):
    pearson: float | None = None
    spearman: float | None = None


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ties share the mean of their ranks."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[place]


def correlation(first: Sequence[float], second: Sequence[float]) -> Correlation:
    """There is none for fewer than three systems, or where one side's scores are all equal."""
    sides = np.round([first, second], 12)  # so that equal means tie, in whatever order they were summed
    if len(first) < _FEWEST_TO_CORRELATE or not np.ptp(sides, axis=1).all():
        return Correlation()
    return Correlation(float(np.corrcoef(sides)[0, 1]), float(np.corrcoef(list(map(_ranks, sides)))[0, 1]))
