"""A study's data: found, checked, and known by the digest of its text."""

import contextlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...errors import InputError, warn
from ...store.suspects import OVERLAP_ADVICE
from ...text import catalogue, named_sets
from ...text.ids import Records, in_order_of
from ...text.inputs import EvaluationSet
from ...text.languages import Languages, needs_more_letters, unspaced
from ...text.lines import check_aligned, read_lines, read_references
from ...text.wrapped import field_of, with_field
from ..waits import foretell
from ..yaml_file import Key, YamlFile
from . import schema
from .declared import cache_entry, remember
from .lines import Column, Corpus, between, digests, joined, lines_of, only, size_of
from .overlap import Overlap, find_overlap, overlap_note

CATALOGUE = "catalogue:"
_CACHE_FORMAT = 5
_BYTES_A_SECOND = 40e6


def _sample(lines: Column) -> list[str]:
    return list(islice(lines, 0, None, max(1, len(lines) // 200)))


def _in_catalogue(file: str | Path) -> str | Path:
    return file if isinstance(file, Path) else CATALOGUE + file


@dataclass(frozen=True)
class _DataFile:
    path: Path
    field: str | None = None

    def __str__(self) -> str:
        return f"{self.path}#{self.field}" if self.field else str(self.path)

    def records(self) -> Records:
        """Of a text that is a field."""
        assert self.field
        records = field_of(read_lines(self.path, max_bytes=None), str(self.path), self.field)
        breaks = "[\r\n]+" if "+" in self.field else "[\r\n\t]+"
        return replace(records, lines=[re.sub(breaks, " ", text) for text in records.lines])

    def read(self) -> Column:
        return self.records().lines if self.field else lines_of(self.path)


class _Joining:
    """Reads the texts of one part. Those with ids come in the order of the first such."""

    def __init__(self) -> None:
        self.items: Records | None = None

    def read(self, text: _DataFile) -> Column:
        if not text.field:
            return text.read()
        records = text.records()
        if self.items:
            return in_order_of(self.items, records).lines
        if records.ids:
            self.items = records
        return records.lines


@dataclass(frozen=True)
class _Part:
    key: Key
    others_key: str
    source: _DataFile
    others: tuple[_DataFile, ...]
    lines: str | None
    languages: Languages | None
    labels: tuple[_DataFile, ...]  # of a test set, its documents; of training pairs, their groups
    tabs_are_text: bool  # else one file may hold several references


class Corpora:
    """The corpora are `train`, `dev`, and for each test set `source:NAME`, `references:NAME` and, if it has
    documents, `labels:NAME`. `groups` has the group of each training pair."""

    def __init__(self, document: YamlFile, data: schema.Data, stated: Languages | None) -> None:
        self._document, self._drop_overlap, self._stated = document, data.drop_overlap, stated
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
        named = (part.languages for part in (*self._train, *self._dev, *self._tests.values()))
        self.languages = stated or next(filter(None, named), Languages("en", "en"))
        self._check_pairs()
        self.unspaced: list[tuple[str, str]] = []  # each corpus and role in a script without spaces
        self.beyond_ascii: list[tuple[str, str]] = []  # and each that has many letters beyond a to z
        self._read: dict[str, Corpus] | None = None
        self._overlaps: list[Overlap] = []
        self.sizes: dict[str, int] = {}  # each corpus's number of lines
        self.digests = self._digests()
        self.overlap_note = overlap_note(document, self._overlaps, data.drop_overlap)
        if self.overlap_note and data.drop_overlap is None:
            warn(f"{document.place(('data', 'train'))}: {self.overlap_note} {OVERLAP_ADVICE}")

    def languages_of(self, test_set: str) -> Languages:
        part = self._tests.get(test_set)
        return (part and part.languages) or self.languages

    def _check_pairs(self) -> None:
        for part in (*self._train, *self._dev):
            if part.languages and str(part.languages) != str(self.languages):
                raise self._document.error(
                    part.key,
                    f"is {part.languages}, but the study trains {self.languages}. Set 'language' to "
                    f"{{source: {part.languages.source}, target: {part.languages.target}}}, or name "
                    "another set.",
                )

    def _text(self, key: Key, name: str | Path) -> _DataFile:
        if isinstance(name, Path):
            return _DataFile(name)
        file, field = (name, None) if (self._document.path.parent / name).is_file() else with_field(name)
        return _DataFile(self._file(key, file), field)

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
            ) from FileNotFoundError(path)
        return path

    def _find_all(
        self, split: str, entries: Sequence[schema.Pairs | schema.TestSet], others: str
    ) -> list[_Part]:
        parts, grouping = [], "group" if others == "target" else "documents"
        for number, entry in enumerate(entries):
            listed = ("data", split, number) in self._document.lines
            key: Key = ("data", split, number) if listed else ("data", split)
            source: str | Path = entry.source or ""
            names = getattr(entry, others)
            own = getattr(entry, "language", None)
            languages, labels = own and own.pair, list(filter(None, [getattr(entry, grouping)]))
            tabs_are_text = others == "target" and not entry.set
            if entry.set:
                try:
                    named = named_sets.find(entry.set, languages or self._stated)
                except InputError as error:
                    raise self._document.error(key, str(error)) from None
                if named.languages and languages and str(named.languages) != str(languages):
                    raise self._document.error((*key, "language"), f"is not that of {entry.set}. Remove it.")
                if named.languages and str(named.languages) != str(self._stated):
                    languages = languages or named.languages
                tabs_are_text = bool(named.languages)
                source, names = _in_catalogue(named.source), list(map(_in_catalogue, named.references))
                if not labels and grouping == "documents":
                    labels = list(map(_in_catalogue, named.labels))
            source_file = self._text((*key, "source"), source)
            files = tuple(self._text((*key, others), name) for name in names)
            labelled = tuple(self._text((*key, grouping), name) for name in labels)
            kind = "set" if entry.set else others
            parts.append(
                _Part(key, kind, source_file, files, entry.lines, languages, labelled, tabs_are_text)
            )
        return parts

    def evaluation_set(self, test_set: str) -> EvaluationSet:
        """One test set, for which no other data is read."""
        part, joining = self._tests[test_set], _Joining()
        sources, *references = map(list, self._columns(part, joining))
        names = list(map(str, part.others))
        if len(references) > len(names):
            names = [f"{names[0]} (column {i + 1})" for i in range(len(references))]
        start = int((part.lines or "1-").partition("-")[0]) - 1
        items = joining.items and joining.items.taken(range(start, start + len(sources)))
        return EvaluationSet(str(part.source), sources, names, references, items=items)

    def _columns(self, part: _Part, joining: _Joining) -> list[Column]:
        """The source, then each target or reference."""
        key = (*part.key, "source")
        try:
            columns = [joining.read(part.source)]
            key = (*part.key, part.others_key)
            if part.tabs_are_text or len(part.others) != 1 or part.others[0].field:
                columns += [joining.read(text) for text in part.others]
            else:
                columns += read_references([part.others[0].path])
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
        return [between(lines, int(first) - 1, int(last or count)) for lines in columns]

    def _labels(self, part: _Part, key: str = "documents") -> Corpus:
        try:
            labels = named_sets.read_labels(str(part.labels[-1]), [list(text.read()) for text in part.labels])
            if len(documents := labels.get("document", [])) != len(source := part.source.read()):
                check_aligned(str(part.labels[-1]), documents, str(part.source), list(source))
        except InputError as error:
            raise self._document.error((*part.key, key), str(error)) from None
        first, _, last = (part.lines or "1-").partition("-")
        return {role: lines[int(first) - 1 : int(last) if last else None] for role, lines in labels.items()}

    def _pairs(self, parts: Sequence[_Part]) -> dict[str, Column]:
        """Or plain text, if no part has a target."""
        pairs: dict[str, list[Column]] = {"source": []}
        if any(part.others for part in parts):
            pairs["target"] = []
        for part in parts:
            if "target" in pairs and not part.others:
                raise self._document.error(
                    (*part.key, "target"), "is missing, though other parts have one. Add it."
                )
            if not part.labels and any(other.labels for other in parts):
                raise self._document.error(
                    (*part.key, "group"), "is missing, though other parts have one. Add it."
                )
            source, *targets = self._columns(part, _Joining())
            if part.labels:
                pairs.setdefault("group", []).extend(
                    [self._labels(part, "group")["document"]] * max(len(targets), 1)
                )
            pairs["source"] += [source] * max(len(targets), 1)
            for target in targets:
                pairs["target"].append(target)
        return {role: joined(columns) for role, columns in pairs.items()}

    def _without_overlap(self, train: dict[str, Column], others: dict[str, Corpus]) -> dict[str, Column]:
        held_out = {f"the test set '{name}'": others[f"source:{name}"]["source"] for name in self._tests}
        if "dev" in others:
            held_out = {"the dev data": others["dev"]["source"]} | held_out
        apart, self._overlaps = find_overlap(train["source"], held_out)
        if not self._drop_overlap or all(apart):
            return train
        if not any(apart):
            raise self._document.error(
                ("data", "drop_overlap"), "leaves no training pairs. Train on text apart from dev and test."
            )
        return only(train, apart)

    def read(self) -> dict[str, Corpus]:
        if self._read is None:
            corpora: dict[str, Corpus] = {}
            if self._dev:
                corpora["dev"] = {role: x for role, x in self._pairs(self._dev).items() if role != "group"}
            for name, part in self._tests.items():
                source, *references = self._columns(part, _Joining())
                corpora[f"source:{name}"] = {"source": source}
                if references:
                    corpora[f"references:{name}"] = {f"reference{n}": x for n, x in enumerate(references, 1)}
                if part.labels:
                    corpora[f"labels:{name}"] = self._labels(part)
            if self._train:
                corpora["train"] = train = self._without_overlap(self._pairs(self._train), corpora)
                if groups := train.pop("group", None):
                    corpora["groups"] = {"group": groups}
            self._read = corpora
        return self._read

    def _digests(self) -> dict[str, dict[str, str]]:
        parts = [*self._train, *self._dev, *self._tests.values()]
        paths = [text.path for part in parts for text in (part.source, *part.others, *part.labels)]
        entry = cache_entry(paths, _CACHE_FORMAT, repr(parts), self.test_sets, bool(self._drop_overlap))
        if entry:
            with contextlib.suppress(OSError, ValueError):
                found, self.sizes, overlaps, without_spaces, beyond_ascii = json.loads(entry.read_text())
                self._overlaps = [Overlap(*overlap) for overlap in overlaps]
                self.unspaced = [(name, role) for name, role in without_spaces]
                self.beyond_ascii = [(name, role) for name, role in beyond_ascii]
                return found
        size = sum(path.stat().st_size for path in paths)
        foretell(f"Reading {size / 1e6:,.0f} MB of data, which is done once,", size / _BYTES_A_SECOND)
        found = {name: digests(corpus) for name, corpus in self.read().items()}
        samples = {
            (name, role): _sample(x) for name, corpus in self.read().items() for role, x in corpus.items()
        }
        self.unspaced = [text for text, sample in samples.items() if unspaced(sample)]
        self.beyond_ascii = [text for text, sample in samples.items() if needs_more_letters(sample)]
        self.sizes = {name: size_of(corpus) for name, corpus in self.read().items()}
        remember(entry, json.dumps([found, self.sizes, self._overlaps, self.unspaced, self.beyond_ascii]))
        return found
