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
from ..text import read_lines

Key = tuple[str | int, ...]
_MAX_VALUES = 200_000  # aliases can make a small file expand without bound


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

    def _convert(self, node: yaml.Node, key: Key) -> Any:
        if len(self.lines) > _MAX_VALUES or len(key) > 30:
            raise self.error(key[:3], "expands without end. Remove the alias that refers to itself.")
        if isinstance(node, yaml.ScalarNode):
            if node.style:
                return node.value
            return None if node.tag.endswith(":null") else Plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*key, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self._convert(item, (*key, i)) for i, item in enumerate(node.value)]
        return {name: self._convert(item, (*key, name)) for name, item in self._entries(node, key).items()}

    def _entries(self, node: yaml.Node, key: Key, depth: int = 0) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode) or depth > 30:
            raise self.error(key, "'<<' takes an alias of another mapping.")
        merged: dict[str, yaml.Node] = {}
        own: dict[str, yaml.Node] = {}
        for name, item in node.value:
            if name.tag.endswith(":merge"):
                for other in reversed(item.value) if isinstance(item, yaml.SequenceNode) else [item]:
                    merged |= self._entries(other, key, depth + 1)
                continue
            if not isinstance(name, yaml.ScalarNode):
                raise self.error(key, "has a key that is not text. Put text with braces in quotes.")
            self.lines[(*key, name.value)] = name.start_mark.line + 1
            if name.value in own:
                raise self.error((*key, name.value), "is given twice. Keep one of them.")
            own[name.value] = item
        return merged | own


def study_file(named: str | os.PathLike[str]) -> Path:
    path = Path(named, "study.yaml") if os.path.isdir(named) else Path(named)
    if not path.is_file():
        raise InputError(f"There is no study file {path}. Name one, or write one with 'runspread init DIR'.")
    return path


def read_document(path: Path) -> YamlFile:
    document = YamlFile(path)
    lines = read_lines(path)
    if sum(line.count(",") + 1 for line in lines) > _MAX_VALUES:  # before a minute is spent on parsing it
        raise InputError(
            f"{path}: has more than {_MAX_VALUES:,} values. Divide the study, or list fewer levels."
        )
    try:
        node = yaml.compose("\n".join(lines) + "\n", Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        begun = f" in what begins on line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(
            f"{path}{where}: this is not valid YAML ({error.problem}{begun}). Indent with spaces, close "
            "every bracket, and put text with ': ', '#' or braces in quotes."
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid YAML ({error}). Save it as plain text.") from None
    document.value = None if node is None else document._convert(node, ())
    return document
