"""A table whose columns are read as numbers or as levels on demand, with errors that name the cell."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, suggest
from ..stats.levels import Levels, count_combinations
from ..text import numerals
from ..text.vocabulary import HEADERS, plain_header
from . import cells

_DECORATION = re.compile(r"\s*(±.*|\+/?-.*|\([^()]*\)|[*†‡]+)$|^\*+")
_LONG = 50_000  # rows
_TRACKER_PREFIX = re.compile(r"^(metrics|params|tags|config|summary)\.", re.IGNORECASE)


def without_marks(cell: str) -> str:
    """A paper's score without its spread, its stars or its bold type."""
    return _DECORATION.sub("", cell.strip()).rstrip("*")


@dataclass(frozen=True, eq=False)
class Table:
    """``frame``'s index holds each row's number in the file."""

    frame: pd.DataFrame
    name: str
    decimal_comma: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names that a column may be asked for by."""
    parts: Sequence[tuple[int, str]] = ()
    """For a table that was joined from files: the index at which each one's rows start, and its name."""
    _levels: dict[str, Levels] = field(default_factory=dict, init=False, repr=False)
    _numbers: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _plain: dict[str, np.ndarray | None] = field(default_factory=dict, init=False, repr=False)
    _counts: dict[frozenset[str], int] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def columns(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def _spellings(self) -> list[dict[str, list[str]]]:
        """The columns by their names: as written, plain, and plain without a tracker's prefix."""
        indexes: list[dict[str, list[str]]] = [{}, {}, {}]
        for column in self.columns:
            spellings = column, plain_header(column), plain_header(_TRACKER_PREFIX.sub("", column))
            for index, spelling in zip(indexes, spellings, strict=True):
                index.setdefault(spelling, []).append(column)
        return indexes

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that occurs, whatever its case or its tracker's prefix."""
        written, plain, bare = self._spellings
        for name in names:
            wanted = plain_header(name)
            found = (
                written.get(name)
                or plain.get(wanted)
                or bare.get(wanted)
                or (written.get(self.aliases[wanted], []) if wanted in self.aliases else [])
            )
            if len(found) > 1:
                raise InputError(
                    f"{self.name}: {len(found)} columns are called '{name}'. Rename all but one."
                )
            if found:
                return found[0]
        return None

    def has_one(self, column: str) -> bool:
        """Whether no other column has the very same name."""
        return len(self._spellings[0][column]) == 1

    def found(self, names: Iterable[str]) -> list[str]:
        """The columns of those names that have one."""
        return list(filter(None, map(self.find, names)))

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.name}: there is no column '{name}'. {self.choices(name)}")
        return found

    def choices(self, name: str) -> str:
        if any(numerals.is_number(column) and not column.isdigit() for column in self.columns):
            return (
                f"The first row, {', '.join(self.columns[:8])}, was taken as the header. Add one "
                f"if it is not."
            )
        return suggest(name, self.columns[:60])

    def role(self, role: str, chosen: str | None = None) -> str | None:
        return self.find(*HEADERS[role]) if chosen is None else self.column(chosen)

    def row_name(self, index: int) -> str:
        """What follows the word "row" in a message."""
        if not self.parts:
            return str(index)
        start, file = max(part for part in self.parts if part[0] <= index)
        return f"{index - start} of {file}"

    def place(self, row: int, column: str) -> str:
        return f"{self.name}, row {self.row_name(self.frame.index[row])}, column '{column}'"

    def levels(self, column: str) -> Levels:
        """In order of appearance. An empty cell has the level ``""``."""
        if column not in self._levels:
            try:
                codes, values = self.frame[column].factorize(use_na_sentinel=False)
            except TypeError:  # lists or mappings, from JSON
                codes, values = self.frame[column].map(cells.label).factorize()
            names = list(
                map(
                    str if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu" else cells.label,
                    values.tolist(),
                )
            )
            if len(distinct := dict.fromkeys(names)) < len(names):
                merged = {name: code for code, name in enumerate(distinct)}
                codes, names = np.array([merged[name] for name in names])[codes], list(distinct)
            self._levels[column] = Levels(codes, names)
        return self._levels[column]

    def numbers(self, column: str) -> np.ndarray:
        """NaN where a value is missing."""
        if column not in self._numbers:
            self._numbers[column] = self._parsed(column)
        return self._numbers[column]

    def is_continuous(self, column: str) -> bool:
        """Whether it is a long column of fractions that mostly differ. Those are measurements and no labels,
        which shows without working out their levels."""
        if len(self) < _LONG:
            return False
        sample = self.frame[column].iloc[:: len(self) // 1000]
        values = pd.to_numeric(sample, errors="coerce").dropna()
        return bool((values % 1 != 0).any()) and values.nunique() > 0.9 * len(sample)

    def _plain_numbers(self, column: str) -> np.ndarray | None:
        if column not in self._plain:
            self._plain[column] = self._read_plainly(column)
        return self._plain[column]

    def _read_plainly(self, column: str) -> np.ndarray | None:
        """For a continuous column of text, since its levels would take much memory.
        None unless each cell is empty, or a number as a program writes it."""
        cells = self.frame[column]
        if not (isinstance(cells.dtype, pd.StringDtype) and self.is_continuous(column)):
            return None
        values = []
        for start in range(0, len(cells), _LONG):
            part = cells.iloc[start : start + _LONG].fillna("").tolist()
            if not (text := "".join(part)).isascii() or "_" in text:
                return None
            try:
                values.append(np.array([float(cell or "nan") for cell in part]))
            except ValueError:
                return None
        return np.concatenate(values)

    def _parsed(self, column: str) -> np.ndarray:
        if self.frame[column].dtype.kind in "fiub":
            values = self.frame[column].to_numpy(dtype=float, na_value=np.nan)
            return numerals.check_finite(values, lambda row: self.place(row, column))
        if (plain := self._plain_numbers(column)) is not None:
            return numerals.check_finite(plain, lambda row: self.place(row, column))
        codes, names = self.levels(column)
        if right := numerals.word_for_right(names):
            names = ["" if numerals.is_missing(name) else str(int(name.lower() == right)) for name in names]
        values = numerals.parse_numbers(
            names, self.decimal_comma, lambda code: self.place(int(np.argmax(codes == code)), column)
        )
        return values[codes]

    def count(self, columns: Sequence[str]) -> int:
        """How many combinations of the columns' levels occur."""
        if (key := frozenset(columns)) not in self._counts:
            self._counts[key] = count_combinations([self.levels(column) for column in key], len(self))
        return self._counts[key]

    def is_numeric(self, column: str) -> bool:
        """Whether nearly all cells are numbers. A stray word among numbers is then an error, not a level."""
        if self.frame[column].dtype.kind in "fiub" or self._plain_numbers(column) is not None:
            return True
        codes, names = self.levels(column)
        present = [
            (n, name)
            for n, name in zip(np.bincount(codes)[:1000], names, strict=False)
            if not numerals.is_missing(name)
        ]
        numeric = [n for n, name in present if numerals.is_number(name)]
        return bool(present) and sum(numeric) >= 0.9 * sum(n for n, _ in present)

    def take(self, rows: np.ndarray) -> "Table":
        """``rows`` is a mask or a list of positions."""
        if rows.dtype == bool and rows.all():
            return self
        part = replace(self, frame=self.frame.iloc[rows])
        part._levels.update({column: levels.take(rows) for column, levels in self._levels.items()})
        return part

    def assign(self, columns: Mapping[str, Any]) -> "Table":
        frame = self.frame.copy(deep=False)
        for name, values in columns.items():
            frame[name] = values
        return replace(self, frame=frame)

    def holds_scores(self, column: str) -> bool:
        """Whether most cells are numbers, perhaps with a mark or a spread. The others are then bad cells."""
        if self.is_numeric(column):
            return True
        codes, names = self.levels(column)
        counts = dict(zip(names[:1000], np.bincount(codes), strict=False))
        present = {name: n for name, n in counts.items() if not numerals.is_missing(name)}
        numeric = sum(n for name, n in present.items() if numerals.is_number(without_marks(name)))
        return 2 * numeric >= sum(present.values()) > 0

    def where(self, column: str, wanted: Iterable[str], keep_empty: bool = False) -> "Table":
        """The rows with one of these levels. In a study, an empty level does not apply, and so fits any."""
        codes, names = self.levels(column)
        found = [match_level(level, names) for level in wanted]
        for level, name in zip(wanted, found, strict=True):
            if name is None:
                raise InputError(
                    f"{self.name}: '{column}' has no level '{level}'. {suggest(level, names[:40])}"
                )
        return self.take(np.array([name in found or (keep_empty and not name) for name in names])[codes])


def match_level(typed: object, names: list[str]) -> str | None:
    """The level as typed; else the only one that equals it as a number, or in another case."""
    text = cells.label(typed)
    if text in names:
        return text
    values = pd.to_numeric(pd.Series([text, *names]), errors="coerce").tolist()
    near = [
        n
        for n, value in zip(names, values[1:], strict=True)
        if value == values[0] or n.casefold() == text.casefold()
    ]
    return near[0] if len(near) == 1 else None
