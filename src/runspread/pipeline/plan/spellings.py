"""An option that reaches a command as other text, such as 1.0 for 1, is another setting."""

import os
from dataclasses import replace

from ...store.migrations import was_given
from .identity import StageRun


def as_spelled(run: StageRun) -> StageRun:
    """The run with its numbers' spellings in its key, unless it is stored without them.

    Release 0.1 knew a number by its value alone. So a folder with that key may hold a run that was given any
    spelling, and it is this run only if it was given this one.
    """
    if run.adapter != "command" or not run.settings.get("options"):
        return run
    spellings = run.allocation.get("spellings", {})
    spelled = replace(run, settings={**run.settings, "spellings": spellings})
    if os.path.exists(f"{spelled.folder}/job.json"):
        return spelled
    if os.path.exists(f"{run.folder}/job.json"):
        return run if was_given(run.folder, spellings) else spelled
    return spelled if spellings else run
