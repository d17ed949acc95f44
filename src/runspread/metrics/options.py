"""The options of a metric, and their text in ``NAME:option=value,option=value``."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, suggest

_SPELLINGS = {
    "tokenizer": "tokeniser",
    "tokenize": "tokeniser",
    "tokenise": "tokeniser",
    "tok": "tokeniser",
    "normalize": "normalise",
    "lang": "language",
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# A file's name may hold the separator, or a space that a shell would cut at.
_ESCAPES = {"%": "%25", ",": "%2C", " ": "%20"}


@dataclass(frozen=True)
class Option:
    default: Any
    read: Callable[[str], Any]  # raises ValueError, whose message is the fix
    search: tuple[Any, ...] = ()  # the values that `explain` tries
    always_shown: bool = True  # otherwise a signature names it only away from its default


def flag(default: bool, *, searched: bool = True, always_shown: bool = True) -> Option:
    def read(text: str) -> bool:
        if text.lower() not in _TRUTH:
            raise ValueError("Write true or false.")
        return _TRUTH[text.lower()]

    return Option(default, read, (False, True) if searched else (), always_shown)


def choice(
    default: str, *values: str, search: tuple[str, ...] | None = None, always_shown: bool = True
) -> Option:
    known = tuple(dict.fromkeys((default, *values)))

    def read(text: str) -> str:
        if text.lower() not in known:
            raise ValueError(suggest(text, known))
        return text.lower()

    return Option(default, read, known if search is None else search, always_shown)


def integer(default: int, low: int, high: int, search: tuple[int, ...] = ()) -> Option:
    def read(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text) or not low <= int(text) <= high:
            raise ValueError(f"Write a whole number from {low} to {high}.")
        return int(text)

    return Option(default, read, search)


def pattern(default: str, expression: str, fix: str, search: tuple[str, ...] = ()) -> Option:
    def read(text: str) -> str:
        if not re.fullmatch(expression, text):
            raise ValueError(fix)
        return text

    return Option(default, read, search, always_shown=False)


def read_steps(text: str) -> tuple[str, ...]:
    if text == "none":
        return ()
    from ..text.steps import STEPS

    steps = tuple(text.split("+"))
    for step in steps:
        if step not in STEPS:
            raise ValueError(suggest(step, STEPS))
    return steps


def format_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return "+".join(value) or "none"
    return str(value)


def join_spec(name: str, values: Mapping[str, object]) -> str:
    escapes = str.maketrans(_ESCAPES)
    items = ",".join(f"{key}={format_value(value).translate(escapes)}" for key, value in values.items())
    return f"{name}:{items}" if items else name


def _spelling(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name, and each option's text."""
    if not isinstance(spec, str):
        raise InputError(f"A metric is text such as 'bleu:lowercase=true', not {spec!r}.")
    name, _, rest = spec.partition(":")
    given: dict[str, str] = {}
    for item in filter(str.strip, rest.split(",")):
        key, _, value = item.partition("=")
        key = _SPELLINGS.get(_spelling(key), _spelling(key))
        if not key or not value.strip():
            raise InputError(f"Metric '{spec}': '{item}' is not of the form option=value.")
        if key in given:
            raise InputError(f"Metric '{spec}' sets '{key}' twice. Keep one.")
        given[key] = value.strip()
        for character, escape in reversed(_ESCAPES.items()):
            given[key] = given[key].replace(escape, character)
    return _spelling(name), given
