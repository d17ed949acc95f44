"""Word alignment between a sentence and its rewriting."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from ..neural.embedding_alignment import Aligner, Links, Tokens, load

_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an the this that these those some any each every no all both such
        i you he she it we they me him her us them my your his its our their there who whom whose which what
        am is are was were be been being has have had do does did will would shall should can could may might
        must not 's and or but nor so if as than because although though while when where whereas however also
        of in on at to for from by with about into onto upon over under between among through during after
        before since until within without against""",
    )
)
_STEM = 4  # letters that two forms of a word share at the start
_SHORT_GAP = 3  # words


@lru_cache(maxsize=2**16)
def word_class(token: str) -> str:
    """A part of speech, as far as it shows without a tagger. The function words are English ones."""
    if not any(map(str.isalnum, token)):
        return "punctuation"
    if token[0].isdigit():
        return "number"
    return "function" if token.lower() in _FUNCTION_WORDS else "content"


def _carries_meaning(token: str) -> bool:
    return word_class(token) in ("content", "number")


def _same_stem(word: str, other: str) -> bool:
    """They start alike for a stem's length, and for half of the longer word."""
    shared = max(_STEM, (len(word) + 1) // 2, (len(other) + 1) // 2)
    return word.isalpha() and len(word) >= shared and word[:shared] == other[:shared]


def _moved_runs(source: Tokens, target: Tokens, links: dict[int, int]) -> None:
    """Link the equal runs that are left, the longest first. A stray 'the' on each side is no move."""
    free: dict[str, list[int]] = {}
    taken = set(links.values())
    for j, word in enumerate(target):
        if j not in taken:
            free.setdefault(word, []).append(j)
    lengths: dict[tuple[int, int], int] = {}  # of the run that ends at each pair of positions
    for i, word in enumerate(source):
        if i not in links:
            for j in free.get(word, ()):
                lengths[i, j] = lengths.pop((i - 1, j - 1), 0) + 1
    for (i, j), length in sorted(lengths.items(), key=lambda run: (-run[1], abs(run[0][0] - run[0][1]))):
        run = [(i - k, j - k) for k in range(length) if i - k not in links and j - k not in taken]
        if any(_carries_meaning(source[left]) for left, _ in run):
            links.update(run)
            taken.update(right for _, right in run)


def _other_forms(source: Tokens, target: Tokens, links: dict[int, int]) -> None:
    free: dict[str, list[int]] = {}
    for j in sorted(set(range(len(target))) - set(links.values())):
        if word_class(target[j]) == "content":
            free.setdefault(target[j][:_STEM], []).append(j)
    for i, word in enumerate(source):
        if i not in links and word_class(word) == "content":
            forms = [j for j in free.get(word[:_STEM], ()) if _same_stem(word, target[j])]
            if forms:
                links[i] = min(forms, key=lambda j: abs(i - j))
                free[word[:_STEM]].remove(links[i])


def _substitutions(
    source: Tokens, target: Tokens, old: list[int], new: list[int]
) -> Iterator[tuple[int, int]]:
    """Pair the words that fill the same gap in both sentences, if they can plausibly stand for each other."""
    old = [i for i in old if word_class(source[i]) != "punctuation"]
    new = [j for j in new if word_class(target[j]) != "punctuation"]
    if len(old) != len(new):
        if max(len(old), len(new)) > _SHORT_GAP:
            return
        old = [i for i in old if _carries_meaning(source[i])] or old
        new = [j for j in new if _carries_meaning(target[j])] or new
    yield from zip(old, new, strict=False)


def _runs_in_order(source: Tokens, target: Tokens) -> tuple[dict[int, int], list[tuple[range, range]]]:
    """Link the longest equal run, the first of several, and do so again on either side, as difflib does.

    Also gives the gaps that are left with words on both sides. A word is a character, so that strings search.
    """
    letters = dict(zip(source, map(chr, range(1, len(source) + 1)), strict=True))
    old, new = "".join(map(letters.__getitem__, source)), "".join(map(letters.get, target, repeat("\0")))
    links: dict[int, int] = {}
    waiting, gaps = [(0, len(old), 0, len(new))], []
    while waiting:
        start, end, first, last = waiting.pop()
        within, i, place, length = new[first:last], start, start, 0
        while place + length < end:
            if old[place : place + length + 1] in within:
                i, length = place, length + 1
            else:
                place += 1
        if not length:
            gaps.append((range(start, end), range(first, last)))
            continue
        j = first + within.index(old[i : i + length])
        links.update(zip(range(i, i + length), range(j, j + length), strict=True))
        if start < i and first < j:
            waiting.append((start, i, first, j))
        if i + length < end and j + length < last:
            waiting.append((i + length, end, j + length, last))
    return links, gaps


def match_sequences(source: Tokens, target: Tokens) -> Links:
    """One-to-one links, ignoring case: runs in order, moved runs, other forms of a word, substitutions."""
    source, target = tuple(map(str.lower, source)), tuple(map(str.lower, target))
    if source == target:
        return tuple((i, i) for i in range(len(source)))
    links, gaps = _runs_in_order(source, target)
    for link_more in (_moved_runs, _other_forms):
        if len(links) < min(len(source), len(target)):
            link_more(source, target, links)
    taken = set(links.values())
    for old, new in gaps:
        free = [i for i in old if i not in links], [j for j in new if j not in taken]
        if all(free):
            links.update(_substitutions(source, target, *free))
    return tuple(sorted(links.items()))


def _match_stems(source: Tokens, target: Tokens) -> Links:
    """Links between words with one Porter stem, wherever they stand. Position alone links nothing."""
    free: dict[str, list[int]] = {}
    for j, word in enumerate(target):
        free.setdefault(_stem(word), []).append(j)
    return tuple((i, free[stem].pop(0)) for i, stem in enumerate(map(_stem, source)) if free.get(stem))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).stem(word)


def aligner(name: str) -> Aligner:
    if name == "mbert":
        return load()
    return match_sequences if name == "sequence" else _match_stems
