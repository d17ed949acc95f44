"""Finds the reader for a table, and tidies what it reads."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..system.entry_points import load_plugin, plugin_names
from ..text import lines
from ..text.wrapped import with_field
from .cells import label
from .readers.delimited import from_text
from .readers.excel import from_excel
from .readers.objects import from_python
from .readers.parquet import from_parquet, from_parquet_folder, parquet_files
from .scores import Scores, Wanted
from .sheet import without_summaries
from .table import Table


def _from_file(path: lines.StrPath) -> Table:
    name, magic = lines.describe(path), b""
    book, sheet = with_field(os.fspath(path))
    if sheet and zipfile.is_zipfile(book):
        return from_excel(Path(book), book, sheet)
    if os.path.isdir(path) and parquet_files(Path(path)):
        return Table(from_parquet_folder(Path(path), name), name)
    if path != "-" and Path(path).is_file():
        with open(path, "rb") as stream:
            magic = stream.read(4)
    if magic == b"PK\x03\x04":
        return from_excel(Path(path), name)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{name}: an old or password-protected Excel file. Save it as .xlsx or CSV.")
    if magic != b"PAR1":
        return from_text(path, name)
    return Table(from_parquet(Path(path), name), name)


def _tidied(table: Table) -> Table:
    frame = table.frame
    if not all(isinstance(column, str) for column in frame.columns):
        parts = (column if isinstance(column, tuple) else (column,) for column in frame.columns)
        frame.columns = [".".join(filter(None, map(label, part))) for part in parts]
    if not frame.empty and frame.iloc[:, -1].hasnans:
        table = table.take(frame.notna().any(axis=1).to_numpy())
    if table.frame.empty:
        raise InputError(f"{table.name}: the table is empty. It needs a header and one row for each score.")
    return without_summaries(table)


def read_table(data: Any) -> Table:
    """``data`` is a path (``-`` for standard input), a DataFrame, a list of scores or dicts, or a dict."""
    from_file = isinstance(data, str | os.PathLike)
    return _tidied(_from_file(data) if from_file else Table(from_python(data, "The table"), "The table"))


def read_plain(given: object, wanted: Wanted) -> Scores:
    return Scores(read_table(given))


def read_parquet_folder(given: object, wanted: Wanted) -> Scores | None:
    if isinstance(given, str | os.PathLike) and os.path.isdir(given) and parquet_files(Path(given)):
        return read_plain(given, wanted)
    return None


def read_by_plugin(given: object, wanted: Wanted) -> Scores | None:
    """Another package's reader is a function of a path. It gives None for other formats."""
    if isinstance(given, str | os.PathLike) and (os.path.isfile(given) or os.path.isdir(given)):
        for name in sorted(plugin_names("readers")):
            if (rows := load_plugin("readers", name, Callable)(Path(given))) is not None:
                return Scores(_tidied(Table(from_python(rows, os.fspath(given)), os.fspath(given))))
    return None
