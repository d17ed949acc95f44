"""Word-analogy accuracy as a metric: its settings, its signature and its formula."""

import re
import unicodedata
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ..errors import InputError, suggest
from ..system.version import __version__
from .base import Corpus, Metric, Statistics, ratio
from .options import Option, choice, join_spec
from .tokens.case import CASES, read_locale

ALL = "all"


def _read_limit(text: str) -> int | str:
    if text.lower() == ALL:
        return ALL
    if not re.fullmatch("[0-9]{1,12}", text) or not int(text):
        raise ValueError(f"Write a whole number from 1, without commas, such as 300000, or '{ALL}'.")
    return int(text)


class Analogy(Metric):
    """A question's statistics are whether it was right, and whether it counts. The defaults are gensim's."""

    options: ClassVar[Mapping[str, Option]] = {
        "limit": Option(300_000, _read_limit),
        "case": choice("upper", *CASES),
        "locale": Option("en", read_locale),
        "unknown": choice("skip", "wrong"),
    }
    needs_references = False

    def __init__(self, name: str, given: Mapping[str, str]) -> None:
        # The base class also takes the options for text, and does not know this record of a signature.
        for key in given.keys() - self.options.keys() if "runspread" not in given else ():
            raise InputError(f"Metric '{name}' has no option '{key}'. {suggest(key, self.options)}")
        super().__init__(name, given)
        self.settings = {key: self.settings[key] for key in self.options}

    def check_language(self) -> None:
        """Its `locale` stands in place of one."""

    @property
    def limit(self) -> int | None:
        return None if self.settings["limit"] == ALL else int(self.settings["limit"])

    def signature(self, corpus: Corpus | None = None) -> str:
        # Python's case mappings are those of its release of Unicode.
        record = {} if self.settings["case"] == "none" else {"unicode": unicodedata.unidata_version}
        self._warn_of_differences(record)
        return join_spec(self.name, self.settings | record | {"runspread": __version__})

    def check_usable(self, corpus: Corpus) -> None:
        self.statistics(corpus)

    def statistics(self, corpus: Corpus) -> Statistics:
        raise InputError(
            f"Metric '{self.name}' scores word vectors, not text. Use `runspread analogy VECTORS QUESTIONS`."
        )

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return 100 * ratio(totals[..., 0], totals[..., 1])
