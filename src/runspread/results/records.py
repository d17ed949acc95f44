"""The keys of each function's records, for editors and type checkers. The records are plain dicts.

docs/statistics.md says what each key means. A value is None where the data cannot give it.
"""

from typing import Any, NotRequired, TypedDict

Interval = list[float | None]


class _Place(TypedDict):
    test_set: str | None
    metric: str | None
    levels: dict[str, str]


class _Analysed(_Place):
    system: str
    at: float | str | None
    columns: dict[str, Any]


class _Judged(_Analysed):
    mean: float
    ci: Interval
    runs: int
    items: int | None
    documents: int | None
    tasks: int | None
    fixed: bool
    collapsed: int | None
    failed: int
    raters: int | None
    agreement: float | None
    labelled: int | None
    decision: str | None
    scope: str
    signature: str | None
    higher_is_better: bool | None
    assumed_direction: bool


class TaskComparison(TypedDict):
    task: str
    mean: float
    baseline_mean: float
    difference: float
    ci: Interval
    p: float | None


class GateCheck(TypedDict):
    task: str | None
    outcome: str
    difference: float | None
    p: float | None
    detectable: float | None


class Comparison(_Judged):
    """Under `require`, a system that was not compared also has one, with None for all its numbers."""

    baseline: str
    difference: float
    p: float | None
    p_unadjusted: float | None
    correction: str
    comparisons: int
    verdict: str
    better: bool | None
    worse: bool | None
    met: bool | None
    checks: list[GateCheck]
    by_task: list[TaskComparison]
    effect_size: float | None
    identical: bool
    test: str
    few_values: bool
    claim: str
    cut_off: int
    baseline_mean: float
    baseline_runs: int
    baseline_fixed: bool
    baseline_collapsed: int | None
    baseline_failed: int
    baseline_cut_off: int
    missing: int
    win_probability: float | None
    sentence_only: dict[str, Any] | None
    best: dict[str, Any] | None
    margin: float | None
    p_non_inferior: float | None
    p_equivalent: float | None
    non_inferior: bool | None
    equivalent: bool | None
    too_few_items: bool
    judge_difference: float | None
    labels_worth: float | None
    unit: str
    run_factors: list[str]
    averaged_over: list[str]
    held: dict[str, str]
    depends_on: list[dict[str, Any]]


class Standing(_Judged):
    rank: list[int]
    beats: list[str]
    beaten_by: list[str]
    untested: list[str]
    like_best: bool
    clear_winner: bool
    could_be_best: bool
    strength: float | None
    votes: int | None


class Plan(_Analysed):
    baseline: str | None
    claim: str
    difference: float | None
    detectable: float | None
    detectable_with_twice: Any
    runs_needed: int | None
    runs_to_be_safe: int | None
    runs_for_equivalence: int | None
    runs_for_winner: int | None
    items_needed: int | None
    documents_needed: int | None
    tasks_needed: int | None
    levels_needed: int | None
    raters_needed: int | None
    labels_needed: int | None
    effects: list[dict[str, Any]]
    advice: str
    averaged_over: list[str]
    runs: int
    mean: float
    sd: float | None
    expected_best: list[float]
    best_chosen_on: str


class Score(TypedDict):
    output: str
    metric: str
    score: float
    signature: str
    parts: dict[str, float]
    sacrebleu_signature: NotRequired[str]
    segments: NotRequired[list[float]]
    stats: NotRequired[list[list[float]]]
    items: NotRequired[list[str]]
