"""Tables with one column of scores for each run, system or metric."""

import re
from dataclasses import replace

import numpy as np

from ..errors import InputError, warn
from ..numerals import is_number
from . import patterns
from .table import ROLES, Table, fold

_RUN_HEADER = re.compile(
    r"(?:(?P<system>.+?)[\s_./-]+)?(?:seed|run|rep|trial)[\s_.=#-]*(?P<run>\d+)", re.IGNORECASE
)
_NOT_SCORES = {name for role in ("system", "run", "item") for name in ROLES[role]} | {
    "id",
    "row",
    "index",
    "unnamed:_0",
}


def score_columns(table: Table, taken: list[str]) -> list[str]:
    """The numeric columns that could hold scores. A header that is itself a fraction may be a row of data."""
    labels = [*taken, *map(table.find, _NOT_SCORES)]
    headed = any(map(table.role, ROLES))
    return [
        column
        for column in table.columns
        if column not in labels
        and (headed or not is_number(column) or column.isdigit())
        and table.holds_scores(table.column(column))
    ]


def melt(table: Table, levels: dict[str, dict[str, str]]) -> Table:
    """One row for each cell of the columns in ``levels``, labelled with that column's levels."""
    names = list(next(iter(levels.values())))
    kept = [column for column in table.columns if column not in levels]
    if clash := [column for column in kept if fold(column) in map(fold, [*names, "score"])]:
        raise InputError(f"{table.name}: there is already a column '{clash[0]}'. Use another name in --wide.")
    scores = np.column_stack([table.numbers(table.column(column)) for column in levels]).ravel()
    rows = replace(table, frame=table.frame[kept]).take(np.repeat(np.arange(len(table)), len(levels)))
    labels = {name: np.tile([own[name] for own in levels.values()], len(table)) for name in names}
    return rows.assign({**labels, "score": scores})


def by_pattern(table: Table, pattern: str, taken: list[str]) -> Table:
    """``pattern`` is like ``{system}_seed{run}``. A bare name stands for all the numeric columns."""
    if patterns.fields(pattern) and patterns.fields(pattern) != [pattern[1:-1]]:
        found = {
            column: patterns.read_levels(pattern, column) for column in table.columns if column not in taken
        }
        levels = {column: own for column, own in found.items() if own and fold(column) not in _NOT_SCORES}
    else:
        levels = {column: {pattern.strip("{}"): column} for column in score_columns(table, taken)}
    if not levels:
        raise InputError(
            f"{table.name}: no column of scores fits --wide '{pattern}'. {table.choices(pattern)}"
        )
    return melt(table, levels)


def by_run_headers(table: Table) -> Table | None:
    """Headers such as ``seed 1`` and ``big_run2`` need no option."""
    found = {column: _RUN_HEADER.fullmatch(column) for column in table.columns}
    levels = {column: {k: v for k, v in fit.groupdict().items() if v} for column, fit in found.items() if fit}
    if len(levels) < 2 or len({len(own) for own in levels.values()}) > 1 or table.role("run"):
        return None
    if table.role("system"):  # what stands before the seed then names what was measured
        levels = {c: {k.replace("system", "metric"): v for k, v in own.items()} for c, own in levels.items()}
    warn(
        f"{table.name}: read the columns {', '.join(list(levels)[:4])}{', ...' * (len(levels) > 4)} as "
        f"one run each."
    )
    if left := [column for column in score_columns(table, list(levels)) if re.search(r"\d", column)]:
        warn(
            f"{table.name}: did not read {', '.join(map(repr, left))} as a run. If it is one, name it as the "
            "others."
        )
    return melt(table, levels)
