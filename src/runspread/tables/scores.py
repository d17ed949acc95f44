"""Scores from any of the ways in: one long table, with what its reader knows of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..store.layout import StoppingEntry
from ..store.study import StoredStudy
from ..text.inputs import EvaluationSet, Text, Texts
from .table import Table


class ItemText(NamedTuple):
    """What a harness's log says of one item."""

    question: str
    answer: str
    target: str


class Segments(NamedTuple):
    """The items of one evaluation."""

    scores: np.ndarray
    stats: np.ndarray | None
    ids: np.ndarray | None = None
    """Without them, items pair by their place."""
    documents: np.ndarray | None = None
    """Each item's document, where the items do not come in the order of a test set's lines."""
    texts: Callable[[Sequence[int]], list[ItemText]] | None = None
    """Reads the text of the items at these positions from a log."""
    answers: np.ndarray | None = None
    """Where each score is the share of right ones among an item's answers: how many it has."""


class History(NamedTuple):
    """Every step of every run, where a table has been cut down to one step for each."""

    table: Table
    steps: np.ndarray
    """Each row's step as a number."""
    choice: str
    """How the one step was chosen: last, best or given."""
    dev: str
    """The name of the scores that the best step was chosen by."""
    stopped_early: frozenset[int]
    """The index of each row that was kept of a run which ended before others of its system."""


@dataclass(frozen=True)
class Wanted:
    """What a reader may need to know of the command."""

    metrics: Sequence[str] = ()
    source: Text | None = None
    references: Texts | None = None
    test_set: str | None = None
    names_columns: bool = False
    """Whether the options name columns of the input's own, which shows that it is meant as a table."""
    earlier_steps: bool = True
    """Whether a training's history is of use. A model that is fitted to the rows would take it for runs."""


@dataclass(frozen=True, eq=False)
class Scores:
    table: Table
    factors: pd.DataFrame | None = None
    """A study's factors, with their classes and baselines."""
    fields: list[str] = field(default_factory=list)
    """The columns that a pattern's fields, or a harness's logs, fill."""
    step_fields: Sequence[str] = ()
    """The fields of a pattern that follow a word such as checkpoint."""
    history: History | None = None
    metrics: Sequence[str] | None = None
    """The metrics that were asked for, where the reader knows them by other names than were typed."""
    segments: Callable[[int], Segments | None] | None = None
    """Where rows are whole evaluations: a row's items, by the row's index."""
    sentences: Callable[[str], list[str] | None] = lambda test_set: None
    """A test set's source text."""
    documents: Callable[[str], list[str] | None] = lambda test_set: None
    """The document of each of a test set's lines, if it came with them."""
    unit: str = "sentences"
    directions: Mapping[str, bool] = field(default_factory=dict)
    """For some metrics, whether higher is better."""
    cut_off: Mapping[int, int] = field(default_factory=dict)
    """By a row's index, how many of its outputs ended at the limit on their length."""

    texts: EvaluationSet | None = None
    """What output files were scored against."""
    files: Mapping[int, Path] = field(default_factory=dict)
    """The output file behind each row, by its index."""

    fixed: bool = False
    """Whether the systems are given models, as in a harness's logs. Each total then has its `stderr`."""
    groups: frozenset[str] = frozenset()
    """Test sets that are made of others in the table."""
    full_names: Mapping[str, str] = field(default_factory=dict)
    """For systems that were asked in different ways, the name that says how, by the name without that."""

    study: StoredStudy | None = None
    untrained: bool = False
    """Whether a study only prompts given models."""
    given_outputs: bool = False
    """Whether a study only scores outputs that were made elsewhere."""
    folds: list[str] | None = None
    """The factors by which a study splits its data."""
    test_share: float | None = None
    """The share of the data that each of those splits holds out."""
    stopping: StoppingEntry | None = None

    @property
    def is_study(self) -> bool:
        return self.factors is not None

    @property
    def is_table(self) -> bool:
        """Whether nothing but its headers says what its columns mean."""
        return not self.is_study and not self.fields

    @property
    def made_here(self) -> bool:
        """Whether a study made each run itself, so that none is a copy of another."""
        return self.is_study and not self.given_outputs

    @property
    def classes(self) -> dict[str, str]:
        if self.factors is None:
            return {}
        return dict(zip(self.factors["name"], self.factors["class"], strict=True))

    @property
    def factor_names(self) -> list[str]:
        return self.fields if self.factors is None else self.factors["name"].tolist()


Reader = Callable[[object, Wanted], Scores | None]
"""Gives None for an input that is not of its kind."""
