"""The texts that `score` and `explain` are given, as paths, lists of lines or a test set's name."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, warn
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

    def as_output(self, references: list[list[str]]) -> list[str]:
        if _is_path(self.content) and not self.has_field:
            return unwrapped(self.read(), self.name, references[0] if references else [])
        return self.read()

    def read(self) -> list[str]:
        if _is_path(self.content):
            file, key = with_field(os.fspath(self.content))
            return field_of(read_lines(file), file, key) if key else read_lines(self.content)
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

    @property
    def language(self) -> str | None:
        return self.languages and self.languages.target

    def read_output(self, output: NamedText) -> list[str]:
        """Its lines, one for each segment. Surplus empty lines at the end go, if no other line is empty."""
        lines = output.as_output(self.references)
        size = len(self.references[0] if self.references else self.sources or lines)
        if size < len(lines) and all(map(str.strip, lines[:size])) and not "".join(lines[size:]).strip():
            warn(f"{output.name}: ignored {count(len(lines) - size, 'empty line')} at the end.")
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


def _read_references(texts: list[NamedText]) -> tuple[list[str], list[list[str]]]:
    names = [text.name for text in texts]
    if all(_is_path(text.content) and not text.has_field for text in texts):
        references = read_references([text.content for text in texts])
        if len(references) > len(texts):
            names = [f"{names[0]} (column {i + 1})" for i in range(len(references))]
        return names, references
    references = [text.read() for text in texts]
    for name, lines in zip(names, references, strict=True):
        check_aligned(name, lines, names[0], references[0])
    return names, references


def _named(test_set: str) -> EvaluationSet:
    from .named_sets import find, local, read_labels

    named = find(test_set)
    source, *paths = map(local, (named.source, *named.references))
    if named.languages:  # a tab in these is part of the text
        names, references = list(map(str, paths)), list(map(read_lines, paths))
    else:
        names, references = _read_references(several_texts(paths, "reference"))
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
    names, texts = _read_references(given_references)
    if not given_source:
        return EvaluationSet("", None, names, texts)
    found = EvaluationSet(given_source[0].name, given_source[0].read(), names, texts)
    found.check_aligned(found.source_name, found.sources or [])
    return found
