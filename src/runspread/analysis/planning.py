"""Each system's spread, and what it says about the runs to come."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..stats import planning
from ..stats.pairs import Options, Pair, samples_items
from ..stats.samples import Sample
from ..stats.standing import mean_and_interval
from ..stats.variation import describe, without_nan
from ..stats.verdicts import decimals
from .design import Design
from .request import Request
from .results import Analysis, Block, Need, RunsNeeded, Summary

TWIN = "an equally variable system"


def add_summaries(analysis: Analysis) -> None:
    for block in analysis.blocks:
        sign = 1 if block.options.higher_is_better else -1
        for name, sample in block.samples.items():
            dev = None if sample.dev is None or np.isnan(sample.dev).any() else sample.dev
            spread = without_nan(describe(sample.scores))
            over_items = sample.fixed and samples_items(sample, block.options)
            block.systems[name] = Summary(
                **{key: spread[key] for key in ("n", "mean", "sd", "cv_star", "min", "max")},
                ci=without_nan(mean_and_interval(sample, over_items, block.options.alpha)[1]),
                expected_best=planning.expected_best(
                    sample.scores, sign * (sample.scores if dev is None else dev)
                ),
                best_chosen_on="test" if dev is None else "dev",
            )


def _sizes(plan: RunsNeeded, pair: Pair, target: float, request: Request, shared: str) -> list[str]:
    """Fills in how much more of each thing would do by itself, and says it."""
    pilot, goal, ways = pair.found, (target, request.power, request.alpha), []
    if any(pilot.per_run):
        plan.runs_needed = planning.needed(partial(planning.with_runs, pilot), planning.MAX_RUNS, *goal)
        whose = " and ".join(s.name for s in pair.sides if not s.fixed) if 0 in pilot.per_run else "each"
        ways += [f"{plan.runs_needed} runs of {whose}" + f" for each {shared}" * bool(shared)] * bool(
            plan.runs_needed
        )

    def more(part: planning.Component, now: int) -> int | None:
        if not part[0]:
            return None
        return planning.needed(
            lambda n: planning.grown(pilot, part, n / now), now * planning.MAX_GROWTH, *goal
        )

    items, documents, tasks = pair.system.counts()
    if pair.system.layout.new_tasks and tasks:
        plan.tasks_needed = more(pilot.over_items, tasks)
        ways += [f"{plan.tasks_needed} tasks"] * bool(plan.tasks_needed)
    elif items and (units := more(pilot.over_items, documents or items)):
        plan.items_needed, plan.documents_needed = (
            math.ceil(units * items / (documents or items)),
            documents and units,
        )
        ways.append(f"{plan.items_needed:,} items" + f" in {units:,} documents" * bool(documents))
    plan.levels_needed = more(pilot.over_levels, len(set(pair.system.levels)))
    return ways + [f"{plan.levels_needed} levels of {shared}"] * bool(plan.levels_needed)


def _more_of_everything(pair: Pair, target: float, request: Request) -> str:
    if pair.system.folds:
        return "more data"
    pilot = replace(pair.found, apart=())
    whole, goal = (pilot.se**2, pilot.df), (target, request.power, request.alpha)
    times = planning.needed(partial(planning.grown, pilot, whole), planning.MAX_GROWTH, *goal)
    amount = f"about {times:,}" if times else f"over {planning.MAX_GROWTH:,}"
    return f"{amount} times as much of all that is sampled, as more of one thing is not enough"


def _plan(pair: Pair, request: Request, shared: str) -> RunsNeeded:
    pilot, name, against = pair.found, pair.system.name, pair.baseline.name
    target = abs(pilot.value if request.difference is None else request.difference) or None
    claim = "new-tasks" if pair.system.layout.new_tasks else "new-items"
    plan = RunsNeeded(
        name, None if against == TWIN else against, claim if pair.new_items else "test-set", target
    )
    if pilot.p is None:
        plan.advice = (
            f"No plan for {name}: that needs two runs of each, or --fixed, and a difference that varies."
        )
        return plan
    plan.detectable = smallest = planning.detectable(pilot, request.power, request.alpha)
    plan.advice = (
        f"For {name} against {against}, with {request.power:.0%} power, the present experiment detects a "
        f"difference of {smallest:.{decimals(smallest)}f}"
    )
    if target is not None:
        ways = " or ".join(_sizes(plan, pair, target, request, shared))
        if pilot.beyond_runs[0] == 0 and not ways:
            ways = f"more than {planning.MAX_RUNS:,} runs of each"
        elif not ways:
            ways = _more_of_everything(pair, target, request)
        elif any(pilot.per_run) and not plan.runs_needed:
            ways += ", as no number of runs is enough"
        plan.advice += f"; one of {target:.{decimals(target)}f} needs {ways}"
    plan.advice += "."
    if request.margin and any(pilot.per_run):
        # With no true difference, each of the two one-sided tests may miss half as often as both.
        goal = request.margin, (1 + request.power) / 2, min(2 * request.alpha, 0.99)
        runs = plan.runs_for_equivalence = planning.needed(
            partial(planning.with_runs, pilot), planning.MAX_RUNS, *goal
        )
        cost = f"{runs} runs" if runs else "more test data"
        plan.advice += f" Showing equal systems to be within ±{request.margin:g} needs {cost}."
    return plan


def _against_twin(sample: Sample, request: Request) -> RunsNeeded:
    if sample.fixed or sample.shared:
        advice = f"{sample.name} has a plan only against another system."
        return RunsNeeded(sample.name, None, "new-items", request.difference, advice=advice)
    sample = replace(sample, layout=replace(sample.layout, new_tasks=False))
    return _plan(Pair(sample, replace(sample, name=TWIN, models=()), Options(new_items=False)), request, "")


def _shared(design: Design) -> str:
    return "" if design.roles.folds else " and ".join(design.roles.run[: design.roles.shared])


def add_plans(analysis: Analysis) -> None:
    request, shared = analysis.design.request, _shared(analysis.design)
    for family in analysis.families():
        tests = sum(pair.p is not None for block in family for pair in block.pairs.values())
        for block in family:
            for name, sample in block.samples.items():
                pair = block.pairs.get(name)
                block.plans.append(_plan(pair, request, shared) if pair else _against_twin(sample, request))
                if pair and pair.p is not None and tests > 1:
                    block.plans[-1].advice += (
                        f" That is for this comparison alone: for {tests} at once, plan with "
                        f"--alpha {request.alpha / tests:.2g}."
                    )


def _need(pair: Pair, design: Design, tests: int, settled: bool) -> Need:
    """Planned at Bonferroni's level, the strictest that Holm's correction can ask for."""
    alpha = pair.options.alpha
    level = pair.look.level(alpha / tests) if pair.look and not pair.too_early else alpha / tests
    plan = _plan(pair, replace(design.request, alpha=level), _shared(design))
    ours, theirs = (len(sample.runs) for sample in pair.sides)
    if plan.runs_needed and design.request.difference is None and not settled:
        fewest = min(len(sample.runs) // len(set(sample.levels)) for sample in pair.sides if not sample.fixed)
        plan.runs_needed = max(plan.runs_needed, fewest + 1)
    return Need(plan, (ours, theirs), settled, any(pair.found.per_run))


def _needs(block: Block, design: Design) -> Iterator[Need]:
    if len(block.samples) == 1:
        (sample,) = block.samples.values()
        yield Need(_against_twin(sample, design.request), (len(sample.runs),) * 2, False, True)
    best = block.standings[0].system
    for duel in block.duels:
        if duel.system == best and duel.p is not None and not duel.identical:
            pair = Pair(block.samples[best], block.samples[duel.rival], block.options)
            yield _need(pair, design, duel.pairs, duel.winner is not None)
    for result in block.comparisons:
        is_open = result.p is not None and result.p >= block.options.alpha and not result.identical
        if is_open and best not in (result.system, result.baseline):
            yield _need(block.pairs[result.system], design, result.comparisons, False)


def add_needs(analysis: Analysis) -> None:
    """For the best system against each other one, and for what is still open against the baseline."""
    for block in analysis.blocks:
        block.needs = [need for need in _needs(block, analysis.design) if need.plan.detectable is not None]
