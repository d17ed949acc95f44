"""Reading word vectors: word2vec's text and binary formats, GloVe's text and fastText's .vec.

The format and the compression are told from the contents. Rows past the limit are not parsed, but they are
counted, so that a file which was cut short is refused whatever the limit.
"""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader, BytesIO, RawIOBase
from itertools import chain, takewhile
from typing import IO, Any, NamedTuple, cast

import numpy as np

from ..errors import InputError, WarningKind, warn
from ..text.lines import StrPath, count, describe

MAX_SIZE = 100_000  # numbers in one vector
_MAX_WORD_BYTES = 10_000
_MAX_LINE_BYTES = 40 * MAX_SIZE
_CHUNK_BYTES = 2**19
_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh[1-9]1AY": bz2, rb"\xfd7zXZ": lzma}
_WITH_GENSIM = "with gensim's save_word2vec_format."
_OTHER_FILES = {
    rb"PK\x03\x04": "a zip archive. Unpack it, and name the vectors in it.",
    rb"\xba\x16\x4f\x2f": f"a fastText model. Name its .vec file, or write one {_WITH_GENSIM}",
    rb"\x80[\x02-\x05]": f"a Python pickle, such as a saved gensim model. Write its vectors {_WITH_GENSIM}",
    rb"\x93NUMPY": "a numpy array, which has no words. Write a word and its numbers on each line.",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8.",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`.",
}
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f]")
_HEADER = "The first line gives the number of words and the size of a vector, as in '400000 300'."
_CUT_SHORT = "If the file was cut short, download or write it again; otherwise correct its first line."


@dataclass(frozen=True, eq=False)
class Vectors:
    words: list[str]  # distinct, in the file's order
    matrix: np.ndarray  # float32, a row for each word


class _Shape(NamedTuple):
    rows: int | None  # None if there is no header
    size: int
    origin: str  # for a message: what says so


class _Rows:
    """Collects the first `limit` distinct words of a file, with their vectors."""

    def __init__(self, name: str, size: int, limit: int | None) -> None:
        self._name, self._limit = name, limit
        self._words: dict[str, None] = {}
        self._matrix = np.empty((0, size), dtype=np.float32)
        self._repeated: list[int] = []
        self._undecodable: list[int] = []

    @property
    def full(self) -> bool:
        return len(self._words) == self._limit

    def add(self, lines: list[int], words: list[bytes], values: np.ndarray) -> None:
        start, kept = len(self._words), []
        for index, raw in enumerate(words):
            if len(self._words) == self._limit:
                break
            try:
                word = raw.decode()
            except UnicodeDecodeError:  # word2vec cuts a long word off, even within a character
                word = raw.decode(errors="backslashreplace")
                self._undecodable.append(lines[index])
            if word in self._words:
                self._repeated.append(lines[index])
            else:
                self._words[word] = None
                kept.append(index)
        values = values[kept]
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise InputError(
                f"{self._name}, line {lines[kept[finite.argmin()]]}: the vector holds NaN or infinity. "
                "The training may have diverged, or the file is damaged. Write it again."
            )
        # In place, and by what was read: a header can promise any number of rows.
        self._matrix.resize((len(self._words), self._matrix.shape[1]), refcheck=False)
        self._matrix[start:] = values

    def finish(self) -> Vectors:
        if not self._words:
            raise InputError(f"{self._name}: there are no vectors in it. Name another file.")
        if self._repeated:
            warn(
                f"{self._name}, line {self._repeated[0]}: this word occurred before, and its first vector "
                f"counts. Left out as repeats: {count(len(self._repeated), 'line')}.",
                WarningKind.REMARK,
            )
        if self._undecodable:
            cause = (
                f"{self._name}, line {self._undecodable[0]}: this word is not UTF-8, so no question can "
                f"match it ({count(len(self._undecodable), 'such word')})."
            )
            if len(self._undecodable) > max(1, len(self._words) / 100):
                raise InputError(
                    f"{cause} Convert the file; for text in Latin-1, `iconv -f latin1 -t utf-8` does that."
                )
            warn(cause, WarningKind.REMARK)
        return Vectors(list(self._words), self._matrix)


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return b"_" not in field


def _shown(text: bytes) -> str:
    return repr(text.strip()[:40].decode(errors="replace"))


def _ends_in_a_whole_number(fields: list[bytes], size: int) -> bool:
    """Whether a whole number, which is part of the word, precedes a vector of fractions of that size."""
    return size > 0 and fields[-size - 1].isdigit() and b"." in fields[-size]


def _split(line: bytes, place: str, shape: _Shape) -> tuple[bytes, list[bytes]]:
    """The careful way, for tabs, for GloVe's few words that hold spaces, and to find what is wrong."""
    fields = line.split()
    if len(fields) == shape.size and line.startswith(b" ") and all(map(_is_number, fields)):
        return b"", fields
    word, numbers = fields[: -shape.size], fields[-shape.size :]
    if not word or (
        len(word) > 1 and _is_number(word[-1]) and not _ends_in_a_whole_number(fields, shape.size)
    ):
        cut_short = not word and not line.endswith(b"\n")
        fix = _CUT_SHORT if cut_short else "Correct the one that is wrong."
        raise InputError(
            f"{place}: {count(len(fields) - 1, 'number')} after the word {_shown(fields[0])}, but "
            f"{shape.origin}. {fix}"
        )
    for field in numbers:
        if not _is_number(field):
            raise InputError(
                f"{place}: {_shown(field)} is not a number. Each line has a word and then numbers such as "
                "-0.25, separated by spaces."
            )
    return b" ".join(word), numbers


def _parse(lines: dict[int, bytes], name: str, shape: _Shape) -> tuple[list[bytes], np.ndarray]:
    parts = [line.partition(b" ") for line in lines.values()]
    if all(word and b"\t" not in word and rest.strip() for word, _, rest in parts):
        try:
            values = np.loadtxt([rest for _, _, rest in parts], np.float32, comments=None, ndmin=2)
            if values.shape == (len(parts), shape.size):
                return [word for word, _, _ in parts], values
        except ValueError:
            pass
    rows = [_split(line, f"{name}, line {number}", shape) for number, line in lines.items()]
    with np.errstate(over="ignore"):
        return [word for word, _ in rows], np.array([list(map(float, row)) for _, row in rows], np.float32)


def _read_text(lines: Iterator[bytes], name: str, shape: _Shape, first: int, rows: _Rows) -> None:
    waiting: dict[int, bytes] = {}
    batch, seen, last = max(_CHUNK_BYTES // (10 * shape.size), 1), 0, (first - 1, b"")
    for number, line in enumerate(lines, first):
        if len(line) >= _MAX_LINE_BYTES:
            raise InputError(f"{name}, line {number}: too long for a vector. Put each on a line of its own.")
        if line.isspace():
            continue
        if seen == shape.rows:
            raise InputError(
                f"{name}, line {number}: more words than the {shape.rows:,} that the header on line "
                f"{first - 1} gives. Correct the header."
            )
        seen, last = seen + 1, (number, line)
        if not rows.full:
            waiting[number] = line
            if len(waiting) == batch:
                rows.add(list(waiting), *_parse(waiting, name, shape))
                waiting = {}
    if waiting:
        rows.add(list(waiting), *_parse(waiting, name, shape))
    if seen:
        _split(last[1], f"{name}, line {last[0]}", shape)
    if shape.rows is not None and seen < shape.rows:
        raise InputError(
            f"{name}, line {last[0]}: the file ends after {count(seen, 'word')}, but the header on line "
            f"{first - 1} gives {shape.rows:,}. {_CUT_SHORT}"
        )


def _read_binary(data: bytes, stream: IO[bytes], name: str, shape: _Shape, first: int, rows: _Rows) -> None:
    """A record is a word, a space, its floats and perhaps a line feed. Messages count each as a line."""
    assert shape.rows is not None
    width, seen = 4 * shape.size, 0
    misfit = f"Either the file is damaged, or it is wrong that {shape.origin}."
    while True:
        words, values, start = [], [], 0
        while seen < shape.rows and 0 <= (space := data.find(b" ", start)) < len(data) - width:
            word = data[start:space].lstrip(b"\n")
            if b"\n" in word or b"\0" in word:
                raise InputError(f"{name}, line {first + seen}: {_shown(word)} is not a word. {misfit}")
            start, seen = space + 1 + width, seen + 1
            words.append(word)
            values.append(data[space + 1 : start])
        if words and not rows.full:
            matrix = np.frombuffer(b"".join(values), "<f4").reshape(len(words), shape.size)
            rows.add(list(range(first + seen - len(words), first + seen)), words, matrix)
        data = data[start:]
        if seen == shape.rows:
            break
        if len(data) > _MAX_WORD_BYTES + width:
            raise InputError(f"{name}, line {first + seen}: no word ends here. {misfit}")
        if not (more := stream.read(_CHUNK_BYTES)):
            raise InputError(
                f"{name}, line {first + seen}: the file ends {'within' if data.strip() else 'before'} vector "
                f"{seen + 1:,}, but the header on line {first - 1} gives {shape.rows:,} of {shape.size} "
                f"numbers each. {_CUT_SHORT}"
            )
        data += more
    if (data + stream.read(_CHUNK_BYTES)).strip():
        raise InputError(
            f"{name}, line {first + seen}: the file goes on after the {shape.rows:,} vectors of {shape.size} "
            f"numbers that the header on line {first - 1} gives. Correct the header."
        )


def _is_binary(sample: bytes, size: int) -> bool:
    """Whether what follows the first line is binary. Damaged text must still count as text."""
    fields = sample.lstrip(b"\r\n").partition(b"\n")[0].split()[1:]
    if len(fields) >= min(size, 2) and all(map(_is_number, fields[:2])):
        return False
    floats = sample.partition(b" ")[2][: 4 * size]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(floats, final=len(floats) < 16)
    except UnicodeDecodeError:
        return True
    return bool(_NOT_TEXT.search(floats))


def _last_numbers(fields: list[bytes]) -> int:
    """How many numbers a line ends in. Its first field is a word, even if it is a number."""
    return sum(1 for _ in takewhile(_is_number, reversed(fields[1:])))


def _shape(line: bytes, following: bytes, place: str, number: int) -> _Shape:
    """From the header, or from the first vector where there is none."""
    fields = line.split()
    if len(fields) == 2 and all(re.fullmatch(rb"[0-9]{1,18}", field) for field in fields):
        rows, size = map(int, fields)
        if not rows or not 0 < size <= MAX_SIZE:
            raise InputError(f"{place}: the header cannot be {_shown(line)}. {_HEADER}")
        return _Shape(rows, size, f"the header on line {number} gives a size of {size}")
    size, after = _last_numbers(fields), following.lstrip().partition(b"\n")[0].split()
    # A word with a space may end in a number, as 'route 66' does. The next lines then have fewer.
    next_sizes = [_last_numbers(row.split()) for row in following.split(b"\n", 5)[:5] if row.strip()]
    if next_sizes and size == min(next_sizes) + 1 and _ends_in_a_whole_number(fields, size - 1):
        size -= 1
    longer_next = len(after) > size + 1 and all(map(_is_number, after[1:]))
    could_be_header = size < 3 and (longer_next or _is_binary(following, 100))
    if not 0 < size <= MAX_SIZE or could_be_header or (len(fields) > size + 1 and size not in next_sizes):
        raise InputError(
            f"{place}: {_shown(line)} is neither a header nor a word and its vector. {_HEADER} "
            "Text files may do without it."
        )
    return _Shape(None, size, f"line {number} has {size}")


def _read(stream: IO[bytes], name: str, limit: int | None) -> Vectors:
    line, number = stream.readline(_MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8), 1
    for start, kind in _OTHER_FILES.items():
        if re.match(start, line):
            raise InputError(f"{name}: this is {kind}")
    while line.isspace():
        line, number = stream.readline(_MAX_LINE_BYTES), number + 1
    if not line:
        raise InputError(f"{name}: the file is empty. Name a file of word vectors.")
    sample = stream.read(2**16) + stream.readline(_MAX_LINE_BYTES)
    shape = _shape(line, sample, f"{name}, line {number}", number)
    rows = _Rows(name, shape.size, limit)
    lines = chain(BytesIO(sample), iter(lambda: stream.readline(_MAX_LINE_BYTES), b""))
    if shape.rows is None:
        _read_text(chain([line], lines), name, shape, number, rows)
    elif _is_binary(sample, shape.size):
        _read_binary(sample, stream, name, shape, number + 1, rows)
    else:
        _read_text(lines, name, shape, number + 1, rows)
    return rows.finish()


class _Unpacked(RawIOBase):
    """A compressed file that simply ends where it was cut off, so that the reader can name the line."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.cut_short = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.cut_short else int(self._stream.readinto1(buffer))
        except EOFError:
            self.cut_short = True
            return 0


def _read_file(stream: BufferedReader, name: str, limit: int | None) -> Vectors:
    start = stream.peek(8)
    module = next((module for magic, module in _COMPRESSED.items() if re.match(magic, start)), None)
    if module is None:
        return _read(stream, name, limit)
    with module.open(stream) as packed:
        unpacked = _Unpacked(packed)
        vectors = _read(BufferedReader(unpacked, 2**20), name, limit)
    if unpacked.cut_short:
        raise InputError(f"{name}: the compressed file was cut short. Download or write it again.")
    return vectors


def read_vectors(path: StrPath, limit: int | None = None) -> Vectors:
    """The first `limit` distinct words. The string ``-`` is standard input."""
    name = describe(path)
    try:
        with open(0 if path == "-" else path, "rb", 2**20, closefd=path != "-") as stream:
            return _read_file(cast(BufferedReader, stream), name, limit)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: this is a folder. Name the file of vectors in it.") from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
        raise InputError(f"{name}: a damaged compressed file ({error}). Download it again.") from None
