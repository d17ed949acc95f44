"""Takes out the logs that a retry or a fuller run has replaced, and names them."""

import math
from collections.abc import Sequence

import numpy as np

from ...errors import InputError, WarningKind, warn
from .evaluation import Evaluation, Log, grouped
from .items import joined

Replacements = dict[Log, Log]


def _scores(log: Log) -> set[tuple[str, float]]:
    return {(evaluation.metric, evaluation.score) for evaluation in log.evaluations}


def without_retried(logs: list[Log], replaced: Replacements) -> list[Log]:
    """A retry keeps its task's id. So does a copy of a log in another format, or with further scores."""
    with_id = [log for log in logs if log.retry_id]
    for attempts in grouped(with_id, lambda log: (log.retry_id, log.model, frozenset(log.settings.items()))):
        *earlier, last = sorted(attempts, key=lambda log: (not log.fault, log.created, len(log.evaluations)))
        for log in earlier:
            is_copy = log.created == last.created and _scores(log) <= _scores(last)
            if log.fault or log.failed_items or is_copy:
                replaced[log] = last
    return [log for log in logs if log not in replaced]


def _covers(fuller: Evaluation, part: Evaluation) -> bool:
    if not part.limit or not fuller.limit:
        return bool(part.limit)
    if part.items and fuller.items and not np.isin(part.items.ids, fuller.items.ids).all():
        return False
    return (fuller.count or 0) > (part.count or 0)


def _join_shards(entries: Sequence[tuple[Log, Evaluation]]) -> None:
    """Limited runs that share no item are the parts of one."""
    parts = [evaluation.items for _, evaluation in entries if evaluation.items and evaluation.limit]
    if len(parts) < max(2, len(entries)):
        return
    items = joined(parts, [""] * len(parts))
    if len(np.unique(items.ids)) == len(items.ids):
        whole = entries[0][1]
        whole.items, whole.score, whole.count = items, float(items.scores.mean()), len(items.ids)
        whole.stderr = items.stderr()
        for log, evaluation in entries[1:]:
            log.evaluations.remove(evaluation)


def _drop_limited(system: list[Log], replaced: Replacements) -> None:
    entries = [(log, evaluation) for log in system for evaluation in log.evaluations]
    for reruns in grouped(entries, lambda entry: (entry[1].task, entry[1].metric)):
        kept = []
        for log, evaluation in reruns:
            fuller = [(other, theirs) for other, theirs in reruns if _covers(theirs, evaluation)]
            if fuller:
                replaced[log] = max(fuller, key=lambda entry: entry[1].count or math.inf)[0]
                log.evaluations.remove(evaluation)
            else:
                kept.append((log, evaluation))
        _join_shards(kept)


def without_partial(logs: list[Log], replaced: Replacements) -> list[Log]:
    """A run that did not finish, or that --limit cut down, gives way to a whole one of its system."""
    for system in grouped(logs, lambda log: (log.system, log.run)):
        finished = [log for log in system if not log.fault]
        for log in (log for log in system if log.fault):
            task, limit = log.evaluations[0].task, log.evaluations[0].limit
            for other in finished:
                if any(done.task == task and done.limit in ("", limit) for done in other.evaluations):
                    replaced[log] = other
            if log not in replaced:
                raise InputError(f"{log.path}: {log.fault}")
        _drop_limited(finished, replaced)
    return [log for log in logs if log.evaluations and not log.fault]


def name_superseded(replaced: Replacements) -> None:
    if replaced:
        listed = "; ".join(f"{log.path} by {successor.path.name}" for log, successor in replaced.items())
        warn(f"Superseded by a retry or a fuller run: {listed}.", WarningKind.REMARK)
