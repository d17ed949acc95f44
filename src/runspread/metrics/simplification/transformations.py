"""Whether an output deletes, moves, replaces and copies the words that its references do.

The labels and their scores are those of Alva-Manchego et al. (2017, 2019).
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import ClassVar, NamedTuple

from ...errors import InputError
from ..base import Corpus, Statistics, mean_stats
from ..neural.optional import AlignedMetric
from ..options import Option, choice
from ..tokens.tokenisers import Tokeniser, TokenMetric, text_options
from .alignment import Links, Tokens, aligner, word_class

OPERATIONS = ("delete", "move", "replace", "copy")
MAX_TOKENS = 2_000  # in a source; the time to align grows with the square


class Labels(NamedTuple):
    source: tuple[str, ...]  # one of OPERATIONS for each token
    added: frozenset[int]  # positions in the rewriting


def label(source: Tokens, target: Tokens, links: Links) -> Labels:
    """Punctuation is a copy wherever it goes, so that dropping a comma does not move every later word."""
    classes = list(map(word_class, source))
    partners: dict[int, list[int]] = {}
    linked, continuations = set(), set()  # a continuation shares its partner with an earlier word
    for i, j in links:
        if classes[i] != "punctuation":
            partners.setdefault(i, []).append(j)
            if j in linked:
                continuations.add(i)
            linked.add(j)
    unlinked = set(range(len(target))).difference([j for _, j in links])
    added = {j for j in unlinked if word_class(target[j]) != "punctuation"}

    labels = []
    for i, word in enumerate(source):
        if classes[i] == "punctuation":
            labels.append("copy")
        elif i in partners:
            same = len(partners[i]) == 1 and word.lower() == target[partners[i][0]].lower()
            labels.append("copy" if same and i not in continuations else "replace")
        elif i in added and classes[i] == word_class(target[i]):
            labels.append("replace")
            partners[i] = [i]
            added.remove(i)
        else:
            labels.append("delete")

    # With deletions and additions taken out, a word that stayed has the same place on both sides.
    in_source = sorted(partners.keys() - continuations)
    for i, in_target in zip(in_source, sorted(in_source, key=partners.__getitem__), strict=True):
        if i != in_target and labels[i] == "copy":
            labels[i] = "move"
    return Labels(tuple(labels), frozenset(added))


@lru_cache(maxsize=2)
def _labeller(tokeniser: Tokeniser, aligner_name: str) -> Callable[[str, str], dict[str, int]]:
    """For each operation, the source's tokens that undergo it, as bits. The four metrics share this work."""
    align, source_tokens = (
        aligner(aligner_name),
        lru_cache(maxsize=2**14)(lambda line: tuple(tokeniser(line))),
    )

    @lru_cache(maxsize=2**16)
    def positions(source_line: str, line: str) -> dict[str, int]:
        source, target = source_tokens(source_line), tuple(tokeniser(line))
        bits = dict.fromkeys(OPERATIONS, 0)
        for i, operation in enumerate(label(source, target, align(source, target)).source):
            bits[operation] |= 1 << i
        return bits

    return positions


def _best_f1(ours: int, references: set[int]) -> float:
    if not ours:
        return 0.0
    size = ours.bit_count()
    return 100 * max([2 * (ours & theirs).bit_count() / (size + theirs.bit_count()) for theirs in references])


class TransformationF1(AlignedMetric, TokenMetric):
    """The mean over sentences of one label's F1 against the reference that suits that label best."""

    options: ClassVar[Mapping[str, Option]] = {
        **text_options(lowercase=False),
        "aligner": choice("sequence", "mbert", search=()),
    }
    needs_source = True

    def statistics(self, corpus: Corpus) -> Statistics:
        operation, name = self.name.removesuffix("-f1"), self.settings["aligner"]
        aligner(name)  # a missing model is reported before any work is done
        tokeniser, sources = self.tokeniser(corpus), corpus.sources
        for number, source in enumerate(sources, 1):
            if (length := len(tokeniser(source))) > MAX_TOKENS:
                raise InputError(
                    f"Line {number} of the source has {length:,} tokens, over the limit of {MAX_TOKENS:,} "
                    f"for '{self.name}'. Split it into shorter segments, or choose another metric."
                )

        labelled = _labeller(tokeniser, name)

        def positions(source: str, line: str) -> int:
            return labelled(source, line)[operation]

        wanted = [
            {positions(source, line) for line in lines if line is not None}
            for source, *lines in zip(sources, *self.references(corpus), strict=True)
        ]

        return lambda lines: mean_stats(list(map(_best_f1, map(positions, sources, lines), wanted)))
