"""A report needs no options, so it guesses more of a table's design than a command does."""

import re
from dataclasses import replace

import numpy as np

from ..errors import InputError, suggest
from ..stats.dependence import MAX_LEVELS
from ..stats.levels import combine
from ..tables import wide
from ..tables.grid import item_columns
from ..tables.load import never_pooled, split, varies_within
from ..tables.properties import PROPERTIES
from ..tables.roles import Roles, system_label
from ..tables.scores import Scores, known_metric
from ..tables.table import Table, fold
from .design import Design, find_design
from .request import Request

_SCORE_WORD = re.compile(
    r"(?:^|[\W_])(?:acc|accuracy|f1|loss|precision|recall|ppl|perplexity|score|correct)$"
)
_SETTING_WORD = re.compile(
    r"(?:^|[\W_])(?:lr|rate|dropout|batch|epochs?|steps?|size|decay|warmup|layers|beam|temperature|length|"
    r"time|runtime|timestamp|duration|seconds|seed|id|year)$"
)
_TRACKED_SETTINGS = ("params.", "tags.", "config.")
_NO_FACTORS = ("signature", "stats", "source", "text", "output", "metric", "test_set", "n_segments")
_MAX_FACTOR_LEVELS = 50
_MAX_FOUND_FACTORS = 10


def _named_as_score(column: str) -> bool:
    name = fold(column)
    last = re.split(r"[./]|^(?:test|dev|eval|val)_", name)[-1]
    if name.startswith(_TRACKED_SETTINGS):
        return False
    return name.startswith("metrics.") or bool(_SCORE_WORD.search(name)) or known_metric(last) is not None


def _named_as_setting(column: str) -> bool:
    name = fold(column)
    return name.startswith(_TRACKED_SETTINGS) or bool(_SETTING_WORD.search(name))


def _recurs(table: Table, column: str) -> bool:
    """Whether a column could be a factor. Scores that happen to repeat leave some value standing alone."""
    codes, names = table.levels(column)
    rows = ~table.frame.index.duplicated()  # a row with several scores has become several rows
    if len(names) > min(_MAX_FACTOR_LEVELS, rows.sum() / 2):
        return False
    return _named_as_setting(column) or not table.is_numeric(column) or np.bincount(codes[rows]).min() > 1


def _copies(table: Table, column: str, other: str) -> bool:
    """Trackers log one setting under several names."""
    ours, theirs = table.levels(column), table.levels(other)
    return ours.names == theirs.names and bool((ours.codes == theirs.codes).all())


def _with_scores(table: Table, request: Request) -> tuple[Table, Request]:
    """Where several columns hold numbers, tells the scores from settings such as a learning rate."""
    if table.role("score", request.score) or wide.by_run_headers(table):
        return table, request
    if request.baseline is not None and not request.system and table.find(request.baseline):
        return table, request
    numeric = wide.score_columns(table, table.found(request.labels()))
    item = table.role("item", request.item)

    def is_score(name: str) -> bool:
        if _named_as_score(name):
            return True
        describes_items = item is not None and not varies_within(table, name, [item])
        return not (_named_as_setting(name) or describes_items or _recurs(table, name))

    scores = list(filter(is_score, numeric))
    if len(scores) == 1:
        return table, replace(request, score=scores[0])
    if scores:
        table = wide.melt(table, {name: {"metric": name.removeprefix("metrics.")} for name in scores})
    return table, request


def _is_spare(table: Table, column: str, others: list[str]) -> bool:
    if table.columns.count(column) > 1 or _named_as_score(column):
        return False
    codes, names = table.levels(column)
    empty = (codes == names.index("")).mean() if "" in names else 0
    return len(names) > 1 and empty <= 0.75 and not any(_copies(table, column, other) for other in others)


def _spare_columns(table: Table, roles: Roles, request: Request) -> tuple[list[str], list[str]]:
    """Of the columns with no role, those that look like factors, and those that describe items."""
    used = [*roles.system, *roles.run, *roles.by, roles.score, roles.item, roles.over, roles.document]
    used += table.found(_NO_FACTORS)
    used += table.found([request.dev] if isinstance(request.dev, str) else [])
    run = [*roles.system, *roles.run, *roles.by, *never_pooled(table)]
    keys = [table.levels(name).codes for name in [*run, *item_columns(table, roles)]]
    repeats = not keys or combine(keys).max() + 1 < len(table)
    factors: list[str] = []
    properties = []
    for column in table.columns:
        if column in used or not _is_spare(table, column, [*run, *factors]):
            continue
        if roles.item and not varies_within(table, column, item_columns(table, roles)):
            names = table.levels(column).names
            if "" not in names and (len(names) <= MAX_LEVELS or table.is_numeric(column)):
                properties.append(column)
        elif _recurs(table, column) and (repeats or not varies_within(table, column, run)):
            factors.append(column)
    return factors[:_MAX_FOUND_FACTORS], properties[:3]


def _asked_settings(table: Table, item: str | None, names: list[str]) -> list[str]:
    for name in names:
        if not table.find(name) and name not in PROPERTIES:
            known = suggest(name, [*PROPERTIES, *table.columns])
            raise InputError(f"{table.name}: '{name}' is no column and no property. {known}")
    return [column for column in table.found(names) if item is None or varies_within(table, column, [item])]


def guess_design(scores: Scores, request: Request) -> Design:
    is_table = scores.factors is None and not scores.fields
    if is_table:
        table, request = _with_scores(scores.table, request)
        scores = replace(scores, table=table)
        if not request.run and not table.role("run") and (models := table.find("trained_model_id")):
            request = replace(request, run=[models])
    design = find_design(scores, request)
    table, roles, baseline = design.everything.table, design.roles, design.baseline
    others, properties = _spare_columns(table, roles, request) if is_table else (scores.factor_names, [])
    others = [
        *(list(map(table.column, request.factor)) or others),
        *_asked_settings(table, roles.item, request.depends_on),
    ]
    others = [name for name in dict.fromkeys(others) if name not in (*roles.system, *roles.run, *roles.by)]
    if baseline is None and roles.system:
        names = [system_label(levels) for levels, _ in split(table, roles.system)]
        baseline = next((name for name in names if name.casefold() == "baseline"), names[0])
    return replace(design, baseline=baseline, others=others, properties=properties)
