"""Numbers as people read them."""

import math

from ..stats.pairs import Interval

_USUAL_LEVELS = (0.005, 0.01, 0.05, 0.1)


def decimals(*values: float | None) -> int:
    """Two decimals, or more where the largest value needs them to show two digits."""
    largest = max((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    return min(max(2, 1 - math.floor(math.log10(largest))), 8)


def show_p(p: float | None, alpha: float = 0.05) -> str:
    """A p that is just under `alpha`, or another usual level, gets the digits that show it."""
    if p is None or math.isnan(p):
        return "-"
    if p >= 0.001:
        places = 3
        while any(p < level <= round(p, places) for level in (alpha, *_USUAL_LEVELS)):
            places += 1
        return f"{p:.{places}f}"
    return f"{p:.1e}" if p > 1e-99 else "<1e-99"


def p_is(p: float | None, alpha: float = 0.05) -> str:
    return f"p = {show_p(p, alpha)}".replace("= <", "< ")


def show_interval(ci: Interval, digits: int) -> str:
    return "-" if ci[0] is None else f"{ci[0]:z.{digits}f} to {ci[1]:z.{digits}f}"


def percent_level(alpha: float) -> str:
    return f"{100 - 100 * alpha:.4g}%"
