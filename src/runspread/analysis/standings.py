"""Every system against every other. The leader is chosen after the scores are seen, so any pair could have
been the one of interest, and the correction counts them all."""

from itertools import combinations

from ..errors import InputError, quietly, warn
from ..stats.comparison import compare_pair
from ..stats.pairs import Pair, samples_items
from ..stats.results import Tested
from ..stats.standing import mean_and_interval
from .core import correct
from .design import Design
from .results import Analysis, Block, Duel, Lead, Standing
from .scope import obstacle, scope

Match = tuple[Pair, Tested]


def _matches(block: Block, names: list[str]) -> list[Match]:
    found = []
    for ours, theirs in combinations(names, 2):
        try:
            pair = Pair(block.samples[ours], block.samples[theirs], block.options)
        except InputError as error:
            warn(str(error))
        else:
            found.append((pair, Tested(system=ours, baseline=theirs, ci=[None, None], p=pair.p)))
    return found


def _duel(pair: Pair, result: Tested) -> Duel:
    alpha, difference = pair.options.alpha, 0.0 if pair.identical else pair.found.value
    real = result.p is not None and result.p < alpha
    ahead = result.system if pair.options.sign * difference > 0 else result.baseline
    widened = not real and result.p_unadjusted is not None and result.p_unadjusted < alpha
    return Duel(
        result.system,
        result.baseline,
        difference,
        pair.interval(alpha / result.comparisons if widened else alpha),
        widened,
        result.p,
        result.comparisons,
        pair.identical,
        ahead if real else None,
        obstacle(pair),
    )


def _standings(design: Design, block: Block, names: list[str]) -> list[Standing]:
    options, wins, tested = block.options, set(), set()
    for duel in block.duels:
        both = (duel.system, duel.rival)
        if duel.p is not None:
            tested |= {both, both[::-1]}
        if duel.winner is not None:
            wins.add(both if duel.winner == duel.system else both[::-1])
    new_items = block.samples[names[0]].folds or samples_items(block.samples[names[0]], options)
    said, found = scope(design, block, list(block.samples.values()), new_items), []
    for name in names:
        sample = block.samples[name]
        beats = [other for other in names if (name, other) in wins]
        beaten_by = [other for other in names if (other, name) in wins]
        found.append(
            Standing(
                name,
                *mean_and_interval(sample, new_items, options.alpha),
                len(sample.runs),
                *sample.counts(),
                sample.fixed,
                sample.collapsed,
                rank=[1 + len(beaten_by), len(names) - len(beats)],
                beats=beats,
                beaten_by=beaten_by,
                untested=[other for other in names if other != name and (name, other) not in tested],
                like_best=names[0] not in beaten_by,
                scope=said,
            )
        )
    return found


def _lead(best: str, matches: list[Match]) -> Lead:
    rivals = []
    for pair, result in matches:
        if result.system == best:
            rivals.append(rival := compare_pair(pair))
            rival.p, rival.p_unadjusted, rival.comparisons = result.p, result.p_unadjusted, result.comparisons
            rival.verdict = obstacle(pair)
    return Lead(best, rivals)


def _best_first(block: Block) -> list[str]:
    new_items = block.options.new_items
    means = {name: mean_and_interval(s, new_items and s.fixed, 0.5)[0] for name, s in block.samples.items()}
    return sorted(means, key=lambda name: -block.options.sign * means[name])


def add_standings(analysis: Analysis) -> None:
    for family in analysis.families():
        orders = list(map(_best_first, family))
        matches = [_matches(block, names) for block, names in zip(family, orders, strict=True)]
        correct([result for own in matches for _, result in own], "holm")
        for block, names, own in zip(family, orders, matches, strict=True):
            block.duels = [_duel(*match) for match in own]
            block.standings = _standings(analysis.design, block, names)
            with quietly():
                block.lead = _lead(names[0], own)
