"""Reads and writes run folders, with the code that workers use."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..locations import worker_module

RECORD_FORMAT = 1


_folder = worker_module("_folder")
_lock, _attempts = worker_module("_lock"), worker_module("_attempts")
finished: Callable[[str], bool] = _folder.finished
finish: Callable[[str, dict[str, Any]], None] = _folder.finish
is_held: Callable[[str], bool] = _lock.is_held
holding: Callable[..., AbstractContextManager[str]] = _lock.holding
changed_files: Callable[[str], list[str]] = _folder.changed_files
slurm_seconds: Callable[[str], int | None] = _attempts.slurm_seconds
unfiltered: Callable[[], dict[str, str]] = _attempts.unfiltered
tail: Callable[[str, int], str] = _folder.tail
members: Callable[[str], list[str]] = _folder.members
file_state: Callable[[str], list[list[int]]] = _folder.file_state
Attempts = _attempts.Attempts
INTERRUPTIONS: dict[str, str] = _attempts.INTERRUPTIONS


def write_bytes(path: str | Path, data: bytes) -> None:
    """The file appears whole or not at all."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    _folder.write_bytes(str(path), data)


def write_json(path: str | Path, value: Any, indent: int | None = 1) -> None:
    write_bytes(path, (json.dumps(value, indent=indent) + "\n").encode("ascii"))


def read_json(path: str | Path) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Delete the folder {Path(path).parent}, and it "
            "will be made again."
        ) from None


def read_record(folder: str) -> dict[str, Any] | None:
    """A run's done.json, or None if the run is not finished."""
    if not finished(folder):
        return None
    record = read_json(os.path.join(folder, "done.json"))
    if record.get("format", 0) > RECORD_FORMAT:
        raise InputError(f"{folder} is of a later release of runspread. Upgrade to open it.")
    return record
