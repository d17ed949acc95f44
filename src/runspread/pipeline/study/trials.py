"""The levels of a tuned factor, drawn from ranges. A value depends on seed, trial and setting alone."""

import math

from .schema import Range
from .splits import draw


def _value(within: Range, chance: float) -> str:
    if within.choice:
        return within.choice[int(chance * len(within.choice))]
    if within.integer:
        low, high = within.integer
        return str(low + int(chance * (high - low + 1)))
    first, last = map(math.log, within.log) if within.log else within.uniform or (0, 0)
    point = first + chance * (last - first)
    lowest, highest = within.log or (first, last)
    return f"{min(max(float(f'{math.exp(point) if within.log else point:.3g}'), lowest), highest):g}"


def trials(ranges: dict[str, Range], count: int, seed: int) -> list[dict[str, str]]:
    """Two draws of the same values are one trial."""
    drawn = (
        {name: _value(within, draw("trial", seed, number, name)) for name, within in ranges.items()}
        for number in range(count)
    )
    return list({tuple(values.values()): values for values in drawn}.values())
