"""Every column has a role, or cannot matter, or stops the command. The tables are model-written."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

OLD, NEW = [70.2, 71.0, 69.6, 70.5], [73.1, 72.2, 73.8, 72.9]
WELCH = stats.ttest_ind(NEW, OLD, equal_var=False).pvalue


def runs(**columns):
    table = pd.DataFrame(
        {"system": np.repeat(["old", "new"], 4), "seed": [1, 2, 3, 4] * 2, "score": OLD + NEW}
    )
    return table.assign(**columns)


def items(seed=0, runs=3, count=24):
    random = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product(
        [["old", "new"], range(runs), range(count)], names=["system", "seed", "item"]
    )
    table = index.to_frame(index=False)
    return table.assign(
        score=50 + random.normal(0, 5, count)[table["item"]] + random.normal(0, 1, len(table))
    )


def stacked(table, column, levels):
    """Each level scores otherwise."""
    shift = 1 + 2 * (table["system"] == "new")
    return pd.concat(
        table.assign(**{column: level}, score=table["score"] - n * shift) for n, level in enumerate(levels)
    )


def compare(table, **options):
    return runspread.compare(table, baseline="old", **options)


def numbers(results):
    return [number for result in results for number in (result["difference"], result["p_unadjusted"])]


NAMES = st.sampled_from(["split", "task", "lang", "lr", "phase", "Unnamed: 7", "Zeta Col", "dataset", "x1"])


@settings(max_examples=60)
@given(
    st.integers(0, 999), st.booleans(), NAMES, st.sampled_from(["describe", "add", "drop", "rescale", "copy"])
)
def test_a_changed_table_gives_the_clean_result_or_one_for_each_level_or_a_refusal(
    seed, by_item, name, change
):
    clean, random = items(seed), np.random.default_rng(seed)
    if not by_item:
        clean = clean.groupby(["system", "seed"], as_index=False, sort=False)["score"].mean()
    expected = numbers(compare(clean))
    if change == "describe":
        table = clean.assign(host=random.choice(["a", "b"], len(clean)), timestamp=random.random(len(clean)))
    elif change == "copy":
        table = pd.concat(
            [clean, clean.sample(frac=0.5, random_state=seed), clean.assign(seed=clean["seed"] + 9)]
        )
    elif change == "rescale":
        table = clean.assign(score=clean["score"] / np.where(clean["system"] == "old", 100, 1))
    else:
        table = stacked(clean, name, ["one", "two"] if seed % 2 else [1, 2])
        if change == "drop":
            table = table[(table["system"] == "old") | (table[name] == table[name].iloc[0])]
        else:
            expected += numbers(compare(table[table[name] == table[name].iloc[-1]].drop(columns=name)))
    try:
        results = compare(table.sample(frac=1, random_state=seed))
    except runspread.InputError:
        assert change in ("rescale", "drop")
    else:
        in_order = sorted(results, key=lambda result: list(result["levels"].values()))
        assert change != "rescale" and numbers(in_order) == approx(expected)


WIDE = pd.DataFrame(
    {"system": ["old", "new"], "seed 1": [1, 2.5], "seed 2": [1.2, 2], "third seed": [1.1, 3]}
)
AMBIGUOUS = {
    "no runs": (runs().drop(columns="seed"), [], 2),
    "unnamed runs": (runs().rename(columns={"seed": "attempt"}), [], 5),
    "unnamed items": (items().rename(columns={"item": "example"}), [], 5),
    "unnamed raters": (
        items().rename(columns={"seed": "who"}).replace({"who": dict(enumerate("abc"))}),
        [],
        4,
    ),
    "one model, decoded often": (runs().rename(columns={"seed": "decoding_seed"}).assign(seed=1), [], 2),
    "repeated items": (items().drop(columns="seed"), [], 2),
    "a rerun": (pd.concat([runs(), runs(score=1.5 * np.array(OLD + NEW))]), [], 2),
    "other settings": (stacked(runs(), "lr", [1, 2]).eval("lr = lr + 5 * (system == 'new')"), [], 2),
    "no baseline": (runs(), None, 1),
    "a word among runs": (runs(seed=[1, 2, 3, "best"] * 2), [], 1),
    "two scales": (runs(score=np.r_[np.array(OLD) / 100, NEW]), [], 1),
    "a stray run": (WIDE, [], 1),
    "a lacking task": (
        stacked(items(), "task", "abc").query("system == 'old' or task < 'c'"),
        ["--over", "task"],
        1,
    ),
    "no direction": (runs().rename(columns={"score": "latency_ms"}), ["--require", "better"], 2),
    "one direction of two": (
        runs(cost=OLD + NEW).rename(columns={"score": "acc"}),
        ["--require", "better"],
        3,
    ),
    "only settings": (runs(size=[1, 2] * 4).rename(columns={"score": "runtime"}), [], 2),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_each_command_that_a_refusal_offers_gives_an_answer(name, cli, tmp_path):
    table, flags, offers = AMBIGUOUS[name]
    table.to_csv(path := tmp_path / "my scores.csv", index=False)
    refused = cli("compare", path, *([] if flags is None else ["--baseline", "old", *flags]))
    commands = [shlex.split(line) for line in refused.err.splitlines() if line.startswith("  runspread ")]
    assert (refused.status, refused.out, len(commands)) == (2, "", offers)
    for _, *words in commands:
        answered = cli(*words, "--json")
        assert answered.status in (0, 1) and json.loads(answered.out)[0]["verdict"]


def test_a_second_metric_is_compared_and_a_setting_is_not():
    table = runs(f1=np.array(OLD + NEW) - 9, lr=0.1, host="a").rename(columns={"score": "acc"})
    assert [(result["metric"], result["p"]) for result in compare(table)] == [
        ("acc", approx(WELCH)),
        ("f1", approx(WELCH)),
    ]


def test_a_setting_that_the_baseline_lacks_makes_systems():
    table = pd.concat(
        [runs().query("system == 'old'"), stacked(runs().query("system == 'new'"), "weight", [1, 5])]
    )
    first, second = compare(table)
    assert (first["system"], first["p_unadjusted"]) == ("system=new, weight=1", approx(WELCH))
    assert second["difference"] == approx(first["difference"] - 3)


def test_the_first_line_says_how_the_input_was_read(cli, tmp_path):
    items().rename(columns={"score": "sari"}).assign(host="a").to_csv(path := tmp_path / "t.csv", index=False)
    first = cli("compare", path, "--baseline", "old").out.splitlines()[0]
    assert first == "2 systems × 3 seeds × 24 items; score: sari, higher is better; not used: host"


@pytest.mark.parametrize(
    ("column", "levels"), [("epoch", [3, 1, 2]), ("checkpoint", ["ckpt-900", "ckpt-80"])]
)
def test_steps_are_no_runs(column, levels):
    (result,) = compare(table := stacked(runs(), column, levels))
    assert result["p"] == approx(WELCH) and f"at the last {column} ({levels[0]})" in result["verdict"]
    assert compare(table.query("seed == 1").drop(columns="seed"))[0]["p"] is None
    with pytest.raises(runspread.InputError, match="stages of one training"):
        compare(table, run=["seed", column])


def test_a_run_that_diverged_before_the_last_step_has_failed():
    table = stacked(runs(), "step", [200, 100])
    table.loc[(table["step"] == 200) & (table["seed"] == 4) & (table["system"] == "new"), "score"] = np.nan
    assert [(result["runs"], result["failed"]) for result in compare(table)] == [(3, 1)]


@pytest.mark.parametrize("options", [{}, {"run": "annotator"}, {"shared": "annotator"}])
def test_raters_are_sampled_even_for_fixed_systems(options):
    table = items().rename(columns={"seed": "annotator"})
    (result,) = compare(table, fixed=True, **options)
    assert result["p"] == approx(compare(items(), paired=True)[0]["p"])


@pytest.mark.parametrize("column", ["question_id", "idx", "doc_id"])
def test_an_id_that_recurs_in_the_systems_names_the_items(column):
    table = items(runs=1).drop(columns="seed")
    old, new = (own["score"].to_numpy() for _, own in table.groupby("system", sort=False))
    (result,) = compare(table.rename(columns={"item": column}), fixed=True)
    assert result["p"] == approx(stats.ttest_rel(new, old).pvalue)


@pytest.mark.parametrize("column", ["conversation_id", "promptId", "position"])
def test_an_id_is_never_the_score(column):
    with pytest.raises(runspread.InputError, match="never taken for one"):
        runspread.leaderboard({"model": ["a", "b"] * 5, column: range(10), "winner": ["a"] * 10})


@pytest.mark.parametrize(
    ("name", "higher"),
    [
        *[
            (name, True)
            for name in ("score", "eval/f1", "test_neg_mean_squared_error", "neg_log_loss", "Macro-F1")
        ],
        *[(name, False) for name in ("eval_loss", "dev_WER", "word_perplexity", "error rate")],
        *[
            (name, None)
            for name in ("PER_f1", "latency_ms", "loss_reduction", "toxicity_score", "accuracy_drop")
        ],
    ],
)
def test_a_direction_is_known_or_not_claimed(name, higher):
    table = runs().rename(columns={"score": name})
    (result,) = compare(table)
    assert (result["higher_is_better"], result["better"]) == (higher, higher)
    assert result["verdict"].startswith(
        f"new is {({True: 'better', False: 'worse', None: 'higher'})[higher]} than"
    )
    assert compare(table, metric=f"{name}:higher-is-better=false")[0]["verdict"].startswith("new is worse")


def test_systems_are_ranked_on_the_items_that_all_have():
    table = items()
    hard = table.groupby("item")["score"].mean().nsmallest(8).index
    board = runspread.leaderboard(table[(table["system"] == "old") | ~table["item"].isin(hard)])
    means = table[~table["item"].isin(hard)].groupby("system")["score"].mean()
    assert {row["system"]: row["mean"] for row in board} == approx(means.to_dict())


@pytest.mark.parametrize("item", ["item", "id"])
@pytest.mark.parametrize("graded", [False, True])
def test_an_items_own_status_takes_no_score_away(item, graded):
    table = items(runs=1, count=40).drop(columns="seed").rename(columns={"item": item})
    passed = table["score"] > 50
    table = table.assign(status=np.where(passed, "passed", "failed"))
    table = table if graded else table.assign(score=passed.astype(int))
    means = table.groupby("system")["score"].mean()
    (result,) = compare(table, fixed=True)
    assert (result["mean"], result["baseline_mean"]) == approx((means["new"], means["old"]))
    if item == "item" or not graded:
        groups = runspread.summarise(table, by="system")["groups"]
        assert [group["mean"] for group in groups] == approx([means["old"], means["new"]])


def test_a_run_of_many_items_can_still_have_crashed():
    table = items()
    crashed = (table["system"] == "new") & (table["seed"] == 2)
    (result,) = compare(table.assign(status=np.where(crashed, "crashed", "finished")))
    assert (result["runs"], result["failed"]) == (2, 1)
    table = stacked(table, "prompt", "abc").reset_index(drop=True)
    crashed = table.eval("system == 'new' and seed == 2 and prompt == 'c'")
    (result,) = compare(table.assign(status=np.where(crashed, "crashed", "finished")))
    assert (result["runs"], result["failed"]) == (8, 1)


@pytest.mark.parametrize("words", [("yes", "no"), ("PASS", "Fail"), ("correct", "incorrect")])
def test_words_for_right_and_wrong_are_scores(words):
    table = items(runs=1, count=40).rename(columns={"item": "task_id"})
    right = table["score"] > 50
    table = table[["system", "task_id"]].assign(correct=np.where(right, *words))
    (result,) = compare(table, fixed=True)
    assert result["mean"] == approx(right[table["system"] == "new"].mean())
    assert "for new items" in result["verdict"]


@pytest.mark.parametrize("name", ["Average", "all", "GLUE avg."])
def test_the_total_of_the_tasks_is_not_one_more(name):
    table = stacked(runs(), "task", ["mnli", "all_nli", "rte", "qqp"])
    total = table.groupby(["system", "seed"], as_index=False)["score"].mean().round(2).assign(task=name)
    (clean,), (result,) = (
        compare(t, over="task", claim="new-tasks") for t in (table, pd.concat([total, table]))
    )
    assert (result["tasks"], result["p"]) == (4, approx(clean["p"]))


def test_the_total_of_the_items_is_not_one_more():
    table = items()
    total = table.groupby(["system", "seed"], as_index=False)["score"].sum().assign(item="all")
    assert compare(pd.concat([total, table]))[0]["p"] == approx(compare(table)[0]["p"])


def test_the_first_result_is_on_test_data_unless_the_user_chose_an_order():
    wide = runs(val_acc=OLD + NEW, test_acc=NEW + OLD).rename(columns={"score": "train_acc"})
    assert [result["metric"] for result in compare(wide)] == ["test_acc", "val_acc", "train_acc"]
    assert compare(wide, metric=["train_acc", "test_acc"])[0]["metric"] == "train_acc"
    assert compare(stacked(runs(), "split", ["train", "test"]))[0]["levels"] == {"split": "test"}


@pytest.mark.parametrize(
    ("header", "higher"), [("Accuracy (%)", True), ("WER %", False), ("Speed ↑", True), ("Cost (↓)", False)]
)
def test_a_papers_header_gives_the_direction(header, higher):
    assert compare(runs().rename(columns={"score": header}))[0]["higher_is_better"] is higher


def test_ratings_give_one_answer_however_the_raters_are_laid_out():
    table = items().rename(columns={"seed": "rater"}).eval("score = score // 4")
    wide = table.pivot(index=["system", "item"], columns="rater", values="score").add_prefix("Annotator ")
    two_criteria = table.rename(columns={"score": "fluency"}).assign(adequacy=table["score"] % 3)
    (expected,) = compare(table)
    for other in (table.rename(columns={"rater": "judge_model"}), wide.reset_index(), two_criteria):
        result = compare(other)[0]
        assert (result["raters"], result["p"]) == (3, approx(expected["p"]))


def test_systems_of_another_release_of_a_benchmark_are_left_out_of_the_ranking_by_name(tmp_path):
    table = items()
    earlier = table.query("system == 'old' and item < 10").assign(system="early").eval("item = item + 100")
    board = runspread.leaderboard(pd.concat([earlier, table]))
    assert {row["system"]: row["mean"] for row in board} == approx(dict(table.groupby("system").score.mean()))
    assert "The ranking leaves out early" in str(board)
    page = runspread.report(pd.concat([earlier, table]), baseline="old", output=tmp_path / "r.html")
    assert "The ranking leaves out" in page.read_text()
    for command in (runspread.leaderboard, lambda rows: runspread.report(rows, output=tmp_path / "r.html")):
        with pytest.raises(runspread.InputError, match="no item has a score of every system"):
            command(pd.concat([earlier, table.query("system == 'new'")]))


def test_rated_runs_are_planned_against_a_real_rival():
    table = pd.concat(items(seed=rater).assign(rater=rater) for rater in range(3))
    alone, paired = sorted(runspread.power(table, baseline="old"), key=lambda plan: plan["system"] == "new")
    assert alone["detectable"] is None and paired["detectable"] > 0


def test_a_factor_has_no_effect_where_its_levels_share_no_item():
    table = items().eval("item = item + 100 * (system == 'new')")
    assert runspread.rank(table, factor="system")[0]["effects"] == []


def test_runs_that_get_everything_right_are_no_copies():
    table = items(count=40)
    table = table.assign(
        score=np.where(table["system"] == "new", 1, np.random.default_rng(0).integers(2, size=240))
    )
    (result,) = compare(table)
    assert (result["runs"], result["better"]) == (3, True)


def test_a_failed_fold_gives_one_p_whichever_system_is_the_baseline():
    table = runs(score=[*OLD[:3], None, *NEW]).rename(columns={"seed": "fold"})
    assert compare(table)[0]["p"] == approx(runspread.compare(table, baseline="new")[0]["p"])


@pytest.mark.parametrize(("header", "fixed"), [("bootstrap_seed", None), ("bootstrap", True)])
def test_resamples_of_a_test_set_are_no_runs(header, fixed):
    with pytest.raises(runspread.InputError, match="resample one test set"):
        compare(items(runs=1).drop(columns="seed").rename(columns={"item": header}), fixed=fixed)


def test_systems_that_were_tested_on_other_data_are_not_compared():
    with pytest.raises(runspread.InputError, match="on the same eval_set"):
        compare(runs(eval_set=np.repeat(["test", "dev"], 4)))


def test_a_column_of_numbers_may_be_the_steps():
    with pytest.raises(runspread.InputError, match="how far a training has come: step='hours'"):
        compare(stacked(runs().query("seed == 1").drop(columns="seed"), "hours", [2, 4, 6]))


@pytest.mark.parametrize(
    "table",
    [
        runs(score=[*OLD, *NEW[:3], None]),
        runs(Status=["FINISHED"] * 7 + ["KILLED"]),
        runs(job_state=["COMPLETED"] * 7 + ["OUT_OF_MEMORY"]),
        runs(exit_code=[0] * 7 + [137]),
    ],
    ids=["no score", "unfinished", "a scheduler's word", "an exit code"],
)
def test_a_failed_run_is_counted_and_fails_the_gate(table, cli, tmp_path):
    (result,) = compare(table, require="better")
    assert (result["failed"], result["baseline_failed"], result["better"], result["met"]) == (
        1,
        0,
        True,
        False,
    )
    assert result["p"] == approx(stats.ttest_ind(NEW[:3], OLD, equal_var=False).pvalue)
    page = runspread.report(table, output=tmp_path / "r.html", paper=tmp_path).read_text()
    for text in (result["verdict"], page.partition("<figure")[0], (tmp_path / "results.md").read_text()):
        assert "lacks 1 of 4 runs of new" in re.sub("[“”]|</?button[^>]*>", "", text)


def test_the_gate_fails_for_a_system_that_was_not_compared(cli, tmp_path):
    table = pd.concat([runs(metric="acc"), runs(metric="f1").query("system == 'old'")])
    table.to_csv(path := tmp_path / "t.csv", index=False)
    gate = cli("compare", path, "--baseline", "old", "--require", "better")
    assert gate.status == 1 and "new (f1). It was not compared." in gate.err
    assert len(compare(table)) == 1


def test_a_trackers_parent_runs_are_set_aside():
    parents = pd.DataFrame({"system": ["old", "new"], "score": [71.0, 73.8]})
    table = pd.concat([parents, runs()]).assign(run_id=list("abcdefghij"))
    assert [(result["runs"], result["p"]) for result in compare(table)] == [(4, approx(WELCH))]


def test_levels_that_differ_only_in_case_are_refused():
    with pytest.raises(runspread.InputError, match="row 4, column 'system': 'Old' and 'old'"):
        compare(runs(system=["old"] * 3 + ["Old"] + ["new"] * 4))


def test_a_collapsed_run_is_not_taken_for_a_fraction():
    assert compare(runs(score=[*OLD, *NEW[:3], 0.2]))[0]["runs"] == 4
