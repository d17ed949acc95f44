"""The scores of an evaluation's single items. Their text stays in the log until it is asked for."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..scores import ItemText

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Items:
    ids: np.ndarray
    scores: np.ndarray
    texts: Callable[[Sequence[int]], list[ItemText]]
    """Reads the text of the items at these positions."""
    questions: np.ndarray | None = None
    """Hashes, which show whether an id means the same item in another log."""
    prompts: np.ndarray | None = None
    """Hashes, where another model that is asked in the same way would have the same ones."""
    targets: np.ndarray | None = None
    """Hashes, where a question's hash also changes with the way of asking it."""
    clusters: np.ndarray | None = None
    """Hashes of the documents that the items belong to."""
    answers: np.ndarray | None = None
    """Where each score is the share of right ones among an item's answers: how many it has."""

    def average_to(self, score: float) -> bool:
        return len(self.scores) > 0 and math.isclose(self.scores.mean(), score, rel_tol=1e-6, abs_tol=1e-7)

    def stderr(self) -> float | None:
        """Of the mean, over the clusters if there are any."""
        deviations = self.scores - self.scores.mean()
        if self.clusters is not None:
            deviations = np.bincount(np.unique(self.clusters, return_inverse=True)[1], deviations)
        if (units := len(deviations)) < 2:
            return None
        return math.sqrt(deviations @ deviations * units / (units - 1)) / len(self.scores)


def _all_or_none(arrays: list[np.ndarray | None]) -> np.ndarray | None:
    known = [array for array in arrays if array is not None]
    return np.concatenate(known) if len(known) == len(arrays) else None


def joined(parts: Sequence[Items], prefixes: Sequence[str]) -> Items:
    """The items of several parts as one set. Each part's ids get its prefix."""
    starts = np.cumsum([0, *(len(part.ids) for part in parts)])
    readers = [part.texts for part in parts]

    def texts(positions: Sequence[int]) -> list[ItemText]:
        by_position: dict[int, ItemText] = {}
        for read, start, end in zip(readers, starts, starts[1:], strict=False):
            if inside := [position for position in positions if start <= position < end]:
                by_position.update(zip(inside, read([at - start for at in inside]), strict=True))
        return [by_position[position] for position in positions]

    return Items(
        np.concatenate([np.char.add(prefix, part.ids) for prefix, part in zip(prefixes, parts, strict=True)]),
        np.concatenate([part.scores for part in parts]),
        texts,
        questions=_all_or_none([part.questions for part in parts]),
        targets=_all_or_none([part.targets for part in parts]),
        clusters=_all_or_none([part.clusters for part in parts]),
        answers=_all_or_none([part.answers for part in parts]),
    )


def with_occurrences(keys: Iterable[Key]) -> list[tuple[Key, int]]:
    """Each key, with the number of times that it came before."""
    seen: Counter[Key] = Counter()
    numbered = []
    for key in keys:
        numbered.append((key, seen[key]))
        seen[key] += 1
    return numbered


def as_text(value: object) -> str:
    if isinstance(value, list):
        return " | ".join(map(as_text, value))
    return "" if value is None else str(value)
