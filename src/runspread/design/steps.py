"""Steps, epochs and checkpoints: the stages of one training, of which a verdict is on one."""

import re

import numpy as np
import pandas as pd

from ..tables.rows import codes_of
from .axes import ITEM, STEP
from .draft import Draft


def step_numbers(draft: Draft, column: str) -> np.ndarray | None:
    """From 500 or checkpoint-500. None if some step has no number."""
    codes, names = draft.table.levels(column)
    numbers = [re.fullmatch(r"\D*?(\d+(?:\.\d+)?)([km]?)", name.lower() or "0") for name in names]
    if not all(numbers):
        return None
    return np.array([float(n[1]) * {"": 1, "k": 1e3, "m": 1e6}[n[2]] for n in numbers if n])[codes]


def keep_last_steps(draft: Draft, column: str) -> None:
    """Each run's last step, of those at which some run was scored. Earlier steps are no runs of their own."""
    steps = step_numbers(draft, column)
    assert steps is not None
    draft.axes = [axis for axis in draft.axes if axis.columns != (column,)]
    table, items = draft.table, draft.of_kind(ITEM)
    is_scored = pd.Series(draft.has_score).groupby(codes_of(table, [*draft.apart, column])).transform("any")
    eligible = pd.Series(np.where(is_scored, steps, steps - steps.max() - 1))
    runs = codes_of(table, [key for key in draft.keys if key not in items])
    draft.table = table.take((eligible == eligible.groupby(runs).transform("max")).to_numpy())
    draft.add(STEP, column, sampled=False)
