"""The scores of one metric, cell by cell: each with its row of the table and its item."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..metrics import Metric
from ..stats.arrays import pseudo_values
from ..stats.items import ItemSet
from ..stats.levels import Levels, combine, first_rows
from ..tables.rows import codes_of, split, varies_within
from ..tables.scores import Scores, Segments
from ..tables.statistics import parse_stats
from ..tables.table import Table
from ..text.vocabulary import plain_header
from .axes import DOCUMENT, TASK
from .design import Design

_ACCURACY = re.compile(r"(?:^|[\W_])(?:acc|accuracy|match|em|correct|f1)(?:$|[\W_])")
_FEW_VALUES = 7  # as on a rating scale

MetricOfRow = Callable[[int], Metric | None]


class CorpusScores(NamedTuple):
    """One evaluation by a corpus metric."""

    cells: np.ndarray
    segments: Segments
    metric: Metric | None


def additive_scores(segments: Segments, metric: Metric | None) -> np.ndarray:
    """Sentence scores whose mean is the corpus score, where the statistics allow that."""
    if segments.stats is None or metric is None:
        return segments.scores
    try:
        return pseudo_values(segments.stats, metric.from_stats)
    except (ValueError, IndexError):
        raise InputError(
            f"The stored statistics do not fit the metric '{metric.name}'. Score the outputs again."
        ) from None


@dataclass(frozen=True, eq=False)
class Cells:
    rows: np.ndarray
    items: np.ndarray | None
    """None where the scores are of whole runs."""
    values: np.ndarray
    item_set: ItemSet
    corpora: list[CorpusScores] = field(default_factory=list)
    totals: bool = False
    """Whether these are a harness's totals, each with its reported standard error."""
    mismatched: bool = False
    """Whether items' scores are stored, and cannot be used since they do not add up to the totals."""

    def regrouped(self, chosen: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The values of some evaluations' cells, with each group of items as a corpus of its own."""
        assert self.items is not None
        values, wanted = self.values.copy(), set(self.rows[chosen].tolist())
        for cells, (scores, stats, *_), metric in self.corpora:
            if self.rows[cells[0]] in wanted and stats is not None:
                codes = groups[self.items[cells]]
                for inside in (codes == code for code in np.unique(codes[codes >= 0])):
                    values[cells[inside]] = additive_scores(Segments(scores[inside], stats[inside]), metric)
        return values[chosen]


def item_columns(table: Table, design: Design) -> list[str]:
    """An item's id counts within its task, and within its document if several have that id."""
    columns = list(dict.fromkeys(filter(None, [design.over, design.item])))
    if design.document and varies_within(table, design.document, columns):
        columns.append(design.document)
    return columns


def _scale(values: np.ndarray, name: str, has_items: bool) -> tuple[float | None, int | None]:
    """The top of an accuracy's scale, and the number of different scores if they are few."""
    if not len(values):
        return None, None
    distinct = set(pd.unique(values[:500].round(6)))
    if len(distinct) <= _FEW_VALUES:
        distinct = set(pd.unique(values.round(6)))
    low, high = round(values.min(), 6), round(values.max(), 6)
    top = 1.0 if high <= 1 else 100.0
    if has_items and distinct <= {0, top}:
        return top, 2
    is_accuracy = _ACCURACY.search(plain_header(name)) or (has_items and (low, high) == (0, top))
    are_few = has_items and len(distinct) <= min(_FEW_VALUES, len(values) / 8)
    return top if is_accuracy and low >= 0 and high <= top else None, max(
        len(distinct), 3
    ) if are_few else None


def _new_tasks(design: Design) -> bool:
    tasks = design.axis(TASK)
    return tasks is not None and tasks.sampled


def _evaluations(scores: Scores, rows: np.ndarray, metric: MetricOfRow) -> list[tuple[np.ndarray, Segments]]:
    """Additive item scores for each row, if every one has them and they add up to its score."""
    assert scores.segments is not None
    stored = list(filter(None, (scores.segments(scores.table.frame.index[row]) for row in rows.tolist())))
    if len(stored) < len(rows):
        return []
    values = [
        additive_scores(segments, metric(row)) for row, segments in zip(rows.tolist(), stored, strict=True)
    ]
    totals = scores.table.numbers("score")[rows]
    add_up = np.allclose([own.mean() for own in values], totals, rtol=1e-6, atol=1e-6)
    return list(zip(values, stored, strict=True)) if add_up else []


def _codes_of_ids(ids: list[np.ndarray]) -> np.ndarray:
    """Many evaluations may share one array of ids, which is then coded once."""
    distinct = {id(array): array for array in ids}
    codes = pd.factorize(np.concatenate(list(distinct.values())))[0]
    ends = np.cumsum([len(array) for array in distinct.values()])
    by_array = dict(zip(distinct, np.split(codes, ends[:-1]), strict=True))
    return np.concatenate([by_array[id(array)] for array in ids])


def _places(table: Table, evaluations: list[Segments], task: np.ndarray, in_folds: bool) -> np.ndarray:
    """A code for each item of each evaluation, in their order: by its id within its task, or by its place."""
    lengths = np.array([len(segments.scores) for segments in evaluations])
    ids = [segments.ids for segments in evaluations if segments.ids is not None]
    if len(ids) == len(evaluations):
        within = _codes_of_ids(ids)
    elif in_folds or (lengths == lengths[first_rows(task)][task]).all():
        within = np.concatenate([np.arange(length) for length in lengths])
    else:
        raise InputError(
            f"{table.name}: the outputs differ in their number of sentences. They must be equal."
        )
    return combine([np.repeat(task, lengths), within])


def _documents_of(scores: Scores, test_set: str, segments: Segments) -> np.ndarray | None:
    """A number for the document of each of an evaluation's items."""
    if segments.texts is not None:  # a log's items come in any order
        return segments.documents
    by_line = scores.documents(test_set) or []
    return pd.factorize(np.array(by_line, dtype=object))[0] if len(by_line) == len(segments.scores) else None


def _own_documents(
    scores: Scores, sets: Levels, evaluations: list[Segments], items: np.ndarray
) -> np.ndarray | None:
    """Beside a test set that has documents, each item of one that has none is a document."""
    labels = [
        _documents_of(scores, sets.names[code], segments)
        for code, segments in zip(sets.codes, evaluations, strict=True)
    ]
    if all(numbers is None for numbers in labels):
        return None
    lengths = [len(segments.scores) for segments in evaluations]
    within = [
        own_items if numbers is None else numbers
        for numbers, own_items in zip(labels, np.split(items, np.cumsum(lengths)[:-1]), strict=True)
    ]
    documents = combine([np.repeat(sets.codes, lengths), pd.factorize(np.concatenate(within))[0]])
    return pd.factorize(documents[first_rows(items)])[0]


def _of_evaluations(scores: Scores, design: Design, name: str, metric: MetricOfRow) -> Cells | None:
    """For a study, a pattern or logs, whose rows are whole evaluations."""
    table = scores.table
    rows = np.flatnonzero(~np.isnan(table.numbers(design.columns.score)))
    if not (evaluations := _evaluations(scores, rows, metric)):
        return None
    task = table.levels(design.over).take(rows).codes if design.over else np.zeros(len(rows), dtype=np.intp)
    items = _places(table, [segments for _, segments in evaluations], task, bool(design.folds))
    lengths, count = np.array([len(values) for values, _ in evaluations]), int(items.max()) + 1
    documents, axis, test_set = None, design.axis(DOCUMENT), design.columns.test_set
    if axis and axis.labels:
        if len(axis.labels) != count:
            raise InputError(
                f"{axis.file} has {len(axis.labels):,} labels for {count:,} items. Give one for each."
            )
        documents = pd.factorize(np.array(axis.labels, dtype=object))[0]
    elif axis:
        sets = table.levels(test_set).take(rows) if test_set else Levels(np.zeros(len(rows), np.intp), [""])
        documents = _own_documents(scores, sets, [segments for _, segments in evaluations], items)
    values = np.concatenate([values for values, _ in evaluations])
    tasks = np.repeat(task, lengths)[first_rows(items)] if design.over else None
    corpora = [
        CorpusScores(np.arange(end - len(segments.scores), end), segments, metric(row))
        for row, end, (_, segments) in zip(rows.tolist(), np.cumsum(lengths), evaluations, strict=True)
        if segments.stats is not None
    ]
    item_set = ItemSet(count, documents, tasks, _new_tasks(design), *_scale(values, name, True))
    return Cells(np.repeat(rows, lengths), items, values, item_set, corpora)


def _documents(table: Table, design: Design, first: np.ndarray) -> np.ndarray | None:
    """Where the items' ids start again in each task, so do the documents'."""
    if not design.document or design.document == design.item:
        return None
    if design.over and design.item and varies_within(table, design.over, [design.item]):
        return codes_of(table, [design.over, design.document])[first]
    return table.levels(design.document).codes[first]


def cells_of(scores: Scores, design: Design, name: str, metric: MetricOfRow) -> Cells:
    """`metric` gives a row's metric, which is called `name`. Tasks with one score each are items."""
    if scores.segments is not None and (cells := _of_evaluations(scores, design, name, metric)):
        return cells
    table, numbers = scores.table, scores.table.numbers(design.columns.score)
    rows = np.flatnonzero(~np.isnan(numbers))
    values = numbers[rows]
    if not (design.item or design.over):
        stored = scores.segments and any(map(scores.segments, table.frame.index[rows]))
        item_set = ItemSet(top=_scale(values, name, False)[0])
        return Cells(
            rows,
            None,
            values,
            item_set,
            totals=scores.fixed,
            mismatched=bool(stored and not design.columns.stderr),
        )
    corpora = []
    # A table from `score --per-sentence` has statistics, and so can be tested as a corpus metric.
    if design.item and design.columns.stats and metric(0) is not None:
        text = table.levels(design.columns.stats).text()[rows]
        evaluation = [*design.system, *design.run, *design.averaged_over, *filter(None, [design.over])]
        for _, own in split(table.take(rows), evaluation):
            segments = Segments(values[own], parse_stats(text[own].tolist(), table.name))
            corpora.append(CorpusScores(own, segments, metric(int(rows[own[0]]))))
            values[own] = additive_scores(segments, corpora[-1].metric)
    items = codes_of(table, item_columns(table, design))
    first = first_rows(items)
    tasks = table.levels(design.over).codes[first] if design.over else None
    scale = _scale(values, name, bool(design.item))
    item_set = ItemSet(len(first), _documents(table, design, first), tasks, _new_tasks(design), *scale)
    return Cells(rows, items[rows], values, item_set, corpora, totals=scores.fixed and not item_set.new_tasks)
