"""chrF (Popović 2015), as sacreBLEU computes it."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from ..base import Corpus, Statistics, ratio
from ..ngrams import Encoded
from ..options import Option, flag, integer
from ..tokens.tokenisers import Tokeniser
from .matching import Matcher, characters
from .sacre import SacreMetric, sacrebleu_statistics


def _f_score(totals: np.ndarray, beta: int, add: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    guessed, wanted, matched = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
    orders = ((guessed > 0) & (wanted > 0)).sum(axis=-1)
    precision, recall = (
        ratio(add(ratio(matched, guessed)), orders),
        ratio(add(ratio(matched, wanted)), orders),
    )
    return 100 * ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


class Chrf(SacreMetric):
    """Statistics: for each order, the output's n-grams, the best reference's, and their matches."""

    options: ClassVar[Mapping[str, Option]] = {
        "lowercase": flag(False),
        "char-order": integer(6, 1, 20),
        "word-order": integer(0, 0, 9, search=(0, 1, 2)),
        "beta": integer(2, 1, 9, search=(1, 2, 3)),
    }

    def statistics(self, corpus: Corpus) -> Statistics:
        references, lowercase = self.references(corpus), self.settings["lowercase"]
        if corpus.native:
            from sacrebleu.metrics import CHRF

            arguments = {key.replace("-", "_"): self.settings[key] for key in self.options}
            return sacrebleu_statistics(CHRF, arguments, references)

        def letters(lines: list[str]) -> Encoded:
            return characters(list(map(str.lower, lines)) if lowercase else lines)

        units: list[tuple[Callable[[list[str]], Encoded], int]] = [
            (letters, self.settings["char-order"]),
            (Tokeniser("chrf", lowercase).encoder(corpus).encode, self.settings["word-order"]),
        ]
        matchers = [
            (encode, Matcher(list(map(encode, corpus.references)), orders))
            for encode, orders in units
            if orders
        ]
        missing = np.array([[line is None for line in reference] for reference in references])

        def count(lines: list[str]) -> np.ndarray:
            counts = np.concatenate([matcher.count(encode(lines)) for encode, matcher in matchers], axis=2)
            counts[..., 0] *= counts[..., 1] > 0  # an order that the reference is too short for is left out
            stats = counts.reshape(*missing.shape, -1)
            if len(stats) == 1:
                return stats[0]
            # Added from the left, as in sacreBLEU, since the last bit can decide between two references.
            scores = _f_score(stats, self.settings["beta"], lambda terms: terms.cumsum(axis=-1)[..., -1])
            return stats[np.where(missing, -1, scores).argmax(axis=0), np.arange(len(lines))]

        return count

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return _f_score(totals, self.settings["beta"], lambda terms: terms.sum(axis=-1))


class ChrfPlusPlus(Chrf):
    """With word unigrams and bigrams (Popović 2017)."""

    options: ClassVar[Mapping[str, Option]] = {
        **Chrf.options,
        "word-order": integer(2, 0, 9, search=(0, 1, 2)),
    }
