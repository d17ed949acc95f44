"""Where people score: whether more raters, more items or more human labels would do the most."""

import math
from collections.abc import Callable

from ..design.scored import FEWEST_LABELS
from ..stats import judges, planning
from ..stats.estimates import Estimate
from ..stats.pairs import Pair
from ..stats.terms import ITEMS
from .results import RunsNeeded
from .scorers import difference_of

Growth = Callable[[float], Estimate]
"""The estimate to expect with so many times as much of one thing."""


def _of_judged(pair: Pair, labelled: int) -> dict[str, Growth]:
    """The judge scores more items at no cost in labels, and people label more of the present ones."""
    pilot = pair.estimate
    of_judge = planning.variance_along(difference_of(pair, *map(judges.as_predicted, pair.sides)), [ITEMS])
    of_both = planning.variance_along(pilot, [ITEMS, judges.LABELS])
    of_labels, of_runs = max(of_both - of_judge, 0), max(pilot.se**2 - of_both, 0)

    def grown(items: float, labels: float) -> Estimate:
        variance = of_runs + min(of_judge, of_both) / items + of_labels / labels
        doubt = of_runs**2 / pilot.df + (variance - of_runs) ** 2 / max(labelled * labels - 2, 1)
        return Estimate(0.0, math.sqrt(variance), variance**2 / doubt)

    most = (pair.system.sizes.items or labelled) / labelled
    return {"labels": lambda times: grown(1, min(times, most)), "items": lambda times: grown(times, 1)}


def _along(pair: Pair, axis: str) -> Growth:
    grown = planning.growing(pair.estimate, [axis])
    return lambda times: grown([times, times])


def _scorers(pair: Pair) -> tuple[str, int]:
    """The axis of the raters or voters, and how many a system has."""
    if pair.system.ratings and pair.baseline.ratings:
        return pair.system.ratings.axis, max(len(pair.system.ratings.used), len(pair.baseline.ratings.used))
    if pair.system.votes and (
        axes := {name for axes, _, _ in pair.system.votes.terms for name in axes} - {ITEMS}
    ):
        return axes.pop(), pair.system.votes.voters or 0
    return "", 0


def add_budget(plan: RunsNeeded, pair: Pair, power: float, alpha: float) -> None:
    """After the other sizes."""
    (axis, raters), items = _scorers(pair), pair.system.sizes.items or 0
    labelled = int(pair.system.judged.labelled.sum()) if pair.system.judged else items
    if labelled < items:
        ways = _of_judged(pair, labelled)
    elif raters > 1:
        ways = {"raters": _along(pair, axis)} | ({"items": _along(pair, ITEMS)} if pair.new_items else {})
    else:
        return

    def needed(way: str, now: int, fewest: int) -> int | None:
        if plan.difference is None:
            return None
        size = planning.needed(
            lambda size: ways[way](size / now), now * planning.MAX_GROWTH, plan.difference, power, alpha
        )
        return size and max(size, fewest)

    plan.detectable_with_twice = {
        way: planning.detectable(grown(2), power, alpha) for way, grown in ways.items()
    }
    if "labels" in ways:
        plan.labels_needed, plan.items_needed = (
            needed("labels", labelled, FEWEST_LABELS),
            needed("items", items, labelled),
        )
        plan.documents_needed = None
    else:
        plan.raters_needed = needed("raters", raters, 2)
