"""A pattern such as `{system}/seed{run}/metrics.json`, whose files hold scores and need no scoring."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ... import metrics
from ...errors import InputError
from ...text.vocabulary import HEADERS, plain_header
from ...text.wrapped import with_field
from .. import patterns
from ..scores import Scores, Wanted
from ..step_names import step_fields
from ..table import Table
from .files import SUFFIXES, Run, has_steps, joined, read_run_file, short_names

_COLUMN = re.compile(r"column(?::.*)?")


def _is_a_metric(spec: str) -> bool:
    try:
        metrics.parse(spec)
    except InputError:
        return False
    return True


def _holds_run_scores(first: Table, wanted: Wanted, field: str | None) -> bool:
    """The same formats hold outputs, and a score for each sentence. Both have many rows and no steps."""
    if (len(first) == 1 and any(map(first.is_numeric, first.columns))) or has_steps(first):
        return True
    named = replace(first, aliases=short_names(first.columns))
    to_score = [spec for spec in wanted.metrics if _is_a_metric(spec) and not named.find(spec)]
    if field or (to_score and not first.find("metric")):
        return False
    return any(map(first.is_numeric, first.columns))


def _column_of(spec: str, field: str | None) -> str:
    """`--metric column:name=f1` and `FILE#f1` name a column, as `--metric f1` does."""
    if not _COLUMN.fullmatch(spec):
        return spec
    name, direction = re.search(r"[:,]name=([^,]+)", spec), re.search(r"higher-is-better=\w+", spec)
    if not (name or field):
        raise InputError("These files hold scores by name. Give --metric the name, such as accuracy.")
    return ":".join(filter(None, [name[1] if name else field, direction and direction[0]]))


def _shape(label: str) -> str:
    return re.sub(r"\d+", "0", label)


def _without_scores(pattern: str, runs: list[Run]) -> list[Run]:
    """The folders that are named as the runs' are, and lack the file."""
    parts, run_fields = Path(pattern).parts, [f for f in runs[0].levels if plain_header(f) in HEADERS["run"]]
    depth = max(
        (n for n, part in enumerate(parts, 1) if set(patterns.fields(part)) & {*run_fields}), default=0
    )
    if not 0 < depth < len(parts):
        return []
    folders = str(Path(*parts[:depth]))
    fields = patterns.fields(folders)
    if any(plain_header(field) in HEADERS["system"] for field in runs[0].levels.keys() - {*fields}):
        return []

    def kind(levels: dict[str, str]) -> tuple[str, ...]:
        return tuple(_shape(levels[field]) if field in run_fields else levels[field] for field in fields)

    scored, kinds = {tuple(map(run.levels.get, fields)) for run in runs}, {kind(run.levels) for run in runs}
    later = {field: level for field, level in runs[0].levels.items() if field not in fields}
    return [
        Run(path, later | levels, None)
        for path, levels in patterns.match(folders, of_folders=True)
        if tuple(levels.values()) not in scored and kind(levels) in kinds
    ]


def read_run_files(given: object, wanted: Wanted) -> Scores | None:
    if not (isinstance(given, str | os.PathLike) and patterns.is_pattern(given)):
        return None
    pattern, field = with_field(os.fspath(given))
    chooses_test_set = wanted.test_set is None or "test_set" in patterns.fields(pattern)
    if not pattern.endswith(SUFFIXES) or wanted.references is not None or not chooses_test_set:
        return None
    first, *others = patterns.match(pattern)
    try:
        table = read_run_file(first.path)
    except InputError:
        if any(map(_is_a_metric, wanted.metrics)) and first.path.suffix not in (".json", ".yaml", ".yml"):
            return None  # outputs need not be tables, and their own reader says what is wrong with them
        raise
    if not _holds_run_scores(table, wanted, field):
        return None
    runs = [Run(*first, table), *(Run(path, levels, read_run_file(path)) for path, levels in others)]
    return Scores(
        joined([*runs, *_without_scores(pattern, runs)], pattern),
        step_fields=step_fields(pattern),
        metrics=[_column_of(spec, field) for spec in wanted.metrics] or list(filter(None, [field])),
        unit="items",
    )
