"""Whether a difference changes with a property of the items, or with a setting of the runs."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .contrasts import contrast
from .estimates import Estimate
from .levels import Levels
from .pairs import Pair, complete_items
from .results import Dependence, LevelEffect
from .samples import Sample

MAX_LEVELS = 30


def _level(name: str, pair: Pair) -> LevelEffect:
    return LevelEffect(name, pair.found.value, pair.found.interval(pair.options.alpha))


def _dependence(pair: Pair, name: str, levels: list[LevelEffect], tests: list[Estimate]) -> Dependence:
    """Each level against the rest. The smallest p, times the number of tests, is Bonferroni's."""
    ps = [test.p for test in tests[: 1 if len(levels) == 2 else None] if test.p is not None]
    p = min(1.0, min(ps) * len(ps)) if ps else None
    system, baseline = pair.system.name, pair.baseline.name
    return Dependence(system=system, baseline=baseline, name=name, ci=[None, None], p=p, levels=levels)


def _on(pair: Pair, name: str, items: np.ndarray) -> LevelEffect:
    return _level(name, Pair(pair.system.on(items), pair.baseline.on(items), pair.options))


def _against_the_rest(pair: Pair, items: np.ndarray) -> Estimate:
    system, baseline = (sample.within(items.astype(np.intp)) for sample in (pair.system, pair.baseline))
    return Pair(system, baseline, pair.options).estimate(items.astype(float))


def by_property(pair: Pair, name: str, values: np.ndarray | Levels) -> Dependence:
    """With a number that each item has, or its category. A group's difference is that of its own corpus."""
    if pair.system.reported or pair.system.folds or pair.system.layout.tasks is not None:
        raise InputError(
            f"Whether the difference depends on '{name}' cannot be tested over folds or over tasks. "
            "Compare within each of its levels with --by."
        )
    values = values.take(pair.used) if isinstance(values, Levels) else values[pair.used]
    plain = values.codes if isinstance(values, Levels) else values
    if np.ptp(plain) == 0:
        raise InputError(f"'{name}' is the same for every item, so nothing can depend on it.")
    if isinstance(values, Levels):
        if len(values.names) > MAX_LEVELS:
            raise InputError(
                f"'{name}' has {len(values.names)} levels; the limit is {MAX_LEVELS}. Group them."
            )
        ordered = values.sorted()
        masks = {level: ordered.codes == code for code, level in enumerate(ordered.names)}
        levels = [_on(pair, level, mask) for level, mask in masks.items()]
        return _dependence(pair, name, levels, [_against_the_rest(pair, mask) for mask in masks.values()])
    third = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
    masks = {
        f"{values[m].min():.4g} to {values[m].max():.4g}": m for m in (third == k for k in np.unique(third))
    }
    slope = pair.estimate(values)
    found = _dependence(pair, name, [_on(pair, level, mask) for level, mask in masks.items()], [slope])
    return replace(
        found, slope=None if np.isnan(slope.value) else slope.value, ci=slope.interval(pair.options.alpha)
    )


def by_setting(pair: Pair, name: str, system: Sample, baseline: Sample) -> Dependence:
    """A side may have just one level of the setting."""
    sides, options = [(1.0, system), (-1.0, baseline)], pair.options
    varying = [(sign, sample) for sign, sample in sides if len(sample.settings) > 1]
    names = _common_levels(name, [sample for _, sample in varying])
    if len(names) < 2:
        return _dependence(pair, name, [], [])
    ours, theirs = ([s.settings[n] if len(s.settings) > 1 else s for n in names] for _, s in sides)
    levels = [_level(n, Pair(a, b, options)) for n, a, b in zip(names, ours, theirs, strict=True)]
    cells = [(sign, n, sample.settings[n]) for sign, sample in varying for n in names]
    if system.items is not None and not system.folds:
        complete = complete_items([cell for _, _, cell in cells])
        if not complete.any():
            return _dependence(pair, name, levels, [])
        cells = [(sign, n, cell.on(complete)) for sign, n, cell in cells]
    tests = []
    for tested in names:
        parts = [(sign * (1 if n == tested else -1 / (len(names) - 1)), cell) for sign, n, cell in cells]
        tests.append(contrast(_merge_shared_models(parts, options.paired), new_items=pair.new_items))
    return _dependence(pair, name, levels, tests)


def _common_levels(setting: str, samples: list[Sample]) -> list[str]:
    names = [
        n for first in samples[:1] for n in first.settings if n and all(n in s.settings for s in samples)
    ]
    if len(names) > MAX_LEVELS:
        raise InputError(
            f"'{setting}' has {len(names)} levels; the limit is {MAX_LEVELS}. Use `fit` for a trend."
        )
    return names


def _merge_shared_models(parts: list[tuple[float, Sample]], paired: bool) -> list[tuple[float, Sample]]:
    """Samples that come from the same trained models are not independent, so they are added run by run."""
    merged: dict[object, Sample] = {}
    for i, (weight, sample) in enumerate(parts):
        sample = sample.take(np.argsort(sample.runs))
        key = (
            (tuple(sample.runs), frozenset(() if paired else sample.models)) if paired or sample.models else i
        )
        scores, items = weight * sample.scores, None if sample.items is None else weight * sample.items
        if known := merged.get(key):
            scores, items = scores + known.scores, None if items is None else items + known.items
        merged[key] = replace(sample, scores=scores, items=items, rescore=None)
    return [(1.0, sample) for sample in merged.values()]
