"""Which figures of an Inspect log are scores, and the scores of the items behind each."""

import math
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from .evaluation import Json, grouped, total
from .inspect_samples import Sample, items_of, named_scores
from .items import Items

_STDERRS = ("stderr", "bootstrap_stderr", "bootstrap_std")
_NOT_SCORES = re.compile(
    r"(.*_)?(stderr|std|stdev|sem?|var|variance|ci|ci_\w+|lower|upper|count|krippendorff_alpha)\d*"
    r"|n|total|(n|num|total)_\w+"
)
_REDUCERS: dict[str, Callable[[list[float]], float]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "max": max,
    "min": min,
}


@dataclass(frozen=True)
class Total:
    """One figure of a log's results."""

    scorer: str
    """With the key, for a scorer that gives a dictionary."""
    reducer: str
    kind: str
    """The metric, such as accuracy. For grouped(), it is the one that was applied to each group."""
    name: str
    value: float
    group_key: str | None
    """Set if it is of one group of samples, which `name` then names."""
    over_groups: bool
    """Whether it is the plain mean of the groups' figures."""
    cluster: str | None
    count: int | None

    @property
    def is_mean(self) -> bool:
        return self.kind in ("accuracy", "mean")

    @property
    def is_score(self) -> bool:
        names = [self.kind] if self.group_key else [self.kind, self.name]
        return not any(map(_NOT_SCORES.fullmatch, names))

    @property
    def samples(self) -> tuple[str, str, str | None, str | None]:
        """The same for figures that are of the same scores."""
        return self.scorer, self.reducer, self.group_key, self.name if self.group_key else None


def _total(entry: Json, key: str, metric: Json, value: float) -> Total:
    """Older logs have `options` for `params`."""
    params = metric.get("params") or metric.get("options") or {}
    inner = params["metric"] if isinstance(params.get("metric"), dict) else {}
    name = str(metric.get("name") or key)
    kind = str(inner.get("name") or metric.get("group") or name).rpartition("/")[2]
    group_key = params.get("group_key") if name != params.get("all_label", "all") else None
    if not group_key:
        name = kind if inner else key
    return Total(
        scorer="/".join(dict.fromkeys(filter(None, [entry.get("scorer"), entry["name"]]))),
        reducer=entry.get("reducer") or "mean",
        kind=kind,
        name=name,
        value=value,
        group_key=group_key,
        over_groups=not group_key and params.get("all") == "groups",
        cluster=(inner.get("params") or params).get("cluster"),
        count=entry.get("scored_samples"),
    )


def totals_of(header: Json) -> Iterator[Total]:
    """The first logs have one `scorer` in place of `scores`."""
    results = header.get("results") or {}
    entries = results.get("scores") or []
    if not entries and results.get("scorer"):
        entries = [results["scorer"] | {"metrics": results.get("metrics")}]
    for entry in entries:
        for key, metric in (entry.get("metrics") or {}).items():
            if (value := total(metric.get("value"))) is not None:
                yield _total(entry, key, metric, value)


def scores_by_name(totals: list[Total]) -> dict[str, Total]:
    """A scorer's mean goes by its name alone. Reducers, groups and other metrics are added to the name."""
    named: dict[str, Total] = {}
    for figure in (figure for figure in totals if figure.is_score):
        name = figure.scorer if figure.reducer == "mean" else f"{figure.scorer}/{figure.reducer}"
        if figure.group_key and not figure.is_mean:
            name += f"/{figure.kind}"
        if figure.over_groups:
            name += f"/{figure.kind} over groups"
        elif figure.group_key or not figure.is_mean:
            name += f"/{figure.name}"
        first = named.get(name, figure)
        if (first.samples, first.value) != (figure.samples, figure.value) and not math.isnan(figure.value):
            name += f"/{figure.group_key or figure.name}"
        named.setdefault(name, figure)
    return named


def stderr_of(figure: Total, totals: list[Total]) -> float | None:
    """Where a log has a plain and a clustered one, the larger."""
    errors = [
        other.value
        for other in totals
        if other.kind in _STDERRS and other.samples == figure.samples and not other.over_groups
    ]
    is_known = errors and figure.is_mean and not figure.over_groups and all(map(math.isfinite, errors))
    return max(errors) if is_known else None


def cluster_of(figure: Total, totals: list[Total]) -> str | None:
    """The key of the metadata by which the task clusters its samples. Its own scorer's comes first."""
    clustered = [other for other in totals if other.cluster]
    return next((o.cluster for o in sorted(clustered, key=lambda o: o.scorer != figure.scorer)), None)


def _reduced(values: list[float], reducer: str) -> float | None:
    """One item's score from those of its epochs. None for a reducer that is not Inspect's own."""
    if reducer in _REDUCERS:
        return _REDUCERS[reducer](values)
    named = re.fullmatch(r"(pass_at|pass_k|at_least)_(\d+)", reducer)
    if not named:
        return None
    k, epochs, correct = int(named[2]), len(values), sum(value >= 1 for value in values)
    if named[1] == "at_least":
        return float(correct >= k)
    if epochs < k:
        return None
    if named[1] == "pass_k":
        return math.comb(correct, k) / math.comb(epochs, k)
    return 1 - math.comb(epochs - correct, k) / math.comb(epochs, k)


class Scored:
    """A log's samples, from which the item scores behind its totals are found."""

    def __init__(self, path: Path, samples: list[Sample], reductions: Callable[[], list[Json]]) -> None:
        self._path, self._reductions = path, cache(reductions)
        self.epochs = grouped(samples, lambda sample: sample.id)

    def _computed(self, scorer: str, reducer: str) -> Iterator[tuple[Sample, float]]:
        """As in Inspect, a value that is no number counts as 0."""
        for epochs in self.epochs:
            scored = [sample for sample in epochs if scorer in sample.scores]
            values = [sample.scores[scorer] or 0.0 for sample in scored]
            if values and (score := _reduced(values, reducer)) is not None:
                distances = [abs(value - score) for value in values]
                yield scored[distances.index(min(distances))], score

    def _stored(self, scorer: str, reducer: str) -> Iterator[tuple[Sample, float]]:
        """Inspect stores what any reducer gave, with all its text, so this is read only when needed."""
        first_epochs = {epochs[0].id: epochs[0] for epochs in self.epochs}
        for reduction in self._reductions():
            for stored in reduction["samples"] if (reduction.get("reducer") or "mean") == reducer else ():
                score = named_scores(reduction["scorer"], stored.get("value")).get(scorer)
                if score is not None and (sample := first_epochs.get(str(stored.get("sample_id")))):
                    yield sample, score

    def _counted(self, items: Items, scorer: str) -> Items:
        """With the number of each item's epochs, if every one is right or wrong."""
        values = {e[0].id: [s.scores[scorer] or 0.0 for s in e if scorer in s.scores] for e in self.epochs}
        if not all(value in (0, 1) for own in values.values() for value in own):
            return items
        return replace(items, answers=np.array([len(values[name]) for name in items.ids.tolist()]))

    def means(self, scorer: str) -> Items:
        return self._counted(items_of(self._path, list(self._computed(scorer, "mean")), None), scorer)

    def behind(self, figure: Total, cluster: str | None) -> Items | None:
        """The items whose mean it is. R's vitals writes its totals in percent, and rounds them."""
        sources = (self._computed, self._stored) if figure.is_mean else (self._computed,)
        scales = (1, 100) if figure.is_mean else (1,)
        for source in sources:
            scored = list(source(figure.scorer, figure.reducer))
            if figure.group_key:
                scored = [pair for pair in scored if pair[0].metadata.get(figure.group_key) == figure.name]
            elif len(scored) < min(figure.count or 0, len(self.epochs)):
                continue
            mean = statistics.fmean(score for _, score in scored) if scored else math.nan
            if any(math.isclose(scale * mean, figure.value, rel_tol=1e-5) for scale in scales):
                items = items_of(self._path, scored, cluster)
                return self._counted(items, figure.scorer) if figure.reducer == "mean" else items
        return None
