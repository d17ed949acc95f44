"""Each system against the baseline."""

from dataclasses import replace

import numpy as np

from ..design.covariates import item_property, setting_column
from ..errors import InputError
from ..stats.alignment import MismatchError
from ..stats.dependence import by_category, by_number, by_setting
from ..stats.levels import Levels
from ..stats.pairs import Pair
from ..stats.planning import growing, variance_along
from ..stats.sequential import MOST_RUNS
from .comparison import Comparison, Dependence
from .results import Block


def _best_against_best(pair: Pair) -> Comparison | None:
    chosen = []
    for sample in pair.sides:
        if sample.dev is None or np.isnan(sample.dev).all() or sample.folds:
            return None
        chosen.append(
            replace(sample.take([int(np.nanargmax(pair.question.sign * sample.dev))]), models=(), axes=())
        )
    question = replace(pair.question, paired=False, max_runs=None)
    return Comparison.of(Pair(chosen[0], chosen[1], question).of_these_outputs())


def _dependence(block: Block, pair: Pair, name: str) -> Dependence:
    system, baseline = pair.system.name, pair.baseline.name
    if column := setting_column(block.panel, name):
        settings = block.panel.settings(column)
        trend = by_setting(pair, settings[system], settings[baseline])
    else:
        values = item_property(block.panel, name, pair.kept_items)
        trend = by_category(pair, values) if isinstance(values, Levels) else by_number(pair, values)
    return Dependence(system, baseline, name, trend, p=trend.p, p_unadjusted=trend.p)


def dependences(block: Block, pair: Pair, names: list[str]) -> list[Dependence]:
    found = []
    for name in names:
        try:
            found.append(_dependence(block, pair, name))
        except InputError as error:
            block.faults.append(error)
            block.why_empty["depends"] = str(error)
    return found


def _comparison(block: Block, pair: Pair) -> Comparison:
    comparison = Comparison.of(pair)
    comparison.win_probability = pair.win_probability()
    comparison.best = _best_against_best(pair)
    comparison.p_non_inferior, comparison.p_equivalent = pair.within_margin()
    has_items = pair.system.items is not None and not (pair.system.folds or pair.system.reported)
    if comparison.p is None and has_items and not pair.too_early:
        comparison.of_these_outputs = Comparison.of(pair.of_these_outputs())
    comparison.depends_on = dependences(block, pair, block.design.request.depends_on)
    return comparison


def add_comparisons(block: Block) -> None:
    baseline = block.samples.get(block.design.baseline or "")
    for sample in block.samples.values():
        if baseline is None or sample is baseline:
            continue
        try:
            block.comparisons.append(_comparison(block, Pair(sample, baseline, block.question)))
        except MismatchError as error:
            block.faults.append(error)
    block.dependences = [dependence for pair in block.comparisons for dependence in pair.depends_on]


def _no_runs_would_do(pair: Pair) -> bool:
    now = pair.estimate
    seeds = [axis.name for side in pair.sides for axis in side.axes if axis.is_seed]
    if pair.look is None or not now.se > 0 or variance_along(now, seeds) >= (1 - 1e-9) * now.se**2:
        return False
    endless = growing(now, seeds)([MOST_RUNS**2] * 2)
    return pair.look.hopeless(now, endless, pair.question.margin or 0, pair.question.alpha)


def decide_to_stop(block: Block) -> None:
    """After the correction. A study may have run out of seeds before its budget, where some failed."""
    stopping = block.design.everything.stopping
    for comparison in block.comparisons if block.stops_on_baseline else ():
        look = comparison.pair.look
        if look is None:
            continue
        if comparison.is_real:
            comparison.decision = "different"
        elif comparison.equivalent:
            comparison.decision = "equivalent"
        else:
            comparison.too_few_items = _no_runs_would_do(comparison.pair)
            ended = (stopping and stopping["ended"]) or comparison.too_few_items or look.runs == look.budget
            comparison.decision = "undecided" if ended else "continue"
