"""Whether the system with the best mean is really ahead of the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from .comparison import Options, Pair, compare_pair, holm
from .contrasts import Sample


@dataclass(frozen=True)
class Rival:
    system: str
    behind: float
    p: float | None
    identical: bool


@dataclass(frozen=True)
class Lead:
    system: str
    rivals: list[Rival]
    """From the second best down."""
    pairs: int
    """How many tests the p values are corrected for."""


def lead(samples: Sequence[Sample], options: Options) -> Lead:
    """The leader is chosen after the scores are seen, so any pair of systems could have been the one that is
    tested. Holm's correction therefore runs over all pairs, with a p of 1 for those without the leader."""
    sign = 1 if options.higher_is_better else -1
    best, *others = sorted(samples, key=lambda sample: -sign * sample.scores.mean())
    results = [compare_pair(Pair(best, other, options)) for other in others]
    pairs = len(samples) * len(others) // 2
    ps = holm([*(result["p"] for result in results), *[1.0] * (pairs - len(results))])
    rivals = [
        Rival(other.name, sign * result["difference"], p, result["identical"])
        for other, result, p in zip(others, results, ps, strict=False)
    ]
    return Lead(best.name, rivals, pairs)
