"""What `compare` shows."""

from collections.abc import Iterator, Sequence

from ...analysis.comparison import Comparison
from ...analysis.results import Analysis, Block
from ...stats.pairs import Interval
from ...stats.standing import own_estimate
from ..markup import Grid
from ..names import block_name, unit_of
from ..numbers import decimals, percent_level, show_interval, show_p
from ..views import Part, View, table
from ..words.lacks import obstacle, pair_lacks
from ..words.reading import reading
from ..words.tests import scope, test_described
from ..words.verdicts import dependence_verdict, level_name, verdict
from .blocks import amounts, every_block, first_sentences, score_header, title, with_short_names
from .differences import (
    Difference,
    Labels,
    by_importance,
    difference_chart,
    difference_table,
    differences,
    tally,
)
from .gate import requirement_verdict

_MOST_SPELLED_OUT = 2  # verdicts, in a brief view


def _evidence(difference: float, ci: Interval, digits: int, p: float | None = None) -> str:
    said = f"{difference:+.{digits}f}"
    if ci[0] is not None:
        said += f" ({show_interval(ci, digits)})"
    return said if p is None else f"{said}, p = {show_p(p)}"


def _sentences(result: Comparison, block: Block, digits: int) -> Iterator[str]:
    yield verdict(result, block)
    if best := result.best:
        runs = " and ".join(side.runs[0] for side in best.pair.sides)
        evidence = _evidence(best.difference, best.ci, digits, best.p)
        yield f"  Best against best on dev (runs {runs}), for those two only: {evidence}."
    for dependence in result.depends_on:
        yield f"  {dependence_verdict(dependence, result.alpha)}"
        for level in dependence.trend.levels:
            yield f"    {level_name(level)}: {_evidence(level.difference, level.ci, digits)}"


def _each_task(block: Block, digits: int) -> Grid:
    several = len(block.comparisons) > 1
    rows = []
    for task, part in block.tasks.items():
        for result in part.comparisons:
            means = [own_estimate(side, result.pair.new_items).value for side in reversed(result.pair.sides)]
            evidence = [result.difference, show_interval(result.ci, digits), show_p(result.p, result.alpha)]
            names = [task, result.system] if several else [task]
            rows.append([*names, *means, *evidence, Difference(block, task, result).verdict])
    header = ["task", "system"] if several else ["task"]
    header += [
        "baseline",
        "mean",
        "difference",
        f"{percent_level(block.question.alpha)} interval",
        "p",
        "verdict",
    ]
    caption = (
        f"{block_name(block)}: each task against {block.design.baseline}. p is corrected over the tasks."
    )
    return table(header, rows, digits, caption)


def _caption(block: Block) -> str:
    first = block.comparisons[0]
    caption = f"{block_name(block)}: each system against {first.baseline}, {scope(block, first.pair.sides)}."
    if first.family > 1 and first.correction == "holm":
        caption += " p has Holm's correction, and the interval has none."
    lacks = (sentence for result in block.comparisons for sentence in pair_lacks(result.pair, block))
    return " ".join([caption, *dict.fromkeys(lacks)])


def _comparisons(block: Block) -> Iterator[Part]:
    if not (results := block.comparisons):
        return
    digits = max(decimals(result.difference, *result.ci) for result in results)
    fullest = max((result.pair for result in results), key=lambda pair: len(pair.baseline.runs))
    baseline, new_items = fullest.baseline, fullest.new_items
    samples = [baseline, *(result.pair.system for result in results)]
    columns: dict[str, Sequence[object]] = {
        "system": [f"{baseline.name} (baseline)", *(result.system for result in results)],
        **amounts(samples),
        score_header(block): [own_estimate(sample, new_items).value for sample in samples],
        "difference": ["", *(result.difference for result in results)],
        f"{percent_level(block.question.alpha)} interval": [
            "",
            *(show_interval(result.ci, digits) for result in results),
        ],
        "p": ["", *(show_p(result.p, result.alpha) for result in results)],
    }
    wins = [result.win_probability for result in results]
    if any(chance is not None for chance in wins):
        columns["wins"] = ["", *(None if chance is None else f"{chance:.0%}" for chance in wins)]
    yield table(list(columns), zip(*columns.values(), strict=True), digits, _caption(block))
    yield "\n".join(line for result in results for line in _sentences(result, block, digits))
    if len(block.tasks) > 1:
        yield "Each task by itself, with p corrected over the tasks:"
        yield _each_task(block, digits)


def _comparison_notes(analysis: Analysis) -> Iterator[str]:
    results, design = analysis.comparisons, analysis.design
    tested = (
        (result, block) for block in analysis.blocks for result in block.comparisons if result.p is not None
    )
    for test in dict.fromkeys(test_described(result.pair, unit_of(block)) for result, block in tested):
        yield f"Test: {test}."
    if any(result.pair.system.reported and result.p is not None for result in results):
        yield "Logs with a score for each item give a sharper test."
    if design.request.correction == "none" and any(result.family > 1 for result in results):
        yield "p is not corrected for the number of comparisons."
    elif any(result.family > 1 for result in results):
        yield (
            "p is corrected by Holm's method over all comparisons on a metric; the table's intervals are not."
        )
    if any(result.pair.estimate.rests_on_few_values(result.alpha) for result in results):
        yield "A variance here rests on few values, so the interval is widened."
    if any(result.decision for result in results):
        yield "p and the intervals allow for a look after every run. Both sides count as many runs."
    if design.held:
        yield f"Held at the baseline: {', '.join(f'{name}={level}' for name, level in design.held.items())}."
    if any(result.win_probability is not None for result in results):
        yield "wins: the chance that a random run of the system beats a random run of the baseline."


def _grounds(some: list[Difference]) -> Iterator[str]:
    """What a count of verdicts leaves out: how far they reach, and what they lack."""
    for block, _, result in some:
        if result.p is None:
            yield f"No verdict where {obstacle(result.pair)}."
        else:
            yield f"This holds {scope(block, result.pair.sides)}."
    for block, _, result in some:
        yield from pair_lacks(result.pair, block)


def _headline(analysis: Analysis) -> str:
    """It rests on the first metric. The tasks and the other metrics are counted after it."""
    every, labels = list(differences(analysis)), Labels(analysis)
    metric = every[0].block.metric
    main = [each for each in every if each.block.metric == metric and each.task is None]
    tasks = [each for each in every if each.block.metric == metric and each.task is not None]
    others = [each for each in every if each.block.metric != metric]
    if len(main) <= _MOST_SPELLED_OUT:
        lines = [": ".join(filter(None, [title(block), verdict(result, block)])) for block, _, result in main]
    else:
        systems = {each.result.system for each in main}
        who = f"{main[0].result.system} against" if len(systems) == 1 else "Against"
        lines = [f"{who} {analysis.design.baseline} in {metric}, {tally(main, labels)}."]
        lines.append(first_sentences(list(_grounds(main))))
    if tasks:
        lines.append(f"Task by task, {tally(tasks, labels)}.")
    if others:
        lines.append(f"In the other metrics, each corrected by itself, {tally(others, labels, True)}.")
    return "\n".join(lines)


def comparison_view(analysis: Analysis) -> View:
    request, ordered = analysis.design.request, by_importance(analysis)
    parts = every_block(analysis, _comparisons, list(_comparison_notes(analysis)))
    gate = requirement_verdict(analysis, request.require) if request.require else ""
    headline = _headline(analysis)
    corrected = "" if request.correction == "none" else "p has Holm's correction; the intervals have none."
    brief = [reading(analysis), gate, headline, *difference_table(analysis, ordered), corrected]
    worse = [each for each in ordered if each.verdict == "worse"]
    return View(
        parts,
        # What was asked for by name is not hidden.
        brief=[] if request.depends_on else with_short_names(brief, analysis),
        comment=[gate, headline, *difference_table(analysis, worse)],
        chart=difference_chart(analysis),
    )
