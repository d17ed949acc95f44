"""Finds, for each of the original's metrics, test sets and systems, the one that a reproduction reran."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AmbiguityError, InputError, Offer, flags
from ..tables.scores import Scores
from ..tables.table import Table, match_level
from ..text.numerals import SUMMARY
from ..text.vocabulary import HEADERS, plain_header
from . import wide
from .axes import STEP, TASK
from .design import Design
from .headers import kind_of
from .panels import Panel
from .resolver import resolve
from .sides import Side, chosen_rows, for_columns_of, measured_columns
from .systems import find_baseline

_SPLIT_PREFIX = re.compile(r"^(metrics\.)?(eval|test|predict)_")


def _bare(metric: str) -> str:
    """A metric's name without its options, its harness's filter, its split, its case and its punctuation."""
    return _SPLIT_PREFIX.sub("", plain_header(re.split("[:,]", metric)[0])).replace("_", "")


def _name_of(panel: Panel) -> str:
    return panel.metric_name or panel.design.columns.score


def is_unnamed(metric: str) -> bool:
    return plain_header(metric) in HEADERS["score"]


def _as_long_table(table: Table, side: Side, ours: Design) -> Table:
    """A paper has a column for each test set, system or metric. Our own names for them show which."""
    if table.role("score", side.request.score) or wide.by_run_headers(table):
        return table
    headers = measured_columns(table, replace(side.request, by=[*side.request.by, *ours.apart, *ours.system]))
    systems = [] if table.role("system") else ours.system
    for column in [*filter(None, [ours.over]), *_test_set_columns(ours), *systems]:
        if not table.find(column) and any(match_level(header, ours.levels(column)) for header in headers):
            means = [h for h in headers if SUMMARY.fullmatch(h) and not match_level(h, ours.levels(column))]
            table = replace(table, frame=table.frame.drop(columns=means))
            return wide.melt(table, {header: {column: header} for header in headers if header not in means})
    return wide.by_metric(table, headers) if len(headers) > 1 and not table.find("metric") else table


def _scored_rows(scores: Scores, side: Side) -> tuple[Scores, str]:
    """A gap in a paper's table is no run that failed."""
    table, score = wide.with_one_score(scores.table, side.request)
    scored = ~np.isnan(table.numbers(score))
    if not scored.any():
        raise InputError(f"{table.name}: the original has no score in the column '{score}'. Add them.")
    return replace(scores, table=table.take(scored)), score


def original_design(side: Side, ours: Design) -> Design:
    """The columns that both sides have mean the same in both."""
    scores, request = side.scores, side.request
    if scores.is_table:
        scores, score = _scored_rows(replace(scores, table=_as_long_table(scores.table, side, ours)), side)
        request = replace(request, score=score)
    scores = chosen_rows(scores, request)
    if not len(scores.table):
        raise InputError(f"{scores.table.name}: --where leaves none of the original's scores. Choose others.")
    system = request.system or scores.table.found(ours.system)
    if system and scores.is_table and not request.system and (named := scores.table.role("system")):
        system = system if named in scores.table.found([*system, *ours.by]) else [named, *system]
    by = [column for column in scores.table.found([*request.by, *ours.by]) if column not in system]
    has_steps = request.step or not scores.is_table or STEP in map(kind_of, scores.table.columns)
    request = replace(
        request,
        system=system,
        by=by,
        over=request.over or ours.over,
        at=request.at if has_steps else None,
        baseline=None,
        fixed=request.fixed is True,
        paired=False,
        document=None,
        dev=None,
        depends_on=[],
        metric=[],
        max_runs=None,
    )
    return resolve(scores, for_columns_of(scores.table, request))


def _test_set_columns(design: Design) -> list[str]:
    table = design.compared.table
    tasks = [c for c in table.columns if kind_of(c) is TASK or design.everything.classes.get(c) == "task"]
    named = [*filter(None, [design.columns.test_set]), *tasks]
    return [c for c in named if c != design.over and (c in design.apart or len(table.levels(c).names) == 1)]


def test_set_of(panel: Panel) -> frozenset[str]:
    """What its columns of test sets, tasks and splits say, whatever those are called."""
    return frozenset(
        filter(None, (plain_header(panel.text(c) or "") for c in _test_set_columns(panel.design)))
    )


def conditions_of(panel: Panel) -> dict[str, str]:
    """Its levels of the columns that are kept apart, other than test sets."""
    test_sets = _test_set_columns(panel.design)
    return {column: panel.levels[column] for column in panel.design.by if column not in test_sets}


def _agree_on_conditions(first: Panel, second: Panel) -> bool:
    """A side that does not state a condition fits any."""
    for panel, other in ((first, second), (second, first)):
        for name, level in conditions_of(panel).items():
            column = other.table.find(name)
            if column and not match_level(level, other.table.levels(column).names):
                return False
    return True


def _metrics_fitting(theirs: str, ours: Sequence[str], their_metrics: Sequence[str]) -> list[str]:
    """Ours that are called as theirs, or nearly so. A column that is merely called score fits any."""
    exact = [name for name in ours if plain_header(name) == plain_header(theirs)]
    taken = set(map(plain_header, their_metrics))
    near = [name for name in ours if _bare(name) == _bare(theirs) and plain_header(name) not in taken]
    return exact or near or [name for name in ours if is_unnamed(name) or is_unnamed(theirs)]


def _refuse_several(panels: Sequence[Panel], other: Panel) -> InputError:
    """For several panels of one side that all fit one panel of the other."""
    design = panels[0].design
    column = next(c for c in design.apart if len({panel.levels[c] for panel in panels}) > 1)
    levels = list(dict.fromkeys(panel.levels[column] for panel in panels))
    name = "--metric" if column == design.columns.metric and not design.compared.is_table else "--where"
    return AmbiguityError(
        f"{other.table.name}: nothing says which {column} its {_name_of(other)} stands for: "
        f"{', '.join(levels[:8])}. Add a column '{column}', or choose one.",
        [
            Offer(f"For {level}", flags(name, [level if name == "--metric" else f"{column}={level}"]))
            for level in levels[:3]
            if name == "--where" or not design.compared.texts
        ],
    )


def _refuse_other_tasks(theirs: Panel, ours: Panel) -> None:
    their_column, our_column = theirs.design.over, ours.design.over
    if their_column and our_column:
        their_tasks, our_tasks = theirs.table.levels(their_column).names, ours.table.levels(our_column).names
        if odd := set(map(plain_header, their_tasks)) ^ set(map(plain_header, our_tasks)):
            raise InputError(
                f"{ours.table.name}: only one side has the {our_column} {', '.join(sorted(odd)[:6])}, so the "
                "means are over other tasks. Choose the tasks that both have with --where."
            )


@dataclass(frozen=True)
class Counterpart:
    theirs: Panel
    ours: Panel
    conditions: tuple[tuple[str, str], ...]
    """Our levels of the columns that the original says nothing of."""


def counterparts(their_panels: Sequence[Panel], our_panels: Sequence[Panel]) -> list[Counterpart]:
    """Refuses a number that could stand for several metrics or test sets."""
    their_metrics, our_metrics = (
        list(dict.fromkeys(map(_name_of, side))) for side in (their_panels, our_panels)
    )
    our_sets = list(map(test_set_of, our_panels))
    matches: list[Counterpart] = []
    for theirs in their_panels:
        metrics, their_set = (
            _metrics_fitting(_name_of(theirs), our_metrics, their_metrics),
            test_set_of(theirs),
        )
        by_conditions: dict[tuple[tuple[str, str], ...], list[Panel]] = {}
        for ours, our_set in zip(our_panels, our_sets, strict=True):
            is_same_set = their_set <= our_set or our_set <= their_set
            if _name_of(ours) in metrics and is_same_set and _agree_on_conditions(theirs, ours):
                unstated = tuple(
                    pair for pair in conditions_of(ours).items() if not theirs.table.find(pair[0])
                )
                by_conditions.setdefault(unstated, []).append(ours)
        for conditions, fitting in by_conditions.items():
            if len(fitting) > 1:
                raise _refuse_several(fitting, theirs)
            _refuse_other_tasks(theirs, fitting[0])
            matches.append(Counterpart(theirs, fitting[0], conditions))
    for ours in our_panels:
        if len(fitting := [match.theirs for match in matches if match.ours is ours]) > 1:
            raise _refuse_several(fitting, ours)
    return matches


def _our_system(name: str, ours: Design) -> str | None:
    """By its name, by some of its levels, or without the owner that a model hub puts first."""
    try:
        return find_baseline(ours.compared, ours.system, ours.compared.full_names.get(name, name))
    except InputError:
        short = name.rpartition("/")[2].casefold()
        fitting = [
            system
            for system in ours.systems
            if system.rpartition("/")[2].casefold() == short and ("/" in system) != ("/" in name)
        ]
        return fitting[0] if len(fitting) == 1 else None


def same_systems(theirs: Design, ours: Design) -> dict[str, str]:
    """Our name for each of the original's systems that we have."""
    if not (theirs.system and ours.system):
        for named, unnamed in ((theirs, ours), (ours, theirs)):
            if len(named.systems) > 1:
                column = named.system[0]
                raise AmbiguityError(
                    f"{unnamed.compared.table.name}: nothing says which system it is of: "
                    f"{', '.join(list(named.systems)[:8])}. Add a column '{column}', or choose one.",
                    [
                        Offer(f"For {v}", flags("--where", [f"{column}={v}"]))
                        for v in named.levels(column)[:3]
                    ],
                )
        return dict(zip(theirs.systems, ours.systems, strict=True))
    by_ours: dict[str, str] = {}
    for name in theirs.systems:
        if (system := _our_system(name, ours)) and by_ours.setdefault(system, name) != name:
            raise InputError(
                f"{theirs.compared.table.name}: '{by_ours[system]}' and '{name}' both stand for {system}. "
                "Remove or rename one."
            )
    return {name: system for system, name in by_ours.items()}
