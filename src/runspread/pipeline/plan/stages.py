"""The chain of runs that one combination of levels needs, from the data to what is scored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ...errors import warn
from ...store.files import digest
from ..adapters import STAGES, TEXT_STAGES, TOOLKITS, toolkit_named, toolkit_names
from ..adapters.kinds import TextStage, Toolkit
from ..adapters.settings import TEXT_ENVIRONMENT, Allocated, Decoding, Postprocess, Product, Settings, Train
from ..environments import INSTALLED
from ..study.checked import Study
from ..study.corpora import Corpus, digests
from ..study.factors import Cell
from .evaluations import Evaluation, Evaluations
from .identity import File, StageRun
from .scripts import check_text_stages

T = TypeVar("T")

_OUTPUTS: dict[Product, dict[str, str]] = {
    "model": {},
    "text": {"output": "output.txt"},
    "scores": {"output": "scores.json"},
    "vectors": {"output": "vectors.bin"},
}


@dataclass(frozen=True)
class Chain:
    model: StageRun | None  # None for an output that existed already
    model_id: str
    raw: StageRun  # what made the output, before post-processing
    output: File
    product: Product
    evaluation: Evaluation


def _files(run: StageRun) -> dict[str, File]:
    return {name: run.file(name) for name in run.outputs}


def _data_run(contents: Mapping[str, str], settings: Mapping[str, Any]) -> StageRun:
    return StageRun(
        "data", "text", 1, None, settings, {}, {name: f"{name}.txt" for name in contents}, contents
    )


class Stages:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.data = {name: _data_run(contents, {}) for name, contents in study.corpora.digests.items()}
        self.existing: dict[str, Corpus] = {}  # the text of existing outputs, by their runs' keys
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
        for name in (*TEXT_STAGES, "train", "translate") if study.outputs else ():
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
        source, target = self.study.corpora.languages_of((corpus or "").partition(":")[2]).for_rules()
        languages = {"language": source} | (
            {"target_language": target} if target != source and "target" in inputs else {}
        )
        texts = {name: f"{name}.txt" for name in inputs if name != "learned"}
        return StageRun(
            stage=stage.rules[action],
            adapter=stage.adapter,
            revision=stage.revision,
            environment=self.study.environment(
                stage.name, cell, settings.env or stage.environment, stage.packages
            ),
            settings=settings.hashed_for(corpus, self._train_settings(cell).seed) | languages,
            inputs=inputs,
            outputs=texts if action == "apply" else {"learned": "learned"},
            worker=stage.worker,
            action=action,
            **self._common(stage.name, cell, settings),
        )

    def _prepared(self, cell: Cell) -> dict[str, dict[str, File]]:
        """Each corpus after the text stages, and under "side" what else they give to training."""
        corpora = {
            name: _files(run)
            for name, run in self.data.items()
            if not name.startswith(("references:", "labels:"))
        }
        side = {}
        check_text_stages(self.study, cell, self._toolkit(cell), self._text_stages(cell))
        for stage in self._text_stages(cell):
            learned = {}
            if stage.kind != "filter":
                if "train" not in corpora:
                    raise self.study.document.error(
                        ("data", "train"), f"is missing, and '{stage.name}' learns from it."
                    )
                learned = _files(self._text_run(cell, stage, None, corpora["train"]))
            if stage.kind == "side":
                side[stage.name] = learned["learned"]
                continue
            for name, files in corpora.items():
                if stage.on_test or name == "train":
                    corpora[name] = _files(self._text_run(cell, stage, name, files | learned))
        return corpora | {"side": side}

    def _inputs(self, cell: Cell, needs: tuple[str, ...], test_set: str) -> dict[str, File]:
        prepared = self._once("train", self._prepared, cell)
        inputs: dict[str, File] = {}
        for need in needs:
            if need == "references":
                inputs |= self.evaluations.references(test_set)
                continue
            split, _, side = need.rpartition("_")
            files = prepared.get(split or f"source:{test_set}", {})
            if side not in files:
                key = ("data", split or "test", *([side] if files else []))
                raise self.study.document.error(
                    key, f"is missing, and the toolkit reads it. Add '{key[-1]}:'."
                )
            inputs[need] = files[side]
        return inputs

    def _train_settings(self, cell: Cell) -> Train:
        return self.study.settings(
            "train", cell, self._toolkit(cell).train, [t.train for t in self._toolkits]
        )

    def _model(self, cell: Cell, test_set: str) -> StageRun:
        toolkit, settings = self._toolkit(cell), self._train_settings(cell)
        reference = settings.env or toolkit.environment
        tool: dict[str, Any] = {
            "adapter": toolkit.name,
            "revision": toolkit.revision,
            "environment": self.study.environment(
                "train", cell, reference, toolkit.packages, settings.device
            ),
            "worker": toolkit.worker,
        }
        inputs = (
            self._inputs(cell, settings.needs(), test_set) | self._once("train", self._prepared, cell)["side"]
        )
        if (wanted := settings.download()) is not None:
            outputs = {"pretrained": "pretrained"}
            inputs |= _files(
                StageRun("download", settings=wanted, inputs={}, outputs=outputs, action="download", **tool)
            )
        corpora = self.study.corpora
        hashed, beside = settings.in_languages(
            corpora.languages, list(map(corpora.languages_of, corpora.test_sets))
        )
        return StageRun(
            stage="train",
            settings=settings.hashed() | hashed,
            inputs=inputs,
            outputs={"model": "model", **_OUTPUTS[settings.product()]},
            action="train",
            prefix=f"seed{settings.seed}",
            weights=(*toolkit.weights, *_OUTPUTS[settings.product()].values()),
            **tool,
            **self._common("train", cell, settings, **beside),
        )

    def _in_languages(self, trained: Train, test_set: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """For decoding. The key has the pair only where it is not the model's own."""
        pair = self.study.corpora.languages_of(test_set)
        beside = trained.in_languages(pair, [])[1]
        return ({"languages": list(pair)} if beside and pair != self.study.corpora.languages else {}), beside

    def _selection(self, cell: Cell, decoding: StageRun, settings: Decoding) -> StageRun:
        """Decodes the dev set with every checkpoint, and scores each. No test data takes part."""
        usual = (
            self.study.corpora.languages.translates and "checkpoint_metric" not in settings.model_fields_set
        )
        metric = "bleu" if usual else settings.checkpoint_metric
        each = replace(
            decoding,
            settings={k: v for k, v in decoding.settings.items() if k != "languages"}
            | {"checkpoint": "each"},
            allocation={**decoding.allocation, **self._in_languages(self._train_settings(cell), "")[1]},
            inputs={
                "model": decoding.inputs["model"],
                "source": self._inputs(cell, ("dev_source",), "")["dev_source"],
            },
            outputs={"output": "outputs.json"},
        )
        undo = [stage.undo for stage in reversed(self._text_stages(cell)) if stage.undo]
        return self.evaluations.selection(cell, each.file("output"), metric, undo)

    def _decoded(self, cell: Cell, test_set: str) -> tuple[StageRun, StageRun, Product]:
        """The model, the run that makes what is scored, and what kind of thing that is."""
        model, trained = self._once("train", self._model, cell, test_set), self._train_settings(cell)
        able = {
            t.name: t
            for t in [self._toolkit(cell), *filter(lambda t: t.decodes_any_model, TOOLKITS.values())]
        }
        toolkit = able[self.study.choice("translate", cell, "toolkit", list(able), model.adapter)]
        others = [t.translate for t in self._toolkits if t.translate]
        if ("translate", "toolkit") in self.study.varied:
            others += [t.translate for t in able.values() if t.translate]
        if trained.product() != "model" or toolkit.translate is None:
            self.study.unused("translate", cell, others)
            return model, model, trained.product()
        settings = self.study.settings("translate", cell, toolkit.translate, others)
        device = settings.device or trained.device
        reference = settings.env or trained.env or able[model.adapter].environment
        inherited = {"toolkit": toolkit.name, "device": device, "seed": trained.seed}
        inherited |= {"deterministic": True} if trained.deterministic and device == "cuda" else {}
        hashed, beside = self._in_languages(trained, test_set)
        run = StageRun(
            stage="translate",
            adapter=toolkit.name,
            revision=toolkit.revision,
            environment=self.study.environment("translate", cell, reference, toolkit.packages, device),
            settings=settings.hashed() | inherited | hashed,
            inputs={"model": model.file("model"), **self._inputs(cell, settings.needs(), test_set)},
            outputs=_OUTPUTS[settings.product()],
            worker=toolkit.worker,
            action="predict",
            prefix=model.prefix,
            **self._common("translate", cell, settings, **beside),
        )
        if isinstance(settings, Decoding) and settings.checkpoint == "metric":
            run = replace(run, inputs={**run.inputs, **_files(self._selection(cell, run, settings))})
        return model, run, settings.product()

    def _existing(self, cell: Cell, test_set: str) -> tuple[str, StageRun] | None:
        """Files have no settings to know them by, so their fields do: two with the same bytes stay two."""
        assert self.study.outputs
        factors = {f.name: (f, f.levels[i].label) for f, i in zip(self.study.factors, cell, strict=True)}
        fields = [factors[name] for name in self.study.outputs.fields]
        path = self.study.outputs.files.get((test_set, *(label for _, label in fields)))
        if path is None:
            return None
        self.evaluations.references(test_set)
        expected = len(self.study.corpora.read()[f"source:{test_set}"]["source"])
        corpus = {"output": self.study.outputs.read(path, expected)}
        run = _data_run(digests(corpus), {"fields": {factor.name: label for factor, label in fields}})
        self.existing[run.key] = corpus
        trained = [label for factor, label in fields if STAGES.index(factor.stage) <= STAGES.index("train")]
        return digest(trained)[:12], run

    def _output(
        self, cell: Cell, test_set: str
    ) -> tuple[StageRun | None, str, StageRun, File, Product] | None:
        settings = self.study.settings("postprocess", cell, Postprocess)
        steps = list(settings.steps)
        product: Product = "text"
        if self.study.outputs:
            if not (found := self._once("translate", self._existing, cell, test_set)):
                return None
            model, (model_id, raw) = None, found
        else:
            model, raw, product = self._once("translate", self._decoded, cell, test_set)
            model_id = model.id
            for stage in self._once("train", self._text_stages, cell):
                if stage.name == "bpe" and stage.undo:
                    steps = [stage.undo if step in ("join-bpe", "join-pieces") else step for step in steps]
                    steps = steps if settings.keep_bpe or stage.undo in steps else [stage.undo, *steps]
        reference = settings.env or (INSTALLED if self.study.outputs else TEXT_ENVIRONMENT)
        environment = self.study.environment("postprocess", cell, reference, ["sacremoses"])
        if not steps or product != "text":
            return model, model_id, raw, raw.file("output"), product
        cleaned = StageRun(
            stage="postprocess",
            adapter="steps",
            revision=1,
            environment=environment,
            settings={
                "steps": steps,
                "language": self.study.corpora.languages_of(test_set).for_rules().target,
            },
            inputs={"output": raw.file("output")},
            outputs=_OUTPUTS["text"],
            worker="text/postprocess.py",
            action="postprocess",
            prefix=raw.prefix,
        )
        return model, model_id, raw, cleaned.file("output"), "text"

    def chain(self, cell: Cell, test_set: str) -> Chain | None:
        """None where a pattern of existing outputs has no file for the cell."""
        made = self._once("postprocess", self._output, cell, test_set)
        return made and Chain(*made, self.evaluations.of(cell, test_set, made[3], made[4]))
