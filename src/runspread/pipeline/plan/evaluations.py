"""The runs that score something: a study's evaluations, and the choice of a checkpoint on dev."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...entry_points import plugin_names
from ...errors import InputError, suggest
from ...metrics import NAMES, parse
from ...metrics.options import format_value, join_spec, split_spec
from ..adapters import SCORERS
from ..adapters.kinds import Scorer
from ..adapters.settings import Evaluate, Product
from ..environments import INSTALLED
from ..study.checked import Study
from ..study.declared import content_digest
from ..study.factors import Cell
from .identity import File, StageRun

BUILTIN = "runspread"


@dataclass(frozen=True)
class Evaluation:
    run: StageRun
    metrics: Mapping[str, int]  # each metric as the study spells it, and its place among the run's results


def _is_added(metric: str) -> bool:
    """By another package, which no pinned environment has."""
    name = metric.partition(":")[0].strip().lower()
    return name not in map(str.lower, NAMES) and name in map(str.lower, plugin_names("metrics"))


class Evaluations:
    def __init__(self, study: Study, data: Mapping[str, StageRun]) -> None:
        self._study, self._data = study, data
        self._memo: dict[tuple[int, Product], tuple[dict[str, Any], dict[str, int]]] = {}
        self._tests: dict[str, dict[str, File]] = {}
        for name, run in data.items():
            if ":" in name:
                files = {role: run.file(role) for role in run.outputs}
                self._tests.setdefault(name.partition(":")[2], {}).update(files)

    def references(self, test_set: str) -> dict[str, File]:
        files = {role: file for role, file in self._tests.get(test_set, {}).items() if role != "source"}
        if not files:
            key = ("data", "test", "references") if self._tests else ("data", "test")
            raise self._study.document.error(
                key, "is missing. Give the test set's 'source' and 'references'."
            )
        return files

    def _requests(
        self, scorer: Scorer, metrics: Sequence[str], stage: str, cell: Cell, key: str
    ) -> tuple[dict[str, str], dict[str, Any]]:
        """Each metric's canonical form, and what else its result depends on."""
        try:
            with contextlib.chdir(self._study.path.parent):  # a metric's files count from there
                requests = {str(text): scorer.request(text) for text in metrics}
                contents = {
                    r.spec: [r.revision, *map(content_digest, r.files), *filter(None, [r.package])]
                    for r in requests.values()
                }
        except (InputError, OSError) as error:
            raise self._study.error(stage, cell, (key,), str(error)) from None
        return {text: request.spec for text, request in requests.items()}, contents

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
                    name, given = split_spec(full[text])
                    full[text] = join_spec(name, {option: value} | given)
                    with contextlib.chdir(self._study.path.parent):
                        scorer.request(full[text])
            except (ValueError, OSError) as error:
                raise self._study.error("evaluate", cell, ("options", written), str(error)) from None
        return full

    def _scoring(
        self, cell: Cell, settings: Evaluate, product: Product
    ) -> tuple[dict[str, Any], dict[str, int]]:
        """What an evaluation is apart from its text, and where each metric stands among its results."""
        study, able = self._study, [name for name, scorer in SCORERS.items() if scorer.reads == product]
        implied = [name for name in able if settings.env in SCORERS[name].implied_by]
        name = settings.scorer or [*implied, *able][0]
        scorer = SCORERS[study.choice("evaluate", cell, "scorer", able, name)]
        own = name == BUILTIN and (study.outputs or any(map(_is_added, settings.metrics)))
        reference = settings.env or (INSTALLED if own else scorer.environment)
        if reference is None:
            message = f"the scorer '{name}' has no bundled environment. Name yours with 'env'."
            raise study.error("evaluate", cell, ("scorer",), message)
        if product != "text" and "metrics" not in settings.model_fields_set:
            raise study.error(
                "evaluate", cell, ("metrics",), f"is missing. List what the scorer '{name}' should give."
            )
        full = self._with_options(cell, settings, scorer, product)
        canonical, contents = self._requests(scorer, list(full.values()), "evaluate", cell, "metrics")
        specs = sorted(contents)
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
        return fields, {text: specs.index(canonical[spec]) for text, spec in full.items()}

    def of(self, cell: Cell, test_set: str, output: File, product: Product) -> Evaluation:
        settings = self._study.settings("evaluate", cell, Evaluate)
        if (id(settings), product) not in self._memo:
            self._memo[id(settings), product] = self._scoring(cell, settings, product)
        fields, places = self._memo[id(settings), product]
        test = self._tests.get(test_set, {})
        if product == "text" and "reference1" not in test:
            self.references(test_set)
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
        return Evaluation(run, places)

    def selection(self, cell: Cell, outputs: File, metric: str, steps: Sequence[str]) -> StageRun:
        """Always by the built-in scorer, so that a factor of the evaluate stage cannot change an output."""
        scorer, dev = SCORERS[BUILTIN], self._data["dev"]
        canonical, contents = self._requests(scorer, [metric], "translate", cell, "checkpoint_metric")
        return StageRun(
            stage="select",
            adapter=BUILTIN,
            revision=scorer.revision,
            environment=self._study.environment(
                "translate",
                cell,
                INSTALLED if _is_added(metric) else str(scorer.environment),
                scorer.packages,
            ),
            settings={
                "metric": canonical[metric],
                "steps": list(steps),
                "language": self._study.file.language,
            },
            inputs={"outputs": outputs, "source": dev.file("source"), "reference1": dev.file("target")},
            outputs={"selection": "selection.json"},
            contents=contents,
            worker=scorer.worker,
            action="select",
            prefix=outputs.run.prefix,
        )
