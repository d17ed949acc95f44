"""What each factor does, in the metric's points."""

from ...analysis.effects import Effect
from ..numbers import decimals, p_is, percent_level, show_interval
from .points import quoted, quoted_list


def shown_levels(effect: Effect) -> dict[str, float]:
    """Where the effect depends on another factor: its size at those levels at which it is more than luck."""
    level_for_all = effect.alpha / (max(len(effect.where), 1) * effect.family)  # Bonferroni's
    return {
        level: estimate.value
        for level, estimate in effect.where.items()
        if estimate.p is not None and estimate.p < level_for_all
    }


def _way(value: float, higher_is_better: bool | None) -> str:
    if higher_is_better is None:
        return "higher" if value > 0 else "lower"
    return "better" if (value > 0) == higher_is_better else "worse"


def _by(values: list[float], higher_is_better: bool | None) -> str:
    """Of values with one sign, as in "worse by 4.49 to 4.57"."""
    sizes = sorted(map(abs, values))
    ends = dict.fromkeys(f"{size:.{decimals(*sizes)}f}" for size in (sizes[0], sizes[-1]))
    return f"{_way(values[0], higher_is_better)} by {' to '.join(ends)}"


def _change(effect: Effect) -> str:
    return f"Changing {effect.factor} from {quoted(effect.baseline)} to {quoted(effect.level)}"


def _level_by_level(effect: Effect, metric: str, higher_is_better: bool | None) -> tuple[str, str]:
    """Where the effect is shown, and where it is not."""
    shown = shown_levels(effect)
    rises, falls = ({level: x for level, x in shown.items() if sign * x > 0} for sign in (1, -1))
    sides = list(filter(None, (rises, falls)))
    if len(sides) == 1 and len(shown) == len(
        effect.where
    ):  # the effect is everywhere, and only its size varies
        by_size = sorted(shown, key=lambda level: abs(shown[level]))
        sides = [{level: shown[level]} for level in (by_size[0], by_size[-1])]
    parts = [
        f"{_by(list(side.values()), higher_is_better)} where {effect.depends_on} is "
        f"{quoted_list(side, 5, 'or')}"
        for side in sides
    ]
    between = ", but " if rises and falls else ", and " if len(shown) == 2 else ", up to "
    said = f"{_change(effect)} makes {metric} {between.join(parts)}."
    if not (rest := [level for level in effect.where if level not in shown]):
        return said, ""
    elsewhere = f"Where {effect.depends_on} is {quoted_list(rest, 5, 'or')}"
    return said, f"{elsewhere}, it makes no difference that these runs can show."


def _evidence(effect: Effect) -> str:
    """The interval is that of the effect's size, whichever way it goes."""
    alpha, sign = effect.shown_alpha(effect.alpha), 1 if effect.estimate.value > 0 else -1
    ends = sorted(sign * end for end in effect.estimate.interval(alpha) if end is not None)
    interval = show_interval(list(ends), decimals(effect.estimate.value))
    return f" ({percent_level(alpha)} interval {interval}, {p_is(effect.p, effect.alpha)})"


def _named(metric: str) -> str:
    return "the score" if metric == "score" else metric


def effect_in_brief(effect: Effect, metric: str, higher_is_better: bool | None) -> tuple[str, str]:
    """What a change does, and whether that is luck."""
    value, metric = effect.estimate.value, _named(metric)
    if shown_levels(effect):
        where_shown, where_not = _level_by_level(effect, metric, higher_is_better)
        return where_shown, f"That is more than luck. {where_not}".strip()
    if not value:
        return f"{_change(effect)} leaves the mean of {metric} as it is.", ""
    said = f"{_change(effect)} makes {metric} {_by([value], higher_is_better)}."
    if effect.p is None:
        return said, "These runs cannot test that."
    depends = f" How much depends on {effect.depends_on}." if effect.where else ""
    return said, f"That {'is more than' if effect.is_real else 'could be'} luck.{depends}"


def effect_sentence(effect: Effect, metric: str, higher_is_better: bool | None = None) -> str:
    """With the test of its average over the other factors."""
    said = " ".join(filter(None, effect_in_brief(effect, metric, higher_is_better)))
    if effect.p is None or not effect.estimate.value:
        return said
    if not effect.where:
        return f"{said.removesuffix('.')}{_evidence(effect)}."
    luck = "" if effect.is_real else ", which could be luck"
    return (
        f"{said} On average it is {_by([effect.estimate.value], higher_is_better)}{luck}{_evidence(effect)}."
    )
