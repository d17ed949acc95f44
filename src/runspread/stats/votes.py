"""Strengths from votes between pairs (Bradley and Terry 1952). A tie is half a win for each side.

Votes on one prompt, or by one voter, lean the same way. So the variance is the sandwich of Liang and Zeger
(1986) for each of those, which the one estimator then combines as it does any two axes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from .levels import combine
from .samples import Sample, Votes
from .terms import ITEMS

_MOST_STEPS = 200


class Ballots(NamedTuple):
    """Each array has an entry for each vote. Codes start at 0 and have no gaps."""

    first: np.ndarray
    second: np.ndarray
    outcomes: np.ndarray
    """For the first system: 1, 0.5 or 0."""
    prompts: np.ndarray | None = None
    voters: np.ndarray | None = None


def wins(ballots: Ballots, systems: int) -> np.ndarray:
    """How often each row's system beat each column's."""
    cells, shape = ballots.first * systems + ballots.second, (systems, systems)
    won, lost = (np.bincount(cells, own, systems**2) for own in (ballots.outcomes, 1 - ballots.outcomes))
    return won.reshape(shape) + lost.reshape(shape).T


def _groups(won: np.ndarray, connection: str) -> list[np.ndarray]:
    """The smallest first."""
    count, group = scipy.sparse.csgraph.connected_components(won > 0, connection=connection)
    return sorted((np.flatnonzero(group == code) for code in range(count)), key=len)


def strangers(won: np.ndarray) -> np.ndarray:
    """The fewest systems that never met the others, even through third ones."""
    groups = _groups(won, "weak")
    return groups[0] if len(groups) > 1 else groups[0][:0]


def one_sided(won: np.ndarray) -> tuple[np.ndarray, bool]:
    """The fewest systems that never lost to the others, or never won, and whether it is the first."""
    for group in _groups(won, "strong"):
        others = np.setdiff1d(np.arange(len(won)), group)
        never_lost, never_won = (not own[np.ix_(others, group)].any() for own in (won, won.T))
        if len(others) and (never_lost or never_won):
            return group, never_lost
    return np.array([], dtype=np.intp), False


def _fit(won: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Strengths with a mean of zero, by Newton's method, and the inverse of their information."""
    met, strengths = won + won.T, np.zeros(len(won))
    for _ in range(_MOST_STEPS):
        chances = special.expit(np.subtract.outer(strengths, strengths))
        weights = met * chances * (1 - chances)
        # Adding a constant fixes the mean, which the votes leave open.
        inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(won)) - 1 / len(won)
        step = inverse @ (won - met * chances).sum(axis=1)
        strengths += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-10:
            break
    return strengths, inverse


def _by_cluster(
    ballots: Ballots, clusters: np.ndarray, first: np.ndarray, second: np.ndarray
) -> "scipy.sparse.csr_array":
    """Clusters × systems, with the sums of the values of each vote's first and second system."""
    places = np.tile(clusters, 2), np.concatenate([ballots.first, ballots.second])
    return scipy.sparse.csr_array((np.concatenate([first, second]), places))


def _deviations(
    ballots: Ballots, clusters: np.ndarray, residuals: np.ndarray, inverse: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row for each system, whose products are the strengths' covariances; and how many clusters of equal
    size each system's votes are worth."""
    sums = _by_cluster(ballots, clusters, residuals, -residuals)
    variances, vectors = np.linalg.eigh(inverse @ (sums.T @ sums).toarray() @ inverse)
    counts = _by_cluster(ballots, clusters, np.ones(len(clusters)), np.ones(len(clusters)))
    worth = counts.sum(axis=0) ** 2 / (counts * counts).sum(axis=0)
    widening = np.sqrt(worth / np.maximum(worth - 1, 1e-9))
    return vectors * np.sqrt(np.maximum(variances, 0)) * widening[:, None], worth


def _clusterings(ballots: Ballots, voter: str) -> Iterator[tuple[frozenset[str], np.ndarray]]:
    prompts = np.arange(len(ballots.first)) if ballots.prompts is None else ballots.prompts
    yield frozenset([ITEMS]), prompts
    if ballots.voters is not None and ballots.voters.max() > 0:
        yield frozenset([voter]), ballots.voters
        yield frozenset([voter, ITEMS]), combine([prompts, ballots.voters])


def _counts(ballots: Ballots, clusters: np.ndarray | None) -> list[int | None]:
    """Of the clusters that each system has a vote in."""
    if clusters is None:
        return [None] * (max(ballots.first.max(), ballots.second.max()) + 1)
    ones = np.ones(len(clusters))
    return (_by_cluster(ballots, clusters, ones, ones) > 0).sum(axis=0).tolist()


def samples(ballots: Ballots, names: list[str], voter: str) -> list[Sample]:
    """`voter` names the axis of voters. There must be no strangers, and no one-sided systems."""
    won = wins(ballots, len(names))
    strengths, inverse = _fit(won)
    residuals = ballots.outcomes - special.expit(strengths[ballots.first] - strengths[ballots.second])
    by_axes = {
        axes: _deviations(ballots, own, residuals, inverse) for axes, own in _clusterings(ballots, voter)
    }
    prompts, voters = _counts(ballots, ballots.prompts), _counts(ballots, ballots.voters)
    found = []
    for code, name in enumerate(names):
        is_testable = all(worth[code] > 1 + 1e-9 for _, worth in by_axes.values())
        terms = [(axes, rows[code], max(worth[code] - 1, 1.0)) for axes, (rows, worth) in by_axes.items()]
        count = round(won[code].sum() + won[:, code].sum())
        votes = Votes(count, prompts[code], voters[code], terms if is_testable else [])
        found.append(Sample(name, [""], strengths[code : code + 1], fixed=True, votes=votes))
    return found
