"""SAMSA's formula (Sulem, Abend and Rappoport 2018): is each scene of the source whole in one sentence?"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from .alignment import Aligner, Tokens

Unit = frozenset[int]  # positions of words

_BRACKET = re.compile(r"(?i)-[lr][rsc]b-")
_PIECE = re.compile(r"can(?=not\b)|[^\W_]+?(?=n't\b)|n't\b|[^\W_]+")


class Scene(NamedTuple):
    """The relation and each participant are reduced to their head words; an implicit one has none."""

    words: Unit
    relation: Unit
    participants: tuple[Unit, ...]


class Parse(NamedTuple):
    words: Tokens
    scenes: tuple[Scene, ...]


def pieces(text: str) -> Tokens:
    """Runs of letters and digits, which are the same however a parser or a system has tokenised the text."""
    return tuple(_PIECE.findall(_BRACKET.sub(" ", unicodedata.normalize("NFC", text).replace("’", "'"))))


def _aligned(parse: Parse, scene: Scene, sentence: Tokens, align: Aligner) -> tuple[int, set[int]]:
    """How many of the scene's words have a partner, and the words that are there.

    A word that the scene has twice is there if either is aligned: nothing tells which one was kept.
    """
    own = [(word, piece) for word in sorted(scene.words) for piece in pieces(parse.words[word])]
    linked = {i for i, _ in align(tuple(piece for _, piece in own), sentence)}
    unlinked = {word for i, (word, _) in enumerate(own) if i not in linked}
    found = {own[i][1].lower() for i in linked}
    lacking = {word for word, piece in own if piece.lower() not in found}
    return len({word for word, _ in own} - unlinked), set(scene.words) - lacking


def _unit_score(unit: Unit, aligned: set[int]) -> float:
    return float(unit <= aligned) if unit else 0.5


def score(parse: Parse, sentences: Sequence[Tokens], align: Aligner) -> float:
    """From 0 to 100, for one source and the sentences of its output."""
    scenes = parse.scenes
    if not 0 < len(sentences) <= len(scenes):
        return 0.0
    free, total = list(sentences), 0.0
    for scene in scenes:
        candidates = [_aligned(parse, scene, sentence, align) for sentence in free]
        best = max(range(len(free)), key=lambda number: candidates[number][0])
        if len(sentences) == len(scenes):
            del free[best]
        aligned = candidates[best][1]
        participants = [_unit_score(unit, aligned) for unit in scene.participants] or [0.5]
        total += (_unit_score(scene.relation, aligned) + sum(participants) / len(participants)) / 2
    return 100 * len(sentences) / len(scenes) * total / len(scenes)
