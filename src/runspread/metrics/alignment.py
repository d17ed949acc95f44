"""Word alignment between a sentence and its rewriting."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from .embedding_alignment import Aligner, Links, Tokens, load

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


def match_sequences(source: Tokens, target: Tokens) -> Links:
    """One-to-one links, ignoring case: runs in order, moved runs, other forms of a word, substitutions."""
    source, target = tuple(map(str.lower, source)), tuple(map(str.lower, target))
    if source == target:
        return tuple((i, i) for i in range(len(source)))
    edits = SequenceMatcher(None, source, target, autojunk=False).get_opcodes()
    links = {i + k: j + k for edit, i, end, j, _ in edits if edit == "equal" for k in range(end - i)}
    _moved_runs(source, target, links)
    _other_forms(source, target, links)
    taken = set(links.values())
    for edit, i, source_end, j, target_end in edits:
        if edit == "replace":
            old = [k for k in range(i, source_end) if k not in links]
            new = [k for k in range(j, target_end) if k not in taken]
            links.update(_substitutions(source, target, old, new))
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
