"""All the comparisons of an analysis at a glance: counted in a sentence, in one table, or in a chart."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...analysis.comparison import Comparison
from ...analysis.results import Analysis, Block
from ...stats.standing import own_estimate
from ...text.lines import count
from ..drawing.chart import Chart, Mark, Row
from ..names import listed, metric_name
from ..numbers import decimals, percent_level, show_interval, show_p
from ..views import Part
from .blocks import MOST_DRAWN, brief_table, place, score_header

OVERALL = "the mean of tasks"
_IN_ORDER = ("worse", "lower", "no verdict", "better", "higher", "could be luck", "equivalent", "identical")


class Difference(NamedTuple):
    """A comparison on a block, or on one of its tasks."""

    block: Block
    task: str | None
    result: Comparison

    @property
    def verdict(self) -> str:
        result = self.result
        if result.identical or result.p is None:
            return "identical" if result.identical else "no verdict"
        if not result.is_real:
            return "equivalent" if result.equivalent else "could be luck"
        if self.block.higher_is_better is None:
            return "higher" if result.difference > 0 else "lower"
        return "better" if result.winner == result.system else "worse"


def differences(analysis: Analysis) -> Iterator[Difference]:
    for block in analysis.blocks:
        yield from (Difference(block, None, result) for result in block.comparisons)
        for task, part in block.tasks.items() if len(block.tasks) > 1 else ():
            yield from (Difference(block, task, result) for result in part.comparisons)


class Labels:
    """Names a comparison by whichever of its system, metric and place tell it from the others."""

    HEADER = ("system", "metric", "on")

    def __init__(self, analysis: Analysis) -> None:
        blocks = [*analysis.blocks, *analysis.empty_blocks]
        self._places = {block: place(block, analysis) for block in blocks}
        self._several_metrics = len({block.metric for block in blocks}) > 1
        self._several_systems = len(analysis.design.systems) > 2

    def cells(self, system: str, block: Block, task: str | None) -> list[str]:
        where = [self._places[block], task or (OVERALL if len(block.tasks) > 1 else "")]
        cells = [block.metric if self._several_metrics else "", ", ".join(filter(None, where))]
        return [system if self._several_systems or not any(cells) else "", *cells]

    def in_words(self, system: str, block: Block, task: str | None, with_metric: bool = True) -> str:
        """As in "big on bleu, news"."""
        _, metric, where = self.cells(system, block, task)
        where = ", ".join(filter(None, [metric if with_metric else "", where]))
        return " on ".join(filter(None, [system if self._several_systems or not where else "", where]))


def tally(some: Sequence[Difference], labels: Labels, with_metric: bool = False) -> str:
    """As in "1 worse (small), 2 better (big and wide) and 7 could be luck"."""
    counts = []
    for verdict in _IN_ORDER:
        if alike := [each for each in some if each.verdict == verdict]:
            names = [
                labels.in_words(each.result.system, each.block, each.task, with_metric) for each in alike
            ]
            named = f" ({listed(names, 3)})" if verdict in ("worse", "lower", "better", "higher") else ""
            counts.append(f"{len(alike):,} {'with ' if verdict == 'no verdict' else ''}{verdict}{named}")
    return f"{count(len(some), 'comparison')}: {listed(counts, len(counts))}"


def metric_digits(analysis: Analysis) -> dict[str, int]:
    """The decimals that each metric's differences are shown with."""
    sizes: dict[str, list[float]] = {}
    for block, _, result in differences(analysis):
        sizes.setdefault(block.metric, []).append(
            max(abs(x) for x in [result.difference, *result.ci] if x is not None)
        )
    return {metric: decimals(statistics.median(values)) for metric, values in sizes.items()}


def numbers(result: Comparison, digits: int) -> list[str]:
    """The system's mean, the difference and its interval."""
    mean = own_estimate(result.pair.system, result.pair.new_items).value
    return [f"{mean:.{digits}f}", f"{result.difference:+z.{digits}f}", show_interval(result.ci, digits)]


def numbers_header(analysis: Analysis) -> list[str]:
    return [
        score_header(analysis.blocks[0]),
        "difference",
        f"{percent_level(analysis.design.request.alpha)} interval",
        "p",
    ]


def by_importance(analysis: Analysis) -> list[Difference]:
    """What is worse anywhere comes first, and then the first metric."""

    def key(each: Difference) -> tuple[bool, bool, bool, int, float]:
        is_first_metric = each.block.metric == analysis.blocks[0].metric
        is_headline = is_first_metric and each.task is None and len(each.block.tasks) > 1
        rank = _IN_ORDER.index(each.verdict)
        return (
            not is_headline,
            each.verdict != "worse",
            not is_first_metric,
            rank,
            each.result.p_unadjusted or 0,
        )

    return sorted(differences(analysis), key=key)


def difference_table(analysis: Analysis, some: Sequence[Difference]) -> list[Part]:
    labels, digits = Labels(analysis), metric_digits(analysis)
    rows = [
        [
            *labels.cells(each.result.system, each.block, each.task),
            *numbers(each.result, digits[each.block.metric]),
            show_p(each.result.p, each.result.alpha),
            each.verdict,
            each.result.decision or "",
        ]
        for each in some
    ]
    header = [*Labels.HEADER, *numbers_header(analysis), "verdict", "decision"]
    return brief_table(header, rows, "the losses and the clearest differences")


def difference_chart(analysis: Analysis, worse: set[Comparison] | None = None) -> Chart:
    """`worse` has what a gate found, in place of each comparison's own verdict."""
    first, labels = analysis.blocks[0], Labels(analysis)
    looks = {"worse": "reversed", "lower": "reversed", "better": "best", "higher": "best"}
    some = [each for each in differences(analysis) if each.block.metric == first.metric]
    axis = (
        f"difference in {metric_name(first)} from {analysis.design.baseline}, with its "
        f"{percent_level(first.question.alpha)} interval"
    )
    if len(some) > MOST_DRAWN:
        axis += f"\n(the clearest {MOST_DRAWN} of {len(some):,})"
        some = [each for each in by_importance(analysis) if each.block.metric == first.metric][:MOST_DRAWN]
    rows = []
    for each in some:
        look = looks.get(each.verdict, "mean")
        if worse is not None:
            look = "reversed" if each.result in worse else "mean"
        label = labels.in_words(each.result.system, each.block, each.task, with_metric=False)
        kind = "strong" if each.task is None and len(each.block.tasks) > 1 else ""
        rows.append(Row(label, [Mark(each.result.difference, look)], each.result.ci, kind=kind))
    up, down = ("higher", "lower") if first.higher_is_better is None else ("better", "worse")
    legend = {"best": up, "reversed": down, "mean": "not shown to differ"}
    if worse is not None:
        legend["mean"] = "not found worse"
    margin = first.question.margin
    return Chart(rows, axis, "", legend, [(0, False)], (-margin, margin) if margin else None)
