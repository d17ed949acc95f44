"""lm-evaluation-harness: results_STAMP.json, with a samples_TASK_STAMP.jsonl for each task beside it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, warn
from .evaluation import STAMP, Evaluation, Items, check_size, number, read_json

SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<stamp>{STAMP.pattern})\.jsonl")
_NOT_SCORES = ("alias", "name", "samples", "sample_len", "sample_count", "bypass")


def fits(path: Path, head: str) -> bool:
    is_results = '"results"' in head and re.search(r'"\w+,[^"]+":|"group_subtasks"|"n-shot"', head)
    return bool(SAMPLES.fullmatch(path.name) or (path.suffix == ".json" and is_results))


def results_of(path: Path) -> Path | None:
    """The results file that a file of samples belongs to, if it is there."""
    named = SAMPLES.fullmatch(path.name)
    found = named and path.with_name(f"results_{named['stamp']}.json")
    return found if found and found.is_file() else None


def _label(metric: str, kind: str) -> str:
    return metric if kind in ("", "none") else f"{metric},{kind}"


def _samples(path: Path) -> dict[str, Items]:
    """For each metric and filter whose rows hold a score, and not the ingredients of one."""
    check_size(path, path.stat().st_size)
    found: dict[str, dict[str, tuple[float, int, int]]] = defaultdict(dict)
    with path.open("rb") as stream:
        for place, line in enumerate(stream, 1):
            try:
                row: dict[str, Any] = json.loads(line) if line.strip() else {"doc_id": None}
                item, hashes = str(row["doc_id"]), (hash(row.get("doc_hash")), hash(row.get("prompt_hash")))
            except (ValueError, KeyError, TypeError, RecursionError):
                warn(f"{path}, line {place}: cut short or damaged, and left out.")
                continue
            for metric in row.get("metrics") or row.keys() - {"doc_id", "target"}:
                if (score := number(row.get(metric))) is not None:
                    own = found[_label(metric, row.get("filter", ""))]
                    if item in own:
                        raise InputError(
                            f"{path}, line {place}: doc_id {item} occurs twice. Keep one run in it."
                        )
                    own[item] = score, *hashes
    return {
        name: Items(np.array(list(own)), *map(np.array, zip(*own.values(), strict=True)))
        for name, own in found.items()
    }


def _settings(log: dict[str, Any]) -> dict[str, str]:
    given = log.get("config", {}).get("model_args") or {}
    if isinstance(given, str):
        given = dict(part.partition("=")[::2] for part in given.split(","))
    return {name: str(value) for name, value in given.items()}


def _totals(path: Path, log: dict[str, Any], task: str) -> Iterator[Evaluation]:
    settings, scores = _settings(log), log["results"][task]
    model = log.get("model_name") or settings.get("pretrained") or settings.get("model") or path.parent.name
    shots = log.get("n-shot", {}).get(task)
    for key, value in scores.items():
        metric, _, kind = key.partition(",")
        is_score = metric not in _NOT_SCORES and not metric.endswith(("_stderr", "_stderr_clustered"))
        if is_score and (score := number(value)) is not None:
            yield Evaluation(
                path,
                str(model),
                task,
                _label(metric, kind),
                score,
                number(scores.get(f"{metric}_stderr,{kind}")),
                log.get("n-samples", {}).get(task, {}).get("effective"),
                higher_is_better=(log.get("higher_is_better", {}).get(task) or {}).get(metric),
                variant=settings,
                setup="" if shots is None else f"{shots}-shot",
                is_group=bool(log.get("group_subtasks", {}).get(task)),
            )


def _add_items(path: Path, evaluations: list[Evaluation], config: dict[str, Any]) -> None:
    samples = _samples(path)
    means = {
        own.get("metric"): own.get("aggregation", "mean") == "mean" for own in config.get("metric_list") or ()
    }
    for own in evaluations:
        if not means.get(own.metric.partition(",")[0], True):
            continue
        items = samples.get(own.metric)
        rows = 0 if items is None else len(items.ids)
        if items is None or (own.count and rows != own.count):
            warn(
                f"{path}: has {rows:,} of the {own.count or '?'} scores for {own.metric}, so the total is "
                "used."
            )
        elif not np.isclose(items.scores.mean(), own.score, rtol=1e-6, atol=1e-9):
            warn(f"{path}: its scores for {own.metric} do not average to the total, so the total is used.")
        else:
            own.items, own.count = items, rows


def _leaves(tree: dict[str, list[str]], task: str) -> list[str]:
    below = {name: parts for name, parts in tree.items() if name != task}
    return [leaf for part in tree.get(task) or () for leaf in _leaves(below, part)] or [task]


def _fill_group(group: Evaluation, parts: list[Evaluation]) -> None:
    """A group that weights its tasks by size is the mean of all their items."""
    group.count = sum(part.count or 0 for part in parts) or None
    known = [(part.task, part.items) for part in parts if part.items]
    if known and len(known) == len(parts):
        scores = np.concatenate([items.scores for _, items in known])
        if np.isclose(scores.mean(), group.score, rtol=1e-6, atol=1e-9):
            group.items = Items(np.concatenate([np.char.add(f"{t}/", own.ids) for t, own in known]), scores)


def _alone(path: Path, task: str) -> list[Evaluation]:
    warn(
        f"{path}: its results file is not beside it, so the folder names the model, and rows may be missing."
    )
    blank = Evaluation(path, path.absolute().parent.name, task, "", 0.0)
    return [
        replace(blank, metric=name, score=float(items.scores.mean()), count=len(items.ids), items=items)
        for name, items in _samples(path).items()
    ]


def read(path: Path) -> list[Evaluation]:
    if named := SAMPLES.fullmatch(path.name):
        if (results := results_of(path)) is None:
            return _alone(path, named["task"])
        path = results
    log = read_json(path)
    tasks = {
        task: list(_totals(path, log, task)) for task in log["results"] if not named or task == named["task"]
    }
    stamp = path.stem.removeprefix("results_")
    for task, evaluations in tasks.items():
        if "/" not in task and (samples := path.with_name(f"samples_{task}_{stamp}.jsonl")).is_file():
            _add_items(samples, evaluations, log.get("configs", {}).get(task, {}))
    found = [own for evaluations in tasks.values() for own in evaluations]
    for group in (own for own in found if own.is_group):
        leaves = _leaves(log["group_subtasks"], group.task)
        _fill_group(group, [own for own in found if own.task in leaves and own.metric == group.metric])
    return found
