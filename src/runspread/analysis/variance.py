"""Which factors cause the variance of a table's scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..design.plain import Factors
from ..errors import InputError
from ..stats.levels import combine, first_rows
from ..stats.ranking import Share, rank_factors
from ..tables.rows import codes_of, split
from .notes import Note, Noted

MAX_LEVELS = 1_000
_MOST_SWEEPS = 100


def _by_run(factors: Factors, codes: dict[str, np.ndarray]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each run's mean, with the items' difficulty taken out and tasks counting equally."""
    table, scores = factors.table, factors.table.numbers(factors.columns.score)
    cells = combine([*codes.values(), codes_of(table, list(filter(None, [factors.run])))])
    items = codes_of(table, list(filter(None, [factors.tasks, factors.item])))
    task = codes_of(table, list(filter(None, [factors.tasks])))
    weights = 1 / np.bincount(task)[task]
    means, mean = np.zeros(cells.max() + 1), scores.mean()
    for _ in range(_MOST_SWEEPS):  # more than two are needed where runs, or raters, have different items
        difficulty = (np.bincount(items, scores - means[cells]) / np.bincount(items))[items]
        before, means = (
            means,
            np.bincount(cells, weights * (scores - difficulty)) / np.bincount(cells, weights),
        )
        means -= means.mean()
        if np.allclose(means, before, rtol=1e-6, atol=1e-12):
            break
    return means + mean, {name: own[first_rows(cells)] for name, own in codes.items()}


def shares(factors: Factors) -> list[Share]:
    """Only a study knows which trained model each row comes from."""
    table, model = factors.table, factors.columns.model
    # A factor with one level, which merely does not apply to some rows, varies nothing by itself.
    codes = {
        name: table.levels(name).codes
        for name in factors.names
        if len(set(table.levels(name).names) - {""}) > 1
    }
    if not codes:
        return []
    if sum(own.max() + 1 for own in codes.values()) > MAX_LEVELS:
        raise InputError(f"{table.name}: the factors have over {MAX_LEVELS:,} levels. Use `fit` for so many.")
    scores, models = table.numbers(factors.columns.score), None
    if factors.item or factors.tasks:
        scores, codes = _by_run(factors, codes)
    elif factors.is_study and model:
        models = table.levels(model).codes
    ranking = rank_factors(scores, codes, replace(factors, names=list(codes)).nested, models)
    for entry in ranking:
        kinds = {factors.classes.get(name) for name in entry.factor.split(" + ")}
        entry.kind = kinds.pop() if len(kinds) == 1 else None
    return ranking


def confounding(ranking: Iterable[Share]) -> list[Note]:
    groups = {frozenset([*e.factor.split(" + "), *e.confounded_with]) for e in ranking if e.confounded_with}
    return [Note(Noted.CONFOUNDED, tuple(group)) for group in sorted(map(sorted, groups))]


@dataclass(frozen=True)
class Ranking:
    levels: dict[str, str]
    """Of the columns that are never pooled."""
    shares: list[Share]


def rankings(factors: Factors) -> list[Ranking]:
    parts = split(factors.table, factors.apart)
    return [
        Ranking(levels, shares(replace(factors, table=factors.table.take(rows)))) for levels, rows in parts
    ]
