"""What the tests give. An end of an interval, or a p, is None where the data cannot give one."""

from dataclasses import dataclass, field

Interval = list[float | None]


@dataclass(frozen=True)
class Evidence:
    difference: float
    ci: Interval
    p: float | None


@dataclass(frozen=True)
class BestRuns(Evidence):
    run: str
    baseline_run: str


@dataclass(frozen=True)
class LevelEffect:
    level: str
    difference: float
    ci: Interval


@dataclass(kw_only=True)
class Tested:
    """A question about two systems. The analysis corrects its p, and then says the verdict."""

    system: str
    baseline: str
    ci: Interval
    p: float | None
    p_unadjusted: float | None = None
    correction: str = "none"
    comparisons: int = 1
    verdict: str = ""


@dataclass(kw_only=True)
class Dependence(Tested):
    """Whether the difference changes with a property of the items, or a setting of the runs."""

    name: str
    slope: float | None = None
    levels: list[LevelEffect]


@dataclass(kw_only=True)
class Comparison(Tested):
    difference: float
    effect_size: float | None
    identical: bool
    test: str
    few_values: bool
    claim: str
    mean: float
    baseline_mean: float
    runs: int
    baseline_runs: int
    fixed: bool
    baseline_fixed: bool
    collapsed: int | None
    baseline_collapsed: int | None
    items: int | None
    documents: int | None
    tasks: int | None
    missing: int
    higher_is_better: bool
    win_probability: float | None
    sentence_only: Evidence | None
    best: BestRuns | None
    margin: float | None
    p_non_inferior: float | None
    p_equivalent: float | None
    better: bool | None = None
    non_inferior: bool | None = None
    equivalent: bool | None = None
    decision: str | None = None
    """Where runs are being added: continue, different, equivalent or undecided."""
    too_few_items: bool = False
    scope: str = ""
    unit: str = "sentences"
    run_factors: list[str] = field(default_factory=list)
    averaged_over: list[str] = field(default_factory=list)
    depends_on: list[Dependence] = field(default_factory=list)


@dataclass
class Share:
    """Of the variance, for one factor."""

    factor: str
    n_levels: int | None
    variance: float
    sd: float
    share: float | None
    confounded_with: list[str]
    kind: str | None = None  # its class
