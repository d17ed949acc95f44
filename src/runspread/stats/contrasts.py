"""A difference between groups of runs, with a standard error that counts all that was sampled.

For runs × items this is the quasi-F construction of Clark (1973), "The Language-as-Fixed-Effect Fallacy":
the variance over runs, plus that over items, less the residual that both contain. Degrees of freedom are
Satterthwaite's (1946), and without items the test is Welch's (1947). A fixed system adds nothing over runs.
"""

import math
from dataclasses import replace

import numpy as np

from .crossed import over_folds, over_shared_levels
from .estimates import NOTHING, Component, Estimate, lopsided, satterthwaite, summed
from .items import ItemFit
from .runs import Parts, rounding, variance_of_mean
from .samples import Sample, filled


def _ready(sample: Sample, new_items: bool) -> Sample:
    if sample.items is None:
        return sample
    sample = sample.as_fixed() if sample.fixed and new_items else sample
    assert sample.items is not None
    return sample.with_items(filled(sample.items)) if np.isnan(sample.items).any() else sample


def contrast(parts: Parts, *, new_items: bool = True, covariate: np.ndarray | None = None) -> Estimate:
    """A weighted sum of independent samples' means, or of their slopes on ``covariate``.

    Without ``new_items`` the test set is held, and only the runs are sampled.
    """
    first = parts[0][1]
    if first.folds:
        return over_folds(parts)
    if new_items and first.reported:
        return _unpaired(parts)
    parts = [(weight, _ready(sample, new_items)) for weight, sample in parts]
    fit = None if first.items is None else ItemFit(first.items.shape[1], first.layout, covariate)
    if fit and covariate is not None:
        parts = [(w, replace(s, scores=s.items @ fit.weights)) for w, s in parts if s.items is not None]
    value = float(sum(weight * sample.scores.mean() for weight, sample in parts))
    fit = fit if new_items else None
    if any(s.unreplicated or s.all_collapsed for _, s in parts) or (fit and not fit.usable):
        return Estimate(value)
    if found := over_shared_levels(parts, fit):
        return found
    return _with_items(value, parts, fit) if fit else _runs_only(value, parts)


def _unpaired(parts: Parts) -> Estimate:
    """From reported standard errors. Systems tend to fail on the same items, so this is on the safe side."""
    value = sum(weight * sample.mean for weight, sample in parts)
    reported = [(weight, *(sample.reported or (math.nan, 0))) for weight, sample in parts]
    own = satterthwaite([(w**2 * variance, max(n - 1, 1) if n else 1e6) for w, variance, n in reported])
    return (
        Estimate(value, math.sqrt(own[0]), own[1], (0.0,) * len(parts), own, own)
        if own[0]
        else Estimate(value)
    )


def _over_runs(parts: Parts) -> list[Component]:
    found = [NOTHING if s.constant else variance_of_mean(s.scores, s.factors) for _, s in parts]
    return [(weight**2 * variance, df) for (weight, _), (variance, df) in zip(parts, found, strict=True)]


def _runs_only(value: float, parts: Parts) -> Estimate:
    own = _over_runs(parts)
    if sum(variance for variance, _ in own) <= rounding(parts):
        return Estimate(value)
    sampled = [component for component in own if component != NOTHING]
    per_run = tuple(variance * len(s.runs) for (variance, _), (_, s) in zip(own, parts, strict=True))
    return replace(summed(value, own, sampled if lopsided(sampled) else ()), per_run=per_run)


def _items_only(value: float, parts: Parts, fit: ItemFit, variance: float) -> Estimate:
    """For fixed systems, and for runs that agree on every item. That can be chance where scores take few
    values. Elsewhere such runs are copies, and say nothing of new ones."""
    layout = parts[0][1].layout
    if not (layout.values or all(sample.constant for _, sample in parts)):
        return Estimate(value)
    if variance <= rounding(parts):
        if not (layout.top and layout.values and layout.values <= 2):
            return Estimate(value)
        # What none of n items shows may still hold for 3 in n.
        variance = (1.5 * layout.top * float(fit.weights @ fit.weights)) ** 2
    own = (variance, fit.df)
    return Estimate(value, math.sqrt(variance), fit.df, (0.0,) * len(parts), own, own)


def _with_items(value: float, parts: Parts, fit: ItemFit) -> Estimate:
    tables = [sample.items for _, sample in parts if sample.items is not None]
    weights, sizes = np.array([weight for weight, _ in parts]), np.array([len(table) for table in tables])
    means = [table.mean(axis=0) for table in tables]
    over_items, own = fit.variance(weights @ np.array(means)), _over_runs(parts)
    residuals = weights**2 / sizes / np.maximum(sizes - 1, 1)
    residuals *= [fit.variance(table - mean) for table, mean in zip(tables, means, strict=True)]
    over_runs, run_df = satterthwaite(own)
    residual, residual_df = float(residuals.sum()), float((sizes - 1).sum()) * fit.df
    if max(over_runs, residual) <= rounding(parts):
        return _items_only(value, parts, fit, over_items)
    beyond = (max(over_items - residual, 0.0), fit.df)

    def total(variance: float, df: float) -> Estimate:
        # Neither variance can truly be below the residual that it contains. Two runs fall below it so
        # often by chance that they do not earn its degrees of freedom.
        floored = variance < residual and sizes[sizes > 1].min() > 2
        components = [(max(variance, residual), residual_df if floored else df)]
        return summed(
            value, components + [(over_items, fit.df), (-residual, residual_df)] * bool(beyond[0] > 0)
        )

    found = total(over_runs, run_df)
    if apart := _apart(own, residuals, residual_df, (over_items, fit.df)):
        found = replace(summed(value, apart, apart), df=found.df)
    elif np.ptp(sizes) and sizes.min() > 1:
        # Welch's test rejects too often when the smaller group happens to vary little. The pooled one does
        # not.
        spreads = [sample.scores.var(ddof=1) for _, sample in parts]
        pooled = np.average(spreads, weights=sizes - 1) * (weights**2 / sizes).sum()
        found = max(found, total(float(pooled), float((sizes - 1).sum())), key=lambda e: e.margin(0.05))
    per_run = (residuals if over_runs < residual else np.array([variance for variance, _ in own])) * sizes
    return replace(
        found, per_run=tuple(per_run), beyond_runs=beyond, over_items=(max(over_items, residual), fit.df)
    )


def _apart(
    own: list[Component], residuals: np.ndarray, residual_df: float, items: Component
) -> list[Component]:
    """The components for Banerjee's rule, where it is needed. The residual stays with the less certain."""
    runs = [component for component in own if component != NOTHING]
    over_runs, run_df = sum(variance for variance, _ in runs), sum(df for _, df in runs)
    residual = float(residuals.sum())
    if not (lopsided(runs) or lopsided([(over_runs, run_df), items])):
        return []
    if items[1] < min(df for _, df in runs):
        beyond = [
            (max(variance - part, 0.0), df) for (variance, df), part in zip(own, residuals, strict=True)
        ]
        return [items, *beyond, (max(residual - items[0], 0.0), residual_df)]
    return [*runs, (max(items[0] - residual, 0.0), items[1]), (max(residual - over_runs, 0.0), residual_df)]
