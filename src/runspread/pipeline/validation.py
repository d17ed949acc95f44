"""The base of every part of a study file, and pydantic's findings put as messages with a fix."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from ..errors import InputError, suggest
from .yaml_file import Key, Plain, YamlFile

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Problem(ValueError):
    """Raised by a check of a whole section, to name the key that should change."""

    def __init__(self, key: Key, message: str) -> None:
        super().__init__(message)
        self.key = key


class _OneOrMore:
    """Marks a list that may be written as its only item."""

    def __get_pydantic_json_schema__(self, core: Any, handler: Any) -> Any:
        schema = handler(core)
        return {"anyOf": [schema["items"], schema]}


OneOrMore = Annotated[list[T], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), _OneOrMore()]


def typed(value: Any) -> Any:
    """The value of a toolkit's own option, so that `1e-3` and `0.001` are one setting."""
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, dict):
        raise ValueError("takes a value or a list of values, not a mapping.")
    if not isinstance(value, Plain):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?[0-9]{1,30}", value):
        return int(value)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", value) and math.isfinite(
        float(value)
    ):
        return int(float(value)) if float(value).is_integer() and abs(float(value)) < 1e15 else float(value)
    return str(value)


def _sections_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [found for inner in get_args(annotation) for found in _sections_in(inner)]


def _keys_at(model: type[BaseModel], key: Key) -> list[str]:
    skip = False
    for part in key:
        fields = {info.alias or name: info for name, info in model.model_fields.items()}
        if not skip and part in fields and (inner := _sections_in(fields[part].annotation)):
            model, skip = inner[0], str(fields[part].annotation).startswith("dict")
        else:
            skip = False
    return [info.alias or name for name, info in model.model_fields.items()]


def _finding(model: type[BaseModel], found: Any) -> tuple[Key, str]:
    key: Key = tuple(part for part in found["loc"] if part != "[key]")
    cause = found.get("ctx", {}).get("error")
    if isinstance(cause, Problem):
        return (*key, *cause.key), str(cause)
    if cause is not None:
        return key, str(cause)
    if found["type"] == "extra_forbidden":
        return key, f"unknown key. {suggest(str(key[-1]), _keys_at(model, key[:-1]))}"
    if found["type"] == "missing":
        return key, f"is missing. Add '{key[-1]}:'."
    given = "nothing" if found["input"] is None else repr(found["input"])[:60]
    if found["type"] in ("model_type", "dict_type"):
        return key, f"takes 'key: value' entries, but has {given}. Indent the entries under it."
    if found["type"] == "too_short":
        return key, "is empty. Give at least one entry."
    wanted = found["msg"].split(", unable to")[0].replace("Input should", "It should")
    return key, f"cannot be {given}. {wanted}."


def validate(
    model: type[M], value: Any, document: YamlFile, locate: Callable[[Key], Key] = lambda key: key
) -> M:
    """`locate` turns a key within `value` into the key where the user wrote it."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is what helps.
        found = sorted(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        findings = [_finding(model, item) for item in found[:10]]
        messages = [f"{document.place(_as_written(document, locate(k)))}: {text}" for k, text in findings]
        raise InputError("\n".join(messages)) from None


def _as_written(document: YamlFile, key: Key) -> Key:
    """Without the index of a list that was written as its only item."""
    written: Key = ()
    for part in key:
        if not isinstance(part, int) or (*written, part) in document.lines:
            written += (part,)
    return written
