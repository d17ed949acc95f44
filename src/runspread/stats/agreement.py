"""How far raters agree on the same outputs."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from .levels import Levels

_FEWEST_SHARED = 10  # outputs, for two raters' agreement
_MOST_RATERS = 12


class Agreement(NamedTuple):
    """Between two raters, on the outputs that both rated."""

    first: str
    second: str
    outputs: int
    alpha: float | None
    difference: float
    """The first one's mean rating less the second's."""


def krippendorff_alpha(outputs: np.ndarray, values: np.ndarray) -> float | None:
    """For interval data (Krippendorff 2011). `outputs` has a code for what each value rates. None unless
    some outputs have several ratings, and those vary."""
    counts = np.bincount(outputs)[outputs]
    outputs, values, counts = (column[counts > 1] for column in (outputs, values, counts))
    if not len(values) or not np.ptp(values):
        return None
    residuals = values - np.bincount(outputs, values)[outputs] / counts
    within = float((residuals**2 * counts / (counts - 1)).mean())
    return 1 - within / float(values.var(ddof=1))


def by_pair(outputs: np.ndarray, values: np.ndarray, raters: Levels) -> list[Agreement]:
    """Among the raters who gave the most ratings."""
    busiest = sorted(np.argsort(-np.bincount(raters.codes), kind="stable")[:_MOST_RATERS].tolist())
    given = np.full((len(busiest), outputs.max() + 1), np.nan)
    for row, code in zip(given, busiest, strict=True):
        row[outputs[raters.codes == code]] = values[raters.codes == code]
    found = []
    for first, second in combinations(range(len(busiest)), 2):
        both = given[[first, second]]
        both = both[:, ~np.isnan(both).any(axis=0)]
        if (count := both.shape[1]) >= _FEWEST_SHARED:
            alpha = krippendorff_alpha(np.tile(np.arange(count), 2), both.ravel())
            names = raters.names[busiest[first]], raters.names[busiest[second]]
            found.append(Agreement(*names, count, alpha, float((both[0] - both[1]).mean())))
    return found
