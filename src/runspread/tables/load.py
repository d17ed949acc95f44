"""The ways in. Each is a `Reader`, and the first that knows the input reads it."""

from .logs.gather import read_logs
from .outputs import read_outputs
from .read import read_by_plugin, read_parquet_folder, read_plain
from .scores import Reader, Scores, Wanted
from .study import read_named_study

READERS: list[Reader] = [read_logs, read_outputs, read_by_plugin, read_parquet_folder, read_named_study]


def read_scores(given: object, wanted: Wanted) -> Scores:
    """`given` is what a user names: logs, a pattern of output files, a study, or else a table."""
    for reader in READERS:
        if scores := reader(given, wanted):
            return scores
    return read_plain(given, wanted)
