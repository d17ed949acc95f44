"""One system's scores as runs × items, with the axes along which the runs were drawn."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .arrays import is_connected, merged_rows
from .items import ItemSet
from .levels import combine


class Pairing(Enum):
    """When a label on an axis means the same thing in two systems."""

    SAME_MODEL = auto()  # a seed: only where both systems are one trained model
    SAME_LEVELS = auto()  # where both have the very same labels
    ALWAYS = auto()  # so two systems are compared on the labels that both have


@dataclass(frozen=True, eq=False)
class RunAxis:
    """An axis that tells a system's runs apart."""

    name: str
    labels: np.ndarray
    """Each run's level, as text."""
    pairing: Pairing = Pairing.SAME_MODEL
    held_out: float | None = None
    """For folds: the share of the data that each one tests on."""

    @property
    def is_seed(self) -> bool:
        return self.pairing is Pairing.SAME_MODEL

    @cached_property
    def levels(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.labels)))

    @cached_property
    def codes(self) -> np.ndarray:
        """Each run's place in `levels`, which is the same in every system that has those levels."""
        place = {level: code for code, level in enumerate(self.levels)}
        return np.array([place[label] for label in self.labels], dtype=np.intp)


class Reported(NamedTuple):
    """What a log with totals alone says of a score."""

    variance: float
    """NaN where the log does not say."""
    items: int


class Ratings(NamedTuple):
    """Who rated what. A cell is a rater and an item, and all systems have the same cells."""

    axis: str
    names: list[str]
    raters: np.ndarray
    items: np.ndarray
    shares: np.ndarray
    """Of each cell in its item's score."""
    sums: np.ndarray
    """Each cell's part of its item's score, beyond the run's mean."""
    team: int = 0
    """Systems with the same value may share raters."""

    @property
    def used(self) -> frozenset[int]:
        """The raters who scored this system."""
        return frozenset(np.flatnonzero(np.bincount(self.raters, self.shares)).tolist())

    def on(self, kept: np.ndarray) -> "Ratings":
        cells = kept[self.items]
        items = (np.cumsum(kept) - 1)[self.items[cells]]
        return self._replace(
            raters=self.raters[cells], items=items, shares=self.shares[cells], sums=self.sums[cells]
        )


class Judged(NamedTuple):
    """The scores behind a judge's corrected ones, as runs × items with NaN where there is none."""

    judge: np.ndarray
    human: np.ndarray
    slope: float = 0.0

    @property
    def labelled(self) -> np.ndarray:
        """For each item, whether some run has a human score."""
        return ~np.isnan(self.human).all(axis=0)

    @property
    def item_means(self) -> np.ndarray:
        return merged_rows(self.judge, np.zeros(len(self.judge), dtype=np.intp))[0]

    def part(self, index: Any) -> "Judged":
        return Judged(self.judge[index], self.human[index], self.slope)


@dataclass(frozen=True)
class Votes:
    """What is behind a strength. A count is None where no column names such things."""

    count: int
    prompts: int | None
    voters: int | None
    terms: list[tuple[frozenset[str], np.ndarray, float]]
    """The axes, deviations and degrees of freedom of each. Empty if one prompt or voter has all its votes."""


class Sizes(NamedTuple):
    """How many of each have a score."""

    items: int | None = None
    documents: int | None = None
    tasks: int | None = None


@dataclass(frozen=True)
class Losses:
    """What a system's sample lacks, and why."""

    failed: int = 0
    """Runs that gave no score."""
    copies: int = 0
    """Runs that repeated another one exactly."""
    collapsed: int | None = None
    """Runs that scored below the limit, if there is one."""
    all_collapsed: bool = False
    """If every run collapsed, they stay in the sample, so that there is a score to show."""
    cut_off: int = 0
    """Outputs that ended at the limit on their length."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One system's runs. What is worked out from them is kept, so that it serves every pair."""

    name: str
    runs: list[str]
    scores: np.ndarray
    items: np.ndarray | None = None
    """Runs × items, NaN where missing."""
    axes: tuple[RunAxis, ...] = ()
    item_set: ItemSet = field(default_factory=ItemSet)
    fixed: bool = False
    """Whether it is one given model. Its seeds are then repeated answers."""
    models: tuple[str, ...] = ()
    """Each run's trained model, where that is known."""
    dev: np.ndarray | None = None
    losses: Losses = Losses()
    reported: Reported | None = None
    ratings: Ratings | None = None
    judged: Judged | None = None
    """With this, `items` are the pseudo-values of `judges.corrected`."""
    votes: Votes | None = None
    unanswered: np.ndarray | None = None
    """For each item, whether it was asked and got no score."""
    rescore: Callable[[np.ndarray], np.ndarray] | None = None
    """For a corpus metric: `items` again, with each group of items as a corpus. Group -1 is unused."""
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    @cached_property
    def conditions(self) -> np.ndarray:
        """Each run's levels on the axes that are no seeds, as one label."""
        columns = [axis.labels for axis in self.axes if not axis.is_seed] or [np.full(len(self.runs), "")]
        return np.array(["\x1f".join(labels) for labels in zip(*columns, strict=True)], dtype=object)

    @cached_property
    def condition_count(self) -> int:
        return len(set(self.conditions))

    @cached_property
    def folds(self) -> RunAxis | None:
        return next((axis for axis in self.axes if axis.held_out is not None), None)

    @property
    def constant(self) -> bool:
        return self.fixed and len(self.runs) == 1

    @cached_property
    def unreplicated(self) -> bool:
        """Whether it shows one draw of something that varies. Each fold has a training of its own."""
        seeds = [axis for axis in self.axes if axis.is_seed]
        if self.fixed:
            return False
        if self.folds or not seeds:
            return len(self.runs) < 2
        return all(len(axis.levels) < 2 for axis in seeds)

    def sampled_axes(self, new_items: bool) -> list[RunAxis]:
        """A fixed system's repeated answers are averaged, since the variance over items holds their noise."""
        holds_seeds = self.fixed and new_items and self.items is not None
        return [axis for axis in self.axes if len(axis.levels) > 1 and not (holds_seeds and axis.is_seed)]

    def cells(self, axes: Sequence[RunAxis]) -> np.ndarray:
        """A code for each run's levels on these axes."""
        return combine([axis.codes for axis in axes]) if axes else np.zeros(len(self.runs), dtype=np.intp)

    @cached_property
    def gaps(self) -> int:
        return 0 if self.items is None else int(np.isnan(self.items).sum())

    @cached_property
    def scored(self) -> np.ndarray:
        """For each item, whether some run has a score for it."""
        assert self.items is not None
        return ~np.isnan(self.items).all(axis=0)

    @cached_property
    def is_linked(self) -> bool:
        """Whether its runs share enough items for a run's luck to be told from its items' difficulty."""
        axes = self.sampled_axes(True)
        if self.items is None or not self.gaps or not axes:
            return True
        present = np.zeros((self.cells(axes).max() + 1, self.items.shape[1]), dtype=bool)
        np.logical_or.at(present, self.cells(axes), ~np.isnan(self.items))
        return is_connected(present[:, self.scored])

    @cached_property
    def sizes(self) -> Sizes:
        if self.reported:
            return Sizes(self.reported.items or None, None, self.item_set.task_count)
        if self.votes:
            return Sizes(self.votes.prompts or self.votes.count)
        if self.items is None:
            return Sizes()
        documents, tasks = self.item_set.documents, self.item_set.tasks
        return Sizes(
            int(self.scored.sum()),
            None if documents is None else len(np.unique(documents[self.scored])),
            None if tasks is None else len(np.unique(tasks[self.scored])),
        )

    @cached_property
    def fingerprints(self) -> list[int]:
        """Two runs have the same one if all their scores are equal."""
        rows = self.scores[:, None] if self.items is None else self.items
        return [hash(row.tobytes()) for row in np.where(np.isnan(rows), np.inf, rows + 0.0)]

    def with_items(self, items: np.ndarray) -> "Sample":
        return replace(self, items=items, scores=self.item_set.scores(items))

    def within(self, groups: np.ndarray) -> "Sample":
        """The mean of each group of items is then the group's own corpus score."""
        return self.with_items(self.rescore(groups)) if self.rescore else self

    def on(self, kept: np.ndarray) -> "Sample":
        """Restricted to some items. A run that has none of them is dropped."""
        assert self.items is not None
        if kept.all():
            return self
        part = self.take(np.flatnonzero(~np.isnan(self.items[:, kept]).all(axis=1)))
        if self.unanswered is not None:
            part = replace(part, unanswered=self.unanswered[kept])
        part = replace(
            part,
            ratings=part.ratings and part.ratings.on(kept),
            judged=part.judged and part.judged.part(np.s_[:, kept]),
        )
        assert part.items is not None
        item_set, rescore_all = self.item_set.take(kept), part.rescore
        if rescore_all is None:
            return replace(part, item_set=item_set).with_items(part.items[:, kept])

        def rescore(groups: np.ndarray) -> np.ndarray:
            everywhere = np.full(len(kept), -1)
            everywhere[kept] = groups
            return rescore_all(everywhere)[:, kept]

        tasks = np.zeros(item_set.count, dtype=np.intp) if item_set.tasks is None else item_set.tasks
        return replace(part, item_set=item_set, rescore=rescore).within(tasks)

    def take(self, runs: Sequence[int] | np.ndarray) -> "Sample":
        rescore_all = self.rescore
        return replace(
            self,
            runs=[self.runs[run] for run in runs],
            scores=self.scores[runs],
            items=None if self.items is None else self.items[runs],
            axes=tuple(replace(axis, labels=axis.labels[runs]) for axis in self.axes),
            models=tuple(self.models[run] for run in runs) if self.models else (),
            dev=None if self.dev is None else self.dev[runs],
            judged=self.judged and self.judged.part(runs),
            rescore=None if rescore_all is None else lambda groups: rescore_all(groups)[runs],
        )

    def as_given(self) -> "Sample":
        """These very outputs, with nothing sampled but the items."""
        return self.once("as given", lambda: replace(self, fixed=True, axes=(), models=(), losses=Losses()))
