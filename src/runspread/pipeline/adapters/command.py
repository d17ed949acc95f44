"""A command of the user's own, for training, decoding or both."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PrivateAttr, model_validator

from ...errors import suggest
from ..environments import AMBIENT
from ..validation import OneOrMore, Problem
from .kinds import MetricRequest, Scorer, Toolkit
from .settings import PAIRS, Options, Product, Settings, Train, Translate

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")  # as in scripts/toolkits/command.py
_INPUTS = (*PAIRS, "source", "references")
_ALWAYS = ("seed", "threads", "device", "model", "output", "scores")


def _words(value: Any) -> Any:
    if not isinstance(value, list):
        raise ValueError(
            'takes a list, one word an item, since no shell reads it: [python, train.py, "{seed}"].'
        )
    if any(isinstance(word, dict) for word in value):
        raise ValueError('has a placeholder without quotes, which YAML reads as a mapping. Write "{seed}".')
    return value


def _spelled(typed: Any, value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_spelled, typed, value))
    return str(typed) if type(value) in (int, float) and str(value) != str(typed) else value


class _Command(Settings):
    command: Annotated[list[str], BeforeValidator(_words)] = []
    """The program and its arguments, run in the study's folder with no shell. It can hold placeholders."""
    files: OneOrMore[str] = []
    """Files and folders that the command reads. A change to one of them makes new runs."""
    options: Options = {}
    """Values for placeholders: 'rate' here is {rate} in the command."""

    _spellings: dict[str, Any] = PrivateAttr(default_factory=dict)

    @model_validator(mode="wrap")
    @classmethod
    def _keep_spellings(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        """A number reaches the command as it was typed."""
        made = validate(given)
        for name, typed in given.get("options", {}).items() if isinstance(given, dict) else ():
            if (spelled := _spelled(typed, made.options.get(name))) != made.options.get(name):
                made._spellings[name] = spelled
        return made

    def unhashed(self) -> dict[str, Any]:
        return {"spellings": self._spellings} if self._spellings else {}

    def placeholders(self) -> set[str]:
        return {m[1] for word in self.command for m in _PLACEHOLDER.finditer(word) if m[1] is not None}

    def declared_files(self) -> dict[str, str]:
        return {str(number): path for number, path in enumerate(self.files)}

    def idle(self) -> set[str]:
        return {"files"}  # their contents enter the key, and their names do not

    def _check_placeholders(self, inputs: Iterable[str]) -> None:
        fixed = [*_ALWAYS, *inputs]
        for name in self.options.keys() & {*fixed, *_INPUTS}:
            raise Problem(("options", name), "is the name of a built-in placeholder. Choose another.")
        for name in sorted(self.placeholders() - {*fixed, *self.options}):
            message = (
                f"there is no placeholder {{{name}}}. Give it a value under 'options', or write "
                f"a brace as {{{{."
            )
            raise Problem(("command",), f"{message} {suggest(name, [*fixed, *self.options])}")
        for name in sorted(self.options.keys() - self.placeholders()):
            raise Problem(("options", name), f"never reaches the command. Add \"{{{name}}}\" to 'command'.")
        if {"output", "scores"} <= self.placeholders():
            raise Problem(("command",), "has both {output} and {scores}. Keep the one that the study scores.")


class CommandTrain(Train, _Command):
    scores: str | None = None
    """The JSON file under {model} in which the command leaves its scores, such as eval_results.json."""

    def _check_scores(self, name: str) -> None:
        if name.startswith("{model}/"):
            raise Problem(("scores",), f"counts from {{model}} already. Write {name.partition('/')[2]}.")
        if not name or name.startswith("/") or ".." in name.split("/") or "{" in name:
            raise Problem(("scores",), "takes the path of a file under {model}, such as eval_results.json.")
        if "model" not in self.placeholders():
            raise Problem(("scores",), "lies under {model}. Give the command {model} as its output folder.")
        for other in sorted(self.placeholders() & {"output", "scores"}):
            raise Problem(("scores",), f"cannot go with {{{other}}} in 'command'. Keep the one to be scored.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_placeholders(_INPUTS)
        if self.scores is not None:
            self._check_scores(self.scores)
        if self.command and not self.placeholders() & {"model", "output", "scores"}:
            raise Problem(("command",), "is not told where to write. Add {model}, {output} or {scores}.")
        return self

    def needs(self) -> tuple[str, ...]:
        used = self.placeholders() | ({"source"} if self.product() == "text" else set())
        return tuple(name for name in _INPUTS if name in used)

    def product(self) -> Product:
        used = self.placeholders()
        return "text" if "output" in used else "scores" if "scores" in used or self.scores else "model"


class CommandTranslate(Translate, _Command):
    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_placeholders(_INPUTS)
        if not self.placeholders() & {"output", "scores"}:
            raise Problem(
                ("command",),
                "needs a command that writes {output}, one line for each line of {source}, or {scores}.",
            )
        return self

    def needs(self) -> tuple[str, ...]:
        used = self.placeholders() | ({"source"} if self.product() == "text" else set())
        return tuple(name for name in _INPUTS if name in used)

    def product(self) -> Product:
        return "text" if "output" in self.placeholders() else "scores"


def _reported(text: str) -> MetricRequest:
    """The direction is for the analysis, which reads it from the metric's label. It changes no run."""
    return MetricRequest(re.sub(r":higher-is-better=(true|false)$", "", text))


ADAPTERS = [
    Toolkit(
        name="command",
        worker="toolkits/command.py",
        environment=AMBIENT,
        revision=1,
        packages=(),
        train=CommandTrain,
        translate=CommandTranslate,
        stages=("tokenise", "entities", "phrase", "bpe"),
        decodes_any_model=True,
    ),
    Scorer("reported", "scorers/reported.py", AMBIENT, 1, (), _reported, "scores"),
]
