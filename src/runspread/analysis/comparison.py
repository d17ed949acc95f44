"""The one result for a pair of systems."""

from dataclasses import dataclass, field
from functools import cached_property

from ..stats.dependence import Trend
from ..stats.pairs import Interval, Pair
from .scorers import JudgePart, judge_part


@dataclass(eq=False, kw_only=True)
class Tested:
    """A test whose p is corrected over its family, by `families.correct`."""

    p_unadjusted: float | None
    p: float | None
    correction: str = "none"
    family: int = 1
    """How many tests the correction counts."""
    still_open: float = 1
    """How many of those are not significant."""

    def shown_alpha(self, alpha: float) -> float:
        """The level at which Holm's method came to rest. An interval at that level excludes zero exactly
        where its test is significant, so all of a family's intervals can have it."""
        return alpha / self.still_open


@dataclass(eq=False)
class Dependence(Tested):
    """Whether a pair's difference changes with a property of the items, or a setting of the runs."""

    system: str
    baseline: str
    name: str
    trend: Trend


@dataclass(eq=False)
class Comparison(Tested):
    """A system against another. The fields from `win_probability` on are filled for a baseline only."""

    pair: Pair
    win_probability: float | None = None
    of_these_outputs: "Comparison | None" = None
    """Where there is no verdict on the methods: the test that takes the runs as given."""
    best: "Comparison | None" = None
    """That test for each side's best run on the dev data."""
    p_non_inferior: float | None = None
    p_equivalent: float | None = None
    decision: str | None = None
    """Where runs are being added: continue, different, equivalent or undecided."""
    too_few_items: bool = False
    depends_on: list[Dependence] = field(default_factory=list)

    @classmethod
    def of(cls, pair: Pair) -> "Comparison":
        p = pair.p
        return cls(pair, p=p, p_unadjusted=p)

    @property
    def system(self) -> str:
        return self.pair.system.name

    @property
    def baseline(self) -> str:
        return self.pair.baseline.name

    @property
    def difference(self) -> float:
        return self.pair.difference

    @property
    def identical(self) -> bool:
        return self.pair.identical

    @property
    def alpha(self) -> float:
        return self.pair.question.alpha

    @cached_property
    def ci(self) -> Interval:
        """Not corrected for the family."""
        return self.pair.interval(self.alpha)

    @cached_property
    def judge(self) -> JudgePart | None:
        """Where human scores correct a judge's."""
        return judge_part(self.pair)

    @property
    def is_real(self) -> bool:
        return self.p is not None and self.p < self.alpha

    @property
    def shown_ci(self) -> Interval:
        return self.ci if self.still_open == 1 else self.pair.interval(self.shown_alpha(self.alpha))

    @property
    def ahead(self) -> str:
        return self.system if self.pair.question.sign * self.difference > 0 else self.baseline

    @property
    def winner(self) -> str | None:
        """Where the difference is more than luck."""
        return self.ahead if self.is_real else None

    def other_than(self, name: str) -> str:
        return self.baseline if name == self.system else self.system

    @property
    def non_inferior(self) -> bool | None:
        return None if self.p_non_inferior is None else self.p_non_inferior < self.alpha

    @property
    def equivalent(self) -> bool | None:
        return None if self.p_equivalent is None else self.p_equivalent < self.alpha

    @property
    def lacks_runs(self) -> bool:
        return any(side.losses.failed for side in self.pair.sides)

    def meets(self, requirement: str) -> bool:
        """Nobody knows what the runs that failed would have scored, so with those nothing is shown."""
        shown = {
            "better": self.winner == self.system,
            "non-inferior": self.non_inferior,
            "equivalent": self.equivalent,
        }
        return bool(shown[requirement]) and not self.lacks_runs
