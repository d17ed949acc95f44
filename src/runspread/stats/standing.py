"""One system's own score, with its interval."""

import math

import numpy as np

from .estimates import Estimate
from .estimator import Part, estimate
from .pairs import Interval
from .samples import Sample


def _own_estimate(sample: Sample, new_items: bool) -> Estimate:
    scored = sample.on(sample.scored) if sample.gaps else sample
    if scored.folds or scored.is_linked:
        return estimate([Part(1.0, scored, 0)], new_items)
    return Estimate(float(scored.scores.mean()))


def own_estimate(sample: Sample, new_items: bool) -> Estimate:
    return sample.once(("own", new_items), lambda: _own_estimate(sample, new_items))


def _wilson(share: float, weight: float) -> tuple[float, float]:
    """Wilson's (1927) interval. ``weight`` is the squared critical value over the number of trials."""
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (share + weight / 2 - half) / (1 + weight), (share + weight / 2 + half) / (1 + weight)


def mean_and_interval(sample: Sample, new_items: bool, alpha: float) -> tuple[float, Interval]:
    """An accuracy's interval stays on its scale, and is not empty where every answer is right."""
    mean, top = own_estimate(sample, new_items), sample.item_set.top
    if not mean.se > 0 or top is None:
        return mean.value, mean.interval(alpha)
    share, margin = min(max(mean.value / top, 0.0), 1.0), mean.margin(alpha) / top
    low, high = share - margin, share + margin
    if new_items and sample.items is not None and sample.item_set.values == 2:
        if 1e-12 < share < 1 - 1e-12:
            weight = margin**2 / share / (1 - share)
        else:  # nothing shows how alike a document's items are, so each unit counts once
            fit = sample.item_set.take(sample.scored).fit
            units = fit.weights if fit.units is None else np.bincount(fit.units, fit.weights)
            weight = (margin / mean.se * top) ** 2 * float(units @ units)
        low, high = _wilson(share, weight)
    return mean.value, [top * max(min(low, share), 0.0), top * min(max(high, share), 1.0)]
