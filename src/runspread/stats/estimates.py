"""A difference with its uncertainty, from independent components of variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

Component = tuple[float, float]  # a variance and its degrees of freedom
NOTHING: Component = (0.0, math.inf)
FEW = 2.5
"""Degrees of freedom below which Satterthwaite's approximation fails beside a component that has more."""


def satterthwaite(components: Sequence[Component]) -> Component:
    """The sum of independent variances, with its degrees of freedom."""
    total = sum(variance for variance, _ in components)
    if not total > 0:
        return NOTHING
    return total, 1 / max(sum((variance / total) ** 2 / df for variance, df in components), 1e-300)


def lopsided(components: Sequence[Component]) -> bool:
    """Whether a variance from two or three values stands beside one from twice as many. When the first comes
    out small by chance, the sum gets the degrees of freedom of the second, and the test rejects too often."""
    dfs = [df for _, df in components]
    return len(dfs) > 1 and min(dfs) < FEW and (min(dfs) < 1.5 or max(dfs) + 1 >= 2 * (min(dfs) + 1))


@dataclass(frozen=True)
class Estimate:
    """``se`` is NaN where the data cannot give one."""

    value: float
    se: float = math.nan
    df: float = math.nan
    per_run: tuple[float, ...] = ()
    """What each sample adds to the variance, times its number of runs. 0 for a fixed system."""
    beyond_runs: Component = NOTHING
    """The variance that more runs cannot lower."""
    over_items: Component = NOTHING
    """The variance that more items lower."""
    over_levels: Component = NOTHING
    """The variance that more levels of a shared factor lower."""
    apart: tuple[Component, ...] = ()
    """Where some rest on few values, each component gets its own critical value (Banerjee 1960)."""
    likelihood_p: float | None = None
    residual_sd: float | None = None

    def margin(self, alpha: float) -> float:
        if not self.apart:
            return float(-special.stdtrit(self.df, alpha / 2)) * self.se
        variances, dfs = np.array(self.apart).T
        return math.hypot(*(special.stdtrit(dfs, alpha / 2) * np.sqrt(variances)))

    def tails(self, distance: float) -> float:
        """The level at which the margin is this distance."""
        dfs = [df for variance, df in self.apart if variance > 0] or [self.df]
        low, high = (float(2 * special.stdtr(df, -abs(distance) / self.se)) for df in (max(dfs), min(dfs)))

        def excess(log_alpha: float) -> float:
            return self.margin(math.exp(log_alpha)) - abs(distance)

        ends = [math.log(max(p, 1e-100)) for p in (low, high)]
        if low == high or excess(ends[1]) >= 0:
            return high
        return math.exp(ends[0] if excess(ends[0]) <= 0 else optimize.brentq(excess, *ends, xtol=1e-10))

    @cached_property
    def p(self) -> float | None:
        if self.likelihood_p is not None:
            return self.likelihood_p
        return self.tails(self.value) if self.se > 0 else None

    def p_beyond(self, limit: float, side: int) -> float:
        """One-sided: of the claim that the true value is above (1) or below (-1) the limit."""
        tail = self.tails(self.value - limit) / 2
        return tail if side * (self.value - limit) > 0 else 1 - tail

    def interval(self, alpha: float) -> list[float | None]:
        return [self.value + side * self.margin(alpha) if self.se > 0 else None for side in (-1, 1)]


def summed(value: float, components: Sequence[Component], apart: Sequence[Component] = ()) -> Estimate:
    """``components`` may be negative. ``apart`` is the same sum with none that is, for Banerjee's rule."""
    variance, df = satterthwaite(components)
    if apart:
        variance = sum(own for own, _ in apart)
    return Estimate(value, math.sqrt(variance), max(df, 1.0), apart=tuple(apart))
