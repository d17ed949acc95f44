"""Run a study."""

import os

from ..pipeline.engine.controller import snakemake_words, start
from ..pipeline.yaml_file import study_file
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
    words = snakemake_words(flags, keywords)
    status, stamp = start(study_file(study), words)
    if status == 0 and stamp and stamp.exists() and not any(word.startswith(_OTHER_WORK) for word in words):
        print_answer(StoredStudy(os.path.relpath(stamp.parent)))
    return status
