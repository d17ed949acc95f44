"""What every reader of logs gives."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ...errors import InputError
from .items import Items

MAX_LOG_BYTES = 2**30
STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d.:-]*\d")

Json = dict[str, Any]
Settings = dict[str, str]
T = TypeVar("T")


@dataclass(eq=False)
class Evaluation:
    """One task, by one metric, in one log."""

    task: str
    metric: str
    score: float
    """NaN if the run failed."""
    stderr: float | None = None
    count: int | None = None
    items: Items | None = None
    why_no_items: str = ""
    """Set where the log has scores of single items that cannot be used."""
    higher_is_better: bool | None = None
    asked: Settings = field(default_factory=dict)
    """How the task was put, which a fair comparison holds equal. A missing key is unknown."""
    setup: Settings = field(default_factory=dict)
    """The task's other settings. They may differ between the tasks of one system."""
    limit: str = ""
    """Set if only a part of the task was run."""
    is_group: bool = False
    """Whether it sums up other tasks of the log."""
    diverged: bool = False
    """Whether the loss beside this score is no number."""
    earlier: dict[int, float] = field(default_factory=dict)
    """The scores at the earlier steps of a training."""


@dataclass(eq=False)
class Log:
    """One call of a harness."""

    path: Path
    model: str
    evaluations: list[Evaluation]
    settings: Settings = field(default_factory=dict)
    """Those of the model, which all tasks of one system share."""
    place: tuple[str, ...] = ()
    """The folders that it lies in, and its file's name if the user chose that."""
    anonymous: bool = False
    """Whether nothing in it says which model it was, so that two such logs are never reruns."""
    trained: bool = False
    """Whether it is one training of a method, and not a model that is given."""
    fault: str = ""
    """Why it cannot be used, with the fix. It stops the command unless another log supersedes this one."""
    failed_items: int = 0
    retry_id: str = ""
    """The same in a log and in its retries."""
    created: str = ""
    step: int | None = None
    """Set if the scores are those of a checkpoint, or the last of a training's history."""
    stopped_short: bool = False
    """Whether its training ended well before the planned step, with no rule for stopping early."""
    levels: dict[str, str] = field(default_factory=dict)
    """Those of a pattern's fields."""
    run: tuple[str, ...] = ()
    """The levels by which the user tells it from the system's other runs."""
    marks: Settings = field(default_factory=dict)
    """What tells its system from others."""

    @property
    def system(self) -> str:
        """Marks that are places have a key in angle brackets, which is not shown."""
        marks = [value if key.startswith("<") else f"{key}={value}" for key, value in self.marks.items()]
        listed = ", ".join(marks)
        return f"{self.model} ({listed})" if self.model and listed else self.model or listed


def grouped(things: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return list(groups.values())


def number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def total(value: Any) -> float | None:
    """NaN for the score of a run that failed, and None for what is no score."""
    if value is None or value in ("NaN", "nan", "Infinity", "inf"):
        return math.nan
    if not isinstance(value, int | float):
        return None
    return float(value) if math.isfinite(value) else math.nan


def check_size(path: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise InputError(
            f"{path}: holds {size:,} bytes, and the limit for one log is {MAX_LOG_BYTES:,}. Run the task in "
            "parts, or give a table of its scores."
        )


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path}: cut short or damaged ({cause}). Copy it again, redo it, or move it away.")


def read_json(path: Path, data: bytes | None = None) -> Any:
    if data is None:
        check_size(path, path.stat().st_size)
    try:
        return json.loads(path.read_bytes() if data is None else data)
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from error


def folders_of(path: Path) -> tuple[str, ...]:
    return path.absolute().parent.parts
