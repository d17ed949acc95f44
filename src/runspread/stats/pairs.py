"""The test of one system against another."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from . import folds
from .alignment import Aligned, Lack, MismatchError
from .estimates import Estimate
from .estimator import Part, estimate, has_one_scorer
from .item_only import item_only
from .items import ItemFit
from .samples import Sample
from .sequential import FIRST, Look
from .terms import ITEMS
from .worst_cases import failed_calls, whatever_is_missing, with_more_disasters

Interval = list[float | None]


@dataclass(frozen=True)
class Question:
    """What a test is asked, beside its two samples."""

    new_items: bool = True
    item_only: bool = False
    paired: bool = False
    sign: int = 1
    """That of a difference in favour of a system."""
    alpha: float = 0.05
    margin: float | None = None
    max_runs: int | None = None
    """The budget, where runs are added until there is an answer."""


class Obstacle(Enum):
    """Why a pair has no p."""

    TOO_EARLY = auto()
    ALL_COLLAPSED = auto()
    ONE_RUN = auto()
    ONE_SCORER = auto()
    NO_STANDARD_ERROR = auto()
    TOO_FEW_UNITS = auto()
    RUNS_DO_NOT_VARY = auto()
    ITEMS_DO_NOT_VARY = auto()
    NOTHING_SAMPLED = auto()


class Sampled(NamedTuple):
    """The axes that a test took as sampled."""

    shared: list[str]
    """Axes of runs whose levels were paired."""
    own: list[str]
    """Axes of runs that each system had for itself."""
    items: bool


def samples_items(sample: Sample, new_items: bool) -> bool:
    """Whether a claim about new items can be made. Folds always resample the items."""
    if sample.folds or sample.votes:
        return True
    has_items = sample.items is not None and sample.item_set.can_be_sampled
    return new_items and (has_items or sample.reported is not None)


def _first_runs(sample: Sample, look: Look) -> Sample:
    """A side that is ahead waits for the other, since each further way to look would add false alarms."""
    if look.runs > look.budget:
        raise MismatchError(Lack.RUNS_WITHIN_BUDGET, sample, detail=look.budget)
    if sample.fixed or len(sample.runs) == look.runs:
        return sample
    return sample.once(("first runs", look.runs), lambda: sample.take(range(look.runs)))


class Pair(Aligned):
    """Two aligned systems, with the estimate of the first less the second."""

    def __init__(self, system: Sample, baseline: Sample, question: Question) -> None:
        self.question, self.look = question, None
        if question.max_runs and not (system.fixed and baseline.fixed):
            self.look = Look(min(len(s.runs) for s in (system, baseline) if not s.fixed), question.max_runs)
            system, baseline = _first_runs(system, self.look), _first_runs(baseline, self.look)
        super().__init__(system, baseline, question.paired)
        self.new_items = samples_items(self.system, question.new_items)
        self.too_early = self.look is not None and self.look.runs < FIRST
        self.estimate = Estimate(self.slope(None).value) if self.too_early else self.slope(None)
        is_near = abs(self.estimate.value) < 1e-6 * (1 + abs(float(self.system.scores[0])))
        self.identical = is_near and self._is_tie()
        self.failed_calls, self.disasters = 0, False
        self.worst_cases: list[Estimate] = []
        if self.new_items and self.estimate.se > 0 and not (question.item_only or self.system.reported):
            if bounds := whatever_is_missing(system, baseline):
                self.failed_calls = int(failed_calls(system, baseline).sum())
            unseen = with_more_disasters(self.system, self.baseline, self.estimate, question.sign)
            self.worst_cases, self.disasters = [*bounds, *unseen], bool(unseen)

    def slope(self, covariate: np.ndarray | None, pooled: bool = False) -> Estimate:
        """The difference's slope on a covariate of the items. Without one, the difference itself."""
        if self.question.item_only:
            return item_only(self.system, self.baseline, covariate)
        parts = [Part(1.0, self.system, 0), Part(-1.0, self.baseline, 0 if self.same_models else 1)]
        fit = None if covariate is None else ItemFit(self.system.item_set, covariate, pooled)
        return estimate(parts, self.new_items, fit)

    def _is_tie(self) -> bool:
        """Whether all scores are the same. A tie between two single numbers shows nothing."""
        ours, theirs = (list(zip(side.conditions, side.fingerprints, strict=True)) for side in self.sides)
        if self.system.reported or (self.system.items is None and min(len(ours), len(theirs)) < 2):
            return False
        if self.same_models:
            return ours == theirs
        return sorted(ours * len(theirs)) == sorted(theirs * len(ours))

    @property
    def difference(self) -> float:
        return 0.0 if self.identical else self.estimate.value

    @property
    def p(self) -> float | None:
        if self.identical:
            return 1.0
        if (p := self.estimate.p) is None:
            return None
        for case in self.worst_cases:
            p = max(p, case.tails(case.value) if case.value * self.estimate.value > 0 else 1.0)
        return self._over_looks(p, 2)

    def _over_looks(self, p: float, sides: int) -> float:
        return self.look.p(p, sides) if self.look else p

    def level(self, alpha: float) -> float:
        """The part of an error rate that this look may spend."""
        return self.look.level(alpha) if self.look and not self.too_early else alpha

    def interval(self, alpha: float) -> Interval:
        """A difference of two accuracies cannot pass the top of their scale."""
        if not self.estimate.se > 0:
            return [0.0, 0.0] if self.identical else [None, None]
        top, level = self.system.item_set.top or np.inf, self.level(alpha)
        cases = [(case.value, case.margin(level)) for case in (self.estimate, *self.worst_cases)]
        low, high = (
            min(value - margin for value, margin in cases),
            max(value + margin for value, margin in cases),
        )
        return [max(low, -top), min(high, top)]

    def within_margin(self) -> tuple[float | None, float | None]:
        """The p of non-inferiority, and that of equivalence by two one-sided tests (Schuirmann 1987)."""
        margin, sign = self.question.margin, self.question.sign
        if margin is None or self.too_early or any(side.unreplicated for side in self.sides):
            return None, None
        if not self.estimate.se > 0:
            return (0.0, 0.0) if self.identical else (None, None)
        not_worse = max(case.p_beyond(-sign * margin, sign) for case in (self.estimate, *self.worst_cases))
        not_better = max(case.p_beyond(sign * margin, -sign) for case in (self.estimate, *self.worst_cases))
        return self._over_looks(not_worse, 1), self._over_looks(max(not_worse, not_better), 1)

    @property
    def sampled(self) -> Sampled:
        """An axis is shared if the estimate paired it, which it does wherever the levels line up."""
        paired = {name for square in self.estimate.squares if len(square.sides) > 1 for name in square.axes}
        names = dict.fromkeys(a.name for side in self.sides for a in side.sampled_axes(self.new_items))
        shared = [name for name in names if name in paired and name != ITEMS]
        return Sampled(shared, [name for name in names if name not in shared], self.new_items)

    @property
    def obstacle(self) -> Obstacle | None:
        if self.too_early:
            return Obstacle.TOO_EARLY
        if self.identical or self.estimate.se > 0:
            return None
        if any(side.losses.all_collapsed for side in self.sides):
            return Obstacle.ALL_COLLAPSED
        if any(side.unreplicated for side in self.sides):
            return Obstacle.ONE_RUN
        if has_one_scorer(self.sides):
            return Obstacle.ONE_SCORER
        if self.system.reported and self.new_items:
            return Obstacle.NO_STANDARD_ERROR
        if self.new_items and self.system.items is not None:
            enough = (
                folds.has_enough_units(self.system) if self.system.folds else self.system.item_set.fit.usable
            )
            if not enough:
                return Obstacle.TOO_FEW_UNITS
        if not all(side.fixed for side in self.sides):
            return Obstacle.RUNS_DO_NOT_VARY
        return Obstacle.ITEMS_DO_NOT_VARY if self.new_items else Obstacle.NOTHING_SAMPLED

    @property
    def holes(self) -> int:
        """The scores that some run lacks, of items that both systems have."""
        return sum(side.gaps for side in self.sides if not (side.fixed or side.folds))

    def of_these_outputs(self) -> "Pair":
        """The test that takes the runs as given."""
        if self.system.items is None or self.question.item_only:
            return self
        return Pair(self.system.as_given(), self.baseline.as_given(), replace(self.question, new_items=True))

    def win_probability(self) -> float | None:
        """Vargha and Delaney's (2000) A: the share of pairs of runs that the system wins, ties counting half.
        Only runs in the same condition meet. One run does not show how often it would win."""
        system, baseline = self.sides
        if system.unreplicated or baseline.unreplicated:
            return None
        if system.fixed and baseline.fixed and system.condition_count == 1:
            return None
        ours, theirs = system.scores, baseline.scores
        if self.holes and system.items is not None and baseline.items is not None:
            difficulty = np.nanmean(np.vstack([system.items, baseline.items]), axis=0)
            ours, theirs = (
                np.nanmean(items - difficulty, axis=1) for items in (system.items, baseline.items)
            )
        signs = np.sign(np.subtract.outer(ours, theirs)) * self.question.sign
        if set(system.conditions) == set(baseline.conditions):
            signs = signs[np.equal.outer(system.conditions, baseline.conditions)]
        return float(signs.mean() + 1) / 2
