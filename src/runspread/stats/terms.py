"""One system's scores, taken apart as in an analysis of variance: a term for each set of sampled axes.

A term's deviations are scaled so that their squares add up to its mean square, on the scale of the variance
of the system's mean. They are linear in the scores, so the term of a difference is the difference of terms.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .arrays import filled, is_connected, merged_rows
from .items import ItemFit
from .levels import combine, first_rows
from .samples import RunAxis, Sample

ITEMS = "\x00items"
"""The name of the axis of items, which no column can have."""
_LEAST_FILLED = 2 / 3  # of the cells of axes that count as crossed


@dataclass(frozen=True, eq=False)
class Term:
    axes: frozenset[str]
    levels: int
    """A hash of the levels that the deviations stand for. Two systems' terms line up if theirs are equal."""
    has_seed: bool
    deviations: np.ndarray
    df: float

    @cached_property
    def mean_square(self) -> float:
        return float(np.vdot(self.deviations, self.deviations))


class Analysed(NamedTuple):
    """A system's mean, or its slope on a covariate, with its terms."""

    value: float
    terms: list[Term]
    rounding: float
    """A standard deviation so small that rounding explains it."""


def _term(axes: Sequence[RunAxis], levels: object, deviations: np.ndarray, df: float) -> Term:
    names, has_seed = frozenset(axis.name for axis in axes), any(axis.is_seed for axis in axes)
    return Term(names, hash(levels), has_seed, deviations, df)


def _are_crossed(axes: Sequence[RunAxis]) -> bool:
    """Whether nearly all combinations of levels were run, so that the few gaps can be filled."""
    shape = [len(axis.levels) for axis in axes]
    cells = combine([axis.codes for axis in axes]).max() + 1
    gaps = math.prod(shape) - cells
    if not gaps:
        return True
    if cells < _LEAST_FILLED * math.prod(shape) or gaps >= math.prod(size - 1 for size in shape):
        return False
    present = np.zeros(shape, dtype=bool)
    present[tuple(axis.codes for axis in axes)] = True
    return is_connected(present)


def _crossed(axes: Sequence[RunAxis], runs: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, list[Term]]:
    """Each row is a cell of these axes, and `runs` has one run of each. Gives the mean row and the terms."""
    shape = [len(axis.levels) for axis in axes]
    cube = np.full([*shape, rows.shape[1]], np.nan)
    cube[tuple(axis.codes[runs] for axis in axes)] = rows
    gaps, dimensions = math.prod(shape) - len(rows), range(len(axes))
    if gaps:
        cube = filled(cube, len(axes))
    terms = []
    for count in range(1, len(axes) + 1):
        for chosen in combinations(dimensions, count):
            table = cube.mean(axis=tuple(set(dimensions) - set(chosen)))
            for dimension in range(count):
                table = table - table.mean(axis=dimension, keepdims=True)
            df = math.prod(shape[d] - 1 for d in chosen) - (gaps if count == len(axes) else 0)
            deviations = table.reshape(-1, rows.shape[1]) / math.sqrt(df * math.prod(table.shape[:-1]))
            term_axes = [axes[d] for d in chosen]
            terms.append(_term(term_axes, tuple(axis.levels for axis in term_axes), deviations, df))
    return cube.reshape(-1, rows.shape[1]).mean(axis=0), terms


def _within(
    axes: Sequence[RunAxis], runs: np.ndarray, rows: np.ndarray, parents: np.ndarray, weights: np.ndarray
) -> list[Term]:
    """The terms of the last axis, which is not crossed with the others. Each row is a cell of all of them,
    with its parent among the cells of the others and its weight in the mean.

    Where a level recurs under several parents, nothing tells its own effect from the noise of its cells. All
    that varies within the parents is then put down to the level, which is the safe side.
    """
    last = axes[-1]
    codes = last.codes[runs]
    order = np.lexsort([axis.codes[runs] for axis in axes])
    cells = tuple(tuple(axis.labels[runs[order]]) for axis in axes)
    level_weights, recurs = np.bincount(codes, weights), len(last.levels) < len(rows)
    df = len(rows) - int(parents.max() + 1)
    if not df:  # each level is a group of whole parents
        if not recurs:
            return []
        level_means = merged_rows(rows, codes)
        scale = level_weights / np.sqrt(1 - level_weights)
        deviations = (level_means - level_weights @ level_means) * scale[:, None]
        return [_term([last], cells, deviations, len(last.levels) - 1)]
    residuals = (rows - merged_rows(rows, parents)[parents])[order] / math.sqrt(df)
    terms = [_term(axes, cells, residuals * math.sqrt(weights @ weights), df)]
    if recurs:
        terms.append(_term([last], cells, residuals * math.sqrt(level_weights @ level_weights), df))
    return terms


def _over_runs(sample: Sample, axes: Sequence[RunAxis], rows: np.ndarray) -> tuple[np.ndarray, list[Term]]:
    """The mean row, and the terms with a column for each of the rows'. Each row is a cell of all the axes."""
    if not axes:
        return rows[0], []
    crossed = 1
    while crossed < len(axes) and _are_crossed(axes[: crossed + 1]):
        crossed += 1
    cells = [sample.cells(axes[:depth]) for depth in range(crossed, len(axes) + 1)]
    runs = [first_rows(codes) for codes in cells]
    parents = [outer[inner_runs] for outer, inner_runs in zip(cells, runs[1:], strict=False)]
    weights = [np.full(len(runs[0]), 1 / len(runs[0]))]
    for parent in parents:
        weights.append((weights[-1] / np.bincount(parent))[parent])
    nested: list[Term] = []
    for depth in range(len(parents), 0, -1):
        nested += _within(axes[: crossed + depth], runs[depth], rows, parents[depth - 1], weights[depth])
        rows = merged_rows(rows, parents[depth - 1])
    mean, terms = _crossed(axes[:crossed], runs[0], rows)
    return mean, terms + nested


def _filling_factor(rows: np.ndarray) -> float:
    """A filled gap has no residual, while it adds noise to its run's mean and its item's."""
    df = (rows.shape[0] - 1) * (rows.shape[1] - 1)
    left = df - int(np.isnan(rows).sum())
    return df / left if left > 0 else 1.0


def analysed(sample: Sample, new_items: bool, fit: ItemFit | None = None) -> Analysed:
    """Without `new_items` the items are held. `fit` is for a slope on a covariate, in place of the mean."""
    axes = sample.sampled_axes(new_items)
    axes.sort(key=lambda axis: (axis.is_seed, axis.held_out is None, len(axis.levels), axis.name))
    scores = sample.scores[:, None] if sample.items is None else sample.items
    given = merged_rows(scores, sample.cells(axes))
    rows, rounding = filled(given), 1e-12 * float(np.abs(sample.scores).max())
    fit = fit or sample.item_set.fit
    mean, terms = _over_runs(sample, axes, rows if sample.items is None else rows @ fit.weights[:, None])
    if sample.items is not None and new_items:
        item_means, by_item = _over_runs(sample, axes, rows)
        terms.append(Term(frozenset([ITEMS]), 0, False, fit.deviations(item_means[None]), fit.df))
        for term in by_item:
            deviations = fit.deviations(term.deviations)
            if sample.gaps and len(term.axes) == len(axes):
                deviations *= _filling_factor(given)
            terms.append(Term(term.axes | {ITEMS}, term.levels, term.has_seed, deviations, term.df * fit.df))
    return Analysed(float(mean[0]), terms, rounding)
