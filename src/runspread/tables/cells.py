"""A cell as a label, however it was typed."""

import numpy as np
import pandas as pd

from ..text.visible import visible


def label(value: object) -> str:
    """A cell as a level. 1 and 1.0 are one level, since a missing value turns integers into floats."""
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return visible(str(value))
