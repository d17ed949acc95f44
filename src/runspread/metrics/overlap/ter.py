"""TER (Snover et al. 2006), as sacreBLEU computes it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError
from ...text.languages import unspaced
from ..base import Corpus, Statistics, ratio
from ..options import Option, flag
from .sacre import SacreMetric, sacrebleu_statistics

MAX_WORDS = 5_000  # after normalising
MAX_NATIVE_WORDS = 2_000  # where a pinned sacreBLEU does the search


class Ter(SacreMetric):
    """Statistics: the edits to the nearest reference, and the mean reference length."""

    options: ClassVar[Mapping[str, Option]] = {
        "lowercase": flag(True),
        "normalise": flag(False),
        "punctuation": flag(True),
        "asian": flag(False, searched=False),
    }
    higher_is_better = False

    def searched(self, corpus: Corpus) -> dict[str, tuple[Any, ...]]:
        return super().searched(corpus) | {"asian": (False, True) if unspaced(corpus.references[0]) else ()}

    def _arguments(self) -> dict[str, bool]:
        return {
            "case_sensitive": not self.settings["lowercase"],
            "normalized": self.settings["normalise"],
            "no_punct": not self.settings["punctuation"],
            "asian_support": self.settings["asian"],
        }

    def _normaliser(self) -> Callable[[str], str]:
        if self.settings["punctuation"] and not self.settings["normalise"]:
            return str.lower if self.settings["lowercase"] else str
        from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

        return TercomTokenizer(**self._arguments())

    def _refuse_long_lines(self, lines: Sequence[str], what: str, native: bool) -> None:
        most, normalise = (MAX_NATIVE_WORDS, str) if native else (MAX_WORDS, self._normaliser())
        for number, line in enumerate(lines, 1):
            if len(line) > most and (size := len(normalise(line).split())) > most:
                raise InputError(
                    f"Line {number} of {what} has {size:,} words, over TER's limit of {most:,}. "
                    "Split it into shorter segments, or choose another metric."
                )

    def check_usable(self, corpus: Corpus) -> None:
        super().check_usable(corpus)
        for number, reference in enumerate(corpus.references, 1):
            self._refuse_long_lines(reference, f"reference {number}", corpus.native)

    def check_lines(self, lines: list[str], corpus: Corpus) -> None:
        self._refuse_long_lines(lines, "the output", corpus.native)

    def statistics(self, corpus: Corpus) -> Statistics:
        if corpus.native:
            from sacrebleu.metrics import TER

            return sacrebleu_statistics(TER, self._arguments(), self.references(corpus))
        from .shifts import fewest_edits

        normalise = self._normaliser()
        # sacreBLEU normalises a reference twice, and the second pass can split more.
        references = [
            [normalise(normalise(line)).split() for line in lines if line is not None]
            for lines in zip(*self.references(corpus), strict=True)
        ]
        lengths = [sum(map(len, own)) / len(own) for own in references]

        def count(lines: list[str]) -> np.ndarray:
            outputs = (normalise(line).split() for line in lines)
            return np.column_stack([list(map(fewest_edits, outputs, references)), lengths])

        return count

    def formula(self, totals: np.ndarray) -> np.ndarray:
        edits, length = totals[..., 0], totals[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)
