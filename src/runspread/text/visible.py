"""Text without what a reader cannot see in it."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # left by copying from a terminal's log


def visible(text: str) -> str:
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE).replace("\xa0", " ")
    return text.strip()
