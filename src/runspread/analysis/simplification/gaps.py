"""The sentences that cause the gap in SARI between two levels of a factor."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from ... import metrics
from ...text.lines import count
from .marking import Marked, mark
from .samples import Example
from .systems import MeasuredOutput, System

_SHOWN = 5  # sentences
_MOST_PAIRS = 6  # for each factor
_MOST_GAPS = 30


class Cause(NamedTuple):
    line: int
    points: float
    source: Marked
    sides: tuple[Example, Example]


class Gap(NamedTuple):
    ahead: str
    behind: str
    points: float
    note: str
    causes: list[Cause]


def contributions(ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """How far the gap shrinks when one side takes the other's counts for a sentence, averaged both ways.

    Corpus SARI is not a mean over sentences, so the difference of sentence scores would misjudge long ones.
    """
    sari, difference = metrics.parse("sari").from_stats, ahead - behind
    high, low = ahead.sum(axis=0), behind.sum(axis=0)
    return (sari(high) - sari(high - difference) + sari(low + difference) - sari(low)) / 2


def _mean_stats(side: System) -> np.ndarray:
    stats = [run.measured.sari_stats for run in side.runs if run.measured.sari_stats is not None]
    return sum(stats, np.zeros(stats[0].shape)) / len(stats)


def _side(side: System, line: int, source: str) -> Example:
    """The output whose score is nearest the side's mean."""
    scores = np.array([run.measured.segments["sari"][line] for run in side.runs])
    run = side.runs[int(np.abs(scores - scores.mean()).argmin())]
    spread = f" ({scores.min():.1f} to {scores.max():.1f} over {len(scores)} runs)" if len(scores) > 1 else ""
    return Example(f"SARI {scores.mean():.1f}{spread}", mark(source, run.lines[line]))


def _gap(one: System, other: System, sources: list[str]) -> Gap:
    ahead, behind = sorted((one, other), key=lambda side: -side.sari)
    points = contributions(_mean_stats(ahead), _mean_stats(behind)).round(9)
    order = np.argsort(-points, kind="stable")[: min(_SHOWN, int((points > 0).sum()))]
    causes = [
        Cause(
            line + 1,
            float(points[line]),
            mark(sources[line], sources[line]),
            (_side(ahead, line, sources[line]), _side(behind, line, sources[line])),
        )
        for line in order.tolist()
    ]
    gains, losses = points[points > 0], -points[points < 0]
    note = (
        f"{ahead.name} gains about {gains.sum():.2f} points on {count(len(gains), 'sentence')} "
        f"and loses {losses.sum():.2f} on {len(losses)}."
    )
    return Gap(ahead.name, behind.name, ahead.sari - behind.sari, note, causes)


def _pairs(sides: list[System]) -> list[tuple[System, System]]:
    """Every pair of a few sides. Of many, the best against its nearest rivals and against the worst."""
    ranked = sorted(sides, key=lambda side: -side.sari)
    if len(ranked) * (len(ranked) - 1) <= 2 * _MOST_PAIRS:
        return list(combinations(ranked, 2))
    return [(ranked[0], other) for other in (*ranked[1:-1][: _MOST_PAIRS - 1], ranked[-1])]


def _level_pairs(systems: list[System], factor: str) -> Iterator[tuple[System, System]]:
    levels: dict[str, list[MeasuredOutput]] = {}
    owners: dict[str, set[str]] = {}
    for system in systems:
        for run in system.runs:
            if factor in run.levels:
                name = f"{factor} {run.levels[factor]}"
                levels.setdefault(name, []).append(run)
                owners.setdefault(name, set()).add(system.name)
    names = [name for own in owners.values() for name in own]
    if len(set(names)) == len(names) == len(levels):
        return  # the factor is the system under another name
    for pair in _pairs([System(name, runs) for name, runs in levels.items()]):
        # Where some systems have both levels, the others would add their own difference to the gap.
        both = owners[pair[0].name] & owners[pair[1].name]
        kept = {id(run) for system in systems if system.name in both or not both for run in system.runs}
        one, other = (System(side.name, [run for run in side.runs if id(run) in kept]) for side in pair)
        yield one, other


def gaps(systems: list[System], factors: list[str], sources: list[str]) -> list[Gap]:
    pairs = (pair for factor in factors for pair in _level_pairs(systems, factor))
    return [_gap(one, other, sources) for one, other in islice(pairs, _MOST_GAPS)]
