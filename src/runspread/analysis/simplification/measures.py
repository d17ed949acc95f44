"""An output's scores: on the whole test set, by source length and by sentence."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from ... import metrics
from ...metrics.base import Corpus, Prepared, mean_stats, ratio
from ...metrics.simplification.alignment import word_class
from ...metrics.simplification.syllables import count_syllables
from ...metrics.simplification.transformations import MAX_TOKENS
from ...metrics.tokens import nltk_data
from ...metrics.tokens.tokenisers import Tokeniser


class Measure(NamedTuple):
    spec: str
    heading: str
    digits: int = 2


SCORES = (
    Measure("sari", "SARI"),
    Measure("sari:part=add", "SARI add"),
    Measure("sari:part=keep", "SARI keep"),
    Measure("sari:part=delete", "SARI delete"),
    Measure("bleu:lowercase=true", "BLEU, lower-cased"),
    Measure("fkgl", "FKGL"),
)
FEATURES = (
    Measure("compression-ratio", "Compression ratio"),
    Measure("sentence-splits", "Sentence splits"),
    Measure("levenshtein-similarity", "Levenshtein similarity"),
    Measure("exact-copies", "Exact copies"),
    Measure("additions-proportion", "Additions proportion"),
    Measure("deletions-proportion", "Deletions proportion"),
    Measure("lexical-complexity", "Lexical complexity"),
)
TRANSFORMATIONS = tuple(
    Measure(f"{operation}-f1", f"{operation.title()} F1")
    for operation in ("delete", "move", "replace", "copy")
)
WORD_EDITS = "word-edits"  # of a sentence; not a metric

GROUPS = 5
_QUICK = ("sari", "bleu:lowercase=true")  # fast enough for every run
_LONGEST_ALIGNED = MAX_TOKENS  # characters, so that no line can have more tokens
_FEWEST_FOR_WORD_LIST = 100  # sentences; on fewer, loading the list takes longer than all the rest
_NORMALISE = Tokeniser("13a", lowercase=True).remembering
# Punkt always ends a sentence at a free-standing mark before a word, and never inside a number. Only a line
# with some other mark needs NLTK, whose import takes a second.
_CERTAIN = re.compile(r"""(?<= )[.!?](?= \w|(?: ["')])?$)|(?<=\d)\.(?=\d)""")
_BOUNDARY = re.compile(r"(?<= [.!?]) (?=\w)")


def _failure(load: Callable[[], object]) -> str:
    try:
        load()
    except nltk_data.MissingDataError as error:
        return str(error)
    return ""


def _words(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if word_class(token) != "punctuation"]


@dataclass
class Measured:
    """Each score is an array: the whole test set, then each group. NaN stands where there is no text."""

    scores: dict[str, np.ndarray] = field(default_factory=dict)
    segments: dict[str, np.ndarray] = field(default_factory=dict)
    sari_stats: np.ndarray | None = None


class Measurer:
    def __init__(self, sources: list[str], references: list[list[str]], longest_output: int) -> None:
        self.corpus = Corpus(sources, references)
        self.notes: list[str] = []
        lengths = np.array(list(map(len, self.corpus.sources)))
        groups = np.array_split(np.argsort(lengths, kind="stable"), min(GROUPS, len(lengths)))
        self.group_names = [f"{lengths[group[0]]}–{lengths[group[-1]]}" for group in groups]
        self._members = np.zeros((1 + len(groups), len(lengths)))
        self._members[0] = 1
        for row, group in zip(self._members[1:], groups, strict=True):
            row[group] = 1
        self._metrics = {spec: metrics.parse(spec) for spec, *_ in (*SCORES, *FEATURES, *TRANSFORMATIONS)}
        self._counted = lru_cache(maxsize=2**14)(self._count)  # the runs of a system share many lines
        self._source_words, readability = zip(*map(self._counted, self.corpus.sources), strict=True)
        self._source_sentences = [sentences for _, sentences, _ in readability]
        self._prepared = {
            spec: Prepared(self._metrics[spec], self.corpus) for spec in self._usable(longest_output)
        }

    def _usable(self, longest_output: int) -> list[str]:
        sources, references = self.corpus.sources, self.corpus.references
        specs = [spec for spec, *_ in FEATURES if spec not in ("sentence-splits", "lexical-complexity")]
        if len(sources) < _FEWEST_FOR_WORD_LIST:
            self.notes.append(f"Lexical complexity is shown from {_FEWEST_FOR_WORD_LIST} sentences on.")
        elif failure := _failure(nltk_data.stop_words):
            self.notes.append(f"Lexical complexity is left out for want of NLTK's stop words. {failure}")
        else:
            specs.append("lexical-complexity")
        if not references:
            self.notes.append("There are no references, so there is no SARI, BLEU or transformation score.")
            return specs
        longest = max(longest_output, *(max(map(len, text)) for text in (sources, *references)))
        if longest > _LONGEST_ALIGNED:
            self.notes.append(f"Transformation scores are left out, as a line has {longest:,} characters.")
            return [*specs, *_QUICK]
        return [*specs, *_QUICK, *(column.spec for column in TRANSFORMATIONS)]

    @cached_property
    def _punkt(self) -> Callable[[str], list[str]]:
        if failure := _failure(nltk_data.sentence_splitter):
            self.notes.append(
                "Without Punkt, a sentence is taken to end at each full stop, ! or ? before a word, so FKGL "
                f"and sentence splits may differ slightly from the metrics of those names. {failure}"
            )
            return _BOUNDARY.split
        return nltk_data.sentence_splitter()

    def _sentences(self, text: str) -> list[str]:
        if len(_CERTAIN.findall(text)) == sum(map(text.count, ".!?")):
            return _BOUNDARY.split(text) if text else []
        return self._punkt(text)

    def _count(self, line: str) -> tuple[list[str], tuple[int, int, int]]:
        """Its words, and FKGL's statistics."""
        text = _NORMALISE(line)
        sentences = self._sentences(text)
        tokens = " ".join(sentences).split()
        return _words(text.split()), (len(tokens), len(sentences), sum(map(count_syllables, tokens)))

    def _counted_here(self, lines: list[str], measured: Measured) -> dict[str, np.ndarray]:
        words, rows = zip(*map(self._counted, lines), strict=True)
        measured.segments[WORD_EDITS] = np.array(list(map(Levenshtein.distance, self._source_words, words)))
        fkgl = np.array(rows)
        return {"fkgl": fkgl, "sentence-splits": mean_stats(ratio(fkgl[:, 1], self._source_sentences))}

    def _summarise(self, stats: dict[str, np.ndarray], present: np.ndarray, measured: Measured) -> None:
        members = self._members * present
        for spec, metric in self._metrics.items():
            if (rows := stats.get("sari" if metric.name == "sari" else spec)) is not None:
                measured.scores[spec] = np.where(
                    members.any(axis=1), metric.from_stats(members @ rows), np.nan
                )
                if spec in stats and metric.name != "bleu":
                    measured.segments[spec] = np.where(present, metric.from_stats(rows), np.nan)

    def output(self, lines: list[str], *, fully: bool = True, aligned: bool = True) -> Measured:
        """Unless ``fully``, on SARI and BLEU alone. Unless ``aligned``, without the transformations."""
        measured = Measured()
        stats = {
            spec: prepared.score(lines).stats
            for spec, prepared in self._prepared.items()
            if spec in _QUICK or (fully and (aligned or not prepared.metric.needs_references))
        }
        if fully:
            stats |= self._counted_here(lines, measured)
        if "sari" in stats:
            measured.sari_stats = stats["sari"].astype(np.int32)
        self._summarise(stats, np.ones(len(lines), bool), measured)
        return measured

    def reference(self, number: int) -> Measured:
        """One reference, against the others. The sentences that it or they lack are left out."""
        lines, measured = self.corpus.references[number], Measured()
        others = [text for i, text in enumerate(self.corpus.references) if i != number]
        present = np.array(list(map(bool, lines)))
        stats = {
            spec: prepared.score(lines).stats
            for spec, prepared in self._prepared.items()
            if not prepared.metric.needs_references
        }
        self._summarise(stats | self._counted_here(lines, measured), present, measured)
        if others:
            corpus = self.corpus.without(number)
            stats = {spec: Prepared(self._metrics[spec], corpus).score(lines).stats for spec in _QUICK}
            self._summarise(stats, present & np.array(list(map(any, zip(*others, strict=True)))), measured)
        return measured
