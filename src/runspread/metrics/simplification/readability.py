"""How hard an output is to read, from the output alone."""

import math
import re
import string
from collections.abc import Mapping
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import ClassVar

import numpy as np

from ...errors import InputError
from ...text.lines import read_lines
from ..base import Corpus, Statistics, digest, installed_version, mean_stats, ratio
from ..options import Option, integer
from ..tokens.nltk_data import punkt_version, sentence_splitter, stop_words
from ..tokens.tokenisers import TokenMetric, text_options
from .syllables import count_syllables


class Fkgl(TokenMetric):
    """The Flesch-Kincaid grade level (Kincaid et al. 1975). Statistics: words, sentences, syllables."""

    options: ClassVar[Mapping[str, Option]] = text_options(lowercase=True)
    needs_references = False
    higher_is_better = False
    is_percentage = False

    def statistics(self, corpus: Corpus) -> Statistics:
        normalise, split = self.tokeniser(corpus).remembering, sentence_splitter()

        def count(line: str) -> tuple[int, int, int]:
            sentences = split(normalise(line))
            words = " ".join(sentences).split()
            return len(words), len(sentences), sum(map(count_syllables, words))

        return lambda lines: np.array(list(map(count, lines)))

    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | punkt_version()

    def formula(self, totals: np.ndarray) -> np.ndarray:
        words, sentences, syllables = np.moveaxis(totals, -1, 0)
        return np.maximum(0.39 * ratio(words, sentences) + 11.8 * ratio(syllables, words) - 15.59, 0)


def _read_word_list(path: Path, size: int) -> list[str]:
    words = []
    for number, line in enumerate(read_lines(path)[:size], 1):
        if not line.strip():
            raise InputError(f"{path}, line {number}: empty. A word list has one word on each line.")
        words.append(line.split()[0])
    if not words or all(map(str.isdigit, words)) or all("," in word[1:] for word in words):
        raise InputError(
            f"{path}: no words. Start each line with a word, the most frequent first; "
            "anything after a tab or a space is ignored."
        )
    return words


def _most_frequent(size: int) -> list[str]:
    """wordfreq's ``top_n_list("en", size)``, from the start of its file: its import alone takes longer.

    The file has a header, then a list of words for each frequency. Numbers of several digits are left out.
    """
    import gzip
    from importlib.metadata import distribution

    path = distribution("wordfreq").locate_file("wordfreq/data/large_en.msgpack.gz")
    from msgpack import Unpacker

    with gzip.open(str(path)) as stream:
        lists = Unpacker(stream, read_size=2**16)
        words = chain.from_iterable(islice(lists, 1, lists.read_array_header()))
        return list(islice(filterfalse(re.compile(r"\d[\d.,]").match, words), size))


def _third_quartile(ordered: list[float]) -> float:
    """numpy's ``quantile`` to the last bit, whose set-up is slow for so few values."""
    place, quarters = divmod(3 * (len(ordered) - 1), 4)
    low, high = ordered[place], ordered[place + bool(quarters)]
    return low + (high - low) * quarters / 4 if quarters < 2 else high - (high - low) * (1 - quarters / 4)


class LexicalComplexity(TokenMetric):
    """The mean over sentences of the third quartile of the content words' log ranks (Martin et al. 2018)."""

    options: ClassVar[Mapping[str, Option]] = {
        **text_options(lowercase=True),
        "words": Option("wordfreq", str),
        "size": integer(50_000, 1, 10_000_000),
    }
    needs_references = False
    higher_is_better = False
    is_percentage = False

    @property
    def files(self) -> tuple[Path, ...]:
        return () if self.settings["words"] == "wordfreq" else (Path(self.settings["words"]).expanduser(),)

    def _ranked_words(self) -> list[str]:
        if self.files:
            return _read_word_list(self.files[0], self.settings["size"])
        return _most_frequent(self.settings["size"])

    def statistics(self, corpus: Corpus) -> Statistics:
        if self.settings["language"] != "en":
            raise InputError("Metric 'lexical-complexity' is defined for English alone. Use language=en.")
        normalise, ignored, ranked = self.tokeniser(corpus).remembering, stop_words(), self._ranked_words()
        log_rank = {
            word: math.log1p(rank)
            for rank, word in enumerate(ranked)
            if word.lower() not in ignored and word not in string.punctuation
        }
        rarest = math.log1p(len(set(ranked)))

        def measure(line: str) -> float:
            ranks = [log_rank[word] for word in normalise(line).split(" ") if word in log_rank]
            return _third_quartile(sorted(ranks)) if ranks else rarest

        return lambda lines: mean_stats(list(map(measure, lines)))

    def tools(self, native: bool) -> dict[str, str]:
        words = (
            {"sha256": digest(self.files[0])} if self.files else {"wordfreq": installed_version("wordfreq")}
        )
        return super().tools(native) | words
