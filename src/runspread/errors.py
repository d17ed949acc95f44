"""What a user is told about bad or suspect input."""

import os
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import NamedTuple

from .spelling import Respeller, respeller, spelled_by


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place and the fix."""

    def respell(self, respell: Respeller) -> None:
        """Has the message name keywords in place of flags."""
        self.args = (respell(str(self)),)


class Offer(NamedTuple):
    """One thing that the input may mean, and the flags that say so."""

    meaning: str
    flags: Sequence[str]


def flags(flag: str, values: Sequence[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


class AmbiguityError(InputError):
    """A refusal that a flag can settle. Its message ends with the flags to add, and the command line
    gives the whole command instead."""

    def __init__(self, cause: str, offers: Sequence[Offer] = ()) -> None:
        self.cause, self.offers = cause, offers
        super().__init__(" ".join([cause, *(f"{o.meaning}: {shlex.join(o.flags)}." for o in offers)]))

    def respell(self, respell: Respeller) -> None:
        offers = (f"{offer.meaning}: {respell.arguments(offer.flags)}." for offer in self.offers)
        self.args = (" ".join([respell(self.cause), *offers]),)

    def for_command(self, command: Sequence[str]) -> str:
        offers = (f"{offer.meaning}:\n  {shlex.join([*command, *offer.flags])}" for offer in self.offers)
        return "\n".join([self.cause, *offers])


class WarningKind(StrEnum):
    """What a warning means for the answer. Studies store these values."""

    DOUBT = auto()  # it could bear on the answer
    TEXT_FORM = auto()  # a doubt about an output's casing or tokens, which a step of text processing settles
    REMARK = auto()  # it cannot change the answer
    INTENDED = auto()  # a remark on something that the study was set up to bring about


class InputWarning(UserWarning):
    """Input that was used, but may not mean what the user thinks."""

    def __init__(self, message: str, kind: WarningKind = WarningKind.DOUBT) -> None:
        super().__init__(message)
        self.kind = kind

    @property
    def could_change_the_answer(self) -> bool:
        return self.kind in (WarningKind.DOUBT, WarningKind.TEXT_FORM)


def _callers_level() -> int:
    """The `stacklevel` of the nearest line outside this package, as seen from our caller."""
    package = os.path.dirname(__file__) + os.sep
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    return level


def warn(message: str, kind: WarningKind = WarningKind.DOUBT) -> None:
    respell = respeller()
    warnings.warn(InputWarning(respell(message) if respell else message, kind), stacklevel=_callers_level())


@contextmanager
def quietly() -> Iterator[None]:
    """For a further pass over the same input, whose warnings would repeat or concern a slice of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@contextmanager
def noting(notes: list[InputWarning]) -> Iterator[None]:
    """Keeps each warning about the input in `notes`, once, in place of showing it. They name flags, so that
    a page is the same whoever wrote it."""
    with spelled_by(None), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        yield
    said = [warning.message for warning in caught if isinstance(warning.message, InputWarning)]
    notes[:] = {str(note): note for note in [*notes, *said]}.values()


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The fix for an unknown name, as a sentence or two: the nearest known name, then all of them."""
    from difflib import get_close_matches

    names = list(known)
    near = get_close_matches(wrong, names, n=1)
    return (f"Did you mean '{near[0]}'? " if near else "") + f"Choose from: {', '.join(names)}."
