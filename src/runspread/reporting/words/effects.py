"""What each factor does, in the metric's points."""

from ...analysis.effects import Effect
from ...stats.estimates import Estimate
from ..names import listed
from ..numbers import decimals, p_is, percent_level, show_interval


def _is_shown(estimate: Estimate, alpha: float) -> bool:
    return estimate.p is not None and estimate.p < alpha


def _where(effect: Effect, digits: int) -> str:
    """The levels of the other factor, by what the effect does at each."""
    places: dict[str, list[str]] = {"holds": [], "is reversed": [], "is not shown": []}
    leading = max(effect.where.values(), key=lambda estimate: abs(estimate.value))
    direction = effect.estimate.value if effect.is_real else leading.value
    for level, estimate in effect.where.items():
        state = "holds" if estimate.value * direction > 0 else "is reversed"
        shown = _is_shown(estimate, effect.alpha / len(effect.where))
        places[state if shown else "is not shown"].append(f"{level} ({estimate.value:+z.{digits}f})")
    parts = [f"{state} for {listed(levels, 5)}" for state, levels in places.items() if levels]
    return f" That depends on {effect.depends_on}: the effect {'; it '.join(parts)}."


def effect_sentence(effect: Effect, metric: str) -> str:
    value, change = effect.estimate.value, f"{effect.factor}={effect.level}, against {effect.baseline},"
    if effect.p is None and not value:
        return f"{change} changes nothing."
    ci = effect.estimate.interval(effect.shown_alpha(effect.alpha))
    digits = decimals(value, *ci)
    size = f"{change} {'adds' if value > 0 else 'takes off'} {abs(value):.{digits}f} {metric} points"
    if effect.p is None:
        return f"{size}, which these runs cannot test."
    interval = f"{percent_level(effect.shown_alpha(effect.alpha))} interval {show_interval(ci, digits)}"
    said = f"{size}{'' if effect.is_real else ', which could be luck'} ({interval}, {p_is(effect.p)})."
    return said + _where(effect, digits) if effect.where else said
