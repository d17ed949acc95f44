"""Whether a difference changes with a property of the items, or with a setting of the runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .estimates import Estimate
from .estimator import Part, estimate
from .levels import Levels
from .pairs import Interval, Pair
from .samples import Sample


class LevelEffect(NamedTuple):
    level: str | tuple[float, float]
    """A category, or the range of a third of the items."""
    pair: Pair
    """The two systems on that level alone."""

    @property
    def difference(self) -> float:
        return self.pair.estimate.value

    @property
    def ci(self) -> Interval:
        return self.pair.estimate.interval(self.pair.question.alpha)


@dataclass(frozen=True)
class Trend:
    levels: list[LevelEffect]
    p: float | None
    slope: float | None = None
    ci: Interval = field(default_factory=lambda: [None, None])


def _effect(level: str | tuple[float, float], system: Sample, baseline: Sample, whole: Pair) -> LevelEffect:
    return LevelEffect(level, Pair(system, baseline, whole.question))


def _on(sample: Sample, inside: np.ndarray) -> Sample:
    """Made once for all the pairs that a sample is in."""
    return sample.once(("on", inside.tobytes()), lambda: sample.on(inside))


def _apart(sample: Sample, inside: np.ndarray) -> Sample:
    """With these items as one corpus, and the rest as another."""
    if sample.rescore is None:
        return sample
    return sample.once(("apart", inside.tobytes()), lambda: sample.within(inside.astype(np.intp)))


def _bonferroni(tests: Sequence[Estimate]) -> float | None:
    """Of each level against the rest. With two levels those are one test."""
    ps = [test.p for test in (tests[:1] if len(tests) == 2 else tests) if test.p is not None]
    return min(1.0, min(ps) * len(ps)) if ps else None


def by_category(pair: Pair, categories: Levels) -> Trend:
    """A category's difference is that of its own corpus. A small one's variance often comes out too low, so
    it is never taken as below that of all items."""
    effects, tests = [], []
    for code, name in enumerate(categories.names):
        inside = categories.codes == code
        effects.append(_effect(name, _on(pair.system, inside), _on(pair.baseline, inside), pair))
        system, baseline = (_apart(side, inside) for side in pair.sides)
        apart = Pair(system, baseline, pair.question)
        own, pooled = (apart.slope(inside.astype(float), pooled) for pooled in (False, True))
        tests.append(pooled if own.p is not None and (pooled.p or 0) > own.p else own)
    return Trend(effects, _bonferroni(tests))


def by_number(pair: Pair, values: np.ndarray) -> Trend:
    thirds, effects = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values), []
    for third in np.unique(thirds):
        inside = thirds == third
        span = float(values[inside].min()), float(values[inside].max())
        effects.append(_effect(span, _on(pair.system, inside), _on(pair.baseline, inside), pair))
    slope = pair.slope(values)
    value = None if np.isnan(slope.value) else slope.value
    return Trend(effects, slope.p, value, slope.interval(pair.question.alpha))


def common_settings(system: Mapping[str, Sample], baseline: Mapping[str, Sample]) -> list[str]:
    """The levels of a setting that every side has on which it varies."""
    varying = [side for side in (system, baseline) if len(side) > 1]
    return [name for first in varying[:1] for name in first if name and all(name in s for s in varying)]


def by_setting(pair: Pair, system: Mapping[str, Sample], baseline: Mapping[str, Sample]) -> Trend:
    """Each side has a sample for each of its levels of the setting. One side may have just one level."""
    names = common_settings(system, baseline)
    if len(names) < 2:
        return Trend([], None)
    effects = [
        _effect(
            name,
            system[name] if len(system) > 1 else pair.system,
            baseline[name] if len(baseline) > 1 else pair.baseline,
            pair,
        )
        for name in names
    ]
    cells = [
        (sign, n, side[n]) for sign, side in ((1, system), (-1, baseline)) if len(side) > 1 for n in names
    ]
    tables = [cell.items for _, _, cell in cells if cell.items is not None and not cell.folds]
    if tables:
        complete = ~np.isnan(np.vstack(tables)).any(axis=0)
        if not complete.any():
            return Trend(effects, None)
        cells = [(sign, name, cell.on(complete)) for sign, name, cell in cells]
    tests = []
    for tested in names:
        parts = []
        for position, (sign, name, cell) in enumerate(cells):
            weight = sign if name == tested else -sign / (len(names) - 1)
            trainings = None if pair.question.paired else frozenset(cell.models) or position
            parts.append(Part(weight, cell, trainings))
        tests.append(estimate(parts, pair.new_items))
    return Trend(effects, _bonferroni(tests))
