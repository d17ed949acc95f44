"""BLEU (Papineni et al. 2002), as sacreBLEU and as the NTS script compute it.

A sentence's statistics are sacreBLEU's: the output's length, the nearest reference length, the matches of
each order, then the totals of each order.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ...errors import warn
from ..base import Corpus, Statistics, mean_stats, ratio
from ..ngrams import Encoder, Index
from ..options import Option, choice, flag, integer
from ..tokens.tokenisers import (
    BY_LANGUAGE,
    COMMONLY_USED,
    PIECES,
    TokenMetric,
    at_hand,
    sacrebleu_version,
    text_options,
)

_FLOOR = 0.1


def _brevity_penalty(totals: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(0, 1 - ratio(totals[..., 1], totals[..., 0], otherwise=np.inf)))


def bleu(totals: np.ndarray, smoothing: str = "exp", effective_order: bool = False) -> np.ndarray:
    """The smoothing methods are those of Chen and Cherry (2014), with sacreBLEU's names and constants."""
    orders = totals.shape[-1] // 2 - 1
    matches, guesses = totals[..., 2 : 2 + orders], totals[..., 2 + orders :]
    matched = matches.any(axis=-1)
    if smoothing == "add-k":
        higher = np.arange(orders) > 0
        matches, guesses = matches + higher, guesses + higher
    elif smoothing == "exp":
        matches = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(axis=-1))
    elif smoothing == "floor":
        matches = np.where(matches > 0, matches, _FLOOR)
    product = ratio(matches, guesses, otherwise=float(effective_order)).prod(axis=-1)
    used = np.maximum((guesses > 0).sum(axis=-1), 1) if effective_order else orders
    return 100 * matched * _brevity_penalty(totals) * product ** (1 / used)


class _CountedBleu(TokenMetric):
    in_parts = True

    def _read(self, corpus: Corpus, orders: int) -> tuple[Encoder, Index]:
        if corpus.taken_from:
            encoder, index = self._read(corpus.taken_from[0], orders)
            return encoder, index.without(corpus.taken_from[1])
        tokeniser = self.tokeniser(corpus)

        def make() -> tuple[Encoder, Index]:
            encoder = tokeniser.encoder(corpus)
            return encoder, Index([encoder.encode(text) for text in self.references(corpus)], orders)

        return corpus.once(("bleu", tokeniser, orders, self.settings["empty-references"]), make)

    def counts(self, corpus: Corpus, orders: int, least_total: int = 0) -> Statistics:
        (encoder, index), references = self._read(corpus, orders), self.references(corpus)
        most = [table.counts.max(axis=0) for table in index.tables]
        missing = np.array([[line is None for line in reference] for reference in references])
        # Sorted, so that the first of two equally near lengths is the shorter.
        lengths = np.sort(np.where(missing, np.iinfo(np.int32).max, index.lengths), axis=0).T
        sentences = np.arange(index.size)

        def count(lines: list[str]) -> np.ndarray:
            output = encoder.encode(lines)
            length = output.lengths[:, None]
            stats = np.empty((index.size, 2 + 2 * orders), np.int64)
            stats[:, 0] = output.lengths
            stats[:, 1] = lengths[sentences, np.abs(lengths - length).argmin(axis=1)]
            for n, found in enumerate(index.find(output)):
                stats[:, 2 + n] = index.total(found.sentence, np.minimum(found.times, most[n][found.row]))
            stats[:, 2 + orders :] = np.maximum(length - np.arange(orders), least_total)
            return stats

        return count

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        orders = totals.shape[-1] // 2 - 1
        precisions = 100 * ratio(totals[..., 2 : 2 + orders], totals[..., 2 + orders :])
        return {f"precision-{n + 1}": precisions[..., n] for n in range(orders)} | {
            "brevity-penalty": _brevity_penalty(totals)
        }


class Bleu(_CountedBleu):
    options: ClassVar[Mapping[str, Option]] = {
        **text_options(lowercase=False, search=(*COMMONLY_USED, "char")),
        "order": integer(4, 1, 9),
        "smoothing": choice("exp", "floor", "add-k", "none"),
        "effective-order": flag(False, searched=False),
        "average": choice("corpus", "sentence"),
    }

    def searched(self, corpus: Corpus) -> dict[str, tuple[Any, ...]]:
        found = super().searched(corpus)
        if not corpus.foreign and self.language == "en":
            return found | {"tokeniser": (*found["tokeniser"], *filter(at_hand, PIECES))}
        wanted = list(dict.fromkeys(["zh", BY_LANGUAGE.get(self.language, "zh"), *PIECES]))
        if lacking := [name for name in wanted if not at_hand(name)]:
            warn(
                f"The tokenisers {', '.join(lacking)} were not tried, as they are not on this machine. "
                f"Scoring once with bleu:tokeniser={lacking[0]} gets one, or says how to."
            )
        return found | {"tokeniser": (*found["tokeniser"], *(name for name in wanted if name not in lacking))}

    def statistics(self, corpus: Corpus) -> Statistics:
        if corpus.native:
            from sacrebleu.metrics import BLEU

            from .sacre import sacrebleu_statistics

            count = sacrebleu_statistics(
                BLEU,
                {"tokenize": "none", "force": True, "max_ngram_order": self.settings["order"]},
                self.references(corpus),
                self.tokeniser(corpus).text,
            )
        else:
            count = self.counts(corpus, self.settings["order"])
        if self.settings["average"] == "corpus":
            return count
        return lambda lines: mean_stats(bleu(count(lines), self.settings["smoothing"], effective_order=True))

    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | (sacrebleu_version() if native else {})

    def formula(self, totals: np.ndarray) -> np.ndarray:
        if self.settings["average"] == "sentence":
            return super().formula(totals)
        return bleu(totals, self.settings["smoothing"], self.settings["effective-order"])

    def segment_scores(self, stats: np.ndarray) -> np.ndarray:
        if self.settings["average"] == "sentence":
            return stats[:, 0]
        return bleu(stats, self.settings["smoothing"], effective_order=True)

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {} if self.settings["average"] == "sentence" else super().parts(totals)


class NtsBleu(_CountedBleu):
    """NLTK's corpus BLEU with its smoothing method 3, as called by Nisioi et al. (2017)."""

    options: ClassVar[Mapping[str, Option]] = text_options(
        lowercase=True, tokeniser="nltk", search=("nltk", "nltk-no-punkt", *COMMONLY_USED)
    )

    def statistics(self, corpus: Corpus) -> Statistics:
        from ..tokens.treebank import release

        # From 3.2.2 on, NLTK counts one n-gram in a sentence that is too short to have any.
        return self.counts(corpus, 4, least_total=int(release(self.settings["nltk"]) >= (3, 2, 2)))

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return bleu(totals)
