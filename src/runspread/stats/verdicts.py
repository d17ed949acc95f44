"""Results as plain sentences."""

import math
import shlex

from .pairs import Pair
from .results import Comparison, Dependence, Interval


def decimals(*values: float | None) -> int:
    """Two decimals, or more where the largest value needs them to show two digits."""
    largest = max((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    return min(max(2, 1 - math.floor(math.log10(largest))), 8)


def show_p(p: float | None) -> str:
    return (
        "-"
        if p is None or math.isnan(p)
        else f"{p:.3f}"
        if p >= 0.001
        else f"{p:.1e}"
        if p > 1e-99
        else "<1e-99"
    )


def show_interval(ci: list[float | None], digits: int) -> str:
    return "-" if ci[0] is None else f"{ci[0]:z.{digits}f} to {ci[1]:z.{digits}f}"


def _gap(difference: float, ci: Interval, level: float) -> tuple[str, str]:
    """A difference's size, and the interval of that size, with the digits to show on which side it ends."""
    ends = sorted(math.copysign(1, difference) * end for end in ci if end is not None)
    digits = decimals(difference, *ends)
    while digits < 8 and any(end and not round(end, digits) for end in [difference, *ends]):
        digits += 1
    interval = f"{100 - 100 * level:.4g}% interval {show_interval(list(ends), digits)}" if ends else ""
    return f"{abs(difference):.{digits}f}", interval


def _stands(result: Comparison, difference: float, size: str, descriptive: bool) -> str:
    if not difference:
        return f"{result.system} and {result.baseline} score the same"
    ahead = difference > 0 if descriptive else (difference > 0) == result.higher_is_better
    where = ("below", "above") if descriptive else ("behind", "ahead of")
    return f"{result.system} is {where[ahead]} {result.baseline} by {size}"


def _no_verdict(result: Comparison, pair: Pair, descriptive: bool, obstacle: str) -> str:
    found = result.sentence_only
    size, interval = _gap(result.difference, found.ci if found else [None], pair.options.alpha)
    stands = _stands(result, result.difference, size, descriptive)
    if not (found and interval):
        return f"In these scores {stands}. No verdict: {obstacle}."
    varying = [sample.name for sample in pair.sides if not sample.fixed]
    single = [sample.name for sample in pair.sides if sample.unreplicated]
    flag = "--fixed" + (f" {shlex.quote(single[0])}" if len(single) == 1 < len(varying) else "")
    how = (
        ""
        if any(s.collapsed for s in pair.sides)
        else f" If they are what you compare, {flag} gives that verdict."
    )
    if len(single) == 1 < len(varying) and how:
        how = f" If {single[0]} will not be trained again, {flag} gives a verdict."
    return f"For these trained models, {stands} ({interval}).{how} No verdict on the methods: {obstacle}."


def _tested(result: Comparison, pair: Pair, descriptive: bool) -> str:
    assert result.p is not None
    alpha, ci, p = pair.options.alpha, result.ci, f"p = {show_p(result.p)}".replace("= <", "< ")
    level = alpha
    if result.p != result.p_unadjusted:
        p += f" after Holm's correction for {result.comparisons} comparisons"
    if result.p >= alpha > (result.p_unadjusted or 0):  # the interval must then allow for them too
        ci = pair.interval(level := alpha / result.comparisons)
    size, interval = _gap(result.difference, ci, level)
    evidence = ", ".join(filter(None, [interval, p]))
    if result.p >= alpha:
        unknown = "" if result.equivalent else " That does not show that they are equal."
        stands = _stands(result, result.difference, size, descriptive)
        return f"{stands}, which is not significant {result.scope}: it could be luck ({evidence}).{unknown}"
    if descriptive:
        direction = "higher" if result.difference > 0 else "lower"
    else:
        direction = "better" if result.better else "worse"
    return f"{result.system} is {direction} than {result.baseline} by {size}, {result.scope} ({evidence})."


def _against_margin(result: Comparison) -> str:
    if result.equivalent is None:
        return ""
    margin = f"{result.margin:g}"
    if result.equivalent:
        return f"They are equivalent: the difference is within ±{margin} (p = {show_p(result.p_equivalent)})."
    if result.non_inferior:
        return (
            f"{result.system} is non-inferior: it is not {margin} or more worse "
            f"(p = {show_p(result.p_non_inferior)}). Equivalence is not shown."
        )
    return (
        f"{result.system} may be {margin} or more worse, so neither non-inferiority nor equivalence is shown."
    )


def _collapses(result: Comparison, pair: Pair) -> str:
    if result.collapsed is None:
        return ""
    counts = [
        f"{s.collapsed} of {(s.collapsed or 0) + len(s.runs) * (not s.all_collapsed)} runs of {s.name}"
        for s in pair.sides
    ]
    return f"Collapsed: {' and '.join(counts)}."


def _decision(result: Comparison, pair: Pair) -> str:
    if not (result.decision and pair.look):
        return ""
    advice = {"continue": "Add a run to each side.", "undecided": "There are no more runs to add."}.get(
        result.decision, "Stop here."
    )
    if result.too_few_items:
        advice = "No number of runs would decide this: the test set is too small for the margin."
    return f"Decision after {pair.look.runs} of at most {pair.look.budget} runs: {result.decision}. {advice}"


def verdict(result: Comparison, pair: Pair, descriptive: bool, obstacle: str) -> str:
    """``descriptive`` is for metrics on which neither direction is better."""
    if result.identical:
        main = f"{result.system} and {result.baseline} are identical: all their scores are the same."
    elif result.p is None:
        main = _no_verdict(result, pair, descriptive, obstacle)
    else:
        main = _tested(result, pair, descriptive)
    return " ".join(
        filter(None, [main, _against_margin(result), _collapses(result, pair), _decision(result, pair)])
    )


def dependence_verdict(result: Dependence, alpha: float) -> str:
    name, p = result.name, result.p
    if p is None:
        return (
            f"Whether the difference depends on {name} cannot be tested: that needs two levels, and "
            f"runs that vary."
        )
    if p >= alpha:
        return f"There is no evidence that the difference depends on {name} (p = {show_p(p)})."
    slope = "" if result.slope is None else f": it changes by {result.slope:+.3g} for each unit"
    return f"The difference depends on {name}{slope} (p = {show_p(p)})."
