"""A study's data: found, checked, and known by the digest of its text."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import catalogue
from ...errors import InputError, warn
from ...text import read_lines, read_references
from ..yaml_file import Key, YamlFile
from . import schema
from .declared import cache_entry, remember

CATALOGUE = "catalogue:"
Corpus = dict[str, list[str]]  # lines by role: source, target, reference1, ...
_CACHE_FORMAT = 1


def encode(lines: Iterable[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode("utf-8")


def digests(corpus: Corpus) -> dict[str, str]:
    """Of the text, so that saving a file again with other line ends or a byte-order mark changes nothing."""
    return {role: hashlib.sha256(encode(lines)).hexdigest() for role, lines in corpus.items()}


def _sentence(line: str) -> str:
    """Two sources are the same sentence if they differ in case, spacing and punctuation alone."""
    return re.sub(r"-[lr][rsc]b-|\W+", "", line.casefold())


@dataclass(frozen=True)
class _Part:
    key: Key
    others_key: str
    source: Path
    others: tuple[Path, ...]
    lines: str | None


class Corpora:
    """The corpora are `train`, `dev`, and `source:NAME` and `references:NAME` for each test set."""

    def __init__(self, document: YamlFile, data: schema.Data) -> None:
        self._document, self._drop_overlap = document, data.drop_overlap
        self.credits: dict[str, str] = {}  # of public data: who made it, and its licence
        self._train = self._find_all("train", data.train, "target")
        self._dev = self._find_all("dev", data.dev, "target")
        self._tests: dict[str, _Part] = {}
        for entry, part in zip(data.test, self._find_all("test", data.test, "references"), strict=True):
            name = entry.name or entry.set or "test"
            if name in self._tests:
                raise document.error(part.key, f"is a second test set named '{name}'. Give it a 'name'.")
            self._tests[name] = part
        self.test_sets = tuple(self._tests)
        self._read: dict[str, Corpus] | None = None
        self._warnings: list[str] = []
        self.digests = self._digests()
        for message in self._warnings:
            warn(message)

    def _file(self, key: Key, name: str) -> Path:
        if name.startswith(CATALOGUE):
            try:
                entry = catalogue.entry(name.removeprefix(CATALOGUE))
                self.credits[entry.credit] = entry.licence
                return catalogue.fetch(name.removeprefix(CATALOGUE))
            except InputError as error:
                raise self._document.error(key, str(error)) from None
        path = self._document.path.parent / Path(name).expanduser()
        if not os.path.isfile(path):
            raise self._document.error(
                key, f"there is no file {path}. Correct the path, which counts from the study file's folder."
            )
        return path

    def _find_all(
        self, split: str, entries: Sequence[schema.Pairs | schema.TestSet], others: str
    ) -> list[_Part]:
        parts = []
        for number, entry in enumerate(entries):
            listed = ("data", split, number) in self._document.lines
            key: Key = ("data", split, number) if listed else ("data", split)
            source, names = entry.source or "", getattr(entry, others)
            if entry.set:
                try:
                    named = catalogue.test_set(entry.set)
                except InputError as error:
                    raise self._document.error(key, str(error)) from None
                source, names = CATALOGUE + named.source, [CATALOGUE + name for name in named.references]
            source_file = self._file((*key, "source"), source)
            files = tuple(self._file((*key, others), name) for name in names)
            parts.append(_Part(key, others if not entry.set else "set", source_file, files, entry.lines))
        return parts

    def _columns(self, part: _Part) -> list[list[str]]:
        """The source, then each target or reference."""
        key = (*part.key, "source")
        try:
            columns = [read_lines(part.source, max_bytes=None)]
            key = (*part.key, part.others_key)
            if part.others_key == "target" or len(part.others) != 1:
                columns += [read_lines(path, max_bytes=None) for path in part.others]
            else:
                columns += read_references(part.others)
        except InputError as error:
            raise self._document.error(key, str(error)) from None
        count = len(columns[0])
        for path, lines in zip(part.others, columns[1:], strict=False):
            if len(lines) != count:
                raise self._document.error(
                    key,
                    f"{path} has {len(lines)} lines, but {part.source} has {count}. "
                    "They must match line for line: restore the missing lines, or name the right file.",
                )
        if not any(line.strip() for line in columns[0]):
            raise self._document.error(
                (*part.key, "source"), f"{part.source} has no text. Name another file."
            )
        first, _, last = (part.lines or "1-").partition("-")
        if not int(first) <= int(last or count) <= count:
            raise self._document.error(
                (*part.key, "lines"), f"{part.source} has {count} lines. Give a range within 1-{count}."
            )
        return [lines[int(first) - 1 : int(last or count)] for lines in columns]

    def _pairs(self, parts: Sequence[_Part]) -> Corpus:
        """Or plain text, if no part has a target."""
        pairs: Corpus = {"source": [], "target": []} if any(part.others for part in parts) else {"source": []}
        for part in parts:
            if "target" in pairs and not part.others:
                raise self._document.error(
                    (*part.key, "target"), "is missing, though other parts have one. Add it."
                )
            source, *targets = self._columns(part)
            pairs["source"] += source * max(len(targets), 1)
            for target in targets:
                pairs["target"] += target
        return pairs

    def _without_overlap(self, train: Corpus, held_out: Iterable[str]) -> Corpus:
        unseen = {_sentence(line) for line in held_out} - {""}
        keep = [_sentence(line) not in unseen for line in train["source"]]
        if self._drop_overlap:
            if not any(keep):
                raise self._document.error(
                    ("data", "drop_overlap"),
                    "leaves no training pairs. Train on text apart from dev and test.",
                )
            return {
                role: [x for x, kept in zip(lines, keep, strict=True) if kept]
                for role, lines in train.items()
            }
        if not all(keep):
            self._warnings.append(
                f"{self._document.place(('data', 'train'))}: {keep.count(False)} of {len(keep)} "
                "training pairs "
                "have a source that is also in the dev or test data. 'drop_overlap: true' "
                "under 'data' leaves "
                "them out."
            )
        return train

    def read(self) -> dict[str, Corpus]:
        if self._read is None:
            corpora = {"dev": self._pairs(self._dev)} if self._dev else {}
            for name, part in self._tests.items():
                source, *references = self._columns(part)
                corpora[f"source:{name}"] = {"source": source}
                if references:
                    corpora[f"references:{name}"] = {f"reference{n}": x for n, x in enumerate(references, 1)}
            if self._train:
                held_out = [line for corpus in corpora.values() for line in corpus.get("source", [])]
                corpora["train"] = self._without_overlap(self._pairs(self._train), held_out)
            self._read = corpora
        return self._read

    def _digests(self) -> dict[str, dict[str, str]]:
        parts = [*self._train, *self._dev, *self._tests.values()]
        paths = [path for part in parts for path in (part.source, *part.others)]
        entry = cache_entry(paths, _CACHE_FORMAT, repr(parts), self.test_sets, self._drop_overlap)
        if entry:
            with contextlib.suppress(OSError, ValueError):
                found, self._warnings = json.loads(entry.read_text())
                return found
        found = {name: digests(corpus) for name, corpus in self.read().items()}
        remember(entry, json.dumps([found, self._warnings]))
        return found
