"""Each sentence's overlap with its best reference, and token F1, which is the mean of that."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import ClassVar

import numpy as np

from ..base import Corpus, Statistics, f1, mean_stats, ratio
from ..ngrams import Encoded, Encoder, Index
from ..options import Option
from ..tokens.tokenisers import TokenMetric, text_options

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


def _sentences(text: Encoded) -> list[list[int]]:
    ids, ends = text.ids.tolist(), text.lengths.cumsum().tolist()
    return [ids[start:end] for start, end in pairwise([0, *ends])]


def subsequence_overlap(encoder: Encoder, references: References) -> Overlap:
    from rapidfuzz.distance import LCSseq

    encoded = [encoder.encode(reference) for reference in references]
    texts, sizes = list(map(_sentences, encoded)), np.array([text.lengths for text in encoded])

    def overlap(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        output = encoder.encode(lines)
        ours = _sentences(output)
        return np.array([list(map(LCSseq.similarity, ours, text)) for text in texts]), output.lengths, sizes

    return overlap


def _union_of_subsequences(sentence: list[int], others: list[list[int]]) -> list[int]:
    """Its tokens in a longest common subsequence with any of the others. Among equals, rouge-score's choice.

    A column of the table is an integer, with a bit for each token at which the length stays (Hyyrö 2004).
    """
    places: dict[int, int] = {}
    for place, token in enumerate(sentence):
        places[token] = places.get(token, 0) | 1 << place
    every, union = (1 << len(sentence)) - 1, set()
    for other in others:
        stays, columns = every, []
        for matches in map(places.get, other):
            if matches:
                gained = stays & matches
                stays = (stays + gained | stays - gained) & every
            columns.append((matches or 0, stays ^ every))
        left = len(sentence)
        for matches, grows in reversed(columns):
            left = ((matches | grows) & (1 << left) - 1).bit_length()
            if not left:
                break
            if matches >> left - 1 & 1:
                left -= 1
                union.add(left)
    return [sentence[place] for place in union]


def summary_overlap(encoder: Encoder, references: References, split: Callable[[str], list[str]]) -> Overlap:
    """The summary-level subsequences of Lin (2004, section 3.2). No token of the output counts twice."""
    from rapidfuzz.distance import LCSseq

    def summaries(lines: Sequence[str | None]) -> tuple[list[list[list[int]]], list[int]]:
        pieces = [split(line or "") or [""] for line in lines]
        encoded = iter(_sentences(encoder.encode(list(chain.from_iterable(pieces)))))
        found = [list(islice(encoded, len(own))) for own in pieces]
        return found, [sum(map(len, summary)) for summary in found]

    def shared(ours: list[list[int]], theirs: list[list[int]]) -> int:
        if len(ours) == len(theirs) == 1:
            return LCSseq.similarity(ours[0], theirs[0])
        hits = Counter(chain.from_iterable(_union_of_subsequences(sentence, ours) for sentence in theirs))
        return (hits & Counter(chain.from_iterable(ours))).total()

    texts, sizes = zip(*map(summaries, references), strict=True)

    def overlap(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ours, lengths = summaries(lines)
        return np.array([list(map(shared, ours, text)) for text in texts]), np.array(lengths), np.array(sizes)

    return overlap


def best_reference(overlap: Overlap, lines: list[str]) -> np.ndarray:
    """F1, precision and recall against the reference with the best F1, the first on a tie; then a count."""
    matches, guessed, wanted = overlap(lines)
    precision, recall = ratio(matches, guessed), ratio(matches, wanted)
    scores = np.stack([f1(precision, recall), precision, recall], axis=-1)
    return mean_stats(100 * scores[scores[..., 0].argmax(axis=0), np.arange(len(lines))])


class TokenF1(TokenMetric):
    options: ClassVar[Mapping[str, Option]] = text_options(lowercase=True)
    in_parts = True

    def statistics(self, corpus: Corpus) -> Statistics:
        overlap = ngram_overlap(self.tokeniser(corpus).encoder(corpus), self.references(corpus), 1)
        return lambda lines: best_reference(overlap, lines)[:, [0, -1]]
