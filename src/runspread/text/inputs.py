"""The texts that `score` and `explain` are given, as paths, lists of lines or a test set's name."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError, WarningKind, warn
from .ids import Records, in_order_of, refuse_other_order, refuse_unsorted, share_ids
from .languages import Languages
from .lines import StrPath, check_aligned, check_line_lengths, count, describe, read_lines, read_references
from .wrapped import field_of, unwrapped, with_field

Text = StrPath | Sequence[str]
Texts = Text | Sequence[Text] | Mapping[str, Text]

_FILE_NAME = re.compile(r"\S*(?:\w/\w\S*|\w\.[a-zA-Z]\w{1,5}|\w\.[a-zA-Z]+\.\d+)")


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


@dataclass(frozen=True)
class NamedText:
    label: str  # as typed
    content: Any

    @property
    def name(self) -> str:
        return describe(self.label)

    @property
    def has_field(self) -> bool:
        return _is_path(self.content) and with_field(os.fspath(self.content))[1] is not None

    def output_records(self, references: list[list[str]]) -> Records:
        if _is_path(self.content) and not self.has_field:
            return unwrapped(self.read(), self.name, references[0] if references else [])
        return self.records()

    def as_output(self, references: list[list[str]], items: Records | None = None) -> list[str]:
        """Its text, in the order of a test set's `items` where both have ids."""
        records = self.output_records(references)
        return (in_order_of(items, records) if items else records).lines

    def records(self) -> Records:
        if self.has_field:
            file, key = with_field(os.fspath(self.content))
            return field_of(read_lines(file), file, key)
        return Records(self.name, self.read())

    def read(self) -> list[str]:
        if _is_path(self.content):
            return self.records().lines if self.has_field else read_lines(self.content)
        if not isinstance(self.content, Iterable) or isinstance(self.content, bytes):
            raise InputError(f"{self.name} must be a path or a list of lines, not {self.content!r}.")
        lines = list(self.content)
        for number, line in enumerate(lines, 1):
            if not isinstance(line, str):
                raise InputError(f"{self.name}, line {number}: {line!r} is not text. Give '' for no text.")
        check_line_lengths(lines, self.name)
        return lines


def one_text(text: Text, label: str) -> NamedText:
    return NamedText(os.fspath(text) if isinstance(text, str | os.PathLike) else label, text)


def _are_lines(items: list[Any]) -> bool:
    """A flat list of strings is the lines of one text, unless one is a file or all look like file names."""
    if not all(isinstance(item, str) for item in items) or items == ["-"]:
        return False
    if any(os.path.isfile(with_field(item)[0]) for item in items) or all(
        item.startswith("/dev/") for item in items
    ):
        return False
    return not all(len(item) < 4096 and _FILE_NAME.fullmatch(item) for item in items)


class TypedPath(os.PathLike[str]):
    """A path from the command line. Unlike a string it is never a line; unlike Path it keeps its spelling."""

    def __init__(self, typed: str) -> None:
        self._typed = typed

    def __fspath__(self) -> str:
        return self._typed


def several_texts(texts: Texts, noun: str) -> list[NamedText]:
    if isinstance(texts, Mapping):
        return [NamedText(str(label), text) for label, text in texts.items()]
    items: list[Any] = list(texts) if isinstance(texts, Iterable) and not _is_path(texts) else [texts]
    if items and _are_lines(items):
        return [NamedText(noun, items)]
    items = [os.fspath(item) if isinstance(item, TypedPath) else item for item in items]
    return [one_text(item, f"{noun} {number}") for number, item in enumerate(items, 1)]


@dataclass(frozen=True)
class EvaluationSet:
    """A source and references, all of one length."""

    source_name: str
    sources: list[str] | None
    reference_names: list[str]
    references: list[list[str]]
    languages: Languages | None = None
    labels: dict[str, list[str]] = field(default_factory=dict)
    """Each line's document and domain."""
    items: Records | None = None
    """The references or the source, if one of them has ids."""
    _unjoined: list[Records] = field(default_factory=list, repr=False, compare=False)
    """The first output whose ids the test set does not have."""

    @property
    def language(self) -> str | None:
        return self.languages and self.languages.target

    @property
    def anchor(self) -> Records:
        """The text whose order an output is to have."""
        ids = self.items.ids if self.items else {}
        if self.references:
            return Records(
                self.items.name if self.items else self.reference_names[0], self.references[0], ids
            )
        return Records(self.source_name, self.sources or [], ids)

    def in_order(self, output: Records) -> list[str]:
        """Joined by id where that can be done, and refused where its ids show that it should be."""
        if share_ids(self.anchor, output):
            return in_order_of(self.anchor, output).lines
        if output.ids and self.anchor.lines:
            refuse_unsorted(self.anchor, output)
            if not self._unjoined:
                self._unjoined.append(output)
            refuse_other_order(self._unjoined[0], output)
        return output.lines

    def read_output(self, output: NamedText) -> list[str]:
        """Its lines, one for each segment. Surplus empty lines at the end go, if no other line is empty."""
        lines = self.in_order(output.output_records(self.references))
        size = len(self.references[0] if self.references else self.sources or lines)
        if size < len(lines) and all(map(str.strip, lines[:size])) and not "".join(lines[size:]).strip():
            surplus = count(len(lines) - size, "empty line")
            warn(f"{output.name}: ignored {surplus} at the end.", WarningKind.REMARK)
            lines = lines[:size]
        self.check_aligned(output.name, lines)
        return lines

    def check_aligned(self, name: str, lines: Sequence[str]) -> None:
        if self.references:
            try:
                check_aligned(name, lines, self.reference_names[0], self.references[0])
            except InputError as error:
                if len(lines) == len(self.references) > 1:
                    raise InputError(
                        f"{error} The references may be transposed: each file, column or list is one "
                        "reference for all segments."
                    ) from None
                raise
        elif self.sources is not None:
            check_aligned(name, lines, self.source_name, self.sources)
        if not lines:
            raise InputError(f"{name} is empty. It needs one line for each segment.")


def _read_references(texts: list[NamedText]) -> list[Records]:
    """Those with ids are in the order of the first such."""
    if all(_is_path(text.content) and not text.has_field for text in texts):
        names, columns = [text.name for text in texts], read_references([text.content for text in texts])
        if len(columns) > len(texts):
            names = [f"{names[0]} (column {i + 1})" for i in range(len(columns))]
        return list(map(Records, names, columns))
    references = [replace(text.records(), name=text.name) for text in texts]
    anchor = next((records for records in references if records.ids), references[0])
    references = [in_order_of(anchor, records) for records in references]
    for records in references:
        check_aligned(records.name, records.lines, references[0].name, references[0].lines)
    return references


def _named(test_set: str) -> EvaluationSet:
    from .named_sets import find, local, read_labels

    named = find(test_set)
    source, *paths = map(local, (named.source, *named.references))
    if named.languages:  # a tab in these is part of the text
        read = [Records(str(path), read_lines(path)) for path in paths]
    else:
        read = _read_references(several_texts(paths, "reference"))
    names, references = [records.name for records in read], [records.lines for records in read]
    labels = read_labels(test_set, [read_lines(local(file)) for file in named.labels])
    return EvaluationSet(str(source), read_lines(source), names, references, named.languages, labels)


def read_evaluation_set(
    source: Text | None, references: Texts | None, test_set: str | None, outputs: Sequence[NamedText] = ()
) -> EvaluationSet:
    if test_set is not None:
        if source is not None or references is not None:
            raise InputError("--test-set stands for --source and --references. Give it or them, not both.")
        return _named(test_set)
    given_source = [] if source is None else [one_text(source, "the source")]
    given_references = [] if references is None else several_texts(references, "reference")
    everything = [*outputs, *given_source, *given_references]
    if sum(_is_path(text.content) and text.content == "-" for text in everything) > 1:
        raise InputError("Standard input (-) can be read only once. Give the other texts as files.")
    read = _read_references(given_references)
    names, texts = [records.name for records in read], [records.lines for records in read]
    items = next((records for records in read if records.ids), None)
    if not given_source:
        return EvaluationSet("", None, names, texts, items=items)
    sources = given_source[0].records()
    if items:
        sources = in_order_of(items, sources)
    elif sources.ids:
        items = sources
    evaluation_set = EvaluationSet(given_source[0].name, sources.lines, names, texts, items=items)
    evaluation_set.check_aligned(evaluation_set.source_name, sources.lines)
    return evaluation_set
