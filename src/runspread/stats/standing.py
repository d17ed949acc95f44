"""One system's own score, with its interval."""

import math
from dataclasses import replace

import numpy as np

from .contrasts import contrast
from .items import ItemFit
from .results import Interval
from .samples import Sample


def _wilson(share: float, weight: float) -> tuple[float, float]:
    """Wilson's (1927) interval. ``weight`` is the squared critical value over the number of trials."""
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (share + weight / 2 - half) / (1 + weight), (share + weight / 2 + half) / (1 + weight)


def mean_and_interval(sample: Sample, new_items: bool, alpha: float) -> tuple[float, Interval]:
    """An accuracy's interval stays on its scale, and is not empty where every answer is right."""
    if sample.items is not None:
        scored = ~np.isnan(sample.items).all(axis=0)
        sample = sample.on(scored) if new_items else replace(sample, items=None)
    found, layout = contrast([(1.0, sample)], new_items=new_items), sample.layout
    if not found.se > 0 or layout.top is None:
        return found.value, found.interval(alpha)
    share, margin = min(max(found.value / layout.top, 0.0), 1.0), found.margin(alpha) / layout.top
    low, high = share - margin, share + margin
    if new_items and sample.items is not None and (layout.values or 3) <= 2:
        weight = (margin / found.se * layout.top) ** 2
        if 1e-12 < share < 1 - 1e-12:
            weight = margin**2 / share / (1 - share)
        else:  # nothing shows how alike a document's items are, so each unit counts once
            fit = ItemFit(sample.items.shape[1], layout)
            weight *= np.square(
                fit.weights if fit.units is None else np.bincount(fit.units, fit.weights)
            ).sum()
        low, high = _wilson(share, float(weight))
    return found.value, [layout.top * max(min(low, share), 0.0), layout.top * min(max(high, share), 1.0)]
