"""How large a table may be. A small file can unpack to far more than memory holds."""

from ..errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 40_000_000
# These formats take several times as long for each cell as CSV does.
MAX_JSON_VALUES = 10_000_000
MAX_WORKBOOK_BYTES = 48 * 2**20

_FIX = "Check that it is the right file, or keep only the rows and columns to be compared."


def check_limit(name: str, amount: int, limit: int, unit: str, fix: str = _FIX) -> None:
    if amount > limit:
        raise InputError(f"{name}: more than the limit of {limit:,} {unit}. {fix}")


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, columns, MAX_COLUMNS, "columns", "Give each score a row of its own.")
    check_limit(name, rows * columns, MAX_CELLS, "cells, counting empty ones")
