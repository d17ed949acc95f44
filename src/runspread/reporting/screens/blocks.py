"""What the views of an analysis share: the frame around its blocks, and the table of a brief view."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...analysis.results import Analysis, Block
from ...stats.samples import Sample
from ..names import listed, short_names
from ..views import Part, table
from ..words.reading import reading

Rows = Sequence[Sequence[str]]

MOST_ROWS = 15
"""Of a brief view's table."""
MOST_DRAWN = 60
"""Rows of a chart."""
_MOST_SENTENCES = 4


def title(block: Block) -> str:
    parts = [block.panel.metric_name, block.test_set and f"test set {block.test_set}"]
    return ", ".join(filter(None, [*parts, *(f"{name}={level}" for name, level in block.levels.items())]))


def place(block: Block, analysis: Analysis) -> str:
    """Its test set and levels, as far as they tell it from the other blocks."""
    first, others = analysis.blocks[0], analysis.blocks[1:]
    test_set = block.test_set if any(other.test_set != first.test_set for other in [block, *others]) else None
    return ", ".join(filter(None, [test_set, *block.levels.values()]))


def score_header(block: Block) -> str:
    return "strength" if block.design.votes else "mean"


def amounts(samples: Sequence[Sample]) -> dict[str, list[int | None]]:
    """The column that says what each score rests on: votes, or runs. Fixed systems of one run need none."""
    if any(sample.votes for sample in samples):
        return {"votes": [sample.votes.count if sample.votes else None for sample in samples]}
    if all(sample.constant for sample in samples):
        return {}
    return {"runs": [len(sample.runs) for sample in samples]}


def of_first_metric(analysis: Analysis) -> list[Block]:
    """A headline rests on these. One that picked among the metrics would find differences by luck."""
    return [block for block in analysis.blocks if block.metric == analysis.blocks[0].metric]


def _last_notes(analysis: Analysis) -> Iterator[str]:
    if analysis.design.votes:
        yield "strength: Bradley and Terry's, in log-odds with a mean of zero."
    for signature in dict.fromkeys(block.signature for block in analysis.blocks if block.signature):
        yield f"Signature: {signature}"
    if any(block.higher_is_better is None and not block.descriptive for block in analysis.blocks):
        yield "To have a system called better, give --higher-is-better or --lower-is-better."


def every_block(analysis: Analysis, show: Callable[[Block], Iterator[Part]], notes: list[str]) -> list[Part]:
    parts: list[Part] = [reading(analysis)]
    for block in analysis.blocks:
        if shown := list(show(block)):
            parts += [title(block), *shown]
    return [*parts, "\n".join([*notes, *_last_notes(analysis)])]


def first_sentences(sentences: Sequence[str]) -> str:
    """Each once, and only the first few."""
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) > _MOST_SENTENCES:
        distinct[_MOST_SENTENCES - 1 :] = [
            f"{len(distinct) - _MOST_SENTENCES + 1:,} more such notes are in the full results."
        ]
    return "\n".join(distinct)


def without_empty_columns(header: Sequence[str], rows: Rows) -> tuple[list[str], Rows]:
    kept = [n for n in range(len(header)) if any(row[n] not in ("", "-") for row in rows)]
    return [header[n] for n in kept], [[row[n] for n in kept] for row in rows]


def brief_table(header: Sequence[str], rows: Rows, which: str) -> list[Part]:
    """The first rows. `which` says how they were chosen."""
    if not rows:
        return []
    rest = f"These are {MOST_ROWS} of {len(rows):,} rows, {which}." if len(rows) > MOST_ROWS else ""
    return [table(*without_empty_columns(header, rows[:MOST_ROWS])), rest]


def with_short_names(parts: list[Part], analysis: Analysis) -> list[Part]:
    """Systems of several factors are called as on the page: a list of their full names is unreadable."""
    design = analysis.design
    names = short_names(design) if len(design.system) > 1 else {}
    names = {name: short for name, short in names.items() if name != short}
    if not names:
        return parts
    any_name = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

    def shortened(part: Part) -> Part:
        if isinstance(part, str):
            return any_name.sub(lambda found: names[found[0]], part)
        return replace(part, rows=[[names.get(cell, cell) for cell in row] for row in part.rows])

    return [*map(shortened, parts), f"A system's name gives its {listed(design.system, 8)}."]
