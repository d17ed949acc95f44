"""A system that wins only where its training does not diverge must not pass for the better one."""

import json

import pytest

SCRIPT = """
import json, sys
method, seed, scores, failure = sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.argv[4]
accuracy = {"old": 80, "new": 82}[method] + [0.1, -0.1, 0.0, 0.2, -0.2][seed % 5]
if method == "new" and seed % 2 == 0:
    accuracy = float("nan") if failure == "nan" else sys.exit("the loss is NaN")
json.dump({"accuracy": accuracy}, open(scores, "w"))
"""
STUDY = """
name: s
defaults:
  train: {toolkit: command, command: [python, t.py, "{method}", "{seed}", "{scores}", nan], files: [t.py]}
  evaluate: {metrics: [accuracy]}
factors:
  method: {class: methodological, stage: train, setting: options.method, levels: [old, new]}
  seed: {class: arbitrary, stage: train, levels: [1, 2, 3, 4, 5]}
"""


@pytest.fixture
def study(projects, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.py").write_text(SCRIPT)
    project = projects(tmp_path)
    project.file.write_text(STUDY)
    return project


def check_two_of_five_failed(cli):
    (result,) = json.loads(cli("compare", "study.yaml", "--json").out)
    assert (result["runs"], result["failed"], result["baseline_failed"]) == (3, 2, 0)
    gate = cli("compare", "study.yaml", "--require", "better")
    assert gate.status == 1 and "lacks 2 of 5 runs of new" in gate.out


def test_failed_runs_are_counted_and_fail_the_gate(study, cli):
    study.run(status=1)
    check_two_of_five_failed(cli)


def test_so_are_those_that_stopping_went_past(study, cli):
    study.replace("nan]", "exit]")
    study.set("factors.seed.levels", list(range(1, 9)))
    study.set("stopping", {"factor": "seed", "metric": "accuracy", "margin": 0.5})
    study.run()
    check_two_of_five_failed(cli)

    # Release 0.1 kept no rows for them, only a sentence on each.
    layout = json.loads(study.stored("layout.json").read_text())
    lost = layout["stopping"].pop("lost")
    layout["rows"] = [row for row in layout["rows"] if row["evaluation"] not in lost]
    layout["parents"] = {run: parents for run, parents in layout["parents"].items() if run not in lost}
    del layout["study_digest"]
    assert len(layout["rows"]) == 6
    study.stored("layout.json").write_text(json.dumps(layout))
    check_two_of_five_failed(cli)
