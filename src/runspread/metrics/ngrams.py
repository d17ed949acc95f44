"""Counting n-grams as integers, for all sentences of a text at once.

A token is an id. A unigram is the pair (sentence, token), and an n-gram is the pair (its first n - 1 tokens,
its last token), packed into one integer and then numbered. So equal n-grams of different sentences never
meet, and counting a whole text takes a few array operations for each order.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

Split = Callable[[str], Sequence[str]]

_BLOCK = 256  # sentences indexed at a time: their arrays fit the cache, so time grows linearly
_MOST_HASHED = 2**17
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing
_END = np.iinfo(np.int64).max  # closes each sorted table, so that a search always lands inside it

# Once it has freed a block this large, glibc keeps free memory, and no longer maps it anew for every output.
np.empty(2**23, np.uint8)


class Encoded(NamedTuple):
    ids: np.ndarray  # all tokens, sentence after sentence
    lengths: np.ndarray


def _numbering() -> dict[str, int]:
    return defaultdict(count().__next__)


def _encode(sentences: Iterable[Sequence[str]], numbers: dict[str, int]) -> Encoded:
    """Block by block, so that the strings of a large text are never all alive at once."""
    waiting, ids, lengths = iter(sentences), [], []
    while block := list(islice(waiting, _BLOCK)):
        lengths.append(np.fromiter(map(len, block), np.int64, len(block)))
        numbered = map(numbers.__getitem__, chain.from_iterable(block))
        ids.append(np.fromiter(numbered, np.int64, lengths[-1].sum()))
    return Encoded(np.concatenate(ids), np.concatenate(lengths))


class Words:
    """Numbers the whitespace-separated words of a text.

    This is the one step that visits every word in Python, so metrics share it: the last text is remembered.
    """

    def __init__(self) -> None:
        self._numbers = _numbering()
        self._last: tuple[list[str], Encoded] | None = None

    def encode(self, lines: list[str]) -> Encoded:
        if self._last is None or self._last[0] != lines:
            self._last = lines, _encode(map(str.split, lines), self._numbers)
        return self._last[1]

    def after(self, known: int) -> list[str]:
        """The words numbered from ``known`` on."""
        return list(islice(reversed(self._numbers), len(self._numbers) - known))[::-1]


class Encoder:
    """Turns lines into token ids.

    Give it ``words`` if a line's tokens are those of its words, each split alone. Then each distinct word is
    split once, and the rest is array look-ups.
    """

    def __init__(
        self, split: Split, words: Words | None = None, numbered_like: "Encoder | None" = None
    ) -> None:
        self._split = split
        self._words = words
        self._numbers: dict[str, int] = numbered_like._numbers if numbered_like else _numbering()
        self._tokens = array("q")  # the tokens of each known word, word after word
        self._bounds = array("q", [0])

    def _expand(self, words: Words, text: Encoded) -> Encoded:
        for word in words.after(len(self._bounds) - 1):
            self._tokens.extend(map(self._numbers.__getitem__, self._split(word)))
            self._bounds.append(len(self._tokens))
        tokens, bounds = np.frombuffer(self._tokens, np.int64), np.frombuffer(self._bounds, np.int64)
        first = bounds[text.ids]
        sizes = bounds[text.ids + 1] - first
        offsets = np.concatenate([[0], sizes.cumsum()])
        ids = tokens[np.repeat(first - offsets[:-1], sizes) + np.arange(offsets[-1])]
        return Encoded(ids, np.diff(offsets[text.lengths.cumsum()], prepend=0))

    def encode(self, lines: Sequence[str | None], never_empty: bool = False) -> Encoded:
        """A missing line has no tokens. With ``never_empty``, an empty one has a single empty token."""
        present = [line or "" for line in lines]
        # 13a joins a word that is hyphenated across a line break, which only a list of strings can hold.
        if self._words is None or "-\n" in "".join(present):
            text = _encode((() if line is None else self._split(line) for line in lines), self._numbers)
        else:
            text = self._expand(self._words, self._words.encode(present))
        if never_empty and not text.lengths.all():
            empty = (text.lengths == 0) & [line is not None for line in lines]
            ids = np.insert(text.ids, text.lengths.cumsum()[empty], self._numbers[""])
            return Encoded(ids, text.lengths + empty)
        return text


class NgramCounts(NamedTuple):
    """The distinct n-grams of one order in the indexed texts, sorted, and so grouped by sentence."""

    keys: np.ndarray
    sentence: np.ndarray
    counts: np.ndarray  # texts × n-grams


class Found(NamedTuple):
    """The distinct n-grams of one order in an output."""

    row: np.ndarray  # for those that the table has: where
    times: np.ndarray  # how often the output has each
    sentence: np.ndarray
    unseen: np.ndarray  # the sentence of each one that the table lacks


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted distinct keys, a place where each occurs, and the number of each key among them."""
    order = keys.argsort()
    ordered = keys[order]
    starts = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    number = np.empty(len(keys), np.int64)
    number[order] = starts.cumsum() - 1
    first = starts.nonzero()[0]
    return ordered[first], order[first], number


def _layout(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each token, its sentence and how many tokens follow it there."""
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    return sentence, lengths.cumsum()[sentence] - np.arange(1, len(sentence) + 1)


def _blocks(texts: Sequence[Encoded]) -> Iterator[tuple[int, list[Encoded]]]:
    """The texts, some sentences at a time, each block with the number of its first sentence."""
    bounds = [np.concatenate([[0], text.lengths.cumsum()]) for text in texts]
    size = len(texts[0].lengths)
    for first in range(0, size, _BLOCK):
        last = min(first + _BLOCK, size)
        pairs = zip(texts, bounds, strict=True)
        yield first, [Encoded(text.ids[at[first] : at[last]], text.lengths[first:last]) for text, at in pairs]


def _tabulate(texts: Sequence[Encoded], first: int, numbered: Sequence[int]) -> Iterator[NgramCounts]:
    """One block's part of each order's table, whose earlier parts have ``numbered`` rows."""
    lengths = np.stack([text.lengths for text in texts])
    ids = np.concatenate([text.ids for text in texts])
    line, following = _layout(lengths.ravel())
    sentence, ends = first + line % lengths.shape[1], lengths.sum(axis=1).cumsum()[:-1]
    start, prefix = np.arange(len(ids)), sentence
    for order, earlier in enumerate(numbered):
        room = following[start] >= order
        start = start[room]
        keys, place, number = _distinct(prefix[room] << 32 | ids[start + order])
        counts = np.empty((len(texts), len(keys)), np.min_scalar_type(lengths.max()))
        for row, own in zip(counts, np.split(number, start.searchsorted(ends)), strict=True):
            row[:] = np.bincount(own, minlength=len(keys))
        yield NgramCounts(keys, sentence[start[place]].astype(np.int32), counts)
        prefix = earlier + number


def _lookup(table: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From keys to their rows in a sorted table. A key that it lacks gets the last row, that of ``_END``.

    A table small enough for the cache is hashed, and bisected only where two of its keys share a slot.
    """
    absent, shared = len(table) - 1, -1
    if absent > _MOST_HASHED:
        return lambda keys: np.where(table[row := table.searchsorted(keys)] == keys, row, absent)
    bits = absent.bit_length() + 2

    def slot_of(keys: np.ndarray) -> np.ndarray:
        return (keys.view(np.uint64) * _GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.int64)

    slots, own = np.full(2**bits, absent, np.int32), slot_of(table[:absent])
    slots[own] = np.arange(absent)
    slots[own[slots[own] != np.arange(absent)]] = shared

    def rows_of(keys: np.ndarray) -> np.ndarray:
        row = slots[slot_of(keys)].astype(np.int64)
        unsure = (row == shared).nonzero()[0]
        row[unsure] = table.searchsorted(keys[unsure])
        return np.where(table[row] == keys, row, absent)

    return rows_of


class Index:
    """The n-grams of some parallel texts (a source, references), against which outputs are counted."""

    def __init__(self, texts: Sequence[Encoded], max_order: int) -> None:
        self.lengths = np.stack([text.lengths for text in texts])
        self.size = self.lengths.shape[1]
        parts: list[list[NgramCounts]] = [[] for _ in range(max_order)]
        numbered = [0] * max_order
        for first, block in _blocks(texts):
            for order, part in enumerate(_tabulate(block, first, tuple(numbered))):
                parts[order].append(part)
                numbered[order] += len(part.keys)
        self.tables = [
            NgramCounts(np.concatenate([*keys, [_END]]), np.concatenate(sentence), np.hstack(counts))
            for keys, sentence, counts in (zip(*of_order, strict=True) for of_order in parts)
        ]
        self._lookups = [_lookup(table.keys) for table in self.tables]

    def without(self, text: int) -> "Index":
        """The n-grams that this text alone has stay in the tables, with counts of zero."""
        rest = copy(self)
        rest.lengths = np.delete(self.lengths, text, axis=0)
        rest.tables = [table._replace(counts=np.delete(table.counts, text, axis=0)) for table in self.tables]
        return rest

    def find(self, output: Encoded, count_unseen: bool = False) -> Iterator[Found]:
        """One result for each order, from unigrams up. ``unseen`` is filled only with ``count_unseen``."""
        sentence, following = _layout(output.lengths)
        start, prefix = np.arange(len(sentence)), sentence
        for order, (table, rows_of) in enumerate(zip(self.tables, self._lookups, strict=True)):
            keys, absent = prefix << 32 | output.ids[start + order], len(table.sentence)
            row = rows_of(keys)
            times = np.bincount(row, minlength=absent + 1)
            seen, unseen = (times[:absent] > 0).nonzero()[0], start[:0]
            extend = following[start] > order
            if count_unseen:
                lacking = (row == absent).nonzero()[0]
                _, place, number = _distinct(keys[lacking])
                unseen = sentence[start[lacking[place]]]
                row[lacking] += number  # past the table's end, so that longer n-grams stay distinct
            else:
                extend &= row < absent
            yield Found(seen, times[seen], table.sentence[seen].astype(np.int64), unseen)
            room = extend.nonzero()[0]
            start, prefix = start[room], row[room]

    def total(self, sentence: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of the values, or the number of entries, in each sentence."""
        return np.bincount(sentence, values, self.size)
