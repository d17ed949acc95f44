"""Means and gaps in tables of scores."""

from collections.abc import Callable

import numpy as np
import scipy

_MOST_SWEEPS = 500


def pseudo_values(stats: np.ndarray, from_stats: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Tukey's (1958) jackknife: sentence scores whose mean is a corpus metric and whose spread is its own."""
    total = stats.sum(axis=0)
    if len(stats) == 1:
        return from_stats(stats)
    without = from_stats(total - stats)
    return from_stats(total) + (len(stats) - 1) * (without.mean() - without)


def means(codes: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """The mean of the values under each code, or NaN where a code has none."""
    present = ~np.isnan(values)
    sums = np.bincount(codes[present], values[present], size)
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(codes[present], minlength=size)


def group_means(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's mean in each group of columns, or NaN where it has nothing in a group."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    ordered = rows[:, order]
    present = ~np.isnan(ordered)
    sums = np.add.reduceat(np.where(present, ordered, 0), starts, axis=1)
    with np.errstate(invalid="ignore"):
        return sums / np.add.reduceat(present, starts, axis=1, dtype=float)


def merged_rows(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One row for each group, in the order of the groups' codes, with the mean of its rows."""
    if groups.max() + 1 == len(groups):
        return rows[np.argsort(groups)]
    return group_means(rows.T, groups).T


def is_connected(present: np.ndarray) -> bool:
    """Whether the cells that are present link all levels of all dimensions. Only then can each level's
    effect be told from the others'."""
    cells, starts = np.nonzero(present), np.cumsum([0, *present.shape])
    others = np.concatenate([codes + start for codes, start in zip(cells[1:], starts[1:-1], strict=True)])
    firsts = np.tile(cells[0], present.ndim - 1)
    links = scipy.sparse.coo_array((np.ones(len(firsts)), (firsts, others)), shape=(starts[-1], starts[-1]))
    return scipy.sparse.csgraph.connected_components(links, directed=False, return_labels=False) == 1


def filled(grid: np.ndarray, dimensions: int = 2) -> np.ndarray:
    """Each gap gets the sum of its levels' effects in the first dimensions, by least squares."""
    gaps = np.isnan(grid)
    if not gaps.any():
        return grid
    present = (~gaps).astype(float)
    residuals, fitted = np.where(gaps, 0.0, grid), np.zeros(grid.shape)
    others = [tuple(d for d in range(dimensions) if d != kept) for kept in reversed(range(dimensions))]
    counts = [np.maximum(present.sum(axis=summed, keepdims=True), 1) for summed in others]
    tolerance = 1e-13 * np.abs(residuals).max()
    for _ in range(_MOST_SWEEPS):
        for summed, count in zip(others, counts, strict=True):
            step = residuals.sum(axis=summed, keepdims=True) / count
            fitted += step
            residuals -= step * present
        if np.abs(step).max() <= tolerance:
            break
    return np.where(gaps, fitted, grid)
