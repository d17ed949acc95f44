"""The results of an analysis. The terminal, JSON, the page and the paper are views of these."""

from dataclasses import dataclass, field
from functools import cached_property

from ..design.design import Design
from ..design.panels import Panel
from ..errors import InputError
from ..metrics import Metric
from ..stats.alignment import MismatchError
from ..stats.pairs import Interval, Question
from ..stats.ranking import Share
from ..stats.samples import Sample
from .comparison import Comparison, Dependence
from .curves import Curves
from .effects import Effect
from .notes import Note
from .scorers import Raters, raters_of
from .survival import Cell, Survival


@dataclass(frozen=True)
class Summary:
    """The spread of one system's runs."""

    n: int
    mean: float
    sd: float | None
    cv_star: float | None
    min: float
    max: float
    ci: Interval
    ci_if_picked: Interval
    """For the leader, this allows for its having been picked by its score."""
    expected_best: list[float]
    best_chosen_on: str


@dataclass
class RunsNeeded:
    """What an experiment like the pilot would need. Each size is enough by itself."""

    system: str
    baseline: str | None
    """None stands for an equally variable system."""
    claim: str
    difference: float | None
    detectable: float | None = None
    runs_needed: int | None = None
    runs_to_be_safe: int | None = None
    """The same, if the pilot has shown too little spread."""
    items_needed: int | None = None
    documents_needed: int | None = None
    tasks_needed: int | None = None
    levels_needed: int | None = None
    raters_needed: int | None = None
    labels_needed: int | None = None
    detectable_with_twice: dict[str, float] = field(default_factory=dict)
    """Where people score: by what would be doubled, which is the raters, the items or the labels."""
    runs_for_equivalence: int | None = None
    needs_a_rival: bool = False
    """Whether there is no plan since an equally variable system cannot stand in for a real one."""
    varying: list[str] = field(default_factory=list)
    """The systems of which more runs would help."""
    shared: list[str] = field(default_factory=list)
    """The axes that `levels_needed` is for."""
    only_runs: bool = False
    """Whether nothing but the runs is sampled."""
    times_everything: int | None = None
    """Where more of one thing is not enough: how many times as much of all that is sampled would be."""
    comparisons: int = 1


@dataclass(frozen=True)
class Need:
    """What it would take to settle a comparison, under the correction that its verdict has."""

    plan: RunsNeeded
    runs: tuple[int, int]
    settled: bool


@dataclass(frozen=True)
class Standing:
    """One system against all the others."""

    sample: Sample
    mean: float
    ci: Interval
    rank: list[int]
    beats: list[str]
    beaten_by: list[str]
    untested: list[str]
    like_best: bool
    """Whether it cannot be told from the system with the best mean."""
    could_be_best: bool

    @property
    def system(self) -> str:
        return self.sample.name


@dataclass(eq=False)
class Block:
    """All that is said of one metric on one test set. A part that was not asked for stays empty."""

    panel: Panel
    question: Question
    samples: dict[str, Sample]
    decides: bool = True
    """Whether runs are added for this block. The other blocks of a study are only looked at with it."""
    taken_as_fixed: bool = False
    """Whether the systems count as fixed since each has one run."""
    absent: list[str] = field(default_factory=list)
    """The systems that have no score here."""
    on_other_items: list[str] = field(default_factory=list)
    """The systems that are left out of a ranking, since no item would have the scores of all."""
    faults: list[InputError | MismatchError] = field(default_factory=list)
    """Why something that was asked for is missing. A command stops at one, and a report goes on."""
    comparisons: list[Comparison] = field(default_factory=list)
    """Each system against the baseline."""
    pairs: list[Comparison] = field(default_factory=list)
    """Every pair once, those of the best system first. `comparisons` are among them."""
    ranked: dict[str, Sample] = field(default_factory=dict)
    """The samples on the items and levels that all systems have, best first."""
    systems: dict[str, Summary] = field(default_factory=dict)
    standings: list[Standing] = field(default_factory=list)
    """Best first."""
    clear_winner: str | None = None
    winner_p: float | None = None
    """Of the claim that the leader beats all others."""
    effects: list[Effect] = field(default_factory=list)
    runs_for_winner: int | None = None
    runs_for_effects: dict[Effect, int | None] = field(default_factory=dict)
    items_not_ranked: int = 0
    """The items that the standings leave out, since some system lacks them."""
    dependences: list[Dependence] = field(default_factory=list)
    """Those of the comparisons, and those that a report adds unasked."""
    plans: list[RunsNeeded] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    ranking: list[Share] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    survivals: list[Survival] = field(default_factory=list)
    """One list for all blocks of a metric, since a test set is a condition too."""
    curves: Curves | None = None
    landmarks: dict[str, float] = field(default_factory=dict)
    """The scores of copying the source and of a held-out reference."""
    why_empty: dict[str, str] = field(default_factory=dict)
    tasks: dict[str, "Block"] = field(default_factory=dict)
    """Where the verdict is over tasks: each of them by itself. `tasks.add_tasks` fills it."""

    @property
    def design(self) -> Design:
        return self.panel.design

    @cached_property
    def known(self) -> Metric | None:
        return self.panel.metric()

    @cached_property
    def raters(self) -> Raters | None:
        return raters_of(self.panel)

    @property
    def metric(self) -> str:
        return self.panel.metric_name or self.design.columns.score

    @property
    def test_set(self) -> str | None:
        return self.panel.test_set

    @property
    def signature(self) -> str | None:
        return self.panel.signature

    @property
    def higher_is_better(self) -> bool | None:
        """None where that is unknown, or where neither direction is better."""
        return self.panel.direction.higher_is_better

    @property
    def descriptive(self) -> bool:
        """Whether the metric is known to have no better direction."""
        return self.higher_is_better is None and self.panel.direction.stated

    @cached_property
    def levels(self) -> dict[str, str]:
        apart = self.design.columns.never_pooled()
        return {column: self.panel.levels[column] for column in self.design.by if column not in apart}

    @property
    def failed(self) -> list[str]:
        """The systems that have rows here, and no score in any."""
        return [name for name in self.absent if self.panel.missing(name)]

    @property
    def stops_on_baseline(self) -> bool:
        """Whether runs are added until each comparison with the baseline is decided."""
        stopping = self.design.everything.stopping
        until_winner = stopping is not None and stopping["rule"].get("until") == "winner"
        return self.decides and self.question.max_runs is not None and not until_winner

    @cached_property
    def wanting_runs(self) -> list[str]:
        """Where runs are added until there is a clear winner: the leader, and those that it does not beat."""
        budget, (leader, *_) = self.question.max_runs, self.ranked
        if not budget or self.clear_winner:
            return []
        beaten = [
            pair.other_than(leader)
            for pair in self.rivals_of(leader)
            if pair.ahead == leader and pair.p_unadjusted is not None and pair.p_unadjusted < pair.alpha
        ]
        return [
            name
            for name, sample in self.samples.items()
            if name not in beaten and not sample.fixed and len(sample.runs) < budget
        ]

    def rivals_of(self, system: str) -> list[Comparison]:
        """From the best rival down."""
        place = {name: n for n, name in enumerate(self.ranked)}
        own = [pair for pair in self.pairs if system in (pair.system, pair.baseline)]
        return sorted(own, key=lambda pair: place[pair.other_than(system)])


@dataclass(frozen=True)
class Analysis:
    design: Design
    blocks: list[Block]
    notes: list[Note] = field(default_factory=list)
    empty_blocks: list[Block] = field(default_factory=list)
    """Those in which no system has a score."""

    def blocks_within(self, levels: dict[str, str]) -> list[Block]:
        return [block for block in self.blocks if levels.items() <= block.panel.levels.items()]

    @property
    def faults(self) -> list[InputError | MismatchError]:
        return [fault for block in self.blocks for fault in block.faults]

    @property
    def comparisons(self) -> list[Comparison]:
        return [comparison for block in self.blocks for comparison in block.comparisons]
