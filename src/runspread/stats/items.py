"""The variance that comes from the choice of test items."""

import numpy as np

from .levels import combine, first_rows
from .samples import Layout, group_means


def _effective(shares: np.ndarray) -> float:
    """How many equal parts these are worth, less one."""
    return max(1.0, float(shares.sum() ** 2 / (shares @ shares)) - 1)


class ItemFit:
    """Least squares over items: their mean, or their slope on a covariate.

    What is sampled is a unit: an item, a document, or a task where the claim is about new tasks. Otherwise
    tasks are strata (Cochran 1977). Single items get the HC2 variance of MacKinnon and White (1985), which
    for a mean is the usual one. Larger units get the jackknife that leaves out one at a time.
    """

    def __init__(self, count: int, layout: Layout, covariate: np.ndarray | None = None) -> None:
        tasks = layout.tasks
        self.weights = np.full(count, 1 / count)
        if tasks is not None:
            self.weights = 1 / np.bincount(tasks)[tasks] / (tasks.max() + 1)
        self.units = tasks if layout.new_tasks else layout.documents
        self.strata = None if layout.new_tasks else tasks
        leverage = self.weights * (1 if self.strata is None else self.strata.max() + 1)
        self.centred = None if covariate is None else covariate - covariate.mean()
        self.mean = self.weights
        if self.centred is not None:
            self.weights = self.centred / (self.centred @ self.centred)
            leverage = leverage + self.weights * self.centred
        if self.units is None and self.strata is None:
            self.usable = bool((leverage < 1 - 1e-9).all())
            self.scale = self.weights / np.sqrt(np.maximum(1 - leverage, 1e-9))
            self.df = _effective(self.weights**2)
        else:
            self._by_unit(leverage)
        if layout.new_tasks and tasks is not None:
            self.df = max(float(tasks.max()), 1.0)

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
        in_all = _effective(np.bincount(units, self.weights**2))
        self.df = min(float(totals.sum() ** 2 / (totals**2 / dfs).sum()), in_all)
        # That many hold for few units of very unequal size, with power to spare. This step is ours, from
        # the simulations in benchmarks/error_rates.py.
        self.df += min(0.7, max(min(len(left) - len(totals), 6) - self.df, 0) / 4) * (
            len(left) == units.max() + 1
        )

    def variance(self, rows: np.ndarray) -> float:
        """Summed over the rows."""
        rows = rows.reshape(-1, len(self.weights))
        if self.strata is None:
            residuals = rows - (rows @ self.mean)[:, None]
        else:
            residuals = rows - group_means(rows, self.strata)[:, self.strata]
        if self.centred is not None:
            residuals -= np.outer(rows @ self.weights, self.centred)
        residuals *= self.scale
        if self.units is not None:
            residuals = group_means(residuals, self.units) * np.bincount(self.units)
        return float(np.vdot(residuals, residuals))
