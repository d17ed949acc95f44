"""What `snakemake --report` shows of a study: redacted copies of its tables and its report."""

import shutil
import sys
from pathlib import Path

from snakemake.io import directory, report

from ...store.files import write_bytes
from ...store.study import StoredStudy


def _is_asked_for() -> bool:
    return any(word.startswith("--report") for word in sys.argv[1:])


def _copy_of(folder: str, name: str = "") -> str:
    """Where the copy is of a file in the study's folder."""
    return str(Path(folder, ".shared", name))


def write_copies(folder: str) -> None:
    """Does nothing without `--report`, or before the study has tables."""
    if _is_asked_for() and Path(folder, "manifest.json").is_file():
        from ...reporting.shared import SharedStudy  # the analysis is slow to load
        from .study_report import folder_files

        files = folder_files(SharedStudy(StoredStudy(folder)))
        shutil.rmtree(_copy_of(folder), ignore_errors=True)
        Path(_copy_of(folder, "figures")).mkdir(parents=True)
        for name, data in files.items():
            write_bytes(_copy_of(folder, name), data, sync=False)


def outputs(folder: str) -> list[str]:
    """The copies, marked for the report. Without `--report` there are none."""
    if not _is_asked_for():
        return []
    tables = [
        report(
            _copy_of(folder, path.name),
            caption=f"../report/{path.stem}.rst",
            category="Tables",
            labels={"table": path.stem},
        )
        for path in map(Path, ("summary.tsv", "scores.tsv", "comparisons.csv", "report.html"))
    ]
    figures = report(
        directory(_copy_of(folder, "figures")),
        patterns=["{figure,[a-z]+}-{scores}.svg"],
        caption="../report/figure.rst",
        category="Figures",
        labels={"figure": "{figure}", "scores": "{scores}"},
    )
    return [*tables, figures]
