"""chrF (Popović 2015) and TER (Snover et al. 2006), counted by sacreBLEU."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError
from ..languages import unspaced
from .base import Corpus, Metric, Statistics, ratio
from .options import Option, flag, integer
from .tokenisers import sacrebleu_version

MAX_TER_WORDS = 2_000


def sacrebleu_statistics(
    kind: Any,
    arguments: Mapping[str, Any],
    references: Sequence[Sequence[str | None]],
    normalise: Callable[[str], str] = str,
) -> Statistics:
    # Releases differ on whether an empty string is a reference. All take a space as one, and None as none.
    texts = [[None if line is None else normalise(line) or " " for line in text] for text in references]
    scorer = kind(**arguments, references=texts)
    # sacreBLEU has no public call for its statistics. Its own significance tests use this one.
    return lambda lines: np.array(scorer._extract_corpus_statistics(list(map(normalise, lines)), None))


class _SacreMetric(Metric):
    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | sacrebleu_version()


class Chrf(_SacreMetric):
    """Statistics: for each order, the output's n-grams, the best reference's, and their matches."""

    options: ClassVar[Mapping[str, Option]] = {
        "lowercase": flag(False),
        "char-order": integer(6, 1, 20),
        "word-order": integer(0, 0, 9, search=(0, 1, 2)),
        "beta": integer(2, 1, 9, search=(1, 2, 3)),
    }

    def statistics(self, corpus: Corpus) -> Statistics:
        from sacrebleu.metrics import CHRF

        arguments = {key.replace("-", "_"): self.settings[key] for key in self.options}
        return sacrebleu_statistics(CHRF, arguments, self.references(corpus))

    def formula(self, totals: np.ndarray) -> np.ndarray:
        guessed, wanted, matched = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
        orders = ((guessed > 0) & (wanted > 0)).sum(axis=-1)
        precision = ratio(ratio(matched, guessed).sum(axis=-1), orders)
        recall = ratio(ratio(matched, wanted).sum(axis=-1), orders)
        weight = self.settings["beta"] ** 2
        return 100 * ratio((1 + weight) * precision * recall, weight * precision + recall)


class ChrfPlusPlus(Chrf):
    """With word unigrams and bigrams (Popović 2017)."""

    options: ClassVar[Mapping[str, Option]] = {
        **Chrf.options,
        "word-order": integer(2, 0, 9, search=(0, 1, 2)),
    }


def _refuse_long_lines(lines: Sequence[str], what: str) -> None:
    for number, line in enumerate(lines, 1):
        if (words := len(line.split())) > MAX_TER_WORDS:
            raise InputError(
                f"Line {number} of {what} has {words:,} words, over TER's limit of {MAX_TER_WORDS:,}. "
                "Split it into shorter segments, or choose another metric."
            )


class Ter(_SacreMetric):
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

    def statistics(self, corpus: Corpus) -> Statistics:
        from sacrebleu.metrics import TER

        for number, reference in enumerate(corpus.references, 1):
            _refuse_long_lines(reference, f"reference {number}")
        arguments = {
            "case_sensitive": not self.settings["lowercase"],
            "normalized": self.settings["normalise"],
            "no_punct": not self.settings["punctuation"],
            "asian_support": self.settings["asian"],
        }
        count = sacrebleu_statistics(TER, arguments, self.references(corpus))

        def checked(lines: list[str]) -> np.ndarray:
            _refuse_long_lines(lines, "the output")
            return count(lines)

        return checked

    def formula(self, totals: np.ndarray) -> np.ndarray:
        edits, length = totals[..., 0], totals[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)
