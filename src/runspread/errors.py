"""What a user is told about bad or suspect input."""

import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum, auto
from typing import NamedTuple


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place and the fix."""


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


def warn(message: str, kind: WarningKind = WarningKind.DOUBT) -> None:
    warnings.warn(InputWarning(message, kind), stacklevel=2)


@contextmanager
def quietly() -> Iterator[None]:
    """For a further pass over the same input, whose warnings would repeat or concern a slice of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@contextmanager
def noting(notes: list[InputWarning]) -> Iterator[None]:
    """Keeps each warning about the input in `notes`, once, in place of showing it."""
    with warnings.catch_warnings(record=True) as caught:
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
