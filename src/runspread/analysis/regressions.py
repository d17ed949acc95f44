"""The gate `not-worse`: is any system really worse than the baseline, overall or on any task?

Each test is one-sided. All systems, tasks and metrics are one family under Holm's correction, so systems that
are nowhere worse fail with a chance of at most alpha. What could not be tested does not pass.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

import numpy as np
from scipy import special

from ..stats import planning
from ..stats.correction import holm
from ..stats.pairs import Obstacle, Pair
from .comparison import Comparison
from .results import Analysis, Block

POWER = 0.8
"""The chance with which a check finds its `detectable` loss."""
_NO_SPREAD = (
    Obstacle.ITEMS_DO_NOT_VARY,
    Obstacle.RUNS_DO_NOT_VARY,
    Obstacle.NO_STANDARD_ERROR,
    Obstacle.TOO_FEW_UNITS,
)


class Outcome(StrEnum):
    WORSE = auto()
    NOT_COMPARED = auto()  # the system or the baseline has no scores there
    FAILED_RUNS = auto()
    MISSING_SCORES = auto()  # so many answers are missing that they could hide a loss
    NO_TEST = auto()
    PASSED = auto()


def _is_behind(pair: Pair) -> bool:
    return pair.question.sign * pair.difference < 0


def _p_of_loss(pair: Pair) -> float | None:
    """The two-sided p has the allowances for looks and for worst cases, and is symmetric."""
    if (p := pair.p) is None:
        return None
    return p / 2 if _is_behind(pair) else 1 - p / 2


@dataclass(eq=False)
class Check:
    """One system against the baseline, on a block or on one of its tasks."""

    system: str
    block: Block
    task: str | None
    comparison: Comparison | None
    p: float | None = None
    """One-sided, and corrected over the gate's family."""
    level: float = 0.0
    """The one-sided level at which a single loss among all the checks is found."""

    @cached_property
    def outcome(self) -> Outcome:
        if self.comparison is None:
            return Outcome.NOT_COMPARED
        pair = self.comparison.pair
        if self.p is not None and self.p < pair.question.alpha:
            return Outcome.WORSE
        if self.comparison.lacks_runs:
            return Outcome.FAILED_RUNS
        if self.p is None:
            # Whatever the spread may be, a system that is not behind would not be found worse.
            return Outcome.PASSED if pair.obstacle in _NO_SPREAD and not _is_behind(pair) else Outcome.NO_TEST
        if pair.failed_calls and any(
            case.p_beyond(0, -pair.question.sign) < self.level for case in (pair.estimate, *pair.worst_cases)
        ):
            return Outcome.MISSING_SCORES
        return Outcome.MISSING_SCORES if self._hidden_loss() > (self.detectable or 0) else Outcome.PASSED

    def _hidden_loss(self) -> float:
        """The most that the system could have lost on the baseline's items for which it has no score, as when
        its evaluation ended early."""
        assert self.comparison is not None
        if not self.comparison.pair.left_out.items:
            return 0.0
        samples = (self.block if self.task is None else self.block.tasks[self.task]).samples
        system, baseline = samples[self.system], samples[self.comparison.baseline]
        assert baseline.items is not None
        share = (baseline.scored & ~system.scored).sum() / baseline.scored.sum()
        return float(share * (baseline.item_set.top or np.nanmax(baseline.items) - np.nanmin(baseline.items)))

    @cached_property
    def detectable(self) -> float | None:
        """The loss that this check finds with the chance `POWER`. A smaller one could have been missed."""
        if self.comparison is None or self.p is None:
            return None
        pair = self.comparison.pair
        both_sides, losses = pair.level(min(2 * self.level, 0.99)), []
        for case in [pair.estimate, *(pair.worst_cases if pair.disasters else [])]:
            if case.se > 0:
                allowance = max(pair.question.sign * (case.value - pair.estimate.value), 0)
                losses.append(planning.detectable(case, POWER, both_sides) + allowance)
        top, items = pair.system.item_set.top, pair.system.sizes.items
        if top and items and pair.new_items:
            # Two systems that agree on nearly every item show hardly any variance. But a loss on a share d of
            # the items would bring d (1 - d) / items of its own, and this solves for that d.
            z = float(special.ndtri(POWER) - special.ndtri(both_sides / 2))
            losses.append(top * z**2 / (items + z**2))
        return max(losses, default=None)


@dataclass(frozen=True)
class Gate:
    checks: list[Check]
    alpha: float
    untested_tasks: int
    """The tasks with one score for each fixed system, which count only in the verdict over all tasks."""

    @property
    def unmet(self) -> list[Check]:
        return [check for check in self.checks if check.outcome is not Outcome.PASSED]

    @cached_property
    def _by_place(self) -> dict[tuple[Block, str], list[Check]]:
        places: dict[tuple[Block, str], list[Check]] = {}
        for check in self.checks:
            places.setdefault((check.block, check.system), []).append(check)
        return places

    def checks_of(self, block: Block, system: str) -> list[Check]:
        return self._by_place.get((block, system), [])


def _checks(analysis: Analysis) -> Iterator[Check]:
    baseline = analysis.design.baseline
    for block in [*analysis.blocks, *analysis.empty_blocks]:
        tasks = block.tasks if len(block.tasks) > 1 else {}
        for task, part in [(None, block), *tasks.items()]:
            comparisons = {comparison.system: comparison for comparison in part.comparisons}
            for system in [*block.samples, *block.absent]:
                # A task that neither has is some other system's. A missing block is said once.
                is_due = system in part.samples or baseline in part.samples
                is_said = system not in block.samples or baseline not in block.samples
                if system != baseline and (task is None or (is_due and not is_said)):
                    yield Check(system, block, task, comparisons.get(system))


def _has_nothing_sampled(check: Check) -> bool:
    return (
        check.task is not None
        and check.comparison is not None
        and check.comparison.pair.obstacle is Obstacle.NOTHING_SAMPLED
    )


def find_regressions(analysis: Analysis) -> Gate:
    """The analysis has its comparisons with the baseline, and those of its tasks."""
    every, alpha = list(_checks(analysis)), analysis.design.request.alpha
    checks = [check for check in every if not _has_nothing_sampled(check)]
    ps = holm([_p_of_loss(check.comparison.pair) if check.comparison else None for check in checks])
    level = alpha / max(sum(p is not None for p in ps), 1)
    for check, p in zip(checks, ps, strict=True):
        check.p, check.level = p, level
    return Gate(checks, alpha, len({check.task for check in every if _has_nothing_sampled(check)}))
