"""Read the runs of an MLflow experiment as a table."""

import os

import pandas as pd

from ..errors import InputError, suggest, warn
from ..reporting import tracking
from ..text.lines import count


def collect(experiment: str, *, mlflow: str | None = None) -> pd.DataFrame:
    """One row for each finished run: ``run_id``, ``run_name``, ``params.*`` and the last value of each of
    ``metrics.*``. Every function that takes a table takes it.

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
    finished = [run for run in runs if run.info.status == "FINISHED"]
    if not finished:
        raise InputError(f"The experiment '{experiment}' has no finished run.")
    if len(finished) < len(runs):
        warn(f"Left out {count(len(runs) - len(finished), 'run')} of '{experiment}' that did not finish.")
    return pd.DataFrame(
        {"run_id": run.info.run_id, "run_name": run.info.run_name}
        | {f"params.{name}": value for name, value in sorted(run.data.params.items())}
        | {f"metrics.{name}": value for name, value in sorted(run.data.metrics.items())}
        for run in finished
    )
