"""The one way from a design to its results: a block for each metric and test set, and the pairs in it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..design.design import Design
from ..design.panels import Panel, panels
from ..stats.odd_runs import far_below, repeated_runs
from ..stats.pairs import Question
from ..stats.samples import Sample
from .baseline import add_comparisons, decide_to_stop
from .families import correct
from .notes import Note, Noted, missing_scores
from .results import Analysis, Block
from .standings import add_pairs, add_standings, keep_those_with_common_items


def _decides(design: Design, panel: Panel) -> bool:
    stopping = design.everything.stopping
    return not stopping or (panel.metric_name, panel.test_set) == (
        stopping["rule"]["metric"],
        stopping["rule"]["test_set"],
    )


def _question(design: Design, panel: Panel) -> Question:
    request, stopping = design.request, design.everything.stopping
    margin, budget = request.margin, request.max_runs
    if stopping:
        budget = len(stopping["rule"]["seeds"])
        margin = margin or (stopping["rule"]["margin"] if _decides(design, panel) else None)
    return Question(
        new_items=request.claim != "test-set",
        item_only=request.test == "item-only",
        paired=request.paired,
        sign=panel.direction.sign,
        alpha=request.alpha,
        margin=margin,
        max_runs=budget,
    )


def _block(design: Design, panel: Panel) -> Block:
    block = Block(panel, _question(design, panel), panel.samples, _decides(design, panel))
    block.absent = [name for name in design.systems if name not in block.samples and name != "(none)"]
    return block


def _take_single_runs_as_fixed(block: Block) -> None:
    """A ranking of one output each is a ranking of those models. Not so where the input shows trainings."""
    single = [sample for sample in block.samples.values() if sample.unreplicated]
    lost_runs = any(s.losses.failed or s.losses.copies or s.losses.collapsed for s in single)
    if (
        single
        and not (lost_runs or block.design.shows_trainings)
        and all(s.fixed or s.unreplicated for s in block.samples.values())
    ):
        block.samples = {name: replace(sample, fixed=True) for name, sample in block.samples.items()}
        block.taken_as_fixed = True


def _odd_runs(sample: Sample, sign: int) -> Iterator[Note]:
    if repeated := repeated_runs(sample):
        yield Note(Noted.SAME_SCORES, tuple(sample.runs[run] for run in repeated), about=sample.name)
    if low := far_below(sample, sign):
        scores = sign * sample.scores
        between = sign * (scores[low].max() + np.delete(scores, low).min()) / 2
        names = tuple(sample.runs[run] for run in low)
        yield Note(Noted.FAR_BELOW, names, (*sample.scores[low].tolist(), between), sample.name)


def _said_once(blocks: list[Block]) -> list[Note]:
    """The notes on odd runs. Where runs collapsed on several test sets, no one limit would fit them all."""
    found = [
        (note, block)
        for block in blocks
        for sample in block.samples.values()
        for note in _odd_runs(sample, block.question.sign)
    ]
    low = [(note, block) for note, block in found if note.kind is Noted.FAR_BELOW]
    places = list(dict.fromkeys(", ".join(block.panel.levels.values()) for _, block in low))
    if len(places) < 2:
        return [note for note, _ in found]
    systems = ", ".join(dict.fromkeys(note.about for note, _ in low))
    others = [note for note, _ in found if note.kind is not Noted.FAR_BELOW]
    return [*others, Note(Noted.FAR_BELOW_OFTEN, tuple(places), about=systems)]


def _notes(design: Design, blocks: list[Block]) -> Iterator[Note]:
    if design.request.test == "item-only":
        yield Note(Noted.ITEM_ONLY)
    if design.compared.is_table:
        yield from missing_scores(design.compared.table, design.columns.score)
    absences = [name for block in blocks for name in block.absent]
    if absences:
        names = tuple(dict.fromkeys(absences))
        yield Note(Noted.NOT_COMPARED, names, (sum(bool(block.absent) for block in blocks), len(blocks)))
    if any(block.taken_as_fixed for block in blocks):
        yield Note(Noted.TAKEN_AS_FIXED)
    for block in blocks:
        if block.panel.cells.mismatched:
            yield Note(Noted.NO_ITEM_SCORES, about=block.metric)
    yield from _said_once(blocks)


def analyse(design: Design, *, against_baseline: bool = False, all_pairs: bool = False) -> Analysis:
    """Each system's samples, and the pairs that are asked for, with their p corrected."""
    blocks = [_block(design, panel) for panel in panels(design)]
    for block in blocks if all_pairs else ():
        keep_those_with_common_items(block)
        if not design.has_baseline:
            _take_single_runs_as_fixed(block)
    analysis = Analysis(design, [block for block in blocks if block.samples], list(_notes(design, blocks)))
    analysis.empty_blocks.extend(block for block in blocks if not block.samples)
    for block in analysis.blocks:
        if against_baseline:
            add_comparisons(block)
        if all_pairs:
            add_pairs(block)
    correct(analysis)
    for block in analysis.blocks:
        decide_to_stop(block)
        if all_pairs:
            add_standings(block)
    return analysis
