"""What it would take to name a clear winner."""

from typing import NamedTuple

from .comparison import Comparison
from .families import block_families
from .planning import plan_for
from .results import Analysis, Block, RunsNeeded


class OpenQuestion(NamedTuple):
    """The leader against the rival that is hardest to tell from it."""

    comparison: Comparison
    plan: RunsNeeded


def open_questions(analysis: Analysis) -> dict[Block, OpenQuestion]:
    """A winner is one claim for each test set, so this plan is not corrected for the number of systems."""
    request, questions = analysis.design.request, {}
    for blocks in block_families(analysis):
        alpha = request.alpha / len(blocks) if request.correction == "holm" else request.alpha
        for block in blocks:
            if block.winner_p is not None and not block.clear_winner:
                hardest = max(
                    block.rivals_of(block.standings[0].system), key=lambda one: one.p_unadjusted or 0
                )
                plan = plan_for(hardest.pair, request, hardest.pair.level(alpha))
                questions[block] = OpenQuestion(hardest, plan)
    return questions
