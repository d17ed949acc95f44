"""A dict of each system's scores, as the long table that the analysis reads."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..design.headers import is_an_id, kind_of, may_name_items, names_scores
from ..design.request import ROW, Request, Source
from ..errors import InputError
from ..tables.table import Table
from ..text.vocabulary import HEADERS, plain_header

_NAMES_A_RUN = re.compile(r"(seed|run|rep|trial)[\s_.=#-]*\d+$", re.IGNORECASE)
_MOST_UNNAMED_RUNS = 20
_FEWEST_STEPS = 6


def _is_a_column(key: str, values: np.ndarray, request: Request) -> bool:
    """Whether a dict of columns would have it, and a dict of systems would not."""
    if key in (*request.labels, *request.conditions, request.score) or plain_header(key) in HEADERS["score"]:
        return True
    if kind_of(key) or _NAMES_A_RUN.search(key) or may_name_items(key):
        return True
    return is_an_id(Table(pd.DataFrame({key: values.ravel()}), key), key)


def _numbers(scores: Any) -> np.ndarray | None:
    """None where they are no numbers, or no rectangle of them."""
    try:
        array = np.asarray(list(scores.values()) if isinstance(scores, Mapping) else scores)
        return None if array.dtype.kind in "USMm" or array.ndim > 2 else array.astype(float)
    except (TypeError, ValueError):
        return None


def _labels(scores: Any) -> list[Any]:
    """The keys of a dict, or the index of a Series that has one of its own."""
    if isinstance(scores, Mapping):
        return list(scores)
    is_indexed = isinstance(scores, pd.Series) and not isinstance(scores.index, pd.RangeIndex)
    return scores.index.tolist() if is_indexed else []


def _runs_by_items(arrays: dict[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    frames = {}
    for name, array in arrays.items():
        runs, items = np.atleast_2d(array).shape
        if runs > items:
            raise InputError(
                f"The scores of '{name}' have {runs:,} rows and {items:,} columns. Give a row for each run "
                "and a column for each item. If that is what they are, give a table with the columns "
                "system, run, item and score."
            )
        run, item = np.indices((runs, items)).reshape(2, -1) + 1
        frames[name] = pd.DataFrame({"run": run, "item": item, "score": array.ravel()})
    return frames


def _refuse_unequal_items(arrays: dict[str, np.ndarray]) -> None:
    (first, expected), *others = ((name, np.atleast_1d(array).shape[-1]) for name, array in arrays.items())
    for name, items in others:
        if items != expected:
            raise InputError(
                f"'{name}' has scores for {items:,} items, but '{first}' for {expected:,}. Items are paired "
                "by their place, so give None for one without a score, or a dict from each item's id "
                "to its score."
            )


def _may_be_runs(arrays: dict[str, np.ndarray]) -> bool:
    """Not if the lists are long or repeat a few marks, as items do, or all climb or fall, as steps do."""
    lists = [array.ravel() for array in arrays.values()]
    scores = np.concatenate(lists)
    if max(map(len, lists)) > _MOST_UNNAMED_RUNS or 2 * len(np.unique(scores)) < len(scores):
        return False
    return not all(len(own) >= _FEWEST_STEPS and len(set(np.diff(own) > 0)) == 1 for own in lists)


def _unnamed_axis(arrays: dict[str, np.ndarray], has_ids: bool, request: Request) -> str | None:
    """A list holds a system's runs, or a fixed system's items. With None, the resolver asks which it is."""
    if request.labels:
        return None
    if request.fixed is True:
        return "item" if has_ids or not _may_be_runs(arrays) else None
    return "run" if not has_ids and _may_be_runs(arrays) else None


def _frames(
    given: Mapping[Any, Any], arrays: dict[str, np.ndarray], request: Request
) -> dict[str, pd.DataFrame]:
    if any(array.ndim == 2 for array in arrays.values()):
        frames = _runs_by_items(arrays)
        _refuse_unequal_items(arrays)
        return frames
    frames = {name: pd.DataFrame({"score": array.ravel()}) for name, array in arrays.items()}
    labels = list(map(_labels, given.values()))
    # Slices of one DataFrame have no label in common, and those of its rows say nothing.
    has_ids = all(labels) and bool(set.intersection(*map(set, labels)))
    axis = _unnamed_axis(arrays, has_ids, request)
    if has_ids:
        for frame, names in zip(frames.values(), labels, strict=True):
            frame[axis or ROW] = names
        return frames
    if axis == "item" or request.item == ROW:
        if all(isinstance(scores, Mapping) for scores in given.values()):
            raise InputError(
                "The dicts of scores have no item in common. Give each item one key in all of them."
            )
        _refuse_unequal_items(arrays)
    if axis:
        for frame in frames.values():
            frame[axis] = frame.index + 1
    return frames


def as_table(given: Source, request: Request) -> Source:
    """Anything else, a dict of columns included, is given back as it is."""
    if not isinstance(given, Mapping) or not given or request.wide is not None or request.metric:
        return given
    arrays = {str(key): array for key, scores in given.items() if (array := _numbers(scores)) is not None}
    if len(arrays) < len(given) or any(_is_a_column(*entry, request) for entry in arrays.items()):
        return given
    # A baseline among the keys shows that they are systems, even if one is called "model" or "bleu-tuned".
    may_be_columns = any(names_scores(name) or plain_header(name) in HEADERS["system"] for name in arrays)
    if may_be_columns and request.baseline not in arrays:
        return given
    if empty := [name for name, array in arrays.items() if not array.size]:
        raise InputError(f"'{empty[0]}' has no scores. Give it some, or leave it out.")
    frames = _frames(given, arrays, request)
    return pd.concat([frame.assign(system=name) for name, frame in frames.items()], ignore_index=True)
