"""Reads the two sides of a reproduction: the original's scores, and those of each study that reran it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer, WarningKind, suggest, warn
from ..store.published import PublishedEntry
from ..tables import patterns
from ..tables.rows import split
from ..tables.scores import Scores
from ..tables.table import Table, match_level
from ..text.vocabulary import plain_header
from . import wide
from .labels import refuse_two_spellings, refuse_unlabelled, unlabelled
from .request import ROW, Request
from .selection import load
from .votes import vote_columns

STUDY, OURS, THE_ORIGINAL = "study", "reproduction", "the original"
_LISTS_OF_COLUMNS = ("system", "run", "by", "factor", "shared")
_SINGLE_COLUMNS = ("item", "score", "fold", "rater", "human", "step", "over")
_BLANK = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "-", "–", "—", "?")
_DERIVED = re.compile(r"cv\*?|diff|difference|delta|δ|sd|std|stdev|stderr|se|n|p")
"""Headers of numbers that stand beside a table's scores, and are none."""
_DECORATED = re.compile(
    r"\**(?P<score>[-−+]?[\d.,]+%?)[*†‡]*\s*((±|\+/?-)\s*[\d.,]+%?|\([\d.,±\s]+\))?[*†‡]*"
)


@dataclass(frozen=True)
class Side:
    name: str
    scores: Scores
    request: Request
    """The options, as far as this side has the columns that they name."""


@dataclass(frozen=True)
class Sides:
    original: Side | None
    """None where neither the options nor the study name one."""
    reruns: list[Side]
    published_by: str = ""

    @property
    def ours(self) -> Side:
        """The reproduction that the rest of a report is about."""
        return self.reruns[0]

    def changed(self, change: Callable[[Scores, Request], tuple[Scores, Request]]) -> "Sides":
        def of(side: Side) -> Side:
            return Side(side.name, *change(side.scores, side.request))

        original = of(self.original) if self.original else None
        return replace(self, original=original, reruns=list(map(of, self.reruns)))


def measured_columns(table: Table, request: Request) -> list[str]:
    """The columns of numbers in a table such as a paper prints."""
    columns = wide.score_columns(table, table.found([*request.labels, *request.conditions]))
    return [column for column in columns if not _DERIVED.fullmatch(plain_header(column))]


def for_columns_of(table: Table, request: Request) -> Request:
    """Without the options that name columns which the table lacks."""

    def has(name: str | None) -> bool:
        return name is not None and (name == ROW or table.find(name) is not None)

    kept = {name: list(filter(has, getattr(request, name))) for name in _LISTS_OF_COLUMNS}
    lacking = {name: None for name in _SINGLE_COLUMNS if not has(getattr(request, name))}
    claim = "new-items" if "over" in lacking and request.claim == "new-tasks" else request.claim
    return replace(request, **kept, **lacking, claim=claim)  # type: ignore[arg-type]


def _without_blank_columns(scores: Scores, score: str | None) -> Scores:
    """A published total has no seed and no item, so its cells there are empty."""
    table = scores.table
    if not scores.is_table:
        return scores
    single = [column for column in table.columns if table.has_one(column) and column != score]
    blank = [column for column in single if unlabelled(table, [column], _BLANK).all()]
    return replace(scores, table=replace(table, frame=table.frame.drop(columns=blank))) if blank else scores


def _part(scores: Scores, rows: np.ndarray, column: str, score: str | None) -> Scores:
    """One study's rows, without the column that names the studies."""
    table = scores.table.take(rows)
    if scores.fields == [column]:
        return replace(scores, table=table)
    part = replace(
        scores,
        table=replace(table, frame=table.frame.drop(columns=column)),
        fields=[name for name in scores.fields if name != column],
        factors=None if scores.factors is None else scores.factors[scores.factors["name"] != column],
    )
    return _without_blank_columns(part, score)


def chosen_rows(scores: Scores, request: Request) -> Scores:
    """Those that --where keeps, by the columns that this side has. There may be none."""
    table = scores.table
    for name, levels in request.conditions.items():
        if column := table.find(name):
            codes, names = table.levels(column)
            kept = {match_level(level, names) for level in levels} | ({""} if scores.is_study else set())
            table = table.take(np.array([level in kept for level in names], dtype=bool)[codes])
    return replace(scores, table=table)


def _side(name: str, scores: Scores, request: Request) -> Side:
    return Side(name, scores, for_columns_of(scores.table, request))


def _is_a_source(original: object) -> bool:
    if isinstance(original, str | os.PathLike):
        return os.path.exists(os.fspath(original).partition("#")[0]) or patterns.is_pattern(original)
    return not np.isscalar(original)


def _without_decorations(scores: Scores) -> Scores:
    """A paper prints a score in bold, with a star, or with its spread. Without the runs, it counts as one."""
    table, plain = scores.table, {}
    for column in filter(table.has_one, table.columns) if scores.is_table else ():
        codes, names = table.levels(column)
        bare = [fit["score"] if (fit := _DECORATED.fullmatch(name)) else name for name in names]
        if bare != names and table.holds_scores(column):
            plain[column] = np.array(bare, dtype=object)[codes]
    if plain:
        warn(
            f"{table.name}: took the first number of each cell in {', '.join(plain)}, as one run.",
            WarningKind.REMARK,
        )
    return replace(scores, table=table.assign(plain))


def _read_original(request: Request) -> Side:
    """Output files are scored as ours are. A table is read as it stands, and shaped once ours is known."""
    given = request.original
    is_pattern = isinstance(given, str | os.PathLike) and patterns.is_pattern(given)
    scores = load(given, replace(request, where=None) if is_pattern else Request())
    if not isinstance(given, str | os.PathLike):
        scores = replace(scores, table=replace(scores.table, name="The original's table"))
    return _side(THE_ORIGINAL, _without_decorations(_without_blank_columns(scores, None)), request)


def _published(entry: PublishedEntry, request: Request) -> Side:
    rows = [
        {**row["levels"], "test_set": row["test_set"], "metric": row["metric"], "score": row["score"]}
        for row in entry["scores"]
    ]
    return _side(THE_ORIGINAL, Scores(Table(pd.DataFrame(rows, dtype=str), "'published'")), request)


def _no_such_original(table: Table, column: str | None, request: Request) -> InputError:
    if column:
        names = table.levels(column).names
        return InputError(
            f"{table.name}: --original '{request.original}' is no level of '{column}', and no file. "
            f"{suggest(str(request.original), names[:40])}"
        )
    holding = [
        name
        for name in table.columns
        if table.has_one(name) and match_level(request.original, table.levels(name).names[:1000])
    ]
    return AmbiguityError(
        f"{table.name}: --original '{request.original}' is no file, and no column '{STUDY}' names the "
        "original and its reproductions. Correct the path, or name that column with --study.",
        [Offer(f"If '{name}' does", ["--study", name]) for name in holding[:3]],
    )


def _with_study_column(scores: Scores, request: Request) -> tuple[Scores, str | None]:
    """An original that names a column of scores shows that each study has one."""
    table = scores.table
    column = table.column(request.study) if request.study else table.find(STUDY)
    if column is None and scores.is_table and np.isscalar(request.original):
        header = table.find(str(request.original))
        if header and header in (studies := measured_columns(table, request)):
            return replace(scores, table=wide.melt(table, {name: {STUDY: name} for name in studies})), STUDY
    return scores, column


def _with_one_score(scores: Scores, column: str, request: Request) -> tuple[Scores, str | None]:
    """The whole table decides which columns hold scores, so that all studies in it agree."""
    if not scores.is_table:
        return scores, None
    labelled = replace(request, by=[*request.by, column, *request.conditions])
    table, score = wide.with_one_score(scores.table, labelled)
    refuse_unlabelled(table, column, unlabelled(table, [column], [""]) & ~np.isnan(table.numbers(score)))
    refuse_two_spellings(table, column)
    return replace(scores, table=table), score


def _by_study(scores: Scores, column: str, request: Request) -> list[Side]:
    scores, score = _with_one_score(scores, column, request)
    request = replace(request, score=score, by=[c for c in request.by if scores.table.find(c) != column])
    return [
        _side(levels[column], _part(scores, rows, column, score), request)
        for levels, rows in split(scores.table, [column])
        if levels[column]
    ]


def _refuse_unknown_names(request: Request, *tables: Table) -> None:
    """An option may name a column that only one side has. A paper's headers later become a metric, a system
    or a test_set."""
    named = [getattr(request, name) for name in _SINGLE_COLUMNS]
    named += [column for name in _LISTS_OF_COLUMNS for column in getattr(request, name)]
    named += [column for column in request.conditions if column not in ("metric", "system", "test_set")]
    for name in filter(None, named):
        if name != ROW and not any(table.find(name) for table in tables):
            tables[0].column(name)  # which says what there is
    for name, levels in request.conditions.items():
        if having := [table for table in tables if table.find(name)]:
            for level in levels:
                if not any(match_level(level, table.levels(table.column(name)).names) for table in having):
                    having[0].where(having[0].column(name), [level])  # likewise


def sides_of_study(scores: Scores, request: Request) -> Sides:
    """With the study's own published numbers as the original, if it has any."""
    entry = scores.study.layout.get("published") if scores.study else None
    if entry is None:
        return Sides(None, [Side(OURS, scores, request)])
    stated = replace(request, scale=request.scale or entry["scale"], margin=request.margin or entry["margin"])
    original = _published(entry, stated)
    return Sides(original, [Side(OURS, scores, request)], entry["by"])


def read_sides(given: object, request: Request) -> Sides:
    """The original is a level of the column of studies, or else a source of its own."""
    if request.original is None:
        return sides_of_study(load(given, request, keep_dev=True), request)
    labels = [request.study or STUDY] if request.study or request.wide else []
    whole = load(given, replace(request, where=None), labels, keep_dev=True)
    if not request.score and vote_columns(whole, Request()):
        raise InputError(
            f"{whole.table.name}: holds votes, and a reproduction compares scores. Give each system's score "
            "as the original worked it out, such as its share of wins."
        )
    scores, column = _with_study_column(whole, request)
    sides = _by_study(scores, column, request) if column else [_side(OURS, scores, request)]
    names = [side.name for side in sides] if column and np.isscalar(request.original) else []
    if name := match_level(request.original, names) if names else None:
        original = sides.pop(names.index(name))
    elif _is_a_source(request.original):
        original = _read_original(request)
    else:
        raise _no_such_original(scores.table, column, request)
    _refuse_unknown_names(request, scores.table, whole.table, original.scores.table)
    if column and len(chosen := chosen_rows(scores, request).table) < len(scores.table):
        sides = [side for side in sides if side.name in chosen.levels(column).names]
    reruns = [replace(side, scores=chosen_rows(side.scores, request)) for side in sides]
    if not (reruns := [side for side in reruns if len(side.scores.table)]):
        left = "--where leaves" if request.conditions else "it has"
        raise InputError(f"{scores.table.name}: {left} no scores but the original's. Add a reproduction's.")
    return Sides(original, reruns)
