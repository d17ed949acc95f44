"""Lines that plainly belong to other places than their own."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...text.languages import unspaced
from .faults import Fault

_PLACES = 40  # lines that are looked at first, spread over the text
_OFFSETS = (1, -1, 2, -2, 3, -3)
_WINDOW = 10  # lines in a row, most of which must have moved alike
_SEARCHED = 32  # lines whose place is sought in the whole text, and more where that is short
_REACH = 5_000  # lines on either side, over which it is sought


def _terms(by_characters: bool) -> Callable[[str], frozenset[str]]:
    def terms(line: str) -> frozenset[str]:
        return frozenset(map(str.__add__, line, line[1:]) if by_characters else line.lower().split())

    return lru_cache(2 * _REACH + 1000)(terms)


def _shifted(name: str, anchor_name: str, place: int, offset: int) -> Fault:
    where = "after" if offset > 0 else "before"
    distance = "" if abs(offset) == 1 else f"{abs(offset)} lines "
    return Fault(
        f"{name}: from about line {place + 1}, its lines fit the line {distance}{where} their own in "
        f"{anchor_name} far better. A line is missing, or one too many, as a header is. Put each line where "
        "its segment is.",
        innocent=None,
    )


class _Best(NamedTuple):
    """The place that a line fits best, how well, and how well it fits the next best."""

    place: int
    fit: float
    runner_up: float

    @property
    def lead(self) -> float:
        return self.fit - self.runner_up


class Order:
    """Tells by the words that they share whether the lines of a text stand where an anchor's lines do."""

    def __init__(self, name: str, anchor: Sequence[str]) -> None:
        self._name, self._anchor = name, anchor
        self._terms = _terms(unspaced(anchor))

    def _fit(self, line: str, place: int) -> float:
        terms, expected = self._terms(line), self._terms(self._anchor[place])
        shared = len(terms & expected)
        return shared / max(len(terms) + len(expected) - shared, 1)

    def _best(self, line: str, places: Iterable[int]) -> _Best:
        (runner_up, _), (fit, place) = sorted((self._fit(line, place), place) for place in places)[-2:]
        return _Best(place, fit, runner_up)

    def _best_elsewhere(self, line: str, place: int) -> _Best:
        reach = range(max(0, place - _REACH), min(place + _REACH, len(self._anchor)))
        return self._best(line, (other for other in reach if other != place))

    def _offset(self, lines: Sequence[str], place: int) -> int:
        """To the neighbour that the line fits far better than any other, or 0."""
        near = [place + offset for offset in (0, *_OFFSETS) if 0 <= place + offset < len(lines)]
        best = self._best(lines[place], near)
        return best.place - place if best.fit > 1.5 * best.runner_up + 0.05 else 0

    def _poor(self, lines: Sequence[str], looked_at: int) -> list[int]:
        """Of about so many places, those whose line has little of the anchor's."""
        places = range(0, len(lines), max(1, len(lines) // looked_at))
        return [place for place in places if self._fit(lines[place], place) < 0.25]

    def _shift(self, name: str, lines: Sequence[str], poor: list[int]) -> Fault | None:
        moved: list[tuple[int, int]] = []
        for place in poor:
            if offset := self._offset(lines, place):
                start = max(0, min(place, len(lines) - _WINDOW))
                window = range(start, min(start + _WINDOW, len(lines)))
                alike = sum(self._offset(lines, other) == offset for other in window)
                if alike >= max(3, 0.6 * len(window)):
                    moved.append((place, offset))
            if len(moved) > 1:
                return _shifted(name, self._name, *moved[0])
        return None

    def _shuffle(self, name: str, lines: Sequence[str]) -> Fault | None:
        """Even a system that ignores its input writes lines that fit some reference well, where sentences
        are alike. So a line's best place must stand out more than a reference's nearest other one does."""
        sought = [place for place in self._poor(lines, 3 * _PLACES) if len(self._terms(lines[place])) > 3]
        if len(sought) < 4:
            return None
        bests: dict[int, _Best] = {}
        most = max(_SEARCHED, 20_000 // len(lines))
        for place in sought[:: max(1, len(sought) // most)][:most]:
            bests[place] = self._best_elsewhere(lines[place], place)
            if len(bests) == 8 and max(best.lead for best in bests.values()) < 0.1:
                return None
        leads = np.array([best.lead for best in bests.values()])
        if leads.mean() < 0.08 or len({best.place for best in bests.values()}) < 0.7 * len(bests):
            return None
        usual = np.array([self._best_elsewhere(self._anchor[place], place).lead for place in bests])
        if leads.mean() - usual.mean() <= 3.5 * np.sqrt((leads.var(ddof=1) + usual.var(ddof=1)) / len(leads)):
            return None
        place = max(bests, key=lambda place: bests[place].lead)
        return Fault(
            f"{name}: its lines fit {self._name} far better in another order: line {place + 1} fits line "
            f"{bests[place].place + 1}. Sort them as the source is.",
            innocent=None,
        )

    def fault(self, name: str, lines: Sequence[str]) -> Fault | None:
        if len(lines) != len(self._anchor) or len(lines) < 4:
            return None
        poor = self._poor(lines, _PLACES)
        if fault := self._shift(name, lines, poor):
            return fault
        return self._shuffle(name, lines) if len(poor) > min(len(lines), _PLACES) / 3 else None


def _pairs(size: int, offset: int) -> tuple[slice, slice]:
    """The places of an output's lines, and those of the references that they meet when they are moved."""
    return slice(max(0, -offset), size - max(0, offset)), slice(max(0, offset), size - max(0, -offset))


def shifted_labels(name: str, anchor_name: str, guessed: Sequence[str], truth: Sequence[str]) -> Fault | None:
    """Labels that from some line on agree with a neighbour's far more often than chance allows.

    Where labels alternate, a system that is mostly wrong does so too, and is told by being below chance.
    """
    codes: dict[str, int] = {}
    guess, true = (np.array([codes.setdefault(x, len(codes)) for x in side]) for side in (guessed, truth))
    chance = float(((np.bincount(true) / len(true)) ** 2).sum())
    for offset in _OFFSETS if len(true) > _WINDOW else ():
        here, there = _pairs(len(true), offset)
        in_place, moved = guess[here] == true[here], guess[here] == true[there]
        gains, changes = (x[::-1].cumsum()[::-1] for x in (moved.astype(int) - in_place, moved != in_place))
        start = int(gains.argmax())
        in_place_share, moved_share = in_place[start:].mean(), moved[start:].mean()
        beyond_chance = gains[start] > 4.5 * np.sqrt(changes[start])  # McNemar's test
        if beyond_chance and 1 - moved_share < 0.7 * (1 - in_place_share) and in_place_share > chance - 0.15:
            return _shifted(name, anchor_name, start, offset)
    return None


def shifted_numbers(name: str, anchor_name: str, guess: np.ndarray, true: np.ndarray) -> Fault | None:
    """Numbers that have nothing to do with their own references, and much with a neighbour's."""

    def correlation(offset: int) -> float:
        here, there = _pairs(len(true), offset)
        if np.ptp(guess[here]) == 0 or np.ptp(true[there]) == 0:
            return 0.0
        return float(np.corrcoef(guess[here], true[there])[0, 1])

    if len(true) < 2 * _WINDOW or abs(correlation(0)) > 0.35:
        return None
    offset = max(_OFFSETS, key=correlation)
    plain = correlation(offset) > max(0.6, np.tanh(4.5 / np.sqrt(len(true) - 6)))
    return _shifted(name, anchor_name, 0, offset) if plain else None
