"""Progress by stage, in place of Snakemake's log on the screen. That log's records are what it follows."""

import atexit
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...store.layout import Layout, describe, levels_of, stage_of, stages_in_order
from ...store.runs import finished, tail
from ...system.display import format_duration
from ...system.locations import worker_module
from .states import Durations, counted_runs, examine

_lock = worker_module("_lock")
INTERRUPTED = ("Terminating processes", "Will exit after")  # as Snakemake's log says it
_PASSED_ON = ("Nothing to be done", *INTERRUPTED)
_MOST_FAILURES = 10  # that are shown as they happen; the summary lists them all
_FIRST_LINE_SECONDS, _LAST_LINE_SECONDS = 20, 1800  # between lines, off a terminal


class Progress:
    def __init__(
        self, workflow: Any, layout: Layout, missing: Sequence[str], job: Callable[[str], list[str]]
    ):
        """`job` gives the runs that share a process with this one."""
        self._workflow, self._layout, self._job = workflow, layout, job
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._state = dict.fromkeys(missing, "waiting")
        self._totals = Counter(map(stage_of, layout["parents"].keys() - counted_runs(layout)))
        needed = set(map(stage_of, missing))
        self._stages = [stage for stage in stages_in_order(layout) if stage in needed and stage != "data"]
        self._durations = Durations(layout)
        self._started: dict[str, float] = {}
        self._jobs: dict[int, str] = {}  # the folder, or the rule, of each of Snakemake's job ids
        self._step, self._built = "", [0, 0]
        self._said: set[str] = set()
        self._failures = 0
        self._errors: list[str] = []
        self._live: Live | None = None
        self._active, self._stopped, self._changing = False, threading.Event(), threading.RLock()
        logging.getLogger("snakemake.logging").addFilter(self._follow)

    def _begin(self) -> None:
        self._active = True
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(lambda _: False)
        atexit.register(self.stop)
        if self._console.is_interactive:
            self._live = Live(
                console=self._console, get_renderable=self._picture, refresh_per_second=2, transient=True
            )
            self._live.start()
        else:
            threading.Thread(target=self._lines, daemon=True).start()

    def stop(self) -> None:
        if self._stopped.is_set() or not self._active:
            return
        self._stopped.set()
        if self._live:
            self._live.stop()
        if self._errors and not self._failures:  # no job is to blame, so only Snakemake can say
            self._say("\n".join(self._errors))
        if self._errors and (logs := self._workflow.logger_manager.get_logfile()):
            self._say(f"Snakemake's log: {os.path.relpath(logs[0])}")

    def _say(self, text: str) -> None:
        self._console.print(text)

    @contextmanager
    def building(self, name: str, left: int) -> Iterator[None]:
        """`left` counts the environments still to build, with this one."""
        self._built[1] = self._built[0] + left
        self._step = f"Building the environment {name} ({self._built[0] + 1} of {self._built[1]})"
        if self._active and not self._live:
            self._say(self._step)
        try:
            yield
            self._built[0] += 1
        finally:
            self._step = ""

    def _follow(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "workflow_started" and not self._workflow.output_settings.dryrun:
            self._begin()
        if self._active:
            # After an error here, as on a full disk, Snakemake would wait for ever for the job that it logs.
            with self._changing, suppress(OSError, ValueError):
                self._take(event, vars(record), record)
        return True

    def _take(self, event: str, fields: dict[str, Any], record: logging.LogRecord) -> None:
        if event == "job_info":
            folder = os.path.dirname(fields["log"][0]) if fields["log"] else ""
            self._jobs[fields["jobid"]] = folder
            self._set(folder, "running")
            if folder in self._state and (holder := _lock.holder(folder)):
                self._say(f"{self._name(folder)}: waiting for {holder}, which is making it.")
            if fields["rule_name"] in ("aggregate", "report"):
                self._step = "Writing the tables and the report"
        elif event == "job_finished":
            self._set(self._jobs.get(fields["job_id"], ""), "done")
        elif event == "job_error":
            self._errors.append(record.getMessage())
            self._failed(self._jobs.get(fields["jobid"], ""), fields)
        elif about := fields.get("runspread"):
            self._set(about["folder"], "queued" if about["queued"] else "running")
            kind = "".join(filter(str.isalpha, about["message"]))
            # Many jobs wait for one reason.
            if about["show"] and not (kind in self._said and ("PENDING" in kind or "offered" in kind)):
                self._said.add(kind)
                self._say(f"{self._name(about['folder'])}: {about['message']}")
        elif record.levelno >= logging.ERROR:
            self._errors.append(record.getMessage())
        elif record.getMessage().startswith(_PASSED_ON):
            self._say(record.getMessage())

    def _set(self, folder: str, state: str) -> None:
        for run in self._job(folder) if folder in self._state else ():
            self._state[run] = "done" if state == "failed" and finished(run) else state
            if state == "running":
                self._started.setdefault(run, time.time())
            else:
                self._started.pop(run, None)
            if self._state[run] == "done":
                self._durations.add(run)

    def _name(self, folder: str) -> str:
        return f"{stage_of(folder)} for {describe(levels_of(self._layout, folder))}"

    def _failed(self, folder: str, fields: dict[str, Any]) -> None:
        if fields["aux"].get("again"):
            self._errors.pop()
            return self._set(folder, "queued")
        self._set(folder, "failed")
        self._failures += 1
        if self._failures > _MOST_FAILURES:
            return None
        if folder not in self._state:
            lines = [tail(log, 5) for log in fields["log"]]
        else:
            failed = [examine(run, {}) for run in self._job(folder) if self._state[run] == "failed"][:1]
            cause = fields["aux"].get("given_up")
            lines = [
                f"failed: {self._name(run.folder)}. {cause or run.cause or fields['rule_msg'] or ''}"
                + (f" Log: {run.log}" if run.log else "")
                for run in failed
            ]
        for line in lines:
            if line not in self._said:
                self._said.add(line)
                self._say(line)
        return None

    def _counts(self) -> tuple[dict[str, Counter[str]], str]:
        with self._changing:
            states, started = self._state.copy(), self._started.copy()
        counts: dict[str, Counter[str]] = {stage: Counter() for stage in self._stages}
        blocked: dict[str, bool] = {}

        def is_blocked(run: str) -> bool:
            if run not in blocked:
                parents = self._layout["parents"][run] if states.get(run) == "waiting" else ()
                blocked[run] = states.get(run) == "failed" or any(map(is_blocked, parents))
            return blocked[run]

        to_come = {}
        for run, state in states.items():
            if state != "done":
                counts.get(stage_of(run), Counter())[state] += 1
                if not is_blocked(run):
                    to_come[run] = started.get(run)
        for stage, count in counts.items():
            count["done"] = self._totals[stage] - count.total()
        seconds = self._durations.seconds_left(to_come)
        left = "unknown until a model has finished" if seconds is None else format_duration(seconds)
        queue = ", and the wait in the queue" if "queued" in states.values() else ""
        return counts, self._step or f"Time left: {left}{queue}{self._later_looks()}"

    def _later_looks(self) -> str:
        entry = self._layout.get("stopping")
        seconds = self._durations.of_training(entry["most_models"] - entry["models"]) if entry else 0
        return f", and up to {format_duration(seconds)} of training after this look" if seconds else ""

    @staticmethod
    def _busy(count: Counter[str]) -> str:
        return ", ".join(
            f"{count[state]} {state}" for state in ("running", "queued", "failed") if count[state]
        )

    def _picture(self) -> Group:
        counts, last = self._counts()
        table = Table.grid(padding=(0, 2))
        rows = [("environments", Counter(done=self._built[0]), self._built[1])] if self._built[1] else []
        for stage, count, total in [*rows, *((s, count, self._totals[s]) for s, count in counts.items())]:
            bar = ProgressBar(total, count["done"], width=24, complete_style="cyan", finished_style="green")
            busy = Text(self._busy(count), style="red" if count["failed"] else "")
            table.add_row(stage, bar, Text(f"{count['done']} of {total} done", justify="right"), busy)
        return Group(table, Text(last))

    def _lines(self) -> None:
        began, pause = time.monotonic(), float(_FIRST_LINE_SECONDS)
        while not self._stopped.wait(pause):
            if self._step:  # which has had its line
                continue
            counts, last = self._counts()
            stages = [
                f"{stage} {count['done']} of {self._totals[stage]} done, {busy}"
                for stage, count in counts.items()
                if (busy := self._busy(count))
            ]
            minutes, seconds = divmod(round(time.monotonic() - began), 60)
            self._say(
                f"[{minutes}:{seconds:02d}] " + ". ".join(filter(None, ["; ".join(stages), last])) + "."
            )
            pause = min(pause * 1.3, _LAST_LINE_SECONDS)
