"""Why a plan's runs are not those of the study's stored tables."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...store.layout import Layout, RowEntry, stage_of
from ...store.migrations import CHANGED_SETTINGS, ignored_spellings
from ...store.runs import finished, read_job, read_record
from ...store.study import StoredStudy
from ...system.display import format_duration
from ..environments import INSTALLED, bundled_names
from .edits import counted, listing
from .identity import StageRun
from .planner import Plan


@dataclass(frozen=True)
class Change:
    what: str
    is_edit: bool = True  # of the study's own files. Otherwise runspread, or what it has installed, differs
    keeps_scores: bool = False  # whether the old scores were right all the same


def _rows(layout: Layout) -> dict[tuple[str, ...], RowEntry]:
    return {(row["test_set"], *row["levels"]): row for row in layout["rows"]}


def _design(layout: Layout) -> dict[str, object]:
    """What the analysis goes by, apart from the runs."""
    stopping = layout.get("stopping")
    return {
        "the factors": [(f["name"], f["kind"], f["stage"], f["levels"]) for f in layout["factors"]],
        "the metrics": {metric for row in layout["rows"] for metric in row["metrics"]},
        "'tuning'": layout.get("tuning"),
        "'stopping'": stopping and stopping["rule"],
        "'published'": layout.get("published"),
    }


class Changes:
    """Follows each row's runs back to the data, the planned ones beside the stored ones."""

    def __init__(self, plan: Plan, stored: StoredStudy) -> None:
        self._plan, self._stored = plan, stored
        self._replaced: dict[tuple[str, str], None] = {}  # the folders of a planned run and its stored one
        self.found: dict[Change, None] = {}
        now, then = _design(plan.layout), _design(stored.layout)
        self.found |= {Change(name): None for name in now if now[name] != then[name]}
        rows, stored_rows = _rows(plan.layout), _rows(stored.layout)
        for levels in (levels for levels in rows if levels in stored_rows):
            row, old = rows[levels], stored_rows[levels]
            self._follow(plan.runs[row["evaluation"]], old["evaluation"])
            if row.get("dev") and old.get("dev"):
                self._follow(plan.runs[row["dev"]], old["dev"])
        for name, folder in plan.layout["data"].items():
            if stored.layout["data"].get(name, folder if name == "groups" else None) != folder:
                self.found[Change(f"the data ({name})")] = None
        # With `stopping`, the same file asks for more seeds or fewer as the runs come in.
        digest = plan.layout["study_digest"]
        follows_runs = plan.stopping and stored.layout.get("study_digest", digest) == digest
        if rows.keys() != stored_rows.keys() and not follows_runs and not self.edits:
            self.found[Change("its combinations of levels")] = None

    @property
    def edits(self) -> list[str]:
        return [change.what for change in self.found if change.is_edit]

    def _follow(self, run: StageRun, old_folder: str) -> None:
        if run.folder == old_folder or (run.folder, old_folder) in self._replaced:
            return
        self._replaced[run.folder, old_folder] = None
        if run.stage == "data":
            if run.folder not in self._plan.layout["data"].values():
                self.found[Change("the outputs" if "output" in run.outputs else "the data")] = None
            return
        job = read_job(str(self._stored.root / old_folder))
        if stage_of(old_folder) != run.stage:
            self.found[Change("its stages")] = None
        elif not job:  # its folder was deleted, so it is known by what it was made from alone
            parents = {stage_of(folder): folder for folder in self._stored.layout["parents"][old_folder]}
            self.found[Change(f"the settings or the inputs of '{run.stage}'")] = None
            for parent in (p for p in run.parents if p.stage in parents and p.stage != "data"):
                self._follow(parent, parents[parent.stage])
        else:
            self.found |= dict.fromkeys(self._differences(run, job))
            for name, file in run.inputs.items():
                if name in job["inputs"]:
                    self._follow(file.run, job["inputs"][name].rpartition("/")[0])

    def _was_edited(self, stage: str, setting: str, was_there: bool = True) -> bool:
        """Whether it is the study file that gives this setting another value, and no other release."""
        if digest := self._stored.layout.get("study_digest"):
            return digest != self._plan.layout["study_digest"]
        study = self._plan.study
        stage = {"select": "translate", "download": "train"}.get(stage, stage.rpartition("_")[2])
        stated = {*study.file.defaults.get(stage, {}), *(key[1] for key in study.varied if key[0] == stage)}
        if setting == "metrics":  # whose names are compared apart
            return "options" in stated
        return setting in stated or (was_there and setting not in CHANGED_SETTINGS)

    def _differences(self, run: StageRun, job: Mapping[str, Any]) -> Iterator[Change]:
        old, stage = job["identity"], run.stage
        for name in sorted({*run.settings, *old["settings"]}):
            if run.settings.get(name) != old["settings"].get(name):
                if name == "spellings":
                    is_correction = ignored_spellings(str(self._stored.root / job["folder"]))
                    edited = not is_correction or self._stored.is_older_than(self._plan.study.path)
                    yield Change("the spelling of an option", edited)
                else:
                    edited = self._was_edited(stage, name, name in old["settings"])
                    yield Change(f"'{name}' of '{stage}'", edited, keeps_scores=name in ("batch_size", "env"))
        if run.inputs.keys() != old["inputs"].keys():
            yield Change(f"the inputs of '{stage}'")
        if (run.adapter, run.revision) != (old["adapter"], old["revision"]):
            yield Change(f"the tool of '{stage}'", run.adapter != old["adapter"])
        if run.environment and run.environment.key != old["environment"]:
            names = {run.environment.name, job["environment"]["name"]}
            if all(name.startswith(INSTALLED) for name in names):
                yield Change(f"the packages installed for '{stage}'", is_edit=False, keeps_scores=True)
            else:
                is_own = not names <= set(bundled_names())
                edited = is_own or self._was_edited(stage, "env")
                yield Change(f"the environment of '{stage}'", edited, keeps_scores=True)
        yield from self._changed_contents(run, old["contents"])

    def _changed_contents(self, run: StageRun, old: Mapping[str, Any]) -> Iterator[Change]:
        base = self._plan.study.path.parent
        if run.files or run.stage not in ("evaluate", "select"):
            for key in (key for key in run.contents if run.contents[key] != old.get(key)):
                if key in run.files:
                    yield Change(os.path.relpath(run.files[key], base))
                else:
                    yield Change(f"a correction to '{run.stage}' ({key})", is_edit=False)
            if old.keys() - run.contents.keys():
                yield Change(f"'files' of '{run.stage}'")
            return
        # A metric's contents are its revision, and then the digests of its files.
        for spec in (run.contents.keys() & old.keys()) - {"imports"}:
            if run.contents[spec] != old[spec]:
                yield Change(f"the metric {spec}", run.contents[spec][1:] != old[spec][1:])
        for name, digest in run.contents.get("imports", {}).items():
            if "imports" not in old and "study_digest" not in self._stored.layout:  # release 0.1 kept none
                yield Change(name, self._stored.is_older_than(base / name))
            elif old.get("imports", {}).get(name) != digest:
                yield Change(name)

    def redone(self) -> dict[str, float]:
        """The folder of each run that is to take the place of a finished one, and the seconds that took."""
        seconds = {}
        for folder, old_folder in self._replaced:
            is_due = stage_of(folder) != "data" and not finished(folder)
            if is_due and (record := read_record(str(self._stored.root / old_folder))):
                seconds[folder] = record.get("seconds", 0)
        return seconds

    def cost(self) -> str:
        """What has changed, and which finished runs are made again for that. Empty if none is."""
        if not (redone := self.redone()):
            return ""
        models = sum(stage_of(folder) == "train" for folder in redone)
        return (
            f"Changed since the last run: {listing(change.what for change in self.found)}. So "
            f"{counted(models, 'model')} and {counted(len(redone) - models, 'other run')} will be made "
            f"again, which took {format_duration(sum(redone.values()))}. The old runs stay on disk."
        )
