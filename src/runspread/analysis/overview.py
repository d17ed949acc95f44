"""All that a report shows. Each part is a function that adds to the blocks of the one analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..design.axes import SETTING, Axis
from ..design.conditions import with_conditions
from ..design.design import Design
from ..design.plain import Factors
from ..design.request import Request
from ..design.resolver import resolve
from ..errors import InputError, quietly
from ..store.study import StoredStudy
from ..tables.rows import codes_of, split, varies_within
from ..tables.scores import Scores
from .core import analyse
from .evidence import Evidence, evidence
from .grid import add_cells, add_effects, is_grid
from .notes import Note, Noted
from .planning import add_needs, add_summaries
from .results import Analysis, Block
from .survival import TEST_SET, Cell, survivals
from .texts import SetTexts, add_landmarks, texts_of
from .translation import Breakdown, breakdowns
from .tuning import Search, search
from .variance import confounding, shares

FEW_RUNS = 3


@dataclass(frozen=True)
class Overview:
    analysis: Analysis
    texts: dict[str, SetTexts]
    """By test set."""
    evidence: dict[Block, Evidence]
    translations: list[Breakdown]
    search: Search | None


def _further_questions(analysis: Analysis) -> Iterator[Design]:
    """What nobody asked, each as the design of a `compare --depends-on` of its own."""
    design = analysis.design
    request, scores = design.request, design.everything
    if not request.depends_on:
        has_items = any(block.panel.cells.items is not None for block in analysis.blocks)
        has_text = design.columns.source or any(scores.sentences(b.test_set or "") for b in analysis.blocks)
        if design.properties or (has_items and has_text):
            yield replace(design, request=replace(request, depends_on=design.properties or ["length"]))
    taken = design.system[:1] if design.is_study else [*design.system, *design.seeds]
    for setting in [*design.conditions, *design.conditions_apart]:
        if setting in (*taken, *scores.table.found(request.depends_on)) or len(design.levels(setting)) < 2:
            continue
        asked = replace(request, depends_on=[setting])
        if design.is_study:  # its first methodological factor then names the system
            baseline = design.baseline_levels.get(design.system[0]) or None
            yield resolve(scores, replace(asked, system=design.system[:1], run=design.run, baseline=baseline))
        elif setting in design.conditions_apart:
            by = [column for column in design.by if column != setting]
            axes = (*design.axes, Axis(SETTING, (setting,), sampled=False))
            yield replace(design, request=asked, by=by, axes=axes)
        else:
            yield replace(design, request=asked)


def _add_further_dependences(analysis: Analysis) -> None:
    if not analysis.comparisons:
        return
    try:
        for design in _further_questions(analysis):
            for other in analyse(design, against_baseline=True).blocks:
                for block in analysis.blocks_within(other.panel.levels):
                    block.dependences += [found for found in other.dependences if found.trend.levels]
                    block.why_empty |= other.why_empty
    except InputError as error:
        for block in analysis.blocks:
            block.why_empty["depends"] = str(error)


def _add_ranking(analysis: Analysis) -> None:
    """A condition that has blocks of its own, unasked, is ranked with the other factors."""
    design, names = analysis.design, analysis.design.factors
    table = design.everything.table
    table = table.take(~np.isnan(table.numbers(design.columns.score)))
    if design.folds:  # a fold's number means nothing in another repetition, and a run may just name the fold
        spare = [c for c in design.run if not varies_within(table, c, [*design.system, *design.folds])]
        names = [name for name in names if name == design.folds[0] or name not in spare]
        table = table.assign({design.folds[0]: codes_of(table, design.folds)})
    for levels, rows in split(
        table, [column for column in design.apart if column not in design.conditions_apart]
    ):
        blocks = analysis.blocks_within(levels)
        factors = Factors(
            table.take(rows), design.columns, names, design.classes, design.is_study, design.item, design.over
        )
        try:
            ranking, why_empty = shares(factors) if blocks else [], {}
        except InputError as error:
            ranking, why_empty = [], {"variance": str(error)}
        for block in blocks:
            block.ranking = ranking
            block.why_empty |= why_empty
    analysis.notes.extend(confounding(entry for block in analysis.blocks for entry in block.ranking))


def _add_survivals(analysis: Analysis) -> None:
    """Against the baseline; or, where that is merely the table's first system, against the best."""
    design = analysis.design
    by_metric: dict[str, list[Block]] = {}
    for block in analysis.blocks:
        by_metric.setdefault(block.metric, []).append(block)
    for blocks in by_metric.values():
        against = design.levels_of(design.baseline if design.has_baseline else blocks[0].standings[0].system)
        cells = [
            Cell({TEST_SET: block.test_set or "", **block.levels, **cell.levels}, cell.sample)
            for block in blocks
            for cell in block.cells
        ]
        baselines = {name: against.get(name) or None for name in design.contrasted}
        found = survivals(cells, baselines, blocks[0].question)
        for block in blocks:
            block.survivals = found


def _few_runs(analysis: Analysis) -> Iterator[Note]:
    samples = (sample for block in analysis.blocks for sample in block.samples.values())
    few = {
        sample.name: len(sample.runs)
        for sample in samples
        if len(sample.runs) < FEW_RUNS and not sample.fixed
    }
    if few:
        yield Note(Noted.FEW_RUNS, tuple(few), tuple(few.values()))


def overview(scores: Scores, request: Request, study: StoredStudy) -> Overview:
    design = with_conditions(resolve(scores, request))
    analysis = analyse(design, against_baseline=True, all_pairs=True)
    analysis.notes.extend(_few_runs(analysis))
    texts = texts_of(scores, study, request.test_set, analysis.notes)
    of_text = [block for block in analysis.blocks if not (block.known and block.known.of_labels)]
    with quietly():  # each part reads the same input again
        for add in (
            add_summaries,
            add_needs,
            _add_ranking,
            add_cells,
            _add_survivals,
            _add_further_dependences,
        ):
            add(analysis)
        if is_grid(design):
            add_effects(analysis)
        add_landmarks(of_text, texts, study)
        items = {
            block: evidence(block, texts.get(block.test_set or ""))
            for block in analysis.blocks
            if block.pairs
        }
        return Overview(
            analysis,
            texts,
            {block: found for block, found in items.items() if found},
            breakdowns(of_text, texts),
            search(design, analysis.blocks, study),
        )
