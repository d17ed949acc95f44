"""What Slurm says of its jobs and its limits. Only `accounted_state` needs accounting."""

import math
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...store.runs import slurm_seconds, unfiltered
from .slurm_states import ENDED

MARKER = ".submitted"  # in a run's folder from just before its first submission; it names the clusters


class SlurmJob(NamedTuple):
    id: str
    state: str
    reason: str
    comment: str
    directory: str

    def makes(self, folder: str) -> bool:
        """By its comment and directory, so it is found even if no controller ever heard its id."""
        same = self.comment == comment_for(folder)
        return same and os.path.realpath(os.path.join(self.directory, folder)) == os.path.realpath(folder)


def comment_for(folder: str) -> str:
    return "rule_{}_wildcards_{}_{}".format(*folder.split("/")[1:])


def ask(clusters: str, *command: str) -> list[str] | None:
    """The lines of the answer, or None if there is none."""
    words = [command[0], *([f"--clusters={clusters}"] if clusters else []), *command[1:]]
    try:
        answer = subprocess.run(
            words, capture_output=True, text=True, errors="replace", timeout=120, check=True, env=unfiltered()
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return answer.stdout.splitlines()


def listed_jobs(clusters: str, own: bool) -> list[SlurmJob] | None:
    """Also those of hidden partitions, and those that have ended but are not forgotten yet."""
    whose = [f"--user={os.getuid()}"] if own else []
    lines = ask(clusters, "squeue", "--noheader", "--all", "--states=all", *whose, "--format=%i|%T|%r|%k|%Z")
    if lines is None:
        return None
    return [SlurmJob(*cells) for line in lines if len(cells := line.split("|", 4)) == 5]


def accounted_state(clusters: str, job_id: str) -> str | None:
    """The first word alone, since sacct says "CANCELLED by UID"."""
    flags = ["--noheader", "--allocations", "--parsable2", "--format=JobIdRaw,State", f"--jobs={job_id}"]
    found = re.findall(
        rf"^{job_id}\|([A-Z_]+)", "\n".join(ask(clusters, "sacct", *flags) or []), re.MULTILINE
    )
    return found[-1] if found else None


def queued_jobs(folders: Iterable[str]) -> dict[str, SlurmJob] | None:
    """The live job of each run folder that has one, whoever submitted it. None if Slurm does not answer."""
    submitted: dict[str, dict[str, str]] = defaultdict(dict)
    for folder in folders:
        if (marker := Path(folder, MARKER)).exists():
            submitted[marker.read_text()][comment_for(folder)] = folder
    found = {}
    for clusters, by_comment in submitted.items():
        if (jobs := listed_jobs(clusters, own=False)) is None:
            return None
        for job in jobs:
            if job.state not in ENDED and job.comment in by_comment and job.makes(by_comment[job.comment]):
                found[by_comment[job.comment]] = job
    return found


def _most_memory(description: str) -> float:
    match = re.search(r"\bMaxMemPerNode *= *([1-9]\d*)", description)
    return int(match[1]) if match else math.inf


@cache
def partition_limits(clusters: str, partition: str) -> dict[str, float]:
    """The most memory in MB and time in minutes that a job can have there. A larger request never starts."""
    lines = ask(clusters, "sinfo", "--noheader", "--all", "--exact", "--format=%P|%l|%m") or []
    rows = [cells for line in lines if len(cells := line.split("|")) == 3 and cells[2].isdecimal()]
    names = partition.split(",") if partition else [row[0][:-1] for row in rows if row[0].endswith("*")]
    everywhere = _most_memory("\n".join(ask(clusters, "scontrol", "show", "config") or []))
    caps = {}
    for name in set(names):
        own = _most_memory("\n".join(ask(clusters, "scontrol", "--all", "show", "partition", name) or []))
        caps[name] = everywhere if math.isinf(own) else own
    memory, minutes = [], []
    for name, limit, megabytes in rows:
        if name.rstrip("*") in caps:
            memory.append(min(int(megabytes), caps[name.rstrip("*")]))
            minutes.append(math.inf if (seconds := slurm_seconds(limit)) is None else seconds // 60)
    return {"memory": max(memory, default=math.inf), "time": max(minutes, default=math.inf)}
