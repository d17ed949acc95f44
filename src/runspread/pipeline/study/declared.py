"""Digests of the files that a study declares: scripts, word vectors, a metric of the user's."""

import contextlib
import hashlib
import io
import re
import time
import tokenize
from collections.abc import Sequence
from pathlib import Path

from ...store.files import digest
from ...store.runs import members
from ...system.locations import cache_dir

_CACHE_FROM_BYTES = 8_000_000  # anything smaller is quicker to read again


def cache_entry(paths: Sequence[Path], *context: object) -> Path | None:
    """Where to keep what was computed from large files, for as long as they are untouched."""
    stats = [path.stat() for path in paths]
    # The change time cannot be set back, but a second edit within its granularity would not move it.
    if sum(s.st_size for s in stats) < _CACHE_FROM_BYTES or any(time.time() - s.st_ctime < 3 for s in stats):
        return None
    state = [[s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns] for s in stats]
    return cache_dir() / "digests" / digest([[str(path.absolute()) for path in paths], state, *context])


def remember(entry: Path | None, text: str) -> None:
    if entry:
        with contextlib.suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.write_text(text)


# Strings and comments, found by a pattern because Python's own tokeniser cuts f-strings differently from
# one version to the next, and an upgrade must not change a key.
_STRING_OR_COMMENT = re.compile(
    r'''("""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')|#[^\n]*''',
    re.DOTALL,
)


def without_comments(code: str) -> list[str]:
    """The strings of a Python file as they are, and the code between them without comments or blank lines."""
    parts, between, position = [], "", 0
    for match in _STRING_OR_COMMENT.finditer(code):
        between += code[position : match.start()]
        position = match.end()
        if match[1] or (re.search(r"[\"']", match[0]) and between[-1:].strip()):
            # A '#' straight after code and before a quote may be inside a nested f-string, so it stays.
            parts += [between, match[0]]
            between = ""
    parts.append(between + code[position:] + "\n")
    parts[::2] = [re.sub(r"[ \t]*\n(?:[ \t]*\n)*", "\n", part) for part in parts[::2]]
    parts[0] = parts[0].lstrip("\n")
    return parts


def _python_digest(path: Path) -> str | None:
    try:
        with tokenize.open(path) as stream:
            return digest(without_comments(stream.read()))
    except (SyntaxError, UnicodeError, io.UnsupportedOperation):
        return None


def content_digest(path: Path) -> str:
    """A folder counts by its files, leaving out hidden ones and bytecode."""
    if path.is_dir():
        files = map(Path, members(str(path)))
        return digest({file.relative_to(path).as_posix(): content_digest(file) for file in files})
    if path.suffix == ".py" and (code := _python_digest(path)):
        return code
    entry = cache_entry([path])
    if entry and entry.is_file() and len(found := entry.read_text()) == 64:
        return found
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    remember(entry, found)
    return found
