"""Each run's score on dev data, by which the best run is chosen."""

import os
from dataclasses import replace

import numpy as np

from ..errors import InputError, suggest
from ..stats.arrays import means
from ..stats.levels import Levels, first_rows
from ..tables.read import read_table
from ..tables.rows import codes_of, split, system_label
from ..tables.table import Table
from .design import Design

DevScores = dict[tuple[str, str], float]
"""By system and run."""


def run_levels(table: Table, design: Design) -> Levels:
    """Each row's run, with the runs' names."""
    codes = codes_of(table, design.run)
    if not design.run:
        return Levels(codes, ["1"])
    levels = zip(*(table.levels(column).take(first_rows(codes)).text() for column in design.run), strict=True)
    return Levels(codes, [system_label(dict(zip(design.run, own, strict=True))) for own in levels])


def _means_by_run(table: Table, design: Design, column: str) -> DevScores:
    runs, values = run_levels(table, design), table.numbers(column)
    scores: DevScores = {}
    for levels, rows in split(table, design.system):
        codes, names = runs.take(rows)
        for run, mean in zip(names, means(codes, values[rows], len(names)), strict=True):
            scores[system_label(levels), run] = float(mean)
    return scores


def dev_scores(
    table: Table, design: Design, levels: dict[str, str], held_out: Table | None
) -> DevScores | None:
    """For the runs in one panel's table, which has these levels."""
    dev = design.request.dev
    if held_out is None:
        column = table.find(dev) if isinstance(dev, str) else None
        return _means_by_run(table, design, column) if column else None
    for column, level in levels.items():
        if (own := held_out.find(column)) and column != design.columns.test_set:
            held_out = held_out.take(held_out.levels(own).text() == level)
    if not len(held_out):
        return None
    renamed = {held_out.column(column): column for column in [*design.system, *design.run]}
    held_out = replace(held_out, frame=held_out.frame.rename(columns=renamed))
    return _means_by_run(held_out, design, held_out.find(design.columns.score) or held_out.column("score"))


def without_dev(design: Design) -> tuple[Table, Table | None]:
    """The rows to compare, and the dev scores if they are a test set or a table."""
    table, dev, column = design.compared.table, design.request.dev, design.columns.test_set
    test_sets = table.levels(column) if column else Levels(np.zeros(0), [])
    name = "dev" if dev is None else dev
    is_test_set = isinstance(name, str) and name in test_sets.names
    if is_test_set and len(test_sets.names) > 1:
        return table.take(test_sets.text() != name), table.take(test_sets.text() == name)
    if dev is None or (isinstance(dev, str) and not is_test_set and table.find(dev)):
        return table, None
    if is_test_set:
        raise InputError(
            f"{table.name}: '{dev}' is the only test set. The best run must be chosen on another."
        )
    if isinstance(dev, str) and not os.path.exists(dev):
        known = [*test_sets.names, *table.columns]
        raise InputError(f"{table.name}: --dev '{dev}' is no test set, column or file. {suggest(dev, known)}")
    return table, read_table(dev)
