"""Runs that are no ordinary draws: copies of another run, and runs that collapsed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from .samples import Sample

_FEW_VALUES = 7  # as on a rating scale
_MOST_ITEMS = 100_000
_MANY_DISAGREEMENTS = 10  # between two runs, on the items


def _is_fine_grained(score: float) -> bool:
    """Whether it is neither rounded nor a share of some items, so that no other run hits it by chance."""
    share = float(Fraction(score).limit_denominator(_MOST_ITEMS))
    return (
        round(score, 8) != score
        and float(np.float32(score)) != score
        and not math.isclose(share, score, rel_tol=1e-14)
    )


def _ties_are_copies(scores: np.ndarray, repeats: list[int], counts: list[int], conditions: int) -> bool:
    """Single scores tie by chance, above all at the ends of their scale. Not so if all of them do alike."""
    if np.isin(scores[repeats], (0, 1, 100)).any():
        return False
    all_alike = len(set(counts)) == 1 and (len(counts) == conditions or len(counts) > 2)
    return all_alike or all(map(_is_fine_grained, scores[repeats].tolist()))


def repeated_runs(sample: Sample) -> list[int]:
    """The runs whose scores are all those of another run in the same condition."""
    if sample.fixed or sample.folds:
        return []
    alike: dict[tuple[str, int], list[int]] = {}
    for run in sorted(range(len(sample.runs)), key=sample.runs.__getitem__):
        alike.setdefault((sample.conditions[run], sample.fingerprints[run]), []).append(run)
    repeats, counts = (
        sorted(run for runs in alike.values() for run in runs[1:]),
        list(map(len, alike.values())),
    )
    if (
        repeats
        and sample.items is None
        and not _ties_are_copies(sample.scores, repeats, counts, sample.condition_count)
    ):
        return []
    return repeats


def _may_agree_by_chance(sample: Sample, others: Sequence[Sample]) -> bool:
    """With scores such as right or wrong they may, unless some runs show that many answers vary. Runs with
    one score throughout, as when everything is right, always may."""
    if sample.items is None or (values := len(np.unique(sample.items))) > _FEW_VALUES:
        return False
    tables = (other.items for other in others if other.items is not None)
    return values == 1 or all(
        (np.abs(table - run) > 0).sum(axis=1).max() < _MANY_DISAGREEMENTS for table in tables for run in table
    )


def without_copies(sample: Sample, others: Sequence[Sample]) -> Sample:
    """`others` are all systems on the same items, this one included."""
    copies = repeated_runs(sample)
    if not copies or _may_agree_by_chance(sample, others):
        return sample
    kept = [run for run in range(len(sample.runs)) if run not in copies]
    return replace(sample.take(kept), losses=replace(sample.losses, copies=len(copies)))


def without_collapsed(sample: Sample, worst: float, sign: int) -> Sample:
    kept = np.flatnonzero((sign * sample.scores >= sign * worst) | sample.fixed)
    losses = replace(sample.losses, collapsed=len(sample.runs) - len(kept), all_collapsed=not len(kept))
    return replace(sample.take(kept) if len(kept) else sample, losses=losses)


def far_below(sample: Sample, sign: int) -> list[int]:
    """The runs beyond a gap of ten times the sd of those above it, and a twentieth of their score."""
    if sample.fixed or sample.folds:
        return []
    scores = sign * sample.scores
    typical = abs(float(np.median(scores)))
    if sample.condition_count > 1:
        condition = sample.cells([axis for axis in sample.axes if not axis.is_seed])
        best = np.full(sample.condition_count, -np.inf)
        np.maximum.at(best, condition, scores)
        scores = scores - best[condition]
    order = np.argsort(-scores)
    gaps = -np.diff(scores[order])
    above = int(np.argmax(gaps)) + 1 if len(gaps) else 0
    if above < sample.condition_count + 1:
        return []
    sds, share = (10, 1 / 20) if above > 2 else (20, 1 / 5)  # two runs are often close by chance
    wide = gaps[above - 1] > max(sds * scores[order[:above]].std(ddof=1), share * typical)
    return sorted(order[above:].tolist()) if wide else []
