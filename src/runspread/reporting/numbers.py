"""Numbers as people read them."""

import math

from ..stats.pairs import Interval


def decimals(*values: float | None) -> int:
    """Two decimals, or more where the largest value needs them to show two digits."""
    largest = max((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    return min(max(2, 1 - math.floor(math.log10(largest))), 8)


def show_p(p: float | None) -> str:
    if p is None or math.isnan(p):
        return "-"
    if p >= 0.001:
        return f"{p:.3f}"
    return f"{p:.1e}" if p > 1e-99 else "<1e-99"


def p_is(p: float | None) -> str:
    return f"p = {show_p(p)}".replace("= <", "< ")


def show_interval(ci: Interval, digits: int) -> str:
    return "-" if ci[0] is None else f"{ci[0]:z.{digits}f} to {ci[1]:z.{digits}f}"


def percent_level(alpha: float) -> str:
    return f"{100 - 100 * alpha:.4g}%"
