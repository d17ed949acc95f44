"""Export a study's runs to MLflow."""

from typing import Any

from ..errors import InputError
from ..reporting import tracking
from ..reporting.shared import SharedStudy
from ..store.study import StoredStudy, study_folder
from ..tables.study import read_study
from ..text.lines import StrPath
from .current import check_current


def export(
    study: StrPath = "study.yaml",
    *,
    mlflow: str | None = None,
    experiment: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Give each evaluation one MLflow run, with its parameters, scores and artifacts. Returns the
    ``experiment``, and how many runs were ``written`` and how many were there ``already``.

    Args:
        study: a finished study's file or results folder.
        mlflow: the store's tracking URI. By default, MLFLOW_TRACKING_URI.
        experiment: by default, the study's name.
        overwrite: also replace an outdated run to which someone has added in MLflow.
    """
    if (folder := study_folder(study)) is None:
        raise InputError(f"{study}: not a study. Give its file, or its folder in results/studies.")
    check_current(study)
    records = SharedStudy(StoredStudy(folder))
    read_study(records.stored)  # refuses tables that are empty or damaged
    if not records.rows:
        raise InputError(f"{folder / 'layout.json'} is missing. Run the study again to write it anew.")
    name = experiment or records.layout["name"]
    with tracking.connected(mlflow) as client:
        found = client.get_experiment_by_name(name)
        if found and found.lifecycle_stage != "active":
            raise InputError(
                f"The experiment '{name}' was deleted. Restore it, or give another --experiment."
            )
        experiment_id = found.experiment_id if found else client.create_experiment(name)
        known = {run.data.tags.get(tracking.KEY): run for run in tracking.all_runs(client, experiment_id)}
        pairs = [(entry, known.get(entry.key)) for entry in tracking.entries(records)]
        edited = [
            f"'{run.info.run_name}' ({run.info.run_id})"
            for entry, run in pairs
            if run and tracking.is_outdated(run, entry) and tracking.was_added_to(run, entry)
        ]
        if edited and not overwrite:
            raise InputError(
                f"These runs of '{name}' would be replaced, with what was added to them in MLflow, so "
                f"nothing was written: {', '.join(edited)}. Give another --experiment, or --overwrite."
            )
        written = [tracking.store(client, experiment_id, entry, run) for entry, run in pairs]
    return {"experiment": name, "written": sum(written), "already": len(written) - sum(written)}
