"""From mean squares to a variance, its degrees of freedom, a p and an interval.

A mean square holds the variance component of its own set of axes and those of all larger sets. The variance
of the estimate is the sum of the components, with none below zero. For runs × items that is Clark's (1973)
quasi-F, and for runs alone Welch's (1947) test. The degrees of freedom are Satterthwaite's (1946).
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import mul
from typing import NamedTuple

from scipy import special

Axes = frozenset[str]
_FEW = 2.5  # degrees of freedom
_BORROWED = 0.55
"""Two sides with two or three runs each lend each other's floor some degrees of freedom. The amount is ours,
from the simulations in benchmarks/error_rates.py."""


class Square(NamedTuple):
    """The mean square of a set of axes: of one side, or of several together where they share all of it."""

    axes: Axes
    sides: tuple[int, ...]
    variance: float
    df: float


class Spread(NamedTuple):
    """A standard error, with its degrees of freedom."""

    se: float
    df: float

    def margin(self, alpha: float) -> float:
        return float(-special.stdtrit(self.df, alpha / 2)) * self.se

    def tails(self, distance: float) -> float:
        return float(2 * special.stdtr(self.df, -abs(distance) / self.se))


@dataclass(frozen=True)
class Estimate:
    """`se` is NaN where the data cannot give one."""

    value: float
    se: float = math.nan
    df: float = math.nan
    squares: Sequence[Square] = ()
    components: dict[Axes, float] = field(default_factory=dict)
    """The variance by set of axes."""
    floors: Sequence[Spread] = ()
    """Parts of the variance that rest on few values. No interval is narrower than one of theirs alone."""
    likelihood_p: float | None = None
    residual_sd: float | None = None

    def margin(self, alpha: float) -> float:
        return max(spread.margin(alpha) for spread in (Spread(self.se, self.df), *self.floors))

    def tails(self, distance: float) -> float:
        """The level at which the margin is this distance."""
        return max(spread.tails(distance) for spread in (Spread(self.se, self.df), *self.floors))

    @property
    def p(self) -> float | None:
        if self.likelihood_p is not None:
            return self.likelihood_p
        return self.tails(self.value) if self.se > 0 else None

    def p_beyond(self, limit: float, side: int) -> float:
        """One-sided: of the claim that the true value is above (1) or below (-1) the limit."""
        tail = self.tails(self.value - limit) / 2
        return tail if side * (self.value - limit) > 0 else 1 - tail

    def interval(self, alpha: float) -> list[float | None]:
        if not self.se > 0:
            return [None, None]
        margin = self.margin(alpha)
        return [self.value - margin, self.value + margin]

    def rests_on_few_values(self, alpha: float) -> bool:
        """Whether a floor has widened the interval."""
        return bool(self.floors) and self.margin(alpha) > (1 + 1e-9) * Spread(self.se, self.df).margin(alpha)


@cache
def _signs(sets: tuple[Axes, ...]) -> list[list[int]]:
    """For each set, the multiples of the sets' mean squares that add up to its own component."""
    signs: dict[Axes, list[int]] = {}
    for axes in sorted(sets, key=len, reverse=True):
        larger = [signs[other] for other in sets if other > axes]
        signs[axes] = [int(other == axes) - sum(row[i] for row in larger) for i, other in enumerate(sets)]
    return [signs[axes] for axes in sets]


def _satterthwaite(variance: float, signs: Sequence[Sequence[int]], doubts: Iterable[float]) -> float:
    """`doubts` has each set's sum of squared mean squares over their degrees of freedom."""
    doubt = sum(
        sign * sign * own for sign, own in zip(map(sum, zip(*signs, strict=True)), doubts, strict=True)
    )
    return variance**2 / doubt if doubt > 0 else math.inf


def contains(square: Square, other: Square) -> bool:
    """Whether the first mean square holds the other's component."""
    return square.axes <= other.axes and set(other.sides) <= set(square.sides)


def excesses(squares: Sequence[Square]) -> dict[Square, float]:
    """Each mean square less the components that it contains. That may be below zero."""
    found: dict[Square, float] = {}
    for square in sorted(squares, key=lambda square: -len(square.axes)):
        found[square] = square.variance - sum(
            size for other, size in found.items() if contains(square, other)
        )
    return found


def _floors(squares: Sequence[Square]) -> Iterator[Spread]:
    """A variance from few values often comes out small by chance. Satterthwaite's rule then gives the sum the
    degrees of freedom of the other parts, and the test rejects too often. So adding a source of luck may
    never narrow the interval: each axis alone sets a floor, and so does a side with few runs."""
    by_axis: dict[Axes, list[Square]] = {}
    for square in squares:
        if len(square.axes) == 1:
            by_axis.setdefault(square.axes, []).append(square)
    for sides in by_axis.values():
        yield Spread(math.sqrt(sum(side.variance for side in sides)), sum(side.df for side in sides))
        most = max(side.df for side in sides)
        for side in sides:
            if side.df**2 < most:
                yield Spread(math.sqrt(side.variance), side.df)
            elif side.df < _FEW and len(sides) > 1 and len(by_axis) > 1:
                own = excesses([square for square in squares if square.sides == side.sides])[side]
                yield Spread(math.sqrt(max(own, 0)), side.df + _BORROWED / side.df**2)


def combined(value: float, squares: Sequence[Square], rounding: float = 0.0) -> Estimate:
    """A standard error up to `rounding` counts as none."""
    totals: dict[Axes, float] = {}
    doubts: dict[Axes, float] = {}
    for axes, _, variance, df in squares:
        totals[axes] = totals.get(axes, 0.0) + variance
        doubts[axes] = doubts.get(axes, 0.0) + variance**2 / df
    signs = _signs(tuple(totals))
    sizes = [sum(map(mul, row, totals.values())) for row in signs]
    components = {axes: max(excess, 0.0) for axes, excess in zip(totals, sizes, strict=True)}
    variance = sum(components.values())
    if not variance > rounding**2:
        return Estimate(value, squares=squares)
    # A mean square whose component fell below zero still counts as doubtful, or p would jump where it does.
    df = _satterthwaite(variance, signs, doubts.values())
    if min(sizes) <= 0:
        counted = [row for row, size in zip(signs, sizes, strict=True) if size > 0]
        df = min(df, _satterthwaite(variance, counted, doubts.values()))
    df = max(df, 1.0)
    floors = [floor for floor in _floors(squares) if floor.df < df and floor.se > 0]
    return Estimate(value, math.sqrt(variance), df, squares, components, floors)
