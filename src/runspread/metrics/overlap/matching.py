"""The n-grams that each sentence shares with its reference, for every order from one sort.

The symbols that start at a position are packed into one integer, behind the number of their sentence. Sorted,
these bring equal n-grams of every order together. Nothing but the text is kept, which suits characters: a
table of their n-grams, as in ngrams.py, takes over a hundred bytes for each.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..ngrams import Encoded

# Each side ends its sentences with a symbol that the other lacks, so no match runs past an end.
_REFERENCE_END, _OUTPUT_END, _FIRST = 0, 1, 2
_BLOCK = 2**13  # symbols of a reference that are sorted at a time, so that the arrays fit the cache
_MOST_SENTENCES = 2**8  # in a block, since their number takes bits from the symbols


class _Text(NamedTuple):
    symbols: np.ndarray
    bounds: np.ndarray  # where each sentence starts, and where the last ends


def characters(lines: Sequence[str]) -> Encoded:
    """Code points, without whitespace."""
    bare = ["".join(line.split()) for line in lines]
    points = np.frombuffer("".join(bare).encode("utf-32-le", "surrogatepass"), "<u4")
    return Encoded(points, np.fromiter(map(len, bare), np.int64, len(bare)))


def _unmatched(symbols: np.ndarray, sizes: np.ndarray, bits: int, orders: int) -> np.ndarray:
    """For each order and sentence, the positions on either side that start an n-gram with no partner.

    ``symbols`` has the reference's sentences, the output's, and padding. ``sizes`` has a row for each side.
    """
    total, both = int(sizes.sum()), sizes.sum(axis=0)
    starts, found = both.cumsum() - both, np.empty((orders, len(both)), np.int64)
    keys, done = np.repeat(np.tile(np.arange(len(both)), 2), sizes.ravel()), 0
    changes = np.full(total, np.iinfo(np.int64).max)
    while done < orders:
        if done:  # the integers are full, so the n-grams so far give way to their ranks
            keys = np.unique(keys, return_inverse=True)[1]
        fitting = min(orders - done, (62 - int(keys.max()).bit_length()) // bits)
        for offset in range(done, done + fitting):
            keys <<= bits
            keys |= symbols[offset : offset + total]
        ordered = keys << 1
        ordered[sizes[0].sum() :] |= 1
        ordered.sort()
        balance = (2 * (ordered & 1) - 1).cumsum()  # the output's positions so far, less the reference's
        np.bitwise_xor(ordered[:-1], ordered[1:], out=changes[:-1])
        for later in reversed(range(fitting)):
            ends = (changes >= 2 << bits * later).nonzero()[0]
            surplus = balance.take(ends)
            surplus[1:] -= surplus[:-1].copy()
            found[done] = np.add.reduceat(np.abs(surplus, out=surplus), ends.searchsorted(starts))
            done += 1
    return found


class Matcher:
    def __init__(self, references: Sequence[Encoded], orders: int) -> None:
        self._orders = orders
        self._lengths = np.stack([text.lengths for text in references])
        known = np.zeros(max(int(text.ids.max(initial=0)) for text in references) + 2, bool)
        for text in references:
            known[text.ids] = True
        # What no reference has can match nothing, so all of that is one symbol, and few bits are needed.
        symbols = np.where(known, known.cumsum() + _FIRST - 1, _OUTPUT_END)
        self._bits = int(symbols.max()).bit_length()
        self._symbols = symbols.astype(np.min_scalar_type(symbols.max()))
        self._references = [self._text(text, _REFERENCE_END) for text in references]
        self._step = int(np.clip(_BLOCK / (self._lengths.mean() + 1), 1, _MOST_SENTENCES))

    def _text(self, text: Encoded, end: int) -> _Text:
        symbols = np.insert(self._symbols.take(text.ids, mode="clip"), text.lengths.cumsum(), end)
        return _Text(symbols, np.concatenate([[0], (text.lengths + 1).cumsum()]))

    def count(self, output: Encoded) -> np.ndarray:
        """References × sentences × orders × (the output's n-grams, the reference's, their matches)."""
        ours, orders = self._text(output, _OUTPUT_END), np.arange(self._orders)
        padding = np.zeros(self._orders, np.int64)
        counts = np.empty((*self._lengths.shape, self._orders, 3), np.int64)
        counts[..., 0] = np.maximum(output.lengths[:, None] - orders, 0)
        counts[..., 1] = np.maximum(self._lengths[..., None] - orders, 0)
        for theirs, matches in zip(self._references, counts[..., 2], strict=True):
            for first in range(0, len(matches), self._step):
                bounds = np.stack([text.bounds[first : first + self._step + 1] for text in (theirs, ours)])
                sides = (
                    text.symbols[at[0] : at[-1]] for text, at in zip((theirs, ours), bounds, strict=True)
                )
                sizes = np.diff(bounds)
                unmatched = _unmatched(np.concatenate([*sides, padding]), sizes, self._bits, self._orders)
                matches[first : first + self._step] = (sizes.sum(axis=0) - unmatched).T // 2
        return counts
