"""What becomes of a leader at the other levels of a factor that the answer holds at one."""

from typing import NamedTuple

from ..tables.rows import system_label
from .results import Block


class HeldFactor(NamedTuple):
    name: str
    level: str
    other_leaders: dict[str, list[str]]
    """Each system that is ahead of the leader at some other levels, with those levels."""


def _means(block: Block, levels: dict[str, str]) -> dict[str, float]:
    """Each system's, with the sign that makes more better."""
    return {
        system_label({column: cell.levels[column] for column in block.design.system}): block.question.sign
        * float(cell.sample.scores.mean())
        for cell in block.cells
        if all(cell.levels.get(name) in (level, "") for name, level in levels.items())
    }


def held_factors(block: Block) -> list[HeldFactor]:
    """Without those whose levels all give the same scores."""
    held, leader, factors = block.design.held, block.standings[0].system, []
    for name, level in held.items():
        at_levels = {other: _means(block, held | {name: other}) for other in block.design.levels(name)}
        if all(means and means == at_levels[level] for means in at_levels.values()):
            continue
        other_leaders: dict[str, list[str]] = {}
        for other, means in at_levels.items():
            if other != level and leader in means and means[leader] < max(means.values()):
                other_leaders.setdefault(max(means, key=means.__getitem__), []).append(other)
        factors.append(HeldFactor(name, level, other_leaders))
    return factors
