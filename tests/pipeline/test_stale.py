"""No run of old code joins one of new code, and no score that is out of date gets a verdict."""

import csv
import gzip
import json
import os
import shutil
import time
from pathlib import Path

import pytest
import yaml

import runspread
from runspread import InputError
from runspread.pipeline.adapters.command import CommandTrain
from runspread.pipeline.engine.launch import write_jobs
from runspread.pipeline.plan.planner import Plan
from runspread.store.study import StoredStudy, name_in

STUDY = """
name: s
defaults:
  train:
    toolkit: command
    command: [python, train.py, "{v}", "{seed}", "{scores}", "{share}", --config=config.json, calls.log]
    options: {share: 1}
    files: [train.py]
  evaluate: {metrics: ["acc:higher-is-better=true"]}
factors:
  v: {class: methodological, stage: train, setting: options.v, levels: [a, "=1+1"]}
  seed: {class: arbitrary, stage: train, levels: [1, 2]}
"""
TRAIN = """
import json, sys
import model
v, seed, scores, share, _, log = sys.argv[1:]
print(share, file=open(log, "a"))
json.dump({"acc": model.BASE + 10 * len(v) + int(seed) ** len(v) / 100}, open(scores, "w"))
"""
FOLDER = Path("results/studies/s")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, projects):
    project = projects(tmp_path_factory.mktemp("stale"))
    files = {
        "study.yaml": STUDY,
        "train.py": TRAIN,
        "model.py": "BASE = 20",
        "config.json": "{}",
        "calls.log": "",
    }
    for name, text in files.items():
        (project.folder / name).write_text(text)
    project.run()
    return project.folder


@pytest.fixture
def study(finished, projects, tmp_path, monkeypatch):
    """Moved, and with every file's time lost."""
    folder = shutil.copytree(finished, tmp_path / "moved", copy_function=shutil.copy)
    monkeypatch.chdir(folder)
    return projects(folder)


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def difference(table="study.yaml"):
    return round(runspread.compare(table)[0]["difference"])


def test_an_edited_import_stops_the_study_until_it_is_kept_or_redone(study):
    edit("model.py", "20", "20  # a comment")
    Path("unrelated.py").write_text("x = 1")
    Path("calls.log").write_text("")  # which the command writes, and so does not depend on
    assert difference() == 30

    edit("model.py", "20", "30")
    study.replace("[1, 2]", "[1, 2, 3]")
    said = study.run(status=2).stderr
    assert "model.py changed since 4 runs" in said and "--keep-runs" in said and '["model.py"]' in said
    assert Path("calls.log").read_text() == ""

    study.replace("[1, 2, 3]", "[1, 2]")
    study.run("--keep-runs")
    assert difference() == 30 and Path("calls.log").read_text() == ""

    study.replace("[train.py]", "[train.py, model.py]")
    assert "cannot keep these runs" in study.run("--keep-runs", status=2).stderr
    said = study.run().stderr
    assert "Changed since the last run: model.py. So 4 models" in said
    assert int(float(study.table()[0]["score"])) == 40 and len(study.records("train")) == 8


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("train.py", "10 *", "-10 *", "train.py changed"),
        ("model.py", "20", "21", "model.py changed"),
        ("config.json", "{}", "[]", "config.json changed"),
        ("study.yaml", "share: 1", "share: 1.0", "spelling of an option"),
        ("study.yaml", "share: 1", "share: 2", "'options' of 'train'"),
        ("study.yaml", "[1, 2]", "[1, 2, 3]", "the factors"),
        ("study.yaml", 'a, "=1+1"', '"=1+1", a', "the factors"),
        ("study.yaml", "better=true", "better=false", "the metrics"),
        ("study.yaml", "name: s", "name: s\nexclude: {seed: 1, v: a}", "its combinations"),
        ("study.yaml", "name: s", "name: s\nlanguage: cn", "no language code"),
    ],
)
def test_scores_that_are_out_of_date_get_no_verdict(study, name, old, new, named):
    edit(name, old, new)
    for table in ("study.yaml", FOLDER, FOLDER / "scores.tsv"):
        with pytest.raises(InputError, match=f"out of date.*{named}"):
            runspread.compare(table)
    study.file.rename("renamed.yml")
    for table in ("renamed.yml", FOLDER):
        with pytest.raises(InputError, match=f"out of date.*{named}"):
            runspread.compare(table)


@pytest.mark.parametrize("command", ["leaderboard", "summarise", "rank", "power", "report", "pack", "export"])
def test_every_command_refuses_them(study, cli, command):
    edit("model.py", "20", "21")
    said = cli(command, "study.yaml")
    assert said.status == 2 and "out of date" in said.err and not said.out


def test_having_results_excuses_no_mistake(study):
    study.replace("name: s", "name: s\nlanguage: cn")
    with pytest.raises(InputError, match="no language code"):
        study.plan()


def test_the_old_scores_can_be_copied_out(study):
    edit("model.py", "20", "21")
    assert difference(shutil.copytree(FOLDER, "before the edit")) == 30
    shutil.copy(FOLDER / "scores.tsv", "old.tsv")
    assert round(runspread.compare("old.tsv", system="v", run="seed", baseline="a")[0]["difference"]) == 30


def test_an_edit_is_seen_after_the_models_or_the_study_file_are_gone(study):
    edit("model.py", "20", "21")
    study.file.rename("aside")
    with pytest.raises(InputError, match=r"model\.py changed"):
        runspread.compare(FOLDER)
    Path("aside").rename(study.file)
    shutil.rmtree("results/train")
    with pytest.raises(InputError, match=r"model\.py changed"):
        runspread.compare(FOLDER)


def test_results_open_without_their_code_or_their_study_file(study):
    study.replace("name: s", "description: It changes no score.\nname: s")
    assert difference() == 30
    study.replace("description: It changes no score.\n", "")
    os.remove("train.py")
    os.remove("model.py")
    with pytest.warns(runspread.InputWarning, match="could not be checked"):
        assert difference() == 30
    study.file.unlink()
    assert difference(FOLDER) == 30


@pytest.mark.parametrize("name", ["scores.tsv", "factors.tsv", "segments.tsv.gz"])
def test_an_edited_table_gets_no_verdict(study, cli, name):
    path = FOLDER / name
    path.write_bytes(path.read_bytes().replace(b"60.", b"90.").replace(b"arbitrary", b"incidental") + b"\n")
    said = cli("compare", "study.yaml", "--require", "better")
    assert said.status == 2 and f"{name} is missing, or was edited" in said.err


def test_a_name_belongs_to_one_study_file(study):
    Path("other.yaml").write_text(STUDY.replace("share: 1", "share: 2"))
    assert "holds the results of study.yaml" in study.call("run", "other.yaml", status=2).stderr
    with pytest.raises(InputError, match=r"those of study\.yaml"):
        runspread.compare("other.yaml")
    study.file.rename("renamed.yaml")
    assert "4 already exist, 0 to make" in study.call("run", "renamed.yaml").stderr
    assert StoredStudy(FOLDER).layout["study_file"] == "renamed.yaml" and difference("renamed.yaml") == 30


def test_each_spelling_of_a_number_has_its_own_runs(study):
    before, seen = study.keys("train"), set()
    for spelling in ("1.0", "1.00", "01", "1e0", "+1"):
        study.file.write_text(STUDY.replace("share: 1", f"share: {spelling}"))
        assert study.keys("train").isdisjoint(before | seen)
        seen |= study.keys("train")
    study.file.write_text(STUDY.replace('[a, "=1+1"]', "[1, 1.0]"))
    assert len(study.keys("train")) == 4


def test_a_training_is_not_resumed_by_other_code(study):
    folder = Path(min(study.keys("train")))
    for name in ("done.json", ".done.json"):
        (folder / name).unlink()
    for base, resumes in (("20", True), ("21", False)):
        Path("model.py").write_text(f"BASE = {base}")
        plan = Plan("study.yaml")
        write_jobs([plan.runs[str(folder)]], plan)
        assert (folder / "attempts.json").exists() == resumes


def test_labels_stay_text_in_every_table(study):
    for path in FOLDER.glob("*.tsv"):
        cells = [cell for row in csv.reader(path.read_text().splitlines(), delimiter="\t") for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    assert {row["v"] for row in study.table()} == {"a", "'=1+1"}
    assert runspread.compare("study.yaml")[0]["system"] == "=1+1"


def test_a_metric_depends_on_its_imports_and_sentences_stay_text(tmp_path, monkeypatch, projects):
    monkeypatch.chdir(tmp_path)
    sources = ["=1+1", "- Yes.", "'=quoted", "@you", "'tis", "-1"]
    files = {
        "study.yaml": "name: s\ndata: {outputs: '{system}.txt', test: {source: in, references: [in]}}\n"
        "defaults: {evaluate: {metrics: ['python:file=m.py']}}\nfactors: {system: {class: methodological}}",
        "m.py": "import sys\nsys.path.insert(0, '.')\nimport w\ndef score(o, s, r): return [w.W] * len(o)",
        "w.py": "W = 1",
        **dict.fromkeys(["in", "a.txt"], "\n".join(sources)),
    }
    for name, text in files.items():
        Path(name).write_text(text)
    project = projects(tmp_path)
    project.run()
    written = gzip.decompress((FOLDER / "sources.tsv.gz").read_bytes()).decode()
    cells = [line.split("\t")[2] for line in written.splitlines()[1:]]
    assert cells == ["'=1+1", "'- Yes.", "''=quoted", "'@you", "'tis", "-1"]
    assert StoredStudy(FOLDER).table("sources.tsv.gz")["source"].tolist() == sources
    Path("w.py").write_text("W = 22")
    with pytest.raises(InputError, match=r"w\.py changed"):
        runspread.summarise("study.yaml")
    project.run()
    assert float(project.table()[0]["score"]) == 22


def test_a_yaml_file_that_is_too_deep_is_no_study(tmp_path, cli):
    (tmp_path / "deep.yaml").write_text("name: " + "[" * 5000)
    assert cli("compare", tmp_path / "deep.yaml").status == 2


@pytest.mark.parametrize(
    "text",
    ["{a: name, name: s}", "data: {name: t, x: [name, u]}\nname: 's' # it", "description: &n s\nname: *n"],
)
def test_the_name_of_a_study_file(tmp_path, text):
    (tmp_path / "s.yaml").write_text(text)
    assert name_in(tmp_path / "s.yaml") == yaml.safe_load(text)["name"]


def as_first_stored(copied=False):
    """Takes out of the records what release 0.1 did not keep, and gives the files their times back."""
    for path in [*Path("results").glob("*/*/*/*.json"), FOLDER / "layout.json"]:
        if path.name in ("done.json", ".done.json", "job.json", "layout.json"):
            record = json.loads(path.read_text())
            record.get("origin", {}).pop("code", None)
            record.get("details", {}).pop("wrote", None)
            record.pop("study_digest", None)
            if "started" in record:
                record["started"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 100))
            path.write_text(json.dumps(record))
    for path in () if copied else Path().rglob("*"):
        os.utime(path, (time.time() - 200,) * 2)


def test_scores_of_another_default_open_until_the_study_file_is_edited(study, monkeypatch):
    hashed = CommandTrain.hashed
    monkeypatch.setattr(CommandTrain, "hashed", lambda settings: hashed(settings) | {"batch_size": 32})
    for _ in ("with the study file's digest", "without"):
        with pytest.warns(runspread.InputWarning, match="another release.*batch_size"):
            assert difference() == 30
        as_first_stored()
    study.replace("share: 1", "share: 2")
    with pytest.raises(InputError, match="'options' of 'train' changed"):
        runspread.compare("study.yaml")


@pytest.mark.parametrize(("setting", "was_wrong"), [("language", True), ("batch_size", False)])
def test_the_gate_refuses_old_scores_that_this_release_corrects(study, cli, monkeypatch, setting, was_wrong):
    gate = ["compare", "study.yaml", "--require", "better"]
    assert cli(*gate).status == 0
    hashed = CommandTrain.hashed
    monkeypatch.setattr(CommandTrain, "hashed", lambda settings: hashed(settings) | {setting: "new"})
    assert cli("compare", "study.yaml").status == 0
    said = cli(*gate)
    assert said.status == (2 if was_wrong else 0)
    assert (f"This release corrects '{setting}' of 'train'" in said.err) == was_wrong


def test_runs_that_recorded_no_code_go_by_the_files_times(study):
    as_first_stored()
    assert difference() == 30 and not Plan("study.yaml").missing()
    then = os.path.getmtime("model.py")
    edit("model.py", "20", "21")
    with pytest.raises(InputError, match=r"model\.py changed"):
        runspread.compare("study.yaml")

    edit("model.py", "21", "20")
    os.utime("model.py", (then, then))
    Plan("study.yaml").edits().note_unrecorded()
    Path("model.py").touch()
    assert difference() == 30


def test_a_copy_of_such_runs_opens_but_takes_no_new_ones_unasked(study):
    as_first_stored(copied=True)
    assert difference() == 30
    study.replace("[1, 2]", "[1, 2, 3]")
    assert "model.py may have changed" in study.run("--dry-run", status=2).stderr
