"""The test of Hagmann, Meier and Riezler (2023), which takes the runs as given."""

import math

import numpy as np

from .estimates import Estimate
from .samples import Sample


def item_only(system: Sample, baseline: Sample, covariate: np.ndarray | None = None) -> Estimate:
    """The likelihood-ratio test of ``score ~ system + (1|item)`` against the same without the system. With a
    covariate, it is of the covariate's interaction with the system."""
    from .mixed import fit_mixed, likelihood_ratio  # slow to load, and seldom needed
    from .search import NoResidualError

    assert system.items is not None and baseline.items is not None
    table = np.vstack([baseline.items, system.items])
    run, item = np.nonzero(~np.isnan(table))
    side = (run >= len(baseline.runs)).astype(np.intp)
    slopes = [] if covariate is None else [covariate[item], covariate[item] * side]
    scores, fixed = table[run, item], [np.ones(len(run)), side, *slopes]
    difference = (np.nanmean(system.items, axis=0) - np.nanmean(baseline.items, axis=0)).mean()
    untested = Estimate(float(difference) if covariate is None else math.nan)
    if not item.any():
        return untested
    try:
        null, fit = (fit_mixed(scores, columns, [item], reml=False) for columns in (fixed[:-1], fixed))
    except NoResidualError:
        return untested
    value, se, df = fit.t_test(np.eye(len(fixed))[-1])
    return Estimate(value, se, df, likelihood_p=likelihood_ratio(null, fit)[2], residual_sd=fit.residual**0.5)
