"""What a report adds to a design: the further factors to rank, the items' properties, and a baseline."""

from dataclasses import replace

from ..errors import InputError, suggest
from ..tables.rows import varies_within
from ..tables.table import Table
from .cells import item_columns
from .design import Design
from .headers import names_scores
from .properties import MAX_LEVELS, PROPERTIES
from .wide import recurs

_MOST_FACTORS, _MOST_PROPERTIES = 10, 3


def _is_copy(table: Table, column: str, other: str) -> bool:
    """Trackers log one setting under several names."""
    ours, theirs = table.levels(column), table.levels(other)
    return ours.names == theirs.names and bool((ours.codes == theirs.codes).all())


def _is_informative(table: Table, column: str, others: list[str]) -> bool:
    codes, names = table.levels(column)
    empty = (codes == names.index("")).mean() if "" in names else 0
    is_copy = any(_is_copy(table, column, other) for other in others)
    return len(names) > 1 and empty <= 0.75 and not names_scores(column) and not is_copy


def _describing_columns(design: Design) -> tuple[list[str], list[str]]:
    """Of the unused columns, those that describe runs as a factor would, and those that describe items."""
    if design.votes:
        return [], []
    table, run = design.compared.table, [*design.system, *design.run, *design.apart]
    factors: list[str] = []
    properties = []
    for column in design.unused:
        if not _is_informative(table, column, [*run, *factors]):
            continue
        if design.item and not varies_within(table, column, item_columns(table, design)):
            names = table.levels(column).names
            if "" not in names and (len(names) <= MAX_LEVELS or table.is_numeric(column)):
                properties.append(column)
        elif recurs(table, column) and not varies_within(table, column, run):
            factors.append(column)
    return factors[:_MOST_FACTORS], properties[:_MOST_PROPERTIES]


def with_conditions(design: Design) -> Design:
    table, request = design.everything.table, design.request
    for name in request.depends_on:
        if not table.find(name) and name not in PROPERTIES:
            known = suggest(name, [*PROPERTIES, *table.columns])
            raise InputError(f"{table.name}: '{name}' is no column and no property. {known}")
    others, properties = _describing_columns(design)
    typed = map(table.column, request.factor)
    others = [
        *design.everything.factor_names,
        *others,
        *typed,
        *design.averaged_over,
        *design.conditions_apart,
    ]
    taken = {*design.system, *design.run, *design.by} - set(design.conditions_apart)
    baseline = design.baseline
    if baseline is None and design.system:
        baseline = next(
            (name for name in design.systems if name.casefold() == "baseline"), next(iter(design.systems))
        )
    others = [name for name in dict.fromkeys(others) if name not in taken]
    return replace(design, baseline=baseline, others=others, properties=properties)
