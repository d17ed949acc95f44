"""Finds finished runs whose command's unlisted code has been edited since.

What a study lists under `files` is in a run's key, so an edit makes new runs. The rest of the code is
recorded beside the key. An edit to it stops the study, since only its author knows whether it is worth
training everything again.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...store.code import CodeRecord, note_code, read_code
from ...store.runs import file_state, finished, read_job
from ...store.study import StoredStudy
from ...system.display import format_duration
from ..study.checked import Study
from ..study.code import is_script
from ..study.declared import content_digest
from .identity import StageRun

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_NUMBER = re.compile(r"[-+\d.e]*")
_MOST_NAMED = 5


def listing(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _words(run: StageRun) -> tuple[str, ...]:
    """The command with its options filled in, without the numbers and the pipeline's own paths."""
    values: dict[str, Any] = {**run.settings, **run.settings.get("options", {})}
    values |= run.allocation.get("spellings", {})

    def fill(match: re.Match[str]) -> str:
        return str(values.get(match[1], "")) if match[1] else match[0][0]

    words: list[str] = []
    for word in run.settings["command"]:
        whole = values.get(word[1:-1]) if _PLACEHOLDER.fullmatch(word) else None
        words += map(str, whole) if isinstance(whole, list) else [_PLACEHOLDER.sub(fill, word)]
    return tuple(word for word in words if not _NUMBER.fullmatch(word))


class UnlistedCode:
    """For each run, the digests of the unlisted files of its command, and of the commands before it."""

    def __init__(self, study: Study) -> None:
        self.base = study.path.parent
        self.states: dict[str, list[list[int]]] = {}  # of the scripts, as they were when they were read
        self._finder = study.code
        self._digest, self._of_command = cache(self._read), cache(self._find)
        self._inherited: dict[str, Mapping[str, str]] = {}

    def _read(self, name: str) -> str:
        if is_script(self.base / name):
            self.states[name] = file_state(str(self.base / name))
        return content_digest(self.base / name)

    def _find(self, words: tuple[str, ...], listed: tuple[str, ...]) -> Mapping[str, str]:
        return {name: self._digest(name) for name in self._finder.of_command(words, map(Path, listed))}

    def of_command(self, run: StageRun) -> Mapping[str, str]:
        if run.adapter != "command" or not run.settings.get("command"):
            return {}
        return self._of_command(_words(run), tuple(run.files.values()))

    def of(self, run: StageRun) -> Mapping[str, str]:
        if run.key not in self._inherited:
            parts = list(filter(None, [*map(self.of, run.parents), self.of_command(run)]))
            merged = parts[0] if len(parts) == 1 else {k: v for part in parts for k, v in part.items()}
            self._inherited[run.key] = merged
        return self._inherited[run.key]

    def digest_if_there(self, name: str) -> str | None:
        return self._digest(name) if os.path.isfile(self.base / name) else None


@dataclass(frozen=True)
class _Made:
    run: StageRun
    record: CodeRecord


class Edits:
    def __init__(self, study: Study, runs: Iterable[StageRun], code: UnlistedCode) -> None:
        self._study, self._code = study, code
        self._runs = [run for run in runs if code.of(run) or run.adapter == "command"]
        # A run answers for its own command, and for an earlier one whose folder has been deleted.
        self._made = [
            _Made(run, record)
            for run in self._runs
            if run.adapter == "command" or any(code.of(p) and not finished(p.folder) for p in run.parents)
            if (record := read_code(run.folder))
        ]
        self._written = {name for made in self._made for name in made.record.written}

    def _edited(self, made: _Made) -> list[str]:
        then, now, base = made.record.digests or {}, self._code.of(made.run), self._code.base
        edited = []
        for name, digest in then.items():
            if (current := self._code.digest_if_there(name)) is None:
                # With no code at all, these are results that were moved away from it.
                is_deleted = Path(name).suffix == ".py" and digest not in now.values()
                if is_deleted and (now or made.run.files):
                    edited.append(name)
            elif current != digest:
                edited.append(name)
        for name in now.keys() - then.keys():
            is_newer = os.path.getmtime(base / name) > made.record.since
            if is_newer and is_script(base / name) and now[name] not in then.values():
                edited.append(name)
        return [name for name in edited if name not in self._written]

    def fault(self, adding_runs: bool = False) -> str | None:
        """What was edited, what it would cost, and the two ways on. With `adding_runs`, new runs of a
        command are about to join the stored ones, so code of which nothing is known counts too."""
        edited = {made.run.key: names for made in self._made if (names := self._edited(made))}
        verb = "changed"
        if not edited and adding_runs:
            unknown = (made.run for made in self._made if not made.record.certain)
            edited = {run.key: list(self._code.of(run)) for run in unknown if self._code.of(run)}
            verb = "may have changed"
        if not edited:
            return None
        stale = [made for made in self._made if made.run.key in edited]
        names = sorted({name for names in edited.values() for name in names})
        stages = {made.run.stage for made in stale} & {"train", "translate"} or {"train"}
        commands = " and ".join(f"'{stage}'" for stage in sorted(stages))
        there = [name for name in names if os.path.exists(self._code.base / name)]
        redo = f"add {json.dumps(there, ensure_ascii=False)} to 'files' under {commands}"
        if not there:
            redo = f"raise 'repeat' under 'train', or delete their folders, such as {stale[0].run.folder}"
        cost = format_duration(sum(made.record.seconds for made in stale))
        return (
            f"{listing(names)} {verb} since {counted(len(stale), 'run')} of the command finished, and runs "
            "of old and new code cannot be compared.\n"
            f"  To redo those runs, which took {cost}: {redo}, and run the study. The old runs stay.\n"
            f"  To keep them, if no result can have changed: runspread run {self._study.path} --keep-runs"
        )

    def check(self, adding_runs: bool) -> None:
        if fault := self.fault(adding_runs):
            raise InputError(f"{self._study.path}: {fault}")

    def keep(self) -> None:
        """From now on, the finished runs count as made by the code as it is."""
        for run in self._runs:
            if finished(run.folder):
                note_code(run.folder, self._code.of(run), certain=True)

    def note_unrecorded(self) -> None:
        """For the runs of release 0.1, which from now on no longer depend on the files' times."""
        for made in self._made:
            if made.record.digests is None and (digests := self._code.of(made.run)):
                note_code(made.run.folder, digests, made.record.certain)


def edited_files(study: StoredStudy, base: Path, listed: bool = False) -> list[str]:
    """By the stored runs alone, the unlisted files of their commands that now have other contents under
    `base`. With `listed`, also those that the study lists."""
    recorded: set[tuple[str, str]] = set()
    written: set[str] = set()
    for run in study.layout["parents"]:
        folder = str(study.root / run)
        if not run.startswith(("results/train/", "results/translate/")) or not (code := read_code(folder)):
            continue
        job = read_job(folder) if listed else {}
        for key, path in job.get("files", {}).items():
            recorded.add((os.path.relpath(path, job["base"]), job["identity"]["contents"][key]))
        recorded |= set((code.digests or {}).items())
        written |= code.written
    there = ((name, digest) for name, digest in recorded if name not in written and (base / name).exists())
    return sorted({name for name, digest in there if content_digest(base / name) != digest})
