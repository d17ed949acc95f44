"""The axis of test items: how they are grouped, and how much a score varies with their choice."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .arrays import group_means
from .levels import combine, first_rows

_BORROWED_ITEMS = 5


@dataclass(frozen=True, eq=False)
class ItemSet:
    """The items that a table's columns stand for, and the values that their scores take."""

    count: int = 1
    documents: np.ndarray | None = None
    """A code for each item's document."""
    tasks: np.ndarray | None = None
    """A code for each item's task."""
    new_tasks: bool = False
    top: float | None = None
    """The scores of an accuracy lie between 0 and this."""
    values: int | None = None
    """How many different scores there are, where they are few: two for right or wrong."""

    def take(self, kept: np.ndarray) -> "ItemSet":
        documents = None if self.documents is None else pd.factorize(self.documents[kept])[0]
        tasks = None if self.tasks is None else pd.factorize(self.tasks[kept])[0]
        return replace(self, count=int(kept.sum()), documents=documents, tasks=tasks)

    def scores(self, items: np.ndarray) -> np.ndarray:
        """Each run's score. Tasks count equally, whatever their size."""
        return np.nanmean(items if self.tasks is None else group_means(items, self.tasks), axis=1)

    @cached_property
    def task_count(self) -> int | None:
        return None if self.tasks is None else int(self.tasks.max()) + 1

    @cached_property
    def can_be_sampled(self) -> bool:
        """Tasks with one score each show nothing of new items, though they do of new tasks."""
        return self.count > (1 if self.new_tasks else self.task_count or 1)

    @cached_property
    def fit(self) -> "ItemFit":
        return ItemFit(self)


def _effective_df(shares: np.ndarray) -> float:
    """How many equal parts these are worth, less one."""
    return max(1.0, float(shares.sum() ** 2 / (shares @ shares)) - 1)


class ItemFit:
    """Least squares over items: their mean, or their slope on a covariate.

    What is sampled is a unit: an item, a document, or a task where the claim is about new tasks. Otherwise
    tasks are strata (Cochran 1977). Single items get the HC2 variance of MacKinnon and White (1985), which
    for a mean is the usual one. Larger units get the jackknife that leaves out one at a time.
    """

    def __init__(self, item_set: ItemSet, covariate: np.ndarray | None = None, pooled: bool = False) -> None:
        """With `pooled`, all items are taken to vary alike."""
        tasks = item_set.tasks
        self.weights = np.full(item_set.count, 1 / item_set.count)
        if tasks is not None:
            self.weights = 1 / np.bincount(tasks)[tasks] / (tasks.max() + 1)
        self.units = tasks if item_set.new_tasks else item_set.documents
        self.strata = None if item_set.new_tasks else tasks
        leverage = self.weights * (1 if self.strata is None else self.strata.max() + 1)
        self.centred = None if covariate is None else covariate - covariate.mean()
        self.mean = self.weights
        if self.centred is not None:
            self.weights = self.centred / (self.centred @ self.centred)
            leverage = leverage + self.weights * self.centred
        if self.units is None and self.strata is None:
            self.usable = bool((leverage < 1 - 1e-9).all())
            self.scale = self.weights / np.sqrt(np.maximum(1 - leverage, 1e-9))
            self.df = _effective_df(self.weights**2)
            if pooled:
                self.usable, self.df = item_set.count > 2, max(item_set.count - 2, 1)
                self.scale = np.full(item_set.count, np.sqrt(self.weights @ self.weights / self.df))
        elif self.units is None and self.strata is not None and item_set.values and covariate is None:
            self._with_borrowed_variance(self.strata)
        else:
            self._by_unit(leverage)
        if item_set.new_tasks and tasks is not None:
            self.df = max(float(tasks.max()), 1.0)

    def _with_borrowed_variance(self, tasks: np.ndarray) -> None:
        """A small task's few right-or-wrong scores often do not vary at all. So each task's variance gets a
        few items' worth of that of all tasks."""
        sizes = np.bincount(tasks)
        self.usable = bool((sizes > 1).all())
        shares, dfs = np.bincount(tasks, self.weights**2), sizes - 1 + _BORROWED_ITEMS
        borrowed = _BORROWED_ITEMS * (shares / dfs).sum() / max((sizes - 1).sum(), 1)
        self.scale = np.sqrt((shares / dfs)[tasks] + borrowed)
        self.df = min(float(shares.sum() ** 2 / (shares**2 / dfs).sum()), max(float((sizes - 1).sum()), 1.0))

    def _by_unit(self, leverage: np.ndarray) -> None:
        """A document may lie in several tasks. Each piece is then left out of its own task."""
        units = np.arange(len(leverage)) if self.units is None else self.units
        strata = np.zeros_like(units) if self.strata is None else self.strata
        piece = combine([units, strata])
        stratum = strata[first_rows(piece)]
        left, count = 1 - np.bincount(piece, leverage), np.bincount(stratum)[stratum]
        self.usable = bool((left > 1e-9).all())
        self.scale = self.weights * (np.sqrt(1 - 1 / count) / np.maximum(left, 1e-9))[piece]
        shares = np.bincount(piece, self.weights**2)
        totals = np.bincount(stratum, shares)
        dfs = np.maximum(totals**2 / np.bincount(stratum, shares**2) - 1, 1)
        in_all = _effective_df(np.bincount(units, self.weights**2))
        self.df = min(float(totals.sum() ** 2 / (totals**2 / dfs).sum()), in_all)
        if len(left) == units.max() + 1:
            # That many hold for few units of very unequal size, with power to spare. This step is ours,
            # from the simulations in benchmarks/error_rates.py.
            self.df += min(0.7, max(min(len(left) - len(totals), 6) - self.df, 0) / 4)

    def deviations(self, rows: np.ndarray) -> np.ndarray:
        """Rows × units, whose squares add up to the variance of each row's estimate."""
        if self.strata is None:
            residuals = rows - (rows @ self.mean)[:, None]
        else:
            residuals = rows - group_means(rows, self.strata)[:, self.strata]
        if self.centred is not None:
            residuals -= np.outer(rows @ self.weights, self.centred)
        residuals *= self.scale
        if self.units is None:
            return residuals
        return group_means(residuals, self.units) * np.bincount(self.units)
