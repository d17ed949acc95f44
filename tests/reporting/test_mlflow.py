import io
import sys

import pandas as pd
import pytest
from pytest import approx

import runspread

pytestmark = pytest.mark.xdist_group("reporting")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        mlflow = pytest.importorskip("mlflow", reason="needs the extra 'mlflow'")
        patch.chdir(folder := tmp_path_factory.mktemp("mlflow"))
        yield mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")


def runs_of(store, name):
    return store.search_runs([store.get_experiment_by_name(name).experiment_id])


def test_exporting_twice_leaves_every_run_once(store, study, cli):
    assert runspread.export(study.folder, mlflow=store.tracking_uri)["written"] == 6
    assert "Wrote 0 runs" in cli("export", study.folder, "--mlflow", store.tracking_uri).out
    runs = runs_of(store, "own-command")
    found = [
        (int(run.data.params["pairs"]), int(run.data.params["seed"]), *score)
        for run in runs
        for score in run.data.metrics.items()
    ]
    scores = pd.read_csv(study.folder / "scores.tsv", sep="\t", converters={"score": float})
    assert sorted(found) == sorted(
        map(tuple, scores[["pairs", "seed", "metric", "score"]].to_numpy().tolist())
    )
    run = runs[0]
    assert len(store.get_metric_history(run.info.run_id, "sari")) == 1
    assert (run.data.params["train.device"], run.data.tags["signature.bleu"][:5]) == ("cpu", "bleu:")
    assert {"output.txt", "scores.json", "train"} <= {f.path for f in store.list_artifacts(run.info.run_id)}


def test_an_export_that_was_cut_off_or_relabelled_adds_no_run(store, copied, monkeypatch):
    options = {"mlflow": store.tracking_uri, "experiment": "again"}
    with monkeypatch.context() as patch, pytest.raises(runspread.InputError, match="division by zero"):
        patch.setattr(type(store), "log_artifact", lambda *_: 1 / 0)
        runspread.export(copied.folder, **options)
    assert [run.info.status for run in runs_of(store, "again")] == ["RUNNING"]
    runspread.export(copied.folder, **options)
    copied.edit(copied.folder / "layout.json", lambda layout: layout["rows"][0].update(levels=["few", "1"]))
    copied.edit(copied.folder / "layout.json", lambda layout: layout.update(study_file=""))
    for run in runs_of(store, "again"):
        store.set_tag(run.info.run_id, "mlflow.note.content", "mine")
    with pytest.raises(runspread.InputError, match="what was added to them"):
        runspread.export(copied.folder, **options)
    options["overwrite"] = True
    assert runspread.export(copied.folder, **options) == {"experiment": "again", "written": 1, "already": 5}
    runs = runs_of(store, "again")
    assert [run.info.status for run in runs] == ["FINISHED"] * 6
    assert [run.data.params["pairs"] for run in runs].count("few") == 1


def test_runs_in_mlflow_are_a_table(store, cli, write):
    experiment = store.create_experiment("theirs")
    for arch, scores in {"lstm": (30, 31, 32), "=big": (35, 36, 37, None)}.items():
        for seed, score in enumerate(scores):
            run_id = store.create_run(experiment).info.run_id
            for name, value in {"model": arch, "seed": seed, "rate": 0.1}.items():
                store.log_param(run_id, name, value)
            store.log_metric(run_id, "bleu", score or 0)
            store.set_terminated(run_id, "FINISHED" if score else "FAILED")
    table = runspread.collect("theirs", mlflow=store.tracking_uri)
    with pytest.warns(runspread.InputWarning, match="missing"):
        (result,) = runspread.compare(table, score="bleu", baseline="lstm")
    assert result["failed"] == 1
    assert result["difference"] == approx(5) and result["verdict"] in write(table, baseline="lstm").text
    printed = pd.read_csv(io.StringIO(cli("collect", "theirs", "--mlflow", store.tracking_uri).out))
    assert set(printed["params.model"]) == {"lstm", "'=big"}
    assert "Did you mean 'theirs'?" in cli("collect", "their", "--mlflow", store.tracking_uri).err


def test_a_store_that_cannot_be_used_is_named(store, study, cli, tmp_path):
    assert "there is no MLflow store" in cli("collect", "x", "--mlflow", f"sqlite:///{tmp_path}/no.db").err
    (tmp_path / "text.db").write_text("not a database\n" * 99)
    done = cli("export", study.folder, "--mlflow", f"sqlite:///{tmp_path}/text.db")
    assert done.status == 2 and "text.db" in done.err


def test_without_mlflow_the_fix_is_named(study, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    done = cli("export", study.folder, "--mlflow", "sqlite:///x.db")
    assert done.status == 2 and "runspread[mlflow]" in done.err


def test_a_long_value_is_stored_whole(store, copied):
    text = "".join(map(str, range(2500)))
    for job in copied.root.glob("results/train/*/*/job.json"):
        copied.edit(job, lambda content: content["settings"].update(prompt=text[:900], essay=text))
    runspread.export(copied.folder, mlflow=store.tracking_uri, experiment="long")
    params = runs_of(store, "long")[0].data.params
    assert (params["train.prompt"], params["train.essay"] + params["train.essay/2"]) == (text[:900], text)


def test_an_artifact_store_without_its_library_gets_a_message(store, study, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    store.create_experiment("far", artifact_location="s3://bucket/runs")
    answer = cli("export", study.folder, "--mlflow", store.tracking_uri, "--experiment", "far")
    assert answer.status == 2 and "s3://bucket/runs" in answer.err and "pip install boto3" in answer.err
