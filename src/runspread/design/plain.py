"""The lighter designs of the commands that compare nothing: `summarise` and `rank`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AmbiguityError, InputError, Offer, WarningKind, warn
from ..stats.classes import at_baseline
from ..tables.rows import codes_of, varies_within
from ..tables.scores import Scores
from ..tables.table import Table
from . import wide
from .accounting import at_last_steps
from .axes import PROMPT, RATER, SEED, TASK
from .headers import Columns, is_seed, kind_of, known_columns, names_systems
from .labels import (
    mixed_variants,
    refuse_mixed_variants,
    refuse_two_spellings,
    refuse_unlabelled,
    unlabelled,
    with_plain_runs,
)
from .request import Request
from .states import without_unfinished


def with_one_scorer(scores: Scores, named: Sequence[str]) -> Scores:
    """A study may score each output in several ways. Unless the user names that factor, one way is used."""
    if scores.factors is None or "stage" not in scores.factors:
        return scores
    table = scores.table
    names = [
        name for name in scores.factors["name"][scores.factors["stage"] == "evaluate"] if name not in named
    ]
    held = table.take(
        np.asarray(table.frame.index.isin(at_baseline(table.frame, scores.factors, names).index))
    )
    for name in names:
        if len(set(table.levels(name).names) - {""}) > 1:
            warn(f"Used the scores with {name}={max(held.levels(name).names)}. Choose others with --where.")
    return replace(scores, table=held)


def _refuse_no_scores(table: Table, score: str) -> None:
    if np.isnan(table.numbers(score)).all():
        raise InputError(f"{table.name}: the column '{score}' holds no scores. Name another with --score.")


def _without_failed_runs(table: Table, score: str, request: Request) -> Table:
    if table.role("item", request.item) is None:
        return without_unfinished(table, score)
    runs = [c for c in table.columns if kind_of(c) in (SEED, TASK) or names_systems(c)]
    return without_unfinished(table, score, runs)


def _test_sets(table: Table, columns: Columns, taken: Sequence[str]) -> list[str]:
    """The columns of metrics, test sets and tasks, where they vary."""
    tasks = [c for c in table.columns if kind_of(c) is TASK and not table.is_numeric(table.column(c))]
    return [c for c in [*columns.never_pooled(), *tasks] if c not in taken and varies_within(table, c, [])]


@dataclass(frozen=True)
class Grouping:
    """What `summarise` describes."""

    table: Table
    score: str
    groups: dict[str, str]
    """The columns that make the groups, by the names that were typed."""
    apart: list[str]
    """Groups are set against each other only within the levels of these."""
    unit: str | None
    """The rows of one level of this are averaged, and count once."""
    units_are_models: bool


def _counted_once(table: Table, columns: Columns, groups: list[str]) -> Table:
    """Every row counts as a run, so one that repeats another, or sums others up, must not pass."""
    if columns.model and table.count([*groups, columns.model]) < len(table):
        warn(
            f"{table.name}: rows share a trained model, yet each counts once. Consider --unit "
            f"{columns.model}."
        )
    run = table.role("run")
    if run is None or run == columns.score:
        return table
    try:
        table = with_plain_runs(table, [run], groups, typed=False)
    except AmbiguityError as error:
        raise AmbiguityError(error.cause, [Offer("If it is a run", ["--unit", run])]) from None
    bare = unlabelled(table, [run]) & ~np.isnan(table.numbers(columns.score))
    if not bare.all():
        refuse_unlabelled(table, run, bare)
    labels = [c for c in table.columns if table.has_one(c) and not c.startswith("Unnamed")]
    _, first = np.unique(codes_of(table, labels), return_index=True)
    if len(first) < len(table):
        warn(
            f"{table.name}: rows that repeat another exactly count once: {len(table) - len(first):,}.",
            WarningKind.REMARK,
        )
    return table.take(np.sort(first))


def grouping(scores: Scores, request: Request) -> Grouping:
    """Without a column of scores, each numeric column is summarised."""
    taken = scores.table.found(request.labels)
    table, apart = with_one_scorer(scores, taken).table, []
    score = table.role("score", request.score)
    if score is None and (melted := wide.by_run_headers(table, taken)):
        table, score = melted, "score"
    if score is None:
        candidates = wide.score_columns(table, taken)
        if not candidates:
            raise wide.no_score_column(table, taken)
        score = candidates[0]
        if len(candidates) > 1:
            table, score, apart = wide.by_pattern(table, "column", taken), "score", ["column"]
    table = _without_failed_runs(table, score, request) if scores.is_table else table
    _refuse_no_scores(table, score)
    table = at_last_steps(replace(scores, table=table), score, [*taken, *apart])
    columns, groups = known_columns(table, score), {typed: table.column(typed) for typed in request.by}
    if (scores.fields or table.parts) and not groups and (system := table.find("system")):
        groups = {system: system}
    for column in groups.values() if scores.is_table else ():
        refuse_two_spellings(table, column)
    # Naming the metric among the groups must not set SARI's variation against BLEU's.
    named = [column for column in columns.never_pooled() if column in groups.values()]
    apart += dict.fromkeys([*named, *_test_sets(table, columns, list(groups.values()))])
    if columns.signature and mixed_variants(table, columns, [*apart, *groups.values()]):
        apart.append(columns.signature)
    unit = table.column(request.unit) if request.unit else columns.model if scores.is_study else None
    if unit:
        refuse_unlabelled(table, unit, unlabelled(table, [unit], [""]) & ~np.isnan(table.numbers(score)))
    elif scores.is_table:
        table = _counted_once(table, columns, [*apart, *groups.values()])
    return Grouping(
        table, score, groups, apart, unit, units_are_models=unit is not None and unit == columns.model
    )


@dataclass(frozen=True)
class Factors:
    """The factors among which the variance of some scores is shared out."""

    table: Table
    """Every row has a score."""
    columns: Columns
    names: list[str]
    classes: dict[str, str]
    is_study: bool
    item: str | None = None
    tasks: str | None = None

    @property
    def apart(self) -> list[str]:
        return _test_sets(self.table, self.columns, self.names) or self.columns.never_pooled(self.names)

    @property
    def run(self) -> str | None:
        return self.table.role("run")

    @property
    def nested(self) -> list[str]:
        """The factors whose labels mean nothing outside their own training. A prompt is not one of them."""
        arbitrary = [name for name in self.names if self.classes.get(name) == "arbitrary"]
        arbitrary = [
            name for name in arbitrary if kind_of(name) not in (PROMPT, RATER) and "fold" not in name.lower()
        ]
        return arbitrary if self.is_study else list(filter(is_seed, self.names)) or arbitrary


def ranked_factors(scores: Scores, request: Request) -> Factors:
    """For a table that needs no system and no run."""
    table, score = wide.with_one_score(scores.table, request)
    names = [table.column(name) for name in request.factor] or scores.factor_names
    named = [column for column in table.columns if kind_of(column) is RATER and column != score]
    if raters := [table.column(request.rater)] if request.rater else [] if names else named[:1]:
        names = list(dict.fromkeys([*(names or filter(None, [table.role("system")])), *raters]))
    if not names and not scores.is_study:
        raise InputError(f"{table.name}: name each column to rank with --factor. {table.choices('')}")
    if any(map(is_seed, names)) and not scores.is_study and (system := table.role("system")):
        names = list(dict.fromkeys([*names, system]))  # the seeds are nested in it
    table = _without_failed_runs(table, score, request) if scores.is_table else table
    columns, item = known_columns(table, score), table.role("item", request.item)
    refuse_mixed_variants(table, columns, names)
    _refuse_no_scores(table, score)
    table = at_last_steps(replace(scores, table=table), score, table.found(request.labels))
    table = table.take(~np.isnan(table.numbers(score)))
    return Factors(table, columns, names, scores.classes, scores.is_study, None if item in names else item)
