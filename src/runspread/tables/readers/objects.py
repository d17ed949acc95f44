"""A DataFrame, a Series, a list of scores or of dicts, or a dict of columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError


def from_python(data: Any, name: str) -> pd.DataFrame:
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
                "or a dict of equally long columns."
            ) from None
    if any(level is not None and level not in data.columns for level in data.index.names):
        data = data.reset_index(allow_duplicates=True)
    frame = data.copy(deep=False)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return frame
