"""What an output does to its source, without references (Martin et al. 2018). Means over sentences."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, ClassVar

from ..base import Corpus, Statistics, mean_stats
from ..options import Option
from ..tokens.nltk_data import punkt_version, sentence_splitter
from ..tokens.tokenisers import TokenMetric, split_13a, text_options


class _Feature(TokenMetric):
    options: ClassVar[Mapping[str, Option]] = text_options(lowercase=True)
    needs_source = True
    needs_references = False
    is_percentage = False
    descriptive = True

    @abstractmethod
    def measure(self, source: str, output: str) -> float:
        """Both are tokenised, with one space between tokens."""

    def statistics(self, corpus: Corpus) -> Statistics:
        normalise = self.tokeniser(corpus).remembering
        sources = list(map(normalise, corpus.sources))
        return lambda lines: mean_stats(list(map(self.measure, sources, map(normalise, lines))))


class CompressionRatio(_Feature):
    def measure(self, source: str, output: str) -> float:
        return len(output) / len(source) if source else 0.0


class SentenceSplits(_Feature):
    def measure(self, source: str, output: str) -> float:
        split = sentence_splitter()
        return len(split(output)) / len(split(source)) if split(source) else 0.0

    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | punkt_version()


@cache
def _indel() -> Any:
    from rapidfuzz.distance import Indel

    return Indel


class LevenshteinSimilarity(_Feature):
    def measure(self, source: str, output: str) -> float:
        return _indel().normalized_similarity(source, output)


class ExactCopies(_Feature):
    def measure(self, source: str, output: str) -> float:
        return float(source == output)


@lru_cache(maxsize=2**14)
def _words(text: str) -> int:
    """EASSE counts them after a second tokenisation, whatever the first was."""
    return len(split_13a(text))


@lru_cache(maxsize=2**14)
def _added_and_deleted(source: str, output: str) -> tuple[float, float]:
    old, new, kept = source.split(), output.split(), 0
    left = Counter(old)
    for token in new:
        if left.get(token):
            left[token] -= 1
            kept += 1
    words = max(_words(source), _words(output))
    return ((len(new) - kept) / words, (len(old) - kept) / words) if words else (0.0, 0.0)


class AdditionsProportion(_Feature):
    def measure(self, source: str, output: str) -> float:
        return _added_and_deleted(source, output)[0]


class DeletionsProportion(_Feature):
    def measure(self, source: str, output: str) -> float:
        return _added_and_deleted(source, output)[1]
