"""Starts Snakemake on the bundled Snakefile, for the commands that have runs to make."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from ...errors import InputError
from ...system.locations import BUNDLE
from .disk import check_writable
from .platforms import check_can_run_studies

SHOW_LOG = "--show-log"
_SHOWS_LOG = (SHOW_LOG, "--verbose", "--printshellcmds", "-p", "--debug", "--debug-dag")


class SnakemakeExit(NamedTuple):
    status: int
    stamp: Path | None  # in the study's folder, and there once its tables and report are up to date


def snakemake_words(flags: Sequence[str], keywords: Mapping[str, object]) -> list[str]:
    words = [str(flag) for flag in flags]
    for name, value in keywords.items():
        if value is not None and value is not False:
            values = [] if value is True else value if isinstance(value, list | tuple) else [value]
            words += [f"--{name.replace('_', '-')}", *map(str, values)]
    named = ("--profile=", "--directory=", "--config=")
    return [part for word in words for part in (word.split("=", 1) if word.startswith(named) else [word])]


def _value_of(words: Sequence[str], *names: str) -> str | None:
    return next((words[i + 1] for i in range(len(words) - 1) if words[i] in names), None)


def _with_profile(words: list[str], study: Path) -> list[str]:
    """`--profile slurm` means the folder here, else the one beside the study, else the bundled one."""
    if _value_of(words, "--profile") != "slurm":
        return words
    folder = next(
        f for f in (Path("slurm"), study.parent / "slurm", BUNDLE / "slurm") if any(f.glob("*.yaml"))
    )
    at = words.index("--profile") + 1
    return [*words[:at], str(folder.absolute()), *words[at + 1 :]]


def _wait(process: "subprocess.Popen[bytes]") -> None:
    """A request to stop is passed on, so that Snakemake does not run on unseen."""
    in_main = threading.current_thread() is threading.main_thread()
    before = (
        signal.signal(signal.SIGTERM, lambda *_: process.send_signal(signal.SIGTERM)) if in_main else None
    )
    while process.returncode is None:
        with contextlib.suppress(KeyboardInterrupt):  # Snakemake got it too, and is ending its jobs
            process.wait()
    if in_main:
        signal.signal(signal.SIGTERM, before)


def start(study: Path, words: list[str], only: Sequence[str] | None = None) -> SnakemakeExit:
    """`only` names run folders to make, in place of the study's tables.

    The Snakefile makes the plan. It notes the plan's stamp for this process, or the study's fault, which
    is then raised here.
    """
    check_can_run_studies()
    root = Path(_value_of(words, "--directory", "-d") or ".")
    check_writable(root)
    with tempfile.TemporaryFile() as note:
        command = _command(study, words, only, note.fileno())
        with subprocess.Popen(
            command,
            stdout=None if only is None else 2,  # with `only`, standard output is the calling command's
            env=os.environ | {"PWD": os.getcwd()},
            pass_fds=[note.fileno()],
        ) as process:
            _wait(process)
        note.seek(0)
        noted = json.loads(note.readlines()[-1]) if note.peek() else {}  # a line for each round
    if process.returncode:
        check_writable(root)  # on a full disk, the jobs could not even say why they failed
    if "error" in noted:
        raise InputError(noted["error"])
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return SnakemakeExit(status, Path(noted["stamp"]) if noted else None)


def _command(study: Path, words: list[str], only: Sequence[str] | None, note: int) -> list[str]:
    shown = any(word in _SHOWS_LOG for word in words)
    overwrite = "--overwrite" in words
    words = _with_profile([word for word in words if word not in (SHOW_LOG, "--overwrite")], study)
    if not any(
        word.startswith(("-c", "-j", "--cores", "--jobs", "--profile", "--executor")) for word in words
    ):
        words = [*words, "--cores", "all"]
    # Snakemake reads a value as YAML, so the path is quoted. Only the last --config counts.
    config = [
        f"study={json.dumps(str(study.absolute()), ensure_ascii=False)}",
        f"runspread_run={'log' if shown else 'progress'}",
        f"runspread_note={note}",
    ]
    if overwrite:
        config.append("overwrite=true")
    config += [] if only is None else [f"runspread_only={json.dumps(only)}"]
    at = max((i + 1 for i, word in enumerate(words) if word in ("--config", "-C")), default=None)
    words = [*words, "--config", *config] if at is None else [*words[:at], *config, *words[at:]]
    # As flags, since Snakemake would take any ./default or ./profiles/default for our profile.
    profile = yaml.safe_load((BUNDLE / "profiles/default/config.yaml").read_bytes())
    ours = [
        *snakemake_words([], profile),
        "--workflow-profile",
        "none",
        "--snakefile",
        str(BUNDLE / "workflow" / "Snakefile"),
    ]
    return [sys.executable, "-m", f"{__package__}.snakemake_main", *ours, *words]
