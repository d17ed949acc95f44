"""Many logs as one table of scores."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ...errors import InputError, WarningKind, warn
from ...text.vocabulary import HEADERS, plain_header
from ..scores import Scores, Segments, Wanted
from ..step_names import step_fields
from ..table import Table
from . import superseded, trainer
from .evaluation import Evaluation, Log, grouped
from .files import find_logs
from .naming import Entry, mark_unlike_questions, name_systems
from .pairing import note_sizes, pair_items

_TASK_FIELDS = ("test_set", "task")
_STEP_FIELD = re.compile("step|epoch|checkpoint", re.IGNORECASE)
_OWN_COLUMNS = ("test_set", "metric", "score", "stderr", "n_segments", "higher_is_better")
# Logs can be wrong about these: lm-eval long wrote that a higher TER is better.
_ALWAYS_LOWER = re.compile(r"(ter|wer|cer|ppl|(word_|byte_)?perplexity|bits_per_byte)(,.*)?", re.IGNORECASE)


def _levels(log: Log, headers: Sequence[str]) -> str:
    return ", ".join(level for field, level in log.levels.items() if plain_header(field) in headers)


def _other_levels(log: Log) -> dict[str, str]:
    taken = (*HEADERS["system"], *HEADERS["run"], *_TASK_FIELDS)
    return {field: level for field, level in log.levels.items() if plain_header(field) not in taken}


def _heed_pattern(log: Log) -> None:
    """A pattern's fields name the system, the run and the task in place of the log."""
    run, others = _levels(log, HEADERS["run"]), _other_levels(log)
    steps = [level for field, level in others.items() if _STEP_FIELD.search(field)]
    log.run = (run, *others.values()) if run else tuple(steps)
    for evaluation in log.evaluations if steps else ():
        evaluation.earlier = {}
    if system := _levels(log, HEADERS["system"]):
        log.settings = {"model": log.model} | log.settings
        log.model = system
    elif run and not log.model:
        log.model = "all"
    if task := _levels(log, _TASK_FIELDS):
        has_several = len({evaluation.task for evaluation in log.evaluations}) > 1
        for evaluation in log.evaluations:
            evaluation.task = f"{task}/{evaluation.task}" if has_several else task


def _by_task_and_metric(logs: list[Log]) -> list[list[Entry]]:
    entries = [(log, evaluation) for log in logs for evaluation in log.evaluations]
    return grouped(entries, lambda entry: (entry[1].task, entry[1].metric))


def _settle_direction(evaluations: list[Evaluation]) -> None:
    """What some logs say holds for all, unless they contradict each other."""
    stated = {evaluation.higher_is_better for evaluation in evaluations} - {None}
    if _ALWAYS_LOWER.fullmatch(evaluations[0].metric):
        stated = {False}
    for evaluation in evaluations:
        evaluation.higher_is_better = next(iter(stated)) if len(stated) == 1 else None


def _fail_diverged(evaluations: list[Evaluation]) -> None:
    """If no run has a loss, the fault is in how it was computed, and the other scores stand."""
    if not all(evaluation.diverged for evaluation in evaluations):
        for evaluation in evaluations:
            if evaluation.diverged:
                evaluation.score = math.nan


def _fail_stopped_short(system: list[Log]) -> None:
    """Beside runs of the same system that reached their end. A pattern may name earlier steps on purpose."""
    names_steps = any(map(_STEP_FIELD.search, system[0].levels))
    if not names_steps and not all(log.stopped_short for log in system):
        for log in system:
            for evaluation in log.evaluations if log.stopped_short else ():
                evaluation.score = math.nan


def _refuse_other_test_sets(entries: list[Entry]) -> None:
    """The Trainer does not name its data, so only its size shows that it is other data. Folds and
    tokenisers change that a little."""
    sized = [(log, evaluation.count) for log, evaluation in entries if log.trained and evaluation.count]
    for alike in grouped(sized, lambda entry: tuple(_other_levels(entry[0]).values())):
        (small, fewest), (large, most) = (pick(alike, key=lambda entry: entry[1]) for pick in (min, max))
        if most > 1.1 * fewest + 1:
            raise InputError(
                f"{small.path} is of {fewest:,} items and {large.path} of {most:,}, so these are two test "
                "sets. Say which folders name them, by a pattern such as "
                f"'runs/{{test_set}}/{{system}}/{small.path.name}'."
            )


def _first_of(cases: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(cases))
    return distinct[0] + (f" (and {len(distinct) - 1:,} more)" if len(distinct) > 1 else "")


def _remark_on_totals(groups: list[list[Entry]]) -> None:
    cases = []
    for group in groups:
        scored = [(log, evaluation) for log, evaluation in group if not math.isnan(evaluation.score)]
        some_have_items = any(evaluation.items for _, evaluation in scored)
        for log, evaluation in scored:
            if (
                not evaluation.items
                and (evaluation.why_no_items or some_have_items)
                and not evaluation.is_group
            ):
                why = evaluation.why_no_items or "it has no scores of single items"
                cases.append(f"{evaluation.metric} on {evaluation.task}, since in {log.path} {why}")
    if cases:
        warn(f"The totals are used, and tested unpaired, for {_first_of(cases)}.", WarningKind.REMARK)


def _remark_on_logs(logs: list[Log]) -> None:
    if failed := [
        f"{log.path}: {log.failed_items:,} of its samples failed" for log in logs if log.failed_items
    ]:
        warn(f"{_first_of(failed)}. As in the harness, they are left out. `inspect eval-retry` redoes them.")
    has_history = any(evaluation.earlier for log in logs for evaluation in log.evaluations)
    at_step = grouped([log for log in logs if log.step is not None], lambda log: log.step)
    if at_step and not has_history:
        listed = "; ".join(
            f"step {same[0].step} in {_first_of([str(log.path) for log in same])}" for same in at_step[:6]
        )
        warn(f"A training counts by its last evaluation: {listed}.", WarningKind.REMARK)


def _frame(entries: list[Entry]) -> pd.DataFrame:
    """A row for each entry, in their order, and then one for each of their earlier steps."""
    reruns: Counter[tuple[object, ...]] = Counter()
    has_tasks = any(evaluation.task for _, evaluation in entries)
    rows: list[dict[str, object]] = []
    for log, evaluation in entries:
        reruns[cell := (log.system, log.run, evaluation.task, evaluation.metric)] += 1
        higher = evaluation.higher_is_better
        rows.append(
            {
                **_other_levels(log),
                "system": log.system,
                "run": _levels(log, HEADERS["run"]) or str(reruns[cell]),
                **({"test_set": evaluation.task or "unnamed"} if has_tasks else {}),
                "metric": evaluation.metric,
                "score": evaluation.score,
                "stderr": evaluation.stderr,
                "n_segments": evaluation.count,
                "higher_is_better": "" if higher is None else str(higher).lower(),
            }
        )
    if not any(evaluation.earlier for _, evaluation in entries):
        return pd.DataFrame(rows)
    earlier = []
    for row, (log, evaluation) in zip(rows, entries, strict=True):
        row["step"] = str(log.step) if log.step is not None else "final" if evaluation.earlier else ""
        earlier += [row | {"step": str(step), "score": score} for step, score in evaluation.earlier.items()]
    return pd.DataFrame([*rows, *earlier])


def _are_trainings(logs: list[Log]) -> bool:
    """A pattern that gathers several models into one system, as its runs, makes that a method."""
    if any(log.trained for log in logs):
        return True
    systems = grouped(logs, lambda log: log.system) if _levels(logs[0], HEADERS["run"]) else []
    return any(len({frozenset(log.settings.items()) for log in system}) > 1 for system in systems)


def _systems_of(logs: list[Log]) -> list[Log]:
    """The logs that count, each with its system's name."""
    replaced: superseded.Replacements = {}
    logs = superseded.without_retried(logs, replaced)
    for log in logs:
        _heed_pattern(log)
    for group in _by_task_and_metric(logs):
        for _, evaluation in group:
            if evaluation.stderr is None and evaluation.items:
                evaluation.stderr = evaluation.items.stderr()
        pair_items([evaluation for _, evaluation in group])
    name_systems(logs, by_pattern=bool(_levels(logs[0], (*HEADERS["system"], *HEADERS["run"]))))
    logs = superseded.without_partial(logs, replaced)
    superseded.name_superseded(replaced)
    return logs


def _gathered(logs: list[Log], name: str) -> Scores:
    logs = _systems_of(logs)
    for system in grouped(logs, lambda log: log.system):
        _fail_stopped_short(system)
    groups = _by_task_and_metric(logs)
    for group in groups:
        evaluations = [evaluation for _, evaluation in group]
        _refuse_other_test_sets(group)
        _settle_direction(evaluations)
        _fail_diverged(evaluations)
        note_sizes([e for log, e in group if not (log.trained or e.is_group or math.isnan(e.score))])
    full_names = mark_unlike_questions(logs)
    _remark_on_totals(groups)
    _remark_on_logs(logs)
    entries = [(log, evaluation) for log in logs for evaluation in log.evaluations]
    frame = _frame(entries)
    clusters = {e.task: e.items.clusters for _, e in entries if e.items and e.items.clusters is not None}

    def segments(row: int) -> Segments | None:
        if row >= len(entries) or (items := entries[row][1].items) is None:
            return None
        return Segments(items.scores, None, items.ids, items.clusters, items.texts, items.answers)

    return Scores(
        Table(frame, name, aliases={"task": "test_set", "model": "system", "seed": "run"}),
        fields=[column for column in frame.columns if column not in _OWN_COLUMNS],
        step_fields=step_fields(name),
        segments=segments,
        documents=lambda task: list(map(str, clusters[task])) if task in clusters else None,
        fixed=not _are_trainings(logs),
        unit="items",
        groups=frozenset(evaluation.task for _, evaluation in entries if evaluation.is_group),
        full_names=full_names,
    )


def read_logs(given: object, wanted: Wanted) -> Scores | None:
    """One JSON file whose own keys are named as columns is read as the table that it also is."""
    if not isinstance(given, str | os.PathLike) or not os.fspath(given):
        return None
    is_table = wanted.names_columns and os.path.isfile(os.fspath(given)[:4096])
    is_output = wanted.references is not None or any(name.startswith("column") for name in wanted.metrics)
    logs = [] if is_table or is_output else find_logs(given)
    trainer.use_typed_names(logs, wanted.metrics)
    for log in () if wanted.earlier_steps else logs:
        for evaluation in log.evaluations:
            evaluation.earlier = {}
    return _gathered(logs, os.fspath(given)) if logs else None
