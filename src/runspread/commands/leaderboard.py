"""Rank systems, and say which ranks can be told apart."""

from dataclasses import asdict, replace
from typing import Any

from ..analysis.core import analyse
from ..analysis.design import find_design
from ..analysis.request import DESIGN, Request
from ..analysis.standings import add_standings
from ..errors import warn
from .options import takes


@takes(DESIGN)
def leaderboard(table: Any, **options: Any) -> list[dict[str, Any]]:
    """One record for each system, best first within each metric and test set.

    ``ci`` is the interval of its ``mean``. ``beats`` names the systems that it is better than, after Holm's
    correction over all pairs, and ``rank`` is the best and the worst rank that this leaves it. Where every
    system has one run, they are taken as fixed. The options are those of ``compare``.
    """
    request = Request(**options)
    analysis = analyse(find_design(request.scores(table), request))
    for block in analysis.blocks:
        single = [
            name for name, sample in block.samples.items() if sample.unreplicated and not sample.collapsed
        ]
        if single and all(name in single or sample.fixed for name, sample in block.samples.items()):
            block.samples = {name: replace(sample, fixed=True) for name, sample in block.samples.items()}
            warn("With one run each, the systems are taken as fixed: this ranks models, not methods.")
        elif single:
            warn(
                f"With one run, {', '.join(single[:6])} cannot be told from the others. Name a system "
                "that will not be trained again with --fixed."
            )
    add_standings(analysis)
    return [
        asdict(standing)
        | analysis.design.place(block.panel)
        | {"signature": block.signature, "higher_is_better": block.options.higher_is_better}
        | {"assumed_direction": block.assumed_direction}
        for family in analysis.families()
        for block in family
        for standing in block.standings
    ]
