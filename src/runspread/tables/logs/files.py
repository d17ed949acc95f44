"""Finds the logs in what a user names, and reads them."""

import os
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ...errors import InputError, warn
from .. import patterns
from . import inspect_ai, lighteval, lm_eval, trainer
from .evaluation import Evaluation

_READERS = (lighteval, inspect_ai, lm_eval, trainer)


class Log(NamedTuple):
    path: Path
    reader: ModuleType
    levels: dict[str, str]
    """Those of a pattern's fields."""


def _as_log(path: Path, levels: dict[str, str]) -> Log | None:
    if path.suffix not in (".json", ".jsonl", ".eval") or not path.is_file():
        return None
    with path.open("rb") as stream:
        head = stream.read(2**18).decode(errors="replace")
    return next((Log(path, reader, levels) for reader in _READERS if reader.fits(path, head)), None)


def _is_spare(log: Log) -> bool:
    return trainer.is_spare(log.path) if log.reader is trainer else bool(lm_eval.results_of(log.path))


def find_logs(given: Any) -> list[Log]:
    """Nothing, for a table, a study or a pattern of outputs."""
    if patterns.is_pattern(given):
        matches = patterns.match(given) if os.fspath(given).endswith((".json", ".jsonl", ".eval")) else []
        found = [_as_log(*match) for match in matches]
        return list(filter(None, found))
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        return []
    path = Path(given)
    if not path.is_dir():
        return list(filter(None, [_as_log(path, {})]))
    if (path / "scores.tsv").is_file():
        return []
    files = sorted(path.rglob("*.[je][sv][oa]*"), key=lambda file: patterns.natural_key(str(file)))
    logs = [log for log in (_as_log(file, {}) for file in files) if log]
    for file in set(files) - {log.path for log in logs} if logs else ():
        if file.suffix == ".eval" or (file.name.startswith("results_") and file.suffix == ".json"):
            warn(f"{file}: is named as a log, but is not one that can be read, and is left out.")
    return [log for log in logs if not _is_spare(log)]


def _read(log: Log) -> list[Evaluation]:
    try:
        found = log.reader.read(log.path)
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{log.path}: is not laid out as its harness writes it ({type(error).__name__}: {error}). Give "
            "the "
            "original file, or a table of its scores."
        ) from None
    if not found:
        raise InputError(f"{log.path}: holds no scores. The run may have had no scorer or no evaluation.")
    return found


def evaluations_in(logs: list[Log]) -> list[tuple[Log, Evaluation]]:
    """One bad log among others is named and left out."""
    found: list[tuple[Log, Evaluation]] = []
    faults = []
    for log in logs:
        try:
            found += [(log, evaluation) for evaluation in _read(log)]
        except InputError as error:
            faults.append(error)
    for fault in faults[not found :]:
        warn(f"{fault} It is left out.")
    if not found:
        raise faults[0]
    return found
