"""Each system's spread, and what it says about the runs to come."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..design.request import Request
from ..stats import planning
from ..stats.alignment import MismatchError
from ..stats.estimates import Estimate
from ..stats.items import ItemSet
from ..stats.pairs import Pair, Question, samples_items
from ..stats.samples import Sample
from ..stats.standing import mean_and_interval
from ..stats.terms import ITEMS
from ..stats.variation import describe, without_nan
from .budgets import add_budget
from .comparison import Comparison
from .effects import Effect
from .families import block_families
from .grid import add_effects
from .results import Analysis, Block, Need, RunsNeeded, Summary
from .standings import picked_interval
from .survival import Cell


class _Goal(NamedTuple):
    difference: float
    power: float
    alpha: float


def add_summaries(analysis: Analysis) -> None:
    for block in analysis.blocks:
        for name in block.samples:
            sample = block.ranked.get(name) or block.samples[name]
            dev = None if sample.dev is None or np.isnan(sample.dev).any() else sample.dev
            spread = without_nan(describe(sample.scores))
            over_items = sample.fixed and samples_items(sample, block.question.new_items)
            chosen_by = block.question.sign * (sample.scores if dev is None else dev)
            block.systems[name] = Summary(
                **{key: spread[key] for key in ("n", "mean", "sd", "cv_star", "min", "max")},
                ci=without_nan(mean_and_interval(sample, over_items, block.question.alpha)[1]),
                ci_if_picked=without_nan(picked_interval(sample, over_items, block)),
                expected_best=planning.expected_best(sample.scores, chosen_by),
                best_chosen_on="test" if dev is None else "dev",
            )


def _seed_axes(pair: Pair) -> set[str]:
    """More seeds within the same folds would hardly help."""
    axes = (axis for side in pair.sides for axis in side.sampled_axes(pair.new_items))
    return set() if pair.system.folds else {axis.name for axis in axes if axis.is_seed}


def _seeds(sample: Sample) -> float:
    """Its runs in each condition."""
    return len(sample.runs) / sample.condition_count


def _runs_needed(pair: Pair, goal: _Goal, pilot: Estimate | None = None) -> int | None:
    grown, now = planning.growing(pilot or pair.estimate, _seed_axes(pair)), list(map(_seeds, pair.sides))
    return planning.needed(lambda runs: grown([runs / seeds for seeds in now]), planning.MAX_RUNS, *goal)


def _levels_needed(pair: Pair, axes: Collection[str], now: int, goal: _Goal) -> int | None:
    """Of axes that have `now` levels."""
    if not any(square.axes & set(axes) for square in pair.estimate.squares):
        return None
    grown = planning.growing(pair.estimate, axes)
    return planning.needed(lambda levels: grown([levels / now] * 2), now * planning.MAX_GROWTH, *goal)


def _add_sizes(plan: RunsNeeded, pair: Pair, goal: _Goal) -> None:
    (items, documents, tasks), folds = pair.system.sizes, pair.system.folds
    if plan.varying:
        plan.runs_needed = _runs_needed(pair, goal)
    if pair.system.item_set.new_tasks and tasks:
        plan.tasks_needed = _levels_needed(pair, [ITEMS], tasks, goal)
    elif items:
        axes = [ITEMS, folds.name] if folds else [ITEMS]
        if units := _levels_needed(pair, axes, documents or items, goal):
            plan.items_needed = math.ceil(units * items / (documents or items))
            plan.documents_needed = units if documents else None
    if plan.shared:
        plan.levels_needed = _levels_needed(
            pair, plan.shared, max(side.condition_count for side in pair.sides), goal
        )
    if not (plan.runs_needed or plan.items_needed or plan.tasks_needed or plan.levels_needed or folds):
        everything = {name for square in pair.estimate.squares for name in square.axes}
        plan.times_everything = _levels_needed(pair, everything, 1, goal)


def _claim(pair: Pair) -> str:
    if not pair.new_items:
        return "test-set"
    return "new-tasks" if pair.system.item_set.new_tasks else "new-items"


def plan_for(pair: Pair, request: Request, alpha: float) -> RunsNeeded:
    pilot = pair.estimate
    target = abs(pilot.value if request.difference is None else request.difference) or None
    plan = RunsNeeded(pair.system.name, pair.baseline.name, _claim(pair), target)
    if pilot.p is None:
        return plan
    seeds, sampled = _seed_axes(pair), pair.sampled
    if planning.variance_along(pilot, seeds) > 0:
        plan.varying = [
            side.name for side in pair.sides if seeds & {a.name for a in side.sampled_axes(pair.new_items)}
        ]
    plan.shared = (
        [] if pair.system.folds else [name for name in (*sampled.shared, *sampled.own) if name not in seeds]
    )
    plan.only_runs = not (pair.new_items or plan.shared or pair.system.ratings)
    as_it_is = planning.growing(pilot, [])([1, 1])  # on the same footing as the plans for more
    plan.detectable = planning.detectable(as_it_is, request.power, alpha)
    if target is not None:
        _add_sizes(plan, pair, _Goal(target, request.power, alpha))
    add_budget(plan, pair, request.power, alpha)
    if request.margin and plan.varying:
        # With no true difference, each of the two one-sided tests may miss half as often as both.
        goal = _Goal(request.margin, (1 + request.power) / 2, min(2 * alpha, 0.99))
        plan.runs_for_equivalence = _runs_needed(pair, goal)
    return plan


def _against_twin(sample: Sample, request: Request) -> RunsNeeded:
    """Against a system that varies as much, on this test set."""
    if sample.fixed or sample.condition_count > 1 or sample.ratings or sample.judged:
        return RunsNeeded(sample.name, None, "new-items", request.difference, needs_a_rival=True)
    runs = replace(sample, items=None, item_set=ItemSet(), models=())
    pair = Pair(runs, runs, Question(new_items=False))
    plan = plan_for(pair, request, request.alpha)
    _add_safe_runs(plan, pair, request)
    return replace(plan, baseline=None)


def _add_safe_runs(plan: RunsNeeded, pair: Pair, request: Request) -> None:
    if plan.runs_needed and plan.difference:
        goal = _Goal(plan.difference, request.power, request.alpha)
        plan.runs_to_be_safe = _runs_needed(pair, goal, planning.at_upper_limit(pair.estimate))


def _runs_for_winner(block: Block, request: Request) -> int | None:
    """The chance to beat all rivals is at least the product of those to beat each, since they share the
    leader's luck."""
    leader = max(block.systems, key=lambda name: block.question.sign * block.systems[name].mean)
    try:
        pairs = [
            Pair(block.samples[leader], rival, block.question)
            for name, rival in block.samples.items()
            if name != leader
        ]
    except MismatchError:
        return None
    if not all(pair.estimate.p is not None and _seed_axes(pair) for pair in pairs):
        return None
    gaps = [abs(pair.difference) for pair in pairs]
    if request.difference:  # the leader is that far ahead of the nearest, and no less of the others
        gaps = [
            abs(request.difference) if gap == min(gaps) else max(gap, abs(request.difference)) for gap in gaps
        ]
    plans = [planning.growing(pair.estimate, _seed_axes(pair)) for pair in pairs]

    def chance(runs: int) -> float:
        return math.prod(
            planning.power_of(grown([runs / _seeds(side) for side in pair.sides]), gap, request.alpha)
            for pair, grown, gap in zip(pairs, plans, gaps, strict=True)
        )

    return planning.smallest(chance, planning.MAX_RUNS, request.power)


def _runs_for_effect(effect: Effect, request: Request) -> int | None:
    """At Bonferroni's level, the strictest that Holm's correction can ask for."""
    grown = planning.growing(effect.estimate, effect.seed_axes)
    goal = _Goal(
        abs(request.difference or effect.estimate.value), request.power, request.alpha / effect.family
    )
    return planning.needed(lambda runs: grown([runs / now for now in effect.runs]), planning.MAX_RUNS, *goal)


def _add_plans_for_all(analysis: Analysis) -> None:
    """For the questions about all systems at once: is there a clear winner, and what does each factor do?"""
    design, request = analysis.design, analysis.design.request
    for block in analysis.blocks:
        if len(block.samples) > 2:
            block.runs_for_winner = _runs_for_winner(block, request)
        if len(design.system) > 1:
            block.cells = [Cell(design.levels_of(name), sample) for name, sample in block.samples.items()]
    add_effects(analysis)
    for block in analysis.blocks:
        planned = (effect for effect in block.effects if effect.p is not None and effect.seed_axes)
        block.runs_for_effects = {effect: _runs_for_effect(effect, request) for effect in planned}


def add_plans(analysis: Analysis) -> None:
    """After the summaries."""
    _add_plans_for_all(analysis)
    request = analysis.design.request
    for block in (block for family in block_families(analysis) for block in family):
        against_baseline = {comparison.system: comparison for comparison in block.comparisons}
        for name, sample in block.samples.items():
            if comparison := against_baseline.get(name):
                plan = plan_for(comparison.pair, request, request.alpha)
                _add_safe_runs(plan, comparison.pair, request)
                block.plans.append(replace(plan, comparisons=comparison.family))
            else:
                block.plans.append(_against_twin(sample, request))


def _need(comparison: Comparison, request: Request, first: str) -> Need:
    """Planned at Bonferroni's level, the strictest that Holm's correction can ask for."""
    pair = comparison.pair
    plan = plan_for(pair, request, pair.level(comparison.alpha / comparison.family))
    plan.system, plan.baseline = first, comparison.other_than(first)
    if plan.runs_needed and request.difference is None and not comparison.is_real:
        fewest = min(int(_seeds(side)) for side in pair.sides if side.name in plan.varying)
        plan.runs_needed = max(plan.runs_needed, fewest + 1)
    runs = {side.name: len(side.runs) for side in pair.sides}
    return Need(plan, (runs[plan.system], runs[plan.baseline]), comparison.is_real)


def _needs(block: Block, request: Request) -> Iterator[Need]:
    if len(block.samples) == 1:
        (sample,) = block.samples.values()
        yield Need(_against_twin(sample, request), (len(sample.runs), len(sample.runs)), False)
    best = block.standings[0].system
    for comparison in block.rivals_of(best):
        if comparison.p is not None and not comparison.identical:
            yield _need(comparison, request, best)
    for comparison in block.comparisons:
        is_open = comparison.p is not None and not comparison.is_real and not comparison.identical
        if is_open and best not in (comparison.system, comparison.baseline):
            yield _need(comparison, request, comparison.system)


def add_needs(analysis: Analysis) -> None:
    """For the best system against each other one, and for what is still open against the baseline."""
    for block in analysis.blocks:
        needs = _needs(block, analysis.design.request)
        block.needs = [need for need in needs if need.plan.detectable is not None]
