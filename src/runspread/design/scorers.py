"""The resolver's part for who gave the scores: raters, and the people whose scores correct a judge's."""

from dataclasses import replace

from ..errors import InputError
from ..text.vocabulary import plain_header
from .axes import FOLD, ITEM, RATER, RATER_OF_ITEMS
from .draft import Draft
from .items import filled_in
from .labels import refuse_two_spellings


def _has_items(draft: Draft) -> bool:
    return bool(draft.of_kind(ITEM)) or draft.scores.segments is not None


def add_named_raters(draft: Draft) -> None:
    """Even where each output has one rater, so that the column tells no rows apart. A column `judge` with
    numbers is then more likely a judge's scores."""
    if draft.of_kind(RATER) or not (draft.scores.is_table and draft.of_kind(ITEM)) or draft.request.human:
        return
    for column in draft.spare_of_kind(RATER):
        holds_scores = plain_header(column) == "judge" and draft.table.is_numeric(column)
        if not holds_scores and any(draft.table.levels(column).names):
            draft.add(RATER, column)
            return


def settle_raters(draft: Draft) -> None:
    """Where there are items, an output's ratings are averaged, and its raters are no runs."""
    axis = next((axis for axis in draft.axes if axis.kind is RATER), None)
    if axis and _has_items(draft) and not draft.of_kind(FOLD):
        refuse_two_spellings(draft.table, filled_in(draft, axis.name))
        draft.axes[draft.axes.index(axis)] = replace(axis, kind=RATER_OF_ITEMS)


def check_human(draft: Draft) -> None:
    request, table = draft.request, draft.table
    if request.human is None:
        return
    if table.column(request.human) == draft.columns.score:
        raise InputError(f"{table.name}: --human names the column of scores. Name the judge's with --score.")
    if not draft.of_kind(ITEM):
        raise InputError(f"{table.name}: --human needs a score for each item. Name their column with --item.")
    if draft.of_kind(FOLD) or request.depends_on or request.claim != "new-items" or request.test != "auto":
        raise InputError("--human cannot go with folds, --depends-on, --claim or --test. Leave those out.")
