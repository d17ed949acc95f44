"""The runs that prepare a combination's text for its toolkit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from ...errors import warn
from ..adapters import STAGES, TEXT_STAGES, toolkit_named, toolkit_names
from ..adapters.kinds import TextStage, Toolkit
from ..adapters.settings import (
    Allocated,
    Settings,
    Train,
)
from ..study.checked import Study
from ..study.factors import Cell
from .data import DEV, DataRuns
from .evaluations import Evaluations
from .identity import File, StageRun, text_languages
from .scripts import check_text_stages

T = TypeVar("T")


def files_of(run: StageRun) -> dict[str, File]:
    return {name: run.file(name) for name in run.outputs}


class Texts:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.data = DataRuns(study)
        self.evaluations = Evaluations(study, self.data)
        self._memo: dict[tuple[Any, ...], Any] = {}
        # A field of a pattern picks the file, whatever stage it stands for.
        fields = study.outputs.fields if study.outputs else []
        self._upto = {
            stage: [
                i
                for i, factor in enumerate(study.factors)
                if factor.name in fields or STAGES.index(factor.stage) <= STAGES.index(stage)
            ]
            for stage in STAGES
        }
        used = (
            {} if study.outputs else {self._once("train", self._toolkit, c).name: None for c in study.cells}
        )
        self._toolkits = list(map(toolkit_named, used))
        self._check_idle_stages()

    def _check_idle_stages(self) -> None:
        """Settings that nothing in the study reads would look as if they had been applied."""
        study = self.study
        for name in ("split", *TEXT_STAGES, "train", "translate") if study.outputs else ():
            if study.file.defaults.get(name):
                raise study.document.error(("defaults", name), "cannot change existing outputs. Remove it.")
        for stage in TEXT_STAGES.values() if self._toolkits else ():
            if not any(stage.name in toolkit.stages for toolkit in self._toolkits):
                cell = study.cells[0]
                if study.settings(stage.name, cell, stage.settings).active():
                    place = study.document.place(("defaults", stage.name))
                    warn(f"{place}: no toolkit of this study uses this stage, so it is passed over.")

    def _once(self, stage: str, make: Callable[..., T], cell: Cell, *arguments: str) -> T:
        """Cells that agree up to a stage share its run."""
        memo = (make.__name__, *arguments, *[cell[i] for i in self._upto[stage]])
        if memo not in self._memo:
            self._memo[memo] = make(cell, *arguments)
        return self._memo[memo]

    def _toolkit(self, cell: Cell) -> Toolkit:
        return toolkit_named(self.study.choice("train", cell, "toolkit", toolkit_names(), "sockeye3"))

    def _common(self, stage: str, cell: Cell, settings: Settings, **more: Any) -> dict[str, Any]:
        paths, contents = self.study.declared(stage, cell, settings)
        allocation = {}
        if isinstance(settings, Allocated):
            allocation = settings.model_dump(include={"memory", "time", "resume"})
        return {"files": paths, "contents": contents, "allocation": allocation | settings.unhashed() | more}

    def _train_settings(self, cell: Cell) -> Train:
        return self.study.settings(
            "train", cell, self._toolkit(cell).train, [t.train for t in self._toolkits]
        )

    def _text_stages(self, cell: Cell) -> list[TextStage]:
        toolkit = self._toolkit(cell)
        active = [s for s in TEXT_STAGES.values() if self.study.settings(s.name, cell, s.settings).active()]
        used = (stage for stage in active if stage.name in toolkit.stages)
        return [replace(s, **self.study.settings(s.name, cell, s.settings).tool()) for s in used]

    def _text_run(
        self, cell: Cell, stage: TextStage, corpus: str | None, inputs: dict[str, File]
    ) -> StageRun:
        """The run on this corpus, or with None the one that learns."""
        settings, action = (
            self.study.settings(stage.name, cell, stage.settings),
            "apply" if corpus else "learn",
        )
        pair = self.study.corpora.languages_of((corpus or "").partition(":")[2])
        languages = text_languages(settings, pair, "target" in inputs)
        hashed = settings.for_corpus(corpus, self._train_settings(cell).seed).hashed() | languages
        memo = (id(settings), action, repr(hashed), *inputs.items())  # most are the same for every seed
        if memo in self._memo:
            return self._memo[memo]
        texts = {name: f"{name}.txt" for name in inputs if name != "learned"}
        self._memo[memo] = StageRun(
            stage=stage.rules[action],
            adapter=stage.adapter,
            revision=stage.revision,
            environment=self.study.environment(
                stage.name, cell, settings.env or stage.environment, stage.packages
            ),
            settings=hashed,
            inputs=inputs,
            outputs=texts if action == "apply" else {"learned": "learned"},
            worker=stage.worker,
            action=action,
            **self._common(stage.name, cell, settings),
        )
        return self._memo[memo]

    def _prepared(self, cell: Cell) -> dict[str, dict[str, File]]:
        """Each corpus after the text stages, and under "side" what else they give to training."""
        corpora = {
            name: files_of(run)
            for name, run in self.data.of(cell).runs.items()
            if name in ("train", "dev") or name.startswith("source:")
        }
        side = {}
        stages = self._text_stages(cell)
        check_text_stages(self.study, cell, self._toolkit(cell), stages)
        for stage in stages:
            learned = {}
            if stage.kind != "filter":
                if "train" not in corpora:
                    raise self.study.document.error(
                        ("data", "train"), f"is missing, and '{stage.name}' learns from it."
                    )
                learned = files_of(self._text_run(cell, stage, None, corpora["train"]))
            if stage.kind == "side":
                side[stage.name] = learned["learned"]
                continue
            for name, files in corpora.items():
                if stage.on_test or name == "train":
                    corpora[name] = files_of(self._text_run(cell, stage, name, files | learned))
        return corpora | {"side": side}

    def _inputs(self, cell: Cell, needs: tuple[str, ...], test_set: str) -> dict[str, File]:
        prepared = self._once("train", self._prepared, cell)
        inputs: dict[str, File] = {}
        for need in needs:
            if need == "references":
                inputs |= self.evaluations.references(cell, test_set)
                continue
            split, _, side = need.rpartition("_")
            if test_set == DEV:
                self.evaluations.references(cell, test_set)
            files = prepared.get(split or ("dev" if test_set == DEV else f"source:{test_set}"), {})
            if side not in files:
                key = ("data", split or "test", *([side] if files else []))
                other = ", or a share 'dev' under 'split'" if key[-1] == "dev" else ""
                raise self.study.document.error(
                    key, f"is missing, and the toolkit reads it. Add '{key[-1]}:'{other}."
                )
            inputs[need] = files[side]
        return inputs
