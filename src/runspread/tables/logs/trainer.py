"""Hugging Face's Trainer: the totals that it saves in a model's folder."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from .evaluation import Evaluation, Json, Log, folders_of, grouped, total

_STATE, _MERGED = "trainer_state.json", "all_results.json"
_USUAL_NAMES = (_MERGED, "eval_results.json", "test_results.json", "predict_results.json")
_CHECKPOINT = re.compile(r"checkpoint-(\d+)")
_SPLIT = re.compile(r"(eval|test|predict|validation|valid|val|dev)_")
_NOT_SCORE = re.compile(
    r".*_(runtime|per_second|samples(_mm)?|time|gen_len|num_tokens|epoch|steps?|support|number|count)|.*_mem_.*"
)


def fits(path: Path, content: Json) -> bool:
    if path.name == _STATE:
        return "log_history" in content
    if path.name in _USUAL_NAMES and not any(isinstance(value, list | dict) for value in content.values()):
        return True
    has_totals = any(
        (_SPLIT.match(name) or name.startswith("train_")) and total(value) is not None
        for name, value in content.items()
    )
    return path.name.endswith("_results.json") and has_totals


def _evaluations(totals: Json) -> list[Evaluation]:
    """With several evaluation sets the keys are SPLIT_SET_METRIC, and each set has a runtime of its own."""
    timed = [name.removesuffix("runtime") for name in totals if name.endswith("_runtime")]
    evaluations = []
    for name, value in totals.items():
        split = _SPLIT.match("eval_" if name == "perplexity" else name)
        if not split or _NOT_SCORE.fullmatch(name) or (score := total(value)) is None:
            continue
        prefix = max([split[0], *filter(name.startswith, timed)], key=len)
        count, loss = totals.get(f"{prefix}samples"), total(totals.get(f"{prefix}loss", 0))
        evaluations.append(
            Evaluation(
                task=prefix.removeprefix(split[0]).removesuffix("_"),
                metric=name.replace(prefix, split[0], 1),
                score=score,
                count=count if isinstance(count, int) else None,
                diverged=loss is not None and math.isnan(loss),
            )
        )
    return evaluations


def _by_step(history: list[Json]) -> list[Json]:
    """The totals of each evaluation. Each evaluation set has an entry of its own at that step."""
    totals: dict[object, Json] = {}
    for entry in filter(lambda entry: any(map(_SPLIT.match, entry)), history):
        totals.setdefault(entry.get("step"), {}).update(entry)
    return list(totals.values())


def _add_earlier(last: list[Evaluation], earlier: list[Evaluation], step: int) -> None:
    scores = {(each.task, each.metric): math.nan if each.diverged else each.score for each in earlier}
    for evaluation in last:
        if (key := (evaluation.task, evaluation.metric)) in scores:
            evaluation.earlier[step] = scores[key]


def _stopped_short(state: Json) -> bool:
    """A training that keeps its best checkpoint may have stopped early, or deleted the later ones."""
    control = (state.get("stateful_callbacks") or {}).get("TrainerControl") or {}
    if state.get("best_model_checkpoint") or (control.get("args") or {}).get("should_training_stop"):
        return False
    next_save = (state.get("global_step") or 0) + (state.get("save_steps") or 500)
    return bool(next_save < (state.get("max_steps") or 0))


def read(path: Path, content: Json) -> Log:
    log = Log(path, "", [], place=folders_of(path), anonymous=True, trained=True)
    earlier: list[Json] = []
    if path.name == _STATE:
        log.stopped_short = _stopped_short(content)
        *earlier, content = _by_step(content["log_history"]) or [{}]
        log.step = content.get("step")
        if _CHECKPOINT.fullmatch(log.place[-1]):
            log.place = log.place[:-1]
    log.evaluations = _evaluations(content)
    for totals in earlier:
        if log.step is not None and totals.get("step") is not None:
            _add_earlier(log.evaluations, _evaluations(totals), totals["step"])
    saved_as = path.name.removesuffix("results.json")
    if path.name not in (_STATE, _MERGED) and not _SPLIT.fullmatch(saved_as):  # as in mnli_results.json
        for evaluation in log.evaluations:
            evaluation.task = evaluation.task or saved_as.removesuffix("_")
    return log


def without_earlier_checkpoints(files: list[Path]) -> list[Path]:
    """The history in a training's last checkpoint has that of the others in it."""
    steps = {
        file: int(named[1])
        for file in files
        if file.name == _STATE and (named := _CHECKPOINT.fullmatch(file.parent.name))
    }
    trainings = grouped(steps, lambda file: file.parent.parent)
    last = {max(states, key=steps.__getitem__) for states in trainings}
    return [file for file in files if file not in steps or file in last]


def _rank(log: Log) -> tuple[bool, bool, bool]:
    """all_results.json is merged on each save, so old keys survive in it."""
    name = log.path.name
    return name == _STATE, name == _MERGED, bool(_CHECKPOINT.fullmatch(log.path.parent.name))


def _split_of(evaluation: Evaluation) -> str:
    return "eval" if evaluation.metric == "perplexity" else evaluation.metric.partition("_")[0]


def _share_out(files: list[Log]) -> None:
    """Each split of a training is taken from the best of its files that has it."""
    taken: set[str] = set()
    for log in sorted(files, key=_rank):
        if log.path.name in (_STATE, _MERGED):
            log.evaluations = [each for each in log.evaluations if _split_of(each) not in taken]
        taken |= set(map(_split_of, log.evaluations))


def without_spare_files(logs: list[Log]) -> list[Log]:
    """A training with no scores at all keeps its files, and is refused for them."""
    trained = [log for log in logs if log.trained]
    evaluated = {log.path.parent for log in trained if log.path.name != _STATE and log.evaluations}
    spare = {log for log in trained if log.path.name == _STATE and log.path.parent in evaluated}
    for files in grouped([log for log in trained if log not in spare], lambda log: log.place):
        _share_out(files)
        has_evaluated_checkpoints = any(folders_of(folder) == files[0].place for folder in evaluated)
        if has_evaluated_checkpoints or any(log.evaluations for log in files):
            spare |= {log for log in files if not log.evaluations}
    return [log for log in logs if log not in spare]


def with_checkpoints_as_steps(logs: list[Log]) -> list[Log]:
    """The results in a training's checkpoints become the history of its last ones, which are those in its own
    folder if it has any."""
    for log in logs:
        if log.trained and log.step is None and (named := _CHECKPOINT.fullmatch(log.place[-1])):
            log.step, log.place = int(named[1]), log.place[:-1]
    merged = set()
    results = [log for log in logs if log.trained and log.path.name != _STATE]
    for training in grouped(results, lambda log: (log.place, log.path.name)):
        *earlier, last = sorted(training, key=lambda log: math.inf if log.step is None else log.step)
        for log in earlier:
            _add_earlier(last.evaluations, log.evaluations, log.step or 0)
            merged.add(log)
    return [log for log in logs if log not in merged]


def use_typed_names(logs: list[Log], typed: Sequence[str]) -> None:
    """A metric may be asked for by its key in the log, which has the evaluation set in it."""
    names = {name.partition(":")[0] for name in typed}
    for evaluation in (evaluation for log in logs if log.trained for evaluation in log.evaluations):
        split, _, metric = evaluation.metric.partition("_")
        key = f"{evaluation.task}_{metric}"
        if names & {key, f"{split}_{key}"}:
            evaluation.metric = f"{split}_{key}"
