"""A script that is not changed for runspread, on several datasets."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import runspread
from runspread.pipeline.plan.planner import Plan

SCRIPT = """
import json, sys
system, data, seed, folder = sys.argv[1:]
json.dump(json.load(open("scores.json"))[f"{system} {data} {seed}"], open(folder + "/eval_results.json", "w"))
"""
STUDY = """
name: paper
defaults:
  train:
    toolkit: command
    command: [python, train.py, "{system}", "{data}", "{seed}", "{model}"]
    scores: eval_results.json
  evaluate: {metrics: [eval_f1]}
factors:
  system: {class: methodological, stage: train, setting: options.system, levels: [bow, ours]}
  data: {class: task, stage: train, setting: options.data, levels: [a, b]}
  seed: {class: arbitrary, stage: train, levels: [0, 1]}
"""
SCORES = np.array([[[0.70, 0.71], [0.40, 0.42]], [[0.68, 0.66], [0.61, 0.62]]])  # systems × data × seeds


@pytest.fixture
def folder(tmp_path, monkeypatch):
    scores = {
        f"{('bow', 'ours')[system]} {'ab'[data]} {seed}": {"eval_f1": score, "epoch": 3.0}
        for (system, data, seed), score in np.ndenumerate(SCORES)
    }
    for name, text in (("train.py", SCRIPT), ("study.yaml", STUDY), ("scores.json", json.dumps(scores))):
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_study():
    command = [sys.executable, "-m", "runspread", "run", "study.yaml", "--cores", "2"]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_answer_is_over_the_datasets_and_for_each(folder):
    assert (done := run_study()).returncode == 0, done.stderr
    (result,) = runspread.compare("study.yaml")
    welch = stats.ttest_ind(*SCORES.mean(axis=1), equal_var=False)
    assert (result["difference"], result["p"]) == approx((0.085, welch.pvalue))
    assert [task["difference"] for task in result["by_task"]] == approx([-0.035, 0.205])
    assert runspread.compare("study.yaml", where="data=a")[0]["difference"] == approx(-0.035)
    assert len(runspread.compare("study.yaml", by="data")) == 2
    with (folder / "results/studies/paper/summary.tsv").open() as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["varied"] == "arbitrary"]
    spreads = {(row["system"], row["test_set"]): float(row["sd"]) for row in rows}
    assert spreads["system=bow", "b"] == approx(SCORES[0, 1].std(ddof=1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("scores: eval_", "scores: ../eval_", "a file under"),
        ('"{model}"', '"{scores}"', "Give the command"),
        ("class: methodological", "class: task", "Merge the two"),
    ],
)
def test_a_study_that_cannot_work_is_refused(folder, old, new, message):
    (folder / "study.yaml").write_text(STUDY.replace(old, new))
    with pytest.raises(runspread.InputError, match=message):
        Plan("study.yaml")


FAILURES = {
    "raise KeyError('label')": "KeyError: 'label'",
    (
        "print('CUDA out of memory. Tried to allocate 2 GiB'); print('See the docs'); exit(1)"
    ): "CUDA out of memory",
    "import os; os.kill(os.getpid(), 9)": "runs out of memory",
    "print('step 7: loss = nan'); print('stopping'); exit(1)": "loss = nan",
    "open(sys.argv[-1] + '/results.json', 'w')": "Its JSON files are: results.json",
}


@pytest.mark.parametrize("code", FAILURES)
def test_a_run_that_fails_says_why(folder, root, code):
    noise = "import atexit, sys\natexit.register(print, '100%|#####| closing', file=sys.stderr)\n"
    (folder / "train.py").write_text(noise + code)
    run = next(run for run in Plan("study.yaml").runs.values() if run.stage == "train")
    os.makedirs(run.folder)
    (job := folder / run.folder / "job.json").write_text(
        json.dumps(run.job() | {"base": str(folder), "file_states": {}})
    )
    worker = [sys.executable, root / "scripts/work.py", root / "scripts/toolkits/command.py", "train", job]
    said = subprocess.run(worker, capture_output=True, text=True).stderr
    assert FAILURES[code] in said.rpartition("The run failed:")[2]


def from_the_guide(root, language):
    """The block of this language in the guide's section on Transformers."""
    section = (root / "docs/guide-script.md").read_text().partition("## From Transformers")[2]
    return re.search(f"```{language}\n(.*?)```", section, re.DOTALL)[1]


def test_the_guides_study_for_transformers_is_short_and_valid(folder, root):
    (folder / "data").mkdir()
    for name in ("run_glue.py", "data/cola.train.csv"):
        (folder / name).write_text("\n")
    (folder / "glue.yaml").write_text(study := from_the_guide(root, "yaml"))
    assert len(study.splitlines()) <= 20 and len(Plan("glue.yaml").rows) == 3 * 2 * 3


@pytest.mark.slow
@pytest.mark.skipif(
    "RUNSPREAD_TEST_GLUE" not in os.environ,
    reason="needs RUNSPREAD_TEST_GLUE: a folder with run_glue.py and data/, and a `python` that can run it",
)
def test_transformers_example_gives_both_tables(tmp_path, root):
    shutil.copytree(os.environ["RUNSPREAD_TEST_GLUE"], tmp_path, dirs_exist_ok=True)
    (tmp_path / "glue.yaml").write_text(from_the_guide(root, "yaml"))
    for line in from_the_guide(root, "sh").splitlines():
        subprocess.run([sys.executable, "-m", *line.split()], cwd=tmp_path, check=True)
    assert "| System | cola | order | Average |" in (tmp_path / "paper/results.md").read_text()
    assert "ours\\_no\\_warmup" in (tmp_path / "paper/ablation.tex").read_text()
