"""The counts from which a corpus metric is computed, as a table's column `stats` holds them."""

import numpy as np

from ..errors import InputError


def parse_stats(cells: list[str], name: str) -> np.ndarray | None:
    """Sentences × statistics, or None if some sentence has none."""
    if not all(cells):
        return None
    try:
        stats = np.loadtxt(cells, ndmin=2, comments=None)
    except ValueError as error:
        raise InputError(f"{name}: the column 'stats' is damaged ({error}). Write the file again.") from None
    return stats if np.isfinite(stats).all() else None
