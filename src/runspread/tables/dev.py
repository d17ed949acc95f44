"""Each run's score on dev data, by which the best run is chosen."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError, suggest
from ..stats.levels import Levels
from .grid import means, run_levels
from .load import split
from .read import read_table
from .roles import Roles, system_label
from .table import Table


def _means_by_run(table: Table, roles: Roles, column: str) -> dict[tuple[str, str], float]:
    """Each system's and run's mean of a column."""
    runs, values = run_levels(table, roles), table.numbers(column)
    found: dict[tuple[str, str], float] = {}
    for levels, rows in split(table, roles.system):
        own = runs.take(rows)
        by_run = means(own.codes, values[rows], len(own.names))
        found |= {
            (system_label(levels), run): float(mean) for run, mean in zip(own.names, by_run, strict=True)
        }
    return found


def dev_scores(
    table: Table, roles: Roles, levels: dict[str, str], dev: Any, held_out: Table | None
) -> dict[tuple[str, str], float] | None:
    """Of the runs in one panel's table, which has these levels."""
    if isinstance(dev, str) and held_out is None and (column := table.find(dev)):
        return _means_by_run(table, roles, column)
    if held_out is None:
        return None
    for column, level in levels.items():
        if (own := held_out.find(column)) and column != table.find("test_set"):
            held_out = held_out.take(held_out.levels(own).text() == level)
    if not len(held_out):
        return None
    system, run = ([held_out.column(column) for column in columns] for columns in (roles.system, roles.run))
    renamed = dict(zip([*system, *run], [*roles.system, *roles.run], strict=True))
    held_out = replace(held_out, frame=held_out.frame.rename(columns=renamed))
    return _means_by_run(held_out, roles, held_out.find(roles.score) or held_out.column("score"))


def without_dev(table: Table, dev: Any) -> tuple[Table, Table | None]:
    """The rows to compare, and the dev scores if they are a test set or a table."""
    held_out = None
    test_sets = table.levels(column) if (column := table.find("test_set")) else Levels(np.zeros(0), [])
    name = "dev" if dev is None else dev
    if isinstance(name, str) and name in test_sets.names and len(test_sets.names) > 1:
        held_out, table = table.take(test_sets.text() == name), table.take(test_sets.text() != name)
    elif isinstance(name, str) and name in test_sets.names and dev is not None:
        raise InputError(
            f"{table.name}: '{dev}' is the only test set. The best run must be chosen on another."
        )
    elif dev is not None and not (isinstance(dev, str) and table.find(dev)):
        if isinstance(dev, str) and not os.path.exists(dev):
            known = [*test_sets.names, *table.columns]
            raise InputError(
                f"{table.name}: --dev '{dev}' is no test set, column or file. {suggest(dev, known)}"
            )
        held_out = read_table(dev)
    return table, held_out
