"""Finding the data in a sheet: the header under a title, and the summaries and notes under the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import eq

import numpy as np
import pandas as pd

from ..errors import InputError, WarningKind, warn
from ..text.ids import may_be_id
from ..text.numerals import SUMMARY, is_missing, is_number
from ..text.vocabulary import HEADERS, plain_header
from .cells import label
from .limits import check_shape
from .table import Table, without_marks

NumberedRow = tuple[int, Sequence[str]]  # with its number in the file

HEAD_ROWS = 200
_STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    **dict.fromkeys(("mean", "average", "avg"), np.mean),
    **{"median": np.median, "min": np.min, "max": np.max, "sum": np.sum},
}
_CELLS_IN_A_PART = 20_000  # few enough to stay in the processor's cache
_ROWS_IN_A_FRAME = 50_000


def _filled(row: Sequence[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell.strip()}


def _wide_rows(head: Sequence[Sequence[str]], filled: list[set[int]]) -> tuple[int, list[int]]:
    """The usual number of cells in a row, and the rows that are no titles."""
    present = [i for i, row in enumerate(head) if filled[i] and not row[min(filled[i])].startswith("# ")]
    present = present or [i for i in range(len(head)) if filled[i]]
    width = sorted(len(filled[i]) for i in present)[len(present) * 2 // 3]
    # A title fills one cell. So does the header of a one-column table with its index, but not the first.
    return width, [i for i in present if 2 * len(filled[i]) > width or (width == 2 and 0 not in filled[i])]


def _widest_words(head: Sequence[Sequence[str]], filled: list[set[int]], words: list[int], width: int) -> int:
    words = [i for i in words if len(filled[i]) == max(len(filled[j]) for j in words)]
    if width == 1:
        return ([i for i in words if not is_missing(label(head[i][min(filled[i])]))] or words)[-1]
    last_gap = max((i for i in range(words[-1]) if not filled[i]), default=-1)
    return next(i for i in words if i > last_gap)


def header_position(head: Sequence[Sequence[str]]) -> int:
    """Among the first rows, the widest one of words above the data; the data start where numbers do."""
    filled = [_filled(row) for row in head]
    if not any(filled):
        return 0
    width, wide = _wide_rows(head, filled)
    known = {name for names in HEADERS.values() for name in names}
    for i in wide:
        if len(known.intersection(map(plain_header, head[i]))) >= min(2, width):
            return i
    values = [any(is_number(without_marks(cell[:200])) for cell in head[i]) for i in wide]
    start = next((k for k in range(len(wide)) if all(values[k : k + 3])), len(wide))
    words = [i for i, value in zip(wide[:start], values, strict=False) if not value]
    return _widest_words(head, filled, words, width) if words else wide[min(start, len(wide) - 1)]


def _is_note(row: Sequence[str], width: int) -> bool:
    texts = [cell.strip() for cell in row if cell.strip()]
    alone = len(texts) == 1 and not is_number(texts[0]) and not is_missing(texts[0])
    return texts[0].startswith("# ") or (alone and (len(row) < width or len(texts[0].split()) > 2))


def _listed(rows: Sequence[tuple[object, str]]) -> str:
    shown = ", ".join(f"row {number} ('{text[:40]}')" for number, text in rows[:8])
    return shown + (f" and {len(rows) - 8} more" if len(rows) > 8 else "")


def _check_short_row(row: Sequence[str], full: Sequence[str], header: Sequence[str], place: str) -> None:
    """A row may leave out its last cells. Where an earlier one is left out, the rest stand under the wrong
    headers, which shows as a score among words or among the numbers of runs."""
    for cell, usual, column in zip(row, full, header, strict=False):
        if is_missing(cell) or is_missing(usual):
            continue
        is_fraction = is_number(cell) and not cell.strip().isdecimal()
        numbers_runs = plain_header(column) in HEADERS["run"] and usual.strip().isdecimal()
        if is_fraction and (numbers_runs or not is_number(usual)):
            raise InputError(
                f"{place}: fewer cells than the header, and '{cell[:40]}' would stand under '{column}'. Give "
                "the row every cell, with NA for one that is missing."
            )


def _body(rows: Iterable[NumberedRow], header: Sequence[str], name: str) -> Iterator[NumberedRow]:
    """Rows of the header's width, without empty rows, notes and repeats of the header."""
    width, first, last = len(header), min(_filled(header)), max(_filled(header))
    labels = list(map(label, header))
    aside, short = [], []
    full: Sequence[str] = ()
    for number, row in rows:
        if (  # plainly data, as nearly every row is
            len(row) == width
            and row[0]
            and ((row[-1].strip() or row[1].strip()) if width > 1 else row[0].replace(".", "").isdigit())
            and row[first] != header[first]
            and row[0][0] != "#"
        ):
            full = row
            yield number, row
        elif not row or not (filled := _filled(row)):
            continue
        elif _is_note(row, width) or (len(row) == width and all(map(eq, map(label, row), labels))):
            aside.append((number, row[min(filled)]))
        elif max(filled) >= width:
            raise InputError(
                f"{name}, row {number}: {max(filled) + 1} cells, but the header has {width}. Give every "
                "column a name, and put quotation marks round a cell that holds the separator."
            )
        else:
            if len(row) <= last:
                _check_short_row(row, full, header, f"{name}, row {number}")
                short.append((number, row[0]))
            yield number, [*row[:width], *[""] * (width - len(row))]
    if aside:
        warn(f"{name}: set aside as notes or repeated headers: {_listed(aside)}.", WarningKind.REMARK)
    if short:
        warn(f"{name}: fewer cells than the header, so the last ones count as missing: {_listed(short)}.")


def _have_row_names(rows: list[Sequence[str]], width: int) -> bool:
    """R's write.table starts each row with its name, by default its number, and gives that no header."""
    names = [row[0] for row in rows]
    longer = len(rows) > 1 and width > 2 and all(max(_filled(row)) == width for row in rows)
    return longer and len(set(names)) == len(names) and all(map(str.isdecimal, names))


def frame_from_rows(rows: Iterator[NumberedRow], name: str) -> pd.DataFrame:
    head = []
    for number, row in islice(rows, HEAD_ROWS):
        check_shape(name, 1, len(row))
        head.append((number, row))
    if not any(_filled(row) for _, row in head):
        raise InputError(f"{name}: the table is empty. It needs a header and one row for each score.")
    position = header_position([row for _, row in head])
    header = head[position][1]
    if _have_row_names([row for _, row in head[position + 1 :] if _filled(row)], len(header)):
        cause = f"{name}: each row has one cell more than the header in row {head[position][0]}"
        # Were the last column the one with no name, the first would be as its header says.
        seconds = [row[1].strip() for _, row in head[position + 1 :] if _filled(row)]
        if (plain_header(header[0]) in HEADERS["run"] or may_be_id(header[0])) and not all(
            map(str.isdecimal, seconds)
        ):
            raise InputError(f"{cause}. Give every column a name.")
        warn(f"{cause}, so its first is taken for R's row name.", WarningKind.REMARK)
        header = ["", *header]
    above = [(number, row) for number, row in head[:position] if _filled(row)]
    for number, row in above:
        if len(_filled(row)) >= len(_filled(header)) > 2 and any(map(is_number, row)) and row[0][:1] != "#":
            raise InputError(
                f"{name}, row {number}: looks like data, but stands above the header in row "
                f"{head[position][0]}. Move it under the header, or remove it."
            )
    if doubtful := [(n, row[min(_filled(row))]) for n, row in above if len(_filled(row)) > 1]:
        message = f"{name}: took row {head[position][0]} as the header, and set aside {_listed(doubtful)}."
        warn(message, WarningKind.REMARK)
    frame = _gathered(_body(chain(head[position + 1 :], rows), header, name), len(header), name)
    names = [" ".join(label(cell).split()) for cell in header]
    used = [i for i, column in enumerate(names) if column or any(map(str.strip, frame[i]))]
    return frame[used].set_axis([names[i] or f"Unnamed: {i}" for i in used], axis=1)


def _parts(body: Iterator[NumberedRow], width: int, name: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some rows' numbers, and their cells. Equal cells that are near share one string, to save memory."""
    count = 0
    while True:
        numbers: list[int] = []
        cells: list[str] = []
        for number, row in islice(body, _CELLS_IN_A_PART // width + 1):
            numbers.append(number)
            cells += row
        if not cells:
            return
        count += len(numbers)
        check_shape(name, count, width)
        codes, distinct = pd.factorize(np.array(cells, dtype=object))
        yield np.array(numbers), distinct[codes].reshape(len(numbers), width)


def _gathered(body: Iterator[NumberedRow], width: int, name: str) -> pd.DataFrame:
    """pandas keeps text in far less memory than Python does, so it is given some rows at a time."""
    parts, frames = _parts(body, width, name), []
    while some := list(islice(parts, _ROWS_IN_A_FRAME * width // _CELLS_IN_A_PART + 1)):
        numbers, cells = map(np.concatenate, zip(*some, strict=True))
        frames.append(pd.DataFrame(dict(enumerate(cells.T)), index=numbers, dtype=str, copy=False))
    if not frames:
        raise InputError(f"{name}: there are no rows under the header. It needs one row for each score.")
    return frames[0] if len(frames) == 1 else pd.concat(frames)


def _sums_up(table: Table, row: int, word: str, others: np.ndarray) -> bool:
    """Whether a row whose word could name a system, as in 'mean' and 'max' pooling, has that statistic of
    the others in some column, to the digits that it shows."""
    if (statistic := _STATISTICS.get(word.strip().lower())) is None:
        return True
    for _, column in table.frame.items():
        cells = [label(cell).strip().rstrip("% ").replace(",", ".") for cell in column.to_numpy(dtype=object)]
        values = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(dtype=float)
        if np.isfinite(values[row]) and len(rest := values[others & np.isfinite(values)]):
            digits = min(len(cells[row].removesuffix(".0").partition(".")[2]), 6)
            if abs(statistic(rest) - values[row]) <= 10.0**-digits:
                return True
    return False


def without_summaries(table: Table) -> Table:
    """Sets aside rows such as "Mean" and "Total", and says which. A system called "mean" stays.

    Such a word marks a summary where it stands among numbers or run labels, where its row lacks a cell that
    all other rows have, or where it occurs just once and only such rows follow.
    """
    tail = table.frame.iloc[-200:].to_numpy(dtype=object)
    tail = tail[~pd.isna(tail).all(axis=1)][-30:]
    marked = [
        column
        for column, values in zip(table.columns, tail.T, strict=True)
        if any(isinstance(value, str) and SUMMARY.fullmatch(value.strip()) for value in values)
        and table.has_one(column)
    ]
    if not marked:
        return table
    words = {
        column: np.array([bool(SUMMARY.fullmatch(name)) for name in table.levels(column).names])
        for column in marked
    }
    suspect = np.any([words[column][table.levels(column).codes] for column in marked], axis=0)
    empty = (table.frame.isna() | (table.frame.astype(object) == "")).to_numpy()
    ordinary = ~suspect & (~empty).any(axis=1)
    if not ordinary.any():
        return table
    lacking = empty[:, ~empty[ordinary].any(axis=0)].any(axis=1)
    trailing = np.arange(len(table)) > np.flatnonzero(ordinary)[-1]
    aside: dict[int, str] = {}
    for column in marked:
        codes, names = table.levels(column)
        others = [name for name, word in zip(names, words[column], strict=True) if name and not word]
        ids = plain_header(column) in HEADERS["run"] or (bool(others) and all(map(is_number, others)))
        once = (np.bincount(codes) == 1)[codes] & trailing & (ordinary.sum() > 1)
        for row in np.flatnonzero(words[column][codes] & once & ~(ids | lacking)).tolist():
            if not _sums_up(table, row, word := names[codes[row]], ordinary):
                raise InputError(
                    f"{table.name}, row {table.frame.index[row]}: '{word}' may name a summary, but its "
                    "numbers are not that of the rows above. If it is a summary, remove it. If it is data, "
                    f"rename it, as '{word}-system'."
                )
        aside |= {
            int(row): names[codes[row]]
            for row in np.flatnonzero(words[column][codes] & (ids | lacking | once))
        }
    if aside:
        listed = _listed([(table.frame.index[row], aside[row]) for row in sorted(aside)])
        warn(f"{table.name}: set aside as summaries of the other rows: {listed}.", WarningKind.REMARK)
    return table.take(~np.isin(np.arange(len(table)), list(aside)))
