"""Everything that a study needs: its runs, and the rows of the tables that they fill."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...errors import quietly, warn
from ...store.files import FORMAT, STUDIES, digest
from ...store.layout import Layout, TuningEntry
from ...store.runs import finished
from ..study.checked import Study
from ..study.existing import KEY
from ..study.factors import Cell, Factor
from ..study.lines import Corpus
from ..waits import timed
from ..yaml_file import YamlFile, dotted
from .edits import Edits, UnlistedCode
from .evaluations import PlannedEvaluation
from .identity import StageRun
from .published import published_entry
from .stages import PlannedRow, Stages

if TYPE_CHECKING:
    from .stopping import Stopping

# Raise it when the tables or the report change, so that finished studies are aggregated again.
ANALYSIS_VERSION = 6


def _collapse(rows: list[PlannedRow], position: int, factor: Factor, study: Study) -> list[PlannedRow]:
    """Where a factor's levels all give one run, it does not apply, and one row stands for them."""
    groups: dict[tuple[str, ...], list[PlannedRow]] = defaultdict(list)
    for row in rows:
        groups[row.test_set, *row.levels[:position], *row.levels[position + 1 :]].append(row)
    kept: dict[int, PlannedRow] = {}
    twins: dict[tuple[str, ...], None] = {}
    for group in groups.values():
        labels = defaultdict(list)
        for row in group:
            labels[row.chain.evaluation.run.key].append(row.levels[position])
        if len(labels) == 1 and len(group) > 1:
            first = group[0]
            kept[id(first)] = replace(
                first, levels=(*first.levels[:position], "", *first.levels[position + 1 :])
            )
        else:
            kept |= {id(row): row for row in group}
            twins |= {tuple(same): None for same in labels.values() if len(same) > 1}
    if not any(row.levels[position] for row in kept.values()):
        twins[tuple(factor.labels)] = None
    for same in twins:
        hint = " BPE is joined unless 'keep_bpe: true'." if factor.stage == "postprocess" else ""
        warn(
            f"{study.document.place(('factors', factor.name))}: the levels {', '.join(same)} "
            "come to the same "
            f"settings, so they are one run and cannot differ.{hint}"
        )
    return [kept[id(row)] for row in rows if id(row) in kept]


def _tuning(metric: str) -> TuningEntry:
    from ...design.directions import direction_of  # pandas is slow to load

    return {"metric": metric, "higher_is_better": direction_of(metric).sign > 0}


def study_digest(document: YamlFile) -> str:
    """Of the file's values in their order, which comments and layout do not change."""
    return digest(json.dumps(document.value))


class Plan:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.study = study = Study(path)
        self.folder = f"{STUDIES}/{study.name}"
        self.code = UnlistedCode(study)
        self._stages = Stages(study)
        self.sources = {
            name[7:]: run for name, run in self._stages.data.whole.runs.items() if name.startswith("source:")
        }
        self.rows: list[PlannedRow] = []
        self.targets: list[StageRun] = []
        # Copying the source, scored by the first scorer that has each metric.
        self.copies: dict[tuple[str, str], PlannedEvaluation] = {}
        self.absent: dict[str, None] = {}  # combinations that a pattern of existing outputs has no file for
        wanted = [(test_set, cell) for test_set in study.test_sets for cell in study.cells]
        for test_set, cell in timed(wanted, f"Planning {len(wanted):,} combinations"):
            self._add_row(test_set, cell)
        if not self.rows:
            raise study.document.error(
                KEY, "has no file for any combination. Check the levels and {test_set}."
            )
        if len({(row.test_set, row.chain.evaluation.run.key) for row in self.rows}) < len(self.rows):
            for position, factor in enumerate(study.factors):
                self.rows = _collapse(self.rows, position, factor, study)
        section = study.file.published
        self._published = published_entry(study, section, self.rows) if section else None
        self._overlap = self._stages.data.overlap_notes()
        whole = self._stages.data.whole.runs
        self._labels = {name[7:]: run for name, run in whole.items() if name.startswith("labels:")}
        self.stopping: Stopping | None = None
        if study.file.stopping:
            from . import stopping  # it loads the whole analysis

            self.stopping = stopping.Stopping(study, self.rows, self._labels)
            self.rows = self.stopping.rows
        scored = [*(row.chain.evaluation for row in self.rows), *(row.chain.dev for row in self.rows)]
        items = filter(None, (row.chain.items for row in self.rows))
        self.aim_at([*(own.run for own in [*scored, *self.copies.values()] if own), *items])
        if self.stopping:  # a failure that it has counted keeps its rows, but is not tried again
            self.targets = [run for run in self.targets if run.folder not in self.stopping.lost]

    def _add_row(self, test_set: str, cell: Cell) -> None:
        study = self.study
        labels = tuple([factor.levels[i].label for factor, i in zip(study.factors, cell, strict=True)])
        chain = self._stages.chain(cell, test_set)
        if chain is None:
            assert study.outputs
            named = dict(zip((factor.name for factor in study.factors), labels, strict=True))
            self.absent[", ".join(f"{name}={named[name]}" for name in study.outputs.fields)] = None
            return
        self.rows.append(PlannedRow(labels, test_set, chain))
        is_text = chain.product == "text" and None in chain.evaluation.targets
        if is_text and not study.corpora.languages_of(test_set).translates:
            for metric in chain.evaluation.metrics:
                if (test_set, metric) not in self.copies:
                    source = self.sources[test_set].file("source")
                    self.copies[test_set, metric] = self._stages.evaluations.of(
                        cell, test_set, source, "text", None, whole=True
                    )

    def aim_at(self, evaluations: Iterable[StageRun]) -> None:
        """`targets` are what the tables are made from, and `runs` all that those are made from."""
        self.targets = list(
            {run.key: run for run in [*evaluations, *self.sources.values(), *self._labels.values()]}.values()
        )
        self.runs = {run.folder: run for run in _ancestry(self.targets, stop_at_done=False)}

    def missing(self) -> list[StageRun]:
        """The runs still to make. What a finished run was made from is not needed again."""
        return _ancestry(self.targets, stop_at_done=True)

    def edits(self) -> Edits:
        return Edits(self.study, self.runs.values(), self.code)

    def text_of(self, run: StageRun) -> Corpus:
        return self._stages.data.text_of(run)

    @cached_property
    def layout(self) -> Layout:
        study = self.study
        tuning = study.file.tuning.metric if study.file.tuning else None
        return {
            "format": FORMAT,
            "name": study.name,
            "description": study.file.description,
            "study_file": os.path.relpath(study.path),
            "study_digest": study_digest(study.document),
            "credits": study.corpora.credits,
            "absent": list(self.absent),
            "overlap": self._overlap,
            "drops_overlap": bool(study.file.data.drop_overlap),
            "languages": {name: list(study.corpora.languages_of(name)) for name in self.sources},
            "split": {"factors": study.splitting, "test_share": study.held_out} if study.held_out else None,
            "tuning": _tuning(tuning) if tuning else None,
            "stopping": self.stopping.entry() if self.stopping else None,
            "published": self._published,
            "untrained": all(row.chain.raw.prompted for row in self.rows),
            "factors": [
                {
                    "name": factor.name,
                    "kind": factor.kind,
                    "stage": factor.stage,
                    "levels": factor.labels,
                    "settings": sorted({dotted(path) for level in factor.levels for path in level.settings}),
                    "ranges": factor.ranges,
                    "description": study.file.factors[factor.name].description,
                }
                for factor in study.factors
            ],
            "data": {name: run.folder for name, run in self._stages.data.whole.runs.items()},
            "rows": [
                {
                    "levels": list(row.levels),
                    "test_set": row.test_set,
                    "model_id": row.chain.model_id,
                    "model": row.chain.model.folder if row.chain.model else "",
                    "raw": row.chain.raw.folder,
                    "output": row.chain.output.path,
                    "steps": row.chain.output.run.settings["steps"]
                    if row.chain.output.run is not row.chain.raw
                    else [],
                    "evaluation": row.chain.evaluation.run.folder,
                    "metrics": dict(row.chain.evaluation.metrics),
                    "items": row.chain.items.folder if row.chain.items else "",
                    "dev": row.chain.dev.run.folder if row.chain.dev else "",
                }
                for row in self.rows
            ],
            "copies": [
                {
                    "test_set": test_set,
                    "metric": metric,
                    "evaluation": e.run.folder,
                    "place": e.metrics[metric],
                }
                for (test_set, metric), e in self.copies.items()
            ],
            "parents": {
                folder: [parent.folder for parent in run.parents] for folder, run in self.runs.items()
            },
        }

    @cached_property
    def stamp(self) -> str:
        """Changes with anything that is stored with the tables, so that they are written again."""
        shown = {key: value for key, value in self.layout.items() if key != "parents"}
        order = [list(row["metrics"]) for row in self.layout["rows"]]
        return f"{self.folder}/.plan-{digest([ANALYSIS_VERSION, shown, order])[:12]}"

    def announcement(self, missing: Iterable[StageRun]) -> str:
        to_make = {run.key for run in missing}
        lost = self.stopping.lost if self.stopping else set()
        kinds = {
            "models": [row.chain.model for row in self.rows if row.chain.model],
            "outputs": [row.chain.output.run for row in self.rows],
            "evaluations": [row.chain.evaluation.run for row in self.rows],
        }
        lines = [f"Study '{self.study.name}':"]
        for kind, listed in kinds.items():
            runs = {run.key: run for run in listed}
            exist = sum(key not in to_make and finished(run.folder) for key, run in runs.items())
            make = len(runs.keys() & to_make)
            failed = sum(run.folder in lost for run in runs.values())
            gone = len(runs) - exist - make - failed
            note = f", {failed} failed" if failed else ""
            note += f", {gone} deleted and no longer needed" if gone else ""
            noun = kind if len(runs) != 1 else kind[:-1]
            lines.append(f"  {len(runs)} {noun}: {exist} already exist, {make} to make{note}")
        if (entry := self.layout["stopping"]) and not entry["ended"]:
            lines.append(
                f"  That is for the next look. In all: at least {entry['models']} models, and at most "
                f"{entry['most_models']}."
            )
        return "\n".join(lines)


def quiet_plan(study: str | os.PathLike[str]) -> Plan:
    """Without the warnings, which the Snakefile's own plan shows."""
    with quietly():
        return Plan(study)


def _ancestry(runs: Iterable[StageRun], stop_at_done: bool) -> list[StageRun]:
    seen: set[str] = set()
    found, waiting = [], list(runs)[::-1]
    while waiting:
        run = waiting.pop()
        if run.key not in seen:
            seen.add(run.key)
            if not (stop_at_done and finished(run.folder)):
                found.append(run)
                waiting += run.parents
    return found
