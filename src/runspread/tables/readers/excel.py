"""An .xlsx workbook. Only the filled cells are visited, since one stray cell can be a million rows away."""

import shlex
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError, WarningKind, suggest, warn
from ...text.numerals import is_number
from ..cells import label
from ..limits import MAX_WORKBOOK_BYTES, check_limit, check_shape
from ..sheet import HEAD_ROWS, NumberedRow, frame_from_rows
from ..table import Table

_NEAR_COLUMNS = 100  # empty columns among these are kept, so that an unnamed column keeps its number


@dataclass(frozen=True)
class _Sheet:
    title: str
    hidden: bool
    cells: dict[int, dict[int, str]]
    """The text of each filled cell, by the number of its row and then of its column."""

    def has_numbers(self) -> bool:
        return sum(any(map(is_number, row.values())) for row in islice(self.cells.values(), HEAD_ROWS)) > 1

    def rows(self, name: str) -> Iterator[NumberedRow]:
        filled = set().union(*self.cells.values())
        last_near = max((column for column in filled if column <= _NEAR_COLUMNS), default=0)
        columns = sorted(filled.union(range(1, last_near + 1)))
        check_shape(name, len(self.cells), len(columns))
        for number, row in sorted(self.cells.items()):
            if number > 1 and number - 1 not in self.cells:  # a gap parts a title from the header
                yield number - 1, [""] * len(columns)
            yield number, [row.get(column, "") for column in columns]


def _read_sheet(sheet: Any) -> _Sheet:
    # openpyxl's public ways to read a sheet make every empty or merged cell, or do not tell of merged ones.
    from openpyxl.worksheet._reader import WorkSheetParser

    book, cells = sheet.parent, {}
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for number, row in parser.parse():
            if texts := {cell["column"]: text for cell in row if (text := label(cell["value"]))}:
                cells[number] = texts
    numbers = sorted(cells)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        # A label merged down a column stands for each of its rows.
        top = cells.get(merged.min_row, {}).get(merged.min_col)
        if top and merged.min_col == merged.max_col:
            first, last = bisect_right(numbers, merged.min_row), bisect_right(numbers, merged.max_row)
            for number in numbers[first:last]:
                cells[number][merged.min_col] = top
    return _Sheet(sheet.title, sheet.sheet_state != "visible", cells)


def _read_sheets(path: Path, name: str) -> list[_Sheet]:
    import openpyxl

    try:
        with path.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and extensions, which hold no data
            parts = zipfile.ZipFile(stream).infolist()
            size = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
            check_limit(name, size, MAX_WORKBOOK_BYTES, "bytes when unpacked", "Save the table as CSV.")
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            return [_read_sheet(sheet) for sheet in book.worksheets]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook fails anywhere in the zip and XML readers
        raise InputError(
            f"{name}: cannot be read as an .xlsx workbook ({error}). Save the table as CSV."
        ) from None


def _chosen(sheets: list[_Sheet], name: str, title: str | None) -> _Sheet:
    titles = [sheet.title for sheet in sheets]
    if title is not None:
        if title not in titles:
            raise InputError(f"{name}: has no filled sheet '{title}'. {suggest(title, titles)}")
        return sheets[titles.index(title)]
    tables = [sheet for sheet in sheets if sheet.has_numbers() and not sheet.hidden]
    if any(sheet.cells != tables[0].cells for sheet in tables):
        raise InputError(
            f"{name}: the sheets {', '.join(sheet.title for sheet in tables)} all have numbers. Name the one "
            f"to read, as {shlex.quote(f'{name}#{tables[0].title}')}."
        )
    chosen = min(sheets, key=lambda s: (not s.has_numbers(), s.hidden), default=_Sheet("", False, {}))
    if others := ", ".join(sheet.title for sheet in sheets if sheet is not chosen):
        warn(f"{name}: read the sheet '{chosen.title}' and not {others}.", WarningKind.REMARK)
    return chosen


def from_excel(path: Path, name: str, title: str | None = None) -> Table:
    """Of the sheet with that title, or else of the only one that has numbers."""
    sheets = [sheet for sheet in _read_sheets(path, name) if sheet.cells]
    return Table(frame_from_rows(_chosen(sheets, name, title).rows(name), name), name)
