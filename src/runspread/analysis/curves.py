"""Learning curves: each system's runs over the steps, and the step from which a lead holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..design.panels import Panel
from ..design.repeats import asked_for
from ..stats.alignment import MismatchError
from ..stats.pairs import Interval, Pair, samples_items
from ..stats.samples import Sample
from ..stats.standing import mean_and_interval
from ..tables.rows import split, system_label
from .comparison import Comparison

MOST_STEPS = 100
"""Of a longer training, so many evenly spaced steps are drawn and tested."""

_Samples = dict[float, dict[str, Sample]]
"""By step and system."""


@dataclass(frozen=True)
class Curve:
    """One system."""

    runs: dict[str, dict[float, float]]
    """Each run's score by step."""
    means: dict[float, float]
    """At the steps that all of its runs have, since a mean of those that are left would jump."""
    intervals: dict[float, Interval]


@dataclass(frozen=True)
class Lead:
    ahead: str
    """The system that is ahead at the last of the steps."""
    behind: str
    steps: list[float]
    """Those at which every run of both has a score."""
    since: float | None
    """The lead is shown at this step and at each later one. None if it is not shown at the last."""


@dataclass(frozen=True)
class Curves:
    systems: dict[str, Curve]
    leads: list[Lead]
    is_thinned: bool


def _spaced(steps: np.ndarray) -> np.ndarray:
    """With the first and the last."""
    count = min(len(steps), MOST_STEPS)
    return steps[np.linspace(0, len(steps) - 1, count).round().astype(int)]


def _steps_to_show(whole: Panel, steps: np.ndarray, usable: np.ndarray) -> tuple[np.ndarray, bool]:
    """Each system's own, and those that all have. It also says whether any were left out."""
    by_system = [np.unique(steps[rows][usable[rows]]) for _, rows in split(whole.table, whole.design.system)]
    every, counts = np.unique(np.concatenate(by_system), return_counts=True)
    common = every[counts == sum(len(own) > 0 for own in by_system)]
    shown = np.unique(np.concatenate([_spaced(own) for own in (*by_system, common)]))
    return shown, len(shown) < len(every)


def _samples_by_step(panel: Panel, counted: Mapping[str, Sample]) -> tuple[_Samples, bool]:
    """Of the runs that count in the verdict. Early on, all of them are as bad as one that collapsed."""
    whole, steps = panel.at_all_steps()
    design = replace(panel.design, request=replace(panel.design.request, collapsed=None))
    usable = np.isfinite(steps) & ~np.isnan(whole.table.numbers(design.columns.score))
    shown, is_thinned = _steps_to_show(whole, steps, usable)
    rows = np.flatnonzero(usable & np.isin(steps, shown))
    table, steps = whole.table.take(rows), steps[rows]
    by_step: _Samples = {}
    for step in shown.tolist():
        at_step = Panel(design, replace(whole.scores, table=table.take(steps == step)), panel.levels)
        by_step[step] = {}
        for levels, sample in at_step.samples_by(design.system):
            wanted = counted[name].runs if (name := system_label(levels)) in counted else []
            if runs := [sample.runs.index(run) for run in wanted if run in sample.runs]:
                by_step[step][name] = sample.take(runs)
    return by_step, is_thinned


def _complete(by_step: _Samples, final: Sample) -> dict[float, Sample]:
    """A system's sample at each step that has all of its runs and tasks."""
    samples = {step: own[final.name] for step, own in by_step.items() if final.name in own}
    return {
        step: sample
        for step, sample in samples.items()
        if len(sample.runs) == len(final.runs) and sample.sizes.tasks == final.sizes.tasks
    }


def _curve(by_step: _Samples, final: Sample, alpha: float) -> Curve:
    runs: dict[str, dict[float, float]] = {run: {} for run in final.runs}
    for step, samples in by_step.items():
        if (sample := samples.get(final.name)) and sample.sizes.tasks == final.sizes.tasks:
            for run, score in zip(sample.runs, sample.scores.tolist(), strict=True):
                runs[run][step] = score
    estimates = {
        step: mean_and_interval(sample, sample.fixed and samples_items(sample, True), alpha)
        for step, sample in _complete(by_step, final).items()
    }
    means = {step: mean for step, (mean, _) in estimates.items()}
    return Curve(runs, means, {step: interval for step, (_, interval) in estimates.items()})


def _lead(by_step: _Samples, sides: Sequence[Sample], comparison: Comparison, alpha: float) -> Lead | None:
    """Tests from the last step backwards, and stops at the first that does not show the lead.

    To hold from a step on, a lead must hold at each of those steps, so each test may use the whole error
    rate (Berger 1982). Going backwards in a fixed order, any wrong claim has to pass the last step at which
    there is no lead, so the chance of one is at most `alpha`, however many steps there are.
    """
    system, baseline = (_complete(by_step, side) for side in sides)
    steps, question = sorted(system.keys() & baseline.keys()), comparison.pair.question
    since, direction = None, 0.0
    for step in reversed(steps):
        try:
            pair = Pair(system[step], baseline[step], question)
        except MismatchError:
            break
        direction = direction or question.sign * pair.difference
        if pair.p is None or pair.p >= alpha or direction * question.sign * pair.difference <= 0:
            break
        since = step
    ahead, behind = sides if direction > 0 else sides[::-1]
    return Lead(ahead.name, behind.name, steps, since) if len(steps) > 1 else None


def learning_curves(
    panel: Panel, samples: Mapping[str, Sample], comparisons: Sequence[Comparison], family: int
) -> Curves | None:
    """With a lead for each of the comparisons. They share the error rate equally among `family` of them."""
    history = panel.scores.history
    if history is None or asked_for(history.table, panel.design.request.metric):
        return None  # pass@K is worked out for the chosen step alone
    by_step, is_thinned = _samples_by_step(panel, samples)
    alpha = panel.design.request.alpha
    systems = {name: _curve(by_step, sample, alpha) for name, sample in samples.items()}
    if not any(len(scores) > 1 for curve in systems.values() for scores in curve.runs.values()):
        return None
    leads = (
        _lead(by_step, (samples[pair.system], samples[pair.baseline]), pair, alpha / max(family, 1))
        for pair in comparisons
        if pair.p is not None
    )
    return Curves(systems, list(filter(None, leads)), is_thinned)
