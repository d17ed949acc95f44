"""Language codes, as BCP 47 has them, and scripts that are written without spaces."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

TAG = r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{2,8}){0,3}"
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]")
_COUNTRIES = {"cn": "zh", "jp": "ja", "cz": "cs", "gr": "el", "dk": "da", "ua": "uk", "vn": "vi"}


class Languages(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{base(self.source)}-{base(self.target)}"

    def for_rules(self) -> "Languages":
        """As tokenisers name them: Moses has rules for fr, and none for fra or fr-CA."""
        return Languages(*map(base, self))

    @property
    def translates(self) -> bool:
        return base(self.source) != base(self.target)


@cache
def base(tag: str) -> str:
    """The language alone, by its shortest code: zh for zho_Hans, zh-TW and cmn."""
    if re.fullmatch("[a-z]{2}", tag):
        return tag
    from langcodes import Language

    with suppress(ValueError):
        return Language.get(tag).prefer_macrolanguage().language or tag
    return tag


@cache
def fault(tag: str) -> str | None:
    """Why it is no language code."""
    if tag == "en":
        return None
    from langcodes import tag_is_valid

    if re.fullmatch(TAG, tag) and tag_is_valid(tag):
        return None
    fix = f"Did you mean '{_COUNTRIES[tag]}'?" if tag in _COUNTRIES else "Write one such as de, zh or pt-BR."
    return f"'{tag}' is no language code. {fix}"


@cache
def spellings(tag: str) -> list[str]:
    """As multilingual models write it, the most exact first: de, de_DE, de_XX, deu_Latn."""
    from langcodes import Language
    from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES

    found = [tag, base(tag)]
    with suppress(ValueError, LookupError):
        full = Language.get(tag).maximize()
        members = [member for member, macro in NORMALIZED_MACROLANGUAGES.items() if macro == full.language]
        found += [f"{base(tag)}_{region}" for region in (full.territory, "XX", base(tag).upper())]
        found += [f"{code}_{full.script}" for code in (full.to_alpha3(), *members)]
    return list(dict.fromkeys(found))


def needs_more_letters(lines: Sequence[str]) -> bool:
    """Whether they have more letters beyond a to z than names and loanwords bring into English."""
    sample = "".join(lines[:: max(1, len(lines) // 1000)])[:200_000]
    if sample.isascii():
        return False
    letters = list(filter(str.isalpha, sample))
    others = len(letters) - sum(map(str.isascii, letters))
    return others > len(letters) / 10 or others > max(5, len(letters) / 200)


def unspaced(lines: Sequence[str]) -> bool:
    """Whether they are in Chinese, Japanese, Thai or a like script, and have not been split into words."""
    sample = "".join(lines[:: max(1, len(lines) // 200)])
    return not sample.isascii() and len(_UNSPACED.findall(sample)) > max(
        len(sample) / 4, 6 * sample.count(" ")
    )
