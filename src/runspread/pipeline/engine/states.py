"""What has become of each run of a study: done, running, failed or missing."""

import os
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...store.layout import Layout, RowEntry, ends, shared_levels, stage_of
from ...store.looks import failed_by_itself
from ...store.runs import Attempts, finished, is_held, read_record, tail
from ...system.locations import worker_module
from .slurm_queue import SlurmJob, queued_jobs
from .slurm_states import described

_lock = worker_module("_lock")
State = Literal["running", "failed", "missing"]
_TIMED = 25  # finished runs of a kind that an estimate looks at


@dataclass
class Unfinished:
    folder: str
    state: State
    cause: str = ""  # of a failure; for a running job, the last thing that it said
    started: float | None = None
    ready: bool = True  # False while it waits for a run that it is made from
    by_itself: bool = False  # it failed as a diverged run does, and not through its machine or a kill
    counted: bool = False  # `stopping` has taken that failure for its result, so it is not tried again
    rows: list[RowEntry] = field(default_factory=list)  # those that need it
    levels: dict[str, str] = field(default_factory=dict)

    @property
    def stage(self) -> str:
        return stage_of(self.folder)

    @property
    def log(self) -> str:
        logs = (f"{self.folder}/{name}" for name in ("log.txt", "launch.log"))
        return next((log for log in logs if os.path.exists(log)), "")


def examine(folder: str, queued: dict[str, SlurmJob]) -> Unfinished:
    if not os.path.isdir(folder):
        return Unfinished(folder, "missing")
    last = (Attempts(folder).entries or [{}])[-1]
    held = is_held(folder)
    if held and folder not in queued and (orphans := _lock.orphans(folder)):
        return Unfinished(folder, "failed", f"{last.get('message', '')} {orphans}".strip())
    if held or (folder in queued and queued[folder].state == "RUNNING"):
        return Unfinished(folder, "running", tail(f"{folder}/log.txt", 1), last.get("started"))
    if folder in queued:
        return Unfinished(folder, "running", described(*queued[folder][:3]))
    if last:
        cause = last.get("message", "The job was killed before it could say why.")
        return Unfinished(folder, "failed", cause, by_itself=failed_by_itself(folder))
    if said := tail(f"{folder}/launch.log", 1):  # the worker never got as far as its own log
        return Unfinished(folder, "missing" if said.startswith("Waiting") else "failed", said)
    return Unfinished(folder, "missing")


def counted_runs(layout: Layout) -> set[str]:
    """The runs that `stopping` has counted as failed, and those that cannot be made without them."""
    stopping = layout.get("stopping")
    return set(stopping.get("lost", ())) if stopping else set()


def unfinished_runs(layout: Layout) -> list[Unfinished]:
    """The runs that the tables still need, earliest stage first."""
    parents = layout["parents"]
    needs: dict[str, list[str]] = {}

    def visit(folder: str) -> list[str]:
        if folder not in needs:
            done = finished(folder)
            needs[folder] = (
                [] if done else [*dict.fromkeys(f for p in parents[folder] for f in visit(p)), folder]
            )
        return needs[folder]

    rows = defaultdict(list)
    for row in layout["rows"]:
        for folder in dict.fromkeys(folder for end in ends(row) for folder in visit(end)):
            rows[folder].append(row)
    for copy in layout["copies"]:
        visit(copy["evaluation"])
    folders = [folder for folder, chain in needs.items() if chain]
    queued = queued_jobs(folders) or {}
    runs = [examine(folder, queued) for folder in folders]
    counted = counted_runs(layout)
    for run in runs:
        run.counted = run.folder in counted
        run.rows, run.ready = rows[run.folder], len(needs[run.folder]) == 1
        if run.ready or run.state != "missing":  # no other is ever named
            run.levels = shared_levels(layout, run.rows)
    return sorted(runs, key=lambda run: len(needs[run.folder]))


class Durations:
    """How long runs take, by those of the same stage and environment that have finished."""

    def __init__(self, layout: Layout) -> None:
        self._costly = "translate" if layout.get("untrained") else "train"
        self._seconds: dict[str, list[float]] = defaultdict(list)
        for folder in layout["parents"]:
            self.add(folder)

    def add(self, folder: str) -> None:
        kind, stage = os.path.dirname(folder), stage_of(folder)
        if stage != "data" and len(self._seconds[kind]) < _TIMED and (record := read_record(folder)):
            for known in (kind, stage):
                self._seconds[known].append(record["seconds"])

    def of_training(self, models: int) -> float:
        """0 until one has finished."""
        return models * statistics.fmean(self._seconds.get("train") or [0])

    def seconds_left(self, started: Mapping[str, float | None]) -> float | None:
        """For these runs, with as many at once as have started. None until a model has finished."""
        usual = {kind: statistics.fmean(known) for kind, known in self._seconds.copy().items() if known}
        if self._costly not in usual and self._costly in map(stage_of, started):
            return None
        left = []
        for run, start in started.items():
            whole = usual.get(os.path.dirname(run), usual.get(stage_of(run), 0))
            left.append(max(whole - (time.time() - start if start else 0), 0))
        return max([sum(left) / max(sum(map(bool, started.values())), 1), *left])
