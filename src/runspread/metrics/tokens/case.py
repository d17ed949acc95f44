"""Unicode's full case mappings for a locale.

Python has those that hold in every language. SpecialCasing.txt and CaseFolding.txt add rules for Turkish,
Azeri and Lithuanian alone, and those are here. Nothing is normalised, as in the standard.
"""

import re
from collections.abc import Callable
from unicodedata import combining

CASES = ("none", "lower", "upper", "fold")

_THREE_LETTERS = {"tur": "tr", "aze": "az", "lit": "lt"}
_DOT = "\u0307"
_ABOVE = 230  # the combining class of a mark above its letter
_ACCENTED_I = {"Ì": f"i{_DOT}\u0300", "Í": f"i{_DOT}\u0301", "Ĩ": f"i{_DOT}\u0303"}
# Letters that lose their dot under an accent: the property Soft_Dotted, which `unicodedata` lacks.
_SOFT_DOTTED = frozenset(
    "ij\u012f\u0249\u0268\u029d\u02b2\u03f3\u0456\u0458\u1d62\u1d96\u1da4\u1da8\u1e2d\u1ecb\u2071\u2148\u2149"
    "\u2c7c\U0001df1a\U0001e04c\U0001e04d\U0001e068"
) | {chr(first + offset) for first in range(0x1D422, 0x1D693, 52) for offset in (0, 1)}


def read_locale(text: str) -> str:
    """The language of a locale such as tr, tr-TR or tr_TR.UTF-8, since nothing else in it affects case."""
    match = re.fullmatch(r"([a-z]{2,3})([-_.@][\w.@-]+)?", text.lower())
    if not match:
        raise ValueError("Write a language code such as en, de or tr, or a locale such as tr_TR.")
    return _THREE_LETTERS.get(match[1], match[1])


def _neighbour(word: str, place: int, step: int) -> str:
    """The next character in that direction, passing over marks that do not stand above their letter."""
    place += step
    while 0 <= place < len(word) and combining(word[place]) not in (0, _ABOVE):
        place += step
    return word[place] if 0 <= place < len(word) else "\0"


def _turkic_lower(word: str) -> str:
    if _DOT in word:  # an I and a dot above it are one letter, the dotted capital
        word = "".join(
            "i" if letter == "I" and _neighbour(word, place, 1) == _DOT else letter
            for place, letter in enumerate(word)
            if letter != _DOT or _neighbour(word, place, -1) != "I"
        )
    return word.replace("İ", "i").replace("I", "ı").lower()


def _turkic_upper(word: str) -> str:
    return word.replace("i", "İ").upper()


def _turkic_fold(word: str) -> str:
    return word.replace("İ", "i").replace("I", "ı").casefold()


def _lithuanian_lower(word: str) -> str:
    """An i or j keeps its dot under an accent, so the dot is spelled out."""
    if word.isascii():
        return word.lower()
    return "".join(
        letter + _DOT
        if letter in "IJĮ" and combining(_neighbour(word, place, 1)) == _ABOVE
        else _ACCENTED_I.get(letter, letter)
        for place, letter in enumerate(word)
    ).lower()


def _lithuanian_upper(word: str) -> str:
    if _DOT in word:
        word = "".join(
            letter
            for place, letter in enumerate(word)
            if letter != _DOT or _neighbour(word, place, -1) not in _SOFT_DOTTED
        )
    return word.upper()


_Mappings = dict[str, Callable[[str], str]]
_GENERAL: _Mappings = {"none": str, "lower": str.lower, "upper": str.upper, "fold": str.casefold}
_TURKIC: _Mappings = {"lower": _turkic_lower, "upper": _turkic_upper, "fold": _turkic_fold}
_LITHUANIAN: _Mappings = {"lower": _lithuanian_lower, "upper": _lithuanian_upper}
_SPECIAL = {"tr": _TURKIC, "az": _TURKIC, "lt": _LITHUANIAN}


def mapping(case: str, language: str) -> Callable[[str], str]:
    return _SPECIAL.get(language, {}).get(case, _GENERAL[case])
