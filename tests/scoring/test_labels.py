"""Metrics over labels and numbers, against scikit-learn and SciPy."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics as sklearn

import runspread
from runspread import InputError, InputWarning, metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

THEIRS = {
    "accuracy": lambda true, guessed: 100 * sklearn.accuracy_score(true, guessed),
    "macro-f1": lambda true, guessed: 100 * sklearn.f1_score(true, guessed, average="macro"),
    "mcc": lambda true, guessed: 100 * sklearn.matthews_corrcoef(true, guessed),
    "pearson": lambda true, guessed: 100 * pearsonr(true, guessed)[0],
    "rmse": sklearn.root_mean_squared_error,
}


def check(name, pairs):
    """On all the items, and from their statistics on a resample."""
    true, guessed = (np.array(side) for side in zip(*pairs, strict=True))
    result = metrics.parse(name).prepare(None, [list(map(str, true))]).score(list(map(str, guessed)))
    assert result.score == pytest.approx(THEIRS[name](true, guessed), abs=1e-6)
    rows = [0, 1, 1, *range(2, len(pairs), 2)]
    again = metrics.parse(result.signature).from_stats(result.stats[rows].sum(axis=0))
    assert again == pytest.approx(THEIRS[name](true[rows], guessed[rows]), abs=1e-5)


@pytest.mark.parametrize("name", ["accuracy", "macro-f1", "mcc"])
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), min_size=2, max_size=300))
def test_classes_with_one_that_is_never_predicted_and_one_that_is_never_true(name, pairs):
    check(name, [("a", "a"), *pairs])


@pytest.mark.parametrize("name", ["pearson", "rmse"])
@given(
    st.lists(st.tuples(st.integers(-50, 50), st.integers(-50, 50)), max_size=30), st.sampled_from([0, 1e8])
)
def test_numbers(name, pairs, offset):
    check(name, [(x / 4 + offset, y / 4 + offset) for x, y in [(1, 5), (30, 9), *pairs]])


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("a.csv", 'text,Label\r\n"a, b",1\r\nc,0\r\n,\r\nd,1.0\r\n\r\n', "label"),
        ("a.csv", "text;label\na;1\nc;0\nd;1\n", "label"),
        ("a.tsv", 'x\t1\t"a\nx\t0\tc\n\nx\t1\td\n', "2"),
        ("a.jsonl", "".join(json.dumps({"label": n}) + "\n" for n in (1, 0, 1)), "label"),
    ],
)
def test_labels_from_a_column(tmp_path, name, content, field):
    (tmp_path / name).write_bytes(content.encode())
    (row,) = runspread.score([["1", "1", "1"]], references=f"{tmp_path / name}#{field}", metric="accuracy")
    assert row["score"] == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("metric", "output", "references", "message"),
    [
        ("mcc", ["yes"] * 12, [["0", "1"] * 6], "none of the references' .0, 1., first 'yes' at line 1"),
        ("rmse", ["1", "high"], [["1", "2"]], "Line 2 of the output is 'high'"),
        ("pearson", ["1", "2"], [["score", "2"]], "Line 1 of the references"),
        ("pearson", ["1", "2"], [["3", "3"]], "nothing correlates"),
        ("accuracy", ["a", "b"], [["a", ""]], "Line 2 of the references has no label"),
        ("accuracy", ["a", "b"], [["a", "b"], ["a", "a"]], "one reference"),
    ],
)
def test_refusals(metric, output, references, message):
    with pytest.raises(InputError, match=message):
        runspread.score([output], references=references, metric=metric)


def test_a_stray_label_is_named():
    with pytest.warns(InputWarning, match="first 'maybe' at line 2"):
        runspread.score([["pos", "maybe", "neg"]], references=[["pos", "pos", "neg"]], metric="macro-f1")
