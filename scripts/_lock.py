"""One process at a time in a folder, on any shared file system. This file also runs on Python 2.7.

`flock` comes first: the kernel frees it however a process ends. But Lustre's `localflock` and BeeGFS keep
it within one node, and some mounts have none. So the holder also puts a claim in the folder: an empty file
that names its machine and process, and which it touches every few seconds. Whoever then finds no other live
claim there has the folder.
"""

import contextlib
import errno
import fcntl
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


def try_lock(descriptor, how=fcntl.LOCK_EX):
    # type: (int, int) -> bool
    """True also where the file system has no such locks."""
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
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
        hosts = [host for host in others.values() if host]
        if not hosts:
            for dead in others:
                _remove(dead)
            return own
        _remove(own)
        if not said:
            _say_waiting("a process on " + hosts[0], folder)
            said = True
        time.sleep(random.SystemRandom().uniform(0.2, 2))  # so that two that met do not meet again


def _keep_alive(claim, released):
    # type: (str, threading.Event) -> None
    while not released.wait(_BEAT_SECONDS):
        try:
            os.utime(claim, None)
        except EnvironmentError:
            pass


@contextlib.contextmanager
def holding(folder, name=LOCK):
    # type: (str, str) -> Iterator[str]
    """Gives the claim's path. If that file is gone, another machine took this process for dead."""
    descriptor = os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if not try_lock(descriptor):
            _say_waiting("another process", folder)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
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


def is_held(folder):
    # type: (str) -> bool
    try:
        descriptor = os.open(os.path.join(folder, LOCK), os.O_RDONLY)
    except EnvironmentError:
        return False
    try:
        return not try_lock(descriptor, fcntl.LOCK_SH) or any(_claims(folder, LOCK).values())
    finally:
        os.close(descriptor)
