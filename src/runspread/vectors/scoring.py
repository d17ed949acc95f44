"""A file of vectors against analogy questions, under several settings at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import warn
from ..metrics.analogy import Analogy
from ..metrics.tokens.case import mapping
from ..text.lines import StrPath, count, describe
from .files import Vectors, read_vectors
from .questions import AnalogyQuestion
from .search import NOTHING, nearest, normalise


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each array has an entry for each question."""

    metric: Analogy
    candidates: int
    answers: list[str | None]
    known: np.ndarray  # all four words are among the candidates
    correct: np.ndarray
    tied: np.ndarray

    @property
    def counted(self) -> np.ndarray:
        return self.known | (self.metric.settings["unknown"] == "wrong")

    @property
    def stats(self) -> np.ndarray:
        return np.column_stack([self.correct, self.counted]).astype(int)

    @property
    def scores(self) -> list[float | None]:
        return [100.0 * correct if counted else None for correct, counted in self.stats.tolist()]

    def accuracy(self, among: Sequence[int] | slice = slice(None)) -> float | None:
        totals = self.stats[among].sum(axis=0)
        return float(self.metric.from_stats(totals)) if totals[1] else None


def _under_one_case(
    vectors: Vectors, questions: Sequence[AnalogyQuestion], metrics: Sequence[Analogy]
) -> dict[Analogy, Outcome]:
    limits = {metric: min(metric.limit or len(vectors.words), len(vectors.words)) for metric in metrics}
    size, convert = max(limits.values()), mapping(metrics[0].settings["case"], metrics[0].settings["locale"])
    asked = [[convert(word) for word in question.words] for question in questions]
    # Of the words that fall together, the first in the file stands for all.
    rows = {word: size for words in asked for word in words}
    first = np.full(size, NOTHING)
    for row, word in enumerate(map(convert, vectors.words[:size])):
        if word in rows:
            first[row] = rows[word] = min(rows[word], row)
    table = np.array([[rows[word] for word in words] for words in asked])
    rarest = table.max(axis=1)
    askable = rarest < size
    found = nearest(vectors.matrix[:size], first, table[askable], list(limits.values()))

    outcomes = {}
    for metric, limit in limits.items():
        answers, tied, known = np.full(len(table), NOTHING), np.zeros(len(table), dtype=bool), rarest < limit
        answers[askable], tied[askable] = found[limit].rows, found[limit].tied
        answers[~known] = NOTHING
        words = [None if row == NOTHING else vectors.words[row] for row in answers.tolist()]
        correct = (answers != NOTHING) & (first[answers] == table[:, 3])
        outcomes[metric] = Outcome(metric, limit, words, known, correct, tied & known)
    return outcomes


def evaluate(
    path: StrPath, questions: Sequence[AnalogyQuestion], metrics: Sequence[Analogy]
) -> list[Outcome]:
    """One outcome for each metric. The file is read once, and all limits of a case rule share one search."""
    limits = [metric.limit for metric in metrics]
    vectors = read_vectors(path, None if None in limits else max(filter(None, limits)))
    normalise(vectors.matrix)
    groups: dict[object, list[Analogy]] = {}
    for metric in metrics:
        groups.setdefault(mapping(metric.settings["case"], metric.settings["locale"]), []).append(metric)
    outcomes: dict[Analogy, Outcome] = {}
    for group in groups.values():
        outcomes |= _under_one_case(vectors, questions, group)
    return [outcomes[metric] for metric in metrics]


def warn_of_ties(path: StrPath, outcomes: Sequence[Outcome]) -> None:
    if most := max(int(outcome.tied.sum()) for outcome in outcomes):
        up_to = "up to " if most > 1 and len(outcomes) > 1 else ""
        warn(
            f"{describe(path)}: in {up_to}{count(most, 'question')} the expected "
            "word ties with another, within the vectors' precision. The earlier word wins here; other "
            "tools may choose differently."
        )


def why_none_known(outcome: Outcome) -> str:
    case = outcome.metric.settings["case"]
    return (
        f"no question has all four words among the first {outcome.candidates:,}, with case={case}. "
        "Raise the limit, try another case rule, or check the language of the questions."
    )
