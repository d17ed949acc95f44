"""Inspect: one JSON object, or a zip of its parts whose name ends in .eval."""

import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, warn
from .evaluation import Evaluation, Items, check_size, number, read_json

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_WORDS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_WORDING = re.compile("template|prompt|message|instruction|shot|cot")
_MEANS = ("accuracy", "mean")
_SPREADS = ("stderr", "std", "var", "bootstrap_stderr", "bootstrap_std")


def fits(path: Path, head: str) -> bool:
    is_json = path.suffix == ".json" and all(
        f'"{key}"' in head for key in ("eval", "task", "model", "created")
    )
    return is_json or (path.suffix == ".eval" and head.startswith("PK"))


def _unzipped(path: Path) -> dict[str, Any]:
    """A log that was never finished has no header and no summaries, but a journal."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
            names = dict.fromkeys(archive.namelist())

            def member(name: str) -> Any:
                with archive.open(name) as stream:
                    return read_json(path, stream.read(archive.getinfo(name).file_size))

            log = member("header.json" if "header.json" in names else "_journal/start.json")
            if "summaries.json" in names:
                return log | {"samples": member("summaries.json")}
            kept = ("id", "epoch", "input", "target", "scores", "error")
            samples = (
                member(name) for name in names if name.startswith("samples/") and name.endswith(".json")
            )
            return log | {"samples": [{key: own.get(key) for key in kept} for own in samples]}
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError) as error:
        raise InputError(f"{path}: cut short or damaged ({error}). Copy it again, or redo it.") from None


def _value(value: Any) -> float | None:
    if not isinstance(value, str):
        return number(value)
    try:
        return _WORDS.get(value, _WORDS.get(value.lower())) if value.isalpha() else number(float(value))
    except ValueError:
        return None


def _items(path: Path, samples: list[dict[str, Any]]) -> dict[str, Items]:
    """For each scorer, or each key of one that gives a dictionary. An item's epochs are averaged."""
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    texts: dict[str, int] = {}
    unread: dict[str, tuple[str, Any]] = {}
    for sample in {(str(own["id"]), own.get("epoch")): own for own in samples}.values():
        text = sample.get("input")
        texts[item := str(sample["id"])] = hash(
            (text[:200] if isinstance(text, str) else "", str(sample.get("target")))
        )
        for scorer, score in (sample.get("scores") or {}).items():
            value = score.get("value")
            named = (
                {f"{scorer}/{k}": v for k, v in value.items()} if isinstance(value, dict) else {scorer: value}
            )
            for name, own in named.items():
                if (read := _value(own)) is not None:
                    found[name][item].append(read)
                else:
                    unread.setdefault(name, (item, own))
    for name, (item, value) in unread.items():
        warn(
            f"{path}, sample {item}: {name} gave {str(value)[:40]!r}, which is no score. Such samples are "
            "left out."
        )
    return {
        name: Items(
            np.array(list(own)),
            np.array([sum(v) / len(v) for v in own.values()]),
            np.array([texts[i] for i in own]),
        )
        for name, own in found.items()
    }


def _totals(log: dict[str, Any]) -> Iterator[tuple[str, float, float | None]]:
    """A scorer's mean goes by its name alone. Other metrics and reducers are added to the name."""
    for entry in (log.get("results") or {}).get("scores") or ():
        values = {name: number(own.get("value")) for name, own in (entry.get("metrics") or {}).items()}
        reducer = entry.get("reducer") if entry.get("reducer") != "mean" else None
        scorer = list(dict.fromkeys(filter(None, [entry.get("scorer"), entry["name"], reducer])))
        mean = next((name for name in _MEANS if name in values), None)
        for name, value in values.items():
            if value is not None and name not in _SPREADS and (name == mean or name not in _MEANS):
                yield (
                    "/".join(scorer + [name] * (name != mean)),
                    value,
                    values.get("stderr") if name == mean else None,
                )


def _warn_of_gaps(path: Path, log: dict[str, Any]) -> None:
    results = log.get("results") or {}
    if (status := log.get("status", "started")) != "success":
        warn(f"{path}: the evaluation did not finish (its status is '{status}'), so it may lack items.")
    failed = sum(bool(sample.get("error")) for sample in log.get("samples") or ())
    total = results.get("total_samples") or len(log.get("samples") or ())
    if lacking := max(failed, total - results.get("completed_samples", total)):
        warn(f"{path}: {lacking:,} of {total:,} samples failed or did not run, and are left out.")


def _setup(log: dict[str, Any]) -> str:
    """The solvers, and a checksum of their wording and of the task's arguments."""
    about, steps = log["eval"], (log.get("plan") or {}).get("steps") or []
    wording = [own for step in steps for own in (step.get("params") or {}).items() if _WORDING.search(own[0])]
    asked = json.dumps([wording, about.get("task_args") or {}], sort_keys=True)
    return f"{'+'.join(str(step.get('solver')) for step in steps)} {zlib.crc32(asked.encode()):08x}"


def read(path: Path) -> list[Evaluation]:
    log = _unzipped(path) if path.suffix == ".eval" else read_json(path)
    _warn_of_gaps(path, log)
    about = log["eval"]
    variant = {name: str(value) for name, value in (about.get("model_args") or {}).items()}
    blank = Evaluation(path, about["model"], about["task"], "", 0.0, variant=variant, setup=_setup(log))
    completed, epochs = (
        (log.get("results") or {}).get("completed_samples"),
        (about.get("config") or {}).get("epochs"),
    )
    count = completed and completed // (epochs or 1)
    found = {
        name: replace(blank, metric=name, score=own, stderr=se, count=count) for name, own, se in _totals(log)
    }
    for name, items in _items(path, log.get("samples") or []).items():
        mean = float(items.scores.mean())
        # R's vitals writes its totals in percent.
        if name in found and not np.isclose(found[name].score, [mean, 100 * mean], rtol=1e-4).any():
            warn(
                f"{path}: reports {found[name].score:g} for {name}, but its samples give {mean:g}, which is "
                "used."
            )
        found[name] = replace(blank, metric=name, score=mean, count=len(items.ids), items=items)
    return list(found.values())
