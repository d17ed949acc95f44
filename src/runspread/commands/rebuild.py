"""Make a study's tables again from its stored scores."""

import contextlib
import os
from pathlib import Path

from ..errors import InputError
from ..pipeline.engine.aggregate import aggregate, write_report
from ..store.files import RESULTS, STUDIES
from ..store.report import check_report
from ..store.study import StoredStudy, stored_studies
from .current import check_current


def rebuild(directory: str | os.PathLike[str] = ".", *, overwrite: bool = False) -> list[Path]:
    """Rebuild every study under `directory/results`, such as an unpacked `pack`, and return their folders.

    It needs no study file, data, model or conda. `overwrite` also replaces a report that was edited.
    """
    folders = sorted(study.path("") for study in stored_studies(directory))
    if not folders:
        raise InputError(
            f"{directory} has no {STUDIES}/NAME/layout.json. Name the folder that holds {RESULTS}/."
        )
    for folder in folders:
        check_current(folder, tables=False)
        if not overwrite:
            check_report(folder)
    for folder in folders:
        layout = StoredStudy(folder).layout
        layout["name"] = folder.name
        with contextlib.chdir(directory):
            aggregate(layout)
            write_report(Path(STUDIES, folder.name), overwrite)
    return folders
