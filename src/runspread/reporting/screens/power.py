"""What `power` shows."""

from collections.abc import Iterator

from ...analysis.results import Analysis, Block
from ..drawing.chart import Chart, Row
from ..markup import Grid
from ..names import block_name, metric_name
from ..numbers import decimals
from ..views import Part, View, table
from ..words.advice import advice, advice_for_all
from ..words.lacks import block_lacks
from ..words.reading import reading
from .blocks import (
    MOST_DRAWN,
    brief_table,
    every_block,
    first_sentences,
    of_first_metric,
    place,
    with_short_names,
    without_empty_columns,
)

_HEADER = ["system", "runs", "mean", "sd", "detectable"]
_HEADER += ["runs needed", "items needed", "raters needed", "labels needed"]


def _plan_table(block: Block) -> Grid:
    most = max(summary.n for summary in block.systems.values())
    counts = sorted({n for n in (2, 3, 5, 10, 20, 50, most) if 1 < n <= most})
    rows = []
    for plan in block.plans:
        summary = block.systems[plan.system]
        needs = [plan.detectable, plan.runs_needed, plan.items_needed, plan.raters_needed, plan.labels_needed]
        best = [summary.expected_best[n - 1] if n <= summary.n else None for n in counts]
        rows.append([plan.system, summary.n, summary.mean, summary.sd, *needs, *best])
    digits = decimals(*(summary.sd for summary in block.systems.values()))
    power = block.design.request.power
    caption = (
        f"{block_name(block)}: the difference that is found with {power:.0%} power, and what more needs."
    )
    return table([*_HEADER, *(f"best of {n}" for n in counts)], rows, digits, caption)


def _plans(block: Block) -> Iterator[Part]:
    grid = _plan_table(block)
    yield table(*without_empty_columns(grid.header, grid.rows), caption=grid.caption)
    plans = [advice(plan, block.design.request) for plan in block.plans]
    yield "\n".join([*plans, *advice_for_all(block), *block_lacks(block)])


def _brief(analysis: Analysis) -> list[Part]:
    first, request = analysis.blocks[0], analysis.design.request
    several_metrics = len(of_first_metric(analysis)) < len(analysis.blocks)
    rows = [
        [block.metric if several_metrics else "", place(block, analysis), *row[: len(_HEADER)]]
        for block in analysis.blocks
        for row in _plan_table(block).rows
    ]
    against_baseline = [plan for plan in first.plans if plan.baseline] or first.plans
    sentences = [*advice_for_all(first)[:1], *(advice(plan, request) for plan in against_baseline[:1])]
    where = f"{block_name(first)}: " if len(analysis.blocks) > 1 else ""
    return [
        reading(analysis),
        where + " ".join(sentences),
        first_sentences([sentence for block in analysis.blocks for sentence in block_lacks(block)]),
        *brief_table(["metric", "on", *_HEADER], rows, "in their order"),
    ]


def _chart(analysis: Analysis) -> Chart:
    blocks = of_first_metric(analysis)
    rows = [
        Row(", ".join(filter(None, [place(block, analysis), plan.system])), bar=(plan.detectable, "blue"))
        for block in blocks
        for plan in block.plans
        if plan.detectable is not None
    ]
    request = analysis.design.request
    axis = f"difference in {metric_name(blocks[0])} that is found with {request.power:.0%} power"
    wanted = [(abs(request.difference), True)] if request.difference else []
    return Chart(rows[:MOST_DRAWN], axis, "", rules=wanted)


def power_view(analysis: Analysis) -> View:
    summaries = [summary for block in analysis.blocks for summary in block.systems.values() if summary.n > 1]
    chosen = " or ".join(dict.fromkeys(summary.best_chosen_on for summary in summaries))
    notes = [f"best of n: the expected score of the best of n runs, chosen on {chosen} data."]
    brief = with_short_names(_brief(analysis), analysis)
    return View(every_block(analysis, _plans, notes if summaries else []), brief, chart=_chart(analysis))
