"""NLTK's English sentence splitter and stop words, from its own data path or from the catalogue."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from zipfile import BadZipFile

from ...errors import InputError
from ...system.locations import cache_dir, worker_module
from ...text import catalogue
from ..base import installed_version
from .nltk_modules import lightly

_punkt = worker_module("_punkt")
PUNKT: str = _punkt.PUNKT
STOP_WORDS: str = _punkt.STOP_WORDS


class MissingDataError(InputError):
    """NLTK's data is neither on this machine nor to be had."""


def find(package: str) -> str:
    """The package's folder or zip file."""
    roots = lightly(lambda: import_module("nltk.data")).path
    if place := _punkt.locate([*roots, cache_dir() / "nltk_data"], package):
        return str(place)
    try:
        return str(catalogue.fetch(f"nltk/nltk_data/packages/{package}.zip"))
    except InputError as error:
        raise MissingDataError(
            f"NLTK's '{package.partition('/')[2]}' is not on this machine. {error} A folder that NLTK "
            "filled will also do: set NLTK_DATA=FOLDER."
        ) from None


@contextmanager
def _reading(package: str) -> Iterator[str]:
    place = find(package)
    try:
        yield place
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise MissingDataError(
            f"{place} cannot be read ({error}). Delete it, and it will be downloaded again."
        ) from None


@cache
def sentence_splitter() -> Callable[[str], list[str]]:
    with _reading(PUNKT) as place:
        return lru_cache(maxsize=2**14)(lightly(lambda: _punkt.sentence_tokeniser(place)).tokenize)


def punkt_version() -> dict[str, str]:
    return {"punkt": f"nltk-{installed_version('nltk')}"}


def stop_words() -> frozenset[str]:
    with _reading(STOP_WORDS) as place:
        return frozenset(line.strip() for line in _punkt.read(place, "english"))
