"""Raters, a judge with human labels, votes and repeated answers."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

import runspread
from runspread import InputError


@pytest.fixture(scope="module")
def draw(simulation):
    def drawn(name, gain=0.0, seed=0, **sizes):
        return getattr(simulation["scorers"], name)(np.random.default_rng(seed), gain, **sizes)

    return drawn


def compared(table, **options):
    return runspread.compare(table, baseline="0", **options)[0]


def test_crossed_raters_give_clarks_quasi_f(draw):
    table = draw("ratings", 0.3, raters=8)
    wide = table.pivot(index="rater", columns=["system", "item"], values="score")
    gaps = (wide[1] - wide[0]).to_numpy()
    residuals = gaps - gaps.mean(axis=0) - gaps.mean(axis=1, keepdims=True) + gaps.mean()
    squares = np.array([gaps.mean(axis=1).var(ddof=1) / 8, gaps.mean(axis=0).var(ddof=1) / 100])
    squares = np.append(squares, -(residuals**2).sum() / 7 / 99 / 800)
    df = squares.sum() ** 2 / (squares**2 / [7, 99, 7 * 99]).sum()
    result = compared(table)
    assert result["p"] == approx(2 * stats.t.sf(abs(gaps.mean()) / squares.sum() ** 0.5, df))
    assert (result["raters"], result["runs"]) == (8, 1) and "new raters and new items" in result["verdict"]


@settings(max_examples=12)
@given(
    st.sampled_from([{}, {"of": "system"}, {"each": 1, "of": "system item"}, {"each": 2, "runs": 2}]),
    st.integers(0, 99),
)
def test_order_and_names_of_raters_change_nothing(draw, plan, seed):
    table = draw("ratings", 0.3, seed, items=30, **plan)
    other = table.sample(frac=1, random_state=seed).rename(columns={"rater": "who"})
    other["who"] = "r" + (99 - other["who"]).astype(str)
    first, second = compared(table), runspread.compare(other, baseline="1", rater="who")[0]
    assert (first["difference"], first["p"]) == approx((-second["difference"], second["p"]))


def test_a_strict_rater_who_saw_more_of_one_system_makes_no_verdict():
    random = np.random.default_rng(0)
    rater = np.concatenate([random.choice(4, 500, p=own) for own in ([0.7, 0.1, 0.1, 0.1], [0.25] * 4)])
    score = np.array([-1, 0.3, 0, 0.4])[rater] + random.normal(0, 0.5, 1000)
    table = pd.DataFrame({"system": np.repeat([0, 1], 500), "item": np.tile(range(500), 2), "score": score})
    assert compared(table, fixed=True)["p"] < 1e-10 and compared(table.assign(annotator=rater))["p"] > 0.05


def test_one_rater_gives_that_raters_verdict_and_one_for_each_system_none(draw):
    table = draw("ratings", 0.5).query("rater == 0").drop(columns="rater")
    old, new = (own["score"] for _, own in table.groupby("system"))
    result = compared(table.assign(judge="big"))
    assert result["p"] == approx(stats.ttest_rel(new, old).pvalue)
    assert "in the eyes of judge big alone" in result["verdict"] and "new raters" not in result["verdict"]
    confounded = compared(table.assign(rater=table["system"]))
    assert confounded["p"] is None and "that rater's strictness" in confounded["verdict"]


def test_agreement_equals_the_krippendorff_packages(shared):
    expected = pd.read_csv(shared / "expected/scorers/krippendorff-alpha.tsv", sep="\t").set_index("level")
    path = shared / "data/converted/squality/squality.csv"
    for row in runspread.leaderboard(path, score="overall"):
        assert (row["agreement"], row["raters"]) == approx((expected["alpha"]["interval"], 4), abs=1e-9)
    assert "rater" in [row["factor"] for row in runspread.rank(path, score="overall")]


def test_agreement_equals_krippendorffs_own_example():
    """Example C of "Computing Krippendorff's Alpha-Reliability" (2011), as interval data."""
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rated = [
        {"rater": rater, "item": item, "score": int(value)}
        for rater, row in enumerate(rows)
        for item, value in enumerate(row)
        if value != "."
    ]
    assert runspread.leaderboard(rated)[0]["agreement"] == approx(0.849, abs=5e-4)


def test_the_corrected_difference_is_the_regression_estimate(draw):
    table = draw("judged", 0.3)
    gaps = table[table["system"] == 1].set_index("item") - table[table["system"] == 0].set_index("item")
    labelled = gaps.dropna()
    line = stats.linregress(labelled["score"], labelled["human"])
    result = compared(table, human="human")
    assert result["difference"] == approx(line.intercept + line.slope * gaps["score"].mean())
    assert (result["labelled"], result["judge_difference"]) == approx((50, gaps["score"].mean()))
    assert 50 < result["labels_worth"] < 200


@pytest.mark.parametrize("row", range(3))
def test_the_corrected_difference_is_near_ppi_pys(shared, row):
    theirs = pd.read_csv(shared / "expected/scorers/ppi-mean-difference.tsv", sep="\t").iloc[row]
    (ours,) = runspread.compare(shared / "expected/scorers" / theirs["table"], baseline="base", human="human")
    assert ours["difference"] == approx(theirs["estimate"], abs=0.03)
    assert 1 <= np.ptp(ours["ci"]) / (theirs["high"] - theirs["low"]) < 1.15


def test_with_every_item_labelled_the_judge_does_not_count(draw):
    table = draw("judged", 0.3, items=40, labels=40)
    alone = compared(table.drop(columns="score"), score="human", fixed=True)
    assert compared(table, human="human")["ci"] == approx(alone["ci"])


@pytest.mark.parametrize("chosen", ["few", "best", "where the judge sees a gap", "one run"])
def test_labels_that_are_few_or_chosen_are_refused(draw, chosen):
    table = draw("judged", labels=1000, runs=2)
    by_item = table.pivot_table(index="item", columns="system", values="score")
    is_kept = {
        "few": table["item"] < 8,
        "best": table["item"].isin(by_item[0].nlargest(50).index),
        "where the judge sees a gap": table["item"].isin((by_item[0] - by_item[1]).abs().nlargest(50).index),
        "one run": (table["run"] == 0) & (table["item"] < 50),
    }[chosen]
    with pytest.raises(InputError, match="at random"):
        compared(table.assign(human=table["human"].where(is_kept)), human="human")


@pytest.mark.parametrize(
    ("name", "key", "size", "options"),
    [("judged", "labels_needed", "labels", {"human": "human"}), ("ratings", "raters_needed", "raters", {})],
)
def test_a_plan_for_more_scorers_has_its_power(draw, name, key, size, options):
    pilot = draw(name, seed=1, **{size: 100 if name == "judged" else 30})
    plan = runspread.power(pilot, baseline="0", difference=0.3, **options)[1]
    found = [
        compared(draw(name, 0.3, seed, **{size: plan[key]}), **options)["p"] < 0.05 for seed in range(40)
    ]
    assert 0.6 <= np.mean(found) < 0.97 and set(plan["detectable_with_twice"]) == {size, "items"}


def test_two_systems_strengths_are_the_log_odds_with_the_clustered_error(draw):
    table = draw("votes", 0.5, systems=2, prompts=30)
    won = (
        table["winner"]
        .map({"model_a": 1, "tie": 0.5, "model_b": 0})
        .where(table["model_a"] == 1, lambda x: 1 - x)
    )
    share, by_prompt = won.mean(), won.groupby(table["prompt"]).mean()
    margin = stats.t.ppf(0.975, 29) * stats.sem(by_prompt) / (share * (1 - share))
    assert compared(table)["ci"] == approx(special.logit(share) + np.array([-margin, margin]))


def test_strengths_equal_evalicas(shared):
    expected = pd.read_csv(shared / "expected/scorers/bradley-terry.tsv", sep="\t")
    for name, theirs in expected.groupby("data"):
        ours = {
            row["system"]: row["strength"]
            for row in runspread.leaderboard(shared / "data/dustalov/llmfao" / name)
        }
        assert ours == approx(
            dict(zip(theirs["system"], theirs["log_strength_centred"], strict=True)), abs=1e-6
        )


@pytest.mark.parametrize("layout", ["left and right", "marks", "names", "swapped"])
def test_votes_are_read_as_arenas_write_them(draw, tmp_path, layout):
    table = draw("votes", 0.5, prompts=20, voters=5).astype({"model_a": str, "model_b": str})
    a_won, b_won = table["winner"] == "model_a", table["winner"] == "model_b"
    other = {
        "left and right": table.rename(
            columns={"model_a": "Left", "model_b": "Right", "voter": "judge"}
        ).replace({"model_a": "LEFT", "model_b": "right", "tie": "tie (bothbad)"}),
        "marks": table.drop(columns="winner").assign(
            winner_model_a=a_won * 1, winner_model_b=b_won * 1, winner_tie=~(a_won | b_won) * 1
        ),
        "names": table.assign(
            winner=table["winner"].mask(a_won, table["model_a"]).mask(b_won, table["model_b"])
        ),
        "swapped": table.rename(columns={"model_a": "model_b", "model_b": "model_a"}).replace(
            {"model_a": "model_b", "model_b": "model_a"}
        )[::-1],
    }[layout]
    other.to_csv(tmp_path / "votes.csv", index=False)
    before, after = (
        {row["system"]: row["ci"] for row in runspread.leaderboard(t)}
        for t in (table, tmp_path / "votes.csv")
    )
    assert all(after[name] == approx(ci) for name, ci in before.items())


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["c d tie"], "never met"),
        (["c a left", "b c right"], "c never lost"),
        (["c a right"], "c never beat"),
        (["a b perhaps"], "row 4, column 'winner': 'perhaps' names no winner"),
    ],
)
def test_votes_that_give_no_strengths_are_refused(tmp_path, more, message):
    rows = ["left right winner", "a b left", "a b right", *more]
    (tmp_path / "votes.csv").write_text("\n".join(rows).replace(" ", ","))
    with pytest.raises(InputError, match=message):
        runspread.leaderboard(tmp_path / "votes.csv")


def test_the_command_for_the_other_systems_works_where_one_is_always_on_the_left(tmp_path, cli):
    rows = ["left right winner", "a b left", "a b right", "a c left"]
    (tmp_path / "votes.csv").write_text("\n".join(rows).replace(" ", ","))
    offered = cli("leaderboard", tmp_path / "votes.csv").err.splitlines()[-1].split()[1:]
    assert cli(*offered).status == 0


def test_human_labels_do_not_correct_pass_at_k(draw):
    with pytest.raises(InputError, match="corrects a mean of scores"):
        runspread.leaderboard(draw("answers").eval("people = score"), metric="pass@2", human="people")


@settings(max_examples=15)
@given(st.integers(1, 8), st.sampled_from(["sample", "trial", "seed", None]), st.sampled_from([1, 100]))
def test_pass_at_k_is_the_share_of_all_draws_of_k_answers(draw, k, column, top):
    table = draw("answers").query("system == 0 and item < 20")
    right = table.groupby("item")["score"].sum()
    table = table.assign(score=top * table["score"])
    table = table.rename(columns={"sample": column}) if column else table.drop(columns="sample")
    some, every = runspread.leaderboard(table, metric=[f"pass@{k}", f"pass^{k}"])
    assert some["mean"] == approx(top * np.mean([1 - math.comb(8 - c, k) / math.comb(8, k) for c in right]))
    assert every["mean"] == approx(top * np.mean([math.comb(c, k) / math.comb(8, k) for c in right]))


def test_pass_at_k_keeps_trainings_and_settings_apart(draw):
    table = pd.concat(draw("answers", 0.5, seed).assign(seed=seed) for seed in range(3))
    assert compared(table, metric="pass@2")["runs"] == 3
    hot_and_cold = table.rename(columns={"seed": "temperature"})
    for own in (hot_and_cold, hot_and_cold.drop(columns="sample")):
        assert len(runspread.compare(own, baseline="0", metric="pass@2")) == 3


def test_answers_that_give_no_pass_at_k_are_refused(draw):
    table = draw("answers")
    until_right = table[table.groupby(["system", "item"])["score"].cumsum() - table["score"] == 0]
    for own, metric, message in [
        (table, "pass@9", "some items have 8"),
        (table.assign(score=table["score"] / 2), "pass@2", "right or wrong"),
        (table.assign(score=table["score"].mask(table.index == 5)), "pass^2", "has no score"),
        (until_right, "pass@1", "first right one"),
    ]:
        with pytest.raises(InputError, match=message):
            compared(own, metric=metric)


def test_pass_at_k_equals_the_benchmarks_own(shared):
    folder = shared / "data/converted"
    crux = runspread.leaderboard(folder / "cruxeval/output.csv", metric=["pass@1", "pass@5"])
    assert [row["mean"] for row in crux] == approx([0.3421, 0.4029], abs=5e-5)
    tau = runspread.leaderboard(
        folder / "tau-bench/gpt-4o-airline.tsv", metric=[f"pass^{k}" for k in range(1, 5)]
    )
    assert [row["mean"] for row in tau] == approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
