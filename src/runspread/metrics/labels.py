"""Metrics over one label or one number on each line, as scikit-learn and SciPy compute them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

import numpy as np

from ..errors import InputError, warn
from .base import Corpus, Metric, Statistics, mean_stats, ratio
from .options import Option, flag

MAX_CLASSES = 2_000


def as_label(line: str) -> str:
    """1.0 is the label 1, as a table with a gap saves it."""
    whole, point, fraction = line.strip().partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and not fraction.strip("0") else line.strip()


def are_classes(truth: Sequence[str]) -> bool:
    """Whether labels are few. Otherwise they are answers, of which a wrong one is new."""
    return len(set(truth)) <= max(10, len(truth) / 5)


def as_numbers(lines: Sequence[str], what: str) -> np.ndarray:
    values = np.full(len(lines), math.nan)
    for i, line in enumerate(lines):
        with suppress(ValueError):
            values[i] = float(line.replace("−", "-"))
        if not math.isfinite(values[i]):
            raise InputError(
                f"Line {i + 1} of {what} is '{line[:40]}', which is no number. Write one such as 3.5, "
                "with no "
                "header."
            )
    return values


class _OverLabels(Metric):
    of_labels = True

    def truth(self, corpus: Corpus) -> list[str]:
        if len(corpus.references) > 1:
            raise InputError(
                f"Metric '{self.name}' takes one reference for each item, not {len(corpus.references)}. Name "
                "the column of a table as 'FILE#FIELD'."
            )
        if "" in (lines := corpus.references[0]):
            raise InputError(f"Line {lines.index('') + 1} of the references has no label. Fill it in.")
        return lines


class OverClasses(_OverLabels):
    options: ClassVar[Mapping[str, Option]] = {"lowercase": flag(False, searched=False, always_shown=False)}

    def labels(self, lines: Sequence[str]) -> list[str]:
        return [as_label(line.casefold() if self.settings["lowercase"] else line) for line in lines]

    def statistics(self, corpus: Corpus) -> Statistics:
        truth = self.labels(self.truth(corpus))
        known, few = dict.fromkeys(sorted(truth)), are_classes(truth)

        def count(lines: list[str]) -> np.ndarray:
            guessed = self.labels(lines)
            if few and (strange := [i for i, label in enumerate(guessed) if label not in known]):
                message = (
                    f"{len(strange):,} of the output's labels are none of the references' "
                    f"({', '.join(list(known)[:8])}), first '{guessed[strange[0]][:40]}' at line "
                    f"{strange[0] + 1}."
                )
                if len(strange) == len(guessed) > 10:
                    raise InputError(f"{message} Write both with the same labels.")
                warn(f"{message} They count as wrong, and in macro-f1 as classes.")
            return self.counts(truth, guessed)

        return count

    def counts(self, truth: list[str], guessed: list[str]) -> np.ndarray:
        """For each class: right, true, guessed."""
        names, codes = np.unique(np.array([*truth, *guessed], dtype=object), return_inverse=True)
        if len(names) > MAX_CLASSES:
            raise InputError(
                f"Metric '{self.name}': {len(names):,} different labels, over the limit of {MAX_CLASSES:,}. "
                "Check that each line is a class, or use accuracy."
            )
        true, guess = codes.reshape(2, -1)
        stats, rows = np.zeros((len(true), len(names), 3), dtype=np.int8), np.arange(len(true))
        stats[rows, true, 0], stats[rows, true, 1], stats[rows, guess, 2] = true == guess, 1, 1
        return stats.reshape(len(true), -1)

    def segment_scores(self, stats: np.ndarray) -> np.ndarray:
        return 100 * stats[:, 0::3].sum(axis=1)


class Accuracy(OverClasses):
    def counts(self, truth: list[str], guessed: list[str]) -> np.ndarray:
        return mean_stats([100 if true == guess else 0 for true, guess in zip(truth, guessed, strict=True)])

    def segment_scores(self, stats: np.ndarray) -> np.ndarray:
        return stats[:, 0]


class MacroF1(OverClasses):
    """Over the classes that occur on either side. One that is never predicted has an F1 of 0."""

    def formula(self, totals: np.ndarray) -> np.ndarray:
        sizes = totals[..., 1::3] + totals[..., 2::3]
        return 100 * ratio(ratio(2 * totals[..., 0::3], sizes).sum(axis=-1), (sizes > 0).sum(axis=-1))


class Matthews(OverClasses):
    """Gorodkin's (2004) form for any number of classes. It is 0 where one side has a single class."""

    def formula(self, totals: np.ndarray) -> np.ndarray:
        right, true, guessed = (totals[..., i::3] for i in range(3))
        n = true.sum(axis=-1)
        spread = (n**2 - (true**2).sum(axis=-1)) * (n**2 - (guessed**2).sum(axis=-1))
        return 100 * ratio(n * right.sum(axis=-1) - (true * guessed).sum(axis=-1), np.sqrt(spread))


class Pearson(_OverLabels):
    """Statistics: x, y, x², y², xy and 1, with each side standardised, which keeps the sums exact."""

    def statistics(self, corpus: Corpus) -> Statistics:
        def standard(lines: list[str], what: str) -> np.ndarray:
            values = as_numbers(lines, what)
            if np.ptp(values) == 0:
                warn(f"Every number of {what} is the same, so there is no correlation. It is given as 0.")
                return np.zeros(len(values))
            return (values - values.mean()) / values.std()

        if np.ptp(as_numbers(self.truth(corpus), "the references")) == 0:
            raise InputError(
                "Every number of the references is the same, so nothing correlates with them. Check that the "
                "test set has labels, and that this is their column."
            )
        y = standard(self.truth(corpus), "the references")

        def count(lines: list[str]) -> np.ndarray:
            x = standard(lines, "the output")
            return mean_stats(np.column_stack([x, y, x * x, y * y, x * y]))

        return count

    def formula(self, totals: np.ndarray) -> np.ndarray:
        x, y, xx, yy, xy = np.moveaxis(ratio(totals[..., :5], totals[..., 5:]), -1, 0)
        spread = (xx - x * x) * (yy - y * y)
        return 100 * ratio(xy - x * y, np.sqrt(np.where(spread > 1e-12, spread, 0)))

    def segment_scores(self, stats: np.ndarray) -> np.ndarray:
        return 100 * stats[:, 4]


class Rmse(_OverLabels):
    higher_is_better = False
    is_percentage = False

    def statistics(self, corpus: Corpus) -> Statistics:
        truth = as_numbers(self.truth(corpus), "the references")
        return lambda lines: mean_stats((as_numbers(lines, "the output") - truth) ** 2)

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(super().formula(totals), 0))
