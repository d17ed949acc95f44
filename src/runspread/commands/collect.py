"""Read the runs of an MLflow experiment as a table."""

import os

import pandas as pd

from ..errors import InputError, suggest
from ..reporting import tracking


def collect(experiment: str, *, mlflow: str | None = None) -> pd.DataFrame:
    """One row for each run: ``run_id``, ``run_name``, ``status``, ``params.*`` and the last value of each of
    ``metrics.*``. Every function that takes a table takes it, and counts an unfinished run as failed.

    Args:
        mlflow: the store's tracking URI. By default, MLFLOW_TRACKING_URI.
    """
    uri = mlflow or os.environ.get("MLFLOW_TRACKING_URI", "")
    path = uri.removeprefix("sqlite:///").partition("?")[0]
    if uri and ":" not in path and not os.path.exists(path):  # MLflow would make an empty store
        raise InputError(f"{path}: there is no MLflow store here. Check --mlflow.")
    with tracking.connected(uri) as client:
        if (found := client.get_experiment_by_name(experiment)) is None:
            names = [other.name for other in client.search_experiments(max_results=40)]
            raise InputError(
                f"The MLflow store has no experiment '{experiment}'. {suggest(experiment, names)}"
            )
        runs = list(tracking.all_runs(client, found.experiment_id))
    if not any(run.info.status == "FINISHED" for run in runs):
        raise InputError(f"The experiment '{experiment}' has no finished run.")
    return pd.DataFrame(
        {"run_id": run.info.run_id, "run_name": run.info.run_name, "status": run.info.status}
        | {f"params.{name}": value for name, value in sorted(run.data.params.items())}
        | {f"metrics.{name}": value for name, value in sorted(run.data.metrics.items())}
        for run in runs
    )
