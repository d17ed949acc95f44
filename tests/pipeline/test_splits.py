"""Folds, subsamples and tuning, with a classifier as the user's own command."""

import csv
import gzip
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import matthews_corrcoef

import runspread
from runspread import InputError
from runspread.pipeline.adapters.settings import Split
from runspread.pipeline.study.splits import split

pytestmark = pytest.mark.xdist_group("splits")

STUDY = """
name: labels
data:
  train: {source: "items.csv#text", target: "items.csv#label", group: "items.csv#author"}
defaults:
  split: {folds: 3, stratify: true, dev: 0.25}
  train: {toolkit: command}
  translate:
    command: [python, nearest.py, "{k}", "{words}", "{train_source}", "{train_target}",
              "{source}", "{output}"]
    files: nearest.py
  evaluate: {env: installed, metrics: [mcc]}
tuning: {metric: accuracy}
factors:
  words: {class: methodological, stage: translate, setting: options.words, levels: [1, 8]}
  k: {class: tuned, stage: translate, setting: options.k, levels: [61, 5]}
  part: {class: arbitrary, stage: split, setting: fold, levels: [1, 2, 3]}
"""


def write_items(path, seed=0, size=150, flip=False):
    """Each label has words that it favours."""
    draw = random.Random(seed)
    with open(path, "w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["author", "text", "label"])
        for n in range(size):
            label = n % 3 == 0
            words = [f"w{draw.randrange(12) + 7 * label}" for _ in range(8)]
            writer.writerow([f"a{draw.randrange(40)}", " ".join(words), "yes" if label != flip else "no"])


def make(projects, folder):
    project = projects(folder)
    project.file.write_text(STUDY)
    shutil.copy(Path(__file__).with_name("nearest.py"), folder)
    write_items(folder / "items.csv")
    return project


@pytest.fixture
def labelled(projects, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make(projects, tmp_path)


@pytest.fixture(scope="module")
def finished(projects, tmp_path_factory):
    project = make(projects, tmp_path_factory.mktemp("labels"))
    project.output = project.run()
    return project


@given(
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from("aab")), min_size=60, max_size=120),
    st.integers(2, 5),
    st.integers(1, 9),
    st.booleans(),
)
def test_folds_cover_each_item_once_and_no_group_crosses(items, folds, repeat, stratify):
    items += [(100 + n, "a") for n in range(40)]
    groups, labels = [str(group) for group, _ in items], [label for _, label in items]
    tested = []
    for fold in range(1, folds + 1):
        parts = split(
            Split(folds=folds, fold=fold, repeat=repeat, stratify=stratify, dev=0.3), groups, labels
        )
        assert sorted(line for part in parts for line in part) == list(range(len(items)))
        assert sum(len({groups[line] for line in part}) for part in parts) == len(set(groups))
        tested += parts.test
    assert sorted(tested) == list(range(len(items)))


def test_strata_shares_repeats_and_nested_subsamples():
    groups, labels = list(map(str, range(200))), ["rare"] * 20 + ["usual"] * 180

    def parts(**settings):
        return split(Split(stratify=True, **settings), groups, labels)

    for held in (parts(folds=5, fold=2).test, parts(test=0.2).test, parts(subsample=40).train):
        assert Counter(labels[line] for line in held) == {"rare": 4, "usual": 36}
    assert parts(test=0.2).test != parts(test=0.2, repeat=2).test
    assert set(parts(subsample=20).train) < set(parts(subsample=0.5).train)
    assert parts(subsample=20).train != parts(subsample=20, sample_seed=2).train


def test_each_system_takes_its_best_dev_setting_in_each_fold(finished):
    trials, scores = finished.table("trials.tsv"), finished.table()
    assert (len(trials), len(scores)) == (12, 6)
    for row in scores:
        rivals = [own for own in trials if (own["words"], own["part"]) == (row["words"], row["part"])]
        assert row["eval_id"] == max(rivals, key=lambda own: float(own["dev_score"]))["eval_id"]
    assert {row["k"] for row in scores if row["words"] == "8"} == {"5"}
    page = finished.stored("report.html").read_text()
    first = [np.mean([float(r["score"]) for r in trials if (r["words"], r["k"]) == (n, "61")]) for n in "18"]
    assert re.search(rf"untuned\. .* tuned, and \+?{first[1] - first[0]:.0f}\b", page)
    assert "by the number of trials" in page
    assert "SARI" not in page and "Copying" not in finished.output.stdout


def test_items_keep_their_ids_and_folds_get_their_test(finished):
    with (finished.folder / "items.csv").open() as stream:
        items = list(csv.DictReader(stream))
    with gzip.open(finished.stored("segments.tsv.gz"), "rt") as stream:
        segments = list(csv.DictReader(stream, delimiter="\t"))
    outputs = {row["eval_id"]: row["output_file"] for row in finished.table("runs.tsv")}
    authors, scores = {}, np.zeros((2, 3))
    for row in finished.table():
        own = [items[int(s["segment"]) - 1] for s in segments if s["eval_id"] == row["eval_id"]]
        guessed = (finished.folder / outputs[row["eval_id"]]).read_text().split()
        score = 100 * matthews_corrcoef([item["label"] for item in own], guessed)
        assert float(row["score"]) == pytest.approx(score)
        scores[int(row["words"] == "8"), int(row["part"]) - 1] = score
        assert all(authors.setdefault(item["author"], row["part"]) == row["part"] for item in own)
    (result,) = runspread.compare(finished.stored("scores.tsv").parent)
    gaps = scores[1] - scores[0]  # Nadeau and Bengio's corrected t
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / 3 + 1 / 2))
    assert (result["test"], result["p"]) == ("folds", pytest.approx(2 * stats.t.sf(abs(t), 2)))


def test_such_a_study_is_packed_and_rebuilt(finished, tmp_path):
    finished.call("pack", "--output", tmp_path / "labels.tar.gz")
    subprocess.run(["tar", "xf", "labels.tar.gz"], cwd=tmp_path, check=True)
    again = tmp_path / "labels/results/studies/labels"
    (again / "scores.tsv").unlink()
    runspread.rebuild(tmp_path / "labels")
    for name in ("scores.tsv", "trials.tsv", "segments.tsv.gz"):
        assert (again / name).read_bytes() == finished.stored(name).read_bytes()


def test_test_labels_change_no_choice(labelled):
    labelled.set("defaults.split", {"dev": 0.25})
    labelled.set("factors.part", ...)
    labelled.set("factors.words.levels", [8])
    labelled.set("data.test", {"source": "test.csv#text", "references": "test.csv#label"})
    found = []
    for flip in (False, True):
        write_items("test.csv", seed=1, size=60, flip=flip)
        labelled.run()
        found += [(row["k"], float(row["score"])) for row in labelled.table()]
    assert (
        found[0][0] == found[1][0] == "5" and found[0][1] == pytest.approx(-found[1][1]) and found[0][1] > 30
    )


def test_random_splits_and_scores_that_the_command_reports(labelled):
    labelled.replace('"{output}"]', '"{scores}", "{references}"]')
    labelled.set("defaults.split", {"test": 0.25})
    labelled.set(
        "factors.part",
        {"class": "arbitrary", "stage": "split", "setting": "repeat", "levels": [1, 2, 3, 4, 5]},
    )
    labelled.set("factors.k.levels", [1, 5])
    labelled.set("defaults.evaluate", {"metrics": "accuracy"})
    labelled.set("tuning.metric", "dev_loss")
    labelled.set("exclude", [{"words": 1, "k": 1}])
    assert "different numbers of trials (words=1: 1; words=8: 2)" in labelled.run().stderr
    assert {row["k"] for row in labelled.table()} == {"5"}
    first, second = ([float(row["score"]) for row in labelled.table() if row["words"] == n] for n in "18")
    gaps = np.subtract(second, first)
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / 5 + 1 / 3))
    assert runspread.compare("study.yaml")[0]["p"] == pytest.approx(2 * stats.t.sf(abs(t), 3))


def test_more_trials_and_more_ranges_keep_the_earlier_draws(labelled):
    def drawn(trials, **more):
        ranges = {"options.k": {"log": [1e-3, 1e3]}, **more}
        labelled.set(
            "factors.k", {"class": "tuned", "stage": "translate", "trials": trials, "ranges": ranges}
        )
        return labelled.plan().study.factors[1].labels, labelled.keys("translate")

    (few, runs), (many, more_runs) = drawn(3), drawn(200)
    assert few == many[:3] and runs < more_runs
    assert stats.kstest([np.log10(float(label[10:])) for label in many], "uniform", (-3, 6)).pvalue > 0.01
    assert [label.split(",")[0] for label in drawn(3, threads={"integer": [1, 2]})[0]] == few


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("tuning", ..., "needs 'tuning"),
        ("factors.k.class", "arbitrary", "nothing to choose"),
        ("factors.part.class", "methodological", "Make it arbitrary"),
        ("factors.part.levels", [1, 4], r"levels\[2\]: is beyond the 'folds'"),
        (
            "factors.part",
            {"class": "arbitrary", "stage": "split", "setting": "folds", "levels": [2, 3]},
            "share the splits",
        ),
        ("defaults.split.dev", ..., "needs dev data"),
        ("defaults.split.folds", 60, "fold"),
        ("defaults.split.subsample", 500, "asks for 500 of the"),
        ("data.test", {"source": "items.csv#author", "references": "items.csv#label"}, "cannot stand beside"),
        ("data.train.target", "items.csv#lable", "Did you mean 'label'"),
        ("data.train.target", "items.csv#text", "needs a class"),
        ("factors.k.ranges", {"k": {"log": [5, 1]}}, r"\[LOW, HIGH\]"),
    ],
)
def test_a_fault_is_named(labelled, key, value, message):
    labelled.set(key, value)
    if value == 60:
        labelled.set("factors.part.levels", [60])
    with pytest.raises(InputError, match=message):
        labelled.plan()


@pytest.mark.filterwarnings("ignore:.*has no item of the class")
def test_a_class_that_a_fold_lacks_and_a_label_that_training_lacks(labelled):
    with open("items.csv", "a") as stream:
        stream.write("a1,w1 w2,maybe\n")
    with pytest.raises(InputError, match=r"training part of fold \d has no item of the class 'maybe'"):
        labelled.plan()
    write_items("train.csv")
    labelled.replace("items.csv", "train.csv")
    labelled.set("defaults.split", {"dev": 0.25})
    labelled.set("factors.part", ...)
    labelled.set("data.test", {"source": "items.csv#text", "references": "items.csv#label"})
    labelled.set("data.drop_overlap", False)
    with pytest.raises(InputError, match="item 151 of test has the label 'maybe'"):
        labelled.plan()


def test_a_reported_test_score_may_not_choose(labelled):
    labelled.set("data", ...)
    labelled.set(
        "factors", {"k": {"class": "tuned", "stage": "train", "setting": "options.k", "levels": [1, 2]}}
    )
    train = {"toolkit": "command", "command": ["python", "{k}", "{scores}"]}
    labelled.set("defaults", {"train": train, "evaluate": {"metrics": "accuracy"}})
    with pytest.raises(InputError, match="'accuracy' is a test score"):
        labelled.plan()
