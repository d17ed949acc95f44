"""The groups of systems that cannot be told apart, and the surprises in a ranking."""

import math
from typing import NamedTuple

from .results import Block


def leaders(block: Block) -> list[str]:
    """Those that share the best mean."""
    best = block.standings[0].mean
    return [one.system for one in block.standings if math.isclose(one.mean, best, rel_tol=1e-12)]


def ties(block: Block) -> dict[str, set[str]]:
    """For each system, those that it was tested against with no difference shown."""
    return {
        standing.system: set(block.ranked)
        - {standing.system, *standing.beats, *standing.beaten_by, *standing.untested}
        for standing in block.standings
    }


def tiers(block: Block) -> list[list[str]]:
    """The longest stretches of the ranking in which no two systems can be told apart. They may overlap."""
    names, tied = list(block.ranked), ties(block)
    stretches, end = [], 0
    for start in range(len(names)):
        reach = max(end, start + 1)
        while reach < len(names) and tied[names[reach]].issuperset(names[start:reach]):
            reach += 1
        if reach > end:
            stretches.append(names[start:reach])
        end = reach
    return stretches


class PassedOver(NamedTuple):
    """A system that is ruled out as the best, although a lower one is not."""

    system: str
    rival: str
    """The one that it is most surely behind."""
    lower: str


def passed_over(block: Block) -> list[PassedOver]:
    leader, *rest = block.standings
    tested = [standing for standing in rest if standing.system not in leader.untested]
    lowest = max((n for n, standing in enumerate(tested) if standing.could_be_best), default=0)
    surprises = []
    for standing in tested[:lowest]:
        if standing.could_be_best:
            continue
        losses = {
            pair.ahead: pair.p_unadjusted
            for pair in block.rivals_of(standing.system)
            if pair.ahead != standing.system and pair.p_unadjusted is not None
        }
        if losses:
            surprises.append(
                PassedOver(standing.system, min(losses, key=losses.__getitem__), tested[lowest].system)
            )
    return surprises
