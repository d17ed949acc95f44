"""What a pilot says about the runs to come."""

import math
from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from .estimates import Component, Estimate, lopsided, satterthwaite, summed

MAX_RUNS = 10_000
MAX_GROWTH = 10_000  # of a test set


def _power(planned: Estimate, difference: float, alpha: float) -> float:
    """The two-sided test's power, from the noncentral t distribution (Cohen 1988, chapter 2)."""
    critical, shift = planned.margin(alpha) / planned.se, min(abs(difference) / planned.se, 1e3)
    return float(np.nansum(special.nctdtr(planned.df, [shift, -shift], -critical)))


def with_runs(pilot: Estimate, runs: int) -> Estimate:
    own = [(variance / runs, runs - 1.0) for variance in pilot.per_run if variance > 0]
    components = [*own, *[pilot.beyond_runs] * bool(pilot.beyond_runs[0] > 0)]
    few = lopsided(own) or lopsided([(0.0, len(own) * (runs - 1.0)), *components[len(own) :]])
    return summed(0.0, components, components if few else ())


def grown(pilot: Estimate, part: Component, times: float) -> Estimate:
    """With so many times the items, or the levels, that `part` is the variance over."""
    rest = max(pilot.se**2 - part[0], 0.0)
    # What is left keeps its share in the uncertainty of the pilot's variance.
    left = pilot.se**4 / pilot.df - part[0] ** 2 / part[1]
    rest_df = min(max(rest**2 / left, 1.0), 1e6) if left > 0 else 1e6
    if part in pilot.apart:
        rest_df = satterthwaite([component for component in pilot.apart if component != part])[1]
    components = [(part[0] / times, max((part[1] + 1) * times - 1, 1.0)), *[(rest, rest_df)] * bool(rest > 0)]
    return summed(0.0, components, components if pilot.apart and lopsided(components) else ())


def detectable(pilot: Estimate, power: float, alpha: float) -> float:
    """The smallest true difference that the present experiment finds with the given power."""
    high = pilot.se
    for _ in range(12):
        if _power(pilot, high, alpha) >= power:
            return optimize.brentq(lambda d: _power(pilot, d, alpha) - power, 0, high, xtol=1e-9 * high)
        high *= 2
    return math.inf


def needed(
    plan: Callable[[int], Estimate], most: int, difference: float, power: float, alpha: float
) -> int | None:
    """The smallest number, from 2 to `most`, whose plan has the power."""
    low, high = 1, most
    if _power(plan(high), difference, alpha) < power:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _power(plan(middle), difference, alpha) >= power else (middle, high)
    return high


def expected_best(scores: np.ndarray, chosen_by: np.ndarray) -> list[float]:
    """For n from 1 up, the mean over all sets of n runs of the score of the run that ``chosen_by`` ranks top.

    This is the expected best of Dodge et al. (2019), "Show Your Work", drawn without replacement, which
    removes the bias that Tang et al. (2020), "Showing Your Work Doesn't Always Work", found in it.
    """
    _, tie = np.unique(chosen_by, return_inverse=True)
    ranked = (np.bincount(tie, scores) / np.bincount(tie))[np.sort(tie)]
    total = len(ranked)
    top_within = np.ones(total + 1)  # the chance that all n runs are among the k lowest, for each k
    best = []
    for n in range(total):
        top_within *= np.maximum(np.arange(total + 1) - n, 0) / (total - n)
        best.append(float(np.diff(top_within) @ ranked))
    return best
