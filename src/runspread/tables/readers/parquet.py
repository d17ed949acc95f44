"""Parquet, through arro3, which has a fifth of pyarrow's size."""

import ast
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from ...errors import InputError
from ..limits import MAX_BYTES, check_limit, check_shape
from .objects import from_python


@contextmanager
def batches(path: Path, rows: int) -> Iterator[Any]:
    """Whatever is wrong with the file is raised as OSError."""
    from arro3.io import read_parquet

    try:
        with path.open("rb") as stream:
            yield read_parquet(stream, batch_size=rows)
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # it raises a bare Exception, and a panic of its Rust is not even that
        raise OSError(str(error)) from None


def _values(column: Any) -> Any:
    from arro3.core import DataType

    whole, real = DataType.is_integer(column.type), DataType.is_floating(column.type)
    if (whole or real) and len(column) and not column.null_count:
        return column.to_numpy()
    if DataType.is_string(column.type) or DataType.is_large_string(column.type):
        shared: dict[str, str] = {}  # equal cells share one string, to save memory
        return [shared.setdefault(text, text) for chunk in column.chunks for text in chunk.to_pylist()]
    values = column.to_pylist()
    return (
        pd.array(values) if whole else np.array(values, f"float{column.type.bit_width}") if real else values
    )


def _as_pandas_had_it(frame: pd.DataFrame, noted: dict[str, Any]) -> pd.DataFrame:
    """pandas notes which columns were the index. An index of evenly spaced numbers is in the note alone."""
    names = {column.get("field_name"): column["name"] for column in noted["columns"]}
    for index in noted["index_columns"]:
        if isinstance(index, dict):
            numbers = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            frame.index = numbers if len(numbers) == len(frame) else frame.index
    if stored := [index for index in noted["index_columns"] if isinstance(index, str) and index in frame]:
        frame = frame.set_index(stored).rename_axis([names.get(index, index) for index in stored])
    if len(noted.get("column_indexes", ())) > 1:
        frame.columns = pd.MultiIndex.from_tuples(map(ast.literal_eval, frame.columns))
    return frame


def _unpacked_bytes(column: Any) -> int:
    from arro3.core import DataType

    return (column.cast(column.type.value_type) if DataType.is_dictionary(column.type) else column).nbytes


def _read_within_limits(reader: Any, name: str) -> Any:
    from arro3.core import Table

    schema, parts, rows, size = reader.schema, [], 0, 0
    check_shape(name, 0, len(schema))
    for batch in reader:
        rows += batch.num_rows
        check_shape(name, rows, len(schema))
        size += sum(map(_unpacked_bytes, batch.columns))
        check_limit(name, size, MAX_BYTES, "bytes when unpacked")
        parts.append(batch)
    return Table.from_batches(parts, schema=schema)


def from_parquet(path: Path, name: str) -> pd.DataFrame:
    try:
        with batches(path, 2**9) as reader:
            table = _read_within_limits(reader, name)
            frame = pd.DataFrame({i: _values(column) for i, column in enumerate(table.columns)})
            frame.columns = table.column_names
            if noted := table.schema.metadata.get(b"pandas"):
                frame = _as_pandas_had_it(frame, json.loads(noted))
    except OSError as error:
        raise InputError(f"{name}: cannot be read as Parquet ({error}). Make or copy it again.") from None
    return from_python(frame, name)


def parquet_files(folder: Path) -> list[Path]:
    """Those of a folder that is one table, as Spark, DuckDB and pandas write it: Parquet files alone, in
    folders named COLUMN=VALUE. Empty for any other folder. Names that start with . or _ hold no data."""
    files: list[Path] = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "_")):
            continue
        if (
            entry.is_dir(follow_symlinks=False)
            and "=" in entry.name
            and (inner := parquet_files(Path(entry)))
        ):
            files += inner
        elif entry.is_file() and entry.name.lower().endswith((".parquet", ".parq", ".pq")):
            files.append(Path(entry))
        else:
            return []
    return files


def from_parquet_folder(folder: Path, name: str) -> pd.DataFrame:
    """Files with other columns than the first are refused, since they are other tables."""
    files, parts, rows = parquet_files(folder), [], 0
    for file in files:
        part = from_parquet(file, str(file))
        for level in file.parent.relative_to(folder).parts:
            column, _, value = map(unquote, level.partition("="))
            if column not in part:
                part[column] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
        parts.append(part)
        rows += len(part)
        check_shape(name, rows, len(part.columns))
        if part.columns.has_duplicates or set(part.columns) != set(parts[0].columns):
            raise InputError(
                f"{file}: has other columns than {files[0]}, so they are not one table. Name one file."
            )
    return from_python(pd.concat(parts, ignore_index=True), name)
