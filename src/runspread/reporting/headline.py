"""The first screen's sentences: which system is best, which cannot be told from it, whether that holds
everywhere, and what moves the score."""

from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..design.design import Design
from ..text.lines import count
from .answer import decisions, what_moves_it
from .grids import digits, interval, leaders, mean_and_sd, number
from .names import block_name, listed, metric_name, place_name, title_of
from .numbers import decimals, show_p
from .words.lacks import block_lacks, obstacle
from .words.survival import survival_sentence
from .words.winner import contenders

Names = dict[str, str]


class Line(NamedTuple):
    question: str
    answer: str
    more: str = ""
    link: str = ""
    """The section that has the evidence."""
    pair: tuple[str, str] | None = None


def _end(block: Block) -> str:
    return "highest" if block.higher_is_better is None else "best"


def _alone(block: Block, names: Names) -> Line:
    ((name, found),) = block.systems.items()
    answer = f"{'The system' if name == 'all' else names[name]} scores {mean_and_sd(block, name)}."
    if found.n == 1:
        more = "That is one run, so its spread is unknown."
    else:
        more = f"Its {found.n} runs go from {interval([found.min, found.max], digits(block))}."
    if block.design.averaged_over and block.cells:
        single = [float(score) for cell in block.cells for score in cell.sample.scores]
        more += (
            f" A run is an average over {listed(block.design.averaged_over)}. The {len(single):,} "
            "single results go "
            f"from {interval([min(single), max(single)], digits(block))}."
        )
    return Line("What is the score?", answer, more)


def _best(block: Block, duels: list[Comparison], names: Names) -> Line:
    best, end = block.standings[0], _end(block)
    name, score = names[best.system], mean_and_sd(block, best.system)
    runs = block.systems[best.system].n
    more = f"It scores {score}" if title_of(block) == "score" else f"{block_name(block)}: {score}"
    more += f" (mean ± sd of {runs} runs)." if runs > 1 else "."
    if len(best.beats) == len(block.standings) - 1:
        return Line(
            f"Which is {end}?",
            f"{name} is {end}.",
            f"{more} It is the clear winner." if end == "best" else more,
        )
    what = f"the {end} {'mean' if runs > 1 else 'score'}"
    if len(level := leaders(block)) > 1:
        return Line(f"Which is {end}?", f"{listed([names[one] for one in level], 3)} share {what}.", more)
    doubt = "no clear win" if any(duel.p is not None for duel in duels) else "that is untested"
    return Line(f"Which is {end}?", f"{name} has {what}, but {doubt}.", more)


def _gap(duel: Comparison) -> str:
    size = abs(duel.difference)
    return f"{number(size, decimals(size))} (p = {show_p(duel.p)})".replace("= <", "< ")


def _verb(block: Block) -> str:
    return "beats" if _end(block) == "best" else "differs from"


def _ties(block: Block, duels: list[Comparison], tied: list[Comparison], names: Names) -> list[str]:
    best = block.standings[0]
    who = names[best.system] if len(leaders(block)) > 1 else "It"
    parts = [
        f"{who} cannot be told from {listed([names[duel.other_than(best.system)] for duel in tied], 5)}."
    ]
    if twins := [names[duel.other_than(best.system)] for duel in tied if duel.identical]:
        parts.append(f"It ties with {listed(twins, 3)}, score for score.")
    elif len(tied) == 1:
        parts.append(f"The gap, {_gap(tied[0])}, could be luck. That does not make them equal.")
    if best.beats:
        rest = names[best.beats[0]] if len(best.beats) == 1 else f"{len(best.beats)} others"
        parts.append(f"It {_verb(block)} {rest} by more than luck.")
        if duels.index(tied[-1]) >= len(tied):
            parts.append("A small gap can be real where it is steady.")
    return parts


def _wins(block: Block, duels: list[Comparison], names: Names) -> list[str]:
    best = block.standings[0]
    if not best.beats:
        return ["No verdict."]
    whom = (
        listed([names[name] for name in best.beats])
        if len(best.beats) < 3
        else f"{'' if best.untested else 'all '}{len(best.beats)} others"
    )
    nearest = next(duel for duel in duels if duel.winner == best.system)
    return [
        f"{'In part' if best.untested else 'Yes'}: it {_verb(block)} {whom}.",
        f"The gap to {names[nearest.other_than(best.system)]} is {_gap(nearest)}.",
    ]


def _rivals(block: Block, duels: list[Comparison], names: Names) -> Line:
    best, question = block.standings[0], "Is that more than luck?"
    tied = [duel for duel in duels if duel.p is not None and duel.winner is None]
    untested = [names[name] for name in best.untested]
    answer, *parts = _ties(block, duels, tied, names) if tied else _wins(block, duels, names)
    if tied and len(block.standings) > 2 and len(could := contenders(block)) <= len(tied):
        parts.append(f"Only {listed([names[name] for name in could], 5, 'or')} could be the {_end(block)}.")
    if untested:
        why = next(
            (obstacle(duel.pair) for duel in duels if duel.p is None), "they share nothing to be compared on"
        )
        parts.append(f"Untested against {listed(untested, 3)}: {why}.")
    if best.beaten_by:  # on the items or runs that the two share
        parts.append(f"On what both have, it loses to {listed([names[name] for name in best.beaten_by], 3)}.")
    pair = next(((best.system, duel.other_than(best.system)) for duel in tied or duels), None)
    return Line(question, answer, " ".join(parts), "versus" if pair else "", pair)


def _where(blocks: list[Block], among: list[Block]) -> str:
    """Without the metric or the test set that all share."""
    places: dict[str, list[str]] = {}
    for block in blocks:
        places.setdefault(place_name(block), []).append(metric_name(block))
    if len({place_name(block) for block in among}) == 1:
        return listed(list(map(metric_name, blocks)), 3)
    one_metric = len({block.metric for block in among}) == 1
    return listed(
        [place if one_metric else f"{place} ({listed(own, 3)})" for place, own in places.items()], 3
    )


def _fates(
    system: str, others: list[Block], names: Names
) -> tuple[dict[str, list[Block]], dict[str, list[Block]]]:
    """The blocks by how the system fares there, and those that it loses by who wins."""
    found: dict[str, list[Block]] = {
        state: [] for state in ("first", "level", "beaten", "untested", "absent")
    }
    winners: dict[str, list[Block]] = {}
    for other in others:
        own = next((standing for standing in other.standings if standing.system == system), None)
        if own is None:
            found["absent"].append(other)
        elif own.beaten_by:
            found["beaten"].append(other)
            winners.setdefault(names[own.beaten_by[0]], []).append(other)
        elif system in leaders(other):
            found["first"].append(other)
        else:
            found["untested" if other.standings[0].system in own.untested else "level"].append(other)
    return found, winners


def _elsewhere(block: Block, blocks: list[Block], names: Names) -> Line | None:
    """Counts what each block says on its own. It is no further test."""
    among = [other for other in blocks if not other.descriptive and len(other.standings) > 1]
    if block not in among or len(among) < 2:
        return None
    found, winners = _fates(block.standings[0].system, [one for one in among if one is not block], names)
    where = {state: _where(own, among) for state, own in found.items()}
    losses = [f"to {name} on {_where(own, among)}" for name, own in winners.items()]
    if len(losses) > 2:
        losses[2:] = ["and to others"]
    sentences = {
        "beaten": f"It loses by more than luck {'; '.join(losses)}.",
        "level": f"On {where['level']} it is behind, by no more than luck.",
        "untested": f"On {where['untested']} it is behind, untested.",
        "absent": f"It has no score on {where['absent']}.",
        "first": f"It also comes first on {where['first']}.",
    }
    firsts = f"it comes first in {len(found['first']) + 1} of {len(among)}"
    if len(found["first"]) + 1 == len(among):
        answer = f"It comes first in {'both' if len(among) == 2 else f'all {len(among)}'}."
    else:
        answer = f"No: {firsts}." if found["beaten"] else f"{firsts.capitalize()}."
    kinds = {"test set": {place_name(b) for b in among}, "metric": {b.metric for b in among}}
    what = " and ".join(kind for kind, own in kinds.items() if len(own) > 1) or "scorer"
    more = " ".join([text for state, text in sentences.items() if found[state]][:2])
    return Line(f"Does it hold on every {what}?", answer, more, "overview")


def _luck(block: Block) -> str:
    """The share of the arbitrary factors, unless one of them has been named as the largest."""
    own = [entry for entry in block.ranking if entry.kind == "arbitrary" and entry.share is not None]
    if not own or own[0] is block.ranking[0]:
        return ""
    share = sum(entry.share or 0 for entry in own)
    size = "under 1%" if share < 0.005 else f"{share:.0%}"
    return f"Luck ({listed([entry.factor for entry in own], 3)}) has {size}."


def _fragile(block: Block, design: Design, names: Names) -> str:
    """The lead, for or against a level of the best system, that depends most on another factor."""
    levels = design.levels_of(block.standings[0].system)
    for survival in block.survivals:
        ours = levels.get(survival.factor) in survival.levels or survival.factor not in levels
        if ours and not survival.holds and not survival.over_test_sets:
            return survival_sentence(survival, design, names)
    return ""


def _lines(block: Block, blocks: list[Block], design: Design, names: Names) -> Iterator[Line | None]:
    if len(block.standings) == 1:
        alone = _alone(block, names)
        yield alone._replace(more=" ".join([alone.more, *block_lacks(block, names)]))
    else:
        duels = block.rivals_of(block.standings[0].system)
        yield _best(block, duels, names)
        decided = decisions(block, names)
        luck = (
            Line("Is that more than luck?", decided, link="versus")
            if decided
            else _rivals(block, duels, names)
        )
        yield luck._replace(more=" ".join([luck.more, *block_lacks(block, names)]).strip())
        yield _elsewhere(block, blocks, names)
    if len(block.ranking) > 1 or _fragile(block, design, names):
        first, _, rest = what_moves_it(block).partition(". ")
        more = " ".join(filter(None, [rest, _luck(block), _fragile(block, design, names)]))
        yield Line("What moves the score?", f"{first}." if rest else first, more, "variance")


def headline(block: Block, blocks: list[Block], design: Design, names: Names) -> list[Line]:
    return list(filter(None, _lines(block, blocks, design, names)))


def title(blocks: list[Block], test_set: str | None) -> str:
    """For scores that bring no name of their own."""
    systems = {name for block in blocks for name in block.systems}
    sets = list(dict.fromkeys(filter(None, (block.test_set or test_set for block in blocks))))
    metrics = list(dict.fromkeys(metric_name(block) for block in blocks if block.metric != "score"))
    said = count(len(systems), "system")
    if sets:
        said += f" on {listed(sets) if len(sets) < 3 else count(len(sets), 'test set')}"
    if metrics:
        said += f", by {listed(metrics) if len(metrics) < 4 else count(len(metrics), 'metric')}"
    return said if systems else "Scores"
