"""A sentence and its rewriting as they were written, with each word's transformation."""

from itertools import groupby
from typing import NamedTuple

from ...metrics.simplification.alignment import match_sequences
from ...metrics.simplification.transformations import label
from ...metrics.tokens.tokenisers import split_13a

MOST_TOKENS = 200
_LONGEST_TOKEN = 80


class Span(NamedTuple):
    label: str  # delete, move, replace, copy or add
    space: str  # what stands before it
    text: str


class Marked(NamedTuple):
    source: list[Span]
    output: list[Span]


def _tokens(line: str) -> tuple[list[str], list[str]]:
    """The tokens, and the space before each."""
    tokens: list[str] = []
    spaces: list[str] = []
    for word in line.split()[: MOST_TOKENS + 1]:
        parts = split_13a(word)
        parts = parts if "".join(parts) == word else [word]  # 13a rewrites entities such as &amp;
        tokens += [part if len(part) <= _LONGEST_TOKEN else part[:_LONGEST_TOKEN] + "…" for part in parts]
        spaces += [" ", *[""] * (len(parts) - 1)]
    if len(tokens) > MOST_TOKENS:
        return [*tokens[:MOST_TOKENS], "[…]"], [*spaces[:MOST_TOKENS], " "]
    return tokens, spaces


def _spans(labels: list[str], spaces: list[str], tokens: list[str]) -> list[Span]:
    spans: list[Span] = []
    for name, group in groupby(zip(labels, spaces, tokens, strict=True), key=lambda item: item[0]):
        text = "".join(space + token for _, space, token in group)
        spans.append(Span(name, " " if spans and text[0] == " " else "", text.lstrip(" ")))
    return spans


def mark(source: str, output: str) -> Marked:
    (old, old_spaces), (new, new_spaces) = _tokens(source), _tokens(output)
    links = match_sequences(tuple(old), tuple(new))
    labels = label(tuple(old), tuple(new), links)
    theirs = ["add" if j in labels.added else "copy" for j in range(len(new))]
    partners = dict(links)
    for i, name in enumerate(labels.source):
        if name in ("move", "replace"):
            theirs[partners.get(i, i)] = name
    return Marked(_spans(list(labels.source), old_spaces, old), _spans(theirs, new_spaces, new))
