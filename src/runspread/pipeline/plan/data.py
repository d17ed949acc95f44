"""The data that a combination of levels has: the study's, or its split of the training data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ...errors import InputError
from ..adapters.settings import Split
from ..study.checked import HELD_OUT, Study
from ..study.corpora import Corpus, digests, plain_sentence
from ..study.factors import Cell
from ..study.splits import split
from ..validation import Problem
from .identity import File, StageRun

DEV = "(dev)"  # the dev data, scored as a test set is


@dataclass(frozen=True, eq=False)
class Data:
    runs: Mapping[str, StageRun]  # named as the corpora are, and `items` for the ids of a held-out part

    def test(self, name: str) -> dict[str, File]:
        """Its source and references, as far as it has them."""
        if name == DEV and (dev := self.runs.get("dev")):
            return {role.replace("target", "reference1"): dev.file(role) for role in dev.outputs}
        own = filter(None, (self.runs.get(f"{kind}:{name}") for kind in ("source", "references")))
        return {role: run.file(role) for run in own for role in run.outputs}


def _as_test_set(pairs: Corpus) -> dict[str, Corpus]:
    references = {f"references:{HELD_OUT}": {"reference1": pairs["target"]}} if "target" in pairs else {}
    return {f"source:{HELD_OUT}": {"source": pairs["source"]}} | references


class DataRuns:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._texts: dict[str, Callable[[], Corpus]] = {}
        self._splits: dict[int, Data] = {}
        corpora = study.corpora
        self._declared = {
            name: self._run(contents, partial(lambda name: corpora.read()[name], name))
            for name, contents in corpora.digests.items()
        }

    def _run(
        self,
        contents: Mapping[str, str],
        text: Callable[[], Corpus],
        settings: Mapping[str, Any] | None = None,
    ) -> StageRun:
        outputs = {name: f"{name}.txt" for name in contents}
        run = StageRun("data", "text", 1, None, settings or {}, {}, outputs, contents)
        self._texts[run.key] = text
        return run

    def stored(self, corpus: Corpus, settings: Mapping[str, Any] | None = None) -> StageRun:
        return self._run(digests(corpus), lambda: corpus, settings)

    def text_of(self, run: StageRun) -> Corpus:
        return self._texts[run.key]()

    @cached_property
    def whole(self) -> Data:
        """With the training data as the test set that all held-out parts come from."""
        pool = _as_test_set(self._study.corpora.read()["train"]) if self._study.held_out else {}
        return Data(self._declared | {name: self.stored(corpus) for name, corpus in pool.items()})

    @cached_property
    def _groups(self) -> list[str]:
        corpora = self._study.corpora.read()
        if "groups" in corpora:
            return corpora["groups"]["group"]
        return [plain_sentence(line) or line for line in corpora["train"]["source"]]

    def _refusal(self, cell: Cell, settings: Split) -> InputError | None:
        if "train" not in self._declared:
            return self._study.document.error(("data", "train"), "is missing, and 'split' divides it.")
        if settings.dev and "dev" in self._declared:
            return self._study.error("split", cell, ("dev",), "makes dev data, which 'data' has. Keep one.")
        return None

    def of(self, cell: Cell) -> Data:
        settings = self._study.settings("split", cell, Split)
        if not settings.active():
            return self.whole
        if id(settings) not in self._splits:
            if refusal := self._refusal(cell, settings):
                raise refusal
            pool = self._study.corpora.read()["train"]
            try:
                parts = split(settings, self._groups, pool.get("target", []))
            except Problem as problem:
                raise self._study.error("split", cell, problem.key, str(problem)) from None
            train, dev, test = (
                {role: [own[i] for i in part] for role, own in pool.items()} for part in parts
            )
            corpora = {"train": train} | ({"dev": dev} if parts.dev else {})
            if parts.test:
                corpora |= _as_test_set(test) | {"items": {"id": [str(i + 1) for i in parts.test]}}
            self._splits[id(settings)] = Data(
                self._declared | {n: self.stored(c) for n, c in corpora.items()}
            )
        return self._splits[id(settings)]
