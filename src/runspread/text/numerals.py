"""A score as people type it, in a table or in a file of sentence scores. It needs numpy alone."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "none", "null", "-", "--", "–", "—", "?", ".", "#n/a"]
)
_TRUTH = {"true": "1", "false": "0"}
_RIGHT_AND_WRONG = [
    *(("yes", "no"), ("y", "n"), ("pass", "fail"), ("passed", "failed")),
    *(("correct", "incorrect"), ("correct", "wrong"), ("right", "wrong")),
]
_SPACES = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))|\s+(?=%)")
_NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?%?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}%?")
_WITH_DECIMAL = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?%?"),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:[eE][+-]?\d+)?%?"),
}
_LARGEST = 1e100  # squares of squares must not overflow
SUMMARY = re.compile(
    r"(grand |sub|overall |sample )?"
    r"(mean|average|avg|median|min|minimum|max|maximum|sum|totals?|count|range|variance|overall|summary|summe"
    r"|gesamt|mittelwert|moyenne|s\.?d|std|st(d|andard)?\.? ?(dev|deviation|err|error))"
    r"\.?( ?(±|\+/-|\(|of |over |across ).*)? ?:?",
    re.IGNORECASE,
)


def _tidy(text: str) -> str:
    if text.startswith('="') and text.endswith('"'):  # how exports keep a spreadsheet from reformatting
        text = text[2:-1]
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("'").replace("−", "-").replace("–", "-")
    return _TRUTH.get(text.lower()) or _SPACES.sub("", text)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(_tidy(text)) is not None


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def word_for_right(cells: Sequence[str]) -> str | None:
    """Of a column that has only words such as yes and no. Headers and labels have them too, so they are
    no numbers by themselves."""
    words = {cell.strip().lower() for cell in cells if not is_missing(cell)}
    return next((pair[0] for pair in _RIGHT_AND_WRONG if words == set(pair)), None)


def _decimal_mark(texts: dict[int, str], comma_expected: bool, place: Callable[[int], str]) -> str:
    """The mark that the whole column fits. A point is decimal unless the column itself shows otherwise."""
    commas = [i for i, text in texts.items() if "," in text]
    if not commas:
        return "."
    misfits = {
        mark: [i for i, text in texts.items() if not form.fullmatch(text)]
        for mark, form in _WITH_DECIMAL.items()
    }
    if not misfits["."] and not misfits[","] and not comma_expected:
        typed = texts[commas[0]]
        raise InputError(
            f"{place(commas[0])}: '{typed}' could be {typed.replace(',', '.')} or {typed.replace(',', '')}. "
            "Write the column with decimal points and no thousands separator."
        )
    mark = "," if not misfits[","] else "."
    # 30.125 among decimal commas, or 30,125 among decimal points, is a slip sooner than thirty thousand.
    unsure = [i for i, text in texts.items() if _EITHER.fullmatch(text) and mark not in text]
    grouped = any("." in text and "," in text for text in texts.values())
    if odd := min(misfits.values(), key=len) or ([] if grouped else unsure):
        raise InputError(
            f"{place(odd[0])}: '{texts[odd[0]]}' does not use points and commas as the rest of the column "
            "does. Write every number with a decimal point and no thousands separator."
        )
    return mark


def check_finite(values: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > _LARGEST:
        row = int(np.argmax(np.abs(values) > _LARGEST))
        raise InputError(
            f"{place(row)}: {values[row]} is not a usable number. Empty the cell if it is missing."
        )
    return values


def _texts(cells: Sequence[str], place: Callable[[int], str], required: str) -> dict[int, str]:
    texts = {i: _tidy(cell) for i, cell in enumerate(cells) if required or not is_missing(cell)}
    for i, text in texts.items():
        if not _NUMBER.fullmatch(text):
            spread = "±" in text or "+/-" in text
            fix = "Give each run a row of its own." if spread else "Empty the cell if it is missing."
            raise InputError(f"{place(i)}: '{cells[i][:60]}' is not a number. {required or fix}")
    if len({text.endswith("%") for text in texts.values()}) > 1:
        i = next(i for i, text in texts.items() if text.endswith("%"))
        raise InputError(
            f"{place(i)}: '{cells[i]}' has a percent sign, and other cells have none. Use one scale."
        )
    return texts


def parse_numbers(
    cells: Sequence[str], comma_expected: bool, place: Callable[[int], str], required: str = ""
) -> np.ndarray:
    """One column's cells as floats, NaN where missing. ``place`` says where the cell at an index is.
    With ``required``, no cell may be missing, and it is the advice for one that is."""
    joined = "".join(cells)
    if joined.isascii() and "_" not in joined:
        try:
            values = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            pass
        else:
            if not required or np.isfinite(values).all():
                return check_finite(values, place)
    texts = _texts(cells, place, required)
    mark = _decimal_mark(texts, comma_expected, place)
    values = np.full(len(cells), np.nan)
    for i, text in texts.items():
        if not _WITH_DECIMAL[mark].fullmatch(text):
            raise InputError(f"{place(i)}: '{cells[i]}' is not a number. Empty the cell if it is missing.")
        values[i] = float(text.removesuffix("%").replace("," if mark == "." else ".", "").replace(",", "."))
    return check_finite(values, place)
