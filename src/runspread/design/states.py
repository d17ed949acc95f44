"""A column that says how each run ended, as a tracker's export or a scheduler's log has."""

import re
from collections.abc import Sequence

import numpy as np

from ..tables.rows import varies_within
from ..tables.table import Table
from .headers import is_exit_code, state_column

_UNFINISHED = re.compile(
    r"crash|fail|kill|error|exception|abort|cancel|preempt|interrupt|diverge|(?-i:PRUNED)|time[d_ -]*out"
    r"|out[_ -]of[_ -]memory|\boom\b|incomplete|unfinished|not[_ -](?:finished|completed|started)"
    r"|running|scheduled|pending|queued",
    re.IGNORECASE,
)


def _unfinished_rows(table: Table, state: str) -> np.ndarray:
    codes, names = table.levels(state)
    if is_exit_code(table, state):
        return np.array([name not in ("", "0") for name in names])[codes]
    return np.array([bool(_UNFINISHED.search(name)) for name in names])[codes]


def without_unfinished(table: Table, score: str, runs: Sequence[str] | None = None) -> Table:
    """A run that did not finish has failed, whatever score it last logged.

    Where the rows are items, `runs` has the columns that tell one run's rows from another's. A state that
    changes within a run is an item's outcome, as in "passed" and "failed", and its score stands. So it is
    with scores of right or wrong whose items have no column.
    """
    if (state := state_column(table)) is None:
        return table
    scores = table.numbers(score)
    if runs is None:
        is_of_items = bool(np.isin(scores[~np.isnan(scores)], (0, 1)).all())
    else:
        is_of_items = varies_within(table, state, runs)
    unfinished = _unfinished_rows(table, state)
    if is_of_items or not unfinished.any():
        return table
    return table.assign({score: np.where(unfinished, np.nan, scores)})
