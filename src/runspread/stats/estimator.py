"""The one estimator: a weighted sum of systems' means, with a variance that counts every sampled axis."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from . import folds, judges, raters
from .estimates import Estimate, Square, combined
from .items import ItemFit
from .samples import Sample
from .terms import ITEMS, Analysed, Term, analysed

ONLY_ITEMS = frozenset([ITEMS])
_MANY = 1e6  # degrees of freedom, for a reported standard error of unknown size


class Part(NamedTuple):
    """One sample in a weighted sum. All parts of a sum have the same items."""

    weight: float
    sample: Sample
    trainings: Hashable
    """Parts with the same value are the same trained models, and so share their seeds."""


def _taken_apart(sample: Sample, new_items: bool, fit: ItemFit | None) -> Analysed:
    if sample.votes:
        terms = [Term(axes, 0, False, deviations, df) for axes, deviations, df in sample.votes.terms]
        return Analysed(float(sample.scores[0]), terms, 1e-9)
    if sample.folds and not fit:
        return folds.analysed_over_folds(sample)
    analysis = analysed(sample, new_items and not sample.reported, fit)
    if sample.judged:
        return analysis._replace(terms=judges.with_labels(sample, analysis.terms))
    if sample.ratings:
        return analysis._replace(terms=analysis.terms + raters.terms(sample, new_items, fit))
    return analysis


def _analysed(sample: Sample, new_items: bool, fit: ItemFit | None) -> Analysed:
    if fit:
        return _taken_apart(sample, new_items, fit)
    return sample.once(("terms", new_items), lambda: _taken_apart(sample, new_items, None))


def _squares(parts: Sequence[Part], analyses: Sequence[Analysed]) -> list[Square]:
    """Terms of the same axes and levels are shared: they are added before they are squared."""
    groups: dict[Hashable, list[tuple[int, Term]]] = {}
    for side, (part, analysis) in enumerate(zip(parts, analyses, strict=True)):
        for term in analysis.terms:
            key = (term.axes, term.levels, part.trainings if term.has_seed else None)
            groups.setdefault(key, []).append((side, term))
    squares = []
    for (side, first), *others in groups.values():
        if not others:
            squares.append(Square(first.axes, (side,), parts[side].weight ** 2 * first.mean_square, first.df))
            continue
        deviations, sides, df = parts[side].weight * first.deviations, [side], first.df
        for other_side, term in others:
            deviations += parts[other_side].weight * term.deviations
            sides.append(other_side)
            df = min(df, term.df)
        squares.append(Square(first.axes, tuple(sides), float(np.vdot(deviations, deviations)), df))
    return squares


def item_deviations(sample: Sample) -> np.ndarray:
    """What each item adds to the sample's mean, beyond an average item."""
    terms = _analysed(sample, True, None).terms
    return sample.once("items", lambda: next(term.deviations[0] for term in terms if term.axes == ONLY_ITEMS))


def _reported_squares(parts: Sequence[Part]) -> list[Square]:
    """Systems tend to fail on the same items, so to take them as independent is on the safe side."""
    squares = []
    for side, part in enumerate(parts):
        variance, items = part.sample.reported or (math.nan, 0)
        squares.append(
            Square(ONLY_ITEMS, (side,), part.weight**2 * variance, max(items - 1, 1) if items else _MANY)
        )
    return squares


def _where_runs_agree(sample: Sample, squares: list[Square], rounding: float) -> list[Square]:
    """For fixed systems, and for runs whose differences agree on every item. That can be chance where scores
    take few values. Elsewhere such runs are copies, and say nothing of new ones."""
    item_set = sample.item_set
    over_items = [square for square in squares if square.axes == ONLY_ITEMS]
    if not item_set.values and len(over_items) < len(squares):
        return []
    if over_items[0].variance <= rounding**2 and item_set.top and item_set.values == 2:
        # What none of n items shows may still hold for 3 in n.
        weights = item_set.fit.weights
        return [over_items[0]._replace(variance=(1.5 * item_set.top * float(weights @ weights)) ** 2)]
    return over_items


def estimate(parts: Sequence[Part], new_items: bool, fit: ItemFit | None = None) -> Estimate:
    """The weighted sum of the samples' means, or with `fit` of their slopes on a covariate of the items.

    Without `new_items` the test set is held, and only the runs are sampled.
    """
    first = parts[0].sample
    analyses = [_analysed(part.sample, new_items, fit) for part in parts]
    value = sum(part.weight * analysis.value for part, analysis in zip(parts, analyses, strict=True))
    rounding = max(analysis.rounding for analysis in analyses)
    samples = [part.sample for part in parts]
    if any(sample.unreplicated or sample.losses.all_collapsed for sample in samples) or has_one_scorer(
        samples
    ):
        return Estimate(value)
    if first.reported and new_items:
        squares = _reported_squares(parts)
        known = not any(math.isnan(square.variance) for square in squares)
        return combined(value, squares) if known else Estimate(value)
    if not folds.has_enough_units(first) if first.folds else _lacks_units(first, new_items, fit):
        return Estimate(value)
    squares = _squares(parts, analyses)
    if first.folds:
        return combined(value, folds.with_overlap(squares, first), rounding)
    over_raters = [square for square in squares if first.ratings and first.ratings.axis in square.axes]
    squares = [square for square in squares if square not in over_raters] if over_raters else squares
    if new_items and first.items is not None:
        over_runs = sum(square.variance for square in squares if square.axes != ONLY_ITEMS)
        if over_runs <= rounding**2:
            squares = _where_runs_agree(first, squares, rounding)
    if over_raters and (squares or not new_items):
        squares += raters.beside_others(over_raters, squares, samples)
    return combined(value, squares, rounding)


def has_one_scorer(samples: Sequence[Sample]) -> bool:
    """Whether some system cannot be told from the one rater who scored it, or the one prompt voted on."""
    if samples[0].ratings:
        return raters.are_confounded(samples)
    return any(sample.votes and not sample.votes.terms for sample in samples)


def _lacks_units(sample: Sample, new_items: bool, fit: ItemFit | None) -> bool:
    return new_items and sample.items is not None and not (fit or sample.item_set.fit).usable
