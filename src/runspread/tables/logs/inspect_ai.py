"""Inspect: one JSON object, or a zip of its parts whose name ends in .eval."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .evaluation import Evaluation, Json, Log, Settings, folders_of
from .inspect_samples import Sample, archive, sample_of
from .inspect_scores import Scored, Total, cluster_of, scores_by_name, stderr_of, totals_of
from .settings import flat, summed_up, without

_WORDING = re.compile("template|prompt|message|instruction|shot|cot")
_SAME_FOR_ANY_EPOCHS = re.compile(r"mean|pass_(at|k)_\d+")
_SCORERS_OF_CORRECTNESS = ("exact", "f1", "match", "includes", "pattern", "answer", "choice")
_NOT_SETTINGS = re.compile(
    r"\w+_id|task|task_(file|display_name|description|registry_name|args|args_passed)|solver(_args\w*)?|dataset"
    r"|model|model_(args|generate_config)|config|revision|packages|viewer|scorers|metrics|headline_metric|shards"
)
_WHICH_SAMPLES = ("limit", "sample_id", "sample_shuffle", "epochs", "epochs_reducer", "max_samples")


def fits(path: Path, content: Json) -> bool:
    return isinstance(content.get("eval"), dict) and {"task", "model"} <= content["eval"].keys()


def _asked(header: Json) -> Settings:
    """The solvers, their wording, and the arguments of the task and of its scorers."""
    about, steps = header["eval"], (header.get("plan") or {}).get("steps") or []
    solvers = [str(step.get("solver")).partition("(")[0].rpartition("/")[2] for step in steps]
    wording: Settings = {}
    for solver, step in zip(solvers, steps, strict=True):
        wording |= flat(
            {k: v for k, v in (step.get("params") or {}).items() if _WORDING.search(k) and v}, solver
        )
    asked = {"task_args": summed_up(flat(about.get("task_args")))}
    asked |= flat({"task_version": about.get("task_version")})
    if steps:
        asked |= {"solver": "+".join(solvers), "prompt": summed_up(wording)}
    for scorer in about.get("scorers") or ():
        asked[f"{scorer['name']} options"] = summed_up(flat(scorer.get("options")))
    return asked


def _blank(header: Json) -> Evaluation:
    about, plan = header["eval"], header.get("plan") or {}
    config, dataset = about.get("config") or {}, about.get("dataset") or {}
    setup = flat(plan.get("config")) | flat(without(config, *_WHICH_SAMPLES))
    for step in plan.get("steps") or ():
        setup |= flat(step.get("params"), str(step.get("solver")))
    setup |= flat({name: value for name, value in about.items() if not _NOT_SETTINGS.fullmatch(name)})
    setup |= flat({"dataset": dataset.get("name")})
    limit = config.get("limit") or config.get("sample_id") or ""
    is_whole = isinstance(limit, int) and limit >= (dataset.get("samples") or math.inf)
    limit = "" if is_whole else str(limit)
    return Evaluation(about["task"], "", math.nan, asked=_asked(header), setup=setup, limit=limit)


def _from_totals(header: Json, totals: list[Total], scored: Scored) -> Iterator[Evaluation]:
    blank, results = _blank(header), header.get("results") or {}
    epochs = (header["eval"].get("config") or {}).get("epochs") or 1
    count = (results.get("completed_samples") or 0) // epochs or None
    for name, figure in scores_by_name(totals).items():
        evaluation = replace(blank, metric=name, score=figure.value, stderr=stderr_of(figure, totals))
        evaluation.count = None if figure.group_key else count
        if not _SAME_FOR_ANY_EPOCHS.fullmatch(figure.reducer):
            evaluation.asked = blank.asked | {"epochs": str(epochs)}
        if figure.kind == "accuracy" or (figure.is_mean and figure.scorer in _SCORERS_OF_CORRECTNESS):
            evaluation.higher_is_better = True
        if items := scored.behind(figure, cluster_of(figure, totals)):
            evaluation.items, evaluation.count = items, len(items.ids)
            evaluation.score, evaluation.stderr = float(items.scores.mean()), items.stderr()
        elif scored.epochs and figure.is_mean and not figure.over_groups:
            evaluation.why_no_items = "the samples do not average to the total"
        yield evaluation


def _from_samples(header: Json, samples: list[Sample], scored: Scored) -> Iterator[Evaluation]:
    """For a log whose scorers have no metrics."""
    scorers = dict.fromkeys(name for s in samples for name, score in s.scores.items() if score is not None)
    higher_is_better = True if all(sample.is_graded for sample in samples) else None
    for scorer in scorers:
        items = scored.means(scorer)
        evaluation = replace(_blank(header), metric=scorer, items=items, higher_is_better=higher_is_better)
        yield replace(evaluation, score=float(items.scores.mean()), count=len(items.ids))


def _fault(header: Json) -> str:
    """A run that was cancelled after its last sample is whole."""
    results, status = header.get("results") or {}, header.get("status", "started")
    is_whole = results.get("scores") and 0 < results.get("total_samples", 0) == results.get(
        "completed_samples"
    )
    if status != "success" and not is_whole:
        return (
            f"the evaluation did not finish (its status is '{status}'), and no other log makes up for it. "
            "Finish it with `inspect eval-retry`, or move it away."
        )
    if header.get("invalidated"):
        return (
            "some of its samples were marked invalid. Redo them with `inspect eval-retry`, or move it away."
        )
    return ""


def _log(
    path: Path,
    header: Json,
    stored: Callable[[list[str]], Iterable[Json]],
    reductions: Callable[[], list[Json]],
) -> Log:
    """`stored` gives the samples, with the keys of their metadata that are asked for."""
    about, results = header["eval"], header.get("results") or {}
    settings = flat(about.get("model_generate_config")) | flat(about.get("model_args"))
    log = Log(path, about["model"].strip(), [], settings, folders_of(path), fault=_fault(header))
    log.retry_id, log.created = about.get("task_id") or "", about.get("created") or ""
    if not log.fault:
        totals = list(totals_of(header))
        keys = list({key for figure in totals for key in (figure.cluster, figure.group_key) if key})
        every = (sample_of(sample, keys) for sample in stored(keys))
        samples = list({(sample.id, sample.epoch): sample for sample in every}.values())
        scored = Scored(path, samples, reductions)
        log.evaluations = list(_from_totals(header, totals, scored))
        log.evaluations = log.evaluations or list(_from_samples(header, samples, scored))
        planned = results.get("total_samples") or 0
        lacking = 0 if results.get("early_stopping") else planned - results.get("completed_samples", planned)
        log.failed_items = max(sum(sample.failed for sample in samples), lacking)
    if not log.evaluations:
        log.fault = log.fault or "holds no scores. Score it with `inspect score`, or move it away."
        log.evaluations = [_blank(header)]
    return log


def read(path: Path, content: Json) -> Log:
    reductions = content.get("reductions") or (content.get("results") or {}).get("sample_reductions") or []
    return _log(path, content, lambda keys: content.get("samples") or [], lambda: reductions)


def read_archive(path: Path) -> Log:
    """A log that was never finished has no header, but a journal."""
    with archive(path) as opened:
        header = opened.member("header.json" if "header.json" in opened.names else "_journal/start.json")
        has_reductions = "reductions.json" in opened.names
        return _log(
            path, header, opened.samples, lambda: opened.member("reductions.json") if has_reductions else []
        )
