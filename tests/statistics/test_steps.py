"""Steps, epochs and checkpoints. The expected p values are SciPy's, on the scores that should be chosen."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread
from runspread.design.steps import step_number

SHAPE = (2, 4, 5)  # systems × seeds × epochs
TEST, DEV = np.random.default_rng(0).normal(0.7, 0.02, (2, *SHAPE))


def log(**columns):
    rows = pd.MultiIndex.from_product(
        [["old", "new"], range(4), range(1, 6)], names=["system", "seed", "epoch"]
    )
    columns = columns or {"accuracy": TEST}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, rows).reset_index()


def welch(scores):
    return approx(stats.ttest_ind(*scores, equal_var=False).pvalue)


def compare(table, **options):
    (result,) = runspread.compare(table, baseline="old", **options)
    return result


AT_BEST = np.take_along_axis(TEST, DEV.argmax(axis=2)[..., None], 2)[..., 0]


@pytest.mark.parametrize(("at", "epoch", "words"), [(None, 5, "the last epoch (5)"), ("2", 2, "at epoch 2")])
def test_the_verdict_is_on_one_step(at, epoch, words):
    result = compare(log().sample(frac=1, random_state=0), at=at)
    assert (result["p"], result["at"]) == (welch(TEST[..., epoch - 1]), epoch) and words in result["verdict"]


@pytest.mark.parametrize(
    ("column", "label", "options"),
    [
        ("tokens", "{}", {"step": "tokens"}),
        ("folder", "checkpoint-{}00", {}),
        ("revision", "step{}k", {}),
        ("ckpt", "epoch=0-step={}.ckpt", {}),
        ("trainer/global_step", "{}", {}),
    ],
)
def test_steps_by_any_name(column, label, options):
    table = log().assign(**{column: lambda rows: [label.format(4 * epoch) for epoch in rows["epoch"]]})
    assert compare(table.drop(columns="epoch"), **options)["p"] == welch(TEST[..., -1])


def test_rows_in_order_can_be_steps_and_numbered_runs_are_not_steps():
    assert compare(log().drop(columns="epoch"), step="row")["p"] == welch(TEST[..., -1])
    assert compare(log().drop(columns="seed"), run="row")["p"] == welch(TEST[..., -1])


@pytest.mark.parametrize("options", [{}, {"run": "run"}])
def test_checkpoints_in_the_labels_of_runs_are_refused(options):
    table = log().assign(
        run=lambda rows: "s" + rows["seed"].astype(str) + "/step" + rows["epoch"].astype(str)
    )
    with pytest.raises(runspread.InputError, match="stages of one training"):
        compare(table[["system", "run", "accuracy"]], **options)


def test_one_trainings_checkpoints_give_no_verdict():
    table = log().query("seed == 0").assign(run=lambda rows: "checkpoint-" + rows["epoch"].astype(str))
    assert compare(table[["system", "run", "accuracy"]])["p"] is None


def test_models_in_a_column_called_checkpoint_are_no_steps():
    table = log().query("epoch < 3").assign(checkpoint=lambda rows: rows["epoch"].map({1: "gpt2", 2: "t5"}))
    assert len(runspread.compare(table.drop(columns="epoch"), baseline="old")) == 2


@pytest.mark.parametrize("options", [{}, {"step": "epoch"}])
@pytest.mark.parametrize("restarts", [True, False])
def test_steps_within_epochs(options, restarts):
    late = log().assign(step=lambda rows: 20 if restarts else 20 * rows["epoch"])
    early = late.assign(step=late["step"] - 10, accuracy=late["accuracy"] ** 2)
    assert compare(pd.concat([late, early]), **options)["p"] == welch(TEST[..., -1])
    assert compare(pd.concat([late, early]), at=2, **options)["p"] == welch(TEST[..., 1])


def dev_as_rows(column, names):
    parts = [
        log(score=scores).assign(**{column: name}) for name, scores in zip(names, (TEST, DEV), strict=True)
    ]
    return pd.concat(parts)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (log(test_acc=TEST, val_acc=DEV), {"dev": "val_acc"}),
        (log(test_acc=TEST, val_loss=1 - DEV), {"dev": "val_loss", "metric": "test_acc"}),
        (log(test_acc=TEST, gap=1 - DEV), {"dev": "gap:higher-is-better=false", "score": "test_acc"}),
        (dev_as_rows("test_set", ["test", "dev"]), {}),
        (dev_as_rows("split", ["test", "valid"]), {"dev": "valid"}),
        (dev_as_rows("metric", ["test_f1", "dev_f1"]), {"dev": "dev_f1", "metric": "test_f1"}),
        (log(), {"dev": log(accuracy=DEV).iloc[::-1]}),
    ],
)
def test_the_best_step_is_chosen_on_dev_data(table, options):
    result = compare(table, at="best", **options)
    assert (result["p"], result["at"]) == (welch(AT_BEST), "best") and "best epoch by" in result["verdict"]
    board = runspread.leaderboard(table, at="best", **options)
    assert sorted(row["mean"] for row in board) == approx(sorted(AT_BEST.mean(axis=1)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "best"}, "dev score"),
        ({"at": "best", "dev": "accuracy"}, "too good by chance"),
        ({"at": "best", "dev": "test_f1"}, "too good by chance"),
        ({"at": "best", "dev": log()}, "too good by chance"),
        ({"at": "best", "dev": "gap"}, "which way is better"),
        ({"at": 7}, "no run has a score at epoch 7"),
        ({"at": "soon"}, "takes last, best or"),
    ],
)
def test_what_cannot_choose_a_step_is_refused(options, message):
    with pytest.raises(runspread.InputError, match=message):
        compare(log(accuracy=TEST, test_f1=DEV, gap=DEV), score="accuracy", **options)


def test_the_epoch_on_which_a_sweeps_training_ended_is_no_step():
    sweep = log().query("epoch < 3").assign(lr=lambda rows: rows["epoch"] / 10, epoch=range(16))
    results = runspread.compare(sweep, baseline="old", correction="none")
    assert [result["p"] for result in results] == [welch(TEST[..., 0]), welch(TEST[..., 1])]
    assert compare(log().assign(lr=lambda rows: 1 / rows["epoch"]))["p"] == welch(TEST[..., -1])


def test_a_step_needs_a_column():
    with pytest.raises(runspread.InputError, match="needs a column of steps"):
        compare(log().query("epoch == 1").drop(columns="epoch"), at=3)


def test_a_run_that_stopped_early_is_said_to_have():
    table = log().query("not (system == 'new' and seed == 1 and epoch > 3)")
    last = TEST[..., -1].copy()
    last[1, 1] = TEST[1, 1, 2]
    with pytest.warns(runspread.InputWarning, match="stopped early.*system=new, seed=1 at 3"):
        result = compare(table)
    assert (result["p"], result["at"]) == (welch(last), "last") and "1 run stopped early" in result["verdict"]
    with pytest.warns(runspread.InputWarning):
        result = compare(table, at=5)
    assert (result["p"], result["failed"]) == (welch([last[0], last[1, [0, 2, 3]]]), 1)


def test_a_log_may_end_between_two_evaluations():
    table = log()
    evaluated = np.where(table["system"] == "old", table["epoch"] % 2 == 0, table["epoch"] % 2 == 1)
    result = compare(table.assign(accuracy=table["accuracy"].where(evaluated)))
    assert (result["p"], result["baseline_failed"]) == (welch([TEST[0, :, 3], TEST[1, :, 4]]), 0)


@pytest.mark.parametrize("layout", ["history", "checkpoints"])
def test_a_trainers_folders_have_steps(tmp_path, layout):
    for (system, seed), rows in log(eval_f1=TEST, eval_loss=1 - DEV).groupby(["system", "seed"]):
        history = rows[["eval_f1", "eval_loss"]].assign(step=500 * rows["epoch"]).to_dict("records")
        files = {f"checkpoint-{row['step']}/eval_results.json": row for row in history}
        for name, content in (
            {"trainer_state.json": {"log_history": history}} if layout == "history" else files
        ).items():
            (path := tmp_path / system / f"seed{seed}" / name).parent.mkdir(parents=True)
            path.write_text(json.dumps(content))
    assert compare(tmp_path, metric="f1")["p"] == welch(TEST[..., -1])
    assert compare(tmp_path, metric="f1", at=1000)["p"] == welch(TEST[..., 1])
    assert compare(tmp_path, metric="f1", at="best", dev="eval_loss")["p"] == welch(AT_BEST)


def test_a_summary_counts_runs_and_not_their_steps():
    with pytest.warns(runspread.InputWarning, match="last epoch"):
        old, _ = runspread.summarise(log(), by="system", score="accuracy")["groups"]
    assert (old["n"], old["mean"]) == (4, approx(TEST[0, :, -1].mean()))


@given(
    st.integers(0, 10**9), st.sampled_from(["{}", "checkpoint-{}", "step_{}.pt", "epoch=3-step={}", "m{}"])
)
def test_a_steps_number_is_read_from_its_name(number, shape):
    assert step_number(shape.format(number)) == number


def test_a_long_table_gives_what_a_short_one_does(tmp_path):
    """Columns of measurements are read in another way once they are long."""
    random, count = np.random.default_rng(0), 60_000
    rows = pd.MultiIndex.from_product(
        [["old", "new"], range(3), range(count // 6)], names=["system", "seed", "step"]
    )
    table = pd.DataFrame({"f1": random.random(count)}, rows).reset_index()
    expected = welch(table["f1"].to_numpy().reshape(2, 3, -1)[..., -1])
    others = {"tags": [[1]] * count, "when": pd.Timestamp(0), "host": pd.Categorical(["a"] * count)}
    assert compare(table.assign(**others))["p"] == expected
    table.to_csv(path := tmp_path / "long.csv", index=False)
    assert compare(path)["p"] == expected
    path.write_text(path.read_text() + "new,9,9,0.5x\n")
    with pytest.raises(runspread.InputError, match="row 60002, column 'f1'"):
        compare(path)
