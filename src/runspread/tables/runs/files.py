"""One run's file of scores as a table, and the tables of many runs as one."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from ...errors import InputError
from ...text.lines import read_text
from ...text.vocabulary import HEADERS, plain_header
from ..limits import MAX_BYTES, MAX_JSON_VALUES, check_limit, check_shape
from ..read import read_table
from ..readers.json_lines import check_json_size, flattened
from ..step_names import is_step_header
from ..table import Table

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv")
_MAX_YAML_BYTES = 16 * 2**20
_YAML_WORDS = {".nan": "nan", ".inf": "nan", "~": "", "null": ""}
_LARGEST_EXACT = 2**53  # a float would round a longer id

Record = dict[str, Any]


class Run(NamedTuple):
    path: Path
    levels: dict[str, str]
    table: Table | None
    """None for a run that left no scores."""


def _count_values(value: object, counted: dict[int, int]) -> int:
    """With what YAML's aliases stand for, each of which is gone through once."""
    if not isinstance(value, dict | list):
        return 1
    if id(value) not in counted:
        parts = value.values() if isinstance(value, dict) else value
        counted[id(value)] = 1 + sum(_count_values(part, counted) for part in parts)
    return counted[id(value)]


def read_yaml(path: Path) -> object:
    """Every value comes as text. Tags, as Lightning writes for Python's objects, are passed over."""
    try:
        content = yaml.load(read_text(path, _MAX_YAML_BYTES), yaml.BaseLoader)
        check_limit(str(path), _count_values(content, {}), MAX_JSON_VALUES // 10, "values in YAML")
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "in ").split())[:200]
        raise InputError(f"{path}: is not valid YAML ({cause}). Mend it, or move it away.") from None
    return content


def _history(record: Record) -> tuple[list[Record], Record]:
    """The rows of a run's steps, and its other values. They are a list of objects, or lists of one length."""
    lists = {key: value for key, value in record.items() if isinstance(value, list) and value}
    for key, rows in lists.items():
        if all(isinstance(row, dict) for row in rows) and any(map(is_step_header, rows[0])):
            return rows, {other: value for other, value in record.items() if other != key}
    counting = [key for key in lists if is_step_header(key)] or (list(lists) if lists == record else [])
    if not counting:
        return [], record
    columns = {key: values for key, values in lists.items() if len(values) == len(lists[counting[0]])}
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return rows, {key: value for key, value in record.items() if key not in columns}


def _from_record(record: Record, name: str) -> pd.DataFrame:
    """What stands beside a history belongs to its last step, unless it names the run or the system."""
    rows, others = _history(flattened(record, name))
    others = {key: value for key, value in others.items() if not isinstance(value, list)}
    roles = (*HEADERS["run"], *HEADERS["system"], "task", "dataset")
    labels = {key: value for key, value in others.items() if _last_part(key) in roles}
    rows = [labels | flattened(row, name) for row in rows] or [{}]
    rows[-1] = others | rows[-1]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1))


def _last_part(column: str) -> str:
    return re.split(r"[./]", plain_header(column))[-1]


def _parsed(path: Path) -> object:
    """None for what the readers of tables are to judge."""
    if path.suffix in (".yaml", ".yml"):
        return read_yaml(path) or {}
    if path.suffix != ".json":
        return None
    text = read_text(path, MAX_BYTES)
    check_json_size(text, str(path))
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _as_numbers(column: pd.Series) -> pd.Series:
    """Numbers take far less memory than their text. An infinite one is that of a run which diverged."""
    cells = column.to_numpy(dtype=object)
    try:
        values = np.where(cells == "", "nan", cells).astype(float)
    except (ValueError, TypeError, OverflowError):
        return column
    values[np.isinf(values)] = np.nan
    return column if (np.abs(values) > _LARGEST_EXACT).any() else pd.Series(values, column.index)


def read_run_file(path: Path) -> Table:
    content, name = _parsed(path), str(path)
    is_yaml = path.suffix in (".yaml", ".yml")
    if is_yaml and isinstance(content, list) and all(isinstance(row, dict) for row in content):
        table = Table(
            pd.DataFrame([flattened(row, name) for row in content], range(1, len(content) + 1)), name
        )
    elif isinstance(content, dict):
        table = Table(_from_record(content, name), name)
    elif is_yaml:
        raise InputError(f"{name}: holds no names. Write each score as `accuracy: 0.91`.")
    else:
        table = read_table(path)
    frame = table.frame.replace(_YAML_WORDS) if is_yaml else table.frame
    if frame.empty:
        raise InputError(f"{name}: holds no scores. Evaluate that run again, or move the file away.")
    for column in filter(lambda column: not table.has_one(column), table.columns):
        raise InputError(f"{name}: two columns are called '{column}'. Rename one.")
    return replace(table, frame=pd.DataFrame({key: _as_numbers(column) for key, column in frame.items()}))


def has_steps(table: Table) -> bool:
    return any(len(table.levels(column).names) > 1 for column in filter(is_step_header, table.columns))


def _without_rivals(frame: pd.DataFrame, levels: Mapping[str, str]) -> pd.DataFrame:
    """What a folder's name or its settings say of a run goes before what its file of scores says."""
    taken = set(map(plain_header, levels))
    if not taken.isdisjoint(HEADERS["system"]):
        taken |= {name for name in HEADERS["system"] if frame.get(name, pd.Series()).nunique() < 2}
    return frame[[column for column in frame.columns if plain_header(column) not in taken]]


def short_names(columns: Sequence[str]) -> dict[str, str]:
    """Each column by the end of its name, as `accuracy` for test.accuracy, where no other ends so."""
    ends = {c: re.sub(r"^(eval|test|val|dev|valid|validation)_", "", _last_part(c)) for c in columns}
    counts = Counter(ends.values())
    return {end: column for column, end in ends.items() if counts[end] == 1 and end != column}


def joined(runs: Sequence[Run], name: str) -> Table:
    """A run with no scores has one empty row, and so counts as failed."""
    frames, parts, start, rows = [], [], 0, 0
    for run in runs:
        frame = pd.DataFrame(index=[1]) if run.table is None else _without_rivals(run.table.frame, run.levels)
        frames.append(frame.set_axis(frame.index + start))
        parts.append((start, str(run.path if run.table is None else run.table.name)))
        start, rows = int(frames[-1].index.max()) + 1, rows + len(frame)
        check_shape(name, rows, len(frame.columns))
    check_shape(name, rows, len({column for frame in frames for column in frame.columns}))
    scores = pd.concat(frames)
    run_of_row = np.repeat(np.arange(len(runs)), list(map(len, frames)))
    labels = pd.DataFrame([run.levels for run in runs], dtype=object).fillna("").iloc[run_of_row]
    scores = scores.drop(columns=labels.columns, errors="ignore")
    frame = pd.concat([labels.set_axis(scores.index), scores], axis=1)
    has_commas = any(run.table.decimal_comma for run in runs if run.table is not None)
    return Table(frame, name, has_commas, short_names(list(scores.columns)), tuple(parts))
