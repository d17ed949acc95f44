"""Every system against every other, and each one's place among them."""

from itertools import combinations

import numpy as np

from ..design.likeness import no_common_items
from ..stats.alignment import MismatchError
from ..stats.pairs import Interval, Pair, samples_items
from ..stats.samples import Pairing, Sample
from ..stats.standing import mean_and_interval, own_estimate
from .comparison import Comparison
from .results import Block, Standing


def _on_common_levels(samples: list[Sample]) -> list[Sample]:
    for position, axis in enumerate(samples[0].axes):
        levels = [
            set(sample.axes[position].levels) for sample in samples if len(sample.axes[position].levels) > 1
        ]
        common = set.intersection(*levels) if levels and axis.pairing is Pairing.ALWAYS else set()
        if common and any(own != common for own in levels):
            kept = [
                [run for run, label in enumerate(s.axes[position].labels) if label in common] for s in samples
            ]
            samples = [
                sample.take(runs) if runs else sample for sample, runs in zip(samples, kept, strict=True)
            ]
    return samples


def keep_those_with_common_items(block: Block) -> None:
    """Where no item has every system's score, as when a benchmark's questions were replaced, the ranking is
    of those who have one system's items. That system is chosen to keep the most scores."""
    if not any(sample.gaps for sample in block.samples.values()):
        return
    names, scored = list(block.samples), np.array([sample.scored for sample in block.samples.values()])
    if scored.all(axis=0).any():
        return
    groups = np.array([scored[:, items].all(axis=1) for items in scored])
    baseline = block.design.baseline
    kept_scores = [
        int(group.sum() * items.sum()) if baseline not in names or group[names.index(baseline)] else 0
        for group, items in zip(groups, scored, strict=True)
    ]
    usable = [place for place, group in enumerate(groups) if group.sum() > 1 and kept_scores[place]]
    if usable:
        group = groups[max(usable, key=kept_scores.__getitem__)]
        block.on_other_items = [name for name, is_kept in zip(names, group, strict=True) if not is_kept]
        block.samples = {name: block.samples[name] for name in names if name not in block.on_other_items}


def _on_common_ground(block: Block) -> dict[str, Sample]:
    """Means are set beside each other, so all must be of the same items and shared levels."""
    samples = _on_common_levels(list(block.samples.values()))
    if any(sample.gaps for sample in samples):
        scored = np.array([sample.scored for sample in samples])
        common = np.logical_and.reduce(scored)
        if not common.any():
            raise no_common_items(block.panel.scores.table)
        block.items_not_ranked = int(scored.any(axis=0).sum() - common.sum())
        samples = [sample.on(common) for sample in samples]
    return {sample.name: sample for sample in samples}


def add_pairs(block: Block) -> None:
    """A pair with the baseline is the one that the block has already."""
    new_items = samples_items(next(iter(block.samples.values())), block.question.new_items)
    samples = _on_common_ground(block)
    means = {name: own_estimate(sample, new_items).value for name, sample in samples.items()}
    best_first = sorted(means, key=lambda name: -block.question.sign * means[name])
    block.ranked = {name: samples[name] for name in best_first}
    known = {frozenset([pair.system, pair.baseline]): pair for pair in block.comparisons}
    baseline = block.design.baseline if block.comparisons or block.faults else None
    for ours, theirs in combinations(best_first, 2):
        if baseline in (ours, theirs):
            block.pairs += filter(None, [known.get(frozenset([ours, theirs]))])
            continue
        try:
            block.pairs.append(
                Comparison.of(Pair(block.samples[ours], block.samples[theirs], block.question))
            )
        except MismatchError as error:
            block.faults.append(error)


def _could_be_best(block: Block) -> set[str]:
    """A set that holds the best system: each is tested against its rivals one-sidedly, by Šidák's rule (Gupta
    1965)."""
    if block.clear_winner:
        return {block.clear_winner}
    level = 1 - (1 - block.question.alpha) ** (1 / max(len(block.ranked) - 1, 1))
    behind = {
        pair.other_than(pair.ahead)
        for pair in block.pairs
        if pair.p_unadjusted is not None and pair.p_unadjusted / 2 < level
    }
    leader = next(iter(block.ranked))
    contenders = set(block.ranked) - behind | {leader}
    if len(contenders) == 1:  # without a clear win, the rivals that the leader does not beat stay
        contenders |= {pair.other_than(leader) for pair in block.rivals_of(leader) if not pair.is_real}
    return contenders


def picked_interval(sample: Sample, new_items: bool, block: Block) -> Interval:
    """The leader is where it is partly by luck. So its interval's worse end allows for all systems."""
    alpha, usual = block.question.alpha, mean_and_interval(sample, new_items, block.question.alpha)[1]
    if len(block.ranked) < 2 or sample.name != next(iter(block.ranked)):
        return usual
    wide = mean_and_interval(sample, new_items, alpha / len(block.ranked))[1]
    return [wide[0], usual[1]] if block.question.sign > 0 else [usual[0], wide[1]]


def add_standings(block: Block) -> None:
    """After the correction."""
    names = list(block.ranked)
    tested: dict[str, set[str]] = {name: {name} for name in names}
    beaten: dict[str, set[str]] = {name: set() for name in names}
    for pair in block.pairs:
        if pair.p is not None:
            tested[pair.system].add(pair.baseline)
            tested[pair.baseline].add(pair.system)
        if (winner := pair.winner) is not None:
            beaten[winner].add(pair.other_than(winner))
    contenders = _could_be_best(block)
    for name, sample in block.ranked.items():
        beats = [other for other in names if other in beaten[name]]
        beaten_by = [other for other in names if name in beaten[other]]
        new_items = samples_items(sample, block.question.new_items)
        block.standings.append(
            Standing(
                sample,
                own_estimate(sample, new_items).value,
                picked_interval(sample, new_items, block),
                rank=[1 + len(beaten_by), len(names) - len(beats)],
                beats=beats,
                beaten_by=beaten_by,
                untested=[other for other in names if other not in tested[name]],
                like_best=names[0] not in beaten_by,
                could_be_best=name in contenders and (name == names[0] or not beaten_by),
            )
        )
