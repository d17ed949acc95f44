"""Finds the column of steps, epochs or checkpoints. They are stages of one training, and never runs."""

import re

import numpy as np

from ..errors import InputError
from ..tables.rows import split, varies_within
from ..tables.step_names import STEP_WORD
from ..tables.table import Table
from ..text.numerals import is_missing
from .axes import SEED, STEP
from .draft import Draft
from .headers import kind_of
from .properties import MAX_LEVELS
from .request import ROW

_NUMBER = r"(\d+(?:\.\d+)?)"
_STEP_IN_A_NAME = re.compile(rf"{STEP_WORD}\d+", re.IGNORECASE)
_ONLY_A_STEP = re.compile(rf"(?:global_)?(?:{STEP_WORD}\d+[km]?[-_]?)+(?:\.\w+)?", re.IGNORECASE)
_SHAPES = [
    re.compile(rf"(?:(.*){STEP_WORD})?{_NUMBER}([km]?)(?:\.[a-z]+)?"),
    re.compile(rf"(\D*){_NUMBER}()(?:\.[a-z]+)?"),
]
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6}
_LAST = ("final", "last", "latest")


def _parsed(label: str) -> tuple[str, float] | None:
    """The words before a step's number, and that number. Of epoch=3-step=500 it is the last."""
    fit = next(filter(None, (shape.fullmatch(label.lower()) for shape in _SHAPES)), None)
    return fit and (re.sub(r"[\d.]+", "", fit[1] or ""), float(fit[2]) * _MULTIPLES[fit[3]])


def step_number(label: str) -> float | None:
    """From 500, 2k or checkpoint-500. It is infinite for 'final', and NaN for an empty cell."""
    if is_missing(label):
        return np.nan
    if label.lower() in _LAST:
        return np.inf
    parsed = _parsed(label)
    return parsed[1] if parsed else None


def step_numbers(table: Table, column: str) -> np.ndarray | None:
    """For each row. None where the labels are no steps, as gpt2 and t5 are not."""
    codes, names = table.levels(column)
    try:
        return np.array([float(name or "nan") for name in names])[codes]
    except ValueError:
        numbers = list(map(step_number, names))
    if None in numbers or len({parsed[0] for parsed in map(_parsed, names) if parsed}) > 1:
        return None
    return np.array(numbers)[codes]


def _has_step_labels(table: Table, column: str) -> bool:
    """Whether its labels are such as checkpoint-500, whatever the column is called."""
    first = str(table.frame[column].iloc[0])
    if not (_ONLY_A_STEP.fullmatch(first) or first.lower() in _LAST):
        return False
    numbered = [name for name in table.levels(column).names if name and name.lower() not in _LAST]
    return bool(numbered) and all(map(_ONLY_A_STEP.fullmatch, numbered))


def _stages_as_runs(table: Table, what: str, fix: str) -> InputError:
    return InputError(f"{table.name}: {what} are stages of one training, and no runs of their own. {fix}")


def _add(draft: Draft, column: str) -> None:
    table = draft.table
    if step_numbers(table, column) is None:
        names = table.levels(column).names
        odd = next((name for name in names if step_number(name) is None), names[-1])
        raise InputError(
            f"{table.name}: '{odd}' in '{column}' cannot be put in order among the steps. Number them alike, "
            "as 500 or checkpoint-500, or choose the others with --where."
        )
    draft.add(STEP, column, sampled=False)


def add_named_step(draft: Draft) -> None:
    """The column that an option names as the step, or whose labels or place in a pattern show it to be."""
    table, request = draft.table, draft.request
    for column in filter(lambda field: kind_of(field) is SEED, draft.scores.step_fields):
        raise _stages_as_runs(table, f"the levels of {{{column}}}", "Call that field {step}.")
    asked = [column for column in table.found(request.depends_on) if kind_of(column) is STEP]
    if request.step is not None:
        named = [] if request.step == ROW and not table.find(ROW) else [table.column(request.step)]
    elif draft.scores.is_study:
        named = []
    else:
        named = [c for c in asked if c not in draft.keys and step_numbers(table, c) is not None]
        named += [c for c in draft.spare if c in draft.scores.step_fields or _has_step_labels(table, c)]
    for column in named[:1]:
        _add(draft, column)
        if column in table.found(request.depends_on) and len(table.levels(column).names) > MAX_LEVELS:
            raise InputError(
                f"--depends-on takes {MAX_LEVELS} levels at most, and '{column}' has more. Leave it out: the "
                "report's learning curves say from which step on a lead holds."
            )


def refuse_stages_among_runs(draft: Draft) -> None:
    """For runs with such labels as seed1/checkpoint-500 and seed1/checkpoint-900."""
    table = draft.table
    for column in draft.of_kind(SEED):
        codes, names = table.levels(column)
        if not any(map(_STEP_IN_A_NAME.search, names)):
            continue
        for _, rows in split(table, draft.system):
            trainings: dict[str, str] = {}
            for name in (names[code] for code in np.unique(codes[rows])):
                if (other := trainings.setdefault(_STEP_IN_A_NAME.sub("", name), name)) != name:
                    fix = "Give the step a column or a field of its own, and name that with --step."
                    raise _stages_as_runs(table, f"'{other}' and '{name}' in '{column}'", fix)


def _asked_number(draft: Draft) -> float | None:
    at = draft.request.at
    return None if at is None or at in ("last", "best") else step_number(str(at))


def add_steps_by_name(draft: Draft) -> None:
    """A log may count in epochs and in steps. The verdict names the first of these axes, and the second only
    puts the rows within it in order."""
    table, is_asked = draft.table, draft.request.at is not None
    numbers = {
        column: steps
        for column in draft.spare_of_kind(STEP)
        if (is_asked or draft.tells_rows_apart(column)) and (steps := step_numbers(table, column)) is not None
    }
    wanted = _asked_number(draft)

    def rank(column: str) -> tuple[bool, int]:
        return wanted is not None and wanted not in numbers[column], -len(table.levels(column).names)

    columns = sorted(numbers, key=rank)
    if len(columns) > 1 and wanted is None:
        has_both = ~np.isnan(numbers[columns[0]] + numbers[columns[1]])
        if has_both.any() and varies_within(table.take(has_both), columns[1], [*draft.keys, columns[0]]):
            columns.reverse()  # the steps start again in each epoch
    for column in columns:
        if not draft.of_kind(STEP) or draft.tells_rows_apart(column):
            draft.add(STEP, column, sampled=False)
