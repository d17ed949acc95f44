"""The files in a study's folder that people read: its tables, its page, its answer and its figures."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError, WarningKind, warn
from .files import read_json
from .outputs import Outputs, is_replaceable, read_checksums, refuse_to_replace, replace_together
from .runs import holding

LISTING = ".runspread-report.json"
_TEXTS = ("report.html", "answer.txt", "comparisons.csv")


def _from_before_checksums(folder: Path) -> list[str]:
    """The report files of release 0.1, which listed no checksums. Its page names each of its figures."""
    if (folder / LISTING).exists() or not (folder / "manifest.json").exists():
        return []
    page = (folder / "report.html").read_bytes() if (folder / "report.html").is_file() else b""
    names = ["answer.txt", "comparisons.csv"]
    if b"Written by runspread" in page and b"runspread-checksum" not in page:
        names.append("report.html")
    for figure in folder.glob("figures/*-*.svg"):
        if not page or f'"{figure.stem}"'.encode() in page:
            names.append(f"figures/{figure.name}")
    return [name for name in names if (folder / name).is_file()]


def edited_report_files(folder: str | Path) -> list[Path]:
    """The files that a new report would replace, and that are no longer, or never were, runspread's."""
    folder = Path(folder)
    checksums = read_checksums(folder / LISTING)
    names = {*_TEXTS, *checksums} - set(_from_before_checksums(folder))
    return [folder / name for name in names if not is_replaceable(folder / name, checksums.get(name, []))]


def intact_report(folder: Path) -> dict[str, bytes]:
    """The files of a finished study's report by name. Empty unless they are all there as they were listed."""
    paths = {name: folder / name for name in read_checksums(folder / LISTING)}
    is_whole = all(path.is_file() and path.stat().st_size for path in paths.values())
    if not is_whole or not any(folder.glob(".plan-*")) or edited_report_files(folder):
        return {}
    return {name: path.read_bytes() for name, path in paths.items()}


def check_report(folder: str | Path) -> None:
    """Refuses now what `store_report` would refuse at the end of the work."""
    refuse_to_replace(edited_report_files(folder))


def report_bytes(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode("utf-8", "replace") for name, text in files.items()}


def store_report(folder: Path, files: Mapping[str, str], overwrite: bool = False) -> None:
    """What an earlier analysis left, and this one does not replace, is removed."""
    with holding(str(folder)):
        outputs = Outputs(overwrite)
        outputs.add_folder(folder / LISTING, report_bytes(files), _from_before_checksums(folder))
        outputs.write()


def _table_checksums(folder: Path) -> dict[str, str] | None:
    """None for the tables of a release that kept no checksums."""
    try:
        return read_json(folder / "manifest.json").get("checksums")
    except InputError:
        return {}


def store_tables(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Writes all the files or none, in order, and deletes those given as None.

    Running a study again is the cure for a changed table, so that is not refused. The changed table is kept
    under another name.
    """
    written = _table_checksums(folder)
    kept: dict[Path, Path] = {}
    for name, data in files.items():
        path = folder / name
        if written is None or name.endswith(".json") or not path.is_file():
            continue
        present = path.read_bytes()
        checksum = hashlib.sha256(present).hexdigest()
        if checksum != written.get(name) and not (data or b"").startswith(present):
            kept[path] = folder / f"edited-{checksum[:8]}-{name}"
    copies = [(copy, path.read_bytes()) for path, copy in kept.items()]
    replace_together([*copies, *((folder / name, data) for name, data in files.items())])
    for path, copy in kept.items():
        warn(
            f"{path} had been edited, and was written anew. The edited table is kept as {copy.name}.",
            WarningKind.REMARK,
        )
