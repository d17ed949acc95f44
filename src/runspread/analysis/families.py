"""The one owner of the families that p values are corrected over.

A family is one question. It covers one metric on all test sets and slices, whatever their column is called.
Where a baseline was chosen, the question is which systems differ from it. Any other pair is of interest only
because of its scores, so it could have been any pair, and its correction counts them all.
"""

from collections.abc import Sequence

from ..stats.correction import holm
from .comparison import Tested
from .results import Analysis, Block


def block_families(analysis: Analysis) -> list[list[Block]]:
    """The block on which a study decides to stop was looked at alone, and so stays alone."""
    families: dict[tuple[str, bool], list[Block]] = {}
    for block in analysis.blocks:
        families.setdefault((block.metric, block.decides), []).append(block)
    return list(families.values())


def _adjusted(ps: list[float | None], correction: str) -> list[float | None]:
    return holm(ps) if correction == "holm" else ps


def _correct(family: Sequence[Tested], correction: str) -> None:
    ps = [test.p_unadjusted for test in family]
    size = len(ps) - ps.count(None)
    for test, p in zip(family, _adjusted(ps, correction), strict=True):
        test.p, test.correction, test.family = p, correction, size


def correct(analysis: Analysis) -> None:
    correction = analysis.design.request.correction
    for blocks in block_families(analysis):
        pairs = [pair for block in blocks for pair in block.pairs]
        against_baseline = [pair for block in blocks for pair in block.comparisons]
        _correct(pairs, correction)
        if analysis.design.has_baseline or not pairs:
            _correct(against_baseline, correction)
        _correct([dependence for block in blocks for dependence in block.dependences], correction)
        not_worse = _adjusted([pair.p_non_inferior for pair in against_baseline], correction)
        alike = _adjusted([pair.p_equivalent for pair in against_baseline], correction)
        for pair, *ps in zip(against_baseline, not_worse, alike, strict=True):
            pair.p_non_inferior, pair.p_equivalent = ps
