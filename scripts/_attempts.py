"""Each try at a run, and why it ended. This file also runs on Python 2.7.

A worker notes the cause itself where it can, since Slurm may have forgotten the job by the time anyone asks.
"""

import os
import signal
import subprocess
import threading
import time

import _folder

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

# The scheduler cut the job short, through no fault of the run.
INTERRUPTIONS = {
    "time-limit": "The job reached its time limit.",
    "preempted": "Slurm preempted or requeued the job.",
}


def slurm_seconds(text):
    # type: (str) -> Optional[int]
    """A duration as Slurm prints it, [DAYS-][HOURS:]MINUTES:SECONDS. None for a word such as UNLIMITED."""
    days, _, clock = text.rpartition("-")
    try:
        return int(days or 0) * 86400 + sum(int(x) * 60**i for i, x in enumerate(reversed(clock.split(":"))))
    except ValueError:
        return None


def unfiltered():
    # type: () -> Dict[str, str]
    """The environment without the user's defaults for Slurm's queries, which can hide jobs."""
    return dict(
        item for item in os.environ.items() if not item[0].startswith(("SQUEUE_", "SINFO_", "SACCT_"))
    )


def _ask_slurm(slurm_job, field):
    # type: (str, str) -> str
    command = ["squeue", "--noheader", "--states=all", "--jobs", slurm_job, "--Format", field + ":40"]
    try:
        return str(subprocess.check_output(command, env=unfiltered()).decode().strip())
    except (EnvironmentError, ValueError, subprocess.CalledProcessError):
        return ""


class Attempts(object):
    """An entry that has no `cause` is still going, or was killed without a word."""

    def __init__(self, folder):
        # type: (str) -> None
        self.path, self.log = os.path.join(folder, _folder.ATTEMPTS), os.path.join(folder, "log.txt")
        exists = os.path.exists(self.path)
        self.entries = _folder.read_json(self.path) if exists else []  # type: List[Dict[str, Any]]
        self._watched = None  # type: Optional[str]

    def save(self):
        # type: () -> None
        _folder.write_json(self.path, self.entries, indent=1)

    def begin(self, watch_slurm):
        # type: (bool) -> None
        slurm_job = os.environ.get("SLURM_JOB_ID")
        last = self.entries[-1] if self.entries else {}
        if last and "ended" not in last and os.path.exists(self.log):
            last["ended"] = max(os.path.getmtime(self.log), last["started"])
        restarts = int(os.environ.get("SLURM_RESTART_COUNT") or 0)
        if slurm_job and last.get("slurm_job") == slurm_job and restarts > last.get("restarts", 0):
            last.update(cause="preempted", message=INTERRUPTIONS["preempted"])
        self.entries.append({"started": time.time(), "slurm_job": slurm_job, "restarts": restarts})
        self.save()
        if slurm_job and watch_slurm:
            self._watched = slurm_job
            signal.signal(signal.SIGTERM, self._terminated)
            left = slurm_seconds(_ask_slurm(slurm_job, "TimeLeft"))
            if left is not None:
                timer = threading.Timer(max(left - 3, 0), self._note, ["time-limit"])
                timer.daemon = True
                timer.start()

    def _note(self, interruption):
        # type: (str) -> None
        self.entries[-1].update(cause=interruption, message=INTERRUPTIONS[interruption])
        self.save()

    def _terminated(self, number, _frame):
        # type: (int, Any) -> None
        self.fail("cancelled", "The job was cancelled.")
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    def fail(self, cause, message):
        # type: (str, str) -> None
        """The scheduler's signal can reach a child process first, which then looks like a crash."""
        if self._watched and _ask_slurm(self._watched, "PreemptTime")[:1].isdigit():
            self._note("preempted")
        if self.entries[-1].get("cause") not in INTERRUPTIONS:
            self.entries[-1].update(cause=cause, message=message)
        self.entries[-1]["ended"] = time.time()
        self.save()

    def may_resume(self, policy):
        # type: (str) -> bool
        causes = [entry.get("cause") for entry in self.entries[:-1]]
        # Once it has resumed, the result differs from an unbroken run's anyway, so progress is kept.
        interrupted = any(cause in INTERRUPTIONS for cause in causes)
        return bool(causes) and (policy == "always" or (policy == "time-limit" and interrupted))

    def earlier_seconds(self):
        # type: () -> float
        return sum(entry.get("ended", entry["started"]) - entry["started"] for entry in self.entries[:-1])
