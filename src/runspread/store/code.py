"""Which unlisted code a command's run was made with: in its record, or in a note that was added later."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from .files import FORMAT, read_json, write_json
from .runs import read_record

_NOTE = ".code.json"  # hidden, as the worker's own bookkeeping is
_COPYING_SECONDS = 5  # within which the files of one copy get their times


@dataclass(frozen=True)
class CodeRecord:
    digests: Mapping[str, str] | None  # by path from the study's folder. Release 0.1 kept none
    certain: bool  # False if the code may have been edited before anyone looked
    since: float  # a file without a digest is the run's own if it has not changed since this time
    written: frozenset[str]  # the files that the command itself wrote to
    seconds: float


def read_code(folder: str) -> CodeRecord | None:
    """None for a run that is not finished."""
    if not (record := read_record(folder)) or "started" not in record:
        return None
    note = read_json(path, "Delete it.") if os.path.exists(path := f"{folder}/{_NOTE}") else {}
    digests = note.get("code", (record.get("origin") or {}).get("code"))
    since = datetime.fromisoformat(record["started"]).timestamp() + 1  # it is rounded down
    # A job is written before it starts. So if it is newer, the folder was copied and has lost its times.
    job_time = os.path.getmtime(job) if os.path.exists(job := f"{folder}/job.json") else since
    is_copy = job_time > since
    return CodeRecord(
        digests,
        certain=note.get("certain", digests is not None or not is_copy),
        since=job_time + _COPYING_SECONDS if is_copy else since,
        written=frozenset(record.get("details", {}).get("wrote", ())),
        seconds=record["seconds"],
    )


def note_code(folder: str, digests: Mapping[str, str], certain: bool) -> None:
    write_json(f"{folder}/{_NOTE}", {"format": FORMAT, "code": digests, "certain": certain}, sync=False)
