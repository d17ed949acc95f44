"""The runs that score something: a study's evaluations, and the choice of a checkpoint on dev."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError, suggest
from ...metrics import Metric, parse
from ...metrics.options import format_value, join_spec, split_spec
from ...metrics.overlap.sacre_signatures import is_signature
from ..adapters import SCORERS
from ..adapters.kinds import Scorer
from ..adapters.settings import Evaluate, Product, Targets
from ..environments import INSTALLED
from ..study.checked import Study
from ..study.declared import content_digest
from ..study.factors import Cell
from .classes import check_targets
from .data import DEV, DataRuns
from .identity import File, StageRun
from .scripts import check_metric

BUILTIN = "runspread"
_TARGETS: dict[str, Targets] = {
    "accuracy": "answers",
    "macro-f1": "classes",
    "mcc": "classes",
    "pearson": "numbers",
    "rmse": "numbers",
}


@dataclass(frozen=True)
class PlannedEvaluation:
    run: StageRun
    metrics: Mapping[str, int]  # each metric as the study spells it, and its place among the run's results
    targets: frozenset[Targets | None]  # what its metrics take each line for. None is text


class _Scoring(NamedTuple):
    """What an evaluation is apart from its text."""

    fields: dict[str, Any]
    places: dict[str, int]
    targets: frozenset[Targets | None]


def _environment(metrics: Sequence[Metric], usual: str) -> str:
    """No pinned one has another package's metric. BERTScore's has all that the others have."""
    if any(metric.package for metric in metrics):
        return INSTALLED
    return min(filter(None, (metric.environment for metric in metrics)), default=usual)


class Evaluations:
    def __init__(self, study: Study, data: DataRuns) -> None:
        self._study, self._data = study, data
        self._memo: dict[tuple[Any, ...], _Scoring] = {}
        self._checked: set[tuple[int, Targets]] = set()

    def references(self, cell: Cell, test_set: str) -> dict[str, File]:
        test = self._data.of(cell).test(test_set)
        if files := {role: file for role, file in test.items() if role != "source"}:
            return files
        if test_set == DEV:
            raise self._study.document.error(
                ("tuning",), "needs dev data with targets. Give 'dev' under 'data', or a share under 'split'."
            )
        if self._study.held_out:
            raise self._study.document.error(("data", "train", "target"), "is missing. Add 'target:'.")
        key = ("data", "test", "references") if self._study.corpora.test_sets else ("data", "test")
        raise self._study.document.error(key, "is missing. Give the test set's 'source' and 'references'.")

    def check_targets(self, cell: Cell, kind: Targets | None) -> None:
        if kind and (memo := (id(self._data.of(cell)), kind)) not in self._checked:
            self._checked.add(memo)
            check_targets(self._study, self._data, cell, kind)

    def usual_metrics(self, test_set: str, targets: Targets | None) -> list[str]:
        if targets:
            return ["pearson", "rmse"] if targets == "numbers" else ["accuracy", "macro-f1"]
        return (
            ["bleu", "chrf"] if self._study.corpora.languages_of(test_set).translates else Evaluate().metrics
        )

    def _requests(
        self, scorer: Scorer, metrics: Sequence[str], stage: str, cell: Cell, key: str
    ) -> tuple[dict[str, str], dict[str, Any]]:
        """Each metric's canonical form, and what else its result depends on."""
        try:
            with contextlib.chdir(self._study.path.parent):  # a metric's files count from there
                requests = {str(text): scorer.request(text) for text in metrics}
                contents: dict[str, Any] = {
                    r.spec: [r.revision, *map(content_digest, r.files), *filter(None, [r.package])]
                    for r in requests.values()
                }
                code = [
                    file.absolute() for r in requests.values() for file in r.files if file.suffix == ".py"
                ]
                if code and (imported := self._study.code.of_command([], code)):
                    contents["imports"] = {name: content_digest(Path(name)) for name in imported}
        except (InputError, OSError) as error:
            raise self._study.error(stage, cell, (key,), str(error)) from None
        return {text: request.spec for text, request in requests.items()}, contents

    def _in_language(self, text: str, test_set: str, stage: str, cell: Cell, key: str) -> Metric:
        try:
            return parse(text).in_language(self._study.corpora.languages_of(test_set).target)
        except InputError as error:
            raise self._study.error(stage, cell, (key,), str(error)) from None

    def _for_text(self, cell: Cell, test_set: str, full: dict[str, str]) -> dict[str, Metric]:
        found = {
            text: self._in_language(spec, test_set, "evaluate", cell, "metrics")
            for text, spec in full.items()
        }
        for metric in found.values():
            check_metric(self._study, cell, test_set, metric)
        return found

    def _with_options(
        self, cell: Cell, settings: Evaluate, scorer: Scorer, product: Product
    ) -> dict[str, str]:
        """Each metric as the study spells it, and with those of the stage's options that it takes."""
        full = {str(text): str(text) for text in settings.metrics}
        if not settings.options:
            return full
        self._requests(scorer, settings.metrics, "evaluate", cell, "metrics")  # their own faults come first
        # A score that a command reported is a bare name, with no options.
        known = {text: parse(text).settings for text in full if product != "scores"}
        for written, value in settings.options.items():
            value = format_value(tuple(map(format_value, value)) if isinstance(value, list) else value)
            try:
                [(option, value)] = split_spec(join_spec("options", {written: value}))[1].items()
                takers = [text for text in known if option in known[text]]
                if not takers:
                    others = {name: None for names in known.values() for name in names}
                    fix = suggest(option, others) if others else "Remove it."
                    raise InputError(f"none of the metrics has this option. {fix}")
                for text in takers:
                    name, given = split_spec(parse(text).spec if is_signature(full[text]) else full[text])
                    full[text] = join_spec(name, {option: value} | given)
                    with contextlib.chdir(self._study.path.parent):
                        scorer.request(full[text])
            except (ValueError, OSError) as error:
                raise self._study.error("evaluate", cell, ("options", written), str(error)) from None
        return full

    def _scoring(self, cell: Cell, settings: Evaluate, product: Product, test_set: str) -> _Scoring:
        study, able = self._study, [name for name, scorer in SCORERS.items() if scorer.reads == product]
        implied = [name for name in able if settings.env in SCORERS[name].implied_by]
        name = settings.scorer or [*implied, *able][0]
        scorer = SCORERS[study.choice("evaluate", cell, "scorer", able, name)]
        if not (settings.env or scorer.environment):
            message = f"the scorer '{name}' has no bundled environment. Name yours with 'env'."
            raise study.error("evaluate", cell, ("scorer",), message)
        if "metrics" not in settings.model_fields_set:
            raise study.error(
                "evaluate", cell, ("metrics",), f"is missing. List what the scorer '{name}' should give."
            )
        full = self._with_options(cell, settings, scorer, product)
        reference = settings.env or str(scorer.environment)
        if name == BUILTIN:
            metrics = self._for_text(cell, test_set, full)
            full = {text: metric.spec for text, metric in metrics.items()}
            if not settings.env:
                reference = _environment(list(metrics.values()), INSTALLED if study.outputs else reference)
        canonical, contents = self._requests(scorer, list(full.values()), "evaluate", cell, "metrics")
        specs = sorted(set(canonical.values()))
        fields = {
            "adapter": name,
            "revision": scorer.revision,
            "environment": study.environment("evaluate", cell, reference, scorer.packages),
            "settings": {"metrics": specs},
            "contents": contents,
            "worker": scorer.worker,
            "fetches": tuple(
                {data for name, data in scorer.fetches.items() for s in specs if s.startswith(name)}
            ),
        }
        targets = frozenset(_TARGETS.get(s.partition(":")[0]) for s in (specs if name == BUILTIN else [""]))
        return _Scoring(fields, {text: specs.index(canonical[spec]) for text, spec in full.items()}, targets)

    def of(
        self,
        cell: Cell,
        test_set: str,
        output: File,
        product: Product,
        targets: Targets | None,
        metric: str = "",
        whole: bool = False,
    ) -> PlannedEvaluation:
        """By the stage's metrics, or by this one alone. `whole` is for all the data that a split divides."""
        settings = self._study.settings("evaluate", cell, Evaluate)
        if (memo := (id(settings), product, test_set, targets, metric)) not in self._memo:
            if metric:
                settings = self._for_tuning(settings, metric)
            elif product == "text" and "metrics" not in settings.model_fields_set:
                settings = settings.model_copy(update={"metrics": self.usual_metrics(test_set, targets)})
            self._memo[memo] = self._scoring(cell, settings, product, test_set)
        fields, places, kinds = self._memo[memo]
        test = (self._data.whole if whole else self._data.of(cell)).test(test_set)
        if product == "text" and "reference1" not in test:
            self.references(cell, test_set)
        if product == "vectors" and not test:
            raise self._study.document.error(
                ("data", "test"), "is missing. Give the questions as its 'source'."
            )
        run = StageRun(
            stage="evaluate",
            inputs={"output": output, **test},
            outputs={"scores": "scores.json"},
            action="score",
            prefix=output.run.prefix,
            **fields,
        )
        for kind in kinds:
            self.check_targets(cell, kind)
        return PlannedEvaluation(run, places, kinds)

    @staticmethod
    def _for_tuning(settings: Evaluate, metric: str) -> Evaluate:
        """The stage's options go with it if it is one of the stage's metrics, and they all take them."""
        alone = settings.metrics == [metric]
        return settings.model_copy(update={"metrics": [metric], "options": settings.options if alone else {}})

    def selection(self, cell: Cell, outputs: File, metric: str, steps: Sequence[str]) -> StageRun:
        """Always by the built-in scorer, so that a factor of the evaluate stage cannot change an output."""
        scorer, dev = SCORERS[BUILTIN], self._data.of(cell).runs["dev"]
        chosen = self._in_language(metric, "", "translate", cell, "checkpoint_metric")
        canonical, contents = self._requests(scorer, [chosen.spec], "translate", cell, "checkpoint_metric")
        return StageRun(
            stage="select",
            adapter=BUILTIN,
            revision=scorer.revision,
            environment=self._study.environment(
                "translate",
                cell,
                _environment([chosen], str(scorer.environment)),
                scorer.packages,
            ),
            settings={
                "metric": canonical[chosen.spec],
                "steps": list(steps),
                "language": self._study.corpora.languages.for_rules().target,
            },
            inputs={"outputs": outputs, "source": dev.file("source"), "reference1": dev.file("target")},
            outputs={"selection": "selection.json"},
            contents=contents,
            worker=scorer.worker,
            action="select",
            prefix=outputs.run.prefix,
        )
