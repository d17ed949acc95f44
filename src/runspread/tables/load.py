"""The ways in. Each is a `Reader`, and the first that knows the input reads it."""

import os

from .read import read_by_plugin, read_parquet_folder, read_plain
from .scores import Reader, Scores, Wanted
from .study import read_named_study


def _readers(given: object) -> list[Reader]:
    """Those of logs, runs and outputs are slow to load, and a table in memory or a CSV file needs none."""
    if not isinstance(given, str | os.PathLike):
        return []
    if os.fspath(given).lower().endswith((".csv", ".tsv")) and os.path.isfile(given):
        return [read_by_plugin, read_named_study]
    from .logs.gather import read_logs
    from .outputs import read_outputs
    from .runs.by_pattern import read_run_files
    from .runs.saved_settings import read_run_folders, refuse_unexplained_runs

    return [
        read_run_folders,
        read_logs,
        read_run_files,
        read_outputs,
        read_by_plugin,
        read_parquet_folder,
        refuse_unexplained_runs,
        read_named_study,
    ]


def read_scores(given: object, wanted: Wanted) -> Scores:
    """`given` is what a user names: logs, run folders, a pattern of files, a study, or else a table."""
    for reader in _readers(given):
        if scores := reader(given, wanted):
            return scores
    return read_plain(given, wanted)
