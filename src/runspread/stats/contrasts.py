"""A difference between groups of runs, with a standard error that counts both runs and sentences as sampled.

For complete tables this is the quasi-F construction of Clark (1973), "The Language-as-Fixed-Effect Fallacy":
the variance over runs, plus that over items, less the residual that both contain. Degrees of freedom are
Satterthwaite's (1946), and without items the test is Welch's (1947). Tables with holes go to a mixed model
with the same three terms.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special

from .levels import combine
from .mixed import NoResidualError, fit_mixed, likelihood_ratio, two_sided_p

Component = tuple[float, float]  # a variance and its degrees of freedom


@dataclass(frozen=True, eq=False)
class Sample:
    """One system's independent runs."""

    name: str
    runs: list[str]
    scores: np.ndarray
    items: np.ndarray | None = None
    """Runs × items, NaN where missing. A full row's mean is the run's score."""
    factors: tuple[np.ndarray, ...] = ()
    """Each run's level of each factor, where several factors make a run."""
    models: tuple[str, ...] = ()
    dev: np.ndarray | None = None
    settings: dict[str, "Sample"] = field(default_factory=dict)

    def on(self, items: np.ndarray) -> "Sample":
        """Restricted to some items. A run that has none of them is dropped."""
        assert self.items is not None
        if items.all():
            return self
        part = self.take(np.flatnonzero(~np.isnan(self.items[:, items]).all(axis=1)))
        assert part.items is not None
        return replace(part, items=part.items[:, items], scores=np.nanmean(part.items[:, items], axis=1))

    def take(self, runs: Sequence[int] | np.ndarray) -> "Sample":
        return replace(
            self,
            runs=[self.runs[run] for run in runs],
            scores=self.scores[runs],
            items=None if self.items is None else self.items[runs],
            factors=tuple(levels[runs] for levels in self.factors),
            dev=None if self.dev is None else self.dev[runs],
        )


@dataclass(frozen=True)
class Estimate:
    """``se`` is NaN where the data cannot give one."""

    value: float
    se: float = math.nan
    df: float = math.nan
    per_run: tuple[float, ...] = ()
    """What each sample adds to the variance, times its number of runs."""
    beyond_runs: Component = (0.0, math.inf)
    """The variance that only more items can lower."""
    likelihood_p: float | None = None
    residual_sd: float | None = None

    @property
    def p(self) -> float | None:
        if self.likelihood_p is not None:
            return self.likelihood_p
        return two_sided_p(self.value, self.se, self.df) if self.se > 0 else None

    def margin(self, alpha: float) -> float:
        return float(special.stdtrit(self.df, 1 - alpha / 2)) * self.se

    def interval(self, alpha: float) -> list[float | None]:
        return [self.value + side * self.margin(alpha) if self.se > 0 else None for side in (-1, 1)]


def pseudo_values(stats: np.ndarray, from_stats: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Tukey's (1958) jackknife: sentence scores whose mean is a corpus metric and whose spread is its own."""
    total = stats.sum(axis=0)
    if len(stats) == 1:
        return from_stats(stats)
    without = from_stats(total - stats)
    return from_stats(total) + (len(stats) - 1) * (without.mean() - without)


def satterthwaite(components: Sequence[Component]) -> Component:
    """The sum of independent variances, with its degrees of freedom."""
    total = sum(variance for variance, _ in components)
    if not total > 0:
        return 0.0, math.inf
    return total, 1 / sum((variance / total) ** 2 / df for variance, df in components)


def _variance_of_mean(values: np.ndarray, factors: Sequence[np.ndarray]) -> Component:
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


class _ItemFit:
    """Least squares over items: their mean, or their slope on a covariate, with the HC2 variance of
    MacKinnon and White (1985). For a mean that is the usual variance over n."""

    def __init__(self, count: int, covariate: np.ndarray | None) -> None:
        self.centred = None if covariate is None else covariate - covariate.mean()
        self.weights, leverage = np.full(count, 1 / count), np.full(count, 1 / count)
        if self.centred is not None:
            self.weights = self.centred / (self.centred @ self.centred)
            leverage += self.weights * self.centred
        self.usable = bool((leverage < 1 - 1e-9).all())
        self.scale = self.weights**2 / np.maximum(1 - leverage, 1e-9)
        self.df = max(1.0, float((self.weights**2).sum() ** 2 / (self.weights**4).sum()) - 1)

    def variance(self, rows: np.ndarray) -> float:
        """Summed over the rows."""
        residuals = rows - rows.mean(axis=-1, keepdims=True)
        if self.centred is not None:
            residuals -= np.multiply.outer(rows @ self.weights, self.centred)
        return float((np.square(residuals) @ self.scale).sum())


def _noise(parts: Sequence[tuple[float, Sample]]) -> float:
    """A variance so small that rounding explains it."""
    return (1e-12 * max(float(np.abs(sample.scores).max()) for _, sample in parts)) ** 2


def contrast(
    parts: Sequence[tuple[float, Sample]], *, new_items: bool = True, covariate: np.ndarray | None = None
) -> Estimate:
    """A weighted sum of independent samples' means, or of their slopes on ``covariate``. No cell is missing.

    Without ``new_items`` the test set is fixed, and only the runs are sampled.
    """
    tables = [sample.items for _, sample in parts if sample.items is not None]
    fit = _ItemFit(tables[0].shape[1], covariate) if len(tables) == len(parts) else None
    values = [sample.scores for _, sample in parts]
    if fit and covariate is not None:
        values = [table @ fit.weights for table in tables]
    sizes = np.array(list(map(len, values)))
    estimate = float(sum(weight * v.mean() for v, (weight, _) in zip(values, parts, strict=True)))
    if sizes.min() < 2 or (fit and new_items and not fit.usable):
        return Estimate(estimate)
    own = []
    for scores, (weight, sample) in zip(values, parts, strict=True):
        variance, df = _variance_of_mean(scores, sample.factors)
        own.append((float(weight**2 * variance), df))
    over_runs, run_df = satterthwaite(own)
    per_run = np.array([variance for variance, _ in own]) * sizes
    found = Estimate(estimate, math.sqrt(over_runs), run_df, tuple(per_run))
    if fit and new_items:
        return _with_items(found, over_runs, parts, values, fit)
    return found if over_runs > _noise(parts) else Estimate(estimate)


def _with_items(
    runs: Estimate,
    over_runs: float,
    parts: Sequence[tuple[float, Sample]],
    values: list[np.ndarray],
    fit: _ItemFit,
) -> Estimate:
    """Adds the variance over items to an estimate that counts the runs alone."""
    tables = [sample.items for _, sample in parts if sample.items is not None]
    weights, sizes = np.array([weight for weight, _ in parts]), np.array([len(scores) for scores in values])
    estimate, run_df, per_run = runs.value, runs.df, np.array(runs.per_run)
    means = [table.mean(axis=0) for table in tables]
    residuals = (
        weights**2 / sizes / (sizes - 1) * [fit.variance(t - m) for t, m in zip(tables, means, strict=True)]
    )
    residual, residual_df = float(residuals.sum()), float((sizes - 1).sum()) * fit.df
    if max(over_runs, residual) <= _noise(parts):
        return Estimate(estimate)
    over_items = fit.variance(weights @ np.array(means))
    if over_runs < residual:
        per_run = residuals * sizes

    def total(variance: float, df: float) -> Estimate:
        # Neither variance can truly be below the residual that it contains. Two runs fall below it so
        # often by chance that they do not earn its degrees of freedom.
        floored = variance < residual and sizes.min() > 2
        components = [(max(variance, residual), residual_df if floored else df)]
        if over_items > residual:
            components += [(over_items, fit.df), (-residual, residual_df)]
        summed, summed_df = satterthwaite(components)
        beyond = (max(over_items - residual, 0.0), fit.df)
        return Estimate(estimate, math.sqrt(summed), max(summed_df, 1.0), tuple(per_run), beyond)

    found = total(over_runs, run_df)
    if np.ptp(sizes):
        # Welch's test rejects too often when the smaller group happens to vary little. The pooled one does
        # not.
        pooled = np.average([v.var(ddof=1) for v in values], weights=sizes - 1) * (weights**2 / sizes).sum()
        found = max(found, total(float(pooled), float((sizes - 1).sum())), key=lambda e: e.margin(0.05))
    return found


def over_items_only(system: Sample, baseline: Sample) -> Estimate:
    """The paired t test on the items' mean scores, which takes the runs as given."""
    assert system.items is not None and baseline.items is not None
    differences = np.nanmean(system.items, axis=0) - np.nanmean(baseline.items, axis=0)
    if len(differences) < 2 or differences.var() <= _noise([(1, system)]):
        return Estimate(float(differences.mean()))
    se = float(differences.std(ddof=1)) / math.sqrt(len(differences))
    return Estimate(float(differences.mean()), se, len(differences) - 1)


def _long_form(
    system: Sample, baseline: Sample, covariate: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """For each cell that has a score: the score, its item, its run, and the fixed effects. The second of
    those is 1 for the system's cells, and the last is the one to be tested."""
    assert system.items is not None and baseline.items is not None
    table = np.vstack([baseline.items, system.items])
    run, item = np.nonzero(~np.isnan(table))
    side = (run >= len(baseline.runs)).astype(np.intp)
    slopes = [] if covariate is None else [covariate[item], covariate[item] * side]
    return table[run, item], item, run, [np.ones(len(run)), side, *slopes]


def item_only(system: Sample, baseline: Sample, covariate: np.ndarray | None = None) -> Estimate:
    """The likelihood-ratio test of Hagmann, Meier and Riezler (2023): ``score ~ system + (1|item)`` against
    the same without the system. With a covariate, of its interaction with the system."""
    scores, item, _, fixed = _long_form(system, baseline, covariate)
    plain = Estimate(over_items_only(system, baseline).value if covariate is None else math.nan)
    if not item.any():
        return plain
    try:
        null, fit = (fit_mixed(scores, columns, [item], reml=False) for columns in (fixed[:-1], fixed))
    except NoResidualError:
        return plain
    value, se, df = fit.t_test(np.eye(len(fixed))[-1])
    return Estimate(value, se, df, likelihood_p=likelihood_ratio(null, fit)[2], residual_sd=fit.residual**0.5)


def with_holes(
    system: Sample, baseline: Sample, *, new_items: bool = True, covariate: np.ndarray | None = None
) -> Estimate:
    """``score ~ system + (1|item) + (1|run) + (1|item:system)`` by REML, without the last term for a fixed
    test set. With a covariate, the estimate is its interaction with the system."""
    scores, item, run, fixed = _long_form(system, baseline, covariate)
    side = fixed[1]
    groups = [item, run, *([combine([item, side])] if new_items else [])]
    for ours, theirs in zip(system.factors, baseline.factors, strict=True):
        shared = combine([pd.factorize(np.concatenate([theirs, ours]))[0][run], side])
        groups += [shared] if 1 < shared.max() < run.max() else []
    plain = over_items_only(system, baseline).value if covariate is None else math.nan
    if min(len(system.runs), len(baseline.runs)) < 2 or not item.any():
        return Estimate(plain)
    if new_items and groups[2].max() + 1 == len(scores):  # one score for each item and system: the residual
        del groups[2]
        new_items = False
    try:
        fit = fit_mixed(scores, fixed, groups)
    except NoResidualError:
        return Estimate(plain)
    if len(fit.kept) < len(fixed):
        return Estimate(plain)
    per_run = float(fit.variances[1] + fit.residual * (run.max() + 1) / len(scores))
    beyond = (float(2 * fit.variances[2] / (item.max() + 1)) if new_items else 0.0, float(item.max()))
    return Estimate(*fit.t_test(np.eye(len(fixed))[-1]), (per_run, per_run), beyond)
