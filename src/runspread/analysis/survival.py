"""Whether a difference between two systems holds under every combination of the other factors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..stats.alignment import MismatchError
from ..stats.pairs import Interval, Pair, Question
from ..stats.samples import Sample

GONE = 0.1
"""A lead is gone where the gap, either way, is under this share of the largest and no interval excludes 0."""
TEST_SET = "test set"


class Cell(NamedTuple):
    levels: dict[str, str]
    sample: Sample


class Condition(NamedTuple):
    levels: dict[str, str]
    difference: float
    ci: Interval
    state: str  # holds, gone or reversed

    @property
    def excludes_zero(self) -> bool:
        return all(end is not None and end * self.difference > 0 for end in self.ci)


@dataclass(frozen=True)
class Survival:
    factor: str
    levels: tuple[str, str]
    conditions: list[Condition]
    sign: int  # of a better score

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

    def cause(self, state: str) -> tuple[str, list[str]] | None:
        """A factor whose levels alone tell where the lead is in this state, with those levels."""
        for name in self.conditions[0].levels:
            inside = {c.levels[name]: None for c in self.conditions if c.state == state}
            outside = {c.levels[name] for c in self.conditions if c.state != state}
            if "" not in inside and outside.isdisjoint(inside):
                return name, list(inside)
        return None


def matching_cells(
    ours: list[Cell], theirs: list[Cell], factor: str
) -> list[tuple[dict[str, str], Cell, Cell]]:
    """The conditions that both sides ran. An empty level does not apply, and so fits any."""

    def seen(cells: list[Cell], name: str) -> set[str]:
        return {cell.levels[name] for cell in cells}

    # What has one level on each side, such as a model's size, is part of what is compared.
    names = [n for n in ours[0].levels if n != factor and len(seen(ours, n)) + len(seen(theirs, n)) > 2]
    found = [
        ({n: a.levels[n] or b.levels[n] for n in names}, a, b)
        for a in ours
        for b in theirs
        if a.levels.get(TEST_SET) == b.levels.get(TEST_SET)
        if all(a.levels[n] == b.levels[n] or not a.levels[n] or not b.levels[n] for n in names)
    ]
    varied = [n for n in names if len({levels[n] for levels, _, _ in found}) > 1]
    return [({n: levels[n] for n in varied}, a, b) for levels, a, b in found]


def _conditions(matches: list[tuple[dict[str, str], Cell, Cell]], question: Question) -> list[Condition]:
    found = []
    for levels, ours, theirs in matches:
        try:
            pair = Pair(ours.sample, theirs.sample, question)
            estimate = pair.estimate
        except MismatchError:  # no item or no paired run in common
            continue
        tie = abs(estimate.value) <= 1e-9 * np.abs(ours.sample.scores).max()
        found.append(
            Condition(levels, 0.0 if tie else estimate.value, pair.interval(question.alpha), "holds")
        )
    differences = [condition.difference for condition in found]
    if not any(differences):
        return found
    direction = np.sign(sum(differences) or next(filter(None, differences)))
    largest = max(direction * difference for difference in differences)

    def state(condition: Condition) -> str:
        lead = direction * condition.difference
        if abs(lead) < GONE * largest and not condition.excludes_zero:
            return "gone"
        return "reversed" if lead < 0 else "holds"

    return [condition._replace(state=state(condition)) for condition in found]


def survivals(cells: list[Cell], baselines: dict[str, str | None], question: Question) -> list[Survival]:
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
                conditions = _conditions(matching_cells(sides[level], sides[other], factor), question)
                if len(conditions) > 1:
                    found.append(Survival(factor, (level, other), conditions, question.sign))
                    break
    return sorted(found, key=lambda survival: (survival.holds, -survival.swing))
