"""The data that a combination of levels has: the study's, or its split of the training data."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from typing import Any

from ...errors import InputError
from ..adapters.settings import Split
from ..study.checked import HELD_OUT, Study
from ..study.factors import Cell
from ..study.lines import Corpus, digests, only, size_of
from ..study.overlap import Overlap, find_overlap, overlap_note, plain_sentence
from ..study.splits import Dealt, Parts, split
from ..validation import Problem
from .identity import File, StageRun

DEV = "(dev)"  # the dev data, scored as a test set is


@dataclass(frozen=True, eq=False)
class StoredData:
    runs: Mapping[str, StageRun]  # named as the corpora are, and `items` for the ids of a held-out part
    _tests: dict[str, dict[str, File]] = field(default_factory=dict)

    def test(self, name: str) -> Mapping[str, File]:
        """Its source and references, as far as it has them."""
        if name not in self._tests:
            self._tests[name] = self._test(name)
        return self._tests[name]

    def _test(self, name: str) -> dict[str, File]:
        if name == DEV and (dev := self.runs.get("dev")):
            return {role.replace("target", "reference1"): dev.file(role) for role in dev.outputs}
        own = filter(None, (self.runs.get(f"{kind}:{name}") for kind in ("source", "references")))
        return {role: run.file(role) for run in own for role in run.outputs}


def _as_test_set(pairs: Corpus) -> dict[str, Corpus]:
    references = {f"references:{HELD_OUT}": {"reference1": pairs["target"]}} if "target" in pairs else {}
    return {f"source:{HELD_OUT}": {"source": pairs["source"]}, **references}


def _marked(positions: list[int], count: int) -> bytearray:
    marks = bytearray(count)
    for position in positions:
        marks[position] = 1
    return marks


class DataRuns:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._texts: dict[str, Callable[[], Corpus]] = {}
        self._splits: dict[int, StoredData] = {}
        self._dealt: Dealt = {}
        # Over all splits, by held-out part: its items, and those that are in its training part too.
        self._held_out: Counter[str] = Counter()
        self._shared: Counter[str] = Counter()
        corpora = study.corpora
        self._declared = {
            name: self._run(contents, corpora.sizes[name], partial(lambda name: corpora.read()[name], name))
            for name, contents in corpora.digests.items()
        }

    def _run(
        self,
        contents: Mapping[str, str],
        lines: int,
        text: Callable[[], Corpus],
        settings: Mapping[str, Any] | None = None,
    ) -> StageRun:
        outputs = {name: f"{name}.txt" for name in contents}
        run = StageRun("data", "text", 1, None, settings or {}, {}, outputs, contents, lines=lines)
        self._texts[run.key] = text
        return run

    def stored(self, corpus: Corpus, settings: Mapping[str, Any] | None = None) -> StageRun:
        return self._run(digests(corpus), size_of(corpus), lambda: corpus, settings)

    def text_of(self, run: StageRun) -> Corpus:
        return self._texts[run.key]()

    @cached_property
    def whole(self) -> StoredData:
        """With the training data as the test set that all held-out parts come from."""
        pool = _as_test_set(self._study.corpora.read()["train"]) if self._study.held_out else {}
        return StoredData(self._declared | {name: self.stored(corpus) for name, corpus in pool.items()})

    @cached_property
    def _groups(self) -> list[str]:
        corpora = self._study.corpora.read()
        if "groups" in corpora:
            return list(corpora["groups"]["group"])
        return [plain_sentence(line) or line for line in corpora["train"]["source"]]

    def _refusal(self, cell: Cell, settings: Split) -> InputError | None:
        if "train" not in self._declared:
            return self._study.document.error(("data", "train"), "is missing, and 'split' divides it.")
        if settings.dev and "dev" in self._declared:
            return self._study.error("split", cell, ("dev",), "makes dev data, which 'data' has. Keep one.")
        return None

    def _without_overlap(self, parts: Parts) -> Parts:
        """Groups that the study gives can part two lines with the same source. Its own groups never do."""
        corpora = self._study.corpora.read()
        if "groups" not in corpora or not (parts.dev or parts.test):
            return parts
        count, sources = size_of(corpora["train"]), corpora["train"]["source"]
        train, dev, test = (compress(sources, _marked(part, count)) for part in parts)
        apart, overlaps = find_overlap(train, {"the held-out dev data": dev, "the held-out test data": test})
        for overlap in overlaps:
            self._held_out[overlap.part] += overlap.items
            self._shared[overlap.part] += overlap.shared
        if not self._study.file.data.drop_overlap or all(apart):
            return parts
        if not any(apart):
            raise self._study.document.error(
                ("data", "drop_overlap"), "leaves a split no training pairs. Give equal sources one 'group'."
            )
        return parts._replace(train=list(compress(parts.train, apart)))

    def overlap_notes(self) -> list[str]:
        """What the report says of held-out items in the training data, once every split has been made."""
        study = self._study
        in_splits = [Overlap(part, self._shared[part], items) for part, items in self._held_out.items()]
        of_splits = overlap_note(study.document, in_splits, study.file.data.drop_overlap)
        return list(filter(None, [study.corpora.overlap_note, of_splits]))

    def of(self, cell: Cell) -> StoredData:
        settings = self._study.settings("split", cell, Split)
        if not settings.active():
            return self.whole
        if id(settings) not in self._splits:
            if refusal := self._refusal(cell, settings):
                raise refusal
            pool = self._study.corpora.read()["train"]
            count = size_of(pool)
            groups = self._groups if settings.folds or settings.test or settings.dev else [""] * count
            try:
                parts = split(settings, groups, pool.get("target", []), self._dealt)
            except Problem as problem:
                raise self._study.error("split", cell, problem.key, str(problem)) from None
            parts = self._without_overlap(parts)
            train, dev, test = (only(pool, _marked(part, count)) for part in parts)
            corpora: dict[str, Corpus] = {"train": train} | ({"dev": dev} if parts.dev else {})
            if parts.test:
                corpora |= _as_test_set(test) | {"items": {"id": [str(i + 1) for i in parts.test]}}
            self._splits[id(settings)] = StoredData(
                self._declared | {n: self.stored(c) for n, c in corpora.items()}
            )
        return self._splits[id(settings)]
