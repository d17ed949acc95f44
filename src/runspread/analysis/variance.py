"""Which factors cause the variance of a table's scores."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..errors import InputError, warn
from ..stats.levels import combine, first_rows
from ..stats.ranking import rank_factors
from ..stats.results import Share
from ..tables.load import (
    answered,
    never_pooled,
    no_score_column,
    refuse_mixed_variants,
    report_missing,
    split,
    with_score_column,
)
from ..tables.scores import Scores
from ..tables.structure import is_seed, is_shared
from ..tables.table import Table
from .request import Request

MAX_LEVELS = 1_000


def _by_run(
    table: Table, scores: np.ndarray, factors: dict[str, np.ndarray], item: str | None, tasks: str | None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each run's mean, with the items' difficulty taken out and tasks counting equally."""
    runs = [table.levels(run).codes for run in filter(None, [table.role("run")])]
    cells = combine([*factors.values(), *runs])
    items = combine([table.levels(name).codes for name in filter(None, [tasks, item])])
    task = table.levels(tasks).codes if tasks else np.zeros_like(items)
    weights = 1 / np.bincount(task)[task]
    scores = scores - (np.bincount(items, scores) / np.bincount(items))[items] + scores.mean()
    scores = np.bincount(cells, weights * scores) / np.bincount(cells, weights)
    return scores, {name: codes[first_rows(cells)] for name, codes in factors.items()}


def shares(
    table: Table,
    score: str,
    names: list[str],
    item: str | None,
    classes: Mapping[str, str],
    is_study: bool,
    tasks: str | None = None,
) -> list[Share]:
    """For rows that all have a score. Only a study knows which trained model each comes from."""
    scores = table.numbers(score)
    # A factor with one level, which merely does not apply to some rows, varies nothing by itself.
    factors = {
        name: table.levels(name).codes for name in names if len(set(table.levels(name).names) - {""}) > 1
    }
    if not factors:
        return []
    if sum(codes.max() + 1 for codes in factors.values()) > MAX_LEVELS:
        raise InputError(f"{table.name}: the factors have over {MAX_LEVELS:,} levels. Use `fit` for so many.")
    if item or tasks:
        scores, factors = _by_run(table, scores, factors, item, tasks)
    sampled = [name for name in factors if classes.get(name) == "arbitrary"]
    # A prompt, unlike a seed, is the same thing in every system.
    arbitrary = [name for name in sampled if not is_shared(name)]
    if not is_study:
        arbitrary = list(filter(is_seed, factors)) or arbitrary
    ranking = rank_factors(scores, factors, arbitrary, table.levels("model_id").codes if is_study else None)
    for entry in ranking:
        kinds = {classes.get(name) for name in entry.factor.split(" + ")}
        entry.kind = kinds.pop() if len(kinds) == 1 else None
    return ranking


def warn_of_confounding(ranking: Iterable[Share]) -> None:
    groups = {frozenset([*e.factor.split(" + "), *e.confounded_with]) for e in ranking if e.confounded_with}
    for group in sorted(map(sorted, groups)):
        warn(f"These factors are confounded, so their shares cannot be told apart: {', '.join(group)}.")


def rankings(found: Scores, request: Request) -> list[tuple[dict[str, str | None], Share]]:
    """Each share with its test set and metric, for a table that needs no system and no run."""
    rows, column = with_score_column(
        answered(found.table), request.score, found.table.found(request.labels())
    )
    if column is None:
        raise no_score_column(rows)
    names = [rows.column(name) for name in request.factor] or found.factor_names
    if not names and found.factors is None:
        raise InputError(f"{rows.name}: name each column to rank with --factor. {rows.choices('')}")
    if any(map(is_seed, names)) and found.factors is None and (system := rows.role("system")):
        names = list(dict.fromkeys([*names, system]))  # the seeds are nested in it
    item = rows.role("item", request.item)
    refuse_mixed_variants(rows, names)
    report_missing(rows, scores := rows.numbers(column), column)
    rows = rows.take(~np.isnan(scores))
    ranking = []
    for levels, positions in split(rows, never_pooled(rows, names)):
        place = {name: levels.get(rows.find(name) or "") for name in ("test_set", "metric")}
        own = shares(
            rows.take(positions),
            column,
            names,
            None if item in names else item,
            found.classes,
            bool(found.classes),
        )
        ranking += [(place, entry) for entry in own]
    if not ranking:
        raise InputError(f"{rows.name}: no factor has two levels with scores, so there is nothing to rank.")
    warn_of_confounding(entry for _, entry in ranking)
    return ranking
