"""The correction of p values for there being several."""

from collections.abc import Sequence


def holm(ps: Sequence[float | None], weights: Sequence[float] = ()) -> list[float | None]:
    """Holm's (1979) step-down correction, over the tests that have a p. Each gets a share of the error rate
    by its weight, or an equal one."""
    weights = weights or [1] * len(ps)
    ranked = sorted((p / weights[i], i) for i, p in enumerate(ps) if p is not None)
    adjusted, largest, left = list(ps), 0.0, sum(weights[i] for _, i in ranked)
    for scaled, i in ranked:
        adjusted[i] = largest = max(largest, min(1.0, max(left, weights[i]) * scaled))
        left -= weights[i]
    return adjusted
