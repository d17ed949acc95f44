"""A pair's result in a few sentences."""

import math
import shlex

from ...analysis.comparison import Comparison, Dependence
from ...analysis.results import Block
from ...stats.dependence import LevelEffect
from ...stats.pairs import Interval
from ..numbers import decimals, p_is, percent_level, show_interval, show_p
from .lacks import obstacle, pair_lacks
from .scorers import scorer_sentences
from .tests import scope


def _gap(difference: float, ci: Interval, alpha: float) -> tuple[str, str]:
    """A difference's size, and the interval of that size, with the digits to show on which side it ends."""
    ends = sorted(math.copysign(1, difference) * end for end in ci if end is not None)
    digits = decimals(difference, *ends)
    while digits < 8 and any(end and not round(end, digits) for end in [difference, *ends]):
        digits += 1
    interval = f"{percent_level(alpha)} interval {show_interval(list(ends), digits)}" if ends else ""
    return f"{abs(difference):.{digits}f}", interval


def _stands(result: Comparison, block: Block, size: str) -> str:
    if not result.difference:
        return f"{result.system} and {result.baseline} score the same"
    if block.higher_is_better is None:
        where = "above" if result.difference > 0 else "below"
    else:
        where = "ahead of" if block.question.sign * result.difference > 0 else "behind"
    return f"{result.system} is {where} {result.baseline} by {size}"


def _if_fixed(result: Comparison) -> str:
    """How to get a verdict on the models, where there is none on the methods."""
    sides = result.pair.sides
    if any(side.losses.collapsed or side.losses.failed for side in sides) or result.pair.too_early:
        return ""
    single = [side.name for side in sides if side.unreplicated]
    if len(single) == 1 and not any(side.fixed for side in sides):
        return f" If {single[0]} will not be trained again, --fixed={shlex.quote(single[0])} gives a verdict."
    return " If they are what you compare, --fixed gives that verdict." if result.of_these_outputs else ""


def _no_verdict(result: Comparison, block: Block) -> str:
    outputs = result.of_these_outputs
    size, interval = _gap(result.difference, outputs.ci if outputs else [None], result.alpha)
    stands, why = _stands(result, block, size), obstacle(result.pair)
    if not interval:
        how = _if_fixed(result) if sum(side.unreplicated for side in result.pair.sides) == 1 else ""
        return f"In these scores {stands}. No verdict: {why}.{how}"
    return (
        f"For these trained models, {stands} ({interval}).{_if_fixed(result)} No verdict on the "
        f"methods: {why}."
    )


def _tested(result: Comparison, block: Block) -> str:
    p = p_is(result.p)
    if result.correction == "winner":
        p += " for the leader's beating all others"
    elif result.p != result.p_unadjusted:
        p += f" after Holm's correction for {result.family} comparisons"
    size, interval = _gap(result.difference, result.shown_ci, result.shown_alpha(result.alpha))
    evidence, holds = ", ".join(filter(None, [interval, p])), scope(block, result.pair.sides)
    if not result.is_real:
        unknown = "" if result.equivalent else " That does not show that they are equal."
        stands = _stands(result, block, size)
        return f"{stands}, which is not significant {holds}: it could be luck ({evidence}).{unknown}"
    if block.higher_is_better is None:
        direction = "higher" if result.difference > 0 else "lower"
    else:
        direction = "better" if result.winner == result.system else "worse"
    return f"{result.system} is {direction} than {result.baseline} by {size}, {holds} ({evidence})."


def _against_margin(result: Comparison, block: Block) -> str:
    if result.equivalent is None:
        return ""
    margin = f"{block.question.margin:g}"
    if result.equivalent:
        return f"They are equivalent: the difference is within ±{margin} (p = {show_p(result.p_equivalent)})."
    if block.higher_is_better is None:
        return f"The difference may be {margin} or more, so equivalence is not shown."
    if result.non_inferior:
        return (
            f"{result.system} is non-inferior: it is not {margin} or more worse "
            f"(p = {show_p(result.p_non_inferior)}). Equivalence is not shown."
        )
    return (
        f"{result.system} may be {margin} or more worse, so neither non-inferiority nor equivalence is shown."
    )


def _decision(result: Comparison) -> str:
    look = result.pair.look
    if not (result.decision and look):
        return ""
    advice = {"continue": "Add a run to each side.", "undecided": "There are no more runs to add."}
    what_next = advice.get(result.decision, "Stop here.")
    if result.too_few_items:
        what_next = "No number of runs would decide this: the test set is too small for the margin."
    return f"Decision after {look.runs} of at most {look.budget} runs: {result.decision}. {what_next}"


def verdict(result: Comparison, block: Block) -> str:
    if result.identical:
        main = f"{result.system} and {result.baseline} are identical: all their scores are the same."
    else:
        main = _no_verdict(result, block) if result.p is None else _tested(result, block)
    main = " ".join([main, *scorer_sentences(result, block)])
    parts = [main, _against_margin(result, block), *pair_lacks(result.pair, block), _decision(result)]
    return " ".join(filter(None, parts))


def level_name(effect: LevelEffect) -> str:
    return (
        effect.level if isinstance(effect.level, str) else f"{effect.level[0]:.4g} to {effect.level[1]:.4g}"
    )


def dependence_verdict(result: Dependence, alpha: float) -> str:
    name, p, slope = result.name, result.p, result.trend.slope
    if p is None:
        return (
            f"Whether the difference depends on {name} cannot be tested: that needs two levels, and "
            "runs that vary."
        )
    if p >= alpha:
        return f"There is no evidence that the difference depends on {name} (p = {show_p(p)})."
    change = "" if slope is None else f": it changes by {slope:+.3g} for each unit"
    return f"The difference depends on {name}{change} (p = {show_p(p)})."
