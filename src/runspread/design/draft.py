"""A design while the resolver is still giving roles to its columns."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError
from ..tables.rows import varies_within
from ..tables.scores import Scores
from ..tables.table import Table
from .axes import Axis, Kind
from .headers import Columns, kind_of
from .request import Request


@dataclass
class Draft:
    request: Request
    scores: Scores
    columns: Columns
    system: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)
    conditions_apart: list[str] = field(default_factory=list)
    reserved: list[str] = field(default_factory=list)
    """Columns that an option needs as they are."""
    passes: list[str] = field(default_factory=list)
    """The metrics, such as pass@5, that are to be worked out from each item's answers."""

    @property
    def table(self) -> Table:
        return self.scores.table

    @table.setter
    def table(self, table: Table) -> None:
        self.scores = replace(self.scores, table=table)

    @property
    def has_score(self) -> np.ndarray:
        return ~np.isnan(self.table.numbers(self.columns.score))

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [column for axis in self.axes if axis.kind in kinds for column in axis.columns]

    @property
    def run(self) -> list[str]:
        return [column for axis in self.axes if axis.kind.pairing for column in axis.columns]

    @property
    def apart(self) -> list[str]:
        """The columns within whose levels systems are compared."""
        on_axes = [column for axis in self.axes for column in axis.columns]
        return [*self.columns.never_pooled([*self.by, *self.system, *on_axes]), *self.by]

    @property
    def keys(self) -> list[str]:
        """The columns that have a role, and so should tell all rows apart."""
        on_axes = [column for axis in self.axes for column in axis.columns]
        return list(dict.fromkeys([*self.apart, *self.system, *on_axes]))

    @property
    def has_repeats(self) -> bool:
        return self.table.count(self.keys) < len(self.table)

    @property
    def spare(self) -> list[str]:
        """The columns that have no role yet."""
        taken = {*self.keys, *self.reserved, self.columns.score, self.columns.signature, self.columns.stats}
        columns = self.table.columns if self.scores.is_table else self.scores.factor_names
        return [column for column in columns if column not in taken and self.table.has_one(column)]

    def spare_of_kind(self, kind: Kind) -> list[str]:
        return [column for column in self.spare if kind_of(column) is kind]

    def tells_rows_apart(self, column: str) -> bool:
        return varies_within(self.table, column, self.keys)

    def check_free(self, column: str) -> str:
        on_axes = [column for axis in self.axes for column in axis.columns]
        if column in (*self.system, *self.by, *on_axes, self.columns.score):
            raise InputError(f"{self.table.name}: the column '{column}' is given two roles. Give it one.")
        return column

    def add(self, kind: Kind, *columns: str, sampled: bool = True) -> None:
        self.axes.append(Axis(kind, tuple(map(self.check_free, columns)), sampled))
