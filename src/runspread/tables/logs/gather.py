"""Many logs' evaluations as one table: who is one system, and what does not match."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import warn
from ...text.vocabulary import HEADERS, plain_header
from ..scores import Scores, Segments, Wanted
from ..table import Table
from .evaluation import Evaluation
from .files import Log, evaluations_in, find_logs


def _grouped(
    evaluations: Iterable[Evaluation], key: Callable[[Evaluation], Hashable]
) -> list[list[Evaluation]]:
    found = defaultdict(list)
    for own in evaluations:
        found[key(own)].append(own)
    return list(found.values())


def _folder_names(evaluations: list[Evaluation]) -> dict[Path, str]:
    """Each folder by those parts of its path that the others do not all have."""
    folders = {own.file.parent: own.file.absolute().parent.parts for own in evaluations}
    common = set.intersection(*map(set, folders.values()))
    return {f: "/".join(p for p in parts if p not in common) or parts[-1] for f, parts in folders.items()}


def _clash(evaluations: list[Evaluation], by: Callable[[Evaluation], Hashable]) -> bool:
    """Whether one task was run in two ways."""
    return any(len(set(map(by, same))) > 1 for same in _grouped(evaluations, lambda own: own.task))


def _marks(same: list[Evaluation]) -> dict[Evaluation, list[str]]:
    """What tells apart the logs of one model's name: its settings, else its folder, else its prompts."""
    marks: dict[Evaluation, list[str]] = {own: [] for own in same}
    tasks = _grouped(same, lambda own: own.task)
    for key in sorted({key for own in same for key in own.variant}):
        if any(len({own.variant.get(key) for own in task}) > 1 for task in tasks):
            for own in same:
                marks[own] += [f"{key}={own.variant[key]}"] if key in own.variant else []
    for part in _grouped(same, lambda own: tuple(marks[own])):
        if not same[0].model or _clash(part, lambda own: own.file.parent):
            folders = _folder_names(part)
            for own in part:
                marks[own].append(folders[own.file.parent])
    for part in _grouped(same, lambda own: (own.task, *marks[own])):
        for own in part if _clash(part, lambda own: own.setup) else ():
            marks[own].append(own.setup)
    return marks


def _name_models(evaluations: list[Evaluation]) -> None:
    """Logs that nothing tells apart are one model's reruns."""
    for same in _grouped(evaluations, lambda own: own.model):
        name = same[0].model
        for own, marks in _marks(same).items():
            own.model = f"{name} ({', '.join(marks)})" if name and marks else name or ", ".join(marks)
        if name and len(names := sorted({own.model for own in same})) > 1:
            listed = "; ".join(names[:6])
            warn(f"Logs of {name} differ in settings, folder or prompts, and count apart: {listed}.")


def _differing(first: Evaluation, other: Evaluation, what: str) -> int:
    """How many of the items that both have differ in their document, or in their prompt."""
    if not (first.items and other.items):
        return 0
    ours, theirs = getattr(first.items, what), getattr(other.items, what)
    if ours is None or theirs is None:
        return 0
    _, here, there = np.intersect1d(first.items.ids, other.items.ids, return_indices=True)
    return int((ours[here] != theirs[there]).sum())


def _check_task(same: list[Evaluation]) -> list[tuple[str, str]]:
    """For one task and metric. Items whose ids mean other documents in another log are not used."""
    first, found = same[0], []
    for other in same[1:]:
        both = f"{first.file} and {other.file}"
        if count := _differing(first, other, "documents"):
            found.append(
                (
                    "documents",
                    f"{both} have other documents under {count:,} ids of {first.task}, so their items cannot "
                    "be paired.",
                )
            )
        elif first.setup != other.setup or _differing(first, other, "prompts"):
            found.append(
                ("prompts", f"{both} put {first.task} in different prompts, so more than the model differs.")
            )
        elif first.count and other.count and first.count != other.count:
            found.append(
                ("counts", f"{both} have {first.count:,} and {other.count:,} items of {first.task}.")
            )
    if any(kind == "documents" for kind, _ in found):
        for own in same:
            own.items = None
    elif any(own.items for own in same) and (bare := next((own for own in same if not own.items), None)):
        found.append(
            ("totals", f"{bare.file} has no item scores for {first.task}, so that task is tested unpaired.")
        )
    return found


def _warn_of_mismatches(evaluations: list[Evaluation]) -> None:
    found = dict.fromkeys(
        f for same in _grouped(evaluations, lambda e: (e.task, e.metric)) for f in _check_task(same)
    )
    counts: Counter[str] = Counter()
    for kind, message in found:
        counts[kind] += 1
        if counts[kind] <= 3:
            warn(message)
    for kind, count in counts.items():
        if count > 3:
            warn(f"{count - 3:,} more logs or tasks differ in their {kind}.")


def _row(own: Evaluation, levels: dict[str, str], reruns: Counter[tuple[str, ...]]) -> dict[str, Any]:
    roles = {
        role: [v for name, v in levels.items() if plain_header(name) in HEADERS[role]]
        for role in ("system", "run")
    }
    task = levels.get("test_set") or levels.get("task") or own.task
    others = {
        n: v
        for n, v in levels.items()
        if plain_header(n) not in (*HEADERS["system"], *HEADERS["run"], "task", "test_set")
    }
    system = ", ".join(roles["system"]) or own.model
    reruns[system, task, own.metric] += 1
    run = ", ".join(roles["run"]) or str(reruns[system, task, own.metric])
    stderr = own.stderr
    if stderr is None and own.items and len(own.items.scores) > 1:
        stderr = float(own.items.scores.std(ddof=1)) / len(own.items.scores) ** 0.5
    direction = "" if own.higher_is_better is None else str(own.higher_is_better).lower()
    row = {"system": system, "run": run, **({"test_set": task} if task else {}), "metric": own.metric}
    return (
        others
        | row
        | {"score": own.score, "stderr": stderr, "n_segments": own.count, "higher_is_better": direction}
    )


def _gathered(logs: list[Log], name: str) -> Scores:
    found = evaluations_in(logs)
    evaluations = [own for _, own in found]
    given = {plain_header(field) for field in logs[0].levels}
    if not given & set(HEADERS["system"]):
        for own in evaluations if given & set(HEADERS["run"]) else ():
            own.model = own.model or "all"
        if not given & set(HEADERS["run"]):
            _name_models(evaluations)
    reruns: Counter[tuple[str, ...]] = Counter()
    frame = pd.DataFrame([_row(own, log.levels, reruns) for log, own in found])
    _warn_of_mismatches(evaluations)
    # A pattern that gathers several models into one system, as runs, makes that a method.
    models = (
        pd.Series([(own.model, *sorted(own.variant.items())) for own in evaluations])
        .groupby(frame["system"])
        .nunique()
    )
    trained = any(own.trained for own in evaluations) or bool(
        given & set(HEADERS["run"]) and models.max() > 1
    )

    def segments(row: int) -> Segments | None:
        items = evaluations[row].items
        return None if items is None else Segments(items.scores, None, items.ids)

    own_columns = ("test_set", "metric", "score", "stderr", "n_segments", "higher_is_better")
    return Scores(
        Table(frame, name, aliases={"task": "test_set", "model": "system", "seed": "run"}),
        fields=[column for column in frame.columns if column not in own_columns],
        segments=segments,
        fixed=not trained,
        unit="items",
        groups=frozenset(own.task for own in evaluations if own.is_group),
    )


def read_logs(given: object, wanted: Wanted) -> Scores | None:
    """One JSON file whose own keys are named as columns is read as the table that it also is."""
    if not isinstance(given, str | os.PathLike):
        return None
    is_table = wanted.names_columns and os.path.isfile(os.fspath(given)[:4096])
    is_output = wanted.references is not None or any(name.startswith("column") for name in wanted.metrics)
    logs = [] if is_table or is_output else find_logs(given)
    return _gathered(logs, os.fspath(given)) if logs else None
