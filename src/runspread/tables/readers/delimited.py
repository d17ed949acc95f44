"""CSV, TSV and their kin. Text that turns out to be JSON is handed on."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import add

from ...errors import InputError
from ...text.lines import MAX_LINE_CHARACTERS, StrPath, read_text
from ..limits import MAX_BYTES, MAX_ROWS, check_limit
from ..sheet import HEAD_ROWS, NumberedRow, frame_from_rows, header_position
from ..table import Table
from .json_lines import check_json_size, from_json

_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d+(?:[eE][-+]?\d+)?\s?%?\s*")
_DELIMITERS, _NO_DELIMITER = "\t;|,", "\x1f"


def _rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(map(add, lines, repeat("\n")), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            # One quotation mark that is never closed would silently swallow the rows under it.
            if reader.line_num > number and any(
                sum(line.count(delimiter) >= len(row) - 1 > 0 for line in cell.split("\n")[1:]) > 1
                or (cell.endswith("\n") and cell.count("\n") > 1 and delimiter in cell)
                for cell in row
            ):
                raise csv.Error("a quotation mark opens a cell that runs over the following rows")
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{name}, row {number}: {error}. Close the quotation, and write a mark in it as "".'
        ) from None


def _agreement(head: list[str], delimiter: str) -> int:
    """How many of the first lines this delimiter splits alike; 0 if it is not plausible."""
    lines = [" ".join(line.split()) for line in head] if delimiter == " " else head
    rows = [next(csv.reader([line[:100_000]], delimiter=delimiter), []) for line in lines]
    split = [row for row in rows if len(row) > 1]
    if not any(map(any, split)) or len(rows[header_position(rows)]) < 2:
        return 0
    count = max(Counter(map(len, split)).values())
    count += (
        count == len(rows) - 1 > 1 and len(rows[0]) + 1 == len(rows[1]) and rows[1][0].isdecimal()
    )  # from R
    if delimiter == "," and all(_DECIMAL_COMMA.fullmatch(",".join(row)) for row in split):
        return 0  # one column of numbers such as 0,5
    return (
        count
        if count == len(rows) or (delimiter != " " and (count > 1 or 2 * len(split) >= len(rows)))
        else 0
    )


def _delimiter(lines: Sequence[str]) -> str:
    """Commas lose ties, as numbers have them too. Spaces are the last resort."""
    head = [line for line in lines if line.strip()]
    agreement = {delimiter: _agreement(head, delimiter) for delimiter in _DELIMITERS}
    if any(agreement.values()):
        return max(agreement, key=agreement.__getitem__)
    return " " if _agreement(head, " ") else _NO_DELIMITER


def _parts(content: str) -> Iterator[list[str]]:
    """The lines, some at a time, since all of them at once take several times the memory of the text."""
    start = 0
    while start < len(content):
        end = content.find("\n", start + 2**16) + 1 or len(content)
        yield content[start:end].removesuffix("\n").split("\n")
        start = end


def _lines(content: str) -> Iterator[str]:
    return chain.from_iterable(_parts(content))


def _short_lines(content: str, name: str) -> Iterator[list[str]]:
    for lines in _parts(content):
        check_limit(name, max(map(len, lines)), MAX_LINE_CHARACTERS, "characters in a line")
        yield lines


def from_text(path: StrPath, name: str) -> Table:
    content = read_text(path, MAX_BYTES)
    if "\r" in content:  # a lone CR does end a row of a table
        content = content.replace("\r\n", "\n").replace("\r", "\n")
    check_limit(name, content.count("\n") - 1, MAX_ROWS, "rows")
    remarks = ("#", "//", "```")
    first = next((s.strip() for s in _lines(content) if s.strip() and not s.startswith(remarks)), "")
    if re.match(r'\{\s*("|$)|\[\s*([{\[\]]|$)', first):
        check_json_size(content, name)
        return Table(from_json(["" if s.startswith(remarks) else s for s in _lines(content)], name), name)
    if first.startswith("version https://git-lfs"):
        raise InputError(f"{name}: this is a Git LFS pointer, not the table. Run `git lfs pull`.")
    lines: Iterator[str] = chain.from_iterable(_short_lines(content, name))
    head = list(islice(lines, HEAD_ROWS))
    if declared := re.fullmatch(r'"?sep=(.)"?', head[0] if head else ""):
        head[0] = ""
    delimiter = declared[1] if declared else _delimiter(head)
    lines = chain(head, lines)
    if delimiter == "|":  # a Markdown table's rule
        lines = ("" if re.fullmatch(r"[|:\s-]+", line) else line for line in lines)
    frame = frame_from_rows(_rows(lines, delimiter, name), name)
    return Table(frame, name, decimal_comma=delimiter == ";")
