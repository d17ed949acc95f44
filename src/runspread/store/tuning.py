"""Which trial each system takes. Only dev scores come in here."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from .layout import FactorEntry

Levels = Sequence[str]
_Key = tuple[str, ...]


def positions(factors: Sequence[FactorEntry]) -> tuple[list[int], list[int]]:
    """Of the factors that a choice is made within, and of the tuned ones."""
    tuned = [i for i, own in enumerate(factors) if own["kind"] == "tuned"]
    within = [
        i
        for i, own in enumerate(factors)
        if own["kind"] in ("methodological", "task") or own["stage"] == "split"
    ]
    return [i for i in within if i not in tuned], tuned


def chosen(
    factors: Sequence[FactorEntry], rows: Sequence[tuple[Levels, float | None]], higher_is_better: bool
) -> list[bool]:
    """For each system, task and split, the trial with the best mean over the other factors; the first on a
    tie. A trial that lacks a score takes no part, since its mean would be over other seeds."""
    within, tuned = positions(factors)
    keys = [(tuple(levels[i] for i in within), tuple(levels[i] for i in tuned)) for levels, _ in rows]
    scores: dict[_Key, dict[_Key, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    for (group, trial), (_, score) in zip(keys, rows, strict=True):
        scores[group][trial].append(score)
    best = {}
    for group, trials in scores.items():
        means = {t: statistics.fmean(x or 0 for x in own) for t, own in trials.items() if None not in own}
        best[group] = (max if higher_is_better else min)(means, key=means.__getitem__, default=None)
    return [best[group] == trial for group, trial in keys]


def budgets(factors: Sequence[FactorEntry], rows: Sequence[Levels]) -> dict[str, int]:
    """Each system's number of trials."""
    names = {i: own["name"] for i, own in enumerate(factors) if own["kind"] == "methodological"}
    trials, tuned = defaultdict(set), positions(factors)[1]
    for levels in rows:
        system = ", ".join(f"{name}={levels[i]}" for i, name in names.items() if levels[i]) or "all"
        trials[system].add(tuple(levels[i] for i in tuned))
    return {system: len(own) for system, own in trials.items()}
