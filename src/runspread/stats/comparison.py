"""One system against a baseline: which test applies, and what stands beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, warn
from .contrasts import Estimate, Sample, contrast, item_only, over_items_only, with_holes
from .levels import Levels
from .results import BestRuns, Comparison, Dependence, Evidence, LevelEffect

MAX_LEVELS = 30


@dataclass(frozen=True)
class Options:
    new_items: bool = True
    item_only: bool = False
    paired: bool = False
    higher_is_better: bool = True
    alpha: float = 0.05


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction, over the tests that have a p."""
    ranked = sorted((p, i) for i, p in enumerate(ps) if p is not None)
    adjusted, largest = list(ps), 0.0
    for rank, (p, i) in enumerate(ranked):
        adjusted[i] = largest = max(largest, min(1.0, (len(ranked) - rank) * p))
    return adjusted


def _fingerprints(sample: Sample) -> list[bytes]:
    rows = sample.scores[:, None] if sample.items is None else sample.items
    return [np.nan_to_num(row + 0.0, nan=np.inf).tobytes() for row in rows]


def warn_of_copies(sample: Sample) -> None:
    prints = _fingerprints(sample)
    copies = [run for run, own in zip(sample.runs, prints, strict=True) if prints.count(own) > 1]
    if copies and (sample.items is not None or len(set(prints)) == 1):
        warn(
            f"Runs {'; '.join(copies[:6])} of {sample.name} have identical scores: the seed may be "
            f"ignored, or a "
            "file copied. They still count as separate runs, which is right only if they were run separately."
        )


def _complete(samples: Sequence[Sample]) -> np.ndarray:
    """The items that every run has."""
    return np.all([~np.isnan(s.items).any(axis=0) for s in samples if s.items is not None], axis=0)


def _paired(system: Sample, baseline: Sample) -> Sample:
    items = None if system.items is None or baseline.items is None else system.items - baseline.items
    return replace(system, scores=system.scores - baseline.scores, items=items)


class Pair:
    """Two systems on the items that both have. Where they are paired, also on the runs that both have."""

    def __init__(self, system: Sample, baseline: Sample, options: Options) -> None:
        self.options = options
        names = f"{system.name} and {baseline.name}"
        same_models = bool(system.models) and set(system.models) == set(baseline.models)
        self.paired = options.paired or (same_models and set(system.runs) == set(baseline.runs))
        if self.paired:
            shared = [run for run in system.runs if run in baseline.runs]
            if not shared:
                raise InputError(f"{names} have no run label in common, so they cannot be --paired.")
            if alone := len(system.runs) + len(baseline.runs) - 2 * len(shared):
                warn(f"{names}: runs left out because they have no partner: {alone}.")
            system, baseline = (s.take([s.runs.index(run) for run in shared]) for s in (system, baseline))
        self.used, self.holes = np.zeros(0, dtype=bool), False
        if system.items is not None and baseline.items is not None:
            has = [~np.isnan(items).all(axis=0) for items in (system.items, baseline.items)]
            complete = _complete([system, baseline])
            self.used = complete if self.paired else has[0] & has[1]
            if not self.used.any():
                raise InputError(
                    f"{names} have no scored item in common. Check the item column, or use --item."
                )
            if dropped := int((has[0] | has[1]).sum() - self.used.sum()):
                warn(f"{names}: items left out because one side lacks their scores: {dropped:,}.")
            system, baseline = system.on(self.used), baseline.on(self.used)
            self.holes = not _complete([system, baseline]).all()
        self.system, self.baseline = system, baseline

    @property
    def new_items(self) -> bool:
        return self.options.new_items and int(self.used.sum()) > 1

    @property
    def identical(self) -> bool:
        ours, theirs = _fingerprints(self.system), _fingerprints(self.baseline)
        if self.system.items is None and min(len(ours), len(theirs)) < 2:
            return False  # a tie between two single numbers shows nothing
        if self.paired:
            return ours == theirs
        return sorted(ours * len(theirs)) == sorted(theirs * len(ours))

    @property
    def test(self) -> str:
        if self.holes:
            return "mixed-model"
        name = "runs-and-items" if self.new_items else "runs"
        return f"paired-{name}" if self.paired else name

    def estimate(self, covariate: np.ndarray | None = None) -> Estimate:
        if self.options.item_only:
            return item_only(self.system, self.baseline, covariate)
        if self.holes:
            return with_holes(self.system, self.baseline, new_items=self.new_items, covariate=covariate)
        parts = (
            [(1.0, _paired(self.system, self.baseline))]
            if self.paired
            else [(1.0, self.system), (-1.0, self.baseline)]
        )
        return contrast(parts, new_items=self.new_items, covariate=covariate)

    def win_probability(self) -> float:
        """Vargha and Delaney's (2000) A: the share of pairs of runs that the system wins, ties counting
        half."""
        ours, theirs = self.system.scores, self.baseline.scores
        if self.holes and self.system.items is not None and self.baseline.items is not None:
            difficulty = np.nanmean(np.vstack([self.system.items, self.baseline.items]), axis=0)
            ours, theirs = (
                np.nanmean(s - difficulty, axis=1) for s in (self.system.items, self.baseline.items)
            )
        signs = np.sign(np.subtract.outer(ours, theirs)) * (1 if self.options.higher_is_better else -1)
        return float(signs.mean() + 1) / 2

    def sentence_only(self) -> Evidence:
        """The test that takes the runs as given."""
        if self.identical:
            return Evidence(0.0, [0.0, 0.0], 1.0)
        plain = self.system.items is not None and not self.options.item_only
        found = over_items_only(self.system, self.baseline) if plain else self.estimate()
        return Evidence(found.value, found.interval(self.options.alpha), found.p)

    def best_against_best(self) -> BestRuns | None:
        chosen = []
        for sample in (self.system, self.baseline):
            if sample.dev is None or np.isnan(sample.dev).all():
                return None
            best = np.nanargmax(sample.dev if self.options.higher_is_better else -sample.dev)
            chosen.append(replace(sample.take([int(best)]), models=()))
        found = Pair(chosen[0], chosen[1], replace(self.options, paired=False)).sentence_only()
        return BestRuns(found.difference, found.ci, found.p, chosen[0].runs[0], chosen[1].runs[0])

    def _level(self, name: str, found: Estimate) -> LevelEffect:
        return LevelEffect(name, found.value, found.interval(self.options.alpha))

    def _dependence(self, name: str, levels: list[LevelEffect], tests: list[Estimate]) -> Dependence:
        """Each level against the rest. The smallest p, times the number of tests, is Bonferroni's."""
        ps = [test.p for test in tests[: 1 if len(levels) == 2 else None] if test.p is not None]
        p = min(1.0, min(ps) * len(ps)) if ps else None
        return Dependence(
            system=self.system.name,
            baseline=self.baseline.name,
            name=name,
            ci=[None, None],
            p=p,
            levels=levels,
        )

    def _on(self, items: np.ndarray) -> Estimate:
        return Pair(self.system.on(items), self.baseline.on(items), self.options).estimate()

    def by_property(self, name: str, values: np.ndarray | Levels) -> Dependence:
        """Whether the difference changes with a number that each item has, or with its category."""
        values = values.take(self.used) if isinstance(values, Levels) else values[self.used]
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
            levels = [self._level(level, self._on(mask)) for level, mask in masks.items()]
            return self._dependence(
                name, levels, [self.estimate(mask.astype(float)) for mask in masks.values()]
            )
        third = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
        masks = {
            f"{values[m].min():.4g} to {values[m].max():.4g}": m
            for m in (third == k for k in np.unique(third))
        }
        slope = self.estimate(values)
        levels = [self._level(level, self._on(mask)) for level, mask in masks.items()]
        found = self._dependence(name, levels, [slope])
        return replace(
            found, slope=None if np.isnan(slope.value) else slope.value, ci=slope.interval(self.options.alpha)
        )

    def by_setting(self, name: str, system: Sample, baseline: Sample) -> Dependence:
        """Whether the difference changes with a setting of the runs. A side may have just one level of it."""
        sides = [(1.0, system), (-1.0, baseline)]
        varying = [(sign, sample) for sign, sample in sides if len(sample.settings) > 1]
        names = _shared_levels(name, [sample for _, sample in varying])
        if len(names) < 2:
            return self._dependence(name, [], [])
        ours, theirs = ([s.settings[n] if len(s.settings) > 1 else s for n in names] for _, s in sides)
        pairs = [Pair(a, b, self.options) for a, b in zip(ours, theirs, strict=True)]
        levels = [self._level(n, pair.estimate()) for n, pair in zip(names, pairs, strict=True)]
        cells = [(sign, n, sample.settings[n]) for sign, sample in varying for n in names]
        if system.items is not None:
            complete = _complete([cell for _, _, cell in cells])
            if not complete.any():
                return self._dependence(name, levels, [])
            cells = [(sign, n, cell.on(complete)) for sign, n, cell in cells]
        tests = []
        for tested in names:
            parts = [(sign * (1 if n == tested else -1 / (len(names) - 1)), cell) for sign, n, cell in cells]
            tests.append(contrast(_merge_shared_models(parts, self.options.paired), new_items=self.new_items))
        return self._dependence(name, levels, tests)


def _shared_levels(setting: str, samples: list[Sample]) -> list[str]:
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
        merged[key] = replace(sample, scores=scores, items=items)
    return [(1.0, sample) for sample in merged.values()]


def compare_pair(pair: Pair) -> Comparison:
    """The numbers of one comparison, before any correction for there being several."""
    system, baseline, options = pair.system, pair.baseline, pair.options
    found = pair.estimate()
    main = Evidence(found.value, found.interval(options.alpha), found.p)
    if identical := pair.identical:
        main = Evidence(0.0, [0.0, 0.0] if found.p is None else main.ci, 1.0)
    sizes = len(system.runs), len(baseline.runs)
    holes = sum(int(np.isnan(s.items).sum()) for s in (system, baseline) if s.items is not None)
    if holes:
        warn(f"{system.name} and {baseline.name}: sentence scores that some run lacks: {holes:,}.")
    if pair.test == "runs" and main.p is not None and min(sizes) <= 3 and max(sizes) >= 2 * min(sizes):
        warn(
            f"With {min(sizes)} runs against {max(sizes)}, Welch's test finds a difference somewhat "
            f"too often. "
            f"Add runs of {(system if sizes[0] < sizes[1] else baseline).name}."
        )
    return Comparison(
        system=system.name,
        baseline=baseline.name,
        **vars(main),
        effect_size=found.value / found.residual_sd if found.residual_sd else None,
        identical=identical,
        test="item-only" if options.item_only else pair.test,
        claim="these-runs" if options.item_only else "new-items" if pair.new_items else "test-set",
        mean=float(system.scores.mean()),
        baseline_mean=float(baseline.scores.mean()),
        runs=sizes[0],
        baseline_runs=sizes[1],
        items=None if system.items is None else int(pair.used.sum()),
        missing=holes,
        higher_is_better=options.higher_is_better,
        win_probability=pair.win_probability(),
        sentence_only=pair.sentence_only() if main.p is None and system.items is not None else None,
        best=pair.best_against_best(),
    )
