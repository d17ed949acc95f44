"""A DataFrame, a Series, a list of scores or of dicts, or a dict of columns. Polars' frames count too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError

_MAX_DEPTH = 20


def _with_nested_columns(frame: pd.DataFrame, depth: int = 1) -> pd.DataFrame:
    """A column of dicts becomes a column for each key, with a dotted name, as in JSON."""
    if not any(dtype == object for dtype in frame.dtypes):  # noqa: E721
        return frame
    parts, nested = [], False
    for place, name in enumerate(frame.columns):
        column = frame.iloc[:, place]
        filled = column.dropna() if column.dtype == object else ()
        if len(filled) and depth < _MAX_DEPTH and all(isinstance(cell, dict) for cell in filled):
            inner = pd.DataFrame([cell if isinstance(cell, dict) else {} for cell in column], frame.index)
            parts.append(_with_nested_columns(inner, depth + 1).add_prefix(f"{name}."))
            nested = True
        else:
            parts.append(frame.iloc[:, [place]])
    return pd.concat(parts, axis=1) if nested else frame


def _from_polars(data: Any) -> pd.DataFrame:
    """Its own `to_pandas` needs PyArrow."""
    frame = data.collect() if hasattr(data, "collect") else data
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame(frame.name or "score")
    return pd.DataFrame(
        {
            column.name: column.to_numpy() if column.dtype.is_float() else column.to_list()
            for column in frame.get_columns()
        }
    )


def from_python(data: Any, name: str) -> pd.DataFrame:
    if type(data).__module__.startswith("polars."):
        data = _from_polars(data)
    elif hasattr(data, "to_pandas"):  # a table of PyArrow, or a dataset of Hugging Face
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        data = data.to_frame("score" if data.name is None else data.name)
    if not isinstance(data, pd.DataFrame):
        try:
            rows = data if isinstance(data, Mapping) else list(data)
            scalars = isinstance(rows, list) and all(row is None or np.isscalar(row) for row in rows)
            data = pd.DataFrame({"score": rows} if scalars else rows)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name}: not a table ({error}). Give a path, a DataFrame, a list of scores or of dicts, "
                "a dict of equally long columns, or a dict of each system's scores."
            ) from None
    if any(level is not None and level not in data.columns for level in data.index.names):
        data = data.reset_index(allow_duplicates=True)
    frame = data.copy(deep=False)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return _with_nested_columns(frame)
