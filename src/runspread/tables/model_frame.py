"""The columns that a formula may name beyond those stored."""

from dataclasses import replace

import numpy as np

from ..errors import InputError, warn
from ..stats.classes import names_by_class
from . import wide
from .load import answered, split, varies_within
from .panels import item_texts
from .properties import PROPERTIES, measure
from .roles import system_label
from .scores import Scores
from .table import Table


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


def model_frame(source: Scores, names: list[str]) -> Table:
    """Adds those of ``names`` that can be worked out: for a study, ``system`` and ``run`` (the model);
    for a study or a pattern, ``item``, with one row for each sentence; and the properties of the input."""
    table = answered(source.table)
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
        texts = item_texts(replace(source, table=table), item, test_sets[0], properties[0])
        table = table.assign({name: measure(name, texts)[table.levels(item).codes] for name in properties})
    return table
