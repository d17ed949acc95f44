"""The chain of runs that one combination of levels needs, from the data to what is scored."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...store.files import digest
from ...text.languages import Languages, spellings
from ..adapters import STAGES, TOOLKITS
from ..adapters.settings import (
    TEXT_ENVIRONMENT,
    Decoding,
    Postprocess,
    Product,
    Targets,
    Train,
)
from ..environments import INSTALLED
from ..study.factors import Cell, Factor
from ..study.lines import Lines
from .corrections import corrected
from .data import DEV
from .evaluations import PlannedEvaluation
from .identity import File, StageRun
from .spellings import as_spelled
from .texts import Texts, files_of

_SHORT_LINES = 1000  # beyond which decoding takes far longer than starting a toolkit
_DEV_NAME = re.compile(r"(?<![a-z])(dev|val|valid|validation|tune|tuning)(?![a-z])", re.IGNORECASE)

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
    evaluation: PlannedEvaluation
    items: StageRun | None  # the ids of the items that a split held out
    dev: PlannedEvaluation | None  # what tuning goes by


@dataclass(frozen=True)
class PlannedRow:
    levels: tuple[str, ...]  # a label for each factor; empty where the factor does not apply
    test_set: str
    chain: Chain

    @property
    def runs(self) -> list[StageRun]:
        """Those that make its output."""
        return list(filter(None, [self.chain.model, self.chain.raw]))


def _told(settings: Train, pair: Languages, *others: Languages) -> dict[str, Any]:
    """What a toolkit that takes languages is told: the run's pair, and how models may spell each code."""
    if not settings.TAKES_LANGUAGES:
        return {}
    tags = [tag for languages in (pair, *others) for tag in languages]
    return {"languages": list(pair), "spellings_of": {tag: spellings(tag) for tag in tags}}


def _languages(told: dict[str, Any], model: StageRun | None = None) -> dict[str, Any]:
    """The languages that a run is told, for its key, unless the key of its model has them already."""
    if not told or (model and model.settings.get("languages") == told["languages"]):
        return {}
    return {"languages": told["languages"]}


class Stages(Texts):
    def _model(self, cell: Cell, test_set: str) -> StageRun:
        toolkit, settings = self._toolkit(cell), self._train_settings(cell)
        self.evaluations.check_targets(cell, settings.targets())
        reference = settings.env or toolkit.default_environment(settings.device)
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
            inputs |= files_of(
                StageRun("download", settings=wanted, inputs={}, outputs=outputs, action="download", **tool)
            )
        corpora = self.study.corpora
        told = _told(settings, corpora.languages, *map(corpora.languages_of, corpora.test_sets))
        run = StageRun(
            stage="train",
            settings=settings.hashed() | _languages(told),
            inputs=inputs,
            outputs={"model": "model", **_OUTPUTS[settings.product()]},
            action="train",
            prefix=f"seed{settings.seed}" if toolkit.trains else "",
            weights=(*toolkit.weights, *_OUTPUTS[settings.product()].values()),
            **tool,
            **self._common("train", cell, settings, **told),
        )
        return as_spelled(corrected(run))

    def _selection(self, cell: Cell, decoding: StageRun, settings: Decoding) -> StageRun:
        """Decodes the dev set with every checkpoint, and scores each. No test data takes part."""
        usual = self.evaluations.usual_metrics("", self.targets(cell))[0]
        metric = settings.checkpoint_metric if "checkpoint_metric" in settings.model_fields_set else usual
        model = decoding.inputs["model"].run
        told = _told(self._train_settings(cell), self.study.corpora.languages)
        settings_of_all = {name: value for name, value in decoding.settings.items() if name != "languages"}
        each = replace(
            decoding,
            settings=settings_of_all | {"checkpoint": "each"} | _languages(told, model),
            allocation={**decoding.allocation, **told},
            inputs={
                "model": decoding.inputs["model"],
                "source": self._inputs(cell, ("dev_source",), "")["dev_source"],
            },
            outputs={"output": "outputs.json"},
            batched=False,  # other decodings wait for it
        )
        undo = [stage.undo for stage in reversed(self._text_stages(cell)) if stage.undo]
        return self.evaluations.selection(cell, corrected(each).file("output"), metric, undo)

    def _is_short(self, cell: Cell, test_set: str) -> bool:
        source = self.data.of(cell).test(test_set).get("source")
        return source is not None and source.run.lines <= _SHORT_LINES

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
        reference = (
            settings.env or trained.env or able[model.adapter].default_environment(trained.device, device)
        )
        inherited = {"toolkit": toolkit.name, "device": device} | (
            {"seed": trained.seed} if toolkit.trains else {}
        )
        inherited |= {"deterministic": True} if trained.deterministic and device == "cuda" else {}
        told = _told(trained, self.study.corpora.languages_of(test_set))
        run = StageRun(
            stage="translate",
            adapter=toolkit.name,
            revision=toolkit.decoding_revision or toolkit.revision,
            environment=self.study.environment("translate", cell, reference, toolkit.packages, device),
            settings=settings.hashed() | inherited | _languages(told, model),
            inputs={"model": model.file("model"), **self._inputs(cell, settings.needs(), test_set)},
            outputs=_OUTPUTS[settings.product()],
            worker=toolkit.worker,
            action="predict",
            prefix=model.prefix,
            prompted=not toolkit.trains,
            batched=not toolkit.trains or (toolkit.shares_process and self._is_short(cell, test_set)),
            **self._common("translate", cell, settings, **told),
        )
        if isinstance(settings, Decoding) and settings.checkpoint == "metric":
            run = replace(run, inputs={**run.inputs, **files_of(self._selection(cell, run, settings))})
        return model, as_spelled(corrected(run)), settings.product()

    def _existing_fields(self, cell: Cell) -> list[tuple[Factor, str]]:
        """The factors that the pattern of outputs names, each with the cell's level."""
        assert self.study.outputs
        factors = {f.name: (f, f.levels[i].label) for f, i in zip(self.study.factors, cell, strict=True)}
        return [factors[name] for name in self.study.outputs.fields]

    def _existing(self, cell: Cell, test_set: str) -> tuple[str, StageRun] | None:
        """Files have no settings to know them by, so their fields do: two with the same bytes stay two."""
        assert self.study.outputs
        fields = self._existing_fields(cell)
        path = self.study.outputs.files.get((test_set, *(label for _, label in fields)))
        if path is None:
            return None
        self.evaluations.references(cell, test_set)
        expected = self.study.corpora.sizes[f"source:{test_set}"]
        corpus = {"output": Lines(partial(self.study.outputs.read, path, test_set), expected)}
        run = self.data.stored(corpus, {"fields": {factor.name: label for factor, label in fields}})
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
            model_id = raw.id if raw.prompted else model.id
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
            revision=2 if "join-pieces" in settings.steps else 1,  # for the pieces of bytes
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
        if made is None:
            return None
        scored = self.evaluations.of(cell, test_set, made[3], made[4], self.targets(cell))
        if outputs := self.study.outputs:
            path = outputs.files[test_set, *(label for _, label in self._existing_fields(cell))]
            steps = self.study.settings("postprocess", cell, Postprocess).steps
            outputs.check(path, test_set, scored.run.settings["metrics"], steps)
        dev = self._dev_score(cell, test_set, made[2], scored) if self.study.file.tuning else None
        return Chain(*made, scored, self.data.of(cell).runs.get("items"), dev)

    def targets(self, cell: Cell) -> Targets | None:
        return None if self.study.outputs else self._once("train", self._train_settings, cell).targets()

    def _dev_score(
        self, cell: Cell, test_set: str, raw: StageRun, scored: PlannedEvaluation
    ) -> PlannedEvaluation:
        """Of a decoding of the dev data. A command can also report one of its own, beside its test scores."""
        assert self.study.file.tuning
        metric, reports = self.study.file.tuning.metric, scored.run.adapter == "reported"
        name = metric.partition(":")[0]
        if not reports or ("source" in raw.inputs and not _DEV_NAME.search(name)):
            test_set = DEV
        elif not _DEV_NAME.search(name) and (
            "test" in name.lower() or name in scored.run.settings["metrics"]
        ):
            raise self.study.document.error(
                ("tuning", "metric"),
                f"'{name}' is a test score, which may not choose a setting. Have the command also write one "
                f"from the dev data, such as 'dev_{name}'.",
            )
        made = self._once("postprocess", self._output, cell, test_set)
        assert made
        return self.evaluations.of(cell, test_set, made[3], made[4], self.targets(cell), metric)
