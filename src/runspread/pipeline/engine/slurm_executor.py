"""Snakemake's Slurm executor, with our own submission and polling. Its flags and resources stay.

Left alone it submits a second copy of a job that an earlier controller left running, retries a job that
cannot succeed, and waits for ever on one that was preempted or forgotten. It also starts Snakemake twice
inside each allocation, which takes some ten seconds; here the job is the rule's own command.
"""

import asyncio
import os
import re
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake_executor_plugin_slurm import Executor
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from ...store.files import write_bytes
from ...store.runs import finished, holding, is_held
from . import slurm_requests, slurm_states
from .slurm_queue import MARKER, SlurmJob, accounted_state, ask, comment_for, listed_jobs, queued_jobs
from .slurm_states import ENDED, PASSING, Ending, described

_LOOKS = 3  # that agree, before a job is given up: Slurm's reasons and a shared file system both lag
_FREE_PREEMPTIONS = 50  # of one run, which use up none of its retries
_CLUSTERS = re.compile(r"(?<!\S)(?:-M *|--clusters?[ =]+)['\"]?([\w,.-]+)")


def clusters_in(flags: str) -> str:
    named = _CLUSTERS.findall(flags)
    return named[-1] if named else os.environ.get("SBATCH_CLUSTERS") or os.environ.get("SLURM_CLUSTERS", "")


@dataclass
class Watch:
    """A run on its way through the queue."""

    folder: str
    clusters: str = ""
    slurm_job: str | None = None  # None until Slurm has taken it
    ours: bool = False  # or submitted by another command, which is left to cancel it
    state: str = ""
    reason: str = ""
    since: float = field(default_factory=time.monotonic)
    looks: int = 0
    runs: tuple[str, ...] = ()  # the folders of all that share its job, in order

    @property
    def undone(self) -> str | None:
        """The run that the job is at, or that it failed in."""
        return next((folder for folder in self.runs if not finished(folder)), None)

    def see(self, state: str, reason: str = "") -> bool:
        """Says whether this is news."""
        news = (state, reason) != (self.state, self.reason)
        if state != self.state:
            self.since = time.monotonic()
        self.state, self.reason, self.looks = state, reason, 1 if news else self.looks + 1
        return news

    @property
    def overdue(self) -> bool:
        waited = time.monotonic() - self.since
        return self.looks >= _LOOKS and waited >= slurm_states.patience(self.state, self.reason)


class SlurmExecutor(Executor):
    _idle_looks = 0  # in a row, at which none of the user's jobs ran

    def __post_init__(self, test_mode: bool = False) -> None:
        super().__post_init__(test_mode)
        self.array_jobs: set[str] = set()
        self._watches: dict[str, Watch] = {}
        self._preemptions: Counter[str] = Counter()

    def _tell(self, watch: Watch, message: str, show: bool = False) -> None:
        about = {"folder": watch.folder, "queued": watch.state not in ("RUNNING", "unlisted"), "show": show}
        self.logger.info(f"{watch.folder}: {message}", extra={"runspread": about | {"message": message}})

    def _account(self, job: Any) -> str:
        """The executor checks an account through accounting. Where there is none, sbatch is the judge."""
        try:
            return str(next(self.get_account_arg(job)))
        except (WorkflowError, OSError):
            chosen = job.resources.get("slurm_account")
            return f" -A {shlex.quote(str(chosen))}" if chosen else ""

    def _sbatch(self, job: Any, folder: str) -> str:
        validate_slurm_extra(job)
        log = Path(self.slurm_logdir, *folder.split("/")[1:], "%j.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        chosen = job.resources.get("slurm_partition") or self._partitions
        parameters = {
            "run_uuid": self.run_uuid,
            "slurm_logfile": log,
            "comment_str": comment_for(folder),
            "account": self._account(job),
            "partition": self.get_partition_arg(job) if chosen else "",
            "workdir": os.getcwd(),  # which --directory has moved
        }
        devices = set_gres_string(job)
        if not job.resources.get("gpu"):  # the executor takes a `gpu_model` alone as a request for one
            devices = re.sub(r" --gpus=\S+", "", devices)
        settings = self.workflow.executor_settings
        return str(get_submit_command(job, parameters, settings, self._failed_nodes) + devices)

    def format_job_exec(self, job: Any) -> str:
        command = job.shellcmd
        if environment := job.conda_env:
            command = f"unset PYTHONPATH; {environment.conda.shellcmd(environment.address, command)}"
        return f"#!/bin/sh\nRUNSPREAD_ALLOCATED=1 exec bash -c {shlex.quote(command)}\n"

    def _submit(self, job: Any, watch: Watch) -> str:
        """Gives the watch a Slurm job, or returns why it has none."""
        folder, marker = watch.folder, Path(watch.folder, MARKER)
        with holding(folder, ".submit.lock"):
            # The queue is asked first: a job that ends in between is then seen as finished. And after a
            # socket timeout, Slurm may have taken the job all the same.
            if (live := queued_jobs([folder])) is None:
                return "Unable to contact slurm, to ask whether the job is in its queue already."
            if not watch.undone:
                return ""
            if live:
                watch.slurm_job, watch.clusters = live[folder].id, marker.read_text()
                message = (
                    f"It is Slurm job {watch.slurm_job} already, so it is awaited and not submitted again."
                )
                self._tell(watch, message, show=True)
                return ""
            call = self._sbatch(job, folder)
            watch.clusters, watch.ours = clusters_in(call), True
            write_bytes(marker, watch.clusters.encode())
            self.logger.debug(f"sbatch call: {call}")
            script = self.format_job_exec(job)
            answer = subprocess.run(
                call, shell=True, input=script, capture_output=True, text=True, check=False
            )
        if not (
            taken := re.search(r"^(?:Submitted batch job )?(\d+)(?:;(\S+))?\b", answer.stdout, re.MULTILINE)
        ):
            return " ".join((answer.stderr or answer.stdout).split()) or "sbatch gave no job id."
        watch.slurm_job, watch.clusters = taken[1], (watch.clusters and taken[2]) or watch.clusters
        watch.see("PENDING")
        self._tell(watch, f"Submitted as Slurm job {watch.slurm_job}.")
        return ""

    def _offer(self, info: SubmittedJobInfo, watch: Watch) -> bool:
        """Says whether there is still something to wait for."""
        try:
            refusal = self._submit(info.job, watch)
        except (WorkflowError, OSError) as error:
            return self._end(info, watch, Ending("error", str(error)))
        info.external_jobid = watch.slurm_job
        if refusal and not slurm_states.may_pass(refusal):
            return self._refused(info, watch, f"Slurm refused the job: {refusal}")
        if refusal and watch.see("turned away", refusal):
            self._tell(
                watch, f"Slurm cannot take the job now, so it will be offered again: {refusal}", show=True
            )
        return True

    def run_job(self, job: Any) -> None:
        watch = Watch(str(Path(job.output[0]).parent), runs=tuple(map(os.path.dirname, job.params.jobs)))
        info = SubmittedJobInfo(job, aux={"watch": watch})
        self._watches[watch.folder] = watch
        try:
            if self._offer(info, watch):
                self.report_job_submission(info)
        except Exception as error:  # the pool that calls this would swallow it, and wait for ever
            self.report_job_error(info, msg=f"{watch.folder}: {error}. ")

    def _end(self, info: SubmittedJobInfo, watch: Watch, ending: Ending, free: bool = False) -> bool:
        """A `free` try is one more than the retries allow."""
        job = info.job
        self._watches.pop(watch.folder, None)
        slurm_requests.record(watch.folder, watch.slurm_job, ending)
        if ending.cause == "preempted":
            self._preemptions[watch.folder] += 1
            free = self._preemptions[watch.folder] <= _FREE_PREEMPTIONS
        if free:
            job.attempt -= 1
        elif ending.cause not in PASSING:
            job.attempt = job.restart_times + 1
        if job.attempt <= job.restart_times:
            self._tell(watch, f"{ending.message} It is submitted again.", show=True)
        self.report_job_error(info, msg=f"{ending.message} ", again=job.attempt <= job.restart_times)
        return False

    def _refused(self, info: SubmittedJobInfo, watch: Watch, message: str) -> bool:
        if not slurm_states.is_too_large(message):
            return self._end(info, watch, Ending("error", f"{message} Check slurm/config.yaml."))
        resources = info.job.resources
        asked = f"It asked for {resources.get('mem_mb')} MB and {resources.get('runtime')} minutes."
        again = slurm_requests.only_time_grew(watch.folder)
        fix = (
            "" if again else " Set 'memory' and 'time' within the limit, or choose another partition or QOS."
        )
        return self._end(info, watch, Ending(slurm_requests.REFUSED, f"{message} {asked}{fix}"), free=again)

    def _give_up(self, info: SubmittedJobInfo, watch: Watch) -> bool:
        """The job stays in the queue, and its attempt is not over, so nothing is recorded."""
        fix = "Give the same command to wait again."
        if watch.state in ("turned away", "unanswered"):
            message = f"Slurm has not answered, or taken the job, for too long. {watch.reason}"
        else:
            message = described(watch.slurm_job or "", watch.state, watch.reason)
        self._watches.pop(watch.folder, None)
        info.job.attempt = info.job.restart_times + 1
        self.report_job_error(info, msg=f"{message} {fix} ", given_up=f"{message} {fix}")
        return False

    def _state(self, watch: Watch, jobs: list[SlurmJob] | None) -> tuple[str | None, str]:
        if jobs is None:
            return "unanswered", ""
        rows = [job for job in jobs if job.id == watch.slurm_job and job.state != "REVOKED"]
        if rows:
            return rows[0].state, rows[0].reason if rows[0].state == "PENDING" else ""
        state = accounted_state(watch.clusters, watch.slurm_job or "")
        if ENDED.get(state or ""):
            return state, ""
        # Accounting can go on calling a lost job RUNNING, so the worker's own claim decides.
        held = any(map(is_held, watch.runs))
        return "unlisted" if held else state if state in ENDED else None, ""

    def _follow(self, info: SubmittedJobInfo, watch: Watch, jobs: list[SlurmJob] | None) -> bool:
        """Says whether there is still something to wait for."""
        state, reason = self._state(watch, jobs)
        news = watch.see(state or "gone", reason)
        if state is None or state in ENDED:
            if not ENDED.get(state or "") and watch.looks < (2 if state == "FAILED" else _LOOKS):
                return True  # what the worker wrote may not show here yet
            return self._end(
                info,
                watch,
                slurm_requests.ending_of(watch.undone or watch.folder, watch.slurm_job or "", state),
            )
        said = described(watch.slurm_job or "", state, reason)
        if news:
            self._tell(watch, said)
        if watch.looks == _LOOKS - 1 and state not in ("RUNNING", "COMPLETING", "unlisted"):
            self._tell(watch, "Slurm does not answer." if jobs is None else said, show=True)
        alone = self._idle_looks >= 10 * _LOOKS
        if slurm_states.never_starts(reason, alone) and watch.looks >= _LOOKS:
            ask(watch.clusters, "scancel", watch.slurm_job or "")
            return self._refused(info, watch, f"{said} It would never start, and is cancelled.")
        return self._give_up(info, watch) if watch.overdue else True

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncIterator[SubmittedJobInfo]:
        watches: list[Watch] = [info.aux["watch"] for info in active_jobs if info.aux]
        listing = cache(partial(listed_jobs, own=all(watch.ours for watch in watches)))
        places = {watch.clusters for watch in watches if watch.slurm_job}
        listed = [job for clusters in places for job in listing(clusters) or () if job.state not in ENDED]
        self._idle_looks = 0 if any(job.state != "PENDING" for job in listed) else self._idle_looks + 1
        turned_away = False  # one refusal stands for the other jobs that are not submitted yet
        for info, watch in zip(active_jobs, watches, strict=True):
            for folder in watch.runs:
                os.listdir(folder)  # makes NFS look again
            if not watch.undone:
                self._watches.pop(watch.folder, None)
                self.report_job_success(info)
            elif watch.slurm_job:
                if self._follow(info, watch, listing(watch.clusters)):
                    yield info
            elif turned_away or self._offer_again(info, watch):
                turned_away = not watch.slurm_job
                yield info

    def _offer_again(self, info: SubmittedJobInfo, watch: Watch) -> bool:
        if any(job.state not in ENDED for job in listed_jobs(watch.clusters, own=True) or ()):
            watch.since = time.monotonic()  # the limit may be full of jobs that will end
        return self._offer(info, watch) and (not watch.overdue or self._give_up(info, watch))

    async def sleep(self) -> None:
        """Slurm is asked less often while nothing changes."""
        settings, now = self.workflow.executor_settings, time.monotonic()
        least = settings.init_seconds_before_status_checks
        quiet = min((now - watch.since for watch in getattr(self, "_watches", {}).copy().values()), default=0)
        while self.wait and time.monotonic() - now < min(max(least, quiet / 10), max(least, 60)):
            await asyncio.sleep(0.2)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        self._job_submission_executor.shutdown(cancel_futures=True)
        ours = [watch for watch in self._watches.copy().values() if watch.ours and watch.slurm_job]
        for clusters in {watch.clusters for watch in ours}:
            ask(clusters, "scancel", *(str(watch.slurm_job) for watch in ours if watch.clusters == clusters))


def use_for_slurm() -> None:
    """Under the executor's own name, so that every profile that says `executor: slurm` gets it."""
    plugin = ExecutorPluginRegistry().get_plugin("slurm")
    plugin.executor = SlurmExecutor
    plugin.common_settings = replace(plugin.common_settings, init_seconds_before_status_checks=0)
