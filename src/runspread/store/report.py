"""The report in a study's folder: its page, its answer and its figures."""

from collections.abc import Mapping
from pathlib import Path

from .files import write_bytes
from .runs import holding


def store_report(folder: Path, files: Mapping[str, str]) -> None:
    """What an earlier analysis left, and this one does not replace, is removed."""
    figures = folder / "figures"
    with holding(str(folder)):
        figures.mkdir(exist_ok=True)
        for name, text in files.items():
            write_bytes(folder / name, text.encode("utf-8", "replace"))
        older = ["comparisons.csv", "answer.txt", *(f"figures/{svg.name}" for svg in figures.glob("*.svg"))]
        for name in set(older) - files.keys():
            (folder / name).unlink(missing_ok=True)
