"""Logs as the harnesses write them. The made-up ones here are model-written."""

import json
import subprocess
import sys
import venv
import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import runspread
from runspread.tables.logs import evaluation
from runspread.tables.logs.inspect_samples import zipfile

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")
A, B = 1.0 * (np.random.default_rng(0).random((2, 80)) < [[0.5], [0.75]])


def test_every_figure_of_the_real_logs_is_reproduced_or_gets_a_message(shared):
    expected = pd.read_csv(shared / "expected/harness_logs.tsv", sep="\t").fillna(
        {"metric": "", "filter": "none"}
    )
    for file, rows in expected.groupby("file"):
        if rows["mean"].isna().all():
            with pytest.raises(runspread.InputError, match="holds no scores"):
                runspread.leaderboard(shared / "data" / file)
            continue
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            board = runspread.leaderboard(shared / "data" / file)
        found = {(own["test_set"] or "RTE", own["metric"]): own for own in board}
        for row in rows.itertuples():
            own = found[
                row.task, row.metric.removesuffix("/accuracy") + f",{row.filter}" * (row.filter != "none")
            ]
            assert own["mean"] == approx(row.mean_of_rows if row.rows_in_file == row.n_items else row.mean)
            if "eval_accuracy" not in row.metric:
                assert (own["system"], own["items"]) == (row.model, row.n_items)
            if file.endswith(".jsonl"):
                assert any("has 3 of the 100" in str(own.message) for own in said)


@pytest.fixture
def logs(tmp_path, write_log):
    for name, scores in (("a", A), ("b", B)):
        write_log(tmp_path / name, name, {"one": scores[:50], "two": scores[50:]}, "both")
    return tmp_path


def edit(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def results(logs, **options):
    return {
        own["test_set"]: own for own in runspread.compare(logs, baseline="a", correction="none", **options)
    }


def test_items_pair_by_id_and_reruns_add_nothing(logs, write_log):
    edit(next(logs.glob("b/samples_one*")), reversed)
    write_log(logs / "b", "b", {"one": B[:50]}, stamp="2026-02-02T10-00-00.1")
    found = results(logs)
    assert found["one"]["p"] == approx(stats.ttest_rel(B[:50], A[:50]).pvalue)
    assert found["both"]["p"] == approx(stats.ttest_rel(B, A).pvalue)
    (over,) = results(logs, over="task").values()
    assert (over["tasks"], over["items"], over["mean"]) == (
        2,
        80,
        approx((B[:50].mean() + B[50:].mean()) / 2),
    )


def test_samples_that_are_cut_short_give_way_to_the_totals(logs):
    edit(next(logs.glob("b/samples_one*")), lambda lines: [*lines[:20], lines[20][:30]])
    with pytest.warns(runspread.InputWarning, match="unpaired, for acc on one.*line 21"):
        found = results(logs)
    assert found["one"]["p"] == approx(stats.ttest_ind(B[:50], A[:50], equal_var=False).pvalue)
    assert found["two"]["test"] == "items"


def test_ids_that_stand_for_other_questions_are_not_paired(logs):
    samples = next(logs.glob("b/samples_one*"))
    samples.write_text(samples.read_text().replace('"doc_hash": "d', '"doc_hash": "other'))
    board = runspread.leaderboard(logs, test_set="one")
    assert {row["system"] for row in board} == {"a (questions=1)", "b (questions=2)"}
    assert "unpaired" in board[0]["scope"]


def test_other_prompts_are_named(logs):
    edit(next(logs.glob("b/samples_one*")), lambda lines: [line.replace('"p1"', '"other"') for line in lines])
    assert {row["system"] for row in runspread.leaderboard(logs)} == {"a (prompts=1)", "b (prompts=2)"}


def test_the_direction_is_the_logs(logs):
    for path in logs.glob("[ab]/results*"):
        edit(path, lambda lines: lines[0].replace("true", "false"))
    assert results(logs)["both"]["verdict"].startswith("b is worse")


def test_checkpoints_of_one_name_stay_apart(tmp_path, write_log):
    for step, scores in (("step1", A), ("step2", B)):
        write_log(tmp_path / step / "m", "m", {"one": scores})
    assert [row["system"] for row in runspread.leaderboard(tmp_path)] == ["m (step2)", "m (step1)"]


def write_inspect(path, model, values, compression=None):
    samples = [
        {"id": f"q{item}", "epoch": epoch, "input": f"Question {item}", "target": "x"}
        | (
            {"error": {"message": "timeout"}, "scores": {}}
            if value is None
            else {"scores": {"match": {"value": value}}}
        )
        for epoch, own in enumerate(values, 1)
        for item, value in enumerate(own)
    ]
    header = {"version": 2, "status": "success", "eval": {"created": "2026", "task": "quiz", "model": model}}
    if compression is None:
        return path.write_text(json.dumps(header | {"samples": samples}))
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspects_values_epochs_and_errors(tmp_path, compression, monkeypatch):
    write_inspect(tmp_path / "a.json", "a", [["C", "P", "I", "no", "0.25"]])
    write_inspect(
        tmp_path / "b.eval", "b", [["C", "C", "N", True, None], ["I", "C", "C", "yes", 1]], compression
    )
    with pytest.warns(runspread.InputWarning, match="b.eval: 1 of its samples failed"):
        found = results(tmp_path)["quiz"]
    assert found["p"] == approx(stats.ttest_rel([0.5, 1, 0.5, 1, 1], [1, 0.5, 0, 0, 0.25]).pvalue)
    monkeypatch.setattr(evaluation, "MAX_LOG_BYTES", 500)
    for path in tmp_path.iterdir():
        with pytest.raises(runspread.InputError, match="the limit for one log is 500"):
            runspread.leaderboard(path)


def test_lightevals_details_pair_its_items(tmp_path):
    for name, scores in (("a", A), ("b", B)):
        log = {
            "config_general": {"model_name": name},
            "results": {key: {"em": scores.mean()} for key in ("t|0", "all")},
        }
        for folder in (f"results/{name}", f"details/{name}/S"):
            (tmp_path / folder).mkdir(parents=True)
        (tmp_path / f"results/{name}/results_S.json").write_text(json.dumps(log))
        rows = pd.DataFrame(
            {"doc": {"id": str(item)}, "metric": {"em": own}} for item, own in enumerate(scores)
        )
        rows.sample(frac=1).to_parquet(tmp_path / f"details/{name}/S/details_t|0_S.parquet")
    assert {task: own["p"] for task, own in results(tmp_path).items()} == {
        "t|0": approx(stats.ttest_rel(B, A).pvalue)
    }


def test_trainer_folders_are_trained_runs(tmp_path):
    scores = {"a": [0.70, 0.72, 0.69], "b": [0.76, 0.78, 0.75]}
    for name, own in scores.items():
        for seed, score in enumerate(own):
            (folder := tmp_path / name / f"seed{seed}").mkdir(parents=True)
            log = {
                "epoch": 3,
                "eval_accuracy": score,
                "eval_loss": 1 / score,
                "eval_runtime": 2.0,
                "eval_samples": 9,
            }
            (folder / "eval_results.json").write_text(json.dumps(log))
    accuracy, loss = runspread.compare(tmp_path / "{system}/seed{run}/eval_results.json", baseline="a")
    assert accuracy["p"] == approx(stats.ttest_ind(scores["b"], scores["a"], equal_var=False).pvalue)
    assert (accuracy["fixed"], loss["metric"], loss["higher_is_better"]) == (False, "eval_loss", False)


INSPECT = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

samples = [Sample(input=f"Question {n}", target="output" if n % 4 else "never") for n in range(12)]
answer = ModelOutput.from_content("mockllm/model", "An output")
answer.usage = ModelUsage()  # else it downloads a tokeniser, to count
model = get_model("mockllm/model", custom_outputs=[answer] * 48)
for form in ("eval", "json"):
    task = Task(dataset=samples, scorer=includes(), name="quiz")
    eval(task, model, epochs=2, log_dir=form, log_format=form)
"""
LM_EVAL = {
    "task": "quiz",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "quiz.jsonl"}},
    "test_split": "test",
    "output_type": "multiple_choice",
    "doc_to_text": "question",
    "doc_to_target": "label",
    "doc_to_choice": ["yes", "no"],
    "metric_list": [{"metric": "acc"}],
}


@pytest.mark.slow
def test_logs_of_the_real_harnesses_are_read_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in (
        ("HF_HUB_OFFLINE", "1"),
        ("HF_HOME", str(tmp_path / "hf")),
        ("INSPECT_DISPLAY", "none"),
    ):
        monkeypatch.setenv(name, value)
    venv.create(tmp_path / "venv")
    python = str(tmp_path / "venv/bin/python")
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "-q", "lm-eval", "inspect-ai"],
        check=True,
    )
    subprocess.run([python, "-c", INSPECT], check=True)
    for form in ("eval", "json"):
        assert [(row["mean"], row["items"]) for row in runspread.leaderboard(form)] == [(0.75, 12)]
    (tmp_path / "quiz.jsonl").write_text(
        "".join(json.dumps({"question": f"Q{n}", "label": n % 2}) + "\n" for n in range(30))
    )
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/quiz.yaml").write_text(json.dumps(LM_EVAL))
    flags = ["--model", "dummy", "--tasks", "quiz", "--include_path", "tasks", "--log_samples"]
    for seed in "12":
        subprocess.run(
            [python, "-m", "lm_eval", *flags, "--seed", seed, "--output_path", f"lm/{seed}"], check=True
        )
    totals = [
        json.loads(path.read_text())["results"]["quiz"]["acc,none"]
        for path in tmp_path.glob("lm/*/*/results*")
    ]
    board = runspread.leaderboard("lm")
    assert [row["mean"] for row in board] == approx(sorted(totals, reverse=True)) and len(totals) == 2
    assert "unpaired" not in board[0]["scope"]
