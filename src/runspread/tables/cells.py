"""A cell as a label, however it was typed."""

import re
import unicodedata

import numpy as np
import pandas as pd

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # left by copying from a terminal's log


def label(value: object) -> str:
    """A cell as a level. 1 and 1.0 are one level, since a missing value turns integers into floats."""
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    text = str(value)
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE).replace("\xa0", " ")
    return text.strip()
