"""Writes the files that people ask for: only over runspread's own, and all of them or none.

A file is runspread's own while it has the checksum that it was written with. A page or an archive travels
alone, so it carries that checksum inside. A folder of files has them in a hidden list. Both kinds of proof
survive a move, a copy and git.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import InputError
from .files import FORMAT

_SEAL = b"runspread-checksum:"
_SEALED = re.compile(_SEAL + rb"([0-9a-f]{64})")
_GZIP_HEADER_BYTES, _GZIP_HAS_COMMENT = 10, b"\x10"


def _checksum(data: bytes) -> str:
    """Git may change line ends on checkout, which is no edit."""
    plain = re.sub(rb"\r+\n", b"\n", data) if b"\r" in data else data
    return hashlib.sha256(plain).hexdigest()


def _with_seal(unsealed: bytes) -> bytes:
    return unsealed.replace(_SEAL, _SEAL + _checksum(unsealed).encode(), 1)


def sealed_page(page: str) -> bytes:
    """The HTML with its own checksum, in a comment after the doctype."""
    doctype, _, rest = page.encode("utf-8", "replace").partition(b">")
    return _with_seal(doctype + b">\n<!-- " + _SEAL + b" -->" + rest)


def sealed_archive(archive: bytes) -> bytes:
    """A gzip file whose header has no optional field, with its own checksum as the comment (RFC 1952)."""
    header = archive[:3] + _GZIP_HAS_COMMENT + archive[4:_GZIP_HEADER_BYTES]
    return _with_seal(header + _SEAL + b"\0" + archive[_GZIP_HEADER_BYTES:])


def _seal_is_intact(data: bytes) -> bool:
    seal = _SEALED.search(data, 0, 200)
    return seal is not None and _checksum(data[: seal.start(1)] + data[seal.end(1) :]) == seal[1].decode()


def read_checksums(listing: Path) -> dict[str, list[str]]:
    """The checksums that each listed file may have. A list that is gone or damaged vouches for nothing."""
    try:
        listed = json.loads(listing.read_bytes())["checksums"]
        return {name: list(listed[name]) for name in listed if not re.search(r"^/|\.\./", name)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _listing_text(checksums: Mapping[str, list[str]]) -> bytes:
    return (json.dumps({"format": FORMAT, "checksums": checksums}, indent=1, sort_keys=True) + "\n").encode()


def listing_of(files: Mapping[str, bytes]) -> bytes:
    """The contents of the hidden list that vouches for these files."""
    return _listing_text({name: [_checksum(data)] for name, data in files.items()})


def is_replaceable(path: Path, checksums: Iterable[str] = ()) -> bool:
    """Whether nobody's work is lost with the file: it is absent, empty, or as runspread wrote it."""
    if not path.is_file():
        return True
    data = path.read_bytes()
    return not data or _seal_is_intact(data) or _checksum(data) in checksums


def refuse_to_replace(paths: Iterable[Path]) -> None:
    """Raises an error that names the files, if there are any."""
    names = sorted(map(str, paths))
    if names:
        exist, them = ("exists", "it") if len(names) == 1 else ("exist", "them")
        raise InputError(
            f"{', '.join(names)} {exist} already, edited or not known to be runspread's, so nothing was "
            f"written. Move {them} away, or give --overwrite to replace {them}."
        )


def _make_folders(folder: Path, made: list[Path]) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent, made)
        folder.mkdir(exist_ok=True)
        made.append(folder)


def _write_partial(partial: Path, data: bytes, target: Path) -> None:
    with partial.open("xb") as stream:
        if target.exists():
            with contextlib.suppress(OSError):  # some file systems have no modes
                shutil.copymode(target, partial)
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def replace_together(changes: Iterable[tuple[Path, bytes | None]]) -> None:
    """Gives each path its contents, in order, or deletes it for None. It does not ask whose the files are.

    All the data is on disk before the first file is replaced, so a full disk changes nothing. A link stays a
    link, and a device or a pipe is written to.
    """
    ready: list[tuple[Path | None, Path]] = []
    made: list[Path] = []
    path = Path()
    try:
        for path, data in changes:
            if data is None:
                ready.append((None, path))
            elif path.exists() and not path.is_file():
                path.write_bytes(data)
            else:
                target = Path(os.path.realpath(path))
                _make_folders(target.parent, made)
                ready.append((partial := target.with_name(f".{uuid.uuid4().hex}.partial"), target))
                _write_partial(partial, data, target)
    except BaseException as error:
        for staged, _ in ready:
            if staged and staged.exists():
                staged.unlink()
        for folder in reversed(made):
            with contextlib.suppress(OSError):
                folder.rmdir()
        if not isinstance(error, OSError):
            raise
        cause = "a file has the name of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"{path}: cannot be written ({cause}), so no file was changed. Make room, or choose another "
            "place."
        ) from None
    for staged, path in ready:
        if staged:
            os.replace(staged, path)
        else:
            path.unlink(missing_ok=True)


class Outputs:
    """All that one command writes. Nothing is touched before `write`."""

    def __init__(self, overwrite: bool = False) -> None:
        self._overwrite = overwrite
        self._changes: list[tuple[Path, bytes | None]] = []
        self._foreign: list[Path] = []

    def add(self, path: Path, data: bytes, checksums: Iterable[str] = ()) -> None:
        """`checksums` are those that runspread has written the file with before."""
        if path.is_dir():
            raise InputError(f"{path}: is a folder, so nothing was written. Move it, or choose another name.")
        if not self._overwrite and not is_replaceable(path, [_checksum(data), *checksums]):
            self._foreign.append(path)
        self._changes.append((path, data))

    def add_folder(self, listing: Path, files: Mapping[str, bytes], unlisted: Iterable[str] = ()) -> None:
        """Files by their paths from the folder of `listing`, the hidden list of their checksums.

        A listed file that is not among them is deleted, unless it has been edited. `unlisted` names files
        that count as listed, as they are now.
        """
        folder, earlier = listing.parent, read_checksums(listing)
        earlier |= {name: [_checksum((folder / name).read_bytes())] for name in unlisted}
        # A kill between two renames leaves old and new files, so meanwhile the list vouches for both.
        both = earlier | {name: [_checksum(data), *earlier.get(name, [])] for name, data in files.items()}
        self._changes.append((listing, _listing_text(both)))
        for name, data in files.items():
            self.add(folder / name, data, earlier.get(name, []))
        for name in earlier.keys() - files.keys():
            if (folder / name).is_file() and is_replaceable(folder / name, earlier[name]):
                self._changes.append((folder / name, None))
        self._changes.append((listing, listing_of(files)))

    def write(self) -> None:
        refuse_to_replace(self._foreign)
        replace_together(self._changes)
