"""What a pilot says about the runs to come."""

import math
from collections.abc import Callable, Collection, Sequence

import numpy as np
import scipy
from scipy import special

from .estimates import Estimate, Square, combined, contains, excesses

MAX_RUNS = 10_000
_FIRST_GUESS = 8
MAX_GROWTH = 10_000  # of a test set


def power_of(planned: Estimate, difference: float, alpha: float) -> float:
    """The two-sided test's power, from the noncentral t distribution (Cohen 1988, chapter 2)."""
    critical, shift = planned.margin(alpha) / planned.se, min(abs(difference) / planned.se, 1e3)
    tails = (float(special.nctdtr(planned.df, side, -critical)) for side in (shift, -shift))
    return sum(tail for tail in tails if not math.isnan(tail))


def _own_components(pilot: Estimate) -> list[float]:
    """Each mean square's share in the variance component of its set of axes."""
    sizes = {square: max(size, 0) for square, size in excesses(pilot.squares).items()}
    shares = []
    for square in pilot.squares:
        in_all = sum(size for other, size in sizes.items() if other.axes == square.axes)
        shares.append(pilot.components[square.axes] * sizes[square] / in_all if in_all else 0.0)
    return shares


def growing(pilot: Estimate, axes: Collection[str]) -> Callable[[Sequence[float]], Estimate]:
    """Gives the estimate to expect with more levels of these axes: for each side, so many times as many."""
    shares, squares = _own_components(pilot), pilot.squares
    inside = [[n for n, other in enumerate(squares) if contains(square, other)] for square in squares]
    grows = [not square.axes.isdisjoint(axes) for square in squares]

    def grown(times: Sequence[float]) -> Estimate:
        growths = [times[square.sides[0]] if own else 1 for square, own in zip(squares, grows, strict=True)]
        expected = []
        for (names, sides, _, df), growth, parts in zip(squares, growths, inside, strict=True):
            df = (df + 1) * growth - 1 if len(names) == 1 else df * growth
            expected.append(Square(names, sides, sum(shares[n] / growths[n] for n in parts), max(df, 1)))
        return combined(0.0, expected)

    return grown


def at_upper_limit(pilot: Estimate) -> Estimate:
    """With each mean square at its upper 80% limit, since a small pilot often shows too little spread."""
    limits = [
        square._replace(variance=square.variance * square.df / special.chdtri(square.df, 0.8))
        for square in pilot.squares
    ]
    return combined(pilot.value, limits)


def variance_along(pilot: Estimate, axes: Collection[str]) -> float:
    """The part of the variance that more levels of these axes would lower."""
    return sum(variance for own, variance in pilot.components.items() if own & set(axes))


def detectable(pilot: Estimate, power: float, alpha: float) -> float:
    """The smallest true difference that the present experiment finds with the given power."""
    high = 2 * pilot.margin(alpha)
    for _ in range(12):
        if power_of(pilot, high, alpha) >= power:
            return scipy.optimize.brentq(
                lambda d: power_of(pilot, d, alpha) - power, 0, high, xtol=1e-7 * high
            )
        high *= 2
    return math.inf


def smallest(chance: Callable[[int], float], most: int, power: float) -> int | None:
    """The smallest number, from 2 to `most`, whose chance reaches the power."""
    if chance(most) < power:
        return None
    low, high = 1, min(_FIRST_GUESS, most)
    while high < most and chance(high) < power:
        low, high = high, min(8 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if chance(middle) >= power else (middle, high)
    return high


def needed(
    plan: Callable[[int], Estimate], most: int, difference: float, power: float, alpha: float
) -> int | None:
    """The smallest size whose plan finds the difference with that power."""
    return smallest(lambda size: power_of(plan(size), difference, alpha), most, power)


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
