"""The folders of stage runs, read and written with the code that workers use."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ..errors import InputError
from ..system.locations import worker_module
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
# What runspread and its workers leave in a run's folder, beside the run's outputs.
_BOOKKEEPING = (
    *_folder.KEPT,
    _folder.DONE,
    _folder.SPARE,
    ".lock*",
    ".submitted",
    "*.partial",
    "*.tmp",
    "*.tmp.log",
    "*.pyc",
    "progress.json",
    "written",
)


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


class MetricResult(TypedDict):
    score: float
    signature: str
    segments: list[float]  # a score for each item
    stats: list[list[float]]  # each item's additive statistics


class StoredScores(TypedDict):
    """An evaluation's scores.json."""

    results: list[MetricResult]
    warnings: list[str]
    warning_kinds: NotRequired[list[str]]
    sources: NotRequired[list[str]]  # the scorer's items, where they are not the test set's lines


def read_scores(folder: str) -> StoredScores:
    path, record = Path(folder, "scores.json"), read_record(folder)
    data = path.read_bytes() if path.exists() else b""
    if not record or hashlib.sha256(data).hexdigest() != record["checksums"]["scores.json"]:
        raise InputError(
            f"{path} is missing or has changed. Delete the folder {folder}, and it will be made again."
        )
    return json.loads(data)


def read_text(path: str | Path) -> list[str]:
    return Path(path).read_bytes().decode().split("\n")[:-1]


def _is_run(record: Path) -> bool:
    """Whether the job.json, or the done.json of data, is the one that runspread wrote for its folder."""
    try:
        fields, folder = json.loads(record.read_bytes()), record.parent
        if record.name == "job.json":
            return "protocol" in fields and fields["folder"] == str(folder) and not folder.is_symlink()
        return fields["stage"] == "data" and fields["key"].startswith(folder.name) and not folder.is_symlink()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


def all_folders() -> set[str]:
    """The runs under results/. Other programs may keep theirs there too, and people their copies of a run."""
    records = [*Path(RESULTS).glob("data/*/done.json"), *Path(RESULTS).glob("*/*/*/job.json")]
    return {str(record.parent) for record in records if _is_run(record)}


def foreign_files(folder: str) -> list[str]:
    """The files in a run's folder that the run did not write, or that were edited after it."""
    records = [path for name in (_folder.SPARE, _folder.DONE) if (path := Path(folder, name)).is_file()]
    written = read_json(records[0])["checksums"] if records else {}
    # An unfinished run has no list of what it wrote, so all that is where its outputs go counts as its own.
    outputs = [] if records else read_job(folder).get("outputs", {}).values()
    foreign = []
    for path in sorted(Path(folder).rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink() or not path.is_file():
            continue
        if name in written:
            is_own = checksum(str(path)) == written[name]
        else:
            is_own = any(fnmatchcase(name, pattern) for pattern in _BOOKKEEPING)
            is_own = is_own or any(map(path.is_relative_to, outputs))
        if not is_own:
            foreign.append(str(path))
    return foreign


def delete_run(folder: str) -> None:
    """The records go first, so that an interrupted deletion cannot leave half a run that counts as done."""
    for name in (_folder.SPARE, _folder.DONE):
        Path(folder, name).unlink(missing_ok=True)
    shutil.rmtree(folder)
