"""Each design against a textbook test that it must equal in a special case, and against its error rate."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.weightstats import ttost_ind

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")


def crossed(seed=0, **sizes):
    """Systems a and b, with an effect of each column and of each two."""
    table = pd.MultiIndex.from_product([["a", "b"], *map(range, sizes.values())], names=["system", *sizes])
    table, random = table.to_frame(index=False), np.random.default_rng(seed)
    columns = [[name] for name in sizes] + [["system", name] for name in sizes]
    effects = (random.normal(0, 2, len(table))[table.groupby(own).ngroup()] for own in columns)
    return table.assign(score=50 + sum(effects) + random.normal(0, 1, len(table)))


def one(table, **options):
    (result,) = runspread.compare(table, baseline="a", **options)
    return result


def means(table, *columns):
    """Those of b and those of a."""
    found = table.groupby(["system", *columns])["score"].mean()
    return found["b"], found["a"]


def test_fixed_systems_get_the_paired_test_however_often_they_are_rerun(cli, tmp_path):
    table = crossed(item=30)
    theirs = stats.ttest_rel(*means(table, "item"))
    for own in (table, pd.concat([table.assign(run=run) for run in range(4)])):
        result = one(own, fixed=True)
        assert [result["p"], *result["ci"]] == approx([theirs.pvalue, *theirs.confidence_interval()])
        assert result["win_probability"] is None
    table.to_csv(path := tmp_path / "t.csv")
    assert "held fixed" in cli("compare", path, "--fixed", "--baseline", "a").out
    assert not re.search("wins|100%", cli("compare", path, "--baseline", "a").out)


def test_a_published_number_gets_the_one_sample_test():
    runs = [31.2, 30.4, 32.0, 31.1]
    table = {"system": ["a", *"bbbb"], "run": [None, 1, 2, 3, 4], "score": [30, *runs]}
    assert one(table, fixed="a")["p"] == approx(stats.ttest_1samp(runs, 30).pvalue)
    assert one(table | {"run": [1, 1, 2, 3, 4]})["p"] is None


def test_seeds_that_agree_on_every_answer_get_a_verdict(long_table):
    a, b = np.random.default_rng(0).random((2, 60)) < [[0.5], [0.9]]
    assert one(long_table(a=[a] * 3, b=[b] * 3))["p"] == approx(stats.ttest_rel(1.0 * b, a).pvalue)
    always = one(long_table(a=[[0] * 20], b=[[1] * 20]), fixed=True)
    assert always["p"] < 0.001 and 0.7 < always["ci"][0] < always["ci"][1] == 1


def test_two_runs_against_more_get_at_least_their_own_interval():
    a, b = np.array([1.0, 2, 4, 3, 2.5]), np.array([30.0, 31])
    table = {"system": [*"aaaaabb"], "run": range(7), "score": [*a, *b]}
    margin = stats.t.ppf(0.975, 1) * stats.sem(b)
    result = one(table)
    assert result["ci"] == approx([28 - margin, 28 + margin])
    assert one(table, alpha=result["p"])["ci"][0] == approx(0, abs=1e-6)


def test_documents_of_one_size_are_items(tmp_path):
    table = crossed(run=4, document=8, line=5)
    table["item"] = 5 * table["document"] + table["line"]
    whole = table.groupby(["system", "run", "document"], as_index=False)["score"].mean()
    theirs = one(whole, item="document")
    (tmp_path / "labels").write_text("".join(f"news\t{item // 5}\r\n" for item in range(40)))
    for result in (
        one(table, document="document"),
        one(table),
        one(table.drop(columns="item"), item="line", document="document"),
        one(table.drop(columns="document"), document=tmp_path / "labels"),
    ):
        assert [result["p"], *result["ci"]] == approx([theirs["p"], *theirs["ci"]])
        assert (result["documents"], result["items"]) == (8, 40) and "new documents" in result["verdict"]


def test_repeated_folds_get_the_corrected_test():
    table = crossed(repeat=3, fold=5, item=7)
    differences = np.subtract(*means(table, "repeat", "fold"))
    t = differences.mean() / np.sqrt(differences.var() * (1 / 15 + 1 / 4))
    scores = table.groupby(["system", "repeat", "fold"], as_index=False)["score"].mean()
    for result in (one(table, fold="fold"), one(scores), one(scores, run=["repeat", "fold"])):
        assert (result["test"], result["p"]) == ("folds", approx(2 * stats.t.sf(abs(t), 4)))


def test_shared_prompts_get_the_quasi_f_of_an_analysis_of_variance():
    table, random = crossed(prompt=5, run=4, item=6), np.random.default_rng(0)
    for two in (["prompt", "run"], ["prompt", "item"], ["run", "item"]):  # so that no component is below zero
        table["score"] += random.normal(0, 0.7, len(table))[table.groupby(["system", *two]).ngroup()]
    rows = np.subtract(*means(table, "prompt", "run", "item")).reset_index()
    squares = anova_lm(smf.ols("score ~ (C(prompt) + C(run) + C(item))**2", rows).fit())
    signs = [1, 1, 1, -1, -1, -1, 1]
    variance = squares["mean_sq"] @ signs
    df = variance**2 / (squares["mean_sq"] ** 2 / squares["df"]).sum()
    p = stats.f.sf(len(rows) * rows["score"].mean() ** 2 / variance, 1, df)
    assert one(table, shared="prompt", paired=True)["p"] == approx(p)
    assert one(table, run=["prompt", "run"])["p"] == one(table, shared="prompt")["p"]
    held = one(table, shared="prompt", fixed=True, claim="test-set")
    assert held["runs"] == 20 and one(table, shared="prompt", fixed=True)["scope"].startswith(
        "for new levels"
    )


def test_a_missing_prompt_and_seed_changes_little():
    table = crossed(prompt=4, run=3, item=20)
    lacking = table.query("not (system == 'b' and prompt == 1 and run == 2)")
    assert one(lacking, shared="prompt")["ci"] == approx(one(table, shared="prompt")["ci"], abs=0.1)


def test_tasks_count_equally_and_ids_count_within_them():
    table = crossed(task=4, item=30).query("item < 6 * task + 5")
    differences = np.subtract(*means(table, "task", "item")).groupby("task")
    numbered = table.assign(item=100 * table["task"] + table["item"])
    for own in (table, numbered):
        these, new = (one(own, over="task", fixed=True, claim=c) for c in ("new-items", "new-tasks"))
        assert these["difference"] == new["difference"] == approx(differences.mean().mean())
        assert new["p"] == approx(stats.ttest_1samp(differences.mean(), 0).pvalue)
        parts = differences.sem() ** 2
        sizes = differences.size()
        df = (1 / sizes).sum() ** 2 / (1 / sizes**2 / (sizes - 1)).sum()
        assert np.ptp(these["ci"]) / 2 == approx(stats.t.ppf(0.975, df) * parts.sum() ** 0.5 / 4, rel=0.01)


def test_one_score_for_each_task_and_run():
    table = crossed(run=4, test_set=5)
    assert one(table, over="test_set")["p"] == approx(
        stats.ttest_ind(*means(table, "run"), equal_var=False).pvalue
    )
    assert one(table, over="test_set", claim="new-tasks")["p"] == approx(
        one(table.rename(columns={"test_set": "item"}))["p"]
    )


def test_tasks_stay_apart_and_prompts_are_sampled_unasked():
    table = crossed(run=3, item=4, task=3)
    assert runspread.compare(table, baseline="a") == runspread.compare(table, baseline="a", by="task")
    table = table.rename(columns={"task": "Prompt"})
    assert one(table)["p"] == one(table, shared="Prompt")["p"]
    assert one(table, run="run")["averaged_over"] == ["Prompt"]


def test_collapsed_runs_are_pointed_out_and_counted():
    a, b = [70.1, 70.9, 69.5, 70.3], [74.0, 73.1, 74.4, 31.0, 73.6]
    table = {"system": [*"aaaabbbbb"], "run": range(9), "score": [*a, *b]}
    with pytest.warns(runspread.InputWarning, match=r"Run 7 \(31\) of b fell far below.*collapsed=52"):
        one(table)
    for own, options in (
        (table, {"collapsed": 52}),
        (table | {"score": -np.array([*a, *b])}, {"collapsed": -52, "lower_is_better": True}),
    ):
        result = one(own, **options)
        assert (result["collapsed"], result["baseline_collapsed"], result["better"]) == (1, 0, True)
        assert result["p"] == approx(stats.ttest_ind(np.delete(b, 3), a, equal_var=False).pvalue)
    assert "every run of a collapsed" in one(table, collapsed=72)["verdict"]


@pytest.mark.parametrize(
    ("shift", "lower", "passing"),
    [
        (0.1, False, "non-inferior equivalent"),
        (3, False, "better non-inferior"),
        (3, True, ""),
        (-1, False, ""),
    ],
)
def test_margins_equal_statsmodels_and_give_an_exit_status(shift, lower, passing, cli, tmp_path):
    a = np.array([30.0, 30.4, 29.7, 30.1, 29.9])
    table = pd.DataFrame({"run": range(5), "a": a, "b": 1.01 * a[::-1] - 0.3 + shift})
    result = one(table, margin=1, lower_is_better=lower)
    p, above, below = ttost_ind(table["b"], a, -1, 1, usevar="unequal")
    assert (result["p_equivalent"], result["p_non_inferior"]) == approx((p, (below if lower else above)[1]))
    table.to_csv(path := tmp_path / "t.csv", index=False)
    for wanted in ("better", "non-inferior", "equivalent"):
        flags = ["--margin", 1, "--require", wanted, *["--lower-is-better"] * lower]
        assert cli("compare", path, "--baseline", "a", *flags).status == (wanted not in passing.split())


@given(st.lists(st.integers(-40, 40), min_size=4, max_size=4), st.booleans())
def test_a_sentence_agrees_with_its_interval(shifts, lower):
    table = {"run": range(4), "a": [0, 1, 2, 1.5]}
    table |= {f"s{k}": np.array([0.2, 1, 2.1, 1.21]) + shift / 13 for k, shift in enumerate(shifts)}
    for result in runspread.compare(table, baseline="a", lower_is_better=lower):
        text = result["verdict"]
        size, low, high = map(float, re.search(r"by ([\d.]+).*interval (\S+) to ([-\d.]+)", text).groups())
        assert low <= size <= high and (low > 0) == (result["p"] < 0.05) == ("luck" not in text)
        assert bool(re.search("better|ahead", text)) == ((result["difference"] > 0) != lower)


@pytest.mark.parametrize(
    ("sizes", "change", "options", "cause"),
    [
        ({}, None, {"fixed": "c"}, "names no system 'c'"),
        ({}, None, {"document": "story"}, "no column.*no such file"),
        ({}, None, {"document": list("xxyyzzw")}, "7 labels for 6 items"),
        ({}, None, {"claim": "new-tasks"}, "needs `over`"),
        ({}, None, {"require": "equivalent"}, "needs `margin`"),
        ({}, None, {"margin": -1}, "above 0"),
        ({"fold": 3}, None, {"collapsed": 1}, "cannot go with folds"),
        ({"fold": 3}, None, {"fold": "fold", "claim": "test-set"}, "resample the test set"),
        ({"fold": 3}, None, {"fold": "fold", "test": "item-only"}, "Leave it out"),
        (
            {"fold": 3},
            None,
            {"depends_on": "length", "source": list("abcdef")},
            "cannot be tested over folds",
        ),
        ({"fold": 3}, "(item + run) % 3 == fold", {}, "column 'repeat'"),
        ({"fold": 3}, "(item + (system == 'b')) % 3 == fold", {}, "same splits"),
        ({"task": 3}, "system == 'a' or task > 0", {"over": "task"}, "b has no scores for task 0"),
        ({"task": 3}, "task == run", {"over": "task"}, "no item in common with its others"),
        ({"prompt": 1}, None, {"shared": "prompt"}, "one level"),
        ({"prompt": 4}, "(prompt < 2) == (system == 'a')", {"shared": "prompt"}, "fewer than two"),
    ],
)
def test_what_cannot_be_tested_is_refused(sizes, change, options, cause):
    table = crossed(run=3, item=6, **sizes)
    with pytest.raises(runspread.InputError, match=cause):
        one(table.query(change) if change else table, **options)


FLAGS = {
    "fixed": [True, "a"], "document": ["group"], "fold": ["split"], "shared": ["wording"], "over": ["set"],
    "claim": ["test-set", "new-tasks"], "collapsed": [0.5], "margin": [0.5], "paired": [True],
}  # fmt: skip


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=150)
@given(
    st.fixed_dictionaries({}, optional={name: st.sampled_from(own) for name, own in FLAGS.items()}),
    st.lists(st.integers(1, 3), min_size=6, max_size=6),
    st.sampled_from([1, 0.9, 0.5]),
    st.booleans(),
)
def test_any_design_gives_a_coherent_result_or_a_refusal(options, sizes, kept, binary):
    extra = [options[name] for name in ("document", "fold", "shared", "over") if name in options]
    sizes = [
        size + (name in ("split", "wording"))
        for name, size in zip(["run", "item", *extra], sizes, strict=False)
    ]
    table = crossed(**dict(zip(["run", "item", *extra], sizes, strict=True))).sample(
        frac=kept, random_state=0
    )
    table["score"] = 1.0 * (table["score"] > 49) if binary else table["score"] / 100
    for function, more in (
        (runspread.compare, {"baseline": "a"}),
        (runspread.power, {"baseline": "a"}),
        (runspread.leaderboard, {}),
    ):
        try:
            rows = function(table, **{k: v for k, v in options.items() if more or k != "margin"}, **more)
        except runspread.InputError:
            continue
        json.dumps(rows, allow_nan=False)
        for row in rows:
            if row.get("ci", [None])[0] is not None:
                assert row["ci"][0] - 1e-9 <= row.get("difference", row["mean"]) <= row["ci"][1] + 1e-9


@pytest.mark.parametrize(
    "name",
    [
        "8 unequal documents",
        "3 x 10 folds across documents",
        "2 noisy runs against 6, with holes",
        "3 prompts that matter",
        "these 4 tasks, in documents",
        "fixed baseline, 3 noisy runs",
    ],
)
def test_equal_systems_are_seldom_called_different(simulation, name):
    false, power = simulation["design_rates"](name, 150)
    assert 150 * false <= stats.binom(150, 0.05).ppf(0.995) and power > 0.15


@pytest.fixture(scope="module")
def wmt(shared):
    folder = shared / "data/wmt-conference/wmt24-news-systems/txt"
    names = ["system-outputs/en-de/GPT-4.txt", "system-outputs/en-de/Aya23.txt", "references/en-de.refA.txt"]
    texts = [np.array((folder / name).read_text(encoding="utf-8").split("\n")[:-1]) for name in names]
    labels = pd.read_csv(folder / "documents/en-de.docs", sep="\t", names=["domain", "id"])
    return folder, names, texts, labels


def test_a_groups_difference_is_that_of_its_own_corpus_scores(wmt, simulation):
    folder, names, (a, b, reference), labels = wmt
    table = simulation["scored_runs"](
        [folder / name for name in names[:2]], "bleu", references=folder / names[2]
    )
    table = table.assign(
        system=table["run"].map({0: "a", 1: "b"}), domain=labels["domain"][table["item"]].to_numpy()
    )
    (found,) = one(table, fixed=True, depends_on="domain")["depends_on"]
    theirs = {
        domain: np.diff(
            [sacrebleu.corpus_bleu(own[rows].tolist(), [reference[rows].tolist()]).score for own in (a, b)]
        )[0]
        for domain, rows in labels.groupby("domain").indices.items()
    }
    assert {level["level"]: level["difference"] for level in found["levels"]} == approx(theirs)
    assert one(table, fixed=True, over="domain", claim="new-tasks")["difference"] == approx(
        np.mean([*theirs.values()])
    )


def test_the_interval_by_document_is_the_jackknife_of_corpus_bleu(wmt):
    folder, names, (a, b, reference), labels = wmt
    bleu = sacrebleu.BLEU()
    counts = [np.array(bleu._extract_corpus_statistics(own.tolist(), [reference.tolist()])) for own in (a, b)]
    without = [
        np.diff(
            [bleu._compute_score_from_stats(np.delete(own, rows, 0).sum(0).tolist()).score for own in counts]
        )
        for rows in labels.groupby("id").indices.values()
    ]
    (result,) = runspread.compare(
        folder / "system-outputs/en-de/{system}.txt",
        references=folder / names[2],
        metric="bleu",
        fixed=True,
        where={"system": ["GPT-4", "Aya23"]},
        baseline="GPT-4",
        document=folder / "documents/en-de.docs",
    )
    assert result["documents"] == len(without)
    se = np.sqrt((len(without) - 1) * np.var(without))
    assert np.ptp(result["ci"]) / 2 == approx(2 * se, rel=0.04)


def test_a_lead_under_each_of_three_prompts_is_real_but_not_certain(shared):
    pattern = shared / "data/converted/bless/{system}/p{prompt}.seed{seed}.txt"
    for paired in (False, True):
        _, xl = runspread.compare(
            pattern, test_set="asset", metric="bleu", baseline="flan-t5-large", paired=paired
        )
        assert xl["better"] and xl["p"] > 1e-4


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ({"run": 1}, {"fixed": True}),
        ({"run": 3, "document": 4}, {"margin": 2, "collapsed": 0}),
        ({"repeat": 2, "fold": 4}, {}),
        ({"run": 2, "prompt": 4}, {"shared": "prompt"}),
        ({"run": 3, "test_set": 4}, {"over": "test_set", "claim": "new-tasks"}),
    ],
)
def test_a_report_gives_the_verdict_of_its_design(sizes, options, tmp_path):
    table = crossed(item=8, **sizes)
    result = one(table, **options)
    page = runspread.report(table, output=tmp_path / "r.html", paper=tmp_path, **options).read_text()
    assert result["p"] is not None and result["verdict"] in page and "confounded, so" not in page
    assert result["scope"] in (tmp_path / "methods.md").read_text()


def test_a_studys_prompts_are_paired_unasked(study):
    factors = study / "factors.tsv"
    factors.write_text(factors.read_text().replace("cleanup\tmethodological", "cleanup\tarbitrary"))
    (result,) = runspread.compare(study)
    assert (result["test"], result["run_factors"]) == ("shared-levels", ["cleanup", "seed"])
