"""Who gave the scores: raters, and the people whose scores correct a judge's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..stats import judges
from ..stats.levels import Levels, combine, first_rows
from ..stats.samples import Ratings, Sample
from ..tables.table import Table
from ..text.vocabulary import plain_header
from .axes import FOLD, ITEM, RATER, RATER_OF_ITEMS
from .draft import Draft
from .items import filled_in
from .labels import refuse_two_spellings

FEWEST_LABELS = 15
_FEWEST_IN_A_GROUP = 5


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


def rated_cells(
    column: str, raters: Levels, items: np.ndarray, systems: np.ndarray
) -> tuple[Ratings, np.ndarray, bool]:
    """The pairs of a rater and an item that occur, and each score's place among them. Also whether each
    system has raters of its own."""
    cells = combine([raters.codes, items])
    first, empty = first_rows(cells), np.zeros(0)
    are_apart = combine([raters.codes, systems]).max() == raters.codes.max()
    return (
        Ratings(column, raters.names, raters.codes[first], items[first], empty, empty),
        cells,
        bool(are_apart),
    )


def refuse_few_labels(table: Table, column: str, sample: Sample) -> None:
    assert sample.judged is not None
    count = int(sample.judged.labelled.sum())
    if count < min(FEWEST_LABELS, sample.item_set.count):
        raise InputError(
            f"{table.name}: '{column}' scores {count} items of {sample.name}, too few to correct the judge. "
            f"Have people score at least {FEWEST_LABELS} items, drawn at random, and better 50."
        )
    if (fewest := judges.fewest_labelled(sample)) < _FEWEST_IN_A_GROUP:
        units = "items" if sample.item_set.documents is None else "documents"
        raise InputError(
            f"{table.name}: '{column}' scores only {fewest} {units} of {sample.name} in some run "
            "or task. Have "
            f"people score at least {_FEWEST_IN_A_GROUP} in each, drawn at random."
        )


def refuse_chosen_labels(table: Table, column: str, samples: Sequence[Sample]) -> None:
    if samples and (skew := judges.skew_of_labelled(samples)):
        where = (
            "in how the judge sets it against the others" if skew.of_disagreement else "in the judge's scores"
        )
        raise InputError(
            f"{table.name}: the items of {skew.system} that have a score in '{column}' are no "
            "random part. They "
            f"differ from the rest {where}. Draw the items for people to score at random."
        )
