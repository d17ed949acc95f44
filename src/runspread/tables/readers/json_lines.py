"""JSON Lines, or one JSON value that holds the rows or the columns."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from ...errors import InputError
from ..limits import MAX_JSON_VALUES, check_limit, check_shape
from .objects import from_python

_MAX_DEPTH = 100


def _parsed(content: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). Mend or remove it."
        ) from error
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise InputError(f"{name}: cannot be read as a table in JSON ({error}).") from None


def _numbered_records(lines: Sequence[str], name: str) -> Iterator[tuple[int, Any]] | pd.DataFrame:
    try:
        whole = _parsed("\n".join(lines), name, 1)
    except InputError as error:
        several = getattr(error.__cause__, "msg", "") == "Extra data"
        if not several and next(filter(str.strip, lines)).strip()[-1] in "[{,":
            raise error from None
        return ((n, _parsed(line, name, n)) for n, line in enumerate(lines, 1) if line.strip())
    if isinstance(whole, dict) and whole and all(isinstance(v, list) for v in whole.values()):
        only = next(iter(whole.values()))
        if not (len(whole) == 1 and only and isinstance(only[0], dict)):
            check_shape(name, len(only), len(whole))
            return from_python(whole, name)
        whole = only
    return enumerate(whole if isinstance(whole, list) else [whole], 1)


def _too_deep(name: str) -> InputError:
    return InputError(
        f"{name}: nested more than {_MAX_DEPTH} levels deep. Give one object for each row, such as "
        '{"score": 1.5}.'
    )


def flattened(record: dict[str, Any], name: str, depth: int = 1) -> dict[str, Any]:
    """The record with a dotted name for each value of the objects in it."""
    if dict not in map(type, record.values()):
        return record
    if depth == _MAX_DEPTH:
        raise _too_deep(name)
    # The row's own values come first, and those of its objects in their order.
    flat = {key: value for key, value in record.items() if depth == 1 and not isinstance(value, dict)}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in flattened(value, name, depth + 1).items()}
        else:
            flat[key] = value
    return flat


def from_json(lines: Sequence[str], name: str) -> pd.DataFrame:
    if isinstance(records := _numbered_records(lines, name), pd.DataFrame):
        return records
    numbers: list[int] = []
    columns: dict[str, list[Any]] = {}
    while part := dict(islice(records, 10_000)):  # in parts, as an object for each row takes much memory
        for number, record in part.items():
            if not isinstance(record, dict):
                raise InputError(
                    f'{name}, row {number}: each row must be an object, such as {{"score": 1.5}}.'
                )
        rows = [flattened(record, name) for record in part.values()]
        added = [key for key in dict.fromkeys(chain.from_iterable(rows)) if key not in columns]
        check_shape(name, len(numbers) + len(rows), len(columns) + len(added))
        columns |= {key: [math.nan] * len(numbers) for key in added}
        for key, cells in columns.items():
            cells += [row.get(key, math.nan) for row in rows]
        numbers += part
    return pd.DataFrame(columns, index=numbers)


def check_json_size(content: str, name: str) -> None:
    """Counts the values by the marks that end them, which is far quicker than reading them."""
    values = content.count(",") + content.count("}") + content.count("]")
    check_limit(name, values, MAX_JSON_VALUES, "values in JSON", "Save the table as CSV or Parquet.")
