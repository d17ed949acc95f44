"""The scores of one metric, cell by cell: each with its row of the table and its item."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..metrics import Metric
from ..stats.levels import Levels, combine, first_rows
from ..stats.samples import Layout
from .load import split, varies_within
from .roles import Roles, system_label
from .scores import Scores, Segments, additive_scores, parse_stats
from .table import Table, fold

_ACCURACY = re.compile(r"(?:^|[\W_])(?:acc|accuracy|match|em|correct|f1)(?:$|[\W_])")
_FEW_VALUES = 7  # as on a rating scale


@dataclass(frozen=True, eq=False)
class Cells:
    rows: np.ndarray
    items: np.ndarray | None
    """None where the scores are of whole runs."""
    values: np.ndarray
    layout: Layout
    width: int = 1
    corpora: list[tuple[np.ndarray, Segments, Metric | None]] = field(default_factory=list)
    """For a corpus metric: the cells of each evaluation, with their statistics."""
    totals: bool = False
    """Whether these are a harness's totals, each with its reported standard error."""

    def regrouped(self, own: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The values of some evaluations' cells, with each group of items as a corpus of its own."""
        assert self.items is not None
        values = self.values.copy()
        for cells, (scores, stats, _), metric in self.corpora:
            if own[cells[0]] and stats is not None:
                codes = groups[self.items[cells]]
                for chosen in (codes == code for code in np.unique(codes[codes >= 0])):
                    values[cells[chosen]] = additive_scores(Segments(scores[chosen], stats[chosen]), metric)
        return values[own]


def means(codes: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(codes[present], values[present], size) / np.bincount(
            codes[present], minlength=size
        )


def run_levels(table: Table, roles: Roles) -> Levels:
    if roles.run:
        codes = combine([table.levels(column).codes for column in roles.run])
        first = first_rows(codes)
        levels = zip(*(table.levels(column).text()[first] for column in roles.run), strict=True)
        return Levels(codes, [system_label(dict(zip(roles.run, own, strict=True))) for own in levels])
    return Levels(np.zeros(len(table), dtype=np.intp), ["1"])


def item_columns(table: Table, roles: Roles) -> list[str]:
    """An item's id counts within its task, and within its document if several have that id."""
    columns = list(dict.fromkeys(filter(None, [roles.over, roles.item])))
    if roles.document and varies_within(table, roles.document, columns):
        columns.append(roles.document)
    return columns


def item_codes(table: Table, roles: Roles) -> np.ndarray:
    return combine([table.levels(column).codes for column in item_columns(table, roles)])


def _scale(values: np.ndarray, name: str, has_items: bool) -> tuple[float | None, int | None]:
    """The top of an accuracy's scale, and the number of different scores if they are few."""
    if not len(values):
        return None, None
    distinct = set(pd.unique(values[:500].round(6)))
    if len(distinct) <= _FEW_VALUES:
        distinct = set(pd.unique(values.round(6)))
    few = len(distinct) if has_items and len(distinct) <= min(_FEW_VALUES, len(values) / 8) else None
    low, high = round(values.min(), 6), round(values.max(), 6)
    top = 1.0 if high <= 1 else 100.0
    if has_items and distinct <= {0, top}:
        return top, 2
    bounded = (
        low >= 0 and high <= top and (_ACCURACY.search(fold(name)) or (has_items and (low, high) == (0, top)))
    )
    return top if bounded else None, few and max(few, 3)


def _from_evaluations(
    source: Scores, rows: np.ndarray, name: str, metric: Callable[[int], Metric | None]
) -> list[tuple[np.ndarray, Segments]]:
    """Additive item scores for each evaluation, if every one has them."""
    assert source.segments is not None
    stored = list(filter(None, (source.segments(source.table.frame.index[row]) for row in rows.tolist())))
    if len(stored) == len(rows):
        values = [additive_scores(own, metric(row)) for row, own in zip(rows.tolist(), stored, strict=True)]
        totals = source.table.numbers("score")[rows]
        if np.allclose([own.mean() for own in values], totals, rtol=1e-6, atol=1e-6):
            return list(zip(values, stored, strict=True))
    if stored and not source.table.find("stderr"):  # logs have said which of them lack items
        warn(
            f"{name}: the stored sentence scores do not add up to the corpus scores, so only the runs are "
            "tested, and the claim is about this test set."
        )
    return []


def _places(table: Table, found: list[Segments], task: np.ndarray, in_folds: bool) -> np.ndarray:
    """A code for each item of each evaluation, in their order: by its id within its task, or by its place."""
    lengths = np.array([len(own.scores) for own in found])
    named = [own.ids for own in found if own.ids is not None]
    if len(named) == len(found):
        within = pd.factorize(np.concatenate(named))[0]
    elif in_folds or (lengths == lengths[first_rows(task)][task]).all():
        within = np.concatenate([np.arange(length) for length in lengths])
    else:
        raise InputError(
            f"{table.name}: the outputs differ in their number of sentences. They must be equal."
        )
    return combine([np.repeat(task, lengths), within])


def _own_documents(
    source: Scores, rows: np.ndarray, lengths: np.ndarray, items: np.ndarray
) -> np.ndarray | None:
    """Beside a test set that has documents, each line of one that has none is a document."""
    column = source.table.find("test_set")
    sets = source.table.levels(column).take(rows) if column else Levels(np.zeros(len(rows), np.intp), [""])
    labels = [source.documents(sets.names[code]) or [] for code in sets.codes]
    if not any(len(own) == length for own, length in zip(labels, lengths, strict=True)):
        return None
    within = [
        pd.factorize(np.array(own, dtype=object))[0] if len(own) == length else np.arange(length)
        for own, length in zip(labels, lengths, strict=True)
    ]
    return pd.factorize(combine([np.repeat(sets.codes, lengths), np.concatenate(within)])[first_rows(items)])[
        0
    ]


def _of_outputs(
    source: Scores, roles: Roles, name: str, metric: Callable[[int], Metric | None]
) -> Cells | None:
    """For a study, a pattern or logs, whose rows are whole evaluations."""
    table = source.table
    rows = np.flatnonzero(~np.isnan(table.numbers(roles.score)))
    if not (found := _from_evaluations(source, rows, name, metric)):
        return None
    task = table.levels(roles.over).take(rows).codes if roles.over else np.zeros(len(rows), dtype=np.intp)
    items = _places(table, [own for _, own in found], task, bool(roles.folds))
    lengths, width, documents = np.array([len(own) for own, _ in found]), int(items.max()) + 1, None
    if roles.document_labels:
        file, labels = roles.document_labels
        if len(labels) != width:
            raise InputError(f"{file} has {len(labels):,} labels for {width:,} items. Give one for each.")
        documents = pd.factorize(np.array(labels, dtype=object))[0]
    elif roles.own_documents:
        documents = _own_documents(source, rows, lengths, items)
    values = np.concatenate([own for own, _ in found])
    tasks = np.repeat(task, lengths)[first_rows(items)] if roles.over else None
    return Cells(
        np.repeat(rows, lengths),
        items,
        values,
        Layout(documents, tasks, roles.new_tasks, *_scale(values, name, True)),
        width,
        [
            (np.arange(end - len(own), end), segments, metric(row))
            for row, end, (own, segments) in zip(rows.tolist(), np.cumsum(lengths), found, strict=True)
            if segments.stats is not None
        ],
    )


def _documents(table: Table, roles: Roles, first: np.ndarray) -> np.ndarray | None:
    """Where the items' ids start again in each task, so do the documents'."""
    if not roles.document or roles.document == roles.item:
        return None
    restart = roles.over and roles.item and varies_within(table, roles.over, [roles.item])
    columns = [roles.over, roles.document] if restart and roles.over else [roles.document]
    return combine([table.levels(column).codes for column in columns])[first]


def cells_of(source: Scores, roles: Roles, name: str, metric: Callable[[int], Metric | None]) -> Cells:
    """``metric`` gives a row's metric, which is called ``name``. Tasks with one score each are items."""
    if source.segments is not None and (found := _of_outputs(source, roles, name, metric)):
        return found
    table, scores = source.table, source.table.numbers(roles.score)
    rows = np.flatnonzero(~np.isnan(scores))
    values = scores[rows]
    if not (roles.item or roles.over):
        return Cells(rows, None, values, Layout(top=_scale(values, name, False)[0]), totals=source.fixed)
    corpora = []
    # A table from `score --per-sentence` has statistics, and so can be tested as a corpus metric.
    if roles.item and (column := table.find("stats")) and metric(0) is not None:
        text = table.levels(column).text()[rows]
        for _, cells in split(table.take(rows), [*roles.system, *roles.run, *filter(None, [roles.over])]):
            segments = Segments(values[cells], parse_stats(text[cells].tolist(), table.name))
            corpora.append((cells, segments, metric(int(rows[cells[0]]))))
            values[cells] = additive_scores(*corpora[-1][1:])
    items = item_codes(table, roles)
    first = first_rows(items)
    tasks = table.levels(roles.over).codes[first] if roles.over else None
    layout = Layout(
        _documents(table, roles, first), tasks, roles.new_tasks, *_scale(values, name, bool(roles.item))
    )
    return Cells(
        rows, items[rows], values, layout, len(first), corpora, totals=source.fixed and not roles.new_tasks
    )
