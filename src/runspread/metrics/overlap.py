"""ROUGE (Lin 2004) and token F1: each sentence's overlap with its best reference, averaged."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

from ..errors import warn
from .base import Corpus, Metric, Statistics, f1, installed_version, mean_stats, ratio
from .ngrams import Encoded, Encoder, Index, Split
from .options import Option, choice, flag
from .tokenisers import Tokeniser, TokenMetric, text_options

References = list[list[str | None]]
# For one output, each of shape references × sentences: the matches, the output's size, the reference's size.
Overlap = Callable[[list[str]], tuple[np.ndarray, np.ndarray, np.ndarray]]

_MEASURES = ("f1", "precision", "recall")


def _ngram_overlap(encoder: Encoder, references: References, order: int) -> Overlap:
    index = Index([encoder.encode(reference) for reference in references], order)
    sizes = np.maximum(index.lengths - order + 1, 0)

    def overlap(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        output = encoder.encode(lines)
        *_, found = index.find(output)
        clipped = np.minimum(index.tables[-1].counts[:, found.row], found.times)
        matches = np.array([index.total(found.sentence, row) for row in clipped])
        return matches, np.maximum(output.lengths - order + 1, 0), sizes

    return overlap


def _subsequence_overlap(encoder: Encoder, references: References) -> Overlap:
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


def _best_reference(overlap: Overlap, lines: list[str]) -> np.ndarray:
    """F1, precision and recall against the reference with the best F1, the first on a tie; then a count."""
    matches, guessed, wanted = overlap(lines)
    precision, recall = ratio(matches, guessed), ratio(matches, wanted)
    scores = np.stack([f1(precision, recall), precision, recall], axis=-1)
    return mean_stats(100 * scores[scores[..., 0].argmax(axis=0), np.arange(len(lines))])


def _measures(totals: np.ndarray) -> dict[str, np.ndarray]:
    return {name: ratio(totals[..., i], totals[..., -1]) for i, name in enumerate(_MEASURES)}


class TokenF1(TokenMetric):
    options: ClassVar[Mapping[str, Option]] = text_options(lowercase=True)

    def statistics(self, corpus: Corpus) -> Statistics:
        overlap = _ngram_overlap(self.tokeniser(corpus).encoder(corpus), self.references(corpus), 1)
        return lambda lines: _best_reference(overlap, lines)[:, [0, -1]]


class _Rouge(Metric):
    options: ClassVar[Mapping[str, Option]] = {
        "stem": flag(False),
        "tokeniser": choice("rouge", "13a", "none", "intl", "char", "zh", search=("rouge", "13a", "none")),
        "measure": choice(*_MEASURES),
    }
    order: ClassVar[int | None]  # None for the longest common subsequence

    def _splitter(self, native: bool) -> tuple[Split, bool]:
        """The tokeniser, and whether it may be given one word at a time."""
        stemmer = None
        if self.settings["stem"]:
            from nltk.stem.porter import PorterStemmer

            stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))
        if self.settings["tokeniser"] == "rouge":
            from rouge_score.tokenize import tokenize

            return partial(tokenize, stemmer=stemmer), True
        tokeniser = Tokeniser(self.settings["tokeniser"], lowercase=True, native=native)

        def split(line: str) -> list[str]:
            return [stemmer.stem(word) if stemmer and len(word) > 3 else word for word in tokeniser(line)]

        return split, tokeniser.word_by_word

    def _by_rouge_score(self, split: Split, references: References) -> Statistics:
        from rouge_score.rouge_scorer import RougeScorer

        scorer = RougeScorer([self.name], tokenizer=SimpleNamespace(tokenize=split))
        targets = [[line for line in lines if line is not None] for lines in zip(*references, strict=True)]

        def count(lines: list[str]) -> np.ndarray:
            best = [scorer.score_multi(*pair)[self.name] for pair in zip(targets, lines, strict=True)]
            return mean_stats(100 * np.array([(one.fmeasure, one.precision, one.recall) for one in best]))

        return count

    def statistics(self, corpus: Corpus) -> Statistics:
        letters = [character for character in "".join(corpus.references[0])[:100_000] if character.isalpha()]
        # A foreign name now and then, as in any English text, changes next to nothing.
        if self.settings["tokeniser"] == "rouge" and sum(map(str.isascii, letters)) < 0.997 * len(letters):
            warn(
                "ROUGE's own tokeniser drops every letter but a to z, and the references have others. "
                "The option tokeniser=intl, zh or char keeps them."
            )
        (split, word_by_word), references = self._splitter(corpus.native), self.references(corpus)
        if corpus.native:
            return self._by_rouge_score(split, references)
        encoder = Encoder(split, corpus.words if word_by_word else None)
        if self.order is None:
            return partial(_best_reference, _subsequence_overlap(encoder, references))
        return partial(_best_reference, _ngram_overlap(encoder, references, self.order))

    def tools(self, native: bool) -> dict[str, str]:
        tools = super().tools(native) | {"rouge-score": installed_version("rouge-score")}
        if Tokeniser(self.settings["tokeniser"], native=native).by_sacrebleu:
            tools["sacrebleu"] = installed_version("sacrebleu")
        if self.settings["stem"]:
            tools["porter"] = f"nltk-{installed_version('nltk')}"
        return tools

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return _measures(totals)[self.settings["measure"]]

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return _measures(totals)


class Rouge1(_Rouge):
    order = 1


class Rouge2(_Rouge):
    order = 2


class RougeL(_Rouge):
    order = None
