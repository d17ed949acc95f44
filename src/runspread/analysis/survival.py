"""Whether a difference between two systems holds under every combination of the other factors."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..stats.pairs import Options, Pair
from ..stats.samples import Sample
from ..stats.verdicts import decimals
from ..tables.table import SYSTEM_NAMES, fold

GONE = 0.1
"""A lead is gone where it is under this share of the largest, and no interval excludes 0."""
TEST_SET = "test set"


class Cell(NamedTuple):
    levels: dict[str, str]
    sample: Sample


class Condition(NamedTuple):
    levels: dict[str, str]
    difference: float
    ci: list[float | None]
    state: str  # holds, gone or reversed

    @property
    def label(self) -> str:
        named = (
            level if name == TEST_SET else f"{name}={level}" for name, level in self.levels.items() if level
        )
        return ", ".join(named)


@dataclass(frozen=True)
class Survival:
    factor: str
    levels: tuple[str, str]
    conditions: list[Condition]
    sign: int  # of a better score
    short_names: dict[str, str] = field(default_factory=dict)

    @property
    def sides(self) -> tuple[str, str]:
        is_system = fold(self.factor) in SYSTEM_NAMES
        ours, theirs = (
            self.short_names.get(x, x) if is_system else f"{self.factor}={x}" for x in self.levels
        )
        return ours, theirs

    @property
    def over_test_sets(self) -> bool:
        """Whether nothing else differs between the conditions."""
        return list(self.conditions[0].levels) == [TEST_SET]

    @property
    def holds(self) -> bool:
        return all(condition.state == "holds" for condition in self.conditions)

    @property
    def swing(self) -> float:
        return float(np.ptp([condition.difference for condition in self.conditions]))

    @property
    def title(self) -> str:
        return " minus ".join(self.sides)

    def _cause(self) -> str:
        """A factor whose levels alone tell where the lead is lost."""
        for name in self.conditions[0].levels:
            lost = {c.levels[name]: None for c in self.conditions if c.state != "holds"}
            kept = {c.levels[name] for c in self.conditions if c.state == "holds"}
            if "" not in lost and kept.isdisjoint(lost):
                if name == TEST_SET:
                    return f"on {', '.join(lost)}" if len(lost) < 5 else "on the rest"
                return f"wherever {name} is {' or '.join(lost)}"
        return ""

    @property
    def sentence(self) -> str:
        held = [c.difference for c in self.conditions if c.state == "holds"]
        total, digits = len(self.conditions), decimals(*(c.difference for c in self.conditions))
        where = "on {} test sets" if self.over_test_sets else "in {} conditions"
        if not any(held):
            return f"{' and '.join(self.sides)} tie {where.format(f'all {total}')}."
        ahead, behind = self.sides[:: 1 if self.sign * held[0] > 0 else -1]
        span = " to ".join(dict.fromkeys(f"{pick(map(abs, held)):.{digits}f}" for pick in (min, max)))
        share = f"all {total}" if self.holds else f"{len(held)} of {total}"
        way = "higher" if self.sign > 0 else "lower"
        text = f"{ahead} scores {way} than {behind} by {span} {where.format(share)}."
        if self.holds:
            return text
        text += f" The lead is gone {self._cause() or 'in the rest'}"
        if against := [abs(c.difference) for c in self.conditions if c.state == "reversed"]:
            size = f"{'up to ' * (len(against) > 1)}{max(against):.{digits}f}"
            text += f"; in {len(against)} of the {total} it is reversed, by {size}"
        return text + "."


def _matches(ours: list[Cell], theirs: list[Cell], factor: str) -> list[tuple[dict[str, str], Cell, Cell]]:
    """The conditions that both sides ran. An empty level does not apply, and so fits any."""

    def seen(cells: list[Cell], name: str) -> set[str]:
        return {cell.levels[name] for cell in cells}

    # What has one level on each side, such as a model's size, is part of what is compared.
    names = [n for n in ours[0].levels if n != factor and len(seen(ours, n)) + len(seen(theirs, n)) > 2]
    found = [
        ({n: a.levels[n] or b.levels[n] for n in names}, a, b)
        for a in ours
        for b in theirs
        if a.levels[TEST_SET] == b.levels[TEST_SET]
        if all(a.levels[n] == b.levels[n] or not a.levels[n] or not b.levels[n] for n in names)
    ]
    varied = [n for n in names if len({levels[n] for levels, _, _ in found}) > 1]
    return [({n: levels[n] for n in varied}, a, b) for levels, a, b in found]


def _conditions(matches: list[tuple[dict[str, str], Cell, Cell]], options: Options) -> list[Condition]:
    found = []
    for levels, ours, theirs in matches:
        try:
            pair = Pair(ours.sample, theirs.sample, options)
            estimate = pair.found
        except InputError:  # no item or no paired run in common
            continue
        tie = abs(estimate.value) <= 1e-9 * np.abs(ours.sample.scores).max()
        found.append(Condition(levels, 0.0 if tie else estimate.value, pair.interval(options.alpha), "holds"))
    differences = [condition.difference for condition in found]
    if not any(differences):
        return found
    direction = np.sign(sum(differences) or next(filter(None, differences)))
    largest = max(direction * difference for difference in differences)

    def state(condition: Condition) -> str:
        lead = direction * condition.difference
        shown = all(end is not None and direction * end > 0 for end in condition.ci)
        return "reversed" if lead < 0 else "gone" if lead < GONE * largest and not shown else "holds"

    return [condition._replace(state=state(condition)) for condition in found]


def survivals(cells: list[Cell], baselines: dict[str, str | None], options: Options) -> list[Survival]:
    """Each level against its factor's baseline, or else against the first that shares its conditions."""
    found = []
    for factor, baseline in baselines.items():
        sides: dict[str, list[Cell]] = {}
        for cell in sorted(cells, key=lambda cell: cell.levels[factor] != baseline):
            if cell.levels[factor]:
                sides.setdefault(cell.levels[factor], []).append(cell)
        levels = list(sides)
        for position, level in enumerate(levels):
            for other in levels[:position]:
                if len(sides[level]) + len(sides[other]) == 2:
                    continue
                conditions = _conditions(_matches(sides[level], sides[other], factor), options)
                if len(conditions) > 1:
                    found.append(Survival(factor, (level, other), conditions, options.sign))
                    break
    return sorted(found, key=lambda survival: (survival.holds, -survival.swing))
