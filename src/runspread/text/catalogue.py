"""Public data: where each file is, whom to credit for it, and a checked local copy of it."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import InputError
from ..system.locations import BUNDLE, cache_dir, worker_module

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 15  # of silence; a slow download may take any time


@dataclass(frozen=True)
class Entry:
    key: str
    commit: str
    sha256: str
    size: int
    licence: str
    credit: str

    @property
    def url(self) -> str:
        owner, repository, path = self.key.split("/", 2)
        return f"{_HOST}/{owner}/{repository}/{self.commit}/{quote(path)}"


@cache
def _catalogue() -> dict[str, Any]:
    return json.loads((BUNDLE / "resources" / "catalogue.json").read_text(encoding="utf-8"))


@cache
def _entries() -> dict[str, Entry]:
    return {
        key: Entry(key, group["commit"], file["sha256"], file["size"], group["licence"], group["credit"])
        for group in _catalogue()["collections"]
        for path, file in group["files"].items()
        for key in [f"{group['folder']}/{path}"]
    }


def keys() -> list[str]:
    return list(_entries())


def entry(key: str) -> Entry:
    if key not in _entries():
        near = get_close_matches(key, keys(), n=1)
        fix = f"Did you mean '{near[0]}'?" if near else "A key has the form OWNER/REPOSITORY/PATH."
        raise InputError(f"The catalogue has no file '{key}'. {fix}")
    return _entries()[key]


def test_sets() -> dict[str, dict[str, Any]]:
    return _catalogue()["test_sets"]


def _holds(path: Path, wanted: Entry) -> bool:
    if not path.is_file() or path.stat().st_size != wanted.size:
        return False
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == wanted.sha256


def _download(wanted: Entry, target: Path) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    print(f"Downloading {wanted.key} ({wanted.credit}; licence: {wanted.licence})", file=sys.stderr)
    offline = f"save it as FOLDER/{wanted.key} and set RUNSPREAD_DATA_MIRROR=FOLDER."
    try:
        with urlopen(wanted.url, timeout=_TIMEOUT_SECONDS) as response:
            data = response.read(wanted.size + 1)
    except (OSError, HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise InputError(f"Could not download {wanted.url}: {reason}. Without internet, {offline}") from None
    if hashlib.sha256(data).hexdigest() != wanted.sha256:
        raise InputError(f"{wanted.url} arrived with the wrong checksum. Try again, or {offline}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        worker_module("_folder").write_bytes(str(target), data)
    except OSError as error:
        raise InputError(
            f"{target}: cannot be written: {error.strerror}. Set RUNSPREAD_CACHE to another folder."
        ) from None


def fetch(key: str) -> Path:
    """The file, from RUNSPREAD_DATA_MIRROR, the cache or the network, in that order. Always checked."""
    wanted = entry(key)
    if mirror := os.environ.get("RUNSPREAD_DATA_MIRROR"):
        mirrored = Path(mirror).expanduser().absolute() / key
        if _holds(mirrored, wanted):
            return mirrored
        if mirrored.exists():
            raise InputError(
                f"{mirrored}: its checksum is not the catalogue's, so it was changed or is of another "
                f"version. Replace it with {wanted.url}, keeping the line ends as they are."
            )
    cached = cache_dir() / "data" / key
    if not _holds(cached, wanted):
        _download(wanted, cached)
    return cached
