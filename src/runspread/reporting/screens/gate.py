"""What `compare --require` says of its gate."""

import math
from collections.abc import Iterator, Sequence

from ...analysis.regressions import POWER, Check, Gate, Outcome
from ...analysis.results import Analysis
from ...text.lines import count
from ..names import listed
from ..numbers import decimals, show_p
from ..views import View, table
from ..words.lacks import obstacle, pair_lacks
from ..words.reading import reading
from ..words.tests import scope
from .blocks import brief_table, first_sentences, without_empty_columns
from .differences import Labels, difference_chart, differences, metric_digits, numbers, numbers_header

_OUTCOMES = {
    Outcome.WORSE: "worse",
    Outcome.NOT_COMPARED: "not compared",
    Outcome.FAILED_RUNS: "runs failed",
    Outcome.MISSING_SCORES: "scores missing",
    Outcome.NO_TEST: "no test",
    Outcome.PASSED: "passed",
}
_MOST_METRICS = 3


def _why(check: Check) -> str:
    """For a check that was not passed, and shows no loss."""
    if check.comparison is None:
        return "the system or the baseline has no scores to compare"
    if check.outcome is Outcome.FAILED_RUNS:
        return "some runs failed, and nobody knows what they would have scored"
    if check.outcome is Outcome.MISSING_SCORES:
        return "so many scores are missing that they could hide a loss"
    pair = check.comparison.pair
    is_single = any(side.unreplicated for side in pair.sides)
    return obstacle(pair) + (". For models that are not trained again, give --fixed" if is_single else "")


def _where(checks: Sequence[Check], labels: Labels) -> str:
    """As in "big on news and web; small"."""
    places: dict[str, list[str]] = {}
    for check in checks:
        _, *cells = labels.cells(check.system, check.block, check.task)
        first, *rest = [cell for cell in cells if cell] or [""]
        places.setdefault(check.system, []).append(f"{first} ({rest[0]})" if rest else first)
    said = [" on ".join(filter(None, [system, listed(where)])) for system, where in places.items()]
    return "; ".join(said[:4]) + (f"; and {len(said) - 4:,} more" if len(said) > 4 else "")


def failures(gate: Gate, analysis: Analysis) -> Iterator[str]:
    labels, unmet = Labels(analysis), gate.unmet
    if worse := [check for check in unmet if check.outcome is Outcome.WORSE]:
        yield f"Worse than {analysis.design.baseline}: {_where(worse, labels)}."
    reasons: dict[str, list[Check]] = {}
    for check in unmet:
        if check.outcome is not Outcome.WORSE:
            reasons.setdefault(_why(check), []).append(check)
    for reason, checks in reasons.items():
        yield f"Not cleared: {_where(checks, labels)}, since {reason}."


def _size(loss: float) -> str:
    return f"{loss:.{decimals(loss)}f}" if math.isfinite(loss) else "any size"


def _could_miss(checks: Sequence[Check]) -> str:
    """Of one metric: the largest loss overall, and on a single task."""
    several = len({check.block for check in checks}) > 1
    sizes = []
    for on_tasks in (False, True):
        losses = [c.detectable for c in checks if c.detectable and (c.task is not None) == on_tasks]
        if losses:
            where = " on one task" if on_tasks else " in one place" if several else " overall"
            sizes.append(_size(max(losses)) + where)
    return " or ".join(sizes)


def _sensitivity(gate: Gate) -> str:
    by_metric: dict[str, list[Check]] = {}
    for check in gate.checks:
        if check.outcome is Outcome.PASSED:
            by_metric.setdefault(check.block.metric, []).append(check)
    sizes = {metric: size for metric, checks in by_metric.items() if (size := _could_miss(checks))}
    said = [f"{size} in {metric}" if len(by_metric) > 1 else size for metric, size in sizes.items()]
    if len(said) > _MOST_METRICS:
        said[_MOST_METRICS:] = ["the full results have the other metrics"]
    sentences = []
    if said:
        sentences.append(
            f"{'Where it passed, it' if gate.unmet else 'It'} could have missed a loss of up to "
            f"{'; '.join(said)}. A larger one is found at least "
            f"{POWER:.0%} of the time."
        )
    if unknown := sum(check.detectable is None for checks in by_metric.values() for check in checks):
        sentences.append(f"Nothing shows how large a loss {count(unknown, 'check')} could have missed.")
    return " ".join(sentences)


def _method(gate: Gate) -> str:
    tested = [
        (check.block, check.comparison) for check in gate.checks if check.comparison and check.p is not None
    ]
    if not tested:
        return ""
    block, comparison = tested[0]
    said = f"p is one-sided, with Holm's correction over {count(len(tested), 'check')}"
    if len(tested) == 1:
        said = "p is one-sided"
    said += (
        f": where nothing is worse, at most {100 * gate.alpha:g}% of such gates fail. This holds "
        f"{scope(block, comparison.pair.sides)}."
    )
    if gate.untested_tasks:
        said += f" With one score each, the {count(gate.untested_tasks, 'task')} count only together."
    return said


def _check_table(checks: Sequence[Check], analysis: Analysis) -> tuple[list[str], list[list[str]]]:
    labels, digits = Labels(analysis), metric_digits(analysis)
    rows = [
        [
            *labels.cells(check.system, check.block, check.task),
            *(numbers(check.comparison, digits[check.block.metric]) if check.comparison else ["-"] * 3),
            show_p(check.p, analysis.design.request.alpha),
            _size(check.detectable) if check.detectable else "-",
            _OUTCOMES[check.outcome],
        ]
        for check in checks
    ]
    return [*Labels.HEADER, *numbers_header(analysis), "could miss", "outcome"], rows


def _most_suspect(gate: Gate) -> list[Check]:
    def key(check: Check) -> tuple[int, bool, float]:
        result = check.comparison
        if result is None or result.p_unadjusted is None:
            return list(Outcome).index(check.outcome), check.task is not None, 0.0
        evidence = 1 - result.p_unadjusted
        gain = -evidence if result.ahead == result.baseline else evidence
        return list(Outcome).index(check.outcome), check.task is not None, gain

    return sorted(gate.checks, key=key)


def _verdict(gate: Gate, analysis: Analysis) -> str:
    if gate.unmet:
        verdict = f"The gate fails. {first_sentences(list(failures(gate, analysis)))}"
    else:
        systems = listed(list(dict.fromkeys(check.system for check in gate.checks)), word="or")
        verdict = f"The gate passes: nothing shows {systems} to be worse than {analysis.design.baseline}."
    results = ((block, result) for block in analysis.blocks for result in block.comparisons)
    lacks = [sentence for block, result in results for sentence in pair_lacks(result.pair, block)]
    return "\n".join(filter(None, [verdict, _sensitivity(gate), first_sentences(lacks)]))


def gate_view(gate: Gate, analysis: Analysis) -> View:
    """It has the gate's own p alone, since a two-sided p of another family would seem to contradict it."""
    header, rows = _check_table(_most_suspect(gate), analysis)
    verdict, method, which = _verdict(gate, analysis), _method(gate), "those nearest to failing"
    every_check = table(*without_empty_columns(header, rows), caption=f"{verdict} {method}")
    worse = {check.comparison for check in gate.unmet if check.comparison and check.outcome is Outcome.WORSE}
    return View(
        [reading(analysis), verdict, every_check, method],
        brief=[reading(analysis), verdict, *brief_table(header, rows, which), method],
        comment=[verdict, *brief_table(header, rows[: len(gate.unmet)], which)],
        chart=difference_chart(analysis, worse),
    )


def requirement_verdict(analysis: Analysis, requirement: str) -> str:
    """For the requirements that each comparison meets by itself, on every metric."""
    labels = Labels(analysis)
    unmet = [
        labels.in_words(each.result.system, each.block, None)
        for each in differences(analysis)
        if each.task is None and not each.result.meets(requirement)
    ]
    blocks = [*analysis.blocks, *analysis.empty_blocks]
    unmet += [labels.in_words(name, block, None) for block in blocks for name in block.absent]
    if unmet:
        return f"The gate fails. Not shown to be {requirement}: {listed(unmet)}."
    return f"The gate passes: every system is shown to be {requirement}."
