"""Whether what is stored is still what the study file asks for."""

import contextlib
from collections.abc import Iterable

from ...errors import InputError, quietly, warn
from ...store.runs import finished, read_job
from ...store.study import StoredStudy
from .identity import StageRun
from .planner import Plan


def warn_of_changes(study: StoredStudy) -> None:
    """Plans the study again. Results that were moved away from their study file cannot be checked."""
    file = study.root / study.layout["study_file"]
    if not file.is_file():
        return
    try:
        with contextlib.chdir(study.root), quietly():
            layout = Plan(study.layout["study_file"]).layout
    except (InputError, OSError) as error:
        warn(f"{study.folder}: these scores may be out of date, as the study cannot be read now. {error}")
        return
    now, stored = (
        {(row["evaluation"], row.get("dev", ""), *row["levels"], *row["metrics"]) for row in own["rows"]}
        for own in (layout, study.layout)
    )
    if now != stored and layout["name"] == study.layout["name"]:
        data = [name for name, folder in layout["data"].items() if study.layout["data"].get(name) != folder]
        what = f"its data ({', '.join(data)})" if data else "its settings, outputs or tools"
        warn(
            f"{study.folder}: these scores are out of date. Since {file.name} ran, {what} changed. Run it "
            "again."
        )


def warn_of_spellings(runs: Iterable[StageRun]) -> None:
    """1 and 1.0 are one setting, so a run that was given the one is not made again for the other."""
    first: dict[str, str] = {}
    for run in runs:
        if run.adapter == "command" and run.settings.get("options") and finished(run.folder):
            now, then = (
                run.allocation.get("spellings", {}),
                read_job(run.folder).get("allocation", {}).get("spellings", {}),
            )
            for name in (name for name in now | then if now.get(name) != then.get(name)):
                value = run.settings["options"][name]
                warn(
                    f"Finished runs were given {then.get(name, value)} for {{{name}}}, which the study "
                    "spells "
                    f"{now.get(name, value)}. If that matters to the command, delete "
                    f"{first.setdefault(name, run.folder)} and its like."
                )
