"""Refuses rows that look like trainings and are none: one model decoded often, or one test set resampled."""

from ..errors import AmbiguityError, InputError, Offer, flags
from ..tables.rows import varies_within
from .axes import FOLD, SEED
from .draft import Draft
from .headers import names_resamples, seeds_answers

_MOST_OF_A_SETTING = 5  # levels, as of a random forest's option `bootstrap`


def refuse_resamples(draft: Draft) -> None:
    table = draft.table
    for column in filter(names_resamples, [*draft.run, *draft.spare]):
        tells_apart = column in draft.run or draft.tells_rows_apart(column)
        if tells_apart and len(table.levels(column).names) > _MOST_OF_A_SETTING:
            raise InputError(
                f"{table.name}: the levels of '{column}' resample one test set, so their number says "
                "nothing. Give the score of each item or of each training."
            )


def refuse_seeds_of_one_model(draft: Draft) -> None:
    table, request = draft.table, draft.request
    if request.fixed or draft.scores.fixed or request.run or draft.of_kind(FOLD):
        return
    systems = [*draft.apart, *draft.system]
    varying = [column for column in draft.of_kind(SEED) if varies_within(table, column, systems)]
    if varying and all(map(seeds_answers, varying)):
        raise AmbiguityError(
            f"{table.name}: only '{varying[0]}' varies, so each system seems to be one trained model.",
            [
                Offer("For a verdict on these very models", ["--fixed"]),
                Offer("If each of its levels is a training of its own", flags("--run", varying)),
            ],
        )
