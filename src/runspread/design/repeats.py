"""Several answers to one item, as one score for it: pass@K (Chen et al. 2021) or pass^K (Yao et al. 2024)."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer
from ..stats.levels import first_rows
from ..tables.rows import codes_of, positions_by_code
from ..tables.scores import Segments
from ..tables.table import Table
from .accounting import number_rows
from .axes import ANSWER, ITEM, SEED, STEP
from .draft import Draft
from .headers import kind_of

_NAME = re.compile(r"pass([@^])(\d+)", re.IGNORECASE)
_PROBLEMS = ("task_id", "problem", "question", "prompt_id", "id", "idx", "index", "doc_id")


class Pass(NamedTuple):
    name: str
    k: int
    needs_all: bool

    def chance(self, right: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """That any, or all, of k answers drawn without replacement are right."""
        wanted, all_wanted = right if self.needs_all else answers - right, np.ones(len(right))
        for drawn in range(self.k):
            all_wanted *= np.maximum(wanted - drawn, 0) / (answers - drawn)
        return all_wanted if self.needs_all else 1 - all_wanted


def asked_for(table: Table, typed: Sequence[str]) -> list[Pass]:
    """Those of the typed metrics that are to be worked out, since the table does not hold them."""
    column = table.find("metric")
    stored = {name.partition(",")[0] for name in table.levels(column).names} if column else set()
    fits = (_NAME.fullmatch(name) for name in typed if name not in stored and not table.find(name))
    return [Pass(fit[0], int(fit[2]), fit[1] == "^") for fit in fits if fit]


def stored_metrics(table: Table, typed: Sequence[str]) -> list[str]:
    """The other typed metrics. Beside pass@K, they choose the scores of the single answers."""
    worked_out = {wanted.name for wanted in asked_for(table, typed)}
    return [name for name in typed if name not in worked_out]


def add_answers(draft: Draft) -> None:
    """Finds the items, and what numbers each one's answers. That may be a column called seed or trial."""
    table = draft.table
    if draft.request.human:
        raise InputError("--human corrects a mean of scores, and pass@K is none. Leave one of the two out.")
    if not draft.scores.is_table:
        return
    if not draft.of_kind(ITEM):
        if (problem := table.find(*_PROBLEMS)) is None:
            raise InputError(f"{table.name}: pass@K needs the column of the items. Name it with --item.")
        draft.add(ITEM, problem)
    if named := [column for column in table.found(ANSWER.headers) if column in draft.spare]:
        draft.add(ANSWER, named[0])
    elif seeds := [axis for axis in draft.axes if axis.kind is SEED]:
        numbering = [axis for axis in seeds if table.find(*ANSWER.headers) in axis.columns] or seeds
        draft.axes[draft.axes.index(numbering[-1])] = replace(numbering[-1], kind=ANSWER)


def number_answers(draft: Draft) -> None:
    """Where no column does. One whose every level has every item, as a temperature would, is kept apart."""
    for column in draft.spare if draft.scores.is_table else ():
        table, levels = draft.table, len(draft.table.levels(column).names)
        cells = table.count([*draft.keys, column])
        if levels == 1 or kind_of(column) is STEP or cells != levels * table.count(draft.keys):
            continue
        if cells == len(table) and not draft.of_kind(ANSWER):
            raise AmbiguityError(
                f"{table.name}: only '{column}' tells an item's answers apart.",
                [Offer("If it just numbers them", ["--run", column])],
            )
        draft.by.append(column)
    if draft.scores.is_table and not draft.of_kind(ANSWER):
        draft.add(ANSWER, number_rows(draft))


def _top(table: Table, values: np.ndarray) -> float:
    """The score of a right answer."""
    top = 100.0 if values.max() > 1 else 1.0
    if not (is_known := np.isin(values, (0, top))).all():
        raise InputError(
            f"{table.name}: pass@K needs answers that are right or wrong, as 1 and 0, and one scores "
            f"{values[np.argmin(is_known)]:g}. Choose such scores with --score or --metric."
        )
    return top


def _check_counts(table: Table, right: np.ndarray, answers: np.ndarray, wanted: Pass) -> None:
    if not 0 < wanted.k <= answers.min():
        raise InputError(
            f"{table.name}: {wanted.name} needs a K from 1 to the number of each item's answers, "
            "and some items "
            f"have {answers.min():.0f}. Choose a smaller K, or sample more answers."
        )
    is_short = answers < answers.max()
    if is_short.sum() >= 10 and (right[is_short] == 1).all() and right.max() == 1:
        raise InputError(
            f"{table.name}: each item's answers end with its first right one, which makes {wanted.name} too "
            "high. Sample as many answers of every item."
        )


def _of_rows(draft: Draft, groups: np.ndarray, wanted: list[Pass]) -> np.ndarray:
    table, column = draft.table, draft.columns.score
    values = table.numbers(column)
    if np.isnan(values).any():
        raise InputError(
            f"{table.place(int(np.argmax(np.isnan(values))), column)}: an answer has no score. Give it 0 if "
            "its call failed, or remove the row if it was never asked."
        )
    top = _top(table, values)
    right, answers = np.bincount(groups, values) / top, np.bincount(groups)
    for metric in wanted:
        _check_counts(table, right, answers, metric)
    return np.concatenate([top * metric.chance(right, answers) for metric in wanted])


def _pooled(table: Table, evaluations: list[Segments | None], wanted: Pass) -> Segments:
    """One evaluation from several of the same model. Its items are those of the first."""
    known = [segments for segments in evaluations if segments is not None and segments.ids is not None]
    if len(known) < len(evaluations):
        raise InputError(f"{table.name}: {wanted.name} needs a table or logs with the score of each answer.")
    ids, totals = pd.Index(np.asarray(known[0].ids)), np.zeros((2, len(known[0].scores)))
    for segments in known:
        answers = np.ones(len(segments.scores)) if segments.answers is None else segments.answers
        top = _top(table, segments.scores) if segments.answers is None else 1.0
        places = ids.get_indexer(pd.Index(np.asarray(segments.ids)))
        counts = np.array([np.round(segments.scores * answers / top), answers])
        totals[:, places[places >= 0]] += counts[:, places >= 0]
    _check_counts(table, totals[0], totals[1], wanted)
    return known[0]._replace(scores=top * wanted.chance(*totals), stats=None, answers=None)


def _of_logs(draft: Draft, groups: np.ndarray, wanted: list[Pass]) -> list[Segments]:
    table, segments = draft.table, draft.scores.segments
    assert segments is not None
    rows = [table.frame.index[positions] for positions in positions_by_code(groups)]
    return [_pooled(table, list(map(segments, own)), metric) for metric in wanted for own in rows]


def as_item_scores(draft: Draft, wanted: list[Pass]) -> None:
    """Leaves one row for each item, or each evaluation of a log, and each of the metrics."""
    answer_kinds = (ANSWER, SEED) if draft.scores.fixed else (ANSWER,)
    draft.reserved += draft.of_kind(*answer_kinds)
    draft.axes = [axis for axis in draft.axes if axis.kind not in answer_kinds]
    table, metric = draft.table, draft.columns.metric or "metric"
    groups = codes_of(table, draft.keys)
    table = table.take(np.tile(first_rows(groups), len(wanted)))
    names = np.repeat([own.name for own in wanted], groups.max() + 1).astype(object)
    if draft.columns.metric and len(table.levels(metric).names) > 1:
        names = names + " of " + table.levels(metric).text()
    if draft.scores.segments is None:
        scores = _of_rows(draft, groups, wanted)
    else:
        evaluations = _of_logs(draft, groups, wanted)
        scores = np.array([segments.scores.mean() for segments in evaluations])
        table = replace(table, frame=table.frame.reset_index(drop=True))
        draft.scores = replace(draft.scores, segments=evaluations.__getitem__, cut_off={})
    table = table.assign({metric: names, draft.columns.score: scores})
    draft.scores = replace(draft.scores, table=table, directions=dict.fromkeys(names.tolist(), True))
    if history := draft.scores.history:  # its other steps are of single answers, and so make no curve
        draft.scores = replace(
            draft.scores, history=history._replace(table=table, steps=np.zeros(len(table)))
        )
    draft.columns = replace(draft.columns, metric=metric, signature=None, stats=None, direction=None)
