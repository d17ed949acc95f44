"""What a reader should know beside the results. A note has a kind and values, and is worded when shown."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..tables.table import Table


class Noted(Enum):
    SAME_SCORES = auto()
    FAR_BELOW = auto()
    FAR_BELOW_OFTEN = auto()
    NOT_COMPARED = auto()
    TAKEN_AS_FIXED = auto()
    SINGLE_RUNS = auto()
    FEW_RUNS = auto()
    CONFOUNDED = auto()
    ITEM_ONLY = auto()
    NO_ITEM_SCORES = auto()
    OUTPUTS_GONE = auto()
    LEFT_OUT_OF_CV_TESTS = auto()
    NO_SPREAD = auto()
    SHARED_MODELS = auto()
    MISSING_SCORES = auto()


@dataclass(frozen=True)
class Note:
    kind: Noted
    names: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    about: str = ""


def missing_scores(table: Table, score: str) -> list[Note]:
    """Where in the file they are."""
    missing = np.isnan(table.numbers(score))
    rows = tuple(map(table.row_name, table.frame.index[missing].unique()[:7]))
    return [Note(Noted.MISSING_SCORES, rows, (int(missing.sum()), len(missing)), table.name)] if rows else []
