"""Turns the runs that are missing into jobs: which share a process, and what each is told."""

import contextlib
import hashlib
import os
import shlex
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from ...errors import InputError, WarningKind, warn
from ...metrics.tokens import nltk_data
from ...store.runs import is_held, read_job, write_data, write_job
from ...system.locations import SCRIPTS
from ...system.version import __version__
from ..plan.identity import StageRun
from ..plan.planner import Plan
from ..study.code import is_script
from ..study.lines import Corpus, encoded

_BATCHED = ("postprocess", "evaluate")
_BATCH_SIZE = 50
_DECODINGS = 10  # of a trained model in one job. If each fits the time limit, all do within three retries
_VARIABLES = "PYTHONHASHSEED=0 PYTHONUTF8=1 PYTHONUNBUFFERED=1"


class Launch(TypedDict):
    """All that a rule needs to know. It is also in job.json, so that a cluster job need not plan again."""

    command: str  # what the rule makes of the next three
    python: str  # with its variables, and the launcher
    script: str
    jobs: list[str]
    conda: str | None
    threads: int
    gpus: int
    memory: int | None
    time: int | None


def batches(missing: Sequence[StageRun]) -> dict[str, list[StageRun]]:
    """For each missing run's folder, the runs of its job. The last of them stands for the job.

    Starting a scorer costs more than scoring, so small runs share a process. Those of different unfinished
    models never do, since one failed model would hold back the others' scores. So do the decodings of a
    prompted model, which is then loaded once, and the short ones of a trained model.
    """
    pending = {run.key for run in missing}

    def waits_for(run: StageRun) -> str | None:
        while run.stage in _BATCHED and run.key in pending:
            run = run.inputs["output"].run
        return run.key if run.key in pending and run.stage != "data" else None

    groups: dict[object, list[StageRun]] = defaultdict(list)
    for run in missing:
        place = run.worker, run.environment and run.environment.name
        if run.batched:
            alike = [run.settings.get(name) for name in ("threads", "device", "deterministic", "dtype")]
            needs = [run.inputs[name].path for name in ("model", "selection") if name in run.inputs]
            groups[*place, *needs, *alike, repr(run.allocation)].append(run)
        else:
            groups[(*place, waits_for(run)) if run.stage in _BATCHED and run.environment else run.key].append(
                run
            )
    chunks = []
    for runs in groups.values():
        size = _DECODINGS if runs[0].batched and not runs[0].prompted else _BATCH_SIZE
        chunks += [runs[i : i + size] for i in range(0, len(runs), size)]
    return {run.folder: chunk for chunk in chunks for run in chunk}


def launch_of(runs: Sequence[StageRun]) -> Launch:
    run, environment = runs[-1], runs[-1].environment
    assert environment
    python = f"{_VARIABLES} {shlex.join([environment.python, str(SCRIPTS / 'work.py')])}"
    script, jobs = str(SCRIPTS / run.worker), [f"{each.folder}/job.json" for each in runs]
    return {
        "command": f"{python} {shlex.join([script, run.action, *jobs])}",
        "python": python,
        "script": script,
        "jobs": jobs,
        "conda": str(environment.file) if environment.file else None,
        "threads": run.settings.get("threads", 1),
        "gpus": int(run.settings.get("device") == "cuda"),
        "memory": run.allocation.get("memory"),
        "time": run.allocation.get("time"),
    }


def in_common(runs: Iterable[StageRun]) -> dict[tuple[str, str], Any]:
    """By stage and key, the parts of a launch that are the same for all the runs of that stage."""
    kinds = {
        (run.stage, id(run.environment), run.worker, *map(run.settings.get, ("threads", "device"))): run
        for run in runs
        if run.environment
    }
    values: dict[tuple[str, str], set[Any]] = defaultdict(set)
    for run in kinds.values():
        for key, value in launch_of([run]).items():
            if key in ("python", "script", "conda", "threads", "gpus"):
                values[run.stage, key].add(value)
    return {place: own.pop() for place, own in values.items() if len(own) == 1}


def _git(folder: Path) -> dict[str, Any] | None:
    """The commit and whether tracked files differ from it. No remote: its address can hold a password."""

    def ask(*words: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        return {"commit": ask("rev-parse", "HEAD"), "dirty": bool(ask("status", "--porcelain", "-uno"))}
    except (OSError, subprocess.CalledProcessError):
        return None


def _fetch(packages: tuple[str, ...]) -> dict[str, str]:
    """Here, where there is a network. The worker's environment may have its own copy, so this can fail."""
    try:
        return {package: nltk_data.find(package) for package in packages}
    except nltk_data.MissingDataError as error:
        warn(str(error), WarningKind.REMARK)
        return {}


def _restart_if_edited(run: StageRun, code: Mapping[str, str]) -> None:
    """A training that other code began must not go on from its checkpoint, as its attempts would have it."""
    attempts = Path(run.folder, "attempts.json")
    if attempts.exists() and not is_held(run.folder):
        begun_with = read_job(run.folder).get("origin", {}).get("code", {})
        if any(code.get(name) != digest for name, digest in begun_with.items() if is_script(Path(name))):
            attempts.unlink()


def write_jobs(runs: Sequence[StageRun], plan: Plan) -> None:
    study, base = plan.study, plan.study.path.parent.absolute()
    origin = {"study": study.name, "runspread": __version__, "git": _git(base)}
    fetched = cache(_fetch)
    for run in runs:
        if run.environment:
            job: dict[str, Any] = run.job() | {
                "base": str(base),
                "origin": origin,
                "launch": launch_of([run]),
            }
            job["fetched"] = fetched(run.fetches)
            job["file_states"] = {path: study.file_states[path] for path in run.files.values()}
            if (code := plan.code.of(run)) or run.adapter == "command":
                _restart_if_edited(run, code)
                job["origin"] = origin | {"code": code}
                job["named_files"] = names = list(plan.code.of_command(run))
                scripts = (name for name in names if name in plan.code.states)
                job["file_states"] |= {os.path.normpath(base / s): plan.code.states[s] for s in scripts}
            write_job(run.folder, job)


def store_text(run: StageRun, corpus: Corpus) -> None:
    """Later stages read this copy, so editing a file while a study runs cannot mix two versions of it."""

    def blocks(role: str) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with contextlib.suppress(ValueError, EOFError, zlib.error):  # it was sound when it was planned
            for block in encoded(corpus[role]):
                digest.update(block)
                yield block
        if digest.hexdigest() != run.contents[role]:
            raise InputError("The study's data changed after the run began. Run the same command again.")

    record = {
        "stage": run.stage,
        "key": run.key,
        "checksums": {run.outputs[role]: checksum for role, checksum in run.contents.items()},
        "details": {"lines": run.lines, **run.settings},
    }
    write_data(run.folder, {run.outputs[role]: blocks(role) for role in corpus}, record)
