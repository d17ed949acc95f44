"""CV* is a spread as a share of the mean, so it needs a scale that starts at 0."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..tables.table import Table


def start_of(scale: Sequence[float] | None) -> float:
    return 0.0 if scale is None else float(scale[0])


def off_the_scale(
    table: Table, score: str, scale: Sequence[float] | None, is_published: bool = False
) -> InputError | None:
    """The refusal of a score outside the scale, or of a negative one where no scale is given."""
    scores = table.numbers(score)
    low, high = (0.0, np.inf) if scale is None else scale
    outside = (scores < low) | (scores > high)
    if not outside.any():
        return None
    row = int(np.argmax(outside))
    in_a_study = " A study's 'published' takes them as 'scale: [-100, 100]'." if is_published else ""
    cell = f"{table.place(row, score)}: {scores[row]:g}"
    if scale is None:
        return InputError(
            f"{cell} is negative, and CV* needs a scale that starts at 0. Give the lowest and the highest "
            f"possible score with --scale, such as -100 100.{in_a_study}"
        )
    return InputError(
        f"{cell} is outside the scale from {low:g} to {high:g}. Correct the score or the scale."
    )
