"""Starts a worker: `python work.py WORKER.py ACTION job.json...`.

The worker can import the modules beside it and those in this folder, also where it comes from another
package. This file also runs on Python 2.7.
"""

import os
import re
import runpy
import sys

import _machine

MYPY = False
if MYPY:
    from typing import List  # noqa: F401

_TUNABLE = "glibc.rtld.execstack"


def _glibc():
    # type: () -> List[int]
    try:
        return [int(x) for x in re.findall(r"\d+", os.confstr("CS_GNU_LIBC_VERSION") or "")[:2]]
    except (ValueError, EnvironmentError):
        return []


def _allow_executable_stack():
    # type: () -> None
    """Builds such as torch 1.11 and 1.13 ask for one when they are loaded. From glibc 2.41 on, only a
    process that was started with one gets it. runspread's own environment has no such build."""
    given = os.environ.get("GLIBC_TUNABLES", "")
    if _TUNABLE in given or _glibc() < [2, 41]:
        return
    versions = _machine.installed_versions()
    if "runspread" not in versions or versions.get("torch", "").startswith("1."):
        os.environ["GLIBC_TUNABLES"] = ":".join(filter(None, [given, _TUNABLE + "=2"]))
        os.execv(sys.executable, [sys.executable] + sys.argv)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: work.py WORKER.py ACTION job.json...")
    _allow_executable_stack()
    del sys.argv[0]
    sys.path.insert(1, os.path.dirname(os.path.abspath(sys.argv[0])))
    runpy.run_path(sys.argv[0], run_name="__main__")
