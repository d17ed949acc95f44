"""Checks that a study's scores are still those of its study file, before a command uses them."""

import os
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..store.study import StoredStudy, study_folder


def check_current(table: Any) -> None:
    if isinstance(table, str | os.PathLike):
        with suppress(InputError):  # what is no study is for its own reader to judge
            if (folder := study_folder(table)) and (study := StoredStudy(folder)).rows:
                from ..pipeline.plan.current import warn_of_changes  # the pipeline is slow to load

                warn_of_changes(study)
