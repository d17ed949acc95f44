"""An .xlsx workbook."""

import warnings
import zipfile
from pathlib import Path

from ...errors import InputError, warn
from ...numerals import is_number
from ..cells import label
from ..sheet import HEAD_ROWS, frame_from_rows
from ..table import MAX_BYTES, Table


def from_excel(path: Path, name: str) -> Table:
    import openpyxl

    try:
        with path.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions, which hold no data
            if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_BYTES // 4:
                raise ValueError("it is too large")
            sheets = openpyxl.load_workbook(stream, data_only=True).worksheets
    except Exception as error:  # a damaged workbook fails anywhere in the zip and XML readers
        raise InputError(
            f"{name}: cannot be read as an .xlsx workbook ({error}). Save the table as CSV."
        ) from None
    tables = []
    for sheet in sheets:
        rows = [[label(value) for value in row] for row in sheet.iter_rows(values_only=True)]
        for merged in sheet.merged_cells.ranges:  # a label merged down a column stands for each of its rows
            top = rows[merged.min_row - 1][merged.min_col - 1]
            if merged.min_col == merged.max_col:
                for row in rows[merged.min_row : merged.max_row]:
                    row[merged.min_col - 1] = top
        if any(map(any, rows)):
            numeric = sum(any(map(is_number, row)) for row in rows[:HEAD_ROWS]) > 1
            tables.append((not numeric, sheet.sheet_state != "visible", sheet.title, rows))
    _, _, title, rows = min(tables, key=lambda found: found[:2], default=(0, 0, "", []))
    if others := [other for _, _, other, _ in tables if other != title]:
        warn(f"{name}: read the sheet '{title}' and not {', '.join(others)}. To use another, move it first.")
    return Table(frame_from_rows(iter(enumerate(rows, 1)), name), name)
