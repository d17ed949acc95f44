"""Run a study."""

import os

from ..errors import InputError
from ..pipeline.engine.controller import snakemake_words, start
from ..pipeline.plan.edits import edited_files, listing
from ..pipeline.yaml_file import study_file
from ..reporting.terminal import print_answer
from ..store.study import StoredStudy

KEEP_RUNS = "--keep-runs"
_OTHER_WORK = (
    "-n",
    "--dry",
    "--report",
    "--dag",
    "--rulegraph",
    "--filegraph",
    "--list",
    "--summary",
    "--unlock",
)


def run(
    study: str | os.PathLike[str] = "study.yaml", *flags: str, keep_runs: bool = False, **keywords: object
) -> int:
    """Run a study, print its answer, and return Snakemake's exit status.

    Results go under the working directory. Snakemake's flags can be given as text, as keywords, or
    both: `run("study.yaml", "--dry-run", cores=2)`. `show_log=True` shows its log in place of the progress.
    `keep_runs=True` says that edits to unlisted code have changed no result, so the finished runs stay.
    `overwrite=True` also replaces a report that was edited.
    An invalid study raises InputError.
    """
    words = snakemake_words(flags, keywords)
    if keep_runs or KEEP_RUNS in words:
        words = [*(word for word in words if word != KEEP_RUNS), "--config", "keep_runs=True"]
    file = study_file(study)
    status, stamp = start(file, words)
    if status == 0 and stamp and stamp.exists() and not any(word.startswith(_OTHER_WORK) for word in words):
        stored = StoredStudy(os.path.relpath(stamp.parent))
        if edited := edited_files(stored, file.parent):
            raise InputError(f"{file}: {listing(edited)} changed while the study ran. Run it again.")
        print_answer(stored)
    return status
