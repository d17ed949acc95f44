"""Text that is read again for each pass over it, so that a corpus need not fit in memory."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

from ...text.lines import MAX_LINE_CHARACTERS, read_lines

_HELD_BYTES = 2**20  # a file up to this size is read once and kept
_BLOCK_BYTES = 2**20


class Lines:
    def __init__(self, read: Callable[[], Iterable[str]], count: int | None = None) -> None:
        self._read, self._count = read, count

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        if self._count is None:
            self._count = sum(1 for _ in self)
        return self._count


Column = Lines | list[str]
Corpus = Mapping[str, Column]  # by role: source, target, reference1, ...


def _plain_blocks(path: Path) -> Iterator[list[str]]:
    """As `read_lines` has them. Raises ValueError at the first sign of anything but sound UTF-8 text."""
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        encoding = "utf-8-sig"
        while block := stream.read(_BLOCK_BYTES) + stream.readline(4 * MAX_LINE_CHARACTERS + 8):
            text = block.decode(encoding).removeprefix("\ufeff")
            lines = text.replace("\n\ufeff", "\n").replace("\r\n", "\n").split("\n")
            document = encoding == "utf-8-sig" and block.startswith((b"%PDF-", b"{\\rtf"))
            if document or b"\0" in block or max(map(len, lines)) > MAX_LINE_CHARACTERS:
                raise ValueError
            yield lines if lines[-1] else lines[:-1]
            encoding = "utf-8"


def lines_of(path: Path) -> Column:
    if path.stat().st_size <= _HELD_BYTES:
        return read_lines(path, max_bytes=None)
    try:
        count = sum(map(len, _plain_blocks(path)))
    except (ValueError, OSError, EOFError, zlib.error):
        return read_lines(path, max_bytes=None)  # which reads other encodings, and names the line of a fault
    return Lines(lambda: chain.from_iterable(_plain_blocks(path)), count)


def size_of(corpus: Corpus) -> int:
    return max(map(len, corpus.values()), default=0)


def between(lines: Column, start: int, stop: int | None) -> Column:
    if isinstance(lines, list):
        return lines[start:stop]
    return Lines(lambda: islice(lines, start, stop), len(range(len(lines))[start:stop]))


def joined(columns: list[Column]) -> Column:
    return Lines(lambda: chain.from_iterable(columns), sum(map(len, columns)))


def only(corpus: Corpus, kept: bytes | bytearray) -> dict[str, Column]:
    """`kept` has a byte for each line, which is 1 or 0."""
    return {role: Lines(partial(compress, lines, kept), sum(kept)) for role, lines in corpus.items()}


def encoded(lines: Iterable[str]) -> Iterator[bytes]:
    rest = iter(lines)
    while block := list(islice(rest, 256)):
        yield "\n".join([*block, ""]).encode("utf-8")


def digests(corpus: Corpus) -> dict[str, str]:
    """Of the text, so that saving a file again with other line ends or a byte-order mark changes nothing."""
    found = {role: hashlib.sha256() for role in corpus}
    for role, lines in corpus.items():
        for block in encoded(lines):
            found[role].update(block)
    return {role: digest.hexdigest() for role, digest in found.items()}
