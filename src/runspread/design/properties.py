"""How hard an input is, by the properties that Hagmann, Meier and Riezler (2023) condition on."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_SENTENCE_BREAK = re.compile(r"(\w*)\s?[.!?]+[\"'”’)]*\s+(?=[\"'“‘(]*(\w))")
MAX_LEVELS = 30
"""Of a category or a setting that a difference may depend on."""
_UNSEEN = 1e-9  # just under the rarest word that wordfreq lists


def length(text: str) -> float:
    """In whitespace-separated tokens."""
    return len(text.split())


def rarity(text: str) -> float:
    """Minus the sum of the natural logarithms of the words' frequencies in wordfreq's English list."""
    from wordfreq import word_frequency

    return -sum(math.log(word_frequency(word, "en", minimum=_UNSEEN)) for word in _WORD.findall(text))


def flesch(text: str) -> float:
    """Flesch's (1948) reading ease, for English. Higher is easier."""
    from ..metrics.simplification.syllables import count_syllables

    words = _WORD.findall(text)
    # A stop after an initial or a title such as "Mr" ends no sentence.
    breaks = [
        not (before[:1].isupper() and len(before) <= 2) and (after.isupper() or text.islower())
        for before, after in _SENTENCE_BREAK.findall(text)
    ]
    syllables = sum(max(1, count_syllables(word)) for word in words)
    return (
        206.835 - 1.015 * len(words) / (1 + sum(breaks)) - 84.6 * syllables / len(words)
        if words
        else math.nan
    )


PROPERTIES: dict[str, Callable[[str], float]] = {"length": length, "rarity": rarity, "flesch": flesch}


def measure(name: str, texts: Sequence[str]) -> np.ndarray:
    """A text with no words has no reading ease of its own, and gets the mean of the others."""
    values = np.array([PROPERTIES[name](text) for text in texts], dtype=float)
    if np.isnan(values).all():
        raise InputError(f"The source has no words, so '{name}' cannot be measured. Check --source.")
    return np.where(np.isnan(values), np.nanmean(values), values)
