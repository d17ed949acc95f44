"""The variance that comes from the choice of runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .estimates import Component, satterthwaite
from .samples import Sample

Parts = Sequence[tuple[float, Sample]]  # a weighted sum of independent samples


def rounding(parts: Parts) -> float:
    """A variance so small that rounding explains it."""
    return (1e-12 * max(float(np.abs(sample.scores).max()) for _, sample in parts)) ** 2


def variance_of_mean(values: np.ndarray, factors: Sequence[np.ndarray]) -> Component:
    """Runs that share a prompt, or a seed, are alike. Each factor that shows this adds its own variance."""
    n = len(values)
    codes = [c for c in (pd.factorize(levels)[0] for levels in factors) if 0 < c.max() < n - 1]
    if not codes:
        return float(values.var(ddof=1)) / n, n - 1
    between = []
    for c in codes:
        sizes = np.bincount(c)
        sums = np.bincount(c, values - values.mean())
        between.append((float(sums**2 @ (1 / (1 - sizes / n))) / n**2, float(c.max())))
    design = np.hstack([np.eye(c.max() + 1)[c] for c in codes])
    coefficients, _, rank, _ = np.linalg.lstsq(design, values)
    if rank == n:
        return max(between)
    residual = float(np.square(values - design @ coefficients).sum() / (n - rank) / n)
    larger = [component for component in between if component[0] > residual]
    return satterthwaite([*larger, ((1 - len(larger)) * residual, float(n - rank))])


def far_below(sample: Sample, sign: int) -> list[int]:
    """The runs beyond a gap of ten times the sd of those above it, and a twentieth of their score."""
    scores = sign * sample.scores
    typical = abs(float(np.median(scores)))
    if sample.shared:
        scores = scores - pd.Series(scores).groupby(sample.levels).transform("max").to_numpy()
    order = np.argsort(-scores)
    gaps = -np.diff(scores[order])
    above = int(np.argmax(gaps)) + 1 if len(gaps) else 0
    if above < max(2, len(set(sample.levels)) + 1):
        return []
    sds, share = (10, 1 / 20) if above > 2 else (20, 1 / 5)  # two runs are often close by chance
    wide = gaps[above - 1] > max(sds * scores[order[:above]].std(ddof=1), share * typical)
    return sorted(order[above:].tolist()) if wide else []
