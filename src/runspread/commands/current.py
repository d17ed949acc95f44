"""Checks that a study's scores are still those of its study file, before a command uses them."""

import os
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..store.study import StoredStudy, study_folder

_OTHER_TABLES = ("summary.tsv", "trials.tsv", "segments.tsv.gz", "baselines.tsv")


def check_current(table: Any, tables: bool = True, for_gate: bool = False) -> None:
    """Refuses a study that is out of date and, with `tables`, one whose tables were edited. It takes the
    study's file, its folder or one of its tables, and leaves anything else to its own reader."""
    if not isinstance(table, str | os.PathLike):
        return
    path = Path(table)
    try:
        folder = study_folder(table)
    except InputError:
        return
    if not folder and path.name in ("scores.tsv", *_OTHER_TABLES):
        folder = path.parent if os.path.isfile(path.with_name("layout.json")) else None
    if folder and (study := StoredStudy(folder)).layout.get("rows"):
        from ..pipeline.plan.current import check_study  # the pipeline is slow to load

        is_study_file = path.suffix.lower() in (".yaml", ".yml") and path.is_file()
        check_study(study, path if is_study_file else None, for_gate)
        if tables:
            study.check_whole()
