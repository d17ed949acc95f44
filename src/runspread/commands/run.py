"""Run a study."""

import contextlib
import os
from pathlib import Path

from ..pipeline.engine.controller import checked_plan, snakemake_words, start, value_of
from ..reporting.terminal import print_answer
from ..store.study import StoredStudy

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


def run(study: str | os.PathLike[str] = "study.yaml", *flags: str, **keywords: object) -> int:
    """Run a study, print its answer, and return Snakemake's exit status.

    Results go under the working directory. Snakemake's flags can be given as text, as keywords, or
    both: `run("study.yaml", "--dry-run", cores=2)`. `show_log=True` shows its log in place of the progress.
    An invalid study raises InputError.
    """
    plan, words = checked_plan(study), snakemake_words(flags, keywords)
    status = start(plan.study.path, words)
    root = Path(value_of(words, "--directory", "-d") or ".")
    if plan.stopping and status == 0:  # its looks have added to it
        path = plan.study.path.absolute()
        with contextlib.chdir(root):
            plan = checked_plan(path)
    if (
        status == 0
        and not any(word.startswith(_OTHER_WORK) for word in words)
        and (root / plan.stamp).exists()
    ):
        print_answer(StoredStudy(root / plan.folder))
    return status
