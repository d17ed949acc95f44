"""Two systems on the ground that they share, and the test that applies there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError, warn
from .contrasts import contrast
from .estimates import Estimate
from .likelihood_tests import item_only, with_holes
from .samples import MOST_MISSING, Sample, group_means
from .sequential import FIRST, Look


@dataclass(frozen=True)
class Options:
    new_items: bool = True
    item_only: bool = False
    paired: bool = False
    higher_is_better: bool = True
    alpha: float = 0.05
    margin: float | None = None
    max_runs: int | None = None
    """The budget, where runs are added until there is an answer."""

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1


def fingerprints(sample: Sample) -> list[bytes]:
    rows = sample.scores[:, None] if sample.items is None else sample.items
    return [row.tobytes() for row in np.where(np.isnan(rows), np.inf, rows + 0.0)]


def complete_items(samples: Sequence[Sample]) -> np.ndarray:
    """The items that every run has."""
    return np.all([~np.isnan(s.items).any(axis=0) for s in samples if s.items is not None], axis=0)


def samples_items(sample: Sample, options: Options) -> bool:
    """Whether the claim is about new items. Tasks with one score each are so only if they are sampled."""
    if sample.items is None or sample.reported or not options.new_items:
        return options.new_items and bool(sample.reported)
    tasks = sample.layout.tasks
    return sample.items.shape[1] > (1 if tasks is None or sample.layout.new_tasks else int(tasks.max()) + 1)


def _by_level(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Levels × items: the share of a level's runs that have the item. And each run's level."""
    assert sample.items is not None
    level = np.unique(sample.levels, return_inverse=True)[1]
    return group_means((~np.isnan(sample.items.T)).astype(float), level).T, level


def _first_runs(sample: Sample, look: Look) -> Sample:
    """A side that is ahead waits for the other, since each further way to look would add false alarms."""
    if look.runs > look.budget:
        raise InputError(
            f"{sample.name} has over {look.budget} runs, which --max-runs gives as the most. The error "
            "rates hold "
            "only for the budget that was set before the first look."
        )
    if sample.fixed or len(sample.runs) == look.runs:
        return sample
    models = sample.models[: look.runs] if len(sample.models) == len(sample.runs) else sample.models
    return replace(sample.take(list(range(look.runs))), models=models)


class Pair:
    """Two systems on the items and shared levels that both have. Paired runs are on both sides too."""

    def __init__(self, system: Sample, baseline: Sample, options: Options) -> None:
        self.names, self.look = f"{system.name} and {baseline.name}", None
        if options.max_runs and not (system.fixed and baseline.fixed):
            self.look = Look(min(len(s.runs) for s in (system, baseline) if not s.fixed), options.max_runs)
            system, baseline = (_first_runs(sample, self.look) for sample in (system, baseline))
        self.system, self.baseline, self.options = system, baseline, options
        same_models = bool(system.models) and set(system.models) == set(baseline.models)
        self.paired = options.paired or (same_models and set(system.runs) == set(baseline.runs))
        self.paired &= not (system.fixed or baseline.fixed)
        self.used, self.holes, self.sparse = np.zeros(0, dtype=bool), 0, False
        if self.paired:
            self._on_common_runs()
        if system.shared and baseline.shared:
            self._on_common_levels()
        if system.items is not None:
            self._on_common_items()

    @property
    def sides(self) -> tuple[Sample, Sample]:
        return self.system, self.baseline

    def _on_common_runs(self) -> None:
        common = [run for run in self.system.runs if run in self.baseline.runs]
        if not common:
            raise InputError(f"{self.names} have no run label in common, so they cannot be --paired.")
        if alone := len(self.system.runs) + len(self.baseline.runs) - 2 * len(common):
            warn(f"{self.names}: runs left out because they have no partner: {alone}.")
        self.system, self.baseline = (s.take([s.runs.index(run) for run in common]) for s in self.sides)

    def _on_common_levels(self) -> None:
        """A system that has none of them, such as a model that takes no prompt, is set against them all."""
        ours, theirs = (set(sample.levels) for sample in self.sides)
        what = "folds" if self.system.folds else "levels of the shared factor"
        alone = min(len(ours), len(theirs)) == 1 and not ours & theirs
        if ours == theirs or (alone and not self.system.folds):
            return
        if len(common := ours & theirs) < 2:
            raise InputError(f"{self.names} have fewer than two {what} in common, so those cannot be paired.")
        warn(f"{self.names}: {what} left out because one side lacks them: {len(ours ^ theirs)}.")
        self.system, self.baseline = (
            s.take([run for run, level in enumerate(s.levels) if level in common]) for s in self.sides
        )

    def _on_common_items(self) -> None:
        if self.system.folds:
            self._on_the_same_folds()
        has = [~np.isnan(s.items).all(axis=0) for s in self.sides if s.items is not None]
        self.used = complete_items(self.sides) if self.paired and not self.system.folds else has[0] & has[1]
        if not self.used.any():
            raise InputError(
                f"{self.names} have no scored item in common. Check the item column, or use --item."
            )
        if dropped := int((has[0] | has[1]).sum() - self.used.sum()):
            warn(f"{self.names}: items left out because one side lacks their scores: {dropped:,}.")
        self.system, self.baseline = (sample.on(self.used) for sample in self.sides)
        if self.system.folds:
            return
        gaps = [np.isnan(s.items) for s in self.sides if s.items is not None and not s.fixed]
        self.holes = sum(int(own.sum()) for own in gaps)
        self.sparse = any(own.mean() > MOST_MISSING for own in gaps)
        if self.sparse and not self.plain:
            raise InputError(
                f"{self.names}: the runs lack over a third of the scores, and this design cannot be tested "
                "so. Where each run has its own items, use --fold; where tasks have their own runs, give "
                "those the same labels in each task."
            )

    def _on_the_same_folds(self) -> None:
        found = [_by_level(sample) for sample in self.sides]
        for sample, (share, _) in zip(self.sides, found, strict=True):
            if share[share > 0].mean() < 0.8:
                raise InputError(
                    f"The runs of {sample.name} that have the same fold have different items. If the "
                    "cross-validation was repeated, number its repetitions in a column 'repeat'."
                )
        both, either = (found[0][0] > 0) & (found[1][0] > 0), (found[0][0] > 0) | (found[1][0] > 0)
        if (both.sum(axis=1) < 0.6 * either.sum(axis=1)).any():
            raise InputError(
                f"{self.names} have different items in the same fold, so their folds cannot be paired. Run "
                "both on the same splits."
            )
        if dropped := int((either & ~both).sum()):
            warn(f"{self.names}: scores left out because one side lacks them: {dropped:,}.")
            self.system, self.baseline = (
                replace(s, rescore=None).with_items(np.where(both[level], s.items, np.nan))
                for s, (_, level) in zip(self.sides, found, strict=True)
                if s.items is not None
            )

    @property
    def plain(self) -> bool:
        """Whether there are runs and independent items, and nothing else."""
        layout = self.system.layout
        grouped = layout.documents is not None or layout.tasks is not None
        return not (grouped or any(sample.fixed or sample.shared for sample in self.sides))

    @property
    def new_items(self) -> bool:
        return self.system.folds or samples_items(self.system, self.options)

    @cached_property
    def identical(self) -> bool:
        ours, theirs = map(fingerprints, self.sides)
        if self.system.reported or (self.system.items is None and min(len(ours), len(theirs)) < 2):
            return False  # a tie between two single numbers shows nothing
        if self.paired:
            return ours == theirs
        ours, theirs = (
            [level.encode() + row for level, row in zip(s.levels, rows, strict=True)]
            for s, rows in zip(self.sides, (ours, theirs), strict=True)
        )
        return sorted(ours * len(theirs)) == sorted(theirs * len(ours))

    @property
    def test(self) -> str:
        system, baseline = self.sides
        if self.options.item_only or system.folds:
            return "folds" if system.folds else "item-only"
        if system.reported and self.new_items:
            return "unpaired"
        if self.holes and self.plain:
            return "mixed-model"
        if len(set(system.levels)) > 1 and set(system.levels) == set(baseline.levels):
            return "shared-levels"
        if (
            system.fixed
            and baseline.fixed
            and self.new_items
            and max(len(set(s.levels)) for s in self.sides) < 2
        ):
            return "items"
        name = "runs-and-items" if self.new_items else "runs"
        if name == "runs" and (system.constant or baseline.constant):
            return "one-sample"
        return f"paired-{name}" if self.paired else name

    def _with_holes(self, covariate: np.ndarray | None) -> Estimate:
        """The mixed model gives both systems one variance over runs. That fails where the side with fewer
        runs varies more, so there the gaps are also filled, and the wider interval stands."""
        system, baseline = self.sides
        found = with_holes(system, baseline, new_items=self.new_items, covariate=covariate)
        if system.all_collapsed or baseline.all_collapsed:
            return Estimate(found.value)
        if len(system.runs) == len(baseline.runs) > 2 or not found.se > 0:
            return found
        other = contrast([(1.0, system), (-1.0, baseline)], new_items=self.new_items, covariate=covariate)
        return replace(other, value=found.value) if other.margin(0.05) > found.margin(0.05) else found

    def estimate(self, covariate: np.ndarray | None = None) -> Estimate:
        system, baseline = self.sides
        if self.test == "item-only":
            return item_only(system, baseline, covariate)
        if self.test == "mixed-model":
            return self._with_holes(covariate)
        parts = [(1.0, system), (-1.0, baseline)]
        if self.paired:
            items = None if system.items is None or baseline.items is None else system.items - baseline.items
            lost = system.all_collapsed or baseline.all_collapsed
            both = replace(system, scores=system.scores - baseline.scores, items=items, all_collapsed=lost)
            parts = [(1.0, both)]
        return contrast(parts, new_items=self.new_items, covariate=covariate)

    @cached_property
    def found(self) -> Estimate:
        found = self.estimate()
        return Estimate(found.value) if self.too_early else found

    @property
    def too_early(self) -> bool:
        return self.look is not None and self.look.runs < FIRST

    def over_looks(self, p: float, sides: int = 2) -> float:
        return self.look.p(p, sides) if self.look else p

    def interval(self, alpha: float) -> list[float | None]:
        """A difference of two accuracies cannot pass the top of their scale."""
        if self.identical and self.found.p is None:
            return [0.0, 0.0]
        top = self.system.layout.top or np.inf
        alpha = self.look.level(alpha) if self.look and not self.too_early else alpha
        return [end if end is None else min(max(end, -top), top) for end in self.found.interval(alpha)]

    @property
    def p(self) -> float | None:
        return 1.0 if self.identical else self.found.p and self.over_looks(self.found.p)
