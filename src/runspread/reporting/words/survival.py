"""Whether a lead holds in every condition, in words."""

from ...analysis.results import Block
from ...analysis.survival import TEST_SET, Condition, Survival
from ...design.design import Design
from ..numbers import decimals
from .points import quoted, quoted_list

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


def _where(survival: Survival, state: str) -> str:
    cause = survival.cause(state)
    if cause is None or len(cause[1]) > 4:
        return f"In {sum(c.state == state for c in survival.conditions)} of them"
    factor, levels = cause
    if factor == TEST_SET:
        return f"On {quoted_list(levels)}"
    return f"Where {factor} is {quoted_list(levels, word='or')}"


def survival_sentence(survival: Survival, block: Block, names: Names) -> str:
    """Each condition is counted once: the lead holds there, or is all but gone, or is reversed."""
    conditions, sides = survival.conditions, list(map(quoted, _sides(survival, block.design, names)))
    held, gone, against = (
        [c for c in conditions if c.state == state] for state in ("holds", "gone", "reversed")
    )
    total, digits = len(conditions), decimals(*(c.difference for c in conditions))
    where = "on {} test sets" if survival.over_test_sets else "in {} conditions"
    if not any(c.difference for c in held):
        return f"{' and '.join(sides)} tie {where.format(f'all {total}')}."

    def span(part: list[Condition]) -> str:
        sizes = [abs(c.difference) for c in part]
        return " to ".join(dict.fromkeys(f"{size:.{digits}f}" for size in (min(sizes), max(sizes))))

    ahead, behind = sides if survival.sign * held[0].difference > 0 else sides[::-1]
    share = f"all {total}" if survival.holds else f"{len(held)} of {total}"
    way = {True: "better", False: "better (lower)", None: "higher"}[block.higher_is_better]
    said = f"{ahead} scores {way} than {behind} by {span(held)} {where.format(share)}."
    if gone:
        said += f" {_where(survival, 'gone')}, the gap shrinks to {span(gone)}."
    if against:
        is_shown = any(c.excludes_zero for c in against) or any(c.ci[0] is None for c in against)
        luck = "" if is_shown else ", which could be luck"
        said += f" {_where(survival, 'reversed')}, it is reversed: {behind} leads by {span(against)}{luck}."
    return said
