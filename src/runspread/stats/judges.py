"""A judge's scores, corrected by people's on a random part of the items (Angelopoulos et al. 2023, PPI++).

The judge's score, times a slope, predicts the human one. The labelled items show the prediction's error. Each
of those errors stands for the unlabelled items too, which gives pseudo-values whose mean is the corrected
score and whose spread is its own. So runs, documents and tasks need nothing more.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from .samples import Judged, Sample
from .terms import ITEMS, Term

LABELS = "\x00labels"
"""The name of the axis of human scores."""
_FEW_VALUES = 7  # as on a rating scale
_FEWEST_PAIRED = 10  # items, for a slope on the differences between systems
_BY_CHANCE = 1e-4  # how often a random part may be refused


def _centred(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values - np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def slope(judge: np.ndarray, human: np.ndarray, systems: np.ndarray, items: np.ndarray) -> float:
    """Of the human score on the judge's, between systems on one item. Any slope gives a valid correction,
    and this one the least variance of the differences."""
    is_paired = _centred(systems.astype(float), items) != 0
    columns = [_centred(values, systems) for values in (judge, human)]
    if len(np.unique(items[is_paired])) >= _FEWEST_PAIRED:
        columns = [_centred(values, items) for values in columns]
    spread = float(columns[0] @ columns[0])
    return float(columns[0] @ columns[1]) / spread if spread > 1e-12 * float(judge @ judge) else 0.0


def _units(sample: Sample) -> np.ndarray:
    documents = sample.item_set.documents
    return np.arange(sample.item_set.count) if documents is None else documents


def _groups(sample: Sample) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """Each run's judged items in each task, and those among them that have a human score."""
    assert sample.judged is not None
    tasks = sample.item_set.tasks
    parts = [True] if tasks is None else [tasks == task for task in range(tasks.max() + 1)]
    judged, labelled = ~np.isnan(sample.judged.judge), ~np.isnan(sample.judged.human)
    return [
        (run, judged[run] & part, labelled[run] & part)
        for run in range(len(sample.runs))
        for part in parts
        if (judged[run] & part).any()
    ]


def fewest_labelled(sample: Sample) -> int:
    """The items, or documents, with a human score in the run and task that has the fewest. A group that
    people scored in full needs no more."""
    units = _units(sample)
    counts = [
        len(np.unique(units[labelled]))
        for _, judged, labelled in _groups(sample)
        if (judged > labelled).any()
    ]
    return min(counts, default=sample.item_set.count)


def _widening(labelled: int, in_all: int) -> float:
    """Errors look too small where their mean and the slope were fitted to them."""
    return 1 + (1 - labelled / in_all) * 3 / max(labelled - 3, 1)


def corrected(sample: Sample, by: float) -> Sample:
    """`by` is the slope."""
    assert sample.judged is not None
    values, units = by * sample.judged.judge, _units(sample)
    for run, judged, labelled in _groups(sample):
        errors = sample.judged.human[run, labelled] - values[run, labelled]
        if not len(errors):  # as in a part of the items, where the run's other errors must stand in
            values[run, judged] += np.nanmean(sample.judged.human - by * sample.judged.judge)
            continue
        widening = max(
            _widening(int(labelled.sum()), int(judged.sum())),
            _widening(len(np.unique(units[labelled])), len(np.unique(units[judged]))),
        )
        values[run, judged] += errors.mean()
        values[run, labelled] += (errors - errors.mean()) * judged.sum() / labelled.sum() * widening**0.5
    item_set = replace(sample.item_set, top=None, values=None)
    return replace(sample, item_set=item_set, judged=sample.judged._replace(slope=by)).with_items(values)


def with_labels(sample: Sample, terms: list[Term]) -> list[Term]:
    """The variance over items rests on the labelled ones. And where people give few different scores, the
    judge may by chance be right on all of those, so one more error of one step is allowed for."""
    assert sample.judged is not None
    labelled = sample.judged.labelled
    if labelled.all():
        return terms
    df = max(len(np.unique(_units(sample)[labelled])) - 2.0, 1.0)
    terms = [replace(term, df=min(term.df, df)) if term.axes == {ITEMS} else term for term in terms]
    scores = np.unique(sample.judged.human[~np.isnan(sample.judged.human)])
    if len(scores) > _FEW_VALUES:
        return terms
    step = float(np.diff(scores).min()) if len(scores) > 1 else max(float(np.abs(scores).max(initial=0)), 1.0)
    unseen = step / max(labelled.sum(), 1) * np.sqrt(1 - labelled.mean())
    return [*terms, Term(frozenset([LABELS]), hash(sample.name), False, np.array([unseen]), df)]


def as_predicted(sample: Sample) -> Sample:
    """With the judge's part of the corrected scores alone, as if every label cost nothing."""
    assert sample.judged is not None
    return replace(sample, judged=None).with_items(sample.judged.slope * sample.judged.judge)


def by_the_judge(sample: Sample) -> Sample:
    assert sample.judged is not None
    return replace(sample, judged=None).with_items(sample.judged.judge)


class Skew(NamedTuple):
    """A way in which the labelled items are unlike the rest."""

    system: str
    of_disagreement: bool
    """Whether it is in how far the systems differ, and not in a system's scores."""


def _differs(values: np.ndarray, labelled: np.ndarray, units: np.ndarray, level: float) -> bool:
    """A test of ranks, with documents as clusters."""
    known = ~np.isnan(values)
    values, labelled, units = values[known], labelled[known], units[known]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    products = (labelled - labelled.mean()) * (ranks - ranks.mean())
    sums = np.bincount(np.unique(units, return_inverse=True)[1], products)
    # The few labelled items may happen to be alike, so their spread is at least that of a random part.
    variance = max(float(sums.var() * len(sums)), float(labelled.var() * ranks.var() * len(ranks)))
    df = max(min(len(np.unique(units[labelled])), len(np.unique(units[~labelled]))) - 1, 1)
    return bool(variance and 2 * special.stdtr(df, -abs(products.sum()) / variance**0.5) < level)


def skew_of_labelled(samples: Sequence[Sample]) -> Skew | None:
    """Only the judge's scores can show it, since the other items have no human one."""
    judged: list[Judged] = [sample.judged for sample in samples if sample.judged]
    means = np.ma.masked_invalid([own.item_means for own in judged])
    leads, level = means - means.mean(axis=0), _BY_CHANCE / 3 / len(samples)
    for sample, own, scores, lead in zip(samples, judged, means, leads, strict=True):
        for values, of_disagreement in ((scores, False), (lead, True), (np.abs(lead), True)):
            if _differs(values.filled(np.nan).round(9), own.labelled, _units(sample), level):
                return Skew(sample.name, of_disagreement)
    return None
