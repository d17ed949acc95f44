"""The correction of p values for there being several."""

from collections.abc import Sequence


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction, over the tests that have a p."""
    ranked = sorted((p, i) for i, p in enumerate(ps) if p is not None)
    adjusted, largest = list(ps), 0.0
    for rank, (p, i) in enumerate(ranked):
        adjusted[i] = largest = max(largest, min(1.0, (len(ranked) - rank) * p))
    return adjusted
