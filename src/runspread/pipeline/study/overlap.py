"""Dev and test items that are also in the training data."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..yaml_file import YamlFile

_MOST_PERCENT = 1
_NO_WORD = bytes(byte for byte in range(128) if re.match(rb"\W", bytes([byte])))


class Overlap(NamedTuple):
    part: str  # the dev data or a test set, in words
    shared: int  # items of it that the training data has too
    items: int

    def __str__(self) -> str:
        percent = f"{100 * self.shared / self.items:.3g}%"
        return f"{self.shared:,} of the {self.items:,} items of {self.part} ({percent})"


def plain_sentence(line: str) -> str:
    """Two sources are the same sentence if they differ in case, spacing and punctuation alone."""
    folded = line.casefold()
    if folded.isascii() and "b-" not in folded:  # the same, ten times as fast
        return folded.encode().translate(None, _NO_WORD).decode()
    return re.sub(r"-[lr][rsc]b-|\W+", "", folded)


def find_overlap(train: Iterable[str], held_out: Mapping[str, Iterable[str]]) -> tuple[bytes, list[Overlap]]:
    """A byte for each training source, which is 1 if no held-out part has it, and each part's overlap."""
    parts = {name: Counter(map(plain_sentence, lines)) for name, lines in held_out.items()}
    unseen = set().union(*parts.values()) - {""}
    apart, seen = bytearray(), set()
    for sentence in map(plain_sentence, train) if unseen else ():
        apart.append(sentence not in unseen)
        if sentence in unseen:
            seen.add(sentence)
    overlaps = [
        Overlap(name, sum(counts[sentence] for sentence in seen), counts.total())
        for name, counts in parts.items()
    ]
    return bytes(apart), overlaps


def overlap_note(document: YamlFile, overlaps: Iterable[Overlap], drop: bool | None) -> str | None:
    """What the report says of the overlap. Refuses a large one, unless the study says what to do with it."""
    overlaps = [overlap for overlap in overlaps if overlap.shared]
    if not overlaps:
        return None
    shares = " and ".join(map(str, overlaps))
    if drop:
        return (
            f"As the study intends with 'drop_overlap', training leaves out the pairs that repeat {shares}."
        )
    if drop is None and any(100 * overlap.shared > _MOST_PERCENT * overlap.items for overlap in overlaps):
        raise document.error(
            ("data", "train"),
            f"also has {shares}, so a system could score by memory alone. Under 'data', write "
            "'drop_overlap: true' to train without them, or 'drop_overlap: false' to keep them, and any "
            "models that were trained on them.",
        )
    return f"The training data also has {shares}, so those are not new to the models."
