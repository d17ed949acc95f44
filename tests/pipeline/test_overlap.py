"""Dev and test items that the training data has too. The texts are model-written."""

import json
import warnings

import pytest

from runspread import InputError, InputWarning
from runspread.pipeline.study import corpora

STUDY = """
name: overlap
data:
  train: {source: train.src, target: train.tgt}
  test: {source: test.src, references: [test.tgt]}
defaults:
  train:
    toolkit: command
    command: [python, t.py, "{train_source}", "{source}", "{output}"]
  evaluate: {env: installed, metrics: [accuracy]}
factors:
  seed: {class: arbitrary, stage: train, levels: [1]}
"""
SCRIPT = "import sys\nopen(sys.argv[3], 'w').writelines('pos\\n' for _ in open(sys.argv[2]))\n"


def write(project, name, numbers, form="sentence number {} here"):
    (project.folder / f"{name}.src").write_text("".join(form.format(n) + "\n" for n in numbers))
    (project.folder / f"{name}.tgt").write_text("".join(["pos\n", "neg\n"][n % 2] for n in numbers))


@pytest.fixture
def study(projects, tmp_path, monkeypatch):
    """40 of its 200 test items are in its training data."""
    monkeypatch.chdir(tmp_path)
    project = projects(tmp_path)
    project.file.write_text(STUDY)
    (tmp_path / "t.py").write_text(SCRIPT)
    write(project, "train", range(100))
    write(project, "test", range(60, 260), "Sentence  number {}, here.")
    return project


def notes(project):
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        return " ".join(project.plan().layout["overlap"])


def test_a_large_overlap_is_refused_until_the_study_says_what_to_do(study):
    with pytest.raises(InputError, match=r"40 of the 200 items of the test set 'test' \(20%\).*drop_overlap"):
        study.plan()
    study.set("data.drop_overlap", False)
    assert "(20%)" in notes(study) and study.plan().study.corpora.sizes["train"] == 100
    study.set("data.drop_overlap", True)
    assert "(20%)" in notes(study)
    train = study.plan().study.corpora.read()["train"]
    assert list(train["source"]) == [f"sentence number {n} here" for n in range(60)]
    assert list(train["target"]) == ["pos", "neg"] * 30


def test_one_percent_is_a_warning_and_keeping_it_changes_no_run(study):
    write(study, "test", range(98, 298))
    with pytest.warns(InputWarning, match=r"2 of the 200 items .* \(1%\)"):
        keys = study.keys("train")
    study.set("data.drop_overlap", False)
    assert study.keys("train") == keys


def test_a_small_dev_set_is_not_hidden_by_a_large_test_set(study):
    write(study, "test", range(1000, 3000))
    write(study, "dev", range(99, 109))
    study.set("data.dev", {"source": "dev.src", "target": "dev.tgt"})
    with pytest.raises(InputError, match="1 of the 10 items of the dev data"):
        study.plan()


def test_data_that_was_read_before_is_judged_the_same(study, monkeypatch):
    monkeypatch.setattr(corpora, "cache_entry", lambda *_: study.folder / "cached")
    study.set("data.drop_overlap", False)
    first = notes(study)
    write(study, "test", range(500, 700))  # so only the cache can tell of an overlap
    assert notes(study) == first != ""
    study.set("data.drop_overlap", ...)
    with pytest.raises(InputError, match="40 of the 200"):
        study.plan()


def test_groups_that_part_equal_sources_count_across_the_folds(study):
    write(study, "train", [*range(50), *range(10)])
    (study.folder / "groups").write_text("a\n" * 50 + "b\n" * 10)
    study.set("data.test", ...)
    study.set("defaults.split", {"folds": 2})
    study.set("factors.fold", {"class": "arbitrary", "stage": "split", "levels": [1, 2]})
    assert notes(study) == ""
    study.set("data.train.group", "groups")
    with pytest.raises(InputError, match="20 of the 60 items of the held-out test data"):
        study.plan()
    write(study, "train", [*range(50), *range(45, 55)])
    study.set("data.drop_overlap", True)
    plan = study.plan()
    sizes = sorted(row.chain.model.inputs["train_source"].run.lines for row in plan.rows)
    assert sizes == [5, 45]


def test_the_report_gives_the_share(study):
    study.set("data.drop_overlap", False)
    assert "(20%)" in study.run().stderr
    assert "(20%)" in json.loads(study.stored("manifest.json").read_text())["warnings"][0]
    assert "40 of the 200 items" in study.stored("report.html").read_text()
