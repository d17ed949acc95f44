"""Checks of the labels that name systems, runs and items."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..errors import AmbiguityError, InputError, Offer, flags
from ..tables.rows import split, varies_within
from ..tables.table import Table
from ..text.numerals import is_number
from .headers import Columns

_MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null")


def unlabelled(table: Table, columns: Sequence[str], words: Sequence[str] = _MISSING) -> np.ndarray:
    """For each row, whether all of these columns lack a label."""
    lacking = np.ones(len(table), dtype=bool)
    for codes, names in map(table.levels, columns):
        if set(map(str.lower, names)).isdisjoint(words):
            return np.zeros(len(table), dtype=bool)
        lacking &= np.array([name.lower() in words for name in names])[codes]
    return lacking


def refuse_unlabelled(table: Table, column: str, lacking: np.ndarray) -> None:
    if lacking.any():
        raise InputError(
            f"{table.place(int(np.argmax(lacking)), column)}: empty beside a score. Fill it in, even where "
            "it repeats the row above, or remove the row."
        )


def refuse_two_spellings(table: Table, column: str) -> None:
    seen: dict[str, str] = {}
    codes, names = table.levels(column)
    for code, name in enumerate(names):
        plain = unicodedata.normalize("NFKC", name).casefold().partition("±")[0].rstrip(" .,;*†‡%")
        if (other := seen.setdefault(" ".join(plain.split()) or name, name)) != name:
            raise InputError(
                f"{table.place(int(np.argmax(codes == code)), column)}: '{name}' and '{other}' differ only "
                "in case, spacing or a mark. Spell them alike if they are one, or else rename one."
            )


def with_plain_runs(table: Table, columns: Sequence[str], systems: Sequence[str], typed: bool) -> Table:
    """3 and 3.0 are one run. A word among a system's numbered runs is most often a row that sums them up, so
    it counts only in a column that the user named."""
    for column in columns:
        codes, names = table.levels(column)
        plain = [re.sub(r"^(\d+)\.0+$", r"\1", name) for name in names]
        if len(set(plain)) < len(names):
            table = table.assign({column: np.array(plain, dtype=object)[codes]})
        words = np.array([name.lower() not in _MISSING and not re.search(r"\d", name) for name in names])
        numbers = np.array([is_number(name) for name in names])
        if typed or not (words.any() and numbers.any()):
            continue
        for _, rows in split(table, systems):
            used = np.unique(codes[rows])
            if words[used].any() and numbers[used].sum() > 1:
                row = int(rows[np.argmax(words[codes[rows]])])
                raise AmbiguityError(
                    f"{table.place(row, column)}: '{names[codes[row]]}' stands among numbered runs. Remove a "
                    "row that sums up others.",
                    [Offer("If it is a run", flags("--run", columns))],
                )
    return table


def mixed_variants(table: Table, columns: Columns, apart: Sequence[str]) -> list[str]:
    """Signatures that rows with the same levels of `apart` would pool. runspread's version is no variant."""
    if columns.signature and varies_within(table, columns.signature, apart):
        names = table.levels(columns.signature).text()
        for _, rows in split(table, apart):
            variants = {name.partition(",runspread=")[0]: name for name in dict.fromkeys(names[rows]) if name}
            if len(variants) > 1:
                return list(variants.values())
    return []


def refuse_mixed_variants(table: Table, columns: Columns, apart: Sequence[str]) -> None:
    if variants := mixed_variants(table, columns, [*columns.never_pooled(), *apart]):
        raise InputError(
            f"{table.name}: the scores come from different variants of a metric, such as '{variants[0]}' and "
            f"'{variants[1]}'. Choose one with --where signature=SIGNATURE."
        )
