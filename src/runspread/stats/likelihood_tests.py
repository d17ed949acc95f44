"""Two systems compared through a mixed model."""

import math

import numpy as np
import pandas as pd

from .estimates import NOTHING, Estimate
from .levels import combine
from .mixed import fit_mixed, likelihood_ratio
from .samples import Sample
from .search import NoResidualError


def _plain(system: Sample, baseline: Sample) -> float:
    assert system.items is not None and baseline.items is not None
    return float((np.nanmean(system.items, axis=0) - np.nanmean(baseline.items, axis=0)).mean())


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
    plain = Estimate(_plain(system, baseline) if covariate is None else math.nan)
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
    plain = _plain(system, baseline) if covariate is None else math.nan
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
    noise = fit.residual * sum(1 / np.bincount(side))
    return Estimate(
        *fit.t_test(np.eye(len(fixed))[-1]),
        per_run=(per_run, per_run),
        beyond_runs=beyond,
        over_items=(beyond[0] + noise, beyond[1]) if new_items else NOTHING,
    )
