"""Whether there is a clear winner, and otherwise which systems could be the best."""

from ...analysis.results import Block
from ..names import listed
from ..numbers import p_is
from .points import top_word


def contenders(block: Block) -> list[str]:
    return [standing.system for standing in block.standings if standing.could_be_best]


def winner_sentence(block: Block) -> str:
    """Empty where the leader could not be tested against every rival."""
    if block.winner_p is None:
        return ""
    if block.clear_winner:
        has_direction = block.higher_is_better is not None
        claim = "is the clear winner: it beats" if has_direction else "is clearly the highest: it is above"
        rivals = block.standings[1].system if len(block.standings) == 2 else "every other system"
        evidence = p_is(block.winner_p, block.question.alpha)
        return f"{block.clear_winner} {claim} {rivals} by more than luck ({evidence})."
    could = contenders(block)
    who = "any of them" if len(could) == len(block.standings) > 2 else listed(could, 6, "or")
    return f"There is no clear winner: {who} could be the {top_word(block)}."
