"""TER's search for the fewest edits and shifts (Snover et al. 2006), with the limits that sacreBLEU has.

sacreBLEU fills a table of edit distances for every shift that it tries, within a beam around the diagonal.
Here rapidfuzz's plain distance ranks the shifts. The beam can only add to that distance, so a table is needed
just for those that may still win, which is mostly one. A row of the table is a few integers whose bits are
the differences between its cells (Myers 1999).

A word is one character, so that a shift is the slicing of a string.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein

_BEAM = 25
_LONGEST_SHIFT = 10
_FARTHEST_SHIFT = 50
_MOST_TRIED = 1_000  # over all rounds. The round that reaches it is dropped

_Shift = tuple[int, int, int]  # minus its length, its start and its target: the least wins a tie
# Bit j - 1 stands for cell j. Whether it is one more than the cell to its left, and whether one less; whether
# the diagonal step to it is among the cheapest, and whether the step from above is.
_Row = tuple[int, int, int, int]


class _Table(NamedTuple):
    words: str
    rows: list[_Row]
    distance: int


def _beam(height: int, width: int) -> list[tuple[int, int]]:
    """For each row but the top one, the cells that a diagonal step may reach, and one from above."""
    slope = width / height
    reach = math.ceil(slope / 2 + _BEAM) if slope / 2 > _BEAM else _BEAM
    everywhere = above = (1 << width + 1) - 1
    if width < _BEAM:
        return [(everywhere >> 1, everywhere >> 1)] * height
    steps = []
    for row in range(1, height + 1):
        middle = int(row * slope)
        cells = everywhere & (1 << middle + reach) - (1 << max(middle - reach, 0))
        steps.append((cells >> 1 & above, (cells & above) >> 1))
        above = cells
    return steps


class _ShiftSearch:
    """One output against one reference. Neither is empty."""

    def __init__(self, reference: str, height: int) -> None:
        self._reference = reference
        self._all = (1 << len(reference)) - 1
        self._beam = _beam(height, len(reference))
        self._bits = bits = dict.fromkeys(reference, 0)
        for place, word in enumerate(reference):
            bits[word] |= 1 << place

    def table(self, words: str, known: Sequence[_Row] = ()) -> _Table:
        """``known`` are its first rows.

        The beam is straight, so a path gains nothing by leaving it but the matches outside. With those struck
        out, the whole table has the beam's own values inside the beam.
        """
        every, bits = self._all, self._bits.get
        rows = list(known) or [(every, 0, 0, 0)]
        rises, falls, _, _ = rows[-1]
        for word, (diagonal, vertical) in zip(
            words[len(rows) - 1 :], self._beam[len(rows) - 1 :], strict=True
        ):
            matches = bits(word, 0) & diagonal
            level = ((matches & rises) + rises ^ rises | matches | falls) & every
            deeper = falls | (level | rises) ^ every
            carried = (deeper << 1 | 1) & every
            rises = (level & rises) << 1 & every | (level | carried) ^ every
            falls = level & carried
            rows.append((rises, falls, level & diagonal ^ diagonal | matches, deeper & vertical))
        return _Table(words, rows, len(words) + rises.bit_count() - falls.bit_count())

    def _align(self, table: _Table) -> tuple[list[int], list[int], list[int]]:
        """For each start of the reference, the output's words that go with it. Then, for each word of the
        output and of the reference, the place of the next wrong one."""
        words, reference, rows = table.words, self._reference, table.rows
        i, j = len(words), len(reference)
        wrong_word, wrong_reference = i + _LONGEST_SHIFT, j + _LONGEST_SHIFT
        # What is left on one side, when the other has run out, is all wrong.
        covered, ours, theirs = [0] * (j + 1), list(range(i)), list(range(j))
        while i and j:
            _, _, diagonal, vertical = rows[i]
            if diagonal >> j - 1 & 1:
                covered[j] = i
                i -= 1
                j -= 1
                if words[i] != reference[j]:
                    wrong_word, wrong_reference = i, j
                ours[i], theirs[j] = wrong_word, wrong_reference
            elif vertical >> j - 1 & 1:
                wrong_word = i = i - 1
            else:
                covered[j] = i
                wrong_reference = j = j - 1
        return covered, ours, theirs

    def shifts(self, table: _Table) -> Iterator[_Shift]:
        """Each run of words that the reference has nearby, if it holds an error on both sides, to each place
        beside the words that are aligned with it. A shift may come more than once, and counts each time."""
        words, reference = table.words, self._reference
        covered, ours, theirs = self._align(table)
        for start, word in enumerate(words):
            if word not in self._bits or (shortest := ours[start] - start + 1) > _LONGEST_SHIFT:
                continue
            place = start - _FARTHEST_SHIFT - 1 if start > _FARTHEST_SHIFT else -1
            while (place := reference.find(word, place + 1, start + _FARTHEST_SHIFT + 1)) >= 0:
                room = covered[place + 1] - 1 - start  # a run may not hold the word that it is aligned with
                if not room:
                    continue
                longest = min(room if room > 0 else _LONGEST_SHIFT, _LONGEST_SHIFT, len(words) - start)
                for length in range(max(shortest, theirs[place] - place + 1), longest + 1):
                    if not reference.startswith(words[start : start + length], place):
                        break
                    for target in set(covered[place : place + length + 1]):
                        yield -length, start, target

    def best(self, table: _Table, shifts: list[_Shift]) -> _Table:
        """After the shift that lowers the distance most. The same table if none does."""
        hopeful = []
        for shift in set(shifts):
            words, same = _shifted(table.words, shift)
            if (least := Levenshtein.distance(self._reference, words)) < table.distance:
                hopeful.append((least, shift, words, same))
        best, rank = table, (table.distance, (-_LONGEST_SHIFT - 1, 0, 0))
        for least, shift, words, same in sorted(hopeful):
            if (least, shift) > rank:
                break
            tried = self.table(words, table.rows[: same + 1])
            if (tried.distance, shift) < rank:
                best, rank = tried, (tried.distance, shift)
        return best


def _shifted(words: str, shift: _Shift) -> tuple[str, int]:
    """The words after it, and how many at the start it leaves alone."""
    minus_length, start, target = shift
    end = start - minus_length
    if target < start:
        return words[:target] + words[start:end] + words[target:start] + words[end:], target
    if target <= end:  # a target inside the run is counted without the run
        target -= minus_length
    return words[:start] + words[end:target] + words[start:end] + words[target:], start


def _edits(words: str, reference: str, least: int, enough: int) -> int:
    """Exact if it is under ``enough``. No order of the words has a distance under ``least``."""
    if not words or not reference:
        return least
    search, tried = _ShiftSearch(reference, len(words)), 0
    table = search.table(words)
    for made in count():
        if made + 1 + least >= min(made + table.distance, enough):
            break
        shifts = list(islice(search.shifts(table), _MOST_TRIED - tried))
        tried += len(shifts)
        if tried == _MOST_TRIED or (better := search.best(table, shifts)) is table:
            break
        table = better
    return made + table.distance


def fewest_edits(output: Sequence[str], references: Sequence[Sequence[str]]) -> int:
    """To the reference that takes the fewest."""
    letters = dict(zip(dict.fromkeys(output), map(chr, count(1)), strict=False))
    words = "".join(map(letters.__getitem__, output))
    texts = {"".join([letters.get(word, "\0") for word in reference]) for reference in references}
    bag = "".join(sorted(words))
    bounds = [
        (max(len(words), len(text)) - LCSseq.similarity(bag, "".join(sorted(text))), text) for text in texts
    ]
    fewest = len(words) + max(map(len, texts)) + 1
    for least, text in sorted(bounds):
        if least < fewest:
            fewest = min(fewest, _edits(words, text, least, fewest))
    return fewest
