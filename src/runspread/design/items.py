"""The resolver's part for test items: their tasks and their documents."""

import re

import numpy as np

from ..errors import AmbiguityError, InputError, Offer, WarningKind, warn
from ..stats.arrays import means
from ..tables.rows import codes_of, varies_within
from ..tables.table import Table
from ..text.inputs import one_text
from .axes import DOCUMENT, FOLD, ITEM, TASK, Axis
from .draft import Draft
from .headers import may_name_items
from .labels import refuse_unlabelled, unlabelled

_LABELS = "(document)"  # the column that a file of labels fills
_TOTAL = re.compile(r"(?<![a-z])(?:avg|average|mean|overall|total|all)(?![a-z])", re.IGNORECASE)


def line_numbers(table: Table, item: str, lines: int, what: str, fix: str) -> np.ndarray:
    """The line, from 0, that each level of `item` stands for."""
    names = table.levels(item).names
    numbers = [int(name) for name in names if name.isdecimal()]
    start = 0 if 0 in numbers else 1
    if len(numbers) < len(names) or max(numbers) - start >= lines:
        raise InputError(
            f"{table.name}: the items in '{item}' are not line numbers of the {lines:,}-line {what}. "
            f"Number them from 1, or {fix}."
        )
    return np.array(numbers) - start


def filled_in(draft: Draft, column: str) -> str:
    refuse_unlabelled(draft.table, column, unlabelled(draft.table, [column], [""]) & draft.has_score)
    return column


def add_tasks(draft: Draft, typed: str) -> None:
    column = filled_in(draft, draft.table.column(typed))
    draft.add(TASK, column, sampled=draft.request.claim == "new-tasks")
    is_part = ~np.isin(draft.table.levels(column).text(), list(draft.scores.groups))
    if is_part.any():  # a group's items are in its parts already
        draft.table = draft.table.take(is_part)


def _is_mean_of_others(draft: Draft, column: str, own: np.ndarray) -> bool:
    """To the digits that a table may be rounded to, in every run."""
    runs = codes_of(draft.table, [key for key in draft.keys if key != column])
    scores = draft.table.numbers(draft.columns.score)
    of_others = np.nan_to_num(means(runs[~own], scores[~own], runs.max() + 1))
    return bool(np.allclose(scores[own], of_others[runs[own]], rtol=1e-3, atol=0))


def set_totals_aside(draft: Draft) -> None:
    """A level such as "avg" or "all" sums up the tasks or items, and is not one more of them."""
    for column in draft.of_kind(TASK, ITEM):
        codes, names = draft.table.levels(column)
        if column in draft.of_kind(TASK):
            totals = [
                code
                for code, name in enumerate(names)
                if _TOTAL.fullmatch(name)
                or (_TOTAL.search(name) and _is_mean_of_others(draft, column, codes == code))
            ]
        else:  # items may be words
            totals = [code for code, name in enumerate(names) if name.isalpha()]
            totals = totals if all(_TOTAL.fullmatch(names[code]) for code in totals) else []
        if totals and len(names) - len(totals) > 1:
            listed = ", ".join(f"'{names[code]}'" for code in totals)
            warn(f"{draft.table.name}: set aside as a total, in '{column}': {listed}.", WarningKind.REMARK)
            draft.table = draft.table.take(~np.isin(codes, totals))


def add_plain_ids(draft: Draft) -> None:
    """A column such as `id` names the items if all systems have the same ones. If nothing else names the
    runs, a few of them could as well number those."""
    table = draft.table
    for column in filter(may_name_items, draft.spare):
        levels, systems = len(table.levels(column).names), table.count(draft.system)
        recurs = systems == 1 or table.count([*draft.system, column]) > 0.75 * systems * levels
        if recurs and levels >= 20 and draft.tells_rows_apart(column):
            draft.add(ITEM, column)
            return


def _read_labels(draft: Draft) -> tuple[str, list[str]]:
    text = one_text(draft.request.document, "document")
    try:
        labels = [line.strip() for line in text.read()]
    except InputError as error:
        table = draft.table
        raise InputError(
            f"--document is no column of {table.name}, and {error} {table.choices(text.name)}"
        ) from None
    while labels and not labels[-1]:
        labels.pop()
    if "" in labels:
        raise InputError(
            f"{text.name}, line {labels.index('') + 1}: empty. Every item needs a document's label."
        )
    return text.name, labels


def add_typed_documents(draft: Draft) -> None:
    table, typed, items = draft.table, draft.request.document, draft.of_kind(ITEM)
    if isinstance(typed, str) and (column := table.find(typed)):
        if draft.scores.segments is not None:
            raise InputError(
                f"{table.name}: '{column}' describes whole outputs. Give --document a file of labels."
            )
        draft.axes.append(Axis(DOCUMENT, (filled_in(draft, column),)))
        if not items:
            draft.axes.append(Axis(ITEM, (column,)))
        return
    file, labels = _read_labels(draft)
    if draft.scores.segments is not None:
        draft.axes.append(Axis(DOCUMENT, (), labels=tuple(labels), file=file))
        return
    if not items:
        raise InputError(
            f"{table.name}: --document needs a score for each item. Name their column with --item."
        )
    codes, names = table.levels(items[0])
    if len(labels) > len(names) and not draft.request.where:
        raise InputError(f"{file} has {len(labels):,} labels for {len(names):,} items. Give one for each.")
    lines = line_numbers(table, items[0], len(labels), file, "put the labels in a column")
    draft.table = table.assign({_LABELS: np.array(labels, dtype=object)[lines[codes]]})
    draft.axes.append(Axis(DOCUMENT, (_LABELS,), file=file))


def add_documents_by_name(draft: Draft) -> None:
    """Documents have one valid reading, so a column that is named so is used unasked."""
    table, test_set = draft.table, draft.columns.test_set
    if any(map(draft.scores.documents, table.levels(test_set).names if test_set else [""])):
        draft.axes.append(Axis(DOCUMENT, ()))
        return
    groups, items = [*draft.apart, *draft.system], draft.of_kind(ITEM)
    named = [column for column in draft.spare_of_kind(DOCUMENT) if varies_within(table, column, groups)]
    if not named or not draft.scores.is_table:
        return
    column = named[0]
    if not items:
        if draft.tells_rows_apart(column):
            draft.axes += [Axis(DOCUMENT, (filled_in(draft, column),)), Axis(ITEM, (column,))]
        return
    if not varies_within(table, items[0], [*draft.apart, column]):
        return  # each has one item
    places = [*draft.apart, *draft.of_kind(TASK, ITEM, FOLD)]
    if varies_within(table, column, places) and not draft.tells_rows_apart(column):
        raise AmbiguityError(
            f"{table.name}: one {items[0]} has several levels of '{column}'.",
            [Offer("If the items are numbered within each of them", ["--document", column])],
        )
    draft.add(DOCUMENT, filled_in(draft, column))
