"""What every reader of logs gives, and what they share."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError

MAX_LOG_BYTES = 2**30
STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d.:-]*\d")


@dataclass(frozen=True, eq=False)
class Items:
    ids: np.ndarray
    scores: np.ndarray
    documents: np.ndarray | None = None
    prompts: np.ndarray | None = None
    """These two are hashes, to be compared between logs."""


@dataclass(eq=False)
class Evaluation:
    """One model on one task, by one metric, in one log."""

    file: Path
    model: str
    task: str
    metric: str
    score: float
    stderr: float | None = None
    count: int | None = None
    items: Items | None = None
    higher_is_better: bool | None = None
    variant: dict[str, str] = field(default_factory=dict)
    """Settings that make another model of the same name."""
    setup: str = ""
    """How the task was put to the model, in a few words."""
    is_group: bool = False
    """Of other tasks in the same log."""
    trained: bool = False
    """Whether it is one training of a method, and not a model that is given."""


def number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def check_size(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(
            f"{path}: holds {size:,} bytes, and the limit for one log is {MAX_LOG_BYTES:,}. Run the task in "
            "parts, or give a table of its scores."
        )


def read_json(path: Path, data: bytes | None = None) -> Any:
    if data is None:
        check_size(path, path.stat().st_size)
    try:
        return json.loads(path.read_bytes() if data is None else data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: cut short or damaged ({error}). Copy it again, or redo it.") from None
