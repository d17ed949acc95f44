"""Finds the rows of a plan that a study's published numbers are about, before anything runs."""

import math
from collections.abc import Sequence

from ...errors import suggest
from ...store.published import PublishedEntry, PublishedScore
from ..study.checked import Study
from ..study.published import PublishedSection
from ..yaml_file import Key
from .stages import PlannedRow

_NAMING_CLASSES = ("methodological", "task")


def _test_set(study: Study, key: Key, entry: dict[str, str]) -> str:
    name = entry.get("test_set", study.test_sets[0] if len(study.test_sets) == 1 else None)
    if name is None:
        raise study.document.error(key, f"needs a 'test_set'. {suggest('', study.test_sets)}")
    if name not in study.test_sets:
        raise study.document.error((*key, "test_set"), f"is no test set. {suggest(name, study.test_sets)}")
    return str(name)


def _stated_levels(study: Study, key: Key, entry: dict[str, str]) -> dict[str, str]:
    stated = {}
    for factor in study.factors:
        if factor.name not in entry:
            if factor.kind == "task" and len(factor.labels) > 1:
                raise study.document.error(key, f"needs a '{factor.name}'. {suggest('', factor.labels)}")
            continue
        level = stated[factor.name] = str(entry[factor.name])
        if factor.kind not in _NAMING_CLASSES:
            raise study.document.error(
                (*key, factor.name), f"is {factor.kind}, so it does not name a system. Remove it."
            )
        if level not in factor.labels:
            raise study.document.error(
                (*key, factor.name), f"has no level '{level}'. {suggest(level, factor.labels)}"
            )
    return stated


def _naming_levels(study: Study, row: PlannedRow) -> dict[str, str]:
    levels = zip(study.factors, row.levels, strict=True)
    return {factor.name: level for factor, level in levels if factor.kind in _NAMING_CLASSES}


def _system(study: Study, key: Key, entry: dict[str, str], rows: Sequence[PlannedRow]) -> dict[str, str]:
    """Of the systems with the stated levels, the one with the fewest departures from the baselines."""
    stated, baselines = _stated_levels(study, key, entry), {f.name: f.labels[0] for f in study.factors}
    fitting = [
        levels
        for levels in (_naming_levels(study, row) for row in rows)
        if all(levels[name] in (level, "") for name, level in stated.items())
    ]
    if not fitting:
        raise study.document.error(key, "names a system that the study does not run. Check 'exclude'.")
    return min(fitting, key=lambda levels: sum(levels[name] not in ("", baselines[name]) for name in levels))


def _metric(study: Study, key: Key, name: str, metrics: list[str]) -> str:
    """A metric also goes without its options. Those that a command reports are unknown beforehand."""
    if name in metrics or not metrics:
        return name
    fitting = [metric for metric in metrics if metric.partition(":")[0].casefold() == name.casefold()]
    if len(fitting) != 1:
        known = [*metrics, *(factor.name for factor in study.factors if factor.kind in _NAMING_CLASSES)]
        raise study.document.error(key, f"names no one metric or factor of the study. {suggest(name, known)}")
    return fitting[0]


def _scores(
    study: Study, key: Key, entry: dict[str, str], rows: Sequence[PlannedRow]
) -> list[PublishedScore]:
    test_set = _test_set(study, key, entry)
    rows = [row for row in rows if row.test_set == test_set]
    levels = _system(study, key, entry, rows)
    rows = [row for row in rows if _naming_levels(study, row) == levels]
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.chain.evaluation.metrics))
    scores: list[PublishedScore] = []
    for name, text in entry.items():
        if name != "test_set" and name not in levels:
            metric = _metric(study, (*key, name), str(name), metrics)
            if not _is_finite(text):
                raise study.document.error((*key, name), f"cannot be '{text}'. Give one number, as 84.51.")
            scores.append({"levels": levels, "test_set": test_set, "metric": metric, "score": str(text)})
    if not scores:
        raise study.document.error(key, f"has no score. Add one for a metric. {suggest('', metrics)}")
    return scores


def _is_finite(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def published_entry(study: Study, section: PublishedSection, rows: Sequence[PlannedRow]) -> PublishedEntry:
    place: Key = (
        ("published", "scores") if ("published", "scores") in study.document.lines else ("published",)
    )
    scores: dict[tuple[str, ...], PublishedScore] = {}
    for number, entry in enumerate(section.scores):
        key = (*place, number) if (*place, number) in study.document.lines else place
        for score in _scores(study, key, entry, rows):
            about = (score["test_set"], score["metric"], *score["levels"].values())
            if scores.setdefault(about, score) is not score:
                raise study.document.error(
                    key, f"gives {score['metric']} of the same system as an earlier entry. Remove one."
                )
    return {
        "by": str(section.by),
        "scores": list(scores.values()),
        "margin": section.margin,
        "scale": list(section.scale) if section.scale else None,
    }
