"""Which logs are one system. Any difference that could matter makes another, and goes into its name."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import takewhile

from .evaluation import Evaluation, Log, Settings, grouped
from .settings import is_readable, shown, without_secrets

SEED_IN_A_NAME = re.compile(r"(?<![a-z])seed[-_= ]?\d+", re.IGNORECASE)
_MOST_MARKS = 3  # beyond these, a setting is named only if nothing else tells two systems apart
# What a harness works out. It mostly follows from other settings, and a log may lack it for no reason.
_WORKED_OUT = re.compile(r"model_(sha|revision|dtype|size|num_parameters)|full_prompts")

Entry = tuple[Log, Evaluation]
Hide = Callable[[str], str]


def _entries(logs: Iterable[Log]) -> list[Entry]:
    return [(log, evaluation) for log in logs for evaluation in log.evaluations]


def _systems(logs: Iterable[Log]) -> list[list[Log]]:
    return grouped(logs, lambda log: log.system)


def _rivals(logs: Iterable[Log]) -> list[list[Entry]]:
    """The evaluations that would be taken for reruns of each other."""
    groups = grouped(_entries(logs), lambda entry: (entry[1].task, entry[0].run))
    return [group for group in groups if len({log for log, _ in group}) > 1]


def _keys(many: Iterable[Settings]) -> list[str]:
    return list(dict.fromkeys(key for settings in many for key in settings))


def _differ(values: Iterable[str], hide: Hide) -> bool:
    distinct = set(values)
    return len(distinct) > 1 and len(set(map(hide, distinct))) > 1


def _over_tasks(values: Iterable[tuple[str, str]], hide: Hide) -> str:
    """One value for a setting that each task has. `values` has a task and a value in each pair."""
    listed = [hide(value) for _, value in sorted(set(values))]
    return "/".join(listed) if len(set(listed)) > 1 else "".join(listed[:1])


def _mark_settings(logs: list[Log], hide: Hide) -> None:
    """The model's own settings count whichever tasks the logs have."""
    for key in _keys(log.settings for log in logs):
        is_worked_out = _WORKED_OUT.fullmatch(key)
        has_enough_marks = max(len(log.marks) for log in logs) >= _MOST_MARKS
        for part in _systems(logs) if is_worked_out or has_enough_marks else [logs]:
            having = [log for log in part if key in log.settings]
            if _differ((log.settings.get(key, "") for log in (having if is_worked_out else part)), hide):
                for log in having:
                    log.marks[key] = shown(hide(log.settings[key]))


def _task_setting(entry: Entry, key: str) -> str:
    log, evaluation = entry
    return evaluation.asked.get(key) or evaluation.setup.get(key) or log.settings.get(key, "")


def _tasks_that_differ(rivals: list[list[Entry]], key: str, hide: Hide) -> set[str]:
    tasks = set()
    for group in rivals:
        stated = [entry for entry in group if key in entry[1].asked]
        if _WORKED_OUT.fullmatch(key):
            stated = [entry for entry in group if _task_setting(entry, key)]
        if _differ((_task_setting(entry, key) for entry in stated or group), hide):
            tasks.add(group[0][1].task)
    return tasks


def _mark_task_setting(logs: list[Log], key: str, tasks: set[str], hide: Hide, only_readable: bool) -> None:
    """A log that has none of these tasks joins the system that has its value, if there is one."""

    def value(entries: list[Entry]) -> str:
        return _over_tasks(((entry[1].task, _task_setting(entry, key)) for entry in entries), hide)

    values = {log: value([entry for entry in _entries([log]) if entry[1].task in tasks]) for log in logs}
    known = set(values.values()) - {""}
    if only_readable and not all(map(is_readable, known)):
        return
    for log in logs:
        mark = values[log] or value([entry for entry in _entries([log]) if not entry[1].is_group])
        if mark in known:
            log.marks[key] = shown(mark)


def _mark_setups(logs: list[Log], hide: Hide, only_readable: bool) -> None:
    """A task's settings count where one task was run in two ways."""
    rivals = _rivals(logs)
    entries = [entry for group in rivals for entry in group]
    asked, setups = [e.asked for _, e in entries], [e.setup for _, e in entries]
    for key in _keys([*(log.settings for log, _ in entries), *asked, *setups]):
        if key not in _keys(log.marks for log in logs) and (tasks := _tasks_that_differ(rivals, key, hide)):
            _mark_task_setting(logs, key, tasks, hide, only_readable)
            if len(parts := _systems(logs)) > 1:
                for part in parts:
                    _mark_setups(part, hide, only_readable)
                return


def _place(log: Log) -> tuple[str, ...]:
    """Where a log lies, less the words that name its tasks or its seed."""
    tasks = {evaluation.task.lower() for evaluation in log.evaluations} - {""}
    names = tasks | {word for task in tasks for word in re.split(r"[|:/]", task) if len(word) > 2}
    alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    named = re.compile(rf"(?<![a-z0-9])(?:{alternatives})(?![a-z0-9])", re.IGNORECASE)
    parts = [part for part in log.place if not any(task.startswith(f"{part.lower()}_") for task in tasks)]
    return tuple(filter(None, (SEED_IN_A_NAME.sub("", named.sub("", part)).strip("_-. ") for part in parts)))


def _common_start(places: Sequence[tuple[str, ...]]) -> int:
    columns = zip(*places, strict=False)
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, columns)))


def _middle_parts(places: Sequence[tuple[str, ...]]) -> set[str]:
    """What is left of the places once their common start and end are cut off."""
    start = _common_start(places)
    end = _common_start([place[start:][::-1] for place in places])
    return {part for place in places for part in place[start : len(place) - end]}


def _mark_places(logs: list[Log]) -> None:
    """A named model may have a folder for each task. An unnamed one has only its folders for a name."""
    if len(logs) == 1 and logs[0].system:
        return
    places = {log: _place(log) for log in logs}
    groups = [[log for log, _ in group] for group in _rivals(logs)]
    if all(log.anonymous and not log.run for log in logs):
        groups.append(logs)
    telling = {part for group in groups for part in _middle_parts([places[log] for log in group])}
    for log, place in places.items():
        label = "/".join(part for part in place if part in telling)
        if label or not log.system:
            log.marks["<folder>"] = label or place[-1]


def _mark_files(logs: list[Log]) -> None:
    """Logs that do not say which model they are of cannot be taken for reruns."""
    unknown = {log for group in _rivals(logs) for log, _ in group if log.anonymous and not log.trained}
    if len(unknown) > 1:
        root = os.path.commonpath([log.path.absolute() for log in unknown])
        for log in unknown:
            name = log.path.absolute().relative_to(root).with_suffix("").as_posix()
            log.marks["<file>"] = re.sub(r"(^|/)results_", r"\1", name)


def name_systems(logs: list[Log], by_pattern: bool) -> None:
    """Logs that nothing tells apart are one system's reruns. Where a pattern names the systems or the runs,
    only two evaluations that would be pooled are held against each other."""
    hide = cache(without_secrets)
    for log in logs:
        log.model = hide(log.model)
    for same_model in grouped(logs, lambda log: log.model):
        if not by_pattern:
            _mark_settings(same_model, hide)
        for system in _systems(same_model):
            _mark_setups(system, hide, only_readable=True)
        for system in _systems(same_model):
            if not (by_pattern and system[0].trained):
                _mark_places(system)
        for system in _systems(same_model):
            _mark_setups(system, hide, only_readable=False)
        for system in _systems(same_model):
            _mark_files(system)


def mark_unlike_questions(logs: list[Log]) -> dict[str, str]:
    """Where systems were asked differently, their names say how. Gives each new name, by the old one."""
    hide, systems = cache(without_secrets), {system[0].system: system for system in _systems(logs)}
    unlike: dict[str, set[str]] = {}
    for group in grouped(_entries(logs), lambda entry: (entry[1].task, entry[1].metric)):
        for key in _keys(evaluation.asked for _, evaluation in group):
            stated = [(log.system, e.asked[key]) for log, e in group if key in e.asked]
            if len({name for name, _ in stated}) > 1 and _differ((value for _, value in stated), hide):
                unlike.setdefault(key, set()).add(group[0][1].task)
    for system in systems.values():
        for key, tasks in unlike.items():
            values = [
                (e.task, e.asked[key]) for _, e in _entries(system) if e.task in tasks and key in e.asked
            ]
            for log in system if values else ():
                log.marks.setdefault(key, shown(_over_tasks(values, hide)))
    return {name: system[0].system for name, system in systems.items() if system[0].system != name}
