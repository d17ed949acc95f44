"""One process at a time in a folder, on any shared file system. This file also runs on Python 2.7.

`flock` comes first: the kernel frees it however a process ends. But Lustre's `localflock` and BeeGFS keep
it within one node, and some mounts have none. So the holder also puts a claim in the folder: an empty file
that names its machine and process, and which it touches every few seconds. Whoever then finds no other live
claim there has the folder.
"""

import contextlib
import errno
import glob
import os
import random
import socket
import sys
import threading
import time
import uuid

MYPY = False
if MYPY:
    from typing import Dict, Iterator, List, Optional  # noqa: F401

LOCK = ".lock"
HELD = []  # type: List[int]  # locks that a child process should share, so that they outlive a killed worker
_BEAT_SECONDS = 5
_DEAD_SECONDS = 60  # of silence, after which another machine's claim is void
_ORPHAN_SECONDS = 10  # that a process is given to end, once the job that started it is gone


def try_lock(descriptor, how="LOCK_EX"):
    # type: (int, str) -> bool
    """True also where the system, as Windows, or the file system has no such locks."""
    try:
        import fcntl
    except ImportError:
        return True
    try:
        fcntl.flock(descriptor, getattr(fcntl, how) | fcntl.LOCK_NB)
    except EnvironmentError as error:
        return error.errno not in (errno.EAGAIN, errno.EACCES)
    return True


def _process(pid):
    # type: (object) -> Optional[str]
    """A live process's id with its start time, since ids are used again."""
    try:
        with open("/proc/%s/stat" % pid, "rb") as stream:
            fields = stream.read().rpartition(b")")[2].decode().split()
    except EnvironmentError:
        return None
    return "%s.%s" % (pid, fields[19]) if fields and fields[0] not in "ZX" else None


def _is_live(path, host, process):
    # type: (str, str, str) -> bool
    if host == socket.gethostname():
        return _process(process.partition(".")[0]) == process
    try:
        with open(path, "rb") as stream:  # opening it makes NFS ask the server
            return time.time() - os.fstat(stream.fileno()).st_mtime < _DEAD_SECONDS
    except EnvironmentError as error:
        return error.errno != errno.ENOENT and time.time() - os.path.getmtime(path) < _DEAD_SECONDS


def _claims(folder, name):
    # type: (str, str) -> Dict[str, Optional[str]]
    """The path of each claim, with its machine if it is live."""
    found = {}
    for entry in os.listdir(folder):
        parts, path = entry.split("@"), os.path.join(folder, entry)
        if len(parts) == 4 and parts[0] == name:
            found[path] = parts[1] if _is_live(path, parts[1], parts[2]) else None
    return found


def _remove(path):
    # type: (str) -> None
    try:
        os.remove(path)
    except EnvironmentError:
        pass  # another process was first


def _claimant(folder, name):
    # type: (str, str) -> str
    """Who has a live claim, in words. Empty if nobody has."""
    for path, host in _claims(folder, name).items():
        if host:
            return "a process on %s (id %s)" % (host, os.path.basename(path).split("@")[2].partition(".")[0])
    return ""


def _programs_with(path):
    # type: (str) -> Dict[str, str]
    """The id and the name of each other process on this machine that has this file open."""
    programs, wanted = {}, os.path.realpath(path)
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        pid = link.split("/")[2]
        try:
            if os.readlink(link) == wanted and int(pid) != os.getpid():
                with open("/proc/%s/comm" % pid) as stream:
                    programs[pid] = stream.read().strip()
        except (EnvironmentError, ValueError):
            pass  # it has ended meanwhile
    return programs


def orphans(folder, name=LOCK):
    # type: (str, str) -> str
    """What to tell of processes on this machine that hold the lock though their job is gone, if any do."""
    programs = {} if _claimant(folder, name) else _programs_with(os.path.join(folder, name))
    if not programs:
        return ""
    pids = sorted(programs, key=int)
    return "An earlier attempt left process %s on %s, which may still write here. %s" % (
        ", ".join("%s (%s)" % (pid, programs[pid]) for pid in pids),
        socket.gethostname(),
        "End it with `kill %s`, and run the study again." % " ".join(pids),
    )


def _say_waiting(who, folder):
    # type: (str, str) -> None
    sys.stderr.write("Waiting for %s, which is working on %s.\n" % (who, folder))
    sys.stderr.flush()


def _claim(folder, name):
    # type: (str, str) -> str
    parts = [name, socket.gethostname(), _process(os.getpid()) or "0", uuid.uuid4().hex[:8]]
    own, said = os.path.join(folder, "@".join(parts)), False
    while True:
        open(own, "wb").close()
        others = dict(item for item in _claims(folder, name).items() if item[0] != own)
        if not any(others.values()):
            for dead in others:
                _remove(dead)
            return own
        _remove(own)
        if not said:
            _say_waiting(_claimant(folder, name) or "another process", folder)
            said = True
        time.sleep(random.SystemRandom().uniform(0.2, 2))  # so that two that met do not meet again


def _keep_alive(claim, released):
    # type: (str, threading.Event) -> None
    while not released.wait(_BEAT_SECONDS):
        try:
            os.utime(claim, None)
        except EnvironmentError:
            pass


def _locked(folder, name):
    # type: (str, str) -> int
    """Waits for a job that is at work, but not for what a job has left behind, whose work nobody would
    record. The file is closed between tries, so that whoever has it open holds the lock."""
    last_claimed, said = time.time(), False
    while True:
        descriptor = os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT, 0o666)
        if try_lock(descriptor):
            return descriptor
        os.close(descriptor)
        who = _claimant(folder, name)
        if who:
            last_claimed = time.time()
            if not said:
                _say_waiting(who, folder)
                said = True
        elif time.time() - last_claimed > _ORPHAN_SECONDS:
            elsewhere = (
                "A process that an earlier attempt left on another machine, or under another account, holds "
                "its lock. End that process, and run the study again."
            )
            raise OSError(errno.EBUSY, orphans(folder, name) or elsewhere, folder)
        time.sleep(0.2)


@contextlib.contextmanager
def holding(folder, name=LOCK):
    # type: (str, str) -> Iterator[str]
    """Gives the claim's path. If that file is gone, another machine took this process for dead."""
    descriptor = _locked(folder, name)
    try:
        HELD.append(descriptor)
        claim, released = _claim(folder, name), threading.Event()
        beat = threading.Thread(target=_keep_alive, args=(claim, released))
        beat.daemon = True
        beat.start()
        try:
            yield claim
        finally:
            released.set()
            beat.join()
            _remove(claim)
    finally:
        HELD[:] = [held for held in HELD if held != descriptor]
        os.close(descriptor)


def release_held():
    # type: () -> None
    """Frees the locks that a worker keeps to its end, such as a GPU's. A process that it leaves behind would
    otherwise keep every later job waiting."""
    for descriptor in HELD:
        try_lock(descriptor, "LOCK_UN")


def holder(folder):
    # type: (str) -> str
    """The job that is at work in a run's folder, in words. Empty if none is."""
    return _claimant(folder, LOCK) if os.path.exists(os.path.join(folder, LOCK)) else ""


def is_held(folder):
    # type: (str) -> bool
    try:
        descriptor = os.open(os.path.join(folder, LOCK), os.O_RDONLY)
    except EnvironmentError:
        return False
    try:
        return not try_lock(descriptor, "LOCK_SH") or any(_claims(folder, LOCK).values())
    finally:
        os.close(descriptor)
