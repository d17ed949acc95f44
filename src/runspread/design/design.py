"""A design: what each column of some scores means. The resolver settles it once, and it never changes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..tables.rows import split, system_label
from ..tables.scores import Scores
from .axes import DOCUMENT, FOLD, ITEM, RATER, RATER_OF_ITEMS, SEED, SETTING, STEP, TASK, Axis, Kind
from .headers import Columns, names_systems
from .request import Request


@dataclass(frozen=True)
class VoteColumns:
    sides: tuple[str, str]
    winner: list[str]
    prompt: str | None
    voter: str | None


@dataclass(frozen=True, eq=False)
class Design:
    request: Request
    everything: Scores
    compared: Scores
    """The rows that are compared. In a study, factors with no role are at their baselines."""
    columns: Columns
    system: list[str]
    """The columns that name the system."""
    axes: tuple[Axis, ...]
    by: list[str]
    """Each level of these has results of its own, as each metric and test set has."""
    fixed: frozenset[str] = frozenset()
    """The systems that are given models."""
    baseline: str | None = None
    conditions_apart: list[str] = field(default_factory=list)
    """Those of `by` that nobody named, and that are no tasks."""
    unused: list[str] = field(default_factory=list)
    """The columns that cannot matter."""
    others: list[str] = field(default_factory=list)
    """For a report: the factors that name neither the system nor the run."""
    properties: list[str] = field(default_factory=list)
    """For a report: the columns that describe the items."""
    votes: VoteColumns | None = None
    """With these, the table has two rows for each vote."""

    def axis(self, kind: Kind) -> Axis | None:
        return next((axis for axis in self.axes if axis.kind is kind), None)

    def _column(self, kind: Kind) -> str | None:
        axis = self.axis(kind)
        return axis.name if axis and axis.columns else None

    @cached_property
    def run_axes(self) -> list[Axis]:
        """Those that tell a system's runs apart."""
        return [axis for axis in self.axes if axis.kind.pairing and axis.sampled]

    @cached_property
    def run(self) -> list[str]:
        return [column for axis in self.run_axes for column in axis.columns]

    @cached_property
    def item(self) -> str | None:
        return self._column(ITEM)

    @cached_property
    def document(self) -> str | None:
        return self._column(DOCUMENT)

    @cached_property
    def over(self) -> str | None:
        """The column of the tasks that one verdict is over."""
        return self._column(TASK)

    @cached_property
    def rater(self) -> str | None:
        """The column that says who gave each score or vote."""
        return self.votes.voter if self.votes else self._column(RATER_OF_ITEMS) or self._column(RATER)

    @cached_property
    def human(self) -> str | None:
        """The column whose scores correct the judge's."""
        return self.request.human and self.compared.table.column(self.request.human)

    @cached_property
    def step(self) -> str | None:
        return self._column(STEP)

    @property
    def folds(self) -> list[str]:
        axis = self.axis(FOLD)
        return list(axis.columns) if axis else []

    @property
    def averaged_over(self) -> list[str]:
        return [axis.name for axis in self.axes if axis.kind is SETTING and axis.level is None]

    @property
    def held(self) -> dict[str, str]:
        """The factors of a study that are held at one level, unasked."""
        return {axis.name: axis.level for axis in self.axes if axis.level is not None}

    @property
    def apart(self) -> list[str]:
        """The columns whose levels are never pooled."""
        taken = [*self.by, *self.system, *self.averaged_over, *filter(None, [self.over])]
        return [*self.columns.never_pooled(taken), *self.by]

    @property
    def is_study(self) -> bool:
        return self.everything.is_study

    @property
    def factors(self) -> list[str]:
        known = self.everything.factor_names or [*self.system, *self.others, *self.run]
        asked_apart = set(self.by) - set(self.conditions_apart)
        return [name for name in known if name not in (*asked_apart, self.over, self.step)]

    @property
    def seeds(self) -> list[str]:
        """The run columns to average over in each condition. A prompt beside a seed is a condition."""
        seeds = [column for axis in self.run_axes if axis.kind is SEED for column in axis.columns]
        return self.run if self.is_study or self.folds else seeds or self.run

    @property
    def conditions(self) -> list[str]:
        return [name for name in self.factors if name not in (*self.seeds, *self.by)]

    @property
    def contrasted(self) -> list[str]:
        """The columns whose levels are set against each other in every condition."""
        if self.is_study or self.request.system:
            return self.system
        return [*self.system, *filter(names_systems, self.others)]

    @property
    def classes(self) -> dict[str, str]:
        if self.is_study:
            return self.everything.classes
        return dict.fromkeys(self.contrasted, "methodological") | dict.fromkeys(self.run, "arbitrary")

    @cached_property
    def systems(self) -> dict[str, dict[str, str]]:
        """Each system's name, with its level of each column that names it."""
        return {system_label(levels): levels for levels, _ in split(self.compared.table, self.system)}

    @cached_property
    def with_distinct_runs(self) -> frozenset[str]:
        """The systems whose runs all score differently on some metric, and so are no copies on any."""
        table, names = self.compared.table, set()
        scores = table.numbers(self.columns.score)
        for levels, rows in split(table, [*self.system, *self.apart]) if self.columns.metric else ():
            if len(np.unique(scores[rows])) == len(rows) > 1:
                names.add(system_label({column: levels[column] for column in self.system}))
        return frozenset(names)

    @property
    def shows_trainings(self) -> bool:
        """Whether the input says that its systems were trained, and so could have come out otherwise."""
        return (
            self.everything.made_here or bool(self.step) or any("seed" in name.lower() for name in self.run)
        )

    def levels_of(self, system: str | None) -> dict[str, str]:
        return self.systems.get(system or "", {})

    @property
    def baseline_levels(self) -> dict[str, str]:
        return self.levels_of(self.baseline)

    @property
    def has_baseline(self) -> bool:
        """Whether somebody chose one. A report otherwise takes the first system."""
        if self.baseline is None:
            return False
        return self.is_study or self.request.baseline is not None or self.baseline.casefold() == "baseline"

    def levels(self, column: str) -> list[str]:
        return [name for name in self.everything.table.levels(column).names if name]

    def speaks_for_itself(self, column: str) -> bool:
        """Whether a level of this column names a system without the column's name beside it."""
        return names_systems(column)
