"""What raters add to the one estimator, whoever rated which outputs.

A sample holds the mean of each output's ratings, so its other terms have the noise of single ratings. What
is left is that a rater leans the same way on many outputs. The jackknife finds that by leaving out one rater
at a time. Where all rate everything, it gives the mean squares of raters × items.
"""

from collections.abc import Sequence

import numpy as np

from .estimates import Square
from .items import ItemFit
from .levels import combine
from .samples import Ratings, Sample
from .terms import ITEMS, Term


def ratings(blank: Ratings, cells: np.ndarray, runs: np.ndarray, values: np.ndarray) -> Ratings:
    """`blank` has the cells of all systems. Each of one system's `values` lies in a cell and in a run."""
    size, items = len(blank.raters), blank.items[cells]
    output = combine([runs, items])
    weights = 1 / np.bincount(output)[output]
    weights /= np.bincount(items, weights)[items]
    residuals = values - (np.bincount(runs, weights * values) / np.bincount(runs, weights))[runs]
    return blank._replace(
        shares=np.bincount(cells, weights, size), sums=np.bincount(cells, weights * residuals, size)
    )


def _influences(rated: Ratings, fit: ItemFit, loads: np.ndarray) -> np.ndarray:
    """For each cell: how far the estimate would move without it. Other ratings of its item would take its
    place, or else the other raters' mean."""
    weights, others = fit.mean[rated.items], 1 - rated.shares
    sums = rated.sums - rated.shares * (rated.sums @ weights)
    of_the_item = (np.bincount(rated.items, sums)[rated.items] - sums) / np.maximum(others, 1e-9)
    of_all = -np.bincount(rated.raters, sums * weights, len(loads)) / (1 - loads)
    in_its_place = np.where(others > 1e-9, of_the_item, of_all[rated.raters])
    return (sums - rated.shares * in_its_place) * fit.weights[rated.items]


def terms(sample: Sample, new_items: bool, fit: ItemFit | None) -> list[Term]:
    """One over raters. For new items also one over each rater's units, which says how much of it is noise."""
    rated, fit = sample.ratings, fit or sample.item_set.fit
    if rated is None or len(rated.used) < 2:
        return []
    loads = np.bincount(rated.raters, rated.shares * fit.mean[rated.items], len(rated.names))
    influences = _influences(rated, fit, loads) * np.sqrt(1 - 1 / len(rated.used))
    df, axes = max(1 / float(loads @ loads) - 1, 1.0), frozenset([rated.axis])
    found = [Term(axes, rated.team, False, np.bincount(rated.raters, influences, len(loads)), df)]
    if new_items:
        by_unit = influences
        if fit.units is not None:
            by_unit = np.bincount(combine([rated.raters, fit.units[rated.items]]), influences)
        found.append(Term(axes | {ITEMS}, rated.team, False, by_unit, df * fit.df))
    return found


def _overlap(rated: Ratings) -> float:
    """The share of the jackknife's noise that the mean ratings have too. It is a half where few raters meet,
    since each difference between two ratings then counts for both raters."""
    squared = rated.shares @ rated.shares / rated.shares.sum()  # one over the raters of an item
    return float(np.clip((1 - squared) / (1 - 1 / len(rated.used)), 0.5, 1))


def beside_others(
    over_raters: Sequence[Square], others: Sequence[Square], sides: Sequence[Sample]
) -> list[Square]:
    """The raters' squares, changed so that noise which the `others` hold is counted once."""
    with_items = [square for square in others if ITEMS in square.axes]
    by_unit = {square.sides: square for square in over_raters if ITEMS in square.axes}
    if not (with_items and by_unit):
        return list(over_raters)
    finest = max((square.axes for square in with_items), key=len)
    room = sum(square.variance for square in with_items if square.axes == finest) / len(by_unit)
    found = []
    for square in (square for square in over_raters if ITEMS not in square.axes):
        cells = by_unit[square.sides]
        overlap = max(_overlap(rated) for side in square.sides if (rated := sides[side].ratings))
        units = cells.df / square.df + 1
        noise = max(units * cells.variance - square.variance, 0) / (units - 1)
        held = min(noise * overlap, room)
        if square.variance < noise:  # to subtract would leave too little of a square that is small by chance
            found.append(square._replace(variance=square.variance * held / noise))
        else:
            found.append(square._replace(variance=square.variance - noise + held))
        found.append(cells._replace(axes=square.axes | finest, variance=held))
    return found


def are_confounded(samples: Sequence[Sample]) -> bool:
    """Whether some system had one rater, who was not the only one of the others."""
    teams = {sample.ratings.used for sample in samples if sample.ratings}
    return len(teams) > 1 and min(map(len, teams)) < 2
