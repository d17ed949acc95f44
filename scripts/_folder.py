"""A run's folder: its files and its record. The package reads folders with this same file,
which also runs on Python 2.7.
"""

import contextlib
import errno
import hashlib
import io
import json
import os
import sys
import uuid

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterable, Iterator, List, Optional  # noqa: F401

DONE = "done.json"
# Without our profile, Snakemake deletes a job's declared output when the job fails or is interrupted, even if
# another command has just finished the run. This copy is what really says that a run is finished.
SPARE = ".done.json"
ATTEMPTS = "attempts.json"
KEPT = ("job.json", "log.txt", "launch.log", ATTEMPTS)
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class JobError(Exception):
    """A failure that its message explains, so the log needs no traceback."""

    cause = "error"

    def __init__(self, message, by_itself=False):
        # type: (object, bool) -> None
        """`by_itself` says that the run went wrong, as a diverged one does, and not its machine or set-up."""
        Exception.__init__(self, message)
        self.by_itself = by_itself


def read_json(path):
    # type: (str) -> Any
    with io.open(path, encoding="utf-8") as stream:
        return json.load(stream)


@contextlib.contextmanager
def replacing(path, sync=True):
    # type: (str, bool) -> Iterator[Any]
    """A stream whose file appears whole or not at all. With `sync`, also after a power cut."""
    partial = os.path.join(os.path.dirname(path), ".%s.partial" % uuid.uuid4().hex)
    try:
        with io.open(partial, "wb") as stream:
            yield stream
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        getattr(os, "replace", os.rename)(partial, path)  # Python 2 has no replace
    finally:
        if os.path.exists(partial):
            os.remove(partial)


def write_bytes(path, data):
    # type: (str, bytes) -> None
    with replacing(path) as stream:
        stream.write(data)


def write_json(path, value, indent=None):
    # type: (str, Any, Optional[int]) -> None
    write_bytes(path, (json.dumps(value, indent=indent, sort_keys=True) + "\n").encode("ascii"))


def tail(path, count, start=0):
    # type: (str, int, int) -> str
    if not os.path.exists(path):
        return ""
    with io.open(path, "rb") as stream:
        stream.seek(max(os.path.getsize(path) - 20000, start))
        text = stream.read().decode("utf-8" if sys.version_info[0] > 2 else "ascii", "ignore")
    return "\n".join([line for line in text.splitlines() if line.strip()][-count:])


def finished(folder):
    # type: (str) -> bool
    """Also puts done.json back, if Snakemake took it from a run whose files are still there."""
    if os.path.exists(folder + "/" + DONE):
        return True
    if not os.path.exists(folder + "/" + SPARE):
        return False
    record = read_json(os.path.join(folder, SPARE))
    if not all(os.path.exists(os.path.join(folder, name)) for name in record["checksums"]):
        return False
    write_json(os.path.join(folder, DONE), record, indent=1)
    return True


def finish(folder, record):
    # type: (str, Dict[str, Any]) -> None
    if os.path.exists(os.path.join(folder, "job.json")):
        checksum(os.path.join(folder, "job.json"), sync=True)  # it is part of the record from now on
    for name in (SPARE, DONE):
        write_json(os.path.join(folder, name), record, indent=1)


def checksum(path, sync=False):
    # type: (str, bool) -> str
    digest = hashlib.sha256()
    with io.open(path, "rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
        if sync:
            os.fsync(stream.fileno())
    return digest.hexdigest()


def checksums(folder, paths):
    # type: (str, Iterable[str]) -> Dict[str, str]
    """Also forces the files to disk, so that a power cut cannot leave a record without them."""
    files = []  # type: List[str]
    for path in paths:
        if not os.path.exists(path):
            raise JobError("The job ended without writing %s." % path)
        files += [path] if os.path.isfile(path) else []
        files += [os.path.join(top, name) for top, _, names in os.walk(path) for name in names]
    return dict(
        (os.path.relpath(path, folder), checksum(path, True)) for path in files if os.path.isfile(path)
    )


def changed_files(folder, within=""):
    # type: (str, str) -> List[str]
    """The files of a finished run that are gone, or are not what it wrote."""
    name = SPARE if os.path.exists(os.path.join(folder, SPARE)) else DONE
    changed = []
    for file, expected in sorted(read_json(os.path.join(folder, name))["checksums"].items()):
        path = os.path.join(folder, file)
        wanted = not within or within in (file, file.split("/")[0])
        if wanted and not (os.path.isfile(path) and checksum(path) == expected):
            changed.append(path)
    return changed


def check_inputs(paths):
    # type: (Iterable[str]) -> None
    for path in paths:
        folder, name = os.path.split(path)
        if not finished(folder):
            raise JobError("%s is not finished. Run the study again." % folder)
        for file in changed_files(folder, name):
            raise JobError(
                "%s is missing or has changed since it was made. Restore it, or delete the folder %s and it "
                "will be made again." % (file, folder)
            )


def members(path):
    # type: (str) -> List[str]
    """The files that a declared path stands for: in a folder, all but hidden ones and bytecode."""
    files = [] if os.path.isdir(path) else [path]
    for top, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        files += [os.path.join(top, name) for name in names if not name.startswith(".")]
    return sorted(files)


def file_state(path):
    # type: (str) -> List[List[Any]]
    """Whole seconds, since machines that share a file system may report finer times differently."""
    return [[os.path.getsize(f), int(os.path.getmtime(f))] for f in members(path) if os.path.exists(f)]


def check_declared(states):
    # type: (Dict[str, List[List[Any]]]) -> None
    """The run is named for these files as they were when it was planned, which can be days ago."""
    for path, state in states.items():
        if file_state(path) != state:
            raise JobError("%s changed after the study was started. Run the study again." % path)
