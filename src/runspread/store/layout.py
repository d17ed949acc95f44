"""A plan as plain data, stored beside a study's tables as layout.json.

It says which run folder fills which row. With it, tables can be made and numbers traced where the study
file, its data and its models are not at hand.
"""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

from .published import PublishedEntry


class FactorEntry(TypedDict):
    name: str
    kind: str
    stage: str
    levels: list[str]
    settings: list[str]
    ranges: NotRequired[str]  # in words, where the levels were drawn
    description: NotRequired[str]


class RowEntry(TypedDict):
    levels: list[str]
    test_set: str
    model_id: str
    model: str  # a run folder, as are `raw` and `evaluation`; empty for an output that existed already
    raw: str
    output: str  # the file that is scored
    steps: list[str]
    evaluation: str
    metrics: dict[str, int]  # the place of each among the evaluation's results
    items: NotRequired[str]  # the run with the ids of the items that a split held out
    dev: NotRequired[str]  # the evaluation that tuning goes by


class SplitEntry(TypedDict):
    factors: list[str]  # that change what is held out, that of the folds first
    test_share: float


class Rule(TypedDict):
    metric: str
    test_set: str
    margin: float | None
    seeds: list[str]
    batch: int
    until: NotRequired[str]  # only where it is not the baseline


class LookEntry(TypedDict):
    system: str
    runs: int
    difference: float
    ci: list[float | None]
    decision: str


class StoppingEntry(TypedDict):
    rule: Rule
    earlier: list[Rule]  # others under which the same runs were looked at
    ended: bool
    looks: list[LookEntry]
    skipped: list[str]  # each seed that failed, with its cause
    lost: NotRequired[list[str]]  # the folders of the runs that failed, and of those that need them
    models: int  # that the looks so far, and the next, need
    most_models: int  # if no later look decides
    budget: int  # with no stopping


class TuningEntry(TypedDict):
    metric: str
    higher_is_better: bool


class CopyEntry(TypedDict):
    test_set: str
    metric: str
    evaluation: str
    place: int


class MissingRun(TypedDict):
    """An entry of a manifest's `missing`."""

    stage: str
    state: str
    levels: str
    cause: str
    log: str | None
    folder: str
    evaluations: int  # that the tables lack for it


class Layout(TypedDict):
    format: int
    name: str
    description: str
    study_file: str  # empty in an archive, which has nothing to check the scores against
    study_digest: NotRequired[str]  # of that file's values. Release 0.1 kept none
    credits: dict[str, str]
    absent: list[str]
    overlap: NotRequired[list[str]]  # sentences on the dev and test items that the training data has too
    drops_overlap: NotRequired[bool]  # whether training leaves those out
    languages: NotRequired[dict[str, list[str]]]  # the source and target of each test set
    split: NotRequired[SplitEntry | None]
    tuning: NotRequired[TuningEntry | None]
    stopping: NotRequired[StoppingEntry | None]
    published: NotRequired[PublishedEntry | None]
    untrained: NotRequired[bool]  # every model is a given one
    factors: list[FactorEntry]
    data: dict[str, str]  # the folders of train, dev, and source:, references: and labels:TEST_SET
    rows: list[RowEntry]
    copies: list[CopyEntry]
    parents: dict[str, list[str]]  # every run folder of the study


def ends(row: RowEntry) -> list[str]:
    """The runs that a row is read from."""
    return list(filter(None, [row["evaluation"], row.get("dev"), row.get("items")]))


def run_id(folder: str) -> str:
    return folder.rpartition("/")[2]


def stage_of(folder: str) -> str:
    return folder.split("/")[1]


def chain_of(layout: Layout, folder: str) -> list[str]:
    """A run and all that it was made from, earliest first."""
    chain: dict[str, None] = {}

    def visit(run: str) -> None:
        if run not in chain:
            for parent in layout["parents"][run]:
                visit(parent)
            chain[run] = None

    visit(folder)
    return list(chain)


def shared_levels(layout: Layout, rows: Iterable[RowEntry]) -> dict[str, str]:
    """The levels that all the rows have in common, which is how a run is named to a person."""
    columns = zip(layout["factors"], zip(*(row["levels"] for row in rows), strict=True), strict=False)
    return {factor["name"]: levels[0] for factor, levels in columns if len(set(levels)) == 1 and levels[0]}


def levels_of(layout: Layout, folder: str) -> dict[str, str]:
    return shared_levels(
        layout, (row for row in layout["rows"] if any(folder in chain_of(layout, end) for end in ends(row)))
    )


def stages_in_order(layout: Layout) -> list[str]:
    depths: dict[str, int] = {}

    def depth(run: str) -> int:
        if run not in depths:
            depths[run] = 1 + max(map(depth, layout["parents"][run]), default=0)
        return depths[run]

    deepest = {stage_of(run): depth(run) for run in sorted(layout["parents"], key=depth)}
    return sorted(deepest, key=deepest.__getitem__)


def describe(levels: dict[str, str]) -> str:
    return ", ".join(f"{name}={level}" for name, level in levels.items()) or "all levels"
