"""All that a report shows. Each part is a function that adds to the blocks of the one analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..design.axes import RATER_OF_ITEMS, SETTING, Axis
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
from .curves import learning_curves
from .evidence import Evidence, evidence
from .grid import add_cells, add_effects, is_grid
from .next_step import OpenQuestion, open_questions
from .notes import Note, Noted
from .overall import Overall, is_for_testing, overall
from .planning import add_needs, add_summaries
from .results import Analysis, Block
from .slices import Slicings, slices
from .survival import TEST_SET, Cell, survivals
from .tasks import add_tasks
from .texts import SetTexts, add_landmarks, texts_of
from .translation import Breakdown, breakdowns
from .tuning import Search, search
from .variance import confounding, shares

FEW_RUNS = 3


@dataclass(frozen=True)
class Overview:
    analysis: Analysis
    overall: Overall
    texts: dict[str, SetTexts]
    """By test set."""
    evidence: dict[Block, Evidence]
    slicings: Slicings
    open_questions: dict[Block, OpenQuestion]
    translations: list[Breakdown]
    search: Search | None

    @cached_property
    def blocks(self) -> list[Block]:
        """Those of the analysis, each after the one over all tasks that it is part of."""
        wholes = {task: whole for whole in self.overall.blocks for task in whole.tasks.values()}
        return list(dict.fromkeys(one for b in self.analysis.blocks for one in (wholes.get(b, b), b)))

    @cached_property
    def opening(self) -> Block | None:
        """The block that decided when to stop, or else the first on test data that can name a winner."""
        design = self.analysis.design
        in_no_order = design.everything.fixed and not design.request.metric  # as the metrics of logs are

        def unfit(block: Block) -> tuple[int, ...]:
            decides = any(result.decision for result in block.comparisons)
            breadth = len(block.tasks) if in_no_order else 0
            return (
                not decides,
                len(block.standings) < 2,
                block.descriptive,
                not is_for_testing(block),
                -breadth,
            )

        return min(self.blocks, key=unfit, default=None)


def _further_questions(design: Design) -> Iterator[Design]:
    """For each setting that a block holds at one level, the design of a `compare --depends-on` of its own."""
    request, scores = design.request, design.everything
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


def _add_further_dependences(analysis: Analysis) -> None:
    if not analysis.comparisons or analysis.design.votes or analysis.design.human:
        return
    try:
        for design in _further_questions(analysis.design):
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
    if design.votes or design.human:
        return
    if design.rater and design.axis(RATER_OF_ITEMS):
        names = list(dict.fromkeys([*names, design.rater]))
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


def _add_survivals_over_tasks(analysis: Analysis) -> None:
    """Each task is a condition, as a test set is."""
    tasks = [task for block in analysis.blocks for task in block.tasks.values()]
    apart = Analysis(tasks[0].design, tasks)
    add_cells(apart)
    _add_survivals(apart)
    for block in analysis.blocks:
        block.survivals = next(iter(block.tasks.values())).survivals


def _add_to_overall(whole: Analysis) -> None:
    """What is said of a metric on all its test sets is the same as for each of them."""
    for add in (add_summaries, add_needs, _add_ranking, add_cells):
        add(whole)
    for block in whole.blocks:
        block.survivals = next(iter(block.tasks.values())).survivals


def _add_curves(analysis: Analysis) -> None:
    """With the leads over the baseline; or, where nobody chose one, those of the best system."""
    for block in analysis.blocks:
        asked = block.comparisons if analysis.design.has_baseline else block.pairs
        shown = asked if analysis.design.has_baseline else block.rivals_of(block.standings[0].system)
        family = max([len(asked), *(pair.family for pair in asked)])
        block.curves = learning_curves(block.panel, block.samples, shown, family)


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
        for add in (add_summaries, add_tasks, add_needs, _add_ranking, add_cells, _add_further_dependences):
            add(analysis)
        if design.over:
            _add_survivals_over_tasks(analysis)
        else:
            _add_survivals(analysis)
        add_landmarks(of_text, texts, study)
        over_tasks = overall(scores, analysis)
        if over_tasks.analysis:
            _add_to_overall(over_tasks.analysis)
        items: dict[Block, Evidence] = {}
        slicings: Slicings = {}
        questions: dict[Block, OpenQuestion] = {}
        for part in filter(None, [analysis, over_tasks.analysis]):
            if is_grid(part.design):
                add_effects(part)
            _add_curves(part)
            items |= evidence(part.blocks, texts)
            slicings |= slices(part, texts)
            questions |= open_questions(part)
        return Overview(
            analysis,
            over_tasks,
            texts,
            items,
            slicings,
            questions,
            breakdowns(of_text, texts),
            search(design, analysis.blocks, study),
        )
