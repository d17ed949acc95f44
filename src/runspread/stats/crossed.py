"""Differences over levels that all systems share: prompts, or the folds of a cross-validation.

The levels are paired and the seeds are not. The variance is that over the levels, plus what the seeds and
the items add to all levels alike.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from .estimates import FEW, NOTHING, Component, Estimate, satterthwaite, summed
from .items import ItemFit
from .runs import Parts, rounding, variance_of_mean
from .samples import MOST_MISSING, Layout, Sample, filled, group_means

Excess = tuple[list[Component], list[Component]]  # variances, and those that they contain


def _cube(sample: Sample, rows: np.ndarray) -> np.ndarray | None:
    """Levels × seeds × the rows' columns. Seeds that each have one level are part of that level's luck."""
    level, seed = np.unique(sample.levels, return_inverse=True)[1], sample.seeds
    if seed.max() + 1 == len(seed) or sample.fixed:
        return group_means(rows.T, level).T[:, None]
    cube = np.full((level.max() + 1, seed.max() + 1, rows.shape[1]), np.nan)
    cube[level, seed] = rows
    return filled(cube) if len(seed) >= (1 - MOST_MISSING) * cube[..., 0].size else None


def _interaction(grid: np.ndarray) -> tuple[np.ndarray, int, float]:
    """What is left of the first two axes beyond their own effects, its degrees of freedom, and the factor
    from its sum of squares to its share in the variance of the mean."""
    left = grid - grid.mean(axis=0, keepdims=True)
    df = (grid.shape[0] - 1) * (grid.shape[1] - 1)
    return left - left.mean(axis=1, keepdims=True), df, 1 / (df * grid.shape[0] * grid.shape[1])


def _net(excess: Excess) -> list[Component]:
    """Nothing, where the variances are no larger than what they contain."""
    components = [*excess[0], *((-variance, df) for variance, df in excess[1])]
    return components if sum(variance for variance, _ in components) > 0 else []


def _over_seeds(sample: Sample, grid: np.ndarray) -> Excess:
    if grid.shape[1] < 2:
        return [], []
    first = np.unique(sample.seeds, return_index=True)[1]
    left, df, share = _interaction(grid)
    own = variance_of_mean(grid.mean(axis=0), [levels[first] for levels in sample.factors[sample.shared :]])
    return [own], [(float(np.vdot(left, left)) * share, df)]


def _over_items(cubes: list[np.ndarray], fit: ItemFit) -> Excess:
    difference = np.sum([cube.mean(axis=1) for cube in cubes], axis=0)
    levels, mean = len(difference), difference.mean(axis=0)
    own = [(fit.variance(mean), fit.df)]
    within = [(fit.variance(difference - mean) / levels / (levels - 1), (levels - 1) * fit.df)]
    for cube in cubes:
        if (seeds := cube.shape[1]) > 1:
            by_seed, (left, df, share) = cube.mean(axis=0), _interaction(cube)
            own.append((fit.variance(left) * share, df * fit.df))
            within.append(
                (fit.variance(by_seed - by_seed.mean(axis=0)) / seeds / (seeds - 1), (seeds - 1) * fit.df)
            )
    return own, within


def _total(value: float, parts: Parts, levels: Component, seeds: list[Excess], items: Excess) -> Estimate:
    by_seed: Excess = [c for own, _ in seeds for c in own], [c for _, within in seeds for c in within]
    added = [_net(by_seed), _net(items)]
    components = [levels, *added[0], *added[1]]
    if satterthwaite(components)[0] <= rounding(parts):
        return Estimate(value)
    apart = [levels]
    if by_seed[0]:
        apart.append((satterthwaite(added[0])[0], satterthwaite(by_seed[0])[1]))
    if items[0]:
        apart.append((satterthwaite(added[1])[0], items[0][0][1]))
    dfs = [levels[1], *(df for _, df in items[0][:1]), sum(df for _, df in by_seed[0]) or math.inf]
    found = summed(value, components, apart if min(dfs) < FEW and len(apart) > 1 else ())
    return replace(found, over_levels=levels, over_items=items[0][0] if items[0] else NOTHING)


def _planned(found: Estimate, parts: Parts, seeds: list[Excess], levels: int) -> Estimate:
    """With what more runs at the present levels would lower."""
    own = [max(sum(v for v, _ in over), sum(v for v, _ in within)) for over, within in seeds]
    if not found.se > 0:
        return found
    beyond = (max(found.se**2 - sum(own), 0.0), float(levels - 1))
    per_run = tuple(v * len(sample.runs) / levels for v, (_, sample) in zip(own, parts, strict=True))
    return replace(found, per_run=per_run, beyond_runs=beyond)


def over_shared_levels(parts: Parts, fit: ItemFit | None) -> Estimate | None:
    """Clark's construction with a third factor. None where the samples do not share their levels."""
    first = parts[0][1]
    names, rows = np.unique(first.levels, return_index=True)
    if len(names) < 2 or any(set(sample.levels) != set(names) for _, sample in parts):
        return None
    grids, cubes = [], []
    for weight, sample in parts:
        items = [sample.items] if fit and sample.items is not None else []
        if (cube := _cube(sample, weight * np.column_stack([sample.scores, *items]))) is None:
            return None
        grids.append(cube[..., 0])
        cubes.append(cube[..., 1:])
    differences = np.sum([grid.mean(axis=1) for grid in grids], axis=0)
    levels = variance_of_mean(differences, [own[rows] for own in first.factors[: first.shared]])
    by_item: Excess = _over_items(cubes, fit) if fit else ([], [])
    if fit:  # the variance over levels cannot truly be below that of their items
        levels = max(levels[0], by_item[1][0][0]), levels[1]
    seeds = [_over_seeds(sample, grid) for (_, sample), grid in zip(parts, grids, strict=True)]
    return _planned(
        _total(float(differences.mean()), parts, levels, seeds, by_item), parts, seeds, len(names)
    )


def _across_folds(parts: Parts) -> Excess:
    """What folds do not show: the luck of new tasks, and of documents that lie in several folds."""
    first = parts[0][1]
    layout, tables = first.layout, [(w, s, s.items) for w, s in parts if s.items is not None]
    if layout.new_tasks and layout.tasks is not None:
        level_means = [
            w * group_means(group_means(items, layout.tasks).T, np.unique(s.levels, return_inverse=True)[1]).T
            for w, s, items in tables
        ]
        return _over_items(
            [filled(own)[:, None] for own in level_means], ItemFit(layout.tasks.max() + 1, Layout())
        )
    if layout.documents is None or first.items is None:
        return [], []
    level = np.unique(first.levels, return_inverse=True)[1]
    folds_of = (~np.isnan(group_means(group_means(first.items, layout.documents).T, level))).sum(axis=1)
    repeats = len(set(first.factors[1])) if first.shared > 1 else 1
    if folds_of.max() <= repeats:
        return [], []
    differences = np.sum([w * np.nanmean(items, axis=0) for w, _, items in tables], axis=0)
    by_document, by_item = (
        ItemFit(len(differences), own) for own in (layout, replace(layout, documents=None))
    )
    own = by_document.variance(differences) if by_document.usable else math.nan
    return [(own, by_document.df)], [(by_item.variance(differences), by_item.df)]


def over_folds(parts: Parts) -> Estimate:
    """The corrected t test of Nadeau and Bengio (2003), for training sets that overlap. It has k - 1 degrees
    of freedom however often the k folds are repeated, since repetitions bring no new data. Random splits
    count as folds of their size."""
    first = parts[0][1]
    if any(set(sample.levels) != set(first.levels) for _, sample in parts):
        return Estimate(float(sum(weight * sample.scores.mean() for weight, sample in parts)))
    grids = []
    for weight, sample in parts:
        cube = _cube(sample, sample.scores[:, None])
        cube = _cube(replace(sample, fixed=True), sample.scores[:, None]) if cube is None else cube
        assert cube is not None
        grids.append(weight * cube[..., 0])
    differences = np.sum([grid.mean(axis=1) for grid in grids], axis=0)
    value = float(differences.mean())
    repeat = first.factors[1] if first.shared > 1 else np.zeros(len(first.runs))
    k = int(pd.Series(first.factors[0]).groupby(repeat).nunique().max())
    across = _across_folds(parts)
    if k < 2 or any(math.isnan(variance) for variance, _ in across[0]):
        return Estimate(value)
    trained = 1 / first.test_share - 1 if first.test_share else k - 1  # items for each that is tested
    df = min(max(trained, 1), len(differences) - 1)
    folds = float(differences.var(ddof=1)) * (1 / len(differences) + 1 / trained), float(df)
    seeds = [_over_seeds(sample, grid) for (_, sample), grid in zip(parts, grids, strict=True)]
    found = _total(value, parts, folds, seeds, across)
    whole = (found.se**2, found.df)
    lowered = (
        found.over_items if first.layout.new_tasks else (folds[0] + satterthwaite(_net(across))[0], found.df)
    )
    return replace(
        found, per_run=(0.0,) * len(parts), beyond_runs=whole, over_items=lowered, over_levels=NOTHING
    )
