"""Each sentence's overlap with its best reference, and token F1, which is the mean of that."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from .base import Corpus, Statistics, f1, mean_stats, ratio
from .ngrams import Encoded, Encoder, Index
from .options import Option
from .tokenisers import TokenMetric, text_options

References = list[list[str | None]]
# For one output, each of shape references × sentences: the matches, the output's size, the reference's size.
Overlap = Callable[[list[str]], tuple[np.ndarray, np.ndarray, np.ndarray]]


def ngram_overlap(encoder: Encoder, references: References, order: int) -> Overlap:
    index = Index([encoder.encode(reference) for reference in references], order)
    sizes = np.maximum(index.lengths - order + 1, 0)

    def overlap(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        output = encoder.encode(lines)
        *_, found = index.find(output)
        clipped = np.minimum(index.tables[-1].counts[:, found.row], found.times)
        matches = np.array([index.total(found.sentence, row) for row in clipped])
        return matches, np.maximum(output.lengths - order + 1, 0), sizes

    return overlap


def subsequence_overlap(encoder: Encoder, references: References) -> Overlap:
    from rapidfuzz.distance import LCSseq

    def sentences(text: Encoded) -> list[list[int]]:
        return [ids.tolist() for ids in np.split(text.ids, text.lengths.cumsum()[:-1])]

    encoded = [encoder.encode(reference) for reference in references]
    texts, sizes = list(map(sentences, encoded)), np.array([text.lengths for text in encoded])

    def overlap(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        output = encoder.encode(lines)
        ours = sentences(output)
        return np.array([list(map(LCSseq.similarity, ours, text)) for text in texts]), output.lengths, sizes

    return overlap


def best_reference(overlap: Overlap, lines: list[str]) -> np.ndarray:
    """F1, precision and recall against the reference with the best F1, the first on a tie; then a count."""
    matches, guessed, wanted = overlap(lines)
    precision, recall = ratio(matches, guessed), ratio(matches, wanted)
    scores = np.stack([f1(precision, recall), precision, recall], axis=-1)
    return mean_stats(100 * scores[scores[..., 0].argmax(axis=0), np.arange(len(lines))])


class TokenF1(TokenMetric):
    options: ClassVar[Mapping[str, Option]] = text_options(lowercase=True)

    def statistics(self, corpus: Corpus) -> Statistics:
        overlap = ngram_overlap(self.tokeniser(corpus).encoder(corpus), self.references(corpus), 1)
        return lambda lines: best_reference(overlap, lines)[:, [0, -1]]
