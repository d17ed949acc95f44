"""Export a study's runs to MLflow."""

from typing import Any

from ..errors import InputError
from ..reporting import tracking
from ..store.study import StoredStudy, study_folder
from ..tables.study import read_study
from ..text import StrPath


def export(
    study: StrPath = "study.yaml", *, mlflow: str | None = None, experiment: str | None = None
) -> dict[str, Any]:
    """Give each evaluation one MLflow run, with its parameters, scores and artifacts. Returns the
    ``experiment``, and how many runs were ``written`` and how many were there ``already``.

    Args:
        study: a finished study's file or results folder.
        mlflow: the store's tracking URI. By default, MLFLOW_TRACKING_URI.
        experiment: by default, the study's name.
    """
    if (folder := study_folder(study)) is None:
        raise InputError(f"{study}: not a study. Give its file, or its folder in results/studies.")
    records = StoredStudy(folder)
    read_study(records)  # refuses tables that are empty or damaged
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
        written = [
            tracking.store(client, experiment_id, entry, known.get(entry.key))
            for entry in tracking.entries(records)
        ]
    return {"experiment": name, "written": sum(written), "already": len(written) - sum(written)}
