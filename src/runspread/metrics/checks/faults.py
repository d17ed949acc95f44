"""Input that is refused, and the options of a metric that let the user go on."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...errors import AmbiguityError, Offer, flags
from ...spelling import Respeller
from ..base import Metric
from ..options import join_spec, split_spec
from ..overlap.sacre_signatures import is_signature


class Remedy(NamedTuple):
    """One thing that the input may mean, and the options that say so."""

    meaning: str
    options: Mapping[str, str]


class Fault(NamedTuple):
    """Why a score would be wrong, with the fix. The option as-is=true overrules every fault."""

    cause: str
    remedy: Remedy | None = None
    innocent: str | None = "If that is the text to be scored"
    """The meaning under which there is no fault. None where that is too unlikely to offer a command for."""


def with_options(typed: str, metric: Metric, options: Mapping[str, str]) -> str:
    """A metric as the user typed it, with further options."""
    _, given = split_spec(metric.spec if is_signature(typed) else typed)
    return join_spec(metric.name, {**given, **options})


class MetricOptionError(AmbiguityError):
    """A refusal that options of the metrics settle. Its commands have those in place of the typed metrics.

    `choices` has, for each meaning, the new text of each metric by its typed one.
    """

    def __init__(self, cause: str, choices: Mapping[str, Mapping[str, str]]) -> None:
        offers = [Offer(meaning, flags("--metric", list(new.values()))) for meaning, new in choices.items()]
        super().__init__(cause, offers)
        self._choices = choices

    def __str__(self) -> str:
        ways = (f"{meaning}, write {' and '.join(new.values())}." for meaning, new in self._choices.items())
        return " ".join([self.cause, *ways])

    def respell(self, respell: Respeller) -> None:
        self.cause = respell(self.cause)

    def for_command(self, command: Sequence[str]) -> str:
        lines = [self.cause]
        for meaning, new in self._choices.items():
            words = list(command)
            for place, word in enumerate(command):
                if word.startswith("--metric="):
                    typed = word.removeprefix("--metric=")
                    words[place] = f"--metric={new.get(typed, typed)}"
                elif place and command[place - 1] == "--metric":
                    words[place] = new.get(word, word)
            lines.append(f"{meaning}:\n  {shlex.join(words)}")
        return "\n".join(lines)


def refusal(fault: Fault, metrics: Mapping[str, Metric]) -> MetricOptionError:
    """`metrics` are those that the fault concerns, by their typed text."""
    remedies = [fault.remedy] if fault.remedy else []
    if fault.innocent:
        remedies.append(Remedy(fault.innocent, {"as-is": "true"}))
    choices = {
        remedy.meaning: {typed: with_options(typed, one, remedy.options) for typed, one in metrics.items()}
        for remedy in remedies
    }
    overruling = (
        "" if fault.innocent else " If this is mistaken, the metric's option as-is=true overrules it."
    )
    return MetricOptionError(fault.cause + overruling, choices)
