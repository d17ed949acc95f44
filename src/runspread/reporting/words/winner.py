"""Whether there is a clear winner, and otherwise which systems could be the best."""

from collections.abc import Callable

from ...analysis.results import Block
from ..names import listed
from ..numbers import p_is


def contenders(block: Block) -> list[str]:
    return [standing.system for standing in block.standings if standing.could_be_best]


def winner_sentence(block: Block, name: Callable[[str], str] = str) -> str:
    """Empty where the leader could not be tested against every rival."""
    if block.winner_p is None:
        return ""
    has_direction = block.higher_is_better is not None
    if block.clear_winner:
        claim = "is the clear winner: it beats" if has_direction else "is clearly the highest: it is above"
        rivals = name(block.standings[1].system) if len(block.standings) == 2 else "every other system"
        return f"{name(block.clear_winner)} {claim} {rivals} by more than luck ({p_is(block.winner_p)})."
    could, end = contenders(block), "best" if has_direction else "highest"
    who = "any of them" if len(could) == len(block.standings) > 2 else listed(list(map(name, could)), 6, "or")
    return f"There is no clear winner: {who} could be the {end}."
