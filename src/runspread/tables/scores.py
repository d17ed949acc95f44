"""Scores from any of the ways in, behind one interface."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import metrics
from ..errors import InputError
from ..stats.samples import pseudo_values
from ..store.layout import StoppingEntry
from .table import Table, fold

_LOWER_IS_BETTER = re.compile(
    r"(?:^|[\W_])(?:[wcpd]er|loss|nll|ppl|perplexity|errors?|r?mse|mae|bpc|bits_per_\w+)(?:$|[\W_])(?!.*reduction)"
)


class Segments(NamedTuple):
    scores: np.ndarray
    stats: np.ndarray | None
    ids: np.ndarray | None = None
    """Without them, items pair by their place."""


@dataclass(frozen=True, eq=False)
class Scores:
    table: Table
    factors: pd.DataFrame | None = None
    """A study's factors, with their classes and baselines."""
    fields: list[str] = field(default_factory=list)
    """A pattern's fields."""
    segments: Callable[[int], Segments | None] | None = None
    """For a study or a pattern, whose rows are whole evaluations: a row's sentences, by its index."""
    sentences: Callable[[str], list[str] | None] = lambda test_set: None
    """A test set's source text."""
    documents: Callable[[str], list[str] | None] = lambda test_set: None
    """The document of each of its lines, if it came with them."""
    chosen: frozenset[str] = frozenset()
    """The columns that --where restricted."""

    held: dict[str, str] = field(default_factory=dict)
    """The factors of a study that were held at one level, unasked."""
    fixed: bool = False
    """Whether the systems are given models, as in a harness's logs. Each total then has its `stderr`."""
    untrained: bool = False
    """Whether a study only prompts given models."""
    folds: list[str] | None = None
    """The factors by which a study splits its data, and below the share that each split holds out."""
    test_share: float | None = None
    stopping: StoppingEntry | None = None
    unit: str = "sentences"
    groups: frozenset[str] = frozenset()
    """Test sets that are made of others in the table."""

    @property
    def classes(self) -> dict[str, str]:
        return (
            {}
            if self.factors is None
            else dict(zip(self.factors["name"], self.factors["class"], strict=True))
        )

    @property
    def factor_names(self) -> list[str]:
        return self.fields if self.factors is None else self.factors["name"].tolist()


def known_metric(*names: str | None) -> metrics.Metric | None:
    """The metric that the first fitting signature or name stands for."""
    for name in filter(None, names):
        try:
            return metrics.parse(name)
        except InputError:
            continue
    return None


def direction(name: str, known: metrics.Metric | None = None) -> tuple[bool, bool]:
    """Whether higher is better, and whether more than the score's name says so."""
    stated = fold(name).partition("higher_is_better=")[2].partition(",")[0]
    if stated in ("true", "false"):
        return stated == "true", True
    if known := known or known_metric(name):
        return known.higher_is_better, True
    return not _LOWER_IS_BETTER.search(fold(name)), False


def parse_stats(cells: list[str], name: str) -> np.ndarray | None:
    """Sentences × statistics, or None if some sentence has none."""
    if not all(cells):
        return None
    try:
        stats = np.loadtxt(cells, ndmin=2, comments=None)
    except ValueError as error:
        raise InputError(f"{name}: the column 'stats' is damaged ({error}). Write the file again.") from None
    return stats if np.isfinite(stats).all() else None


def additive_scores(segments: Segments, metric: metrics.Metric | None) -> np.ndarray:
    """Sentence scores whose mean is the corpus score, where the statistics allow that."""
    if segments.stats is None or metric is None:
        return segments.scores
    try:
        return pseudo_values(segments.stats, metric.from_stats)
    except (ValueError, IndexError):
        raise InputError(
            f"The stored statistics do not fit the metric '{metric.name}'. Score the outputs again."
        ) from None
