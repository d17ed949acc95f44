"""lm-evaluation-harness: a file of results, with the samples of each task beside it or in it."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from .evaluation import STAMP, Evaluation, Json, Log, Settings, folders_of, grouped, number, read_json, total
from .items import Items, joined
from .lm_eval_samples import NAME, Column, Samples, columns_of, stamp_of_results
from .settings import flat, without

_NOT_SCORES = ("alias", "name", "samples", "sample_len", "sample_count", "bypass", " ")
_NAMING = ("peft", "delta", "pretrained", "model", "path", "engine")  # in the harness's own order
_MADE_UP_NAME = re.compile(r"(?=.*\d)[a-z0-9]{8}")  # what it gives a model that has none
_NOT_SETTINGS = re.compile(
    r"results|groups|group_subtasks|configs?|versions|n-shot|higher_is_better|n-samples|samples|task_hashes"
    r"|\w*git_hash|pretty_env_info|\w+_version|tokenizer_\w+_token|eot_token_id|model_(source|name\w*)"
    r"|(system_instruction|chat_template)(_sha)?"
)
_NOT_MEANS = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")


def fits(path: Path, content: Json) -> bool:
    results = content.get("results")
    if not isinstance(results, dict) or not all(isinstance(scores, dict) for scores in results.values()):
        return False
    keys = [key for scores in results.values() for key in scores]
    has_sections = bool(content.keys() & {"versions", "n-shot", "group_subtasks"})
    return has_sections or any("," in key or key.endswith("_stderr") for key in keys)


def _label(metric: str, kind: str | None) -> str:
    return metric if kind in (None, "", "none") else f"{metric},{kind}"


def _arguments(given: Any) -> Json:
    """From a dictionary, or from `a=1,b=2`."""
    if isinstance(given, str):
        return {name.strip(): value for name, _, value in (part.partition("=") for part in given.split(","))}
    return given or {}


def _section(content: Json, name: str, task: str) -> Any:
    return (content.get(name) or {}).get(task)


def _model_settings(content: Json, model: str) -> tuple[Settings, Settings]:
    """The model's own settings, and those that only say where it was reached."""
    config = content.get("config") or {}
    arguments = _arguments(config.get("model_args"))
    settings = flat(
        {name: value for name, value in arguments.items() if name not in _NAMING or value != model}
    )
    settings |= flat(_arguments(config.get("gen_kwargs")), "gen_kwargs")
    settings |= flat({"system_instruction": content.get("system_instruction")})
    if template := content.get("chat_template"):
        settings["chat_template"] = str(template)
    of_tasks = ("num_fewshot", "limit", "description_dict", "tasks")
    settings |= flat(without(config, "model", "model_args", "gen_kwargs", *of_tasks))
    if arguments.keys() & set(_NAMING):
        settings |= flat({"backend": config.get("model")})
    return without(settings, "base_url"), flat({"base_url": arguments.get("base_url")})


def _task_setup(content: Json, task: str) -> Settings:
    """Later versions add defaults to a task's configuration, and copies of other settings."""
    config = _section(content, "configs", task) or {}
    labels = (
        "task",
        "task_alias",
        "tag",
        "group",
        "group_alias",
        "num_fewshot",
        "fewshot_config",
        "metadata",
    )
    setup = flat({name: value for name, value in without(config, *labels).items() if value is not False})
    for name, value in setup.items():
        if name.startswith("dataset_") and value.startswith("/"):
            setup[name] = Path(value).name
    arguments = _arguments((content.get("config") or {}).get("model_args"))
    setup |= flat(without(config.get("metadata"), "version", *arguments), "metadata")
    setup |= flat({"description": _section(content.get("config") or {}, "description_dict", task)})
    setup |= flat({name: value for name, value in content.items() if not _NOT_SETTINGS.fullmatch(name)})
    if not _shots(content, task):
        return without(setup, "fewshot_as_multiturn")
    inherited = config | {"sampler": "default", "split": config.get("fewshot_split")}
    examples = (config.get("fewshot_config") or {}).items()
    return setup | flat({name: value for name, value in examples if value != inherited.get(name)}, "fewshot")


def _shots(content: Json, task: str) -> Any:
    shots = _section(content, "n-shot", task)
    return (content.get("config") or {}).get("num_fewshot") if shots is None else shots


def _asked(content: Json, task: str) -> Settings:
    asked = flat({"shots": _shots(content, task), "task_version": _section(content, "versions", task)})
    config = _section(content, "configs", task) or {}
    template = config.get("doc_to_text")
    if isinstance(template, str) and not re.match(r"def |<|functools", template):
        asked["prompt"] = (config.get("description") or "") + template
    if "system_instruction" in content:
        asked["system_instruction"] = str(content["system_instruction"] or "none")
    if split := config.get("test_split") or config.get("validation_split"):
        asked["split"] = str(split)
    return asked


def _limit(content: Json, task: str) -> str:
    sizes, limit = _section(content, "n-samples", task) or {}, (content.get("config") or {}).get("limit")
    if "original" not in sizes or "effective" not in sizes:
        return f"{float(limit):g}" if limit else ""
    return f"{float(limit or sizes['effective']):g}" if sizes["effective"] < sizes["original"] else ""


def _metric_config(content: Json, task: str, metric: str) -> Json:
    listed = (_section(content, "configs", task) or {}).get("metric_list") or ()
    return next((entry for entry in listed if entry.get("metric") == metric), {})


def _totals(content: Json, task: str, blank: Evaluation) -> Iterator[Evaluation]:
    """Version 0.3 has no filters, and so no commas."""
    scores = content["results"][task]
    count = (_section(content, "n-samples", task) or {}).get("effective")
    count = None if count is None else int(count)
    for key, value in scores.items():
        metric, comma, kind = key.partition(",")
        if metric in _NOT_SCORES or "_stderr" in metric or (score := total(value)) is None:
            continue
        errors = [number(scores.get(f"{metric}_stderr{how}{comma}{kind}")) for how in ("_clustered", "")]
        higher = (_section(content, "higher_is_better", task) or {}).get(metric)
        if higher is None:
            higher = _metric_config(content, task, metric).get("higher_is_better")
        yield replace(
            blank,
            metric=_label(metric, kind),
            score=score,
            stderr=errors[0] or errors[1],
            count=count or scores.get("sample_len") or scores.get("samples"),
            higher_is_better=higher if isinstance(higher, bool) else None,
            why_no_items="the samples do not name their clusters" if errors[0] else "",
        )


def _samples_of(path: Path, content: Json, task: str) -> Samples | None:
    """Up to version 0.4.2 their file is named after the model's arguments."""
    if isinstance(content.get("samples"), dict) and task in content["samples"]:
        return Samples(path, task)
    stamp = stamp_of_results(path) or path.stem.removeprefix("results_")
    arguments = re.sub("[/=]", "__", str((content.get("config") or {}).get("model_args")))
    names = (f"samples_{task}_{stamp}.jsonl", f"samples_{task}_{stamp}.json", f"{arguments}_{task}.jsonl")
    files = (path.parent / name for name in names if len(name.encode()) < 256)
    return next((Samples(file) for file in files if file.is_file()), None)


def _candidates(columns: dict[Column, Items], evaluation: Evaluation, filters: list[str]) -> list[Items]:
    """The columns that may be a total's, the likeliest first."""
    metric, _, kind = evaluation.metric.partition(",")
    place = filters.index(kind or "none")
    fitting = [c for c in columns if c.metric == metric and c.filter in (None, kind or "none")]
    return [columns[c] for c in sorted(fitting, key=lambda c: c.filter is None and c.occurrence != place)]


def _add_items(samples: Samples, content: Json, task: str, evaluations: list[Evaluation]) -> None:
    """Examples are drawn at random and chat templates are a model's own, so either changes the prompts."""
    same_prompts = not _shots(content, task) and content.get("chat_template") is None
    rows = enumerate(content["samples"][task]) if samples.task_in_results else samples.rows()
    try:
        columns, fault = columns_of(samples, rows, same_prompts), ""
    except InputError as error:
        columns, fault = {}, f"the samples cannot be read ({str(error).partition('. ')[0]})"
    listed = (_section(content, "configs", task) or {}).get("filter_list") or ()
    kinds = [evaluation.metric.partition(",")[2] or "none" for evaluation in evaluations]
    filters = list(dict.fromkeys([*(entry["name"] for entry in listed), *kinds]))
    for evaluation in evaluations:
        metric = evaluation.metric.partition(",")[0]
        candidates = _candidates(columns, evaluation, filters)
        whole = [items for items in candidates if evaluation.count in (None, len(items.ids))]
        fitting = [items for items in whole if items.average_to(evaluation.score)]
        is_mean = _metric_config(content, task, metric).get("aggregation", "mean") == "mean"
        if evaluation.why_no_items:
            continue
        if fitting:
            evaluation.items, evaluation.count = fitting[0], len(fitting[0].ids)
        elif is_mean and metric not in _NOT_MEANS and whole:
            evaluation.why_no_items = "the samples do not average to the total"
        elif is_mean and metric not in _NOT_MEANS and (candidates or not columns):
            rows_read = max((len(items.ids) for items in candidates), default=0)
            lack = f"the file of samples has {rows_read:,} of the {evaluation.count or '?'} scores"
            evaluation.why_no_items = fault or lack


def _leaves(tree: dict[str, list[str]], task: str) -> list[str]:
    below = {name: parts for name, parts in tree.items() if name != task}
    return [leaf for part in tree.get(task) or () for leaf in _leaves(below, part)] or [task]


def _fill_group(group: Evaluation, leaves: list[Evaluation], parts: list[Evaluation]) -> None:
    """A group that weights its tasks by size is the mean of all their items. For one that weights them
    equally, most versions still report the standard error of that."""
    group.count = sum(leaf.count or 0 for leaf in leaves) or None
    group.limit = max((leaf.limit for leaf in leaves), default=group.limit)
    known = [leaf.items for leaf in leaves if leaf.items]
    if known and len(known) == len(leaves):
        items = joined(known, [f"{leaf.task}/" for leaf in leaves])
        group.items = items if items.average_to(group.score) else None
    is_plain_mean = parts and math.isclose(sum(part.score for part in parts) / len(parts), group.score)
    if is_plain_mean and len({part.count for part in parts}) > 1:
        errors = [part.stderr for part in parts if part.stderr is not None]
        group.stderr = math.hypot(*errors) / len(parts) if len(errors) == len(parts) else None


def _fill_groups(content: Json, evaluations: list[Evaluation]) -> None:
    """Before `group_subtasks` came, what is written as a group's standard error is none."""
    tree = content.get("group_subtasks") or {}
    for same_metric in grouped(evaluations, lambda evaluation: evaluation.metric):
        by_task = {evaluation.task: evaluation for evaluation in same_metric}
        groups = [evaluation for evaluation in same_metric if evaluation.is_group]
        for group in sorted(groups, key=lambda group: len(_leaves(tree, group.task))):
            if tree.get(group.task):
                leaves = [by_task[task] for task in _leaves(tree, group.task) if task in by_task]
                _fill_group(group, leaves, [by_task[task] for task in tree[group.task] if task in by_task])
            else:
                group.stderr = None


def _blank_log(path: Path, content: Json) -> Log:
    """Through the Python API a model has no arguments, and `config.model` is its class or its source."""
    config = content.get("config") or {}
    arguments = _arguments(config.get("model_args"))
    in_arguments = next((str(arguments[name]) for name in _NAMING if arguments.get(name)), "")
    model = str(content.get("model_name") or in_arguments)
    anonymous = not model or ("model" in config and not in_arguments)
    chosen_name = STAMP.sub("", path.stem).removeprefix("results").strip("_")
    place = (*folders_of(path), chosen_name)
    if anonymous and (not model or _MADE_UP_NAME.fullmatch(model)):
        place = tuple(part for part in place if part != model)
        model = str(config.get("model") or "")
    return Log(path, model, [], place=place, anonymous=anonymous)


def read(path: Path, content: Json, only_task: str | None = None) -> Log:
    log = _blank_log(path, content)
    log.settings, address = _model_settings(content, log.model)
    for task in [only_task] if only_task else content["results"]:
        is_group = bool(_section(content, "group_subtasks", task)) or (
            task in (content.get("groups") or {}) and task not in (content.get("configs") or {})
        )
        blank = Evaluation(task, "", math.nan, limit=_limit(content, task), is_group=is_group)
        if not is_group:
            blank.asked, blank.setup = _asked(content, task), address | _task_setup(content, task)
        evaluations = list(_totals(content, task, blank))
        if evaluations and (samples := _samples_of(path, content, task)):
            _add_items(samples, content, task, evaluations)
        log.evaluations += evaluations
    _fill_groups(content, log.evaluations)
    return log


def _read_without_results(path: Path, task: str) -> Log:
    """The folder then names the model, as the harness names the folder after it."""
    samples, evaluations = Samples(path), []
    for column, items in columns_of(samples, samples.rows(), same_prompts=False).items():
        if column.occurrence:
            raise InputError(
                f"{path}: has several rows for one doc_id, and only its file of results says which filter "
                "each is of. Put that file beside it."
            )
        if column.metric not in _NOT_MEANS:
            name, score = _label(column.metric, column.filter), float(items.scores.mean())
            evaluations.append(Evaluation(task, name, score, count=len(items.ids), items=items))
    return Log(path, folders_of(path)[-1], evaluations, place=folders_of(path), anonymous=True)


def read_samples_file(path: Path) -> Log:
    """One task of a call."""
    named = NAME.fullmatch(path.name)
    assert named is not None
    for results in path.parent.glob(f"*_{named['stamp']}.json"):
        if stamp_of_results(results):
            return read(results, read_json(results), named["task"])
    return _read_without_results(path, named["task"])
