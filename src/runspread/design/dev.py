"""Scores on dev data, by which the best run or the best step is chosen."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError, suggest
from ..stats.arrays import means
from ..stats.levels import Levels, combine, first_rows
from ..tables.read import read_table
from ..tables.rows import codes_of, split, system_label
from ..tables.table import Table
from .design import Design
from .directions import direction_of, without_direction
from .draft import Draft
from .request import Request

DevScores = dict[tuple[str, str], float]
"""By system and run."""
_TEST_DATA = re.compile(r"(?:^|[\W_])(?:test|predict)(?:$|[\W_])", re.IGNORECASE)


class Dev(NamedTuple):
    """Where the dev scores are: in a column of the table, in some of its rows, or in a table of their own."""

    name: str
    table: Table
    score: str
    marked_by: str | None = None
    """The column that has `name` for its level in the rows of dev scores."""
    is_own_metric: bool = False
    """Whether `name` is that of a metric, whose direction may differ from that of the scores."""


def find_dev(table: Table, request: Request, score: str, apart: Sequence[str]) -> Dev | None:
    """`apart` are the columns of test sets, metrics and splits. Unasked, only a test set 'dev' counts."""
    typed = "dev" if request.dev is None else request.dev
    name = without_direction(typed)[0] if isinstance(typed, str) else ""
    for column in apart if request.dev is not None else table.found(["test_set"]):
        levels = table.levels(column)
        if name and name in levels.names and len(levels.names) > 1:
            return Dev(name, table.take(levels.text() == name), score, column, column == table.find("metric"))
        if name in levels.names and request.dev is not None:
            what = column.replace("_", " ")
            raise InputError(
                f"{table.name}: '{name}' is the only {what}. The best must be chosen on another."
            )
    if request.dev is None:
        return None
    if name and (dev_column := table.find(name)):
        return Dev(name, table, dev_column, is_own_metric=True)
    if name and not os.path.exists(name):
        known = [*(level for column in apart for level in table.levels(column).names), *table.columns]
        raise InputError(
            f"{table.name}: --dev '{name}' is no test set, column or file. {suggest(name, known)}"
        )
    other = read_table(typed)
    return Dev("the dev scores", other, other.find(score) or other.column("score"))


def _direction(dev: Dev, request: Request) -> bool | None:
    """Whether higher is better, where the dev scores' own name says so."""
    return direction_of(request.dev).higher_is_better if dev.is_own_metric else None


def _signs(draft: Draft, dev: Dev) -> np.ndarray:
    """For each row, 1 where a higher dev score is better and else -1."""
    table, request, metric = draft.table, draft.request, draft.columns.metric
    codes, names = Levels(np.zeros(len(table), dtype=np.intp), [draft.columns.score])
    if dev.is_own_metric:
        names = [request.dev]
    elif metric:
        codes, names = table.levels(metric)
    signs = []
    for name in names:
        higher = draft.scores.directions.get(name, direction_of(name).higher_is_better)
        is_for_all = request.higher_is_better or request.lower_is_better
        if is_for_all and name not in draft.scores.directions and (higher is None or not dev.is_own_metric):
            higher = request.higher_is_better
        if higher is None:
            flag = "--dev" if dev.is_own_metric else "--metric"
            raise InputError(
                f"--at best needs to know which way is better for {name}. Give {flag} "
                f"{name}:higher-is-better=true, or =false."
            )
        signs.append(1 if higher else -1)
    return np.array(signs)[codes]


def dev_merits(draft: Draft, columns: list[str]) -> tuple[np.ndarray, str]:
    """For each row, the mean dev score under its levels of these columns, signed so that higher is better.
    With it comes the name of the dev scores."""
    table, score = draft.table, draft.columns.score
    if (dev := find_dev(table, draft.request, score, draft.apart)) is None:
        raise InputError(
            f"{table.name}: --at best picks each run's step by its dev score, since the best test score "
            "is too good by chance. Name the column, test set or table of dev scores with --dev."
        )
    keys = []
    for column in columns:
        is_place = column in draft.apart
        if column == dev.marked_by or (is_place and not dev.table.find(column)):
            continue
        if column == draft.columns.test_set and dev.table is not table and not dev.marked_by:
            continue
        (codes, names), (dev_codes, dev_names) = (
            table.levels(column),
            dev.table.levels(dev.table.column(column)),
        )
        code_of = {name: code for code, name in enumerate(names)}
        keys.append(np.append(codes, np.array([code_of.get(n, len(names)) for n in dev_names])[dev_codes]))
    own_keys, dev_keys = np.split(combine(keys), [len(table)])
    size = max(own_keys.max(), dev_keys.max()) + 1
    values = means(dev_keys, dev.table.numbers(dev.score), size)[own_keys]
    scores = means(own_keys, table.numbers(score), size)[own_keys]
    are_the_scores = np.array_equal(values, scores, equal_nan=True) or (
        dev.table is table and dev.score == score
    )
    if are_the_scores or _TEST_DATA.search(dev.name):
        raise InputError(
            f"{table.name}: --dev names test scores, or the very scores that are compared, and the best of "
            "those is too good by chance. Name scores on other data."
        )
    return values * _signs(draft, dev), dev.name


def run_levels(table: Table, design: Design) -> Levels:
    """Each row's run, with the runs' names."""
    codes = codes_of(table, design.run)
    if not design.run:
        return Levels(codes, ["1"])
    levels = zip(*(table.levels(column).take(first_rows(codes)).text() for column in design.run), strict=True)
    return Levels(codes, [system_label(dict(zip(design.run, own, strict=True))) for own in levels])


def _means_by_run(table: Table, design: Design, column: str) -> DevScores:
    runs, values = run_levels(table, design), table.numbers(column)
    scores: DevScores = {}
    for levels, rows in split(table, design.system):
        codes, names = runs.take(rows)
        for run, mean in zip(names, means(codes, values[rows], len(names)), strict=True):
            scores[system_label(levels), run] = float(mean)
    return scores


def dev_scores(table: Table, design: Design, levels: dict[str, str], dev: Dev | None) -> DevScores | None:
    """For the runs in one panel's table, which has these levels. They go the same way as its scores, so a
    dev loss beside an accuracy is negated."""
    if dev is None:
        return None
    held_out = table if dev.table is design.compared.table else dev.table
    for column, level in levels.items():
        if (own := held_out.find(column)) and column != (dev.marked_by or design.columns.test_set):
            held_out = held_out.take(held_out.levels(own).text() == level)
    if not len(held_out):
        return None
    renamed = {held_out.column(column): column for column in [*design.system, *design.run]}
    held_out = replace(held_out, frame=held_out.frame.rename(columns=renamed))
    metric = levels.get(design.columns.metric or "", design.columns.score)
    ways = {_direction(dev, design.request), direction_of(metric).higher_is_better}
    sign = -1 if ways == {True, False} else 1
    return {run: sign * score for run, score in _means_by_run(held_out, design, dev.score).items()}


def without_dev(design: Design) -> tuple[Table, Dev | None]:
    """The rows to compare, and the dev scores."""
    table = design.compared.table
    dev = find_dev(table, design.request, design.columns.score, design.apart)
    if dev and dev.marked_by:
        return table.take(table.levels(dev.marked_by).text() != dev.name), dev
    return table, dev
