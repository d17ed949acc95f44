"""Puts two systems on the ground that they share: the same items, the same levels, and the same models."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from .arrays import merged_rows
from .samples import Pairing, RunAxis, Sample


class Lack(Enum):
    """What two systems would need to be compared."""

    COMMON_RUNS = auto()
    COMMON_LEVELS = auto()
    COMMON_ITEMS = auto()
    LINKED_RUNS = auto()  # runs that share some items
    SAME_ITEMS_IN_A_FOLD = auto()
    SAME_SPLITS = auto()
    RUNS_WITHIN_BUDGET = auto()


class MismatchError(Exception):
    """`names` are the systems concerned. `detail` is an axis's name, or the budget."""

    def __init__(self, lack: Lack, *samples: Sample, detail: object = None) -> None:
        super().__init__(lack)
        self.lack, self.names, self.detail = lack, [sample.name for sample in samples], detail


@dataclass
class LeftOut:
    """What only one of two systems has."""

    runs: int = 0
    items: int = 0
    levels: int = 0
    axis: str = ""
    """That of the levels."""


class Aligned:
    """Two samples, cut down to what both have."""

    def __init__(self, system: Sample, baseline: Sample, paired: bool) -> None:
        self.system, self.baseline, self.left_out = system, baseline, LeftOut()
        self.kept_items: np.ndarray | None = None
        """Where some items were left out, whether each one was kept."""
        self.same_models = (paired or self._are_same_models()) and not (system.fixed or baseline.fixed)
        if self.same_models and system.runs != baseline.runs:
            self._on_common_runs()
        for position, axis in enumerate(system.axes):
            if axis.pairing is Pairing.ALWAYS:
                self._on_common_levels(self.system.axes[position], self.baseline.axes[position])
        if self.system.gaps or self.baseline.gaps:
            self._on_common_items()

    @property
    def sides(self) -> tuple[Sample, Sample]:
        return self.system, self.baseline

    def _are_same_models(self) -> bool:
        if not (self.system.models and self.baseline.models):
            return False
        ours, theirs = (set(zip(side.runs, side.models, strict=True)) for side in self.sides)
        common = set(self.system.runs) & set(self.baseline.runs)
        return ours == theirs or len(ours & theirs) == len(common) > 1

    def _on_common_runs(self) -> None:
        common = sorted(set(self.system.runs) & set(self.baseline.runs))
        if not common:
            raise MismatchError(Lack.COMMON_RUNS, *self.sides)
        self.left_out.runs += len(self.system.runs) + len(self.baseline.runs) - 2 * len(common)
        self.system, self.baseline = (side.take(list(map(side.runs.index, common))) for side in self.sides)

    def _on_common_levels(self, ours: RunAxis, theirs: RunAxis) -> None:
        """A system with no such level, as a model that takes no prompt, is set against all of them."""
        if ours.levels == theirs.levels:
            return
        common = set(ours.levels) & set(theirs.levels)
        if not common and min(len(ours.levels), len(theirs.levels)) == 1 and ours.held_out is None:
            return
        if len(common) < 2:
            raise MismatchError(Lack.COMMON_LEVELS, *self.sides, detail=ours.name)
        self.left_out.levels += len(set(ours.levels) ^ set(theirs.levels))
        self.left_out.axis = ours.name
        self.system, self.baseline = (
            side.take([run for run, label in enumerate(axis.labels) if label in common])
            for side, axis in zip(self.sides, (ours, theirs), strict=True)
        )

    def _on_common_items(self) -> None:
        anywhere = self.system.scored | self.baseline.scored
        if self.system.folds:
            self._on_the_same_splits()
        elif self.same_models:
            self._on_the_same_cells()
        kept = self.system.scored & self.baseline.scored
        if not kept.any():
            raise MismatchError(Lack.COMMON_ITEMS, *self.sides)
        self.left_out.items += int(anywhere.sum() - kept.sum())
        if not kept.all():
            self.kept_items = kept
            self.system, self.baseline = (side.on(kept) for side in self.sides)
        for side in self.sides:
            if not (side.folds or side.is_linked):
                raise MismatchError(Lack.LINKED_RUNS, side)

    def _keep_cells(self, ours: np.ndarray, theirs: np.ndarray) -> None:
        """Drops each side's scores outside its mask, and the runs that are then empty."""
        sides = []
        for side, kept in zip(self.sides, (ours, theirs), strict=True):
            assert side.items is not None
            items = np.where(kept, side.items, np.nan)
            runs = np.flatnonzero(~np.isnan(items).all(axis=1))
            if not len(runs):
                raise MismatchError(Lack.COMMON_ITEMS, *self.sides)
            if np.isnan(items).sum() > side.gaps:
                side = replace(side.take(runs), rescore=None).with_items(items[runs])
            sides.append(side)
        self.system, self.baseline = sides

    def _on_the_same_cells(self) -> None:
        assert self.system.items is not None and self.baseline.items is not None
        both = ~np.isnan(self.system.items + self.baseline.items)
        self._keep_cells(both, both)

    def _on_the_same_splits(self) -> None:
        tested, codes = [], []
        for side in self.sides:
            assert side.items is not None and side.folds is not None
            share = merged_rows((~np.isnan(side.items)).astype(float), side.folds.codes)
            if share[share > 0].mean() < 0.8:
                raise MismatchError(Lack.SAME_ITEMS_IN_A_FOLD, side)
            tested.append(share > 0)
            codes.append(side.folds.codes)
        both, either = tested[0] & tested[1], tested[0] | tested[1]
        if (both.sum(axis=1) < 0.6 * either.sum(axis=1)).any():
            raise MismatchError(Lack.SAME_SPLITS, *self.sides)
        self._keep_cells(both[codes[0]], both[codes[1]])
