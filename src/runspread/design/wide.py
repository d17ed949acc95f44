"""Which column holds the scores. A table with several such columns becomes a long one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer, flags
from ..tables import patterns
from ..tables.rows import varies_within
from ..tables.table import Table
from ..text.numerals import is_number, word_for_right
from ..text.vocabulary import HEADERS, plain_header
from .axes import RATER, RATER_WORDS
from .headers import is_an_id, is_exit_code, kind_of, names_a_setting, names_scores
from .request import ROW, Request

_RUN_WORD = "(?:seed|run|rep|trial)"
_RUN_HEADER = re.compile(rf"(?:(?P<system>.+?)[\s_./-]+)?{_RUN_WORD}[\s_.=#-]*(?P<run>\d+)", re.IGNORECASE)
_RATER_HEADER = re.compile(rf"(?:{'|'.join(RATER_WORDS)})_?(?:\d+|[a-f])")
_SPREADS = ("sd", "std", "stdev", "stderr", "se", "sem", "var", "variance", "ci", "n", "count", "n_segments")
_MOST_FACTOR_LEVELS = 50


def _holds_labels(table: Table, column: str) -> bool:
    if is_an_id(table, column) or is_exit_code(table, column):
        return True
    if names_scores(column) or plain_header(column) == "judge":
        return False
    has_kind = kind_of(column) is not None and not _RUN_HEADER.fullmatch(column)
    return has_kind or column in table.found(HEADERS["system"])


def _holds_right_and_wrong(table: Table, column: str) -> bool:
    return names_scores(column) and word_for_right(table.levels(column).names) is not None


def score_columns(table: Table, taken: Sequence[str]) -> list[str]:
    """The numeric columns that could hold scores. A header that is itself a fraction may be a row of data."""
    headed = any(map(table.role, HEADERS))
    return [
        column
        for column in table.columns
        if column not in taken
        and (headed or not is_number(column) or column.isdigit())
        and (table.holds_scores(table.column(column)) or _holds_right_and_wrong(table, column))
        and not _holds_labels(table, column)
    ]


def melt(table: Table, levels: dict[str, dict[str, str]]) -> Table:
    """One row for each cell of the columns in ``levels``, labelled with that column's levels."""
    names = list(next(iter(levels.values())))
    kept = [column for column in table.columns if column not in levels]
    if clash := [column for column in kept if plain_header(column) in map(plain_header, [*names, "score"])]:
        raise InputError(f"{table.name}: there is already a column '{clash[0]}'. Use another name in --wide.")
    scores = np.column_stack([table.numbers(table.column(column)) for column in levels]).ravel()
    rows = replace(table, frame=table.frame[kept])
    if len(levels) > 1:
        rows = rows.take(np.repeat(np.arange(len(table)), len(levels)))
    column_of_row = np.tile(np.arange(len(levels)), len(table))
    labels = {
        name: pd.Series([own[name] for own in levels.values()]).array.take(column_of_row) for name in names
    }
    return rows.assign({**labels, "score": scores})


def by_metric(table: Table, names: Sequence[str]) -> Table:
    """Each of these columns is a metric. A column called score that is not among them is dropped."""
    levels = {table.column(name): {"metric": name.removeprefix("metrics.")} for name in names}
    kept = [column for column in table.columns if column in levels or plain_header(column) != "score"]
    aliases = {**table.aliases, **{plain_header(name): "score" for name in names}}
    return melt(replace(table, frame=table.frame[kept], aliases=aliases), levels)


def by_pattern(table: Table, pattern: str, taken: Sequence[str]) -> Table:
    """``pattern`` is like ``{system}_seed{run}``. A bare name stands for all the numeric columns."""
    if patterns.fields(pattern) and patterns.fields(pattern) != [pattern[1:-1]]:
        fits = {column: patterns.read_levels(pattern, column) for column in table.columns}
        labels = table.found([name for role in ("system", "run", "item") for name in HEADERS[role]])
        levels = {
            c: fit for c, fit in fits.items() if fit and c not in (*taken, *labels) and not is_an_id(table, c)
        }
    else:
        is_run = plain_header(pattern.strip("{}")) in HEADERS["run"]
        columns = _run_like(table, taken) if is_run else []
        columns = [c for c in table.columns if c in (*columns, *score_columns(table, taken))]
        levels = {column: {pattern.strip("{}"): column} for column in columns}
    if not levels:
        raise InputError(
            f"{table.name}: no column of scores fits --wide '{pattern}'. {table.choices(pattern)}"
        )
    return melt(table, levels)


def _run_like(table: Table, taken: Sequence[str]) -> list[str]:
    """Columns of numbers whose headers have a digit, or a word for a run beside other words."""
    headers = [c for c in table.columns if c not in taken and plain_header(c) not in HEADERS["run"]]
    named = [c for c in headers if re.search(rf"\d|(?<![a-z]){_RUN_WORD}(?![a-z])", c, re.IGNORECASE)]
    return [column for column in named if table.holds_scores(column) and not is_an_id(table, column)]


def by_run_headers(table: Table, taken: Sequence[str] = ()) -> Table | None:
    """Headers such as ``seed 1`` and ``big_run2`` need no option."""
    fits = {column: _RUN_HEADER.fullmatch(column) for column in table.columns}
    levels = {column: {k: v for k, v in fit.groupdict().items() if v} for column, fit in fits.items() if fit}
    if len(levels) < 2 or len({len(own) for own in levels.values()}) > 1 or table.role("run"):
        return None
    if left := _run_like(table, [*levels, *taken]):
        offers = [Offer("If every column of numbers is a run", ["--wide", "run"])]
        raise AmbiguityError(
            f"{table.name}: '{next(iter(levels))}' is a run, and '{left[0]}' may be one too. Name it as the "
            "others are named, or remove it.",
            offers if len(next(iter(levels.values()))) == 1 else [],
        )
    if table.role("system"):  # what stands before the seed then names what was measured
        levels = {c: {k.replace("system", "metric"): v for k, v in own.items()} for c, own in levels.items()}
    return melt(table, levels)


def recurs(table: Table, column: str, most: float = _MOST_FACTOR_LEVELS) -> bool:
    """Whether a column could be a factor. Scores that happen to repeat leave some value standing alone."""
    if table.is_continuous(column):
        return False
    codes, names = table.levels(column)
    rows = ~table.frame.index.duplicated()  # a row with several scores has become several rows
    if len(names) > min(most, rows.sum() / 2):
        return False
    return names_a_setting(column) or not table.is_numeric(column) or np.bincount(codes[rows]).min() > 1


def _by_system_headers(
    table: Table, request: Request, taken: Sequence[str], candidates: list[str]
) -> Table | None:
    """A baseline that names a column shows that each system has one."""
    if request.baseline is None or request.system or table.role("system"):
        return None
    if table.find(request.baseline) not in candidates:
        return None
    return by_pattern(table, "system", taken)


def _by_rater_headers(table: Table, columns: list[str]) -> Table | None:
    """Headers such as ``rater 1`` and ``annotator_B``, where no other column holds scores."""
    if len(columns) < 2 or not all(_RATER_HEADER.fullmatch(plain_header(column)) for column in columns):
        return None
    return melt(table, {column: {"rater": column} for column in columns})


def _likely_scores(table: Table, candidates: list[str], item: str | None) -> list[str]:
    """Tells the scores from settings such as a learning rate, and from what describes the items."""
    if len(candidates) == 1:
        is_setting = names_a_setting(candidates[0]) and recurs(table, candidates[0])
        return [] if is_setting else candidates
    labels = [column for column in table.columns if column not in candidates and table.has_one(column)]
    is_rated = item is not None and any(kind_of(column) is RATER for column in labels)
    marks_may_recur = is_rated and table.count(labels) == len(table)
    scores = []
    for column in candidates:
        table.numbers(column)  # a bad cell is the likelier reason why there is a choice
        is_spread = re.split(r"[\W_]", plain_header(column))[-1] in _SPREADS
        describes_items = item is not None and not varies_within(table, column, [item])
        is_setting = names_a_setting(column) or describes_items
        is_setting = is_setting or (recurs(table, column) and not marks_may_recur)
        if not is_spread and (names_scores(column) or not is_setting):
            scores.append(column)
    return scores


def no_score_column(table: Table, taken: Sequence[str] = ()) -> InputError:
    candidates = score_columns(table, taken)
    offers = [
        Offer(f"If '{column}' holds the scores", flags("--score", [column])) for column in candidates[:5]
    ]
    why = "" if candidates else " An id or an index is never taken for one."
    return AmbiguityError(
        f"{table.name}: there is no column 'score'.{why} Name one with --score, or several with --wide. "
        f"{table.choices('score')}",
        offers,
    )


def with_one_score(table: Table, request: Request) -> tuple[Table, str]:
    """The table with one score in each row, and the column that holds it."""
    if column := table.role("score", request.score):
        return table, column
    taken = table.found(request.labels)
    if melted := by_run_headers(table, taken):
        return melted, "score"
    candidates = score_columns(table, taken)
    if melted := _by_rater_headers(table, candidates) or _by_system_headers(
        table, request, taken, candidates
    ):
        return melted, "score"
    item = None if request.item == ROW and not table.find(ROW) else table.role("item", request.item)
    scores = _likely_scores(table, candidates, item)
    if not scores:
        raise no_score_column(table, taken)
    return (table, scores[0]) if len(scores) == 1 else (by_metric(table, scores), "score")
