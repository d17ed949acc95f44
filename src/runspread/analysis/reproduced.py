"""The results of a reproduction: its numbers, its findings and its correlations."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from ..errors import InputError
from ..stats.alignment import MismatchError
from ..stats.estimates import Estimate
from ..stats.pairs import Interval
from ..stats.reproduction import Correlation, rounds_to
from ..stats.samples import Sample
from .comparison import Tested
from .notes import Note
from .results import Analysis, Block


class Likeness(StrEnum):
    """How a published number stands to ours."""

    DIFFERENT = auto()
    EQUIVALENT = auto()  # shown to be within the margin
    UNDECIDED = auto()  # it could be one more of our runs
    SAME = auto()  # nothing shows the spread, and our score would be printed as the published one
    UNTESTED = auto()


class Outcome(StrEnum):
    CONTRADICTED = auto()
    UNDECIDED = auto()
    HOLDS = auto()


@dataclass(eq=False, kw_only=True)
class Number(Tested):
    """One published score, against our runs of its system."""

    block: Block
    their_block: Block
    theirs: Sample
    ours: Sample
    original: float
    mean: float
    decimals: int
    """Those that the original was printed with."""
    gap: Estimate
    """Our mean less the original."""
    cv_star: float | None
    cv_star_all: float | None = None
    """Over the original and every reproduction."""
    p_equivalent: float | None = None

    @property
    def alpha(self) -> float:
        return self.block.question.alpha

    @property
    def differs(self) -> bool:
        return self.p is not None and self.p < self.alpha

    @property
    def equivalent(self) -> bool | None:
        return None if self.p_equivalent is None else self.p_equivalent < self.alpha

    @property
    def has_same_digits(self) -> bool:
        return rounds_to(self.mean, self.original, self.decimals)

    @property
    def likeness(self) -> Likeness:
        if self.p is None:
            return Likeness.SAME if self.has_same_digits else Likeness.UNTESTED
        if self.equivalent:
            return Likeness.EQUIVALENT
        return Likeness.DIFFERENT if self.differs else Likeness.UNDECIDED

    def range(self, alpha: float) -> Interval:
        """Where the original would fall, were it one more of our runs, or the mean of as many as it has."""
        if not self.gap.se > 0:
            return [None, None]
        return [self.mean - self.gap.margin(alpha), self.mean + self.gap.margin(alpha)]

    @property
    def shown_range(self) -> Interval:
        """As wide as the correction asks, so that it agrees with the verdict."""
        return self.range(self.shown_alpha(self.alpha))


@dataclass(eq=False, kw_only=True)
class Finding(Tested):
    """That `system` led `rival` in the original. A lead is positive where it goes that way."""

    block: Block
    system: str
    rival: str
    original_lead: float
    lead: float
    higher_is_better: bool | None
    by_order_alone: bool
    """Whether nothing shows the spread, so that there is no test."""

    @property
    def outcome(self) -> Outcome:
        is_real = self.by_order_alone or (self.p is not None and self.p < self.block.question.alpha)
        if not is_real or self.lead == 0:
            return Outcome.UNDECIDED
        return Outcome.HOLDS if self.lead > 0 else Outcome.CONTRADICTED


@dataclass(frozen=True)
class Agreement:
    """Of all systems' scores, for one metric on one test set."""

    block: Block
    systems: int
    correlation: Correlation
    same_order: float | None
    """The share of the original's findings whose two means are in the same order here, tested or not."""


@dataclass(eq=False)
class Reproduction:
    """One study's reruns against the original, under one set of conditions."""

    study: str
    conditions: dict[str, str]
    analysis: Analysis
    numbers: list[Number] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    agreements: list[Agreement] = field(default_factory=list)
    ties: int = 0
    """Pairs that tied in the original, and so make no finding."""
    not_rerun: list[tuple[Block, list[str]]] = field(default_factory=list)
    """The original's blocks, with those of their systems that we have no score for."""

    def count(self, outcome: Outcome) -> int:
        return sum(finding.outcome is outcome for finding in self.findings)

    def alike(self, *kinds: Likeness) -> int:
        return sum(number.likeness in kinds for number in self.numbers)


@dataclass(frozen=True)
class Assessment:
    original: str
    """How a sentence cites it, where a study says so."""
    reproductions: list[Reproduction]
    incidental: list[Reproduction]
    """For a study: the same again under each combination of its incidental factors' levels."""
    margin: float | None
    scale: tuple[float, float] | None
    notes: list[Note]
    faults: list[InputError | MismatchError]
    """Why a reproduction or some CV* is missing. A command stops at one, and a report goes on."""
