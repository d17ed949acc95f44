"""Whether a lead holds in every condition, in words."""

from ...analysis.survival import TEST_SET, Condition, Survival
from ...design.design import Design
from ..numbers import decimals

Names = dict[str, str]


def condition_label(condition: Condition) -> str:
    levels = condition.levels.items()
    return ", ".join(level if name == TEST_SET else f"{name}={level}" for name, level in levels if level)


def _sides(survival: Survival, design: Design, names: Names) -> list[str]:
    if design.speaks_for_itself(survival.factor):
        return [names.get(level, level) for level in survival.levels]
    return [f"{survival.factor}={level}" for level in survival.levels]


def survival_title(survival: Survival, design: Design, names: Names) -> str:
    return " minus ".join(_sides(survival, design, names))


def _where_lost(survival: Survival) -> str:
    if survival.cause is None:
        return "in the rest"
    factor, levels = survival.cause
    if factor != TEST_SET:
        return f"wherever {factor} is {' or '.join(levels)}"
    return f"on {', '.join(levels)}" if len(levels) < 5 else "on the rest"


def survival_sentence(survival: Survival, design: Design, names: Names) -> str:
    conditions, sides = survival.conditions, _sides(survival, design, names)
    held = [c.difference for c in conditions if c.state == "holds"]
    total, digits = len(conditions), decimals(*(c.difference for c in conditions))
    where = "on {} test sets" if survival.over_test_sets else "in {} conditions"
    if not any(held):
        return f"{' and '.join(sides)} tie {where.format(f'all {total}')}."
    ahead, behind = sides if survival.sign * held[0] > 0 else sides[::-1]
    span = " to ".join(dict.fromkeys(f"{pick(map(abs, held)):.{digits}f}" for pick in (min, max)))
    share = f"all {total}" if survival.holds else f"{len(held)} of {total}"
    way = "higher" if survival.sign > 0 else "lower"
    text = f"{ahead} scores {way} than {behind} by {span} {where.format(share)}."
    if survival.holds:
        return text
    text += f" The lead is gone {_where_lost(survival)}"
    if against := [abs(c.difference) for c in conditions if c.state == "reversed"]:
        size = f"{'up to ' if len(against) > 1 else ''}{max(against):.{digits}f}"
        text += f"; in {len(against)} of the {total} it is reversed, by {size}"
    return text + "."
