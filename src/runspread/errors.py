"""What a user is told about bad or suspect input."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the place and the fix."""


class InputWarning(UserWarning):
    """Input that was used, but may not mean what the user thinks."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


@contextmanager
def quietly() -> Iterator[None]:
    """For a further pass over the same input, whose warnings would repeat or concern a slice of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Keeps each warning about the input in `notes`, once, in place of showing it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        yield
    said = (str(warning.message) for warning in caught if issubclass(warning.category, InputWarning))
    notes[:] = dict.fromkeys([*notes, *said])


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The fix for an unknown name, as a sentence or two: the nearest known name, then all of them."""
    from difflib import get_close_matches

    names = list(known)
    near = get_close_matches(wrong, names, n=1)
    return (f"Did you mean '{near[0]}'? " if near else "") + f"Choose from: {', '.join(names)}."
