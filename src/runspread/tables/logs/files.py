"""Finds the logs in what a user names, and reads them. None is passed over."""

import json
import mmap
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from .. import patterns
from . import inspect_ai, lighteval, lm_eval, lm_eval_samples, trainer
from .evaluation import STAMP, Log, read_json

_SUFFIXES = (".json", ".jsonl", ".eval")
_NAMED_AS_LOG = re.compile(
    rf"(results_.*\d|.+_{STAMP.pattern}|{STAMP.pattern}.*_.+|\w+_results|trainer_state)\.json(\.gz|\.zst)?|.+\.eval"
)
_SECTIONS = [re.compile(rb'"%s"\s*:\s*\{' % name) for name in (b"results", b"eval", b"config_general")]
_STARTS_AS_LOG = re.compile(rb'\s*\{\s*"(results"\s*:\s*\{|config_general"|version"\s*:\s*\d+,\s*"status")')
_ALWAYS_PARSED = 2**16  # bytes. A larger file, such as a tokeniser's, is first searched for a log's sections


class _UnreadError(InputError):
    """For a file that is taken for a log only if it lies among logs."""


def _has_sections(path: Path) -> bool:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(section.search(content) for section in _SECTIONS)


def _not_understood(path: Path) -> _UnreadError:
    return _UnreadError(
        f"{path}: looks like a log, but is not one that lm-eval, Inspect, lighteval or the Trainer writes. "
        "Give the original file, or move it away."
    )


def _content(path: Path) -> object:
    """None for a JSON file that is plainly no log."""
    is_named, size = _NAMED_AS_LOG.fullmatch(path.name), path.stat().st_size
    if size > _ALWAYS_PARSED and not (is_named or _has_sections(path)):
        return None
    try:
        return read_json(path)
    except InputError as error:
        with path.open("rb") as stream:
            head = stream.read(200)
        starts_as_log = _STARTS_AS_LOG.match(head)
        if isinstance(error.__cause__, json.JSONDecodeError) and error.__cause__.msg == "Extra data":
            is_suspect = bool(starts_as_log)  # any other is JSON Lines
        elif starts_as_log:
            raise
        else:
            is_placeholder = not head.strip() or head.startswith(b"version https://git-lfs")
            is_suspect = bool(is_named) or is_placeholder or _has_sections(path)
        if is_suspect:
            raise _UnreadError(str(error)) from None
        return None


def _read_json_log(path: Path) -> Log | None:
    content = _content(path)
    if isinstance(content, dict):
        for reader in (lighteval, inspect_ai, lm_eval, trainer):
            if reader.fits(path, content):
                return reader.read(path, content)
        if isinstance(content.get("results"), dict):
            raise _not_understood(path)
    if _NAMED_AS_LOG.fullmatch(path.name) and not path.name.endswith("_results.json"):
        raise _not_understood(path)
    return None


def _read(path: Path) -> Log | None:
    try:
        if path.suffix == ".eval":
            with path.open("rb") as stream:
                if stream.read(2) != b"PK":
                    raise _not_understood(path)
            return inspect_ai.read_archive(path)
        if lm_eval_samples.NAME.fullmatch(path.name):
            return lm_eval.read_samples_file(path)
        if path.suffix == ".json":
            return _read_json_log(path)
        if _NAMED_AS_LOG.fullmatch(path.name):
            raise _UnreadError(f"{path}: is a packed log. Unpack it, or move it away.")
        return None
    except InputError:
        raise
    except OSError as error:
        raise _UnreadError(f"{path}: cannot be read ({error.strerror or error}). Copy it again.") from None
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: is not laid out as its harness writes it ({type(error).__name__}: {error}). Give the "
            "original file, or a table of its scores."
        ) from None


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot be read ({error.strerror}), and may hold logs.")


def _walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Links to folders are followed, once each. What is hidden belongs to other programs."""
    seen = {root.resolve()}
    for folder, inner, names in os.walk(root, followlinks=True, onerror=_refuse_folder):
        unseen = []
        for name in sorted(inner, key=lambda name: Path(folder, name).is_symlink()):
            if not name.startswith(".") and (real := Path(folder, name).resolve()) not in seen:
                seen.add(real)
                unseen.append(name)
        inner[:] = unseen
        yield folder, [name for name in names if not name.startswith(".")]


def folders_in(root: Path) -> Iterator[Path]:
    """The root and all below it, each before those that it holds."""
    return (Path(folder) for folder, _ in _walk(root))


def _refuse_parted_samples(logs: list[Log]) -> None:
    """Samples whose results were renamed or moved would count as one more model."""
    results = [log.path for log in logs if not lm_eval_samples.NAME.fullmatch(log.path.name)]
    for log in logs:
        samples = lm_eval_samples.NAME.fullmatch(log.path.name)
        if samples and any(
            path.parent == log.path.parent or samples["stamp"] in path.name for path in results
        ):
            raise InputError(
                f"{log.path}: no file of results beside it ends in _{samples['stamp']}.json. Give its "
                "results that name and place, or move it away."
            )


def _read_all(files: dict[Path, dict[str, str]], in_folder: bool = False) -> list[Log]:
    """`files` has the levels of each one's fields. Samples are read with their results."""
    stamps = {(path.parent, stamp) for path in files if (stamp := lm_eval_samples.stamp_of_results(path))}
    logs, unread = [], []
    for path, levels in files.items():
        samples = lm_eval_samples.NAME.fullmatch(path.name)
        if samples and (path.parent, samples["stamp"]) in stamps:
            continue
        try:
            if log := _read(path):
                log.levels = levels
                logs.append(log)
        except _UnreadError as error:
            if in_folder and _NAMED_AS_LOG.fullmatch(path.name):
                raise InputError(str(error)) from None
            unread.append(error)
    if unread and logs:
        raise InputError(str(unread[0]))
    return logs


def _in_folder(root: Path) -> list[Log]:
    every = (Path(folder, name) for folder, names in _walk(root) for name in names)
    files = sorted(every, key=lambda file: patterns.natural_key(str(file)))
    candidates = [file for file in files if file.suffix in (*_SUFFIXES, ".gz", ".zst")]
    logs = _read_all({file: {} for file in trainer.without_earlier_checkpoints(candidates)}, in_folder=True)
    if logs:
        lighteval.refuse_lone_details(files, logs)
        _refuse_parted_samples(logs)
    return trainer.with_checkpoints_as_steps(trainer.without_spare_files(logs))


def find_logs(given: str | os.PathLike[str]) -> list[Log]:
    """Nothing, for a table, a study or a pattern of outputs."""
    path, is_log_name = Path(given), os.fspath(given).endswith(_SUFFIXES)
    if patterns.is_pattern(given):
        logs = _read_all(dict(patterns.match(given))) if is_log_name else []
        if all(log.trained and not log.evaluations and "_results" in log.path.name for log in logs):
            return []  # another program's files, which only have the Trainer's names
    elif os.path.isdir(given):
        logs = [] if (path / "scores.tsv").is_file() else _in_folder(path)
    else:
        logs = _read_all({path: {}}) if is_log_name and os.path.isfile(given) else []
    for log in logs:
        if not log.evaluations:
            raise InputError(f"{log.path}: holds no scores. Evaluate that run, or move it away.")
    return logs
