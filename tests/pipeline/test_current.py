"""A study's results are whole and current, or say that they are not."""

import contextlib

import pytest

import runspread

STUDY = """
name: s
defaults:
  train:
    toolkit: command
    command: [python, go.py, "{scores}", "{mode}", "{seed}", "{share}", "{revision}"]
    files: [go.py]
    options: {share: 1.0, revision: 73215e2}
  evaluate: {metrics: [acc, "cost:higher-is-better=false"]}
factors:
  mode: {class: methodological, stage: train, setting: options.mode, levels: [a, b]}
  seed: {class: arbitrary, stage: train, levels: [1, 2, 3]}
"""
GO = """
import json, sys
path, mode, seed, *others = sys.argv[1:]
print(*others, file=open("arguments", "a"))
answers = [1, 0, 1, 1][: 2 if seed + mode == "4b" else 4]
json.dump({"acc": answers, "cost": int(seed) + 9 * (mode == "b")}, open(path, "w"))
"""


def test_a_commands_options_and_scores(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (study := tmp_path / "study.yaml").write_text(STUDY)
    (tmp_path / "go.py").write_text(GO)
    assert runspread.run(cores=2) == 0
    assert "“mode=a” is the clear winner" in capfd.readouterr().out.partition("\ncost")[2]
    assert (tmp_path / "arguments").read_text() == "1.0 73215e2\n" * 6
    assert "add up" not in (tmp_path / "results/studies/s/report.html").read_text()

    study.write_text(STUDY.replace("[1, 2, 3]", "[1, 2, 3, 4]"))
    assert runspread.run(cores=2) != 0
    said = capfd.readouterr().err
    assert "mode=b, seed=4. 'acc' has 2 scores" in said
    assert (tmp_path / "arguments").read_text().count("\n") == 8
    assert runspread.compare(study)[0]["runs"] == 3


def test_damaged_and_outdated_results_say_so(tmp_path, monkeypatch, cli):
    runspread.init(tmp_path, example="outputs")
    monkeypatch.chdir(tmp_path)
    assert runspread.run(cores=2) == 0
    folder = tmp_path / "results/studies/outputs"
    scores, summary = ((folder / name).read_bytes() for name in ("scores.tsv", "baselines.tsv"))
    (folder / "scores.tsv").write_bytes(scores[: len(scores) // 2])
    (folder / "baselines.tsv").unlink()
    assert "cut short" in cli("compare", folder).err and len(runspread.verify(sample=0)["changed"]) == 2
    assert runspread.run(cores=2) == 0
    assert [(folder / name).read_bytes() for name in ("scores.tsv", "baselines.tsv")] == [scores, summary]
    assert cli("compare", folder).err == ""

    next(tmp_path.glob("results/data/*/output.txt")).unlink()
    reference = tmp_path / "data/test.simple.0"
    reference.write_text("Another " + reference.read_text())
    with contextlib.chdir(tmp_path.parent):
        assert "out of date" in cli("compare", folder).err
    refused = cli("report", "study.yaml", "--paper", "paper")
    assert "the data (references:test) changed" in refused.err and not (tmp_path / "report.html").exists()


def test_labels_that_a_table_cannot_keep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "go.py").write_text(GO)
    (tmp_path / "study.yaml").write_text(STUDY.replace("[a, b]", "[a, 'a ']"))
    with pytest.raises(runspread.InputError, match="has 'a' twice"):
        runspread.run()
