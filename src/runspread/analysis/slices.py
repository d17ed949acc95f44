"""Any pair's difference in each domain, in each third of a property of the items, and under each setting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..design.covariates import item_property, setting_column
from ..errors import InputError
from ..stats.alignment import MismatchError
from ..stats.dependence import LevelEffect, Trend, by_category, by_number, by_setting
from ..stats.levels import Levels
from ..stats.pairs import Pair
from ..stats.samples import Sample
from .comparison import Comparison, Dependence, Tested
from .families import block_families, correct_family
from .results import Analysis, Block
from .texts import SetTexts

DOMAIN = "domain"
_MOST_DOMAINS = 30
_MOST_SLICES = 5_000  # of a whole report


class Slicing(NamedTuple):
    """One pair, by one thing that its difference could depend on."""

    dependence: Dependence
    parts: list[tuple[LevelEffect, Comparison]]
    """Without a slice of one item, such as the canary line of a test set."""


Slicings = dict[Comparison, list[Slicing]]


class _Cut(NamedTuple):
    """A way to slice a block."""

    name: str
    levels: int
    trend: Callable[[Pair], Trend]


def pairs_by_interest(block: Block) -> list[Comparison]:
    """Those of the leader, then those of a chosen baseline, and then the rest from the top down."""
    leader = block.standings[0].system
    baseline = block.design.baseline if block.design.has_baseline else None
    return sorted(
        block.pairs,
        key=lambda pair: (
            leader not in (pair.system, pair.baseline),
            baseline not in (pair.system, pair.baseline),
        ),
    )


def _by_items(values: np.ndarray | Levels, pair: Pair) -> Trend:
    kept = pair.kept_items
    if isinstance(values, Levels):
        return by_category(pair, values if kept is None else values.take(kept).sorted())
    return by_number(pair, values if kept is None else values[kept])


def _by_setting(samples: dict[str, dict[str, Sample]], pair: Pair) -> Trend:
    return by_setting(pair, samples[pair.system.name], samples[pair.baseline.name])


def _cut(block: Block, name: str) -> _Cut:
    if column := setting_column(block.panel, name):
        samples = block.panel.settings(column)
        if block.taken_as_fixed:
            samples = {
                system: {level: replace(sample, fixed=True) for level, sample in levels.items()}
                for system, levels in samples.items()
            }
        return _Cut(name, max(map(len, samples.values())), partial(_by_setting, samples))
    values = item_property(block.panel, name, None)
    return _Cut(name, len(values.names) if isinstance(values, Levels) else 3, partial(_by_items, values))


def _names(block: Block) -> list[str]:
    """What was asked for, or else the items' properties; and the settings that vary within a system."""
    design, table = block.design, block.panel.table
    names = list(design.request.depends_on)
    if not names and block.panel.cells.items is not None and not (design.over or design.folds):
        has_text = design.columns.source or design.everything.sentences(block.test_set or "")
        names = list(design.properties or (["length"] if has_text else []))
    if not design.is_study:
        taken = [*design.system, *design.seeds, *table.found(names)]
        names += [c for c in design.conditions if c not in taken and len(table.levels(c).names) > 1]
    return names


def _cuts(block: Block, texts: SetTexts | None) -> Iterator[_Cut]:
    design, cells = block.design, block.panel.cells
    if texts and len(texts.domains) == cells.item_set.count and not (design.over or design.folds):
        codes, domains = pd.factorize(np.array(texts.domains, dtype=object), sort=True)
        if 1 < len(domains) <= _MOST_DOMAINS:
            yield _Cut(DOMAIN, len(domains), partial(_by_items, Levels(codes, list(domains))))
    for name in _names(block):
        try:
            yield _cut(block, name)
        except InputError as error:
            block.why_empty["depends"] = str(error)


def _slicing(comparison: Comparison, cut: _Cut) -> Slicing | None:
    dependence = next((asked for asked in comparison.depends_on if asked.name == cut.name), None)
    if dependence is None:
        try:
            trend = cut.trend(comparison.pair)
        except MismatchError:  # the two have nothing in common in some slice
            return None
        sides = comparison.system, comparison.baseline
        dependence = Dependence(*sides, cut.name, trend, p=trend.p, p_unadjusted=trend.p)
    levels = [level for level in dependence.trend.levels if level.pair.system.sizes.items != 1]
    parts = [(level, Comparison.of(level.pair)) for level in levels]
    return Slicing(dependence, parts) if len(parts) > 1 else None


class _Family:
    """The tests of one cut on one metric. A pair that the report has no room for still counts in it."""

    def __init__(self) -> None:
        self._dependences: list[Tested] = []
        self._parts: list[Tested] = []

    def add(self, slicing: Slicing, is_corrected: bool) -> None:
        if not is_corrected:
            self._dependences.append(slicing.dependence)
        self._parts += [comparison for _, comparison in slicing.parts]

    def leave_out(self, pairs: int, levels: int) -> None:
        unseen = Tested(p=1.0, p_unadjusted=1.0)
        self._dependences += [unseen] * pairs
        self._parts += [unseen] * (pairs * levels)

    def correct(self, correction: str, alpha: float) -> None:
        correct_family(self._dependences, correction, alpha)
        correct_family(self._parts, correction, alpha)


def _slice_block(
    block: Block, cuts: Sequence[_Cut], room: int, families: dict[tuple[str, bool], _Family]
) -> Slicings:
    """As with the pairs themselves, those with a chosen baseline are one family, and all pairs another."""
    planned = block.comparisons if block.design.has_baseline else []
    others = [pair for pair in pairs_by_interest(block) if pair not in planned]
    others = others[: max(room // sum(cut.levels for cut in cuts), 1)]
    listed = planned or block.rivals_of(block.standings[0].system)
    slicings: Slicings = {comparison: [] for comparison in [*planned, *others]}
    for cut in cuts:
        for comparison in slicings:
            if slicing := _slicing(comparison, cut):
                was_asked = slicing.dependence in comparison.depends_on
                families.setdefault((cut.name, comparison in planned), _Family()).add(slicing, was_asked)
                slicings[comparison].append(slicing)
                if comparison in listed and not was_asked:
                    block.dependences.append(slicing.dependence)
        families.setdefault((cut.name, False), _Family()).leave_out(
            len(block.pairs) - len(others), cut.levels
        )
    return slicings


def slices(analysis: Analysis, texts: dict[str, SetTexts]) -> Slicings:
    """Also adds the tests of the baseline's pairs, or else the leader's, to each block's `dependences`."""
    request = analysis.design.request
    slicings: Slicings = {}
    if analysis.design.votes or analysis.design.human:  # a slice may have no human scores
        return slicings
    for blocks in block_families(analysis):
        families: dict[tuple[str, bool], _Family] = {}
        for block in blocks:
            if block.pairs and (cuts := list(_cuts(block, texts.get(block.test_set or "")))):
                slicings |= _slice_block(block, cuts, _MOST_SLICES // len(analysis.blocks), families)
        for family in families.values():
            family.correct(request.correction, request.alpha)
    return slicings
