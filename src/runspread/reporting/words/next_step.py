"""The one thing to do next: more runs, more test data, or nothing."""

import math
from typing import NamedTuple

from ...analysis.next_step import OpenQuestion
from ...analysis.results import Block
from ...analysis.tiers import leaders
from ...design.request import Request
from ...stats.pairs import Obstacle
from ..names import unit_of
from .points import points, quoted

_MOST_RUNS = 50  # that are worth advising
_MOST_GROWTH = 10  # of anything else
_FOR_A_VERDICT = {
    Obstacle.TOO_EARLY: "Add runs until each system has 3.",
    Obstacle.ALL_COLLAPSED: "Find out why those runs collapsed, and run them again.",
    Obstacle.ONE_RUN: "Run more seeds: at least 3 of each system, and better 5.",
    Obstacle.ONE_SCORER: "Have each system scored by several people, on several items.",
    Obstacle.NO_STANDARD_ERROR: "Evaluate again, and log the score of each item.",
    Obstacle.TOO_FEW_UNITS: "Test on more data.",
    Obstacle.RUNS_DO_NOT_VARY: "Check that each run uses its own seed.",
    Obstacle.ITEMS_DO_NOT_VARY: "Test on more varied items.",
    Obstacle.NOTHING_SAMPLED: "Give a score for each test item, or several runs of each system.",
}


class _Way(NamedTuple):
    """One thing of which more would do."""

    step: str
    noun: str
    now: int
    needed: int
    most: int
    """How many are worth advising."""


def _about(size: float) -> str:
    """To two digits, rounded up, since a plan is rough."""
    step = 10 ** max(len(str(math.ceil(size))) - 2, 0)
    return f"about {math.ceil(size / step) * step:,}"


def _ways(block: Block, question: OpenQuestion) -> list[_Way]:
    plan, pair = question.plan, question.comparison.pair
    runs = min((len(s.runs) // s.condition_count for s in pair.sides if s.name in plan.varying), default=0)
    sizes, unit, shared = pair.system.sizes, unit_of(block), " and ".join(plan.shared)
    seeds = f"for each {shared}" if shared else "of each system"
    if len(plan.varying) == 1:
        seeds = "of the system that is not fixed"
    levels = max(side.condition_count for side in pair.sides)
    labelled = min((int(side.judged.labelled.sum()) for side in pair.sides if side.judged), default=0)
    raters = len(block.raters.names) if block.raters else 0
    ways = [
        ("Run more seeds", f"runs {seeds}", runs, plan.runs_needed, max(_MOST_RUNS, 2 * runs)),
        ("Have people score more items", "items", labelled, plan.labels_needed, None),
        (f"Test on more {unit}", unit, sizes.items, plan.items_needed, None),
        ("Ask more raters", "raters", raters, plan.raters_needed, None),
        ("Test on more tasks", "tasks", sizes.tasks, plan.tasks_needed, None),
        (f"Try more levels of {shared}", "levels", levels, plan.levels_needed, None),
    ]
    return [
        _Way(step, noun, now, needed, most or _MOST_GROWTH * now)
        for step, noun, now, needed, most in ways
        if now and needed
    ]


def _for_a_winner(block: Block, question: OpenQuestion, names: dict[str, str]) -> tuple[str, str]:
    plan, is_asked = question.plan, block.design.request.difference is not None
    rival = quoted(names[question.comparison.other_than(block.standings[0].system)])
    choose = "Report them as too close to call, and choose by cost or speed."
    if question.comparison.identical:
        return "Nothing.", f"No test can part it from {rival} while all their scores are the same."
    if plan.difference is None or (not is_asked and len(leaders(block)) > 1):
        return "Nothing.", f"There is no gap to {rival} to go after. {choose}"
    gap = f"a gap of {points(block, plan.difference)}" if is_asked else f"the lead over {rival}"
    chance = f"That would show {gap} {Request.power:.0%} of the time"
    chance += "." if is_asked else ", if it is as large as it looks."
    ways = _ways(block, question)
    if is_asked and plan.detectable is not None and plan.detectable <= plan.difference:
        return "Nothing.", f"This experiment is large enough to show {gap}, and did not. {choose}"
    for step, noun, now, needed, most in ways:
        if needed <= most:
            return f"{step}: {_about(max(needed, now + 1))} {noun}, in place of {now:,}.", chance
    if plan.times_everything and plan.times_everything <= _MOST_GROWTH:
        more = f"Make the whole experiment {_about(plan.times_everything)} times as large."
        return more, f"More of one thing alone would not do. {chance}"
    cost = f"an experiment over {_MOST_GROWTH} times as large"
    if ways:
        cost = f"{_about(ways[0].needed)} {ways[0].noun}, in place of {ways[0].now:,}"
    return (
        "Nothing, unless it is worth a far larger experiment.",
        f"To show {gap} would take {cost}. {choose}",
    )


def _while_stopping(block: Block) -> tuple[str, str]:
    goes_on = any(result.decision == "continue" for result in block.comparisons)
    if goes_on or (not block.stops_on_baseline and block.decides and block.wanting_runs):
        return "Add the next runs.", "The rule for stopping asks for more."
    if not block.decides:
        return "Nothing on this account.", "The rule for stopping looks at another metric or test set."
    return "Nothing.", "The rule for stopping has ended the experiment."


def next_step(block: Block, question: OpenQuestion | None, names: dict[str, str]) -> tuple[str, str]:
    """The step, and why."""
    samples = block.samples.values()
    if block.failed or any(sample.losses.failed for sample in samples):
        return "Finish the runs that have no score.", "They could change the answer."
    if block.question.max_runs:
        return _while_stopping(block)
    if len(samples) == 1:
        if any(sample.unreplicated for sample in samples):
            return "Run more seeds: at least 3, and better 5.", ""
        return "Nothing.", "Report the mean with its spread, and not the best run."
    if block.clear_winner:
        if block.taken_as_fixed:
            return "Nothing, to choose among these models.", "To compare their methods, run 3 seeds of each."
        return "Nothing.", "This question needs no more runs or test data."
    if question:
        return _for_a_winner(block, question, names)
    obstacles = (pair.pair.obstacle for pair in block.rivals_of(block.standings[0].system))
    if obstacle := next(filter(None, obstacles), None):
        return _FOR_A_VERDICT.get(obstacle, "Get more data."), ""
    return "Score all systems on the same items, in the same conditions.", ""
