"""lighteval: results_STAMP.json, and details_TASK_STAMP.parquet if those were saved."""

import glob
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import warn
from ..readers.parquet import batches
from .evaluation import Evaluation, Items, check_size, number, read_json


def fits(path: Path, head: str) -> bool:
    return path.suffix == ".json" and '"config_general"' in head


def _details(path: Path, task: str) -> tuple[np.ndarray, list[dict[str, Any]]] | None:
    """They lie beside the results, or in details/MODEL/STAMP where those are in results/MODEL."""
    stamp, parts = path.stem.removeprefix("results_"), path.absolute().parent.parts
    folders = [
        Path(*parts[:i], "details", *parts[i + 1 :], stamp) for i, own in enumerate(parts) if own == "results"
    ]
    name = f"details_{glob.escape(task).replace('|', '?')}_{glob.escape(stamp)}.parquet"
    file = next((file for folder in [path.parent, *folders] for file in folder.glob(name)), None)
    if file is None:
        return None
    ids, scores, size = [], [], 0
    try:
        with batches(file, 64) as reader:
            for batch in reader:
                check_size(file, size := size + batch.nbytes)
                ids += [str(doc["id"]) for doc in batch["doc"].to_pylist()]
                scores += batch["metric"].to_pylist()
        return np.array(ids), scores
    except OSError as error:
        warn(f"{file}: has no ids and scores that can be read ({error}), so the totals are used.")
        return None


def read(path: Path) -> list[Evaluation]:
    log, found = read_json(path), []
    for task, scores in log["results"].items():
        if task == "all" or ":_average" in task:
            continue
        summary = log.get("summary_tasks", {}).get(task, {})
        count = summary.get("truncated", 0) + summary.get("non_truncated", 0)
        config = log.get("config_tasks", {})
        config = config.get(task) or config.get(task.rpartition("|")[0], {})
        metrics = config.get("metrics") or config.get("metric") or ()
        higher = {
            own.get("metric_name"): own.get("higher_is_better")
            for own in metrics
            if isinstance(own.get("metric_name"), str)
        }
        details = _details(path, task)
        for metric, value in scores.items():
            if (score := number(value)) is None or metric.endswith("_stderr"):
                continue
            own = Evaluation(path, log["config_general"]["model_name"], task, metric, score)
            own.stderr, own.higher_is_better = number(scores.get(f"{metric}_stderr")), higher.get(metric)
            own.count = (
                config.get("effective_num_docs")
                if (config.get("effective_num_docs") or 0) > 0
                else count or None
            )
            own.setup = summary.get("hashes", {}).get("hash_full_prompts", "")
            if details:
                values = np.array([number(row.get(metric)) for row in details[1]], dtype=float)
                if len(values) and np.isclose(values.mean(), score, rtol=1e-6, atol=1e-9):
                    own.items, own.count = Items(details[0], values), len(set(details[0]))
            found.append(own)
    return found
