"""The one owner of the families that p values are corrected over.

A family is one question. It covers one metric on all test sets and slices, whatever their column is called.

- Which systems differ from the baseline, where one was chosen?
- Is the leader a clear winner? That is one claim for each test set, however many rivals there are.
- What does each factor do?
- Any other pair is of interest only because of its scores. It could have been any pair, so all count.
"""

from collections import Counter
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


def correct_family(family: Sequence[Tested], correction: str, alpha: float) -> None:
    ps = _adjusted([test.p_unadjusted for test in family], correction)
    tested = [p for p in ps if p is not None]
    still_open = max(sum(p >= alpha for p in tested), 1) if correction == "holm" else 1
    for test, p in zip(family, ps, strict=True):
        test.p, test.correction, test.family, test.still_open = p, correction, len(tested), still_open


def _winners_p(block: Block) -> float | None:
    """The leader beats all others if it beats each, so its largest p is that of the whole claim (Hung and
    Fithian 2019)."""
    leader, *rivals = block.ranked
    pairs = block.rivals_of(leader)
    ps = [pair.p_unadjusted for pair in pairs if pair.p_unadjusted is not None]
    if not rivals or len(ps) < len(rivals):
        return None
    return max(ps) if all(pair.ahead == leader for pair in pairs) else 1.0


def _name_winners(blocks: list[Block], correction: str, alpha: float) -> None:
    """A clear winner's pairs are that one claim, so that none of them can seem to contradict it."""
    claims = [Tested(p=p, p_unadjusted=p) for p in map(_winners_p, blocks)]
    correct_family(claims, correction, alpha)
    for block, claim in zip(blocks, claims, strict=True):
        block.winner_p = claim.p
        if claim.p is None or claim.p >= alpha:
            continue
        block.clear_winner = next(iter(block.ranked))
        for pair in block.rivals_of(block.clear_winner):
            if not pair.is_real and not (pair in block.comparisons and block.stops_on_baseline):
                pair.p, pair.correction, pair.family, pair.still_open = claim.p, "winner", claim.family, 1


def correct(analysis: Analysis) -> None:
    correction, alpha = analysis.design.request.correction, analysis.design.request.alpha
    for blocks in block_families(analysis):
        pairs = [pair for block in blocks for pair in block.pairs]
        against_baseline = [pair for block in blocks for pair in block.comparisons]
        correct_family(pairs, correction, alpha)
        if analysis.design.has_baseline or not pairs:
            correct_family(against_baseline, correction, alpha)
        if pairs:
            _name_winners(blocks, correction, alpha)
        correct_family(
            [dependence for block in blocks for dependence in block.dependences], correction, alpha
        )
        not_worse = _adjusted([pair.p_non_inferior for pair in against_baseline], correction)
        alike = _adjusted([pair.p_equivalent for pair in against_baseline], correction)
        for pair, *ps in zip(against_baseline, not_worse, alike, strict=True):
            pair.p_non_inferior, pair.p_equivalent = ps


def correct_effects(analysis: Analysis) -> None:
    """Each factor gets an equal share of the error rate, however many levels it has."""
    alpha = analysis.design.request.alpha
    for blocks in block_families(analysis) if analysis.design.request.correction == "holm" else ():
        effects = [effect for block in blocks for effect in block.effects if effect.p_unadjusted is not None]
        tests = Counter(effect.factor for effect in effects)
        ps = holm(
            [effect.p_unadjusted for effect in effects], [1 / tests[effect.factor] for effect in effects]
        )
        undecided = sum(
            1 / tests[e.factor] for e, p in zip(effects, ps, strict=True) if p is None or p >= alpha
        )
        for effect, p in zip(effects, ps, strict=True):
            effect.p, effect.correction, effect.family = p, "holm", len(tests) * tests[effect.factor]
            effect.still_open = max(undecided * tests[effect.factor], 1)
