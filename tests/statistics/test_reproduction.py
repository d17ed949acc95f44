"""Whether reruns bear out published scores. The tables here are model-written."""

import json
import runpy
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import runspread
from runspread import InputError, InputWarning
from runspread.stats.reproduction import correlation

NOISE = np.array([-0.31, 0.12, 0.43, -0.05, -0.19])


def reruns(means, runs=5, metric="bleu", **columns):
    rows = [
        {**columns, "system": system, "seed": seed, metric: mean + noise}
        for shift, (system, mean) in enumerate(means.items())
        for seed, noise in enumerate(np.roll(NOISE, shift)[:runs])
    ]
    return pd.DataFrame(rows)


def paper(means, metric="bleu", **columns):
    return pd.DataFrame([{**columns, "system": system, metric: mean} for system, mean in means.items()])


def outcomes(result):
    return {(finding["system"], finding["rival"]): finding["outcome"] for finding in result["findings"]}


def only(records):
    [record] = records
    return record


def test_a_published_score_is_tested_as_one_more_run():
    ours = 30 + NOISE
    score = only(runspread.reproduction(reruns({"a": 30}), original=paper({"a": 30.95}))["scores"])
    # With one value on a side, Student's pooled test is that of the prediction interval.
    expected = stats.ttest_ind(ours, [30.95])
    assert score["p"] == pytest.approx(expected.pvalue)
    assert score["range"] == pytest.approx([end + 30.95 for end in expected.confidence_interval()])
    assert (score["original"], score["mean"], score["outcome"]) == (30.95, pytest.approx(30), "different")


def test_several_runs_of_either_side_are_used():
    theirs = reruns({"a": 30.5}).assign(bleu=lambda table: table["bleu"] * 2 - 30.5)
    both = only(runspread.reproduction(reruns({"a": 30}), original=theirs)["scores"])
    assert both["p"] == pytest.approx(stats.ttest_ind(30 + NOISE, theirs["bleu"], equal_var=False).pvalue)
    one = only(runspread.reproduction(paper({"a": 32}), original=theirs)["scores"])
    assert one["p"] == pytest.approx(stats.ttest_ind([32], theirs["bleu"]).pvalue)


def test_p_is_corrected_over_the_numbers_of_all_metrics():
    ours = reruns({"a": 30, "b": 20}).assign(chrf=lambda table: table["bleu"] + 20)
    theirs = paper({"a": 31.1, "b": 20.05}).assign(chrf=[50.15, 40.25])
    first = runspread.reproduction(ours, original=theirs)["scores"][0]
    assert first["p"] == pytest.approx(4 * stats.ttest_ind(30 + NOISE, [31.1]).pvalue)
    assert first["p_unadjusted"] < 0.05 < first["p"]


def test_rounding_alone_is_no_difference():
    ours = reruns({"a": 0}).assign(bleu=lambda table: 84.54 + table["bleu"] / 100)
    results = [runspread.reproduction(ours, original=paper({"a": score})) for score in (84.5, "84.50", 84.6)]
    assert [only(result["scores"])["outcome"] for result in results] == [
        "undecided",
        "different",
        "different",
    ]


def test_only_a_margin_calls_a_number_close():
    def answer(**options):
        return runspread.reproduction(reruns({"a": 30}), original=paper({"a": 30.25}), **options)

    assert "does not show that the two are close" in str(answer())
    assert "reproduced" not in str(answer()).lower()
    assert only(answer(margin=0.5)["scores"])["equivalent"] is False
    close = only(answer(margin=1.5)["scores"])
    assert close["p_equivalent"] == pytest.approx(stats.ttest_ind(30 + NOISE, [28.75]).pvalue / 2)
    assert close["outcome"] == "equivalent"


def test_one_run_on_each_side_gives_the_order_and_cv_alone():
    result = runspread.reproduction(
        paper({"a": 30.2, "b": 30.3, "c": 20, "d": 20}), original=paper({"a": 31, "b": 30, "c": 22, "d": 21})
    )
    assert [outcomes(result)[pair] for pair in (("a", "b"), ("a", "c"), ("c", "d"))] == [
        "contradicted",
        "holds",
        "undecided",
    ]
    assert all(score["p"] is None and score["cv_star"] > 0 for score in result["scores"])
    assert "the order alone decides" in str(result) and "nothing shows the spread" in str(result)


def test_a_lead_that_could_be_luck_is_undecided():
    ours, theirs = reruns({"a": 30, "b": 29.9, "c": 35}), paper({"a": 31, "b": 30, "c": 29})
    result = runspread.reproduction(ours, original=theirs)
    assert outcomes(result) == {
        ("a", "b"): "undecided",
        ("a", "c"): "contradicted",
        ("b", "c"): "contradicted",
    }
    assert str(result).startswith("Of 3 findings, 2 are contradicted and 1 is undecided.")


def test_one_run_beside_several_is_not_decided_by_the_order():
    ours = pd.concat([reruns({"a": 30}), reruns({"b": 30.1, "c": 20}, runs=1)])
    result = runspread.reproduction(ours, original=paper({"a": 31, "b": 30, "c": 29}))
    assert [outcomes(result)["a", rival] for rival in "bc"] == ["undecided", "holds"]


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "said"),
    [
        ("ter", "ter", {}, "b beats a"),
        ("score", "ter", {}, "b beats a"),
        ("ter", "score", {}, "b beats a"),
        ("oddness", "oddness", {}, "a scores above b"),
        ("oddness", "oddness", {"lower_is_better": True}, "b beats a"),
        ("oddness", "oddness", {"metric": "oddness:higher-is-better=false"}, "b beats a"),
    ],
)
def test_the_leader_goes_by_the_direction(ours, theirs, options, said):
    means = {"a": 50, "b": 40}
    result = runspread.reproduction(reruns(means, metric=ours), original=paper(means, theirs), **options)
    assert outcomes(result) == {(said[0], said[-1]): "holds"}
    assert said in str(result)


def test_ties_and_what_one_side_lacks_make_no_finding_and_are_named():
    theirs = paper({"a": 30, "b": 30, "c": 20, "gone": 10}).assign(chrf=50.5)
    result = runspread.reproduction(reruns({"a": 31, "b": 29, "c": 20, "new": 5}), original=theirs)
    assert set(outcomes(result)) == {("a", "c"), ("b", "c")}
    assert {(lack["metric"], lack["system"]) for lack in result["not_rerun"]} == {
        ("bleu", "gone"),
        *(("chrf", system) for system in theirs["system"]),
    }
    assert "1 pair tied" in str(result) and "BLEU of gone; chrF" in str(result)


@pytest.mark.filterwarnings("ignore:.*first number of each cell")
def test_every_layout_gives_the_same_answer(tmp_path):
    ours, theirs = reruns({"a": 30, "b": 27}), paper({"a": 30.2, "b": 28.9})
    expected = [score["p"] for score in runspread.reproduction(ours, original=theirs)["scores"]]
    together = pd.concat([theirs.assign(study="paper"), ours.assign(study="ours")])
    together.to_csv(tmp_path / "all.csv", index=False)
    as_printed = "| Model | Score |\n|---|---|\n| A | **30.2** ± 0.4 |\n| B | 28.9† |\n"
    (tmp_path / "paper.md").write_text(as_printed)
    by_seed = ours.pivot(index="system", columns="seed", values="bleu").add_prefix("seed").reset_index()
    by_item = pd.concat([ours.assign(item=item, bleu=ours["bleu"] + item) for item in (-1, 0, 1)])
    for table, options in [
        (tmp_path / "all.csv", {"original": "paper"}),
        (
            together.rename(columns={"study": "year"}).replace({"paper": 2017, "ours": 2024}),
            {"original": 2017},
        ),
        (together.melt(["study", "system", "seed"], var_name="metric"), {"original": "paper"}),
        (pd.concat([theirs.assign(study="paper"), by_item.assign(study="ours")]), {"original": "paper"}),
        (ours, {"original": tmp_path / "paper.md"}),
        (ours, {"original": {"metric": ["bleu"], "a": [30.2], "b": [28.9]}}),
        (by_seed, {"original": theirs}),
        (by_item, {"original": theirs}),
    ]:
        study = {"study": "year"} if options["original"] is not theirs and options["original"] == 2017 else {}
        scores = runspread.reproduction(table, **options, **study)["scores"]
        assert [score["p"] for score in scores] == pytest.approx(expected)


def test_a_column_for_each_study():
    table = {"system": ["a", "b"], "original": [30.0, 20.0], "ours": [29.0, 21.0], "CV*": [3.4, 4.9]}
    scores = runspread.reproduction(table, original="original")["scores"]
    assert [(score["study"], score["mean"]) for score in scores] == [("ours", 29), ("ours", 21)]


def test_test_sets_are_matched_and_never_pooled():
    ours = pd.concat([reruns({"a": 30, "b": 20}, dataset="news"), reruns({"a": 40, "b": 50}, dataset="web")])
    long = pd.concat([paper({"a": 41, "b": 39}, test_set="Web"), paper({"a": 30, "b": 21}, test_set="News")])
    for theirs in (long, {"system": ["a", "b"], "web": [41, 39], "news": [30, 21]}):
        findings = runspread.reproduction(ours, original=theirs)["findings"]
        assert [(f["levels"]["dataset"], f["outcome"]) for f in findings] == [
            ("web", "contradicted"),
            ("news", "holds"),
        ]
    with pytest.raises(InputError, match=r"nothing says which dataset.*news, web"):
        runspread.reproduction(ours, original=paper({"a": 30, "b": 20}))
    chosen = runspread.reproduction(ours, original=paper({"a": 30, "b": 20}), where="dataset=news")
    assert outcomes(chosen) == {("a", "b"): "holds"}
    with pytest.raises(InputError, match=r"no score in common.*web.*news"):
        runspread.reproduction(reruns({"a": 30}, dataset="news"), original=paper({"a": 30}, dataset="web"))


def test_a_mean_over_tasks_needs_the_same_tasks():
    ours = pd.concat([reruns({"a": 30}, task="news"), reruns({"a": 40}, task="web")])
    theirs = {"system": ["a"], "news": [31.5], "web": [40.5], "Average": [36.0]}
    score = only(runspread.reproduction(ours, original=theirs, over="task")["scores"])
    assert (score["original"], score["mean"]) == pytest.approx((36, 35))
    with pytest.raises(InputError, match="only one side has the task chat"):
        runspread.reproduction(ours, original=theirs | {"chat": [12.5]}, over="task")


def test_a_condition_that_the_original_does_not_state_gets_an_answer_for_each_level():
    ours = pd.concat([reruns({"a": 30}, gpu="v100"), reruns({"a": 35}, gpu="a100")])
    scores = runspread.reproduction(ours, original=paper({"a": 30.1}))["scores"]
    assert [(s["levels"]["gpu"], s["outcome"]) for s in scores] == [
        ("v100", "undecided"),
        ("a100", "different"),
    ]
    assert only(runspread.reproduction(ours, original=paper({"a": 30.1}, gpu="a100"))["scores"])["mean"] == 35


def test_one_more_run_has_a_prompt_of_its_own():
    """Seeds alone would put a run with a fourth prompt far outside the range."""
    ours = pd.concat([reruns({"a": mean}, prompt=f"p{mean}") for mean in (27, 30, 33)])
    score = only(runspread.reproduction(ours, original=paper({"a": 34.5}))["scores"])
    assert score["p"] == pytest.approx(stats.ttest_ind([27, 30, 33], [34.5]).pvalue, abs=0.01)


def test_failed_runs_are_named():
    ours = reruns({"a": 30, "b": 20})
    ours.loc[0, "bleu"] = np.nan
    with pytest.warns(InputWarning, match="missing"):
        result = runspread.reproduction(ours, original=paper({"a": 30, "b": 20}))
    assert "1 of 5 runs of a" in str(result) and result["scores"][0]["failed"] == 1


@pytest.mark.parametrize(
    ("theirs", "options", "message"),
    [
        (None, {}, "Name the published scores"),
        ("papr.csv", {}, "is no file, and no column 'study'"),
        (paper({"a": 0.305, "b": 0.2}), {}, "fractions and the other in percent"),
        (paper({"a": 30, "b": -2}), {}, "-2 is negative"),
        (paper({"a": 30, "b": 20}), {"scale": (1, 25)}, "30 is outside the scale"),
        (paper({"a": 30, "b": 20}), {"scale": (5, 1)}, "lowest and then the highest"),
        (paper({"x": 30}), {}, "no score in common"),
        (paper({"a": 30}, "chrf"), {}, "no score in common"),
        ({"bleu": [30.5]}, {}, "which system it is of"),
        (paper({"a": 30}), {"run": "sed"}, "no column 'sed'"),
        (paper({"a": 30}), {"where": "system=z"}, "no level 'z'"),
        (paper({"a": np.nan}), {"score": "bleu"}, "no score|no column"),
    ],
)
def test_refusals(theirs, options, message):
    with pytest.raises(InputError, match=message):
        runspread.reproduction(reruns({"a": 30, "b": 20}), original=theirs, **options)


def test_summarise_shifts_a_scale_and_refuses_a_negative_score_without_one(cli, tmp_path):
    (tmp_path / "t.csv").write_text("score\n-39\n-45\n")
    refused = cli("summarise", tmp_path / "t.csv")
    assert refused.status == 2 and "row 2" in refused.err and "--scale" in refused.err
    group = only(
        json.loads(cli("summarise", tmp_path / "t.csv", "--scale", -100, 100, "--json").out)["groups"]
    )
    assert (group["mean"], group["cv_star"]) == (-42, pytest.approx(10.313847839320886))  # Arvan and Parde


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=12))
def test_correlations_are_scipys(pairs):
    first, second = zip(*pairs, strict=True)
    if len(set(first)) == 1 or len(set(second)) == 1:
        assert correlation(first, second) == (None, None)
    else:
        expected = stats.pearsonr(first, second).statistic, stats.spearmanr(first, second).statistic
        assert correlation(first, second) == pytest.approx(expected, abs=1e-9)


def test_reprohum_gives_its_published_cv_and_all_findings_hold(shared, cli):
    folder = shared / "data/mo-arvan/reprohum-0744-02/results"
    command = [
        "reproduction",
        folder / "lab1/tables/results.csv",
        "--original",
        folder / "original/results.csv",
    ]
    command += ["--score", "best_worst_scale", "--json"]
    assert cli(*command).status == 2
    result = json.loads(cli(*command, "--scale", -100, 100).out)
    published = pd.read_csv(folder / "lab1/tables/cv_summary.csv")
    assert [score["cv_star"] for score in result["scores"]] == pytest.approx(published["CV*"].tolist())
    assert list(outcomes(result).values()) == ["holds"] * 6
    expected = stats.pearsonr(published["O"], published["R"]).statistic
    assert only(result["correlations"])["pearson"] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*far below")
def test_belz_gives_the_cv_in_its_readme(shared):
    table = pd.read_csv(shared / "data/asbelz/coeff-var/measurements.tsv", sep="\t")
    each_a_study = runspread.reproduction(table, original=1, study="measurement", where="table=4")
    table["study"] = np.where(table["measurement"] == 1, "original", "reruns")
    all_as_runs = runspread.reproduction(table, original="original", run="measurement")
    for result, key in ((each_a_study, "cv_star_all"), (all_as_runs, "cv_star")):
        first = result["scores"][0]
        assert (first["system"], first["metric"]) == ("NTS_def", "BLEU")
        assert first[key] == pytest.approx(1.5616560359100269)


def test_one_more_run_is_seldom_called_different(root):
    """A short form of benchmarks/reproduction.py. The limits are three standard errors from 5% and 55%."""
    benchmark, rng = runpy.run_path(str(root / "benchmarks/reproduction.py")), np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        assert benchmark["different"](benchmark["normal"](), 5, 300, rng) < 8.8
        assert 40 < benchmark["different"](benchmark["normal"](shift=3), 5, 100, rng) < 70
