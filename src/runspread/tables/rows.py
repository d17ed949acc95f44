"""A table's rows, grouped by the levels of some columns."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..stats.levels import combine, first_rows
from .table import Table


def codes_of(table: Table, columns: Sequence[str]) -> np.ndarray:
    """For each row, a code for its combination of the columns' levels, in order of appearance."""
    if not columns:
        return np.zeros(len(table), dtype=np.intp)
    return combine([table.levels(column).codes for column in columns])


def positions_by_code(codes: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def split(table: Table, columns: Sequence[str]) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Each combination of the columns' levels, in order of appearance, with the positions of its rows."""
    if not columns:
        yield {}, np.arange(len(table))
        return
    levels, codes = {column: table.levels(column) for column in columns}, codes_of(table, columns)
    for row, positions in zip(first_rows(codes), positions_by_code(codes), strict=True):
        yield {column: names[own[row]] for column, (own, names) in levels.items()}, positions


def varies_within(table: Table, column: str, groups: Sequence[str]) -> bool:
    return table.count([*groups, column]) > table.count(groups)


def system_label(levels: dict[str, str]) -> str:
    """The name of a combination of levels."""
    if len(levels) == 1:
        return next(iter(levels.values())) or "(none)"
    return ", ".join(f"{name}={level}" for name, level in levels.items() if level) or "all"
