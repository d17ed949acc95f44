"""One system's scores as runs × items, with what is known of how they were sampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .levels import combine

MOST_MISSING = 1 / 3  # of a table whose gaps are filled


def pseudo_values(stats: np.ndarray, from_stats: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Tukey's (1958) jackknife: sentence scores whose mean is a corpus metric and whose spread is its own."""
    total = stats.sum(axis=0)
    if len(stats) == 1:
        return from_stats(stats)
    without = from_stats(total - stats)
    return from_stats(total) + (len(stats) - 1) * (without.mean() - without)


def group_means(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Rows × groups of columns. NaN where a row has nothing in a group."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    ordered = rows[:, order]
    present = ~np.isnan(ordered)
    sums = np.add.reduceat(np.where(present, ordered, 0), starts, axis=1)
    with np.errstate(invalid="ignore"):
        return sums / np.add.reduceat(present, starts, axis=1, dtype=float)


def filled(grid: np.ndarray) -> np.ndarray:
    """Each gap gets its row's effect plus its column's, by least squares. Further axes are filled apart."""
    if not (gaps := np.isnan(grid)).any():
        return grid
    columns = np.nanmean(grid, axis=0, keepdims=True)
    for _ in range(30):
        rows = np.nanmean(grid - columns, axis=1, keepdims=True)
        columns = np.nanmean(grid - rows, axis=0, keepdims=True)
    return np.where(gaps, rows + columns, grid)


@dataclass(frozen=True, eq=False)
class Layout:
    """How the items are grouped, as a code for each, and what values their scores take."""

    documents: np.ndarray | None = None
    tasks: np.ndarray | None = None
    new_tasks: bool = False
    top: float | None = None
    """The scores of an accuracy lie between 0 and this."""
    values: int | None = None
    """How many different scores there are, where they are few: two for right or wrong."""

    def take(self, items: np.ndarray) -> "Layout":
        documents, tasks = (
            None if codes is None else pd.factorize(codes[items])[0] for codes in (self.documents, self.tasks)
        )
        return replace(self, documents=documents, tasks=tasks)

    def scores(self, items: np.ndarray) -> np.ndarray:
        """Of each run. Tasks count equally, whatever their size."""
        return np.nanmean(items if self.tasks is None else group_means(items, self.tasks), axis=1)


@dataclass(frozen=True, eq=False)
class Sample:
    """One system's runs."""

    name: str
    runs: list[str]
    scores: np.ndarray
    items: np.ndarray | None = None
    """Runs × items, NaN where missing."""
    factors: tuple[np.ndarray, ...] = ()
    """Each run's level of each factor, where several make a run or one is shared."""
    models: tuple[str, ...] = ()
    dev: np.ndarray | None = None
    settings: dict[str, "Sample"] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    shared: int = 0
    """So many of the first factors have levels that all systems share."""
    folds: bool = False
    """Those factors are the fold of a cross-validation and, if there is a second, its repetition."""
    test_share: float | None = None
    """What each of them holds out, where that is known."""
    fixed: bool = False
    collapsed: int | None = None
    """How many runs were left out as collapsed."""
    all_collapsed: bool = False
    """Then none was left out, so that there is a score to show."""
    reported: tuple[float, int] | None = None
    """For a fixed system with totals alone: the variance of its mean, NaN if unknown, and its items."""
    rescore: Callable[[np.ndarray], np.ndarray] | None = None
    """For a corpus metric: ``items`` again, with each group of items as a corpus. Group -1 is unused."""

    @cached_property
    def levels(self) -> np.ndarray:
        """Each run's level of the shared factors together."""
        columns = self.factors[: self.shared] or ([""] * len(self.runs),)
        return np.array(["\x1f".join(own) for own in zip(*columns, strict=True)], dtype=object)

    @cached_property
    def seeds(self) -> np.ndarray:
        """A code for each run's level of the other factors together."""
        others = [pd.factorize(levels)[0] for levels in self.factors[self.shared :]]
        return combine(others) if others else np.arange(len(self.runs))

    @property
    def constant(self) -> bool:
        return self.fixed and len(self.runs) == 1

    @property
    def unreplicated(self) -> bool:
        """Whether it shows one draw of something that varies. Each fold has a training of its own."""
        return not self.fixed and not (self.seeds.any() or (self.folds and len(self.runs) > 1))

    def counts(self) -> tuple[int | None, int | None, int | None]:
        """Of the items, documents and tasks that have a score."""
        if self.reported:
            return self.reported[1] or None, None, None if self.items is None else self.items.shape[1]
        if self.items is None:
            return None, None, None
        scored = ~np.isnan(self.items).all(axis=0)
        documents, tasks = (
            None if codes is None else len(np.unique(codes[scored]))
            for codes in (self.layout.documents, self.layout.tasks)
        )
        return int(scored.sum()), documents, tasks

    @property
    def mean(self) -> float:
        """A fixed system may have been rerun on only some of its items."""
        return float((self.as_fixed() if self.fixed and self.items is not None else self).scores.mean())

    def with_items(self, items: np.ndarray) -> "Sample":
        return replace(self, items=items, scores=self.layout.scores(items))

    def within(self, groups: np.ndarray) -> "Sample":
        """The mean of each group of items is then the group's own corpus score."""
        return self.with_items(self.rescore(groups)) if self.rescore else self

    def on(self, items: np.ndarray) -> "Sample":
        """Restricted to some items. A run that has none of them is dropped."""
        assert self.items is not None
        if items.all():
            return self
        part = self.take(np.flatnonzero(~np.isnan(self.items[:, items]).all(axis=1)))
        assert part.items is not None

        def rescore(groups: np.ndarray) -> np.ndarray:
            assert part.rescore is not None
            everywhere = np.full(len(items), -1)
            everywhere[items] = groups
            return part.rescore(everywhere)[:, items]

        layout = self.layout.take(items)
        if part.rescore is None:
            return replace(part, layout=layout).with_items(part.items[:, items])
        groups = np.zeros(items.sum(), dtype=np.intp) if layout.tasks is None else layout.tasks
        return replace(part, layout=layout, rescore=rescore).within(groups)

    def take(self, runs: Sequence[int] | np.ndarray) -> "Sample":
        whole = self.rescore
        return replace(
            self,
            runs=[self.runs[run] for run in runs],
            scores=self.scores[runs],
            items=None if self.items is None else self.items[runs],
            factors=tuple(levels[runs] for levels in self.factors),
            dev=None if self.dev is None else self.dev[runs],
            rescore=None if whole is None else lambda groups: whole(groups)[runs],
        )

    def as_fixed(self) -> "Sample":
        """The runs of a fixed system are repeated answers, and are averaged within each shared level."""
        assert self.items is not None
        _, first, codes = np.unique(self.levels, return_index=True, return_inverse=True)
        if len(first) == len(self.runs) and self.fixed:
            return self
        part = replace(
            self.take(first), fixed=True, factors=tuple(f[first] for f in self.factors[: self.shared])
        )
        return replace(part, rescore=None).with_items(group_means(self.items.T, codes).T)
