"""SARI (Xu et al. 2016): how well an output adds, keeps and deletes n-grams, in its five variants."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from ..base import Corpus, Statistics, f1, mean_stats, ratio
from ..ngrams import Encoder, Found, Index, NgramCounts
from ..options import Option, choice
from ..tokens.tokenisers import COMMONLY_USED, TokenMetric, text_options

ORDERS = 4
OPERATIONS = ("add", "keep", "delete")

_PART = choice("all", *OPERATIONS, search=(), always_shown=False)
_CORPUS_OPTIONS = {
    "deletion": choice("f1", "precision"),
    "average": choice("corpus", "paper", "sentence"),
    "part": _PART,
}
_SENTENCE_SEARCH = ("space", *COMMONLY_USED)


class _Order(NamedTuple):
    """What the source and references say about each n-gram of one order, and about each sentence."""

    sentence: np.ndarray
    source: np.ndarray  # the n-gram's count in the source
    weight: np.ndarray  # the number of references of its sentence
    in_references: np.ndarray  # its count, summed over them
    wanted: np.ndarray  # how much of it they keep
    additions: np.ndarray  # for each sentence: distinct n-grams that the references add
    source_total: np.ndarray
    wanted_total: np.ndarray


def _summarise(index: Index, table: NgramCounts, n_references: np.ndarray) -> _Order:
    source, in_references = table.counts[0].astype(np.int32), table.counts[1:].sum(axis=0, dtype=np.int32)
    weight = n_references.astype(np.int32)[table.sentence]
    wanted = np.minimum(weight * source, in_references)
    added = (source == 0) & (in_references > 0)
    totals = (index.total(table.sentence, values) for values in (added, weight * source, wanted))
    return _Order(table.sentence, source, weight, in_references, wanted, *totals)


def _additions(index: Index, order: _Order, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence, the output's additions that a reference shares, and all of them."""
    new = (order.source[found.row] == 0).nonzero()[0]
    sentence, shared = found.sentence[new], order.in_references[found.row[new]] > 0
    return index.total(sentence, shared), index.total(sentence) + index.total(found.unseen)


class _SariVariant(TokenMetric):
    needs_source = True
    in_parts = True
    tokenises_source = True
    empty_line_is_a_token = False

    def read(self, corpus: Corpus) -> tuple[Encoder, Index, list[_Order]]:
        tokeniser, never_empty = self.tokeniser(corpus), self.empty_line_is_a_token

        def make() -> tuple[Encoder, Index, list[_Order]]:
            references = self.references(corpus)
            if corpus.taken_from and not never_empty:  # or a missing reference could become an empty token
                encoder, index, _ = self.read(corpus.taken_from[0])
                index = index.without(1 + corpus.taken_from[1])
            else:
                encoder = for_source = tokeniser.encoder(corpus)
                if not self.tokenises_source:
                    for_source = tokeniser.whitespace_only().encoder(corpus, numbered_like=encoder)
                texts = [encoder.encode(reference, never_empty) for reference in references]
                index = Index([for_source.encode(corpus.sources, never_empty), *texts], ORDERS)
            n_references = np.sum([[line is not None for line in text] for text in references], axis=0)
            return encoder, index, [_summarise(index, table, n_references) for table in index.tables]

        key = ("sari", tokeniser, self.tokenises_source, never_empty, self.settings["empty-references"])
        return corpus.once(key, make)

    def operation_scores(self, totals: np.ndarray) -> np.ndarray:
        """Of shape (..., 3). For a mean over sentences, the statistics are these three and a count."""
        return ratio(totals[..., :3], totals[..., 3:])

    def formula(self, totals: np.ndarray) -> np.ndarray:
        scores, part = self.operation_scores(totals), self.settings["part"]
        return scores.mean(axis=-1) if part == "all" else scores[..., OPERATIONS.index(part)]

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        scores = self.operation_scores(totals)
        return {name: scores[..., i] for i, name in enumerate(OPERATIONS)}


class Sari(_SariVariant):
    """EASSE's corpus SARI. Statistics: operation × order × (correct, the output's, the references')."""

    options: ClassVar[Mapping[str, Option]] = {**text_options(lowercase=True), **_CORPUS_OPTIONS}

    def statistics(self, corpus: Corpus) -> Statistics:
        encoder, index, orders = self.read(corpus)

        def count(lines: list[str]) -> np.ndarray:
            stats = np.empty((len(OPERATIONS), ORDERS, 3, index.size), np.int64)
            matches = index.find(encoder.encode(lines), count_unseen=True)
            for n, (order, found) in enumerate(zip(orders, matches, strict=True)):
                kept = order.weight[found.row] * np.minimum(order.source[found.row], found.times)
                correct = index.total(found.sentence, np.minimum(kept, order.wanted[found.row]))
                kept_total = index.total(found.sentence, kept)
                stats[0, n] = *_additions(index, order, found), order.additions
                stats[1, n] = correct, kept_total, order.wanted_total
                # What is not kept is deleted, so the deletions follow without a look at the source.
                deleted = order.source_total - kept_total
                stats[2, n] = (
                    deleted - order.wanted_total + correct,
                    deleted,
                    order.source_total - order.wanted_total,
                )
            return stats.reshape(-1, index.size).T

        if self.settings["average"] == "sentence":
            return lambda lines: mean_stats(self._from_counts(count(lines)))
        return count

    def _from_counts(self, totals: np.ndarray) -> np.ndarray:
        counts = totals.reshape(*totals.shape[:-1], len(OPERATIONS), ORDERS, 3)
        precision, recall = ratio(counts[..., 0], counts[..., 1]), ratio(counts[..., 0], counts[..., 2])
        if self.settings["average"] == "paper":
            precision, recall = precision.mean(axis=-1, keepdims=True), recall.mean(axis=-1, keepdims=True)
        scores = f1(precision, recall)
        if self.settings["deletion"] == "precision":
            scores[..., 2, :] = precision[..., 2, :]
        return 100 * scores.mean(axis=-1)

    def operation_scores(self, totals: np.ndarray) -> np.ndarray:
        if self.settings["average"] == "sentence":
            return super().operation_scores(totals)
        return self._from_counts(totals)


class LegacySari(Sari):
    """The early Java scorer's behaviour, which EASSE keeps: case stays, and the source is not tokenised."""

    options: ClassVar[Mapping[str, Option]] = {**text_options(lowercase=False), **_CORPUS_OPTIONS}
    tokenises_source = False


class XuSari(_SariVariant):
    """The mean of the sentence scores of Xu et al.'s script, where distinct n-grams weigh the same."""

    options: ClassVar[Mapping[str, Option]] = {
        **text_options(lowercase=True, tokeniser="space", search=_SENTENCE_SEARCH),
        "part": _PART,
    }
    empty_line_is_a_token = True
    zero_over_zero = 0.0
    pools_keep_recall = False

    def _score_order(self, index: Index, order: _Order, found: Found) -> np.ndarray:
        def mean_share(good: np.ndarray, of: np.ndarray) -> np.ndarray:
            shares = index.total(order.sentence, ratio(good, of))
            return ratio(shares, index.total(order.sentence, of > 0), self.zero_over_zero)

        in_output = np.zeros_like(order.source)
        in_output[found.row] = found.times
        kept = order.weight * np.minimum(order.source, in_output)
        dropped = order.weight * order.source - kept
        well_kept = np.minimum(kept, order.in_references)
        if self.pools_keep_recall:
            recall = ratio(index.total(order.sentence, well_kept), order.wanted_total, self.zero_over_zero)
        else:
            recall = mean_share(well_kept, order.wanted)
        correct, added = _additions(index, order, found)
        add = f1(
            ratio(correct, added, self.zero_over_zero), ratio(correct, order.additions, self.zero_over_zero)
        )
        delete = mean_share(np.maximum(dropped - order.in_references, 0), dropped)
        return np.column_stack([add, f1(mean_share(well_kept, kept), recall), delete])

    def statistics(self, corpus: Corpus) -> Statistics:
        encoder, index, orders = self.read(corpus)

        def count(lines: list[str]) -> np.ndarray:
            matches = index.find(encoder.encode(lines, never_empty=True), count_unseen=True)
            scores = [self._score_order(index, *pair) for pair in zip(orders, matches, strict=True)]
            return mean_stats(100 * np.mean(scores, axis=0))

        return count


class NtsSari(XuSari):
    """Xu et al.'s, after Nisioi et al. (2017) have written every round bracket as -lrb- or -rrb-."""

    options: ClassVar[Mapping[str, Option]] = {
        **text_options(lowercase=True, tokeniser="space", brackets="penn", search=_SENTENCE_SEARCH),
        "part": _PART,
    }


class HuggingFaceSari(XuSari):
    """The variant in Hugging Face's `evaluate`: 0/0 is 1, and keeping's recall weighs n-grams by count."""

    options: ClassVar[Mapping[str, Option]] = {**text_options(lowercase=True), "part": _PART}
    zero_over_zero = 1.0
    pools_keep_recall = True
