"""The last two steps of a study: its tables, and then its report."""

from pathlib import Path

from ...errors import InputError
from ...store.layout import Layout, describe
from ...store.study import StoredStudy
from ...store.tables import write_tables
from .states import unfinished_runs


def aggregate(layout: Layout, stamp: str = "") -> bool:
    """Writes the tables from the runs that are finished, and says whether that is all of them."""
    missing = [
        {"stage": run.stage, "state": run.state, "levels": describe(run.levels), "cause": run.cause}
        | {"log": run.log, "folder": run.folder, "evaluations": len(run.rows)}
        for run in unfinished_runs(layout)
        if run.ready
    ]
    write_tables(layout, missing, stamp)
    return not missing


def write_report(folder: str | Path) -> None:
    """If the analysis fails, the page says so, and nothing else of an analysis is left."""
    from ...reporting.study_report import study_files  # Matplotlib is slow to load

    study = StoredStudy(folder)
    files, failure = study_files(study)
    study.write_report(files)
    if failure:
        raise InputError(
            f"The analysis stopped: {failure}\nThe scores are safe in {folder}/scores.tsv, and the same "
            "command tries again."
        )
