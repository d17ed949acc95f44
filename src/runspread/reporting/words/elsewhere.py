"""How a leader fares on each task, and on the other metrics. This counts results, and is no further test."""

from enum import Enum, auto

from ...analysis.overall import Hindrance
from ...analysis.results import Block
from ...analysis.tiers import leaders
from ..names import listed
from .points import quoted, quoted_list, top_word

Names = dict[str, str]

HINDRANCES = {
    Hindrance.SCALES: "their scores are on different scales",
    Hindrance.MISSING: "some system lacks one of them",
    Hindrance.SAME_ITEMS: "they share their test items",
    Hindrance.DESIGN: "their runs cannot be put together",
}


class _Fate(Enum):
    BEATEN = auto()
    CLEAR = auto()
    RULED_OUT = auto()
    BEHIND = auto()
    LEVEL = auto()
    AHEAD = auto()
    UNTESTED = auto()
    ABSENT = auto()


def _fate(system: str, block: Block) -> _Fate:
    standing = next((standing for standing in block.standings if standing.system == system), None)
    if standing is None:
        return _Fate.ABSENT
    if block.clear_winner == system:
        return _Fate.CLEAR
    if standing.beaten_by:
        return _Fate.BEATEN
    if not standing.could_be_best:
        return _Fate.RULED_OUT
    if system in (first := leaders(block)) and len(first) > 1:
        return _Fate.LEVEL
    if block.winner_p is None:
        return _Fate.UNTESTED
    return _Fate.AHEAD if system in first else _Fate.BEHIND


def _losses(system: str, places: dict[str, Block], names: Names) -> str:
    winners: dict[str, list[str]] = {}
    for place, block in places.items():
        winner = next(standing for standing in block.standings if standing.system == system).beaten_by[0]
        winners.setdefault(names[winner], []).append(place)
    if len(winners) > 2:
        return f"on {listed(list(places), 3)}"
    return ", and ".join(f"to {quoted(name)} on {listed(where, 3)}" for name, where in winners.items())


def elsewhere(block: Block, others: dict[str, Block], names: Names) -> tuple[str, str]:
    """The gist and the rest, for other blocks by what they are called."""
    system, fates = block.standings[0].system, {fate: dict[str, Block]() for fate in _Fate}
    for place, other in others.items():
        fates[_fate(system, other)][place] = other
    if all(other.winner_p is None for other in others.values()) and not fates[_Fate.BEATEN]:
        ahead = [place for place, other in others.items() if leaders(other) == [system]]
        places = f"{len(ahead)} of the {len(others)}" if len(others) > 2 else listed(ahead) or "none of them"
        return (
            f"No verdict on {listed(list(others), 3, 'or')}.",
            f"{quoted(names[system])} is ahead on {places}.",
        )
    where = {fate: listed(list(places), 3) for fate, places in fates.items()}
    winner = "clearly the highest" if block.higher_is_better is None else "the clear winner"
    loses = (
        "is below another by more than luck" if block.higher_is_better is None else "loses by more than luck"
    )
    untested = dict.fromkeys(names[other.standings[0].system] for other in fates[_Fate.UNTESTED].values())
    sentences = {
        _Fate.BEATEN: f"{loses} {_losses(system, fates[_Fate.BEATEN], names)}",
        _Fate.CLEAR: f"is {winner} on {where[_Fate.CLEAR]}",
        _Fate.RULED_OUT: f"is ruled out as the {top_word(block)} on {where[_Fate.RULED_OUT]}",
        _Fate.BEHIND: f"is behind on {where[_Fate.BEHIND]}, which could be luck",
        _Fate.LEVEL: f"ties exactly for first place on {where[_Fate.LEVEL]}",
        _Fate.AHEAD: f"is ahead on {where[_Fate.AHEAD]}, which could be luck",
        _Fate.UNTESTED: f"has no verdict on {where[_Fate.UNTESTED]}, with "
        f"{quoted_list(untested, 3, 'or')} ahead",
        _Fate.ABSENT: f"has no score on {where[_Fate.ABSENT]}",
    }
    first, *rest = [sentence for fate, sentence in sentences.items() if fates[fate]]
    more = [f"It {sentence}." for sentence in rest]
    said = f"{quoted(names[system])} {first}."
    is_open = all(other.winner_p is not None and not other.clear_winner for other in others.values())
    if is_open and not fates[_Fate.BEATEN]:
        places = listed(list(others), 3, "or") if len(others) < 4 else f"any of the {len(others)}"
        return f"No clear winner on {places}.", " ".join([said, *more])
    return said, " ".join(more)
