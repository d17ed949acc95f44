"""The columns that a formula may name beyond those stored."""

from dataclasses import replace

import numpy as np

from ..errors import InputError, suggest, warn
from ..stats.classes import names_by_class
from ..tables.rows import split, system_label, varies_within
from ..tables.scores import Scores
from ..tables.table import Table
from ..text.vocabulary import HEADERS, plain_header
from . import wide
from .covariates import item_texts
from .headers import known_columns
from .labels import refuse_mixed_variants
from .plain import with_one_scorer
from .properties import PROPERTIES, measure


def _labels(table: Table, columns: list[str]) -> np.ndarray:
    labels = np.empty(len(table), dtype=object)
    for levels, rows in split(table, columns):
        labels[rows] = system_label(levels)
    return labels


def _by_sentence(source: Scores) -> Table:
    assert source.segments is not None
    table = source.table
    segments = [source.segments(row) for row in table.frame.index]
    scores = [own.scores for own in segments if own is not None]
    if len(scores) < len(table):
        raise InputError(
            f"{table.name}: some runs have no sentence scores, so the formula cannot use 'item'."
        )
    rows = table.take(np.repeat(np.arange(len(table)), list(map(len, scores))))
    places = (np.arange(1, len(own.scores) + 1) if own.ids is None else own.ids for own in segments if own)
    items = np.concatenate(list(places))
    return rows.assign({"item": items, "score": np.concatenate(scores)})


def _with_study_columns(source: Scores, names: list[str], absent: list[str]) -> Table:
    assert source.factors is not None
    columns = {"system": names_by_class(source.factors)["methodological"], "run": ["model_id"]}
    table = source.table.assign(
        {name: _labels(source.table, own) for name, own in columns.items() if name in absent}
    )
    named = [column for column in table.found(names) if column != "score"]
    if {"item", "run", "model_id"} & set(names) and (
        hidden := [n for n in source.factor_names if varies_within(table, n, [*named, "model_id"])]
    ):
        warn(
            f"The formula lacks {' and '.join(hidden)}, so its levels count as replicates. "
            "Add it, or use --where."
        )
    return table.take(~table.frame.duplicated(["eval_id", "metric", *named]).to_numpy())


def _of_one_metric(source: Scores, names: list[str]) -> Scores:
    """The formula must not pool metrics, test sets or scorers that it does not name."""
    used = source.table.found(names)
    source = with_one_scorer(source, used)
    table, columns = source.table, known_columns(source.table, names[0])
    for column in columns.never_pooled(used):
        if varies_within(table, column, []):
            raise InputError(
                f"{table.name}: the rows have several levels of '{column}', and the formula would pool them. "
                f"Choose one with --{plain_header(column).replace('_', '-')}. "
                f"{suggest('', table.levels(column).names)}"
            )
    refuse_mixed_variants(table, columns, used)
    return replace(source, table=table.take(~np.isnan(table.numbers("score")))) if source.is_study else source


def item_term(terms: list[str], typed: str | None) -> str | None:
    """The random term that stands for the test items."""
    if typed is None:
        return next((term for name in HEADERS["item"] for term in terms if plain_header(term) == name), None)
    if typed not in terms:
        raise InputError(
            f"--item must name a random term of the formula, not '{typed}'. {suggest(typed, terms)}"
        )
    return typed


def model_frame(source: Scores, names: list[str]) -> Table:
    """Adds those of ``names`` that can be worked out: for a study, ``system`` and ``run`` (the model);
    for a study or a pattern, ``item``, with one row for each sentence; and the properties of the input."""
    source = _of_one_metric(source, names)
    table = source.table
    absent = [name for name in names if not table.find(name)]
    if source.factors is not None:
        table = _with_study_columns(source, names, absent)
    elif absent and source.segments is None and not table.role("score"):
        table = wide.by_run_headers(table) or table
    properties = [name for name in absent if name in PROPERTIES]
    if source.segments is not None and ("item" in absent or properties):
        table = _by_sentence(replace(source, table=table))
    if properties and (item := table.role("item")):
        test_sets = table.levels(column).names if (column := table.find("test_set")) else [""]
        if len(test_sets) > 1:
            raise InputError(
                f"{table.name}: '{properties[0]}' needs one test set. Choose it with --test-set."
            )
        texts = item_texts(
            replace(source, table=table), item, table.find("source", "text"), test_sets[0], properties[0]
        )
        table = table.assign({name: measure(name, texts)[table.levels(item).codes] for name in properties})
    return table
