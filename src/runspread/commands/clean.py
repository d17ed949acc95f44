"""Show the runs that no study uses, and delete them when asked."""

import os
from typing import Any

from ..errors import InputError, WarningKind, warn
from ..pipeline.engine.slurm_queue import MARKER, queued_jobs
from ..pipeline.plan.planner import quiet_plan
from ..store.files import STUDIES
from ..store.runs import all_folders, delete_run, finished, foreign_files, is_held
from ..store.study import noted_uses, stored_studies

_MOST_NAMED = 20


def _in_use() -> set[str]:
    """What each study used when it was last run, and what its file asks for now."""
    used = {folder for study in stored_studies() for folder in study.layout["parents"]}
    for study_file, runs in noted_uses():
        used.update(runs)
        if os.path.isfile(study_file):
            try:
                used.update(quiet_plan(study_file).runs)
            except InputError as error:
                warn(f"{error}\nSo the runs that it used last time are kept.", WarningKind.REMARK)
    return used


def _size(folder: str) -> int:
    return sum(
        os.lstat(os.path.join(top, name)).st_size for top, _, names in os.walk(folder) for name in names
    )


def clean(delete: bool = False, *, overwrite: bool = False) -> dict[str, Any]:
    """`unused` lists the run folders under the working directory that no study uses, with their sizes.

    If one of them holds a file that its run did not write, or that was edited since, none is deleted, unless
    `overwrite` says to go on.
    """
    if not os.path.isdir(STUDIES):
        raise InputError(
            f"There is no study under {os.path.abspath(STUDIES)}. Give this command where you ran one."
        )
    folders = sorted(all_folders() - _in_use())
    submitted = [
        folder for folder in folders if os.path.exists(f"{folder}/{MARKER}") and not finished(folder)
    ]
    busy = set(submitted if (queued := queued_jobs(submitted)) is None else queued)
    unused = {folder: _size(folder) for folder in folders if folder not in busy and not is_held(folder)}
    if (
        delete
        and not overwrite
        and (foreign := [file for folder in unused for file in foreign_files(folder)])
    ):
        more = f" and {len(foreign) - _MOST_NAMED:,} more" if len(foreign) > _MOST_NAMED else ""
        raise InputError(
            f"{', '.join(foreign[:_MOST_NAMED])}{more}: edited, or not written by the run, so nothing was "
            "deleted. Move away what you want to keep, or give --overwrite to delete it with the runs."
        )
    for folder in unused if delete else ():
        delete_run(folder)
    return {
        "unused": [{"folder": folder, "bytes": size} for folder, size in unused.items()],
        "deleted": delete,
    }
