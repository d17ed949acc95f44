"""A YAML file read with the line of every key, and with no guessing at types.

YAML reads `3.10` as 3.1, `1e-3` as text and `no` as false. Here every scalar stays the text that was
typed, and takes its type from the setting that it is given to.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..text.lines import read_lines

Key = tuple[str | int, ...]
_Entries = dict[str, tuple[yaml.Node, yaml.Node]]  # a mapping's key and value, by the key's text

_MAX_BYTES = 4 * 2**20
_MAX_VALUES = 200_000
_MAX_DEPTH = 30


class Plain(str):
    """A scalar typed without quotes, which may therefore be a number or a truth value."""


def dotted(key: Sequence[str | int]) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


@dataclass
class YamlFile:
    path: Path
    value: Any = None
    lines: dict[Key, int] = field(default_factory=dict)

    def place(self, key: Key) -> str:
        known = next((key[:n] for n in range(len(key), 0, -1) if key[:n] in self.lines), None)
        line = f", line {self.lines[known]}" if known else ""
        return f"{self.path}{line}: {dotted(key)}" if key else str(self.path)

    def error(self, key: Key, message: str) -> InputError:
        return InputError(f"{self.place(key)}: {message}")


class _Loader(yaml.SafeLoader):
    """Stops at the limits while it parses, which takes the longer the deeper the brackets are."""

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self._path, self._depth, self._nodes = path, 0, 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._depth += 1
        self._nodes += 1
        if self._depth > _MAX_DEPTH:
            raise InputError(
                f"{self._path}, line {self.line + 1}: nested more than {_MAX_DEPTH} levels deep. Close the "
                "brackets, or put text that has them in quotes."
            )
        if self._nodes > _MAX_VALUES:
            raise _too_many_values(self._path)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _too_many_values(path: Path) -> InputError:
    return InputError(
        f"{path}: has more than {_MAX_VALUES:,} values. Divide the study, or list fewer levels."
    )


class _Expansion:
    """Turns nodes into values. Aliases and merges can make a small file expand without bound."""

    def __init__(self, document: YamlFile) -> None:
        self._document = document
        self._merged: dict[yaml.Node, _Entries] = {}
        self._values = self._characters = 0

    def _count(self, key: Key, values: int, characters: int = 0) -> None:
        self._values += values
        self._characters += characters
        if len(key) > _MAX_DEPTH:
            raise self._document.error(
                key[:3], "expands without end. Remove the alias that refers to itself."
            )
        if self._values > 2 * _MAX_VALUES or self._characters > 4 * _MAX_BYTES:
            raise self._document.error(
                key[:3], "its aliases expand to far more than a study holds. Use fewer."
            )

    def value(self, node: yaml.Node, key: Key) -> Any:
        lines = self._document.lines
        if isinstance(node, yaml.ScalarNode):
            self._count(key, 1, len(node.value))
            if node.style:
                return node.value
            return None if node.tag.endswith(":null") else Plain(node.value)
        self._count(key, 1)
        if isinstance(node, yaml.SequenceNode):
            lines.update({(*key, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self.value(item, (*key, i)) for i, item in enumerate(node.value)]
        entries = self._entries(node, key)
        lines.update({(*key, text): name.start_mark.line + 1 for text, (name, _) in entries.items()})
        return {text: self.value(item, (*key, text)) for text, (_, item) in entries.items()}

    def _entries(self, node: yaml.Node, key: Key, depth: int = 0) -> _Entries:
        if node in self._merged:
            return self._merged[node]
        document = self._document
        if not isinstance(node, yaml.MappingNode) or depth > _MAX_DEPTH:
            raise document.error(key, "'<<' takes an alias of another mapping.")
        inherited: _Entries = {}
        stated: _Entries = {}
        for name, item in node.value:
            if name.tag.endswith(":merge"):
                for other in reversed(item.value) if isinstance(item, yaml.SequenceNode) else [item]:
                    entries = self._entries(other, key, depth + 1)
                    self._count(key, len(entries))
                    inherited |= entries
                continue
            if not isinstance(name, yaml.ScalarNode):
                raise document.error(key, "has a key that is not text. Put text with braces in quotes.")
            if name.value in stated:
                document.lines[(*key, name.value)] = name.start_mark.line + 1
                raise document.error((*key, name.value), "is given twice. Keep one of them.")
            stated[name.value] = name, item
        self._merged[node] = inherited | stated
        return self._merged[node]


def study_file(named: str | os.PathLike[str]) -> Path:
    path = Path(named, "study.yaml") if os.path.isdir(named) else Path(named)
    if not path.is_file():
        raise InputError(f"There is no study file {path}. Name one, or write one with 'runspread init DIR'.")
    return path


def read_document(path: Path) -> YamlFile:
    document = YamlFile(path)
    lines = read_lines(path, _MAX_BYTES)
    if sum(line.count(",") + 1 for line in lines) > _MAX_VALUES:  # before seconds are spent on parsing it
        raise _too_many_values(path)
    try:
        node = _Loader("\n".join(lines) + "\n", path).get_single_node()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        begun = f" in what begins on line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{path}{where}: this is not valid YAML ({error.problem}{begun}). Indent with spaces, close "
            "every bracket, and put text with ': ', '#' or braces in quotes."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: this is not valid YAML ({error}). Save it as plain text.") from None
    document.value = None if node is None else _Expansion(document).value(node, ())
    return document
