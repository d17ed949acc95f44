"""What each factor of a grid does: each level against the factor's baseline, averaged over the others."""

import math
from dataclasses import dataclass, field
from functools import partial

from ..stats.estimates import Estimate
from ..stats.grid import Match, seeds_are_shared, weighted_effect
from ..stats.pairs import Interval, Question
from .comparison import Tested
from .survival import Cell, matching_cells

_MOST_FOR_INTERACTIONS = 200  # conditions


@dataclass(eq=False)
class Effect(Tested):
    factor: str
    level: str
    baseline: str
    estimate: Estimate
    alpha: float
    runs: list[float]
    """The seeds of each cell in the estimate."""
    seed_axes: set[str]
    depends_on: str | None = None
    """The other factor that changes this effect most, if one does by more than luck."""
    where: dict[str, Estimate] = field(default_factory=dict)
    """The effect at each level of that factor."""

    @property
    def ci(self) -> Interval:
        return self.estimate.interval(self.alpha)

    @property
    def is_real(self) -> bool:
        return self.p is not None and self.p < self.alpha


def _share(inside: list[bool], sign: float = 1.0) -> list[float]:
    return [sign / sum(inside) if is_inside else 0.0 for is_inside in inside]


def _add_interaction(
    effect: Effect, conditions: list[dict[str, str]], of_weights: partial[Estimate], among: int
) -> None:
    """Each level of each other factor against its other levels, with Bonferroni's correction over those and
    over the effects that this one is `among`."""
    tests = []
    for other in conditions[0]:
        levels = list(dict.fromkeys(condition[other] for condition in conditions))
        for level in levels[:1] if len(levels) == 2 else levels:
            inside = [condition[other] == level for condition in conditions]
            outside = _share([not is_inside for is_inside in inside], -1.0)
            p = of_weights([a + b for a, b in zip(_share(inside), outside, strict=True)]).p
            tests.append((1.0 if p is None else p, other, levels))
    if tests and min(tests)[0] * len(tests) * among < effect.alpha:
        _, effect.depends_on, levels = min(tests)
        for level in levels:
            effect.where[level] = of_weights(_share([own[effect.depends_on] == level for own in conditions]))


def _effect(
    factor: str, ours: list[Cell], theirs: list[Cell], question: Question, among: int
) -> Effect | None:
    if not (found := matching_cells(ours, theirs, factor)):
        return None
    matches: list[Match] = [(a.sample, b.sample) for _, a, b in found]
    sides = [list(dict.fromkeys(side)) for side in zip(*matches, strict=True)]
    shared = question.paired or (not matches[0][0].models and seeds_are_shared(sides))
    of_weights = partial(weighted_effect, matches, new_items=question.new_items, shared=shared)
    estimate = of_weights([1 / len(matches)] * len(matches))
    if math.isnan(estimate.value):  # the cells have no items in common
        return None
    is_idle = all(a.items is not None or len(a.runs) > 1 for a, _ in matches) and all(
        sorted(a.fingerprints) == sorted(b.fingerprints) for a, b in matches
    )
    cells = list(dict.fromkeys(cell for match in matches for cell in match))
    effect = Effect(
        factor,
        ours[0].levels[factor],
        theirs[0].levels[factor],
        Estimate(0.0) if is_idle else estimate,
        question.alpha,
        [len(cell.runs) / cell.condition_count for cell in cells],
        {axis.name for axis in cells[0].axes if axis.is_seed},
        p=None if is_idle else estimate.p,
        p_unadjusted=None if is_idle else estimate.p,
    )
    if effect.p is not None and len(matches) <= _MOST_FOR_INTERACTIONS:
        _add_interaction(effect, [levels for levels, _, _ in found], of_weights, among)
    return effect


def effects(cells: list[Cell], baselines: dict[str, str], question: Question) -> list[Effect]:
    """A factor that `baselines` lacks has its first level for a baseline."""
    found: list[Effect] = []
    factors = list(cells[0].levels) if cells else []
    among = sum(len({cell.levels[factor] for cell in cells} - {""}) - 1 for factor in factors)
    for factor in factors:
        by_level: dict[str, list[Cell]] = {}
        for cell in sorted(cells, key=lambda cell: cell.levels[factor] != baselines.get(factor)):
            if cell.levels[factor]:
                by_level.setdefault(cell.levels[factor], []).append(cell)
        sides = list(by_level.values())
        found += filter(
            None, (_effect(factor, side, sides[0], question, max(among, 1)) for side in sides[1:])
        )
    return found
