"""Runs in an MLflow store. MLflow is an optional extra, so it is imported only here, and late."""

import math
import os
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..store.layout import RowEntry, run_id
from .shared import SharedStudy
from .shared_files import run_files, shared_file

KEY = "runspread.run"
_BATCH = 100  # MLflow's limit on the parameters of one request
_LONGEST_NAME, _LONGEST_VALUE = 240, 6000  # what its server accepts from release 2.8 on
_LIBRARIES = {"s3": "boto3", "gs": "google-cloud-storage", "wasbs": "azure-storage-blob", "sftp": "paramiko"}


def _without_password(message: str) -> str:
    return re.sub(r"://[^/@\s]*@", "://", message)


@contextmanager
def connected(uri: str | None) -> Iterator[Any]:
    """A client. Whatever the store refuses becomes an error that names the store."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
    if not uri:
        raise InputError(
            "Name the store with --mlflow, such as sqlite:///mlflow.db, or set MLFLOW_TRACKING_URI."
        )
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # its own default waits for minutes
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    try:
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError
    except ImportError:
        raise InputError("This needs MLflow. Install it with: pip install 'runspread[mlflow]'") from None
    if uri.startswith("sqlite:///") and (path := Path(uri.removeprefix("sqlite:///"))).is_dir():
        raise InputError(f"{path} is a folder. Name a file, as in sqlite:///{path / 'mlflow.db'}.")
    try:
        yield MlflowClient(tracking_uri=uri)
    except (MlflowException, SQLAlchemyError) as error:
        message = f"The MLflow store {uri} cannot be used. Check --mlflow. It said: {error}"
        raise InputError(_without_password(message)) from None


def all_runs(client: Any, experiment_id: str) -> Iterator[Any]:
    token = None
    while True:
        page = client.search_runs([experiment_id], order_by=["attributes.start_time ASC"], page_token=token)
        yield from page
        if not (token := page.token):
            return


def _names(typed: list[str]) -> dict[str, str]:
    """MLflow allows few characters in a name. Names that differ stay different."""
    names: dict[str, str] = {}
    for name in sorted(typed, key=lambda name: not re.fullmatch(r"[\w.\- ]+", name)):
        plain = re.sub(r"[^\w.\- ]|^\.", "_", name)[:_LONGEST_NAME]
        while plain in names.values():
            plain += "_"
        names[name] = plain
    return names


def _parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """A longer value goes on in `NAME/2`, and so on. No other name has a slash."""
    for number, start in enumerate(range(0, len(value) or 1, _LONGEST_VALUE), 1):
        yield (f"{name}/{number}" if number > 1 else name), value[start : start + _LONGEST_VALUE]


@dataclass(frozen=True)
class TrackedRun:
    """One evaluation, as MLflow will hold it."""

    key: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    artifacts: Callable[[], dict[str, bytes]]


def _artifacts(study: SharedStudy, row: RowEntry) -> dict[str, bytes]:
    """The redacted files, by their paths in MLflow."""
    files: dict[str, bytes] = {}
    for stage, folder in (("train", row["model"]), ("evaluate", row["evaluation"])):
        shared = run_files(study, folder) if folder else {}
        files |= {f"{stage}/{name}": shared[name] for name in ("job.json", "done.json") if name in shared}
    results = [study.root / row["evaluation"] / "scores.json"]
    if Path(row["output"]).name == "output.txt" or not row["model"]:  # not a model's vectors
        results.append(study.root / row["output"])
    return files | {path.name: shared_file(path, study.redactor) for path in results if path.is_file()}


def _entry(study: SharedStudy, row: RowEntry, key: str, scores: dict[str, dict[str, str]]) -> TrackedRun:
    levels = {name: level for name, level in study.levels(row).items() if level}
    params, eval_id = levels | {"test_set": row["test_set"]}, run_id(row["evaluation"])
    tags = {"runspread.study": study.layout["name"], "eval_id": eval_id, "model_id": row["model_id"]}
    for run in study.chain(row["evaluation"]):
        params |= {f"{run.stage}.{name}": value for name, value in run.settings.items()}
        tags[f"environment.{run.stage}"] = run.done.get("environment", "")
    numbers = {name: float(score["score"] or "nan") for name, score in scores.items()}
    names = _names(list(params))
    return TrackedRun(
        key,
        ", ".join(f"{name}={level}" for name, level in levels.items())[:_LONGEST_NAME] or eval_id,
        {key: part for name, value in params.items() for key, part in _parts(names[name], value)},
        {name: value for name, value in numbers.items() if math.isfinite(value)},
        tags | {f"signature.{name}": score["signature"] for name, score in scores.items()},
        partial(_artifacts, study, row),
    )


def entries(study: SharedStudy) -> Iterator[TrackedRun]:
    """One for each finished row of the study."""
    scores = {(s["eval_id"], s["test_set"], s["metric"]): s for s in study.table_rows("scores.tsv")}
    metrics, seen = _names(list(dict.fromkeys(metric for *_, metric in scores))), Counter[tuple[str, str]]()
    for row in study.rows:
        place = run_id(row["evaluation"]), row["test_set"]
        if own := {
            metrics[name]: scores[*place, name] for name in row["metrics"] if (*place, name) in scores
        }:
            seen[place] += 1  # two labels may stand for one evaluation
            yield _entry(study, row, "/".join([study.layout["name"], *place, str(seen[place])]), own)


def _upload(client: Any, run: Any, name: str, data: bytes) -> None:
    place, _, file = name.rpartition("/")
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, file).write_bytes(data)
            client.log_artifact(run.info.run_id, os.path.join(folder, file), place or None)
    except Exception as error:  # each kind of artifact store has its own library, with its own errors
        scheme = run.info.artifact_uri.partition(":")[0]
        if isinstance(error, ImportError):
            fix = f"Install what MLflow needs for it: pip install {_LIBRARIES.get(scheme, error.name)}."
        else:
            fix = f"Check its address and your credentials. It said: {error}."
        message = f"The artifact store {run.info.artifact_uri} cannot be used. {fix} Then export again."
        raise InputError(_without_password(message)) from None


def is_outdated(run: Any, entry: TrackedRun) -> bool:
    """Whether the run has to be replaced, as when a level was renamed. MLflow lets no parameter change."""
    return any(run.data.params.get(name, value) != value for name, value in entry.params.items())


def was_added_to(run: Any, entry: TrackedRun) -> bool:
    """Whether someone has given the run a description, a tag or a metric."""
    tags = run.data.tags.keys() - entry.tags.keys() - {KEY}
    return bool(run.data.metrics.keys() - entry.metrics.keys()) or any(
        tag == "mlflow.note.content" or not tag.startswith("mlflow.") for tag in tags
    )


def store(client: Any, experiment_id: str, entry: TrackedRun, known: Any) -> bool:
    """Says whether anything had to be written. A run that was cut off is completed."""
    from mlflow.entities import Metric, Param, RunTag

    if known and is_outdated(known, entry):
        client.delete_run(known.info.run_id)
        known = None
    run = known or client.create_run(experiment_id, tags={KEY: entry.key}, run_name=entry.name)
    mlflow_id, finished, now = run.info.run_id, run.info.status == "FINISHED", int(time.time() * 1000)
    params = [Param(name, value) for name, value in entry.params.items() if name not in run.data.params]
    metrics = [Metric(name, x, now, 0) for name, x in entry.metrics.items() if name not in run.data.metrics]
    tags = [RunTag(name, value) for name, value in entry.tags.items() if run.data.tags.get(name) != value]
    for start in range(0, max(len(params), len(metrics), len(tags)), _BATCH):
        client.log_batch(mlflow_id, *(items[start : start + _BATCH] for items in (metrics, params, tags)))
    if not finished:
        for name, data in entry.artifacts().items():
            _upload(client, run, name, data)
        client.set_terminated(mlflow_id)
    return bool(not finished or params or metrics)
