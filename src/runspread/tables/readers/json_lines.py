"""JSON Lines, or one JSON value that holds the rows or the columns."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...errors import InputError
from .objects import from_python


def _numbered_records(lines: Sequence[str], name: str) -> dict[int, Any] | pd.DataFrame:
    records, number = {}, 0
    try:
        try:
            whole = json.loads("\n".join(lines))
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" and next(filter(str.strip, lines)).strip()[-1] in "[{,":
                raise
            for number, line in enumerate(lines):
                if line.strip():
                    records[number + 1] = json.loads(line)
            return records
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {number + error.lineno}: not valid JSON ({error.msg}). Mend or remove it."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}: cannot be read as a table in JSON ({error}).") from None
    if isinstance(whole, dict) and whole and all(isinstance(v, list) for v in whole.values()):
        only = next(iter(whole.values()))
        if not (len(whole) == 1 and only and isinstance(only[0], dict)):
            return from_python(whole, name)
        whole = only
    return dict(enumerate(whole if isinstance(whole, list) else [whole], 1))


def from_json(lines: Sequence[str], name: str) -> pd.DataFrame:
    if isinstance(records := _numbered_records(lines, name), pd.DataFrame):
        return records
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f'{name}, row {number}: each row must be an object, such as {{"score": 1.5}}.')
    return pd.json_normalize(list(records.values())).set_axis(list(records))
