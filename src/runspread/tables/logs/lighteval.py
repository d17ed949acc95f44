"""lighteval: results_STAMP.json, and details_TASK_STAMP.parquet if those were saved."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from .evaluation import STAMP, Evaluation, Json, Log, Settings, folders_of, number, total
from .lighteval_details import details_of, items_in
from .settings import flat, without

_DETAILS = re.compile(rf"details_.+_({STAMP.pattern})\.parquet")
_KNOWN_MEANS = re.compile(
    r"(\w+_)?(acc(_\w+)?|p?q?em|match)|(\w+_)?(pass|maj|avg)[@_].*|(truthfulqa_)?mc[12]|rouge\w*|edit_\w+"
)
_HASH_OF_NOTHING = "ef46db3751d8e999"
_NOT_OF_THE_TASK = re.compile(r"name|metrics?|suite|\w+_num_docs|hf_avail_splits|num_samples|full_name")


def fits(path: Path, content: Json) -> bool:
    return "config_general" in content


def _of_metric(config: Json, metric: str, key: str) -> Any:
    """An entry may describe several metrics, and then has a value for each."""
    for entry in config.get("metrics") or config.get("metric") or ():
        names = entry.get("metric_name") if isinstance(entry, dict) else None
        if metric == names or (isinstance(names, list) and metric in names):
            value = entry.get(key)
            return value.get(metric) if isinstance(value, dict) else value
    return None


def _is_mean(config: Json, metric: str) -> bool:
    """For anything but a mean, `_stderr` is the bootstrap's spread divided by the root of its number of
    draws, which the log does not give."""
    aggregation = _of_metric(config, metric, "corpus_level_fn")
    if aggregation is None:
        return bool(_KNOWN_MEANS.fullmatch(metric))
    return bool(re.search(r"\b(nan)?mean\b", str(aggregation)))


def _settings(general: Json) -> tuple[Settings, Settings]:
    """The model's own settings, and those that only say where it was reached."""
    config = general.get("model_config") or general.get("config")
    config = config if isinstance(config, dict) else {"model_config": config}
    others = without(general, "model_config", "config", "lighteval_sha", "max_samples") | config
    settings = flat(without(others, "model_name", "generation_parameters", "base_url"))
    return flat(others.get("generation_parameters")) | settings, flat({"base_url": others.get("base_url")})


def _blank(content: Json, task: str, config: Json, address: Settings) -> Evaluation:
    summary = (content.get("summary_tasks") or {}).get(task) or {}
    count = max(config.get("effective_num_docs") or 0, 0)
    count = count or summary.get("truncated", 0) + summary.get("non_truncated", 0)
    of_task = {
        name: value for name, value in config.items() if value and not _NOT_OF_THE_TASK.fullmatch(name)
    }
    blank = Evaluation(task, "", math.nan, count=count or None, setup=address | flat(of_task))
    limit = content["config_general"].get("max_samples")
    if limit and not 0 < (config.get("original_num_docs") or 0) <= limit:
        return replace(blank, limit=str(limit))
    hashes = {
        name: value for name, value in (summary.get("hashes") or {}).items() if value != _HASH_OF_NOTHING
    }
    blank.asked = flat({"examples": hashes.get("hash_examples")})
    # Older logs show a chat template or a system prompt only by this.
    blank.setup |= flat({"full_prompts": hashes.get("hash_full_prompts")})
    return blank


def _evaluations(path: Path, content: Json, task: str, address: Settings) -> Iterator[Evaluation]:
    general, configs = content["config_general"], content.get("config_tasks") or {}
    config = configs.get(task) or configs.get(task.rpartition("|")[0]) or {}
    blank, seeds = _blank(content, task, config, address), general.get("num_fewshot_seeds") or 1
    columns = {}
    if details := details_of(path, general.get("model_name") or "", task):
        try:
            columns = items_in(details, seeds)
        except OSError as error:
            blank.why_no_items = f"the details cannot be read ({error})"
    scores = content["results"][task]
    for metric, value in scores.items():
        if metric.endswith("_stderr") or (score := total(value)) is None:
            continue
        evaluation = replace(blank, metric=metric, score=score)
        higher = _of_metric(config, metric, "higher_is_better")
        evaluation.higher_is_better = higher if isinstance(higher, bool) else None
        if _is_mean(config, metric) and seeds == 1:  # with more seeds it counts each item several times
            evaluation.stderr = number(scores.get(f"{metric}_stderr"))
        if (items := columns.get(metric)) and items.average_to(score):
            evaluation.items, evaluation.count = items, len(items.ids)
        elif details and _is_mean(config, metric):
            evaluation.why_no_items = blank.why_no_items or "the details do not average to the total"
        yield evaluation


def read(path: Path, content: Json) -> Log:
    settings, address = _settings(content["config_general"])
    model = str(content["config_general"].get("model_name") or "")
    chosen_name = STAMP.sub("", path.stem).removeprefix("results").strip("_")
    log = Log(path, model, [], settings, place=(*folders_of(path), chosen_name), anonymous=not model)
    for task in content["results"]:
        if task != "all" and ":_average" not in task:
            log.evaluations += _evaluations(path, content, task, address)
    return log


def refuse_lone_details(files: list[Path], logs: list[Log]) -> None:
    """Details do not say which model they are of."""
    stamps = {stamp.replace(":", "-") for log in logs for stamp in STAMP.findall(log.path.name)}
    for file in files:
        if (named := _DETAILS.fullmatch(file.name)) and named[1].replace(":", "-") not in stamps:
            raise InputError(f"{file}: its results_{named[1]}.json is missing. Add that, or move this away.")
