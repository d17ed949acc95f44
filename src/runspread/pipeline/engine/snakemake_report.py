"""What `snakemake --report` shows of a study: redacted copies of its tables and its report."""

import shutil
import sys
from pathlib import Path

from ...store.files import write_bytes
from ...store.study import StoredStudy


def is_asked_for() -> bool:
    return any(word.startswith("--report") for word in sys.argv[1:])


def copy_of(folder: str, name: str = "") -> str:
    """Where the copy is of a file in the study's folder."""
    return str(Path(folder, ".shared", name))


def write_copies(folder: str) -> None:
    """Does nothing without `--report`, or before the study has tables."""
    if is_asked_for() and Path(folder, "manifest.json").is_file():
        from ...reporting.shared import SharedStudy  # the analysis is slow to load
        from ...reporting.shared_files import folder_files

        files = folder_files(SharedStudy(StoredStudy(folder)))
        shutil.rmtree(copy_of(folder), ignore_errors=True)
        Path(copy_of(folder, "figures")).mkdir(parents=True)
        for name, data in files.items():
            write_bytes(copy_of(folder, name), data, sync=False)
