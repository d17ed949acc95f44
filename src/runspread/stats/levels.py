"""Categorical columns as integer codes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd


class Levels(NamedTuple):
    codes: np.ndarray
    names: list[str]

    def text(self) -> np.ndarray:
        return np.array(self.names, dtype=object)[self.codes]

    def take(self, rows: np.ndarray) -> "Levels":
        """Those rows, without the levels that they do not use."""
        codes, used = pd.factorize(self.codes[rows])
        return Levels(codes, [self.names[code] for code in used])

    def sorted(self, numerically: bool = False) -> "Levels":
        """In R's order: alphabetical whatever the case, or by value where ``factor()`` is given numbers."""
        values = pd.to_numeric(pd.Series(self.names), errors="coerce")
        keys: list = [(name.casefold(), name.swapcase()) for name in self.names]
        if numerically and values.notna().all():
            keys = values.tolist()
        order = sorted(range(len(keys)), key=keys.__getitem__)
        return Levels(np.argsort(order)[self.codes], [self.names[code] for code in order])


def combine(columns: Sequence[np.ndarray]) -> np.ndarray:
    """One code for each combination that occurs, from columns of codes that start at 0 and have no gaps."""
    codes = columns[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * (column.max() + 1) + column)[0]
    return codes


def count_combinations(columns: Sequence[Levels], rows: int) -> int:
    """Where few are possible, marking those that occur is faster than coding them."""
    possible = math.prod(len(column.names) for column in columns)
    if len(columns) < 2 or not rows:
        return min(possible, rows)
    if possible > 16 * rows:
        return int(combine([column.codes for column in columns]).max()) + 1
    key, occurs = columns[0].codes, np.zeros(possible, dtype=bool)
    for column in columns[1:]:
        key = key * len(column.names) + column.codes
    occurs[key] = True
    return int(np.count_nonzero(occurs))


def first_rows(codes: np.ndarray) -> np.ndarray:
    """For each code, the first row that has it."""
    first = np.empty(codes.max() + 1, dtype=np.intp)
    first[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
    return first


def parents(inner: np.ndarray, outer: np.ndarray) -> np.ndarray | None:
    """The level of ``outer`` that each level of ``inner`` lies in, or None if they are not nested."""
    parent = np.zeros(inner.max() + 1, dtype=np.intp)
    for rows in (slice(2_000), slice(None)):  # crossed terms nearly always show it in the first rows
        parent[inner[rows]] = outer[rows]
        if not np.array_equal(parent[inner[rows]], outer[rows]):
            return None
    return parent
