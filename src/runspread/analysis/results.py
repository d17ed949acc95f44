"""The results of an analysis. The terminal, the page and the paper all show these, and compute nothing."""

from dataclasses import dataclass, field
from functools import cached_property

from ..errors import InputError
from ..metrics import Metric
from ..stats.pairs import Options, Pair
from ..stats.results import Comparison, Dependence, Interval, Share
from ..stats.samples import Sample
from ..tables.load import never_pooled
from ..tables.panels import Panel
from .design import Design
from .survival import Cell, Survival


@dataclass(frozen=True)
class Summary:
    """Of one system's runs."""

    n: int
    mean: float
    sd: float | None
    cv_star: float | None
    min: float
    max: float
    ci: Interval
    expected_best: list[float]
    best_chosen_on: str


@dataclass
class RunsNeeded:
    system: str
    baseline: str | None  # None: an equally variable system
    claim: str
    difference: float | None
    detectable: float | None = None
    runs_needed: int | None = None
    items_needed: int | None = None
    documents_needed: int | None = None
    tasks_needed: int | None = None
    levels_needed: int | None = None
    runs_for_equivalence: int | None = None
    advice: str = ""


@dataclass(frozen=True)
class Lead:
    """The system with the best mean against each of the others, from the second best down."""

    system: str
    rivals: list[Comparison]


@dataclass(frozen=True)
class Duel:
    """Two systems, the one with the better mean first. p allows for every pair of the family."""

    system: str
    rival: str
    difference: float
    ci: Interval
    widened: bool
    """Where only the correction leaves it open, the interval allows for that too."""
    p: float | None
    pairs: int
    identical: bool
    winner: str | None
    """Where the difference is more than luck."""
    obstacle: str


@dataclass(frozen=True)
class Need:
    """What it would take to settle a comparison, under the correction that its verdict has."""

    plan: RunsNeeded
    runs: tuple[int, int]
    settled: bool
    varies_by_run: bool


@dataclass(frozen=True)
class Standing:
    """One system against all the others."""

    system: str
    mean: float
    ci: Interval
    runs: int
    items: int | None
    documents: int | None
    tasks: int | None
    fixed: bool
    collapsed: int | None
    rank: list[int]
    beats: list[str]
    beaten_by: list[str]
    untested: list[str]
    like_best: bool
    """Whether it cannot be told from the system with the best mean."""
    scope: str


@dataclass(eq=False)
class Block:
    """All that is said of one metric on one test set. A part that was not asked for stays empty."""

    panel: Panel
    known: Metric | None
    options: Options
    samples: dict[str, Sample]
    averaged_over: list[str]
    assumed_direction: bool
    pairs: dict[str, Pair] = field(default_factory=dict)
    """Each system with the baseline."""
    faults: list[InputError] = field(default_factory=list)
    """Why something that was asked for is missing. A command stops at one, and a report goes on."""
    systems: dict[str, Summary] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    lead: Lead | None = None
    standings: list[Standing] = field(default_factory=list)
    """Best first."""
    duels: list[Duel] = field(default_factory=list)
    """Those of the best system come first."""
    dependences: list[Dependence] = field(default_factory=list)
    """Those of the comparisons, and those that a report adds unasked."""
    plans: list[RunsNeeded] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    ranking: list[Share] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    survivals: list[Survival] = field(default_factory=list)
    """One list for all blocks of a metric, since a test set is a condition too."""
    landmarks: dict[str, float] = field(default_factory=dict)
    """The scores of copying the source and of a held-out reference."""
    why_empty: dict[str, str] = field(default_factory=dict)

    @cached_property
    def metric(self) -> str:
        return self.panel.text("metric") or self.panel.roles.score

    @cached_property
    def test_set(self) -> str | None:
        return self.panel.text("test_set")

    @property
    def unit(self) -> str:
        if self.known and self.known.of_labels:
            return "items"
        return "questions" if self.known and self.known.name == "analogy" else self.panel.source.unit

    @property
    def descriptive(self) -> bool:
        """Whether neither a higher nor a lower score is better."""
        return bool(self.known and self.known.descriptive)

    @cached_property
    def signature(self) -> str | None:
        return self.panel.text("signature")

    @cached_property
    def levels(self) -> dict[str, str]:
        apart = never_pooled(self.panel.table)
        return {column: self.panel.levels[column] for column in self.panel.roles.by if column not in apart}

    @property
    def place(self) -> str:
        parts = [self.test_set or "", *(f"{name}={level}" for name, level in self.levels.items())]
        return ", ".join(filter(None, parts))

    @property
    def title(self) -> str:
        return f"{self.metric} ({self.place})" if self.place else self.metric


@dataclass(frozen=True)
class Analysis:
    design: Design
    blocks: list[Block]

    def block_at(self, levels: dict[str, str]) -> Block | None:
        return next((block for block in self.blocks if block.panel.levels == levels), None)

    def families(self) -> list[list[Block]]:
        """A correction runs over one metric on one test set."""
        found: dict[tuple[str | None, str], list[Block]] = {}
        for block in self.blocks:
            found.setdefault((block.test_set, block.metric), []).append(block)
        return list(found.values())

    def refuse_faults(self) -> None:
        for block in self.blocks:
            if block.faults:
                raise block.faults[0]
