"""The folders of stage runs, read and written with the code that workers use."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..locations import worker_module
from .files import FORMAT, RESULTS, read_json, replacing, write_json

_folder, _lock, _attempts = map(worker_module, ("_folder", "_lock", "_attempts"))
finished: Callable[[str], bool] = _folder.finished
changed_files: Callable[[str], list[str]] = _folder.changed_files
checksum: Callable[[str], str] = _folder.checksum
tail: Callable[[str, int], str] = _folder.tail
members: Callable[[str], list[str]] = _folder.members
file_state: Callable[[str], list[list[int]]] = _folder.file_state
is_held: Callable[[str], bool] = _lock.is_held
holding: Callable[..., AbstractContextManager[str]] = _lock.holding
slurm_seconds: Callable[[str], int | None] = _attempts.slurm_seconds
unfiltered: Callable[[], dict[str, str]] = _attempts.unfiltered
INTERRUPTIONS: dict[str, str] = _attempts.INTERRUPTIONS
Attempts = _attempts.Attempts


def read_record(folder: str) -> dict[str, Any] | None:
    """A run's done.json, or None if the run is not finished."""
    return read_json(f"{folder}/done.json") if finished(folder) else None


def read_job(folder: str) -> dict[str, Any]:
    """What the run's worker was told. Empty for data, and where the file is gone."""
    return read_json(path) if os.path.exists(path := f"{folder}/job.json") else {}


def write_job(folder: str, job: Mapping[str, Any]) -> None:
    """Jobs are written anew at every start, so thousands of them need not wait for the disk."""
    write_json(f"{folder}/job.json", job, sync=False)


def write_data(folder: str, files: Mapping[str, Iterable[bytes]], record: Mapping[str, Any]) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, blocks in files.items():
        with replacing(f"{folder}/{name}") as stream:
            stream.writelines(blocks)
    _folder.finish(folder, {"format": FORMAT, **record})


def read_scores(folder: str) -> dict[str, Any]:
    path, record = Path(folder, "scores.json"), read_record(folder)
    data = path.read_bytes() if path.exists() else b""
    if not record or hashlib.sha256(data).hexdigest() != record["checksums"]["scores.json"]:
        raise InputError(
            f"{path} is missing or has changed. Delete the folder {folder}, and it will be made again."
        )
    return json.loads(data)


def read_text(path: str | Path) -> list[str]:
    return Path(path).read_bytes().decode().split("\n")[:-1]


def all_folders() -> set[str]:
    records = [*Path(RESULTS).glob("data/*/done.json"), *Path(RESULTS).glob("*/*/*/job.json")]
    return {str(path.parent) for path in records if path.parts[1] != "studies"}


def delete_run(folder: str) -> None:
    """The records go first, so that an interrupted deletion cannot leave half a run that counts as done."""
    for name in (_folder.SPARE, _folder.DONE):
        Path(folder, name).unlink(missing_ok=True)
    shutil.rmtree(folder)
