"""Reading text that has one segment on each line, however it was saved."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from io import BytesIO
from itertools import pairwise
from typing import Any

from ..errors import InputError, WarningKind, warn

StrPath = str | os.PathLike[str]

MAX_BYTES = 256 * 2**20
MAX_LINES = 5_000_000
MAX_LINE_CHARACTERS = 1_000_000

_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"\xd0\xcf\x11\xe0": "an Office file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a rich-text file",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
}
_SPREADSHEET_CELL = re.compile(r'"((?:[^"]|"")*)"')


def describe(path: StrPath) -> str:
    """A file's name in a message."""
    return "standard input" if path == "-" else os.fspath(path)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _read_within(stream: Any, name: str, max_bytes: int | None) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(2**16):
        size += len(chunk)
        _check_size(size, name, max_bytes)
        chunks.append(chunk)
    return b"".join(chunks)


def _check_size(size: int, name: str, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise InputError(
            f"{name}: larger than the limit of {max_bytes:,} bytes. "
            "Check that it is the right file, or split it."
        )


def _read_bytes(path: StrPath, name: str, max_bytes: int | None) -> bytes:
    try:
        if path != "-":
            _check_size(os.stat(path).st_size, name, max_bytes)
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            data = _read_within(stream, name, max_bytes)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Name the files in it.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    if data.startswith(b"\x1f\x8b"):
        import gzip
        import zlib

        try:
            return _read_within(gzip.GzipFile(fileobj=BytesIO(data)), name, max_bytes)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name}: a damaged gzip file ({error}). Make or copy it again.") from None
    return data


def _decode(data: bytes, name: str) -> str:
    for magic, kind in _CONTAINERS.items():
        if data.startswith(magic):
            raise InputError(f"{name}: this is {kind}. Save it as plain text, one segment on each line.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        byte, encoding = error.object[error.start], error.encoding
        line = error.object[: error.start].decode(encoding).count("\n") + 1
        raise InputError(
            f"{name}, line {line}: byte 0x{byte:02x} is not valid {encoding.upper()}. Save the "
            "file as UTF-8; if its encoding is Windows-1252 or Latin-1, `iconv -f cp1252 -t utf-8` does that."
        ) from None
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(
            f"{name}, line {line}: a NUL byte, so the file is binary, damaged, of mixed encodings, or "
            "UTF-16 without a byte-order mark. Save it as UTF-8 text."
        )
    return text


def check_line_lengths(lines: Sequence[str], name: str) -> None:
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        number, line = next((i, line) for i, line in enumerate(lines, 1) if len(line) > MAX_LINE_CHARACTERS)
        raise InputError(
            f"{name}, line {number}: {len(line):,} characters, over the limit of {MAX_LINE_CHARACTERS:,}. "
            "Put each segment on a line of its own."
        )


def read_text(path: StrPath, max_bytes: int | None = MAX_BYTES) -> str:
    """The text of a file that `read_lines` takes, with LF for CRLF and without byte-order marks."""
    name = describe(path)
    text = _decode(_read_bytes(path, name, max_bytes), name)
    # Joining files with `cat` leaves their marks at the start of later lines too.
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n").replace("\r\n", "\n")


def read_lines(path: StrPath, max_bytes: int | None = MAX_BYTES) -> list[str]:
    """The lines of a UTF-8, UTF-16 or UTF-32 file, gzipped or not. The string ``-`` is standard input.

    Only LF and CRLF end a line. Nothing is trimmed but line ends and byte-order marks.
    Another ``max_bytes``, or None for no limit, also lifts the limit on the number of lines.
    """
    name = describe(path)
    text = read_text(path, max_bytes)
    if max_bytes == MAX_BYTES and text.count("\n") > MAX_LINES:
        raise InputError(f"{name}: more than the limit of {MAX_LINES:,} lines. Check the file, or split it.")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    if "\n" not in text and "\r" in text.strip():
        raise InputError(
            f"{name}: its lines end in a carriage return (CR) alone, which ends no line here. Save it with "
            "LF or CRLF line ends."
        )
    check_line_lengths(lines, name)
    return lines


def _unquote_cells(rows: list[list[str]], name: str) -> list[list[str]]:
    """Undo a spreadsheet's quoting, if every quotation mark in the file is accounted for by it."""
    marked = [cell for row in rows for cell in row if '"' in cell]
    if not marked or not all(map(_SPREADSHEET_CELL.fullmatch, marked)):
        return rows
    # Spreadsheets quote a cell that holds quotation marks, and some quote all cells or those with a comma.
    cells = [cell for row in rows for cell in row if cell]
    for_commas = marked == [cell for cell in cells if "," in cell]
    if not (any('""' in cell[1:-1] for cell in marked) or marked == cells or for_commas):
        return rows
    message = f"{name}: {count(len(marked), 'cell')} quoted as a spreadsheet does; that quoting was removed."
    warn(message, WarningKind.REMARK)
    return [[cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in row] for row in rows]


def look_alike(cells: Sequence[str]) -> bool:
    """Whether two neighbouring cells share as many words as two references of one sentence do."""
    words = [set(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", cell.lower())) for cell in cells]
    return any(len(first & second) >= max(2, len(first | second) / 4) for first, second in pairwise(words))


def _split_columns(lines: list[str], name: str) -> list[list[str]]:
    tabbed = [number for number, line in enumerate(lines, 1) if "\t" in line.strip()]
    if not tabbed:
        return [lines]
    if 2 * sum("\t" in line for line in lines) <= sum(map(bool, lines)):
        doubtful = [number for number in tabbed if look_alike(lines[number - 1].split("\t"))]
        cause = f"{name}, line {(doubtful or tabbed)[0]}: a tab, though most lines have none"
        if doubtful or len(tabbed) > len(lines) / 20:
            raise InputError(
                f"{cause}. If tabs separate references, give every line the same number of them. If they are "
                "part of the text, replace them with spaces."
            )
        warn(f"{cause}. What it parts is not worded alike, so it is taken as text.", WarningKind.REMARK)
        return [lines]
    rows = _unquote_cells([line.split("\t") for line in lines], name)
    width = max(map(len, rows))
    if width * len(rows) > 10 * sum(map(len, rows)):
        number = next(i for i, row in enumerate(rows, 1) if len(row) == width)
        raise InputError(
            f"{name}, line {number}: {width:,} tab-separated references, far more than the other lines. "
            "Remove its extra tabs."
        )
    return _filled_columns([[row[i] if i < len(row) else "" for row in rows] for i in range(width)], name)


def _filled_columns(columns: list[list[str]], name: str) -> list[list[str]]:
    filled = [i for i, column in enumerate(columns) if any(map(str.strip, column))]
    if len(filled) <= filled[-1]:
        empty = count(filled[-1] + 1 - len(filled), "empty column")
        warn(f"{name}: {empty} left out of the references.", WarningKind.REMARK)
    columns = [columns[i] for i in filled]
    starts = [cell.strip() for cell in columns[0][1:]]
    if len(starts) > 1 and starts in ([str(first + i) for i in range(len(starts))] for first in (0, 1, 2)):
        raise InputError(f"{name}: the first column numbers the lines. Remove it, to leave references alone.")
    return columns


def read_references(paths: Sequence[StrPath]) -> list[list[str]]:
    """One list for each reference, from one file each or from the columns of one tab-separated file."""
    texts = [read_lines(path) for path in paths]
    if len(texts) == 1:
        return _split_columns(texts[0], describe(paths[0]))
    for path, lines in zip(paths, texts, strict=True):
        check_aligned(describe(path), lines, describe(paths[0]), texts[0])
        tabbed = [number for number, line in enumerate(lines, 1) if "\t" in line.strip()]
        if several := [number for number in tabbed if look_alike(lines[number - 1].split("\t"))]:
            raise InputError(
                f"{describe(path)}, line {several[0]}: several references with tabs between them, but beside "
                "other files each file is one reference. Give a tab-separated file of references alone. If "
                "the tabs are part of the text, replace them with spaces."
            )
    return texts


def _cause_of_mismatch(name: str, lines: Sequence[str], other_name: str, other: Sequence[str]) -> str:
    """Why ``lines`` may be longer than ``other``."""
    surplus = len(lines) - len(other)
    empty = [number for number, line in enumerate(lines, 1) if not line.strip()]
    if not other:
        return f"{other_name} is empty."
    if any("\r" in line.strip() for line in other):
        return f"{other_name} has carriage returns (CR) that end no line: save it with LF or CRLF line ends."
    if not any(line.strip() for line in lines[len(other) :]):
        return f"{name} ends with {count(surplus, 'empty line')} too many: remove them."
    if len(empty) >= surplus:
        return (
            f"{name} has {count(len(empty), 'empty line')}, the first at line {empty[0]}. Remove those that "
            f"stand for no segment, or keep the matching lines in {other_name}."
        )
    return "Each needs one line for each segment, in the same order, with no header, title or comment."


def check_aligned(name: str, lines: Sequence[str], other_name: str, other: Sequence[str]) -> None:
    """Refuse two texts of different lengths, naming both, their counts and the likely cause."""
    if len(lines) != len(other):
        cause = (
            _cause_of_mismatch(name, lines, other_name, other)
            if len(lines) > len(other)
            else _cause_of_mismatch(other_name, other, name, lines)
        )
        raise InputError(
            f"{name} has {count(len(lines), 'line')}, but {other_name} has {len(other)}. {cause}"
        )
