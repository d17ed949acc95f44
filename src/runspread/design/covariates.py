"""What --depends-on names: a setting of the runs, or a property of the items."""

import numpy as np

from ..errors import InputError, suggest
from ..stats.levels import Levels, first_rows
from ..tables.rows import codes_of, varies_within
from ..tables.scores import Scores
from .cells import item_columns
from .items import line_numbers
from .panels import Panel
from .properties import MAX_LEVELS, PROPERTIES, measure


def item_texts(
    scores: Scores, item: str | None, source: str | None, test_set: str, purpose: str
) -> list[str]:
    """The source sentence of each level of `item`; without that column, of each line."""
    table, lines = scores.table, scores.sentences(test_set)
    if lines is None and item and source:
        return table.levels(source).text()[first_rows(table.levels(item).codes)].tolist()
    if lines is None:
        raise InputError(
            f"{table.name}: '{purpose}' needs the source text. Give --source, or a column 'source'."
        )
    if item is None:
        return lines
    fix = "put each item's text in a column 'source'"
    return [lines[number] for number in line_numbers(table, item, len(lines), "source", fix)]


def setting_column(panel: Panel, name: str) -> str | None:
    """The column of this name, if it describes runs and not items."""
    table, design, column = panel.table, panel.design, panel.table.find(name)
    if column is None or (design.item and not varies_within(table, column, item_columns(table, design))):
        return None
    if (count := len(table.levels(column).names)) > MAX_LEVELS + 1:
        raise InputError(f"'{name}' has {count} levels; the limit is {MAX_LEVELS}. Use `fit` for a trend.")
    return column


def _values(panel: Panel, name: str) -> np.ndarray | Levels:
    table, design, column = panel.table, panel.design, panel.table.find(name)
    first = first_rows(codes_of(table, item_columns(table, design))) if design.item else None
    if column and first is not None:
        if not table.is_numeric(column):
            return table.levels(column).take(first)
        if np.isnan(values := table.numbers(column)[first]).any():
            raise InputError(
                f"{table.place(first[np.isnan(values)][0], column)}: empty. Every item needs a value."
            )
        return values
    if name not in PROPERTIES:
        known = suggest(name, [*PROPERTIES, *table.columns])
        raise InputError(f"{table.name}: '{name}' is no column and no property. {known}")
    test_set, source = panel.test_set or "", design.columns.source
    if first is not None and source and panel.scores.sentences(test_set) is None:
        return measure(name, table.levels(source).text()[first].tolist())
    values = measure(name, item_texts(panel.scores, design.item, source, test_set, name))
    return values if first is None or design.item is None else values[table.levels(design.item).codes[first]]


def item_property(panel: Panel, name: str, kept: np.ndarray | None) -> np.ndarray | Levels:
    """A number or a category for each item that is `kept`."""
    if panel.cells.items is None:
        raise InputError(
            f"{panel.table.name}: '{name}' is no column, and a property of the input needs sentence scores. "
            f"{panel.table.choices(name)}"
        )
    values = _values(panel, name)
    if panel.cells.totals or panel.design.folds or panel.design.over:
        raise InputError(
            f"Whether the difference depends on '{name}' cannot be tested over folds or over tasks. "
            "Compare within each of its levels with --by."
        )
    if kept is not None:
        values = values.take(kept) if isinstance(values, Levels) else values[kept]
    if np.ptp(values.codes if isinstance(values, Levels) else values) == 0:
        raise InputError(f"'{name}' is the same for every item, so nothing can depend on it.")
    if isinstance(values, Levels) and len(values.names) > MAX_LEVELS:
        raise InputError(f"'{name}' has {len(values.names)} levels; the limit is {MAX_LEVELS}. Group them.")
    return values.sorted() if isinstance(values, Levels) else values
