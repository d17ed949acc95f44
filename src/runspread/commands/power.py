"""Plan the number of runs from a pilot."""

from dataclasses import asdict
from typing import Any

from ..analysis.core import analyse
from ..analysis.design import find_design
from ..analysis.planning import add_plans, add_summaries
from ..analysis.request import COMPARING, Request
from ..errors import InputError
from .options import takes


@takes(f"difference power {COMPARING}")
def power(table: Any, **options: Any) -> list[dict[str, Any]]:
    """For each system: the difference that its runs can detect, the runs that ``difference`` needs to be
    found with the chance ``power``, and ``expected_best``, the expected best score of 1, 2, ... runs.

    A system is planned against the baseline, for the test that ``compare`` would use. The baseline itself,
    and every system if there is none, is planned against an equally variable system on this test set.
    """
    request = Request(**options)
    if request.power <= request.alpha:
        raise InputError("--power must be above --alpha, which is the chance of finding what is not there.")
    analysis = analyse(find_design(request.scores(table), request), add_summaries, add_plans)
    analysis.refuse_faults()
    return [
        asdict(plan)
        | analysis.design.place(block.panel)
        | {"averaged_over": block.averaged_over, "runs": own.n, "mean": own.mean, "sd": own.sd}
        | {"expected_best": own.expected_best, "best_chosen_on": own.best_chosen_on}
        for block in analysis.blocks
        for plan, own in zip(block.plans, block.systems.values(), strict=True)
    ]
