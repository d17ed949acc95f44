"""What `leaderboard` shows."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...analysis.results import Analysis, Block
from ..drawing.chart import Chart, Mark, Row
from ..markup import Grid
from ..names import block_name, listed, metric_name
from ..numbers import decimals, percent_level, show_interval
from ..views import Part, View, table
from ..words.lacks import block_lacks
from ..words.reading import reading
from ..words.tests import block_scope
from ..words.winner import contenders, winner_sentence
from .blocks import (
    MOST_DRAWN,
    amounts,
    brief_table,
    every_block,
    first_sentences,
    of_first_metric,
    place,
    score_header,
    title,
    with_short_names,
)

_MOST_TASK_COLUMNS = 6


def _top(block: Block, names_peers: bool = True) -> str:
    best, *others = block.standings
    if not others:
        if best.ci[0] is None:
            return "Nothing here gives an interval."
        return f"The interval is {block_scope(block)}."
    end = "highest" if block.question.sign > 0 else "lowest"
    said = winner_sentence(block)
    peers = [other.system for other in others if other.like_best and other.could_be_best]
    if not said:
        said = f"{best.system} has the {end} score, but cannot be tested against {listed(best.untested, 6)}."
    elif peers and names_peers:
        said += f" {best.system} has the {end} score, but cannot be told from {listed(peers, 6)}."
    said += f"\nThis holds {block_scope(block)}."
    if block.question.max_runs:
        wanting = block.wanting_runs
        said += f"\nAdd a run of {listed(wanting, len(wanting))}." if wanting else "\nStop here."
    return said


def _digits(block: Block) -> int:
    return decimals(*(s.mean / 10 if s.ci[1] is None else s.ci[1] - s.mean for s in block.standings))


def _ranks(block: Block) -> Grid:
    standings, digits = block.standings, _digits(block)
    samples = [standing.sample for standing in standings]
    columns: dict[str, Sequence[object]] = {
        "rank": ["-".join(map(str, dict.fromkeys(standing.rank))) for standing in standings],
        "system": [standing.system for standing in standings],
        score_header(block): [standing.mean for standing in standings],
        f"{percent_level(block.question.alpha)} interval": [show_interval(s.ci, digits) for s in standings],
        "above" if block.higher_is_better is None else "beats": [len(s.beats) for s in standings],
        **amounts(samples),
    }
    sizes = [{"collapsed": sample.losses.collapsed, **sample.sizes._asdict()} for sample in samples]
    for key, value in sizes[0].items():
        if value is not None and not block.design.votes:
            columns[key] = [size[key] for size in sizes]
    caption = f"{block_name(block)}, {block_scope(block)}. Rank: the places that tests of all pairs leave."
    return table(
        list(columns), zip(*columns.values(), strict=True), digits, " ".join([caption, *block_lacks(block)])
    )


def _each_task(block: Block) -> Grid:
    """Whichever of the tasks and the systems are fewer make the columns."""
    systems, tasks = [standing.system for standing in block.standings], list(block.tasks)

    def mean(system: str, task: str) -> float | None:
        summary = block.tasks[task].systems.get(system)
        return summary.mean if summary else None

    if len(tasks) <= max(len(systems), _MOST_TASK_COLUMNS):
        header, rows = ["system", *tasks], [[name, *(mean(name, task) for task in tasks)] for name in systems]
    else:
        header, rows = ["task", *systems], [[task, *(mean(name, task) for name in systems)] for task in tasks]
    return table(header, rows, _digits(block), f"{block_name(block)}: the mean on each task.")


def _standings(block: Block) -> Iterator[Part]:
    yield "\n".join([_top(block), *block_lacks(block)])
    yield _ranks(block)
    if len(block.tasks) > 1:
        yield "The mean on each task:"
        yield _each_task(block)


def _winners(blocks: list[Block]) -> str:
    """Of one metric in several places."""
    wins = Counter(block.clear_winner for block in blocks if block.clear_winner)
    start = f"{blocks[0].metric} is ranked {len(blocks):,} times, and"
    if not wins:
        return f"{start} no ranking has a clear winner."
    first = "is the clear winner" if blocks[0].higher_is_better is not None else "is clearly the highest"
    (name, times), *others = wins.most_common()
    said = listed([f"{name} {first} in {times}", *(f"{name} in {times}" for name, times in others)], 6)
    rest = len(blocks) - wins.total()
    return f"{start} {said}." + (f" There is no clear winner in {rest}." if rest else "")


def _leaders(analysis: Analysis) -> list[Part]:
    several_metrics, rows = len(of_first_metric(analysis)) < len(analysis.blocks), []
    for block in sorted(analysis.blocks, key=lambda block: block.metric != analysis.blocks[0].metric):
        best, digits = block.standings[0], _digits(block)
        verdict = f"{len(contenders(block))} could be first"
        if block.clear_winner or block.winner_p is None:
            verdict = "clearly first" if block.clear_winner else "no verdict"
        where = [block.metric if several_metrics else "", place(block, analysis)]
        rows.append([*where, best.system, f"{best.mean:.{digits}f}", show_interval(best.ci, digits), verdict])
    interval = f"{percent_level(analysis.design.request.alpha)} interval"
    return brief_table(
        ["metric", "on", "first", score_header(analysis.blocks[0]), interval, "verdict"],
        rows,
        "in their order",
    )


def _brief(analysis: Analysis) -> list[Part]:
    first, *alike = blocks = of_first_metric(analysis)
    lacks = first_sentences([sentence for block in analysis.blocks for sentence in block_lacks(block)])
    if alike:
        scope = first_sentences([f"This holds {block_scope(block)}." for block in blocks])
        return [
            reading(analysis),
            "\n".join(filter(None, [_winners(blocks), scope, lacks])),
            *_leaders(analysis),
        ]
    ranks = _ranks(first)
    others = list(dict.fromkeys(block.metric for block in analysis.blocks))[1:]
    return [
        reading(analysis),
        title(first),
        "\n".join(filter(None, [_top(first, names_peers=False), lacks])),
        *brief_table(ranks.header, ranks.rows, "the first in rank"),
        f"This is the first metric. Also ranked: {listed(others, 6)}." if others else "",
    ]


def _chart(analysis: Analysis) -> Chart:
    blocks, rows = of_first_metric(analysis), []
    for block in blocks:
        if len(blocks) > 1:
            rows.append(Row(place(block, analysis), kind="heading"))
        for standing in block.standings:
            look = "best" if standing.system == block.clear_winner else "mean"
            if standing.could_be_best and not block.clear_winner and len(block.standings) > 1:
                look = "tied"
            rows.append(Row(standing.system, [Mark(standing.mean, look)], standing.ci))
    axis = f"{metric_name(blocks[0])}, with its {percent_level(blocks[0].question.alpha)} interval"
    if len(rows) > MOST_DRAWN:
        axis += f" (the first {MOST_DRAWN} of {len(rows):,} rows)"
    return Chart(rows[:MOST_DRAWN], axis, "", {"best": "clearly first", "tied": "could be first"})


def leaderboard_view(analysis: Analysis) -> View:
    notes = []
    if any(len(block.standings) > 1 for block in analysis.blocks):
        notes.append(
            "rank: the range that tests of all pairs leave, with Holm's correction. Two systems can differ "
            "although their intervals overlap. The first system's interval allows for its having been picked."
        )
    brief = with_short_names(_brief(analysis), analysis)
    return View(every_block(analysis, _standings, notes), brief, chart=_chart(analysis))
