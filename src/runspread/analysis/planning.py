"""Each system's spread, and what it says about the runs to come."""

from dataclasses import replace

import numpy as np

from ..stats import planning
from ..stats.comparison import Options, Pair
from ..stats.contrasts import contrast
from ..stats.variation import describe, without_nan
from ..stats.verdicts import decimals
from .request import Request
from .results import Analysis, RunsNeeded, Summary

TWIN = "an equally variable system"


def add_summaries(analysis: Analysis) -> None:
    for block in analysis.blocks:
        sign = 1 if block.options.higher_is_better else -1
        for name, sample in block.samples.items():
            dev = None if sample.dev is None or np.isnan(sample.dev).any() else sample.dev
            spread = without_nan(describe(sample.scores))
            block.systems[name] = Summary(
                **{key: spread[key] for key in ("n", "mean", "sd", "cv_star", "min", "max")},
                ci=without_nan(contrast([(1.0, sample)], new_items=False).interval(block.options.alpha)),
                expected_best=planning.expected_best(
                    sample.scores, sign * (sample.scores if dev is None else dev)
                ),
                best_chosen_on="test" if dev is None else "dev",
            )


def _plan(pair: Pair, request: Request) -> RunsNeeded:
    pilot, name, against = pair.estimate(), pair.system.name, pair.baseline.name
    target = abs(pilot.value if request.difference is None else request.difference) or None
    plan = RunsNeeded(
        name, None if against == TWIN else against, "new-items" if pair.new_items else "test-set", target
    )
    if pilot.p is None:
        plan.advice = f"No plan for {name}: that needs two runs of each system, and a difference that varies."
        return plan
    runs = [len(pair.system.runs), len(pair.baseline.runs)][: len(pilot.per_run)]
    plan.detectable = smallest = planning.detectable(pilot, runs, request.power, request.alpha)
    plan.advice = (
        f"For {name} against {against}, with {request.power:.0%} power, the present runs detect a "
        f"difference of {smallest:.{decimals(smallest)}f}"
    )
    if target is not None:
        plan.runs_needed = planning.runs_needed(pilot, target, request.power, request.alpha)
        if plan.runs_needed:
            cost = f"{plan.runs_needed} runs of each"
        elif pilot.beyond_runs[0] > 0:
            cost = "more test sentences, as no number of runs is enough"
        else:
            cost = f"more than {planning.MAX_RUNS:,} runs of each"
        plan.advice += f"; one of {target:.{decimals(target)}f} needs {cost}"
    plan.advice += "."
    return plan


def add_plans(analysis: Analysis) -> None:
    for block in analysis.blocks:
        for name, sample in block.samples.items():
            twin = replace(sample, name=TWIN, models=())
            pair = block.pairs.get(name) or Pair(sample, twin, Options(new_items=False))
            block.plans.append(_plan(pair, analysis.design.request))
