import json
import re

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import runspread
from runspread.design.properties import measure
from runspread.stats.correction import holm

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")


def runs_table(**systems):
    return pd.DataFrame(
        {"system": name, "run": run, "score": score}
        for name, own in systems.items()
        for run, score in enumerate(own)
    )


def one(table, **options):
    (result,) = runspread.compare(table, baseline="a", **options)
    return result


@pytest.fixture
def grids():
    random = np.random.default_rng(2)
    item = random.normal(30, 10, 60)
    return [
        item + random.normal(shift, 1, (4, 1)) + random.normal(0, 3, 60) + random.normal(0, 2, (4, 60))
        for shift in (0, 4)
    ]


SCORES = st.lists(st.integers(0, 1000), min_size=3, max_size=5, unique=True)


@given(SCORES, SCORES)
def test_one_score_per_run_gets_welchs_test(a, b):
    result, welch = one(runs_table(a=a, b=b)), stats.ttest_ind(b, a, equal_var=False)
    assert result["p"] == approx(welch.pvalue)
    assert result["ci"] == approx(list(welch.confidence_interval()))
    assert result["win_probability"] == approx(stats.mannwhitneyu(b, a).statistic / len(a) / len(b))
    assert result["claim"] == "test-set"


def test_paired_runs_get_the_paired_test():
    a, b = [1, 5, 9, 4], [2, 5.5, 10.5, 5]
    shuffled = runs_table(a=a, b=b).iloc[[0, 1, 2, 3, 7, 5, 6, 4]]
    assert one(shuffled, paired=True)["p"] == approx(stats.ttest_rel(b, a).pvalue)


@pytest.mark.parametrize("ps", [[0.03], [0.04, 0.01, 0.03, 0.9], [0.6, 0.6, 0.0]])
def test_holm_equals_statsmodels(ps):
    assert holm([None, *ps]) == approx([None, *multipletests(ps, method="holm")[1]])


def test_several_comparisons_are_corrected_and_say_so():
    systems = {"a": [1, 2, 3], "b": [5, 6, 8], "c": [2, 3, 5]}
    raw = [stats.ttest_ind(systems[name], systems["a"], equal_var=False).pvalue for name in "bc"]
    results = runspread.compare(runs_table(**systems), baseline="a")
    assert [r["p"] for r in results] == approx(multipletests(raw, method="holm")[1])
    assert "Holm" in results[0]["verdict"]
    assert [
        r["p"] for r in runspread.compare(runs_table(**systems), baseline="a", correction="none")
    ] == approx(raw)


def test_the_default_agrees_with_lmertest(expected):
    fixed = expected("lme4_fixed_effects").set_index(["model", "method", "term"])
    theirs = fixed.loc["x_sysfull", "REML", "systemB"]
    (ours,) = runspread.compare(expected("lme4_data_interaction"), baseline="A")
    assert (ours["difference"], ours["p"]) == approx((theirs["estimate"], theirs["p"]), abs=1e-3)
    assert "new runs and new sentences" in ours["verdict"]
    for ours in runspread.compare(expected("lme4_data_unbalanced"), baseline="A", correction="none"):
        theirs = fixed.loc[
            "u_full1", "REML", f"system{ours['system']}"
        ]  # fitted to all three systems at once
        assert (ours["test"], ours["missing"] > 0) == ("runs-and-items", True)
        assert ours["difference"] == approx(theirs["estimate"], abs=theirs["se"] / 4)
        assert np.ptp(ours["ci"]) / 2 >= 0.9 * stats.t.ppf(0.975, theirs["satterthwaite_df"]) * theirs["se"]


def test_the_item_only_test_equals_lme4s_and_warns(expected):
    table, ps = expected("lme4_data_interaction"), expected("lme4_lrt").set_index("alternative").p
    with pytest.warns(runspread.InputWarning, match="ignores variation between runs"):
        (ours,) = runspread.compare(table, baseline="A", test="item-only", depends_on="rarity")
    theirs = (
        expected("lme4_fixed_effects").set_index(["model", "method", "term"]).loc["x_sys", "ML", "systemB"]
    )
    assert (ours["p"], ours["depends_on"][0]["p"]) == approx((ps["x_sys"], ps["x_item1"]), rel=1e-5)
    assert ours["effect_size"] == approx(theirs["estimate_over_residual_sd"], rel=1e-5)


def test_a_claim_about_this_test_set_samples_only_the_runs(long_table, grids):
    a, b = grids
    fixed, general = (one(long_table(a=a, b=b), claim=claim) for claim in ("test-set", "new-items"))
    assert fixed["p"] == approx(stats.ttest_ind(b.mean(axis=1), a.mean(axis=1), equal_var=False).pvalue)
    assert "better than a" in fixed["verdict"] and "this test set" in fixed["verdict"]
    assert fixed["difference"] == general["difference"] == approx(b.mean() - a.mean())


def test_lower_is_better_for_known_error_rates_or_on_request():
    table = runs_table(a=[1, 2, 3], b=[7, 8, 9])
    for result in (one(table, lower_is_better=True), one(table.rename(columns={"score": "TER"}))):
        assert (result["difference"], result["win_probability"]) == (6, 0)
        assert result["verdict"].startswith("b is worse than a by 6.00")


@pytest.mark.parametrize("copies", [1, 3])
def test_one_run_gives_no_verdict_however_often_it_is_copied(long_table, grids, copies):
    a, b = grids[0][0], grids[1][0]
    result = one(long_table(a=[a] * copies, b=[b] * copies))
    assert (result["p"], result["ci"]) == (None, [None, None])
    assert re.match("For these trained models, b is ahead.* --fixed .* No verdict", result["verdict"])
    assert result["sentence_only"]["p"] == approx(stats.ttest_rel(b, a).pvalue)


@pytest.mark.parametrize("runs", [1, 4])
def test_identical_systems_are_called_identical(long_table, grids, runs):
    result = one(long_table(a=grids[0][:runs], b=grids[0][:runs][::-1]))
    assert (result["p"], result["difference"], result["identical"]) == (1, 0, True)
    assert "identical" in result["verdict"]


def test_runs_can_all_differ_while_the_systems_do_not(long_table):
    with pytest.warns(runspread.InputWarning, match="seed may be ignored"):
        result = one(long_table(a=[(1, 1, 1), (3, 3, 3)], b=[(2, 2, 2), (2, 2, 2)]))
    assert (result["difference"], result["p"], result["identical"]) == (0, 1, False)


def test_variants_of_a_model_are_not_replicates():
    a, b = np.array([1.0, 2, 4]), np.array([3.0, 4, 7])
    table = pd.concat(runs_table(a=a + shift, b=b + shift).assign(variant=shift) for shift in (0, 1))
    assert [result["runs"] for result in runspread.compare(table, baseline="a")] == [3, 3]
    result = one(table, factor="variant")
    assert (result["runs"], result["averaged_over"]) == (3, ["variant"])
    assert result["p"] == approx(stats.ttest_ind(b, a, equal_var=False).pvalue)


def test_crossed_run_factors_hold_the_error_rate():
    random = np.random.default_rng(0)
    system, prompt, seed = np.indices((2, 4, 4)).reshape(3, -1)
    rejected = 0
    for _ in range(200):
        score = random.normal(size=(2, 4))[system, prompt] + random.normal(0, 0.5, 32)
        table = {"system": np.array(["a", "b"])[system], "prompt": prompt, "seed": seed, "score": score}
        rejected += one(table, run=["prompt", "seed"])["p"] < 0.05
    assert rejected <= stats.binom(200, 0.05).ppf(0.995)


def test_best_against_best_is_chosen_on_dev(long_table, grids):
    a, b = grids
    table = long_table(a=a, b=b)
    dev = runs_table(a=[0, 0, 9, 0], b=[0, 9, 0, 0])
    with_column = table.merge(dev.rename(columns={"score": "valid"}))
    for best in (one(table, dev=dev)["best"], one(with_column, dev="valid")["best"]):
        assert (best["run"], best["baseline_run"]) == ("1", "2")
        assert (best["difference"], best["p"]) == approx(
            ((b[1] - a[2]).mean(), stats.ttest_rel(b[1], a[2]).pvalue)
        )
    assert one(table)["best"] is None


def test_dependence_on_a_property_of_the_input(long_table, grids):
    a, b = grids
    lengths = np.arange(60) % 20 + 1
    table = long_table(a=a, b=b + 0.5 * lengths)
    table["kind"] = np.where(lengths > 10, "long", "short")[table["item"] - 1]
    table["parity"] = np.where(table["item"] % 2, "odd", "even")
    source = ["word " * n for n in lengths]
    length, kind, parity = one(table, depends_on=["length", "kind", "parity"], source=source)["depends_on"]
    differences = (b + 0.5 * lengths - a).mean(axis=0)
    line = sm.OLS(differences, sm.add_constant(lengths)).fit(cov_type="HC2")
    assert length["slope"] == approx(line.params[1])
    assert length["ci"] == approx(line.conf_int()[1], abs=0.03)
    assert kind["levels"][0]["difference"] == approx(differences[lengths > 10].mean())
    assert max(length["p"], kind["p"]) < 0.001 and parity["p"] > 0.05


def test_dependence_on_a_setting_that_the_baseline_lacks():
    low, high = [1.0, 2, 2.5], [6.0, 7.5, 8]
    table = pd.concat(
        [runs_table(a=[0, 1, 3]), runs_table(b=low).assign(lam=0.1), runs_table(b=high).assign(lam=1)]
    )
    (found,) = one(table, depends_on="lam")["depends_on"]
    assert found["p"] == approx(stats.ttest_ind(low, high, equal_var=False).pvalue)
    assert {row["level"]: row["difference"] for row in found["levels"]} == approx({"0.1": 0.5, "1": 35 / 6})


def test_properties_follow_their_formulas():
    easy, hard = "The cat sat on the mat. It was a big cat.", "Photosynthesis necessitates chlorophyll."
    assert measure("flesch", [easy])[0] == approx(206.835 - 1.015 * 11 / 2 - 84.6)
    assert measure("length", [easy, ""]).tolist() == [11, 0]
    # "the" is about one word in 19 of English.
    assert measure("rarity", ["the the"])[0] == approx(2 * np.log(19), abs=0.1)
    assert np.diff(measure("rarity", ["the cat sat", hard])) > 0


@pytest.fixture
def outputs(tmp_path):
    """Model-written: random words, with some of them replaced."""
    random = np.random.default_rng(0)
    reference = [random.integers(50, size=random.integers(4, 25)) for _ in range(40)]
    texts = {"ref.txt": reference}
    for name, noise in (("a", 0.3), ("b", 0.1)):
        for run in range(3):
            texts[f"{name}.seed{run}.txt"] = [
                np.where(random.random(len(w)) < noise, 99, w) for w in reference
            ]
    lines = {name: [" ".join(f"w{word}" for word in words) for words in text] for name, text in texts.items()}
    for name, own in lines.items():
        (tmp_path / name).write_text("\n".join(own) + "\n")
    return tmp_path, lines


def test_files_are_compared_by_their_corpus_scores(outputs, cli):
    folder, lines = outputs
    arguments = ["compare", folder / "{system}.seed{run}.txt", "--references", folder / "ref.txt"]
    arguments += ["--metric", "bleu", "--baseline", "a"]
    (result,) = json.loads(cli(*arguments, "--json").out)
    a, b = (
        [sacrebleu.corpus_bleu(lines[f"{s}.seed{r}.txt"], [lines["ref.txt"]]).score for r in range(3)]
        for s in "ab"
    )
    assert result["difference"] == approx(np.mean(b) - np.mean(a))
    assert result["verdict"].startswith("b is better") and result["verdict"] in cli(*arguments).out


def test_the_sentence_only_interval_is_the_jackknife_of_corpus_bleu(outputs):
    folder, lines = outputs
    result = one(folder / "{system}.seed0.txt", references=folder / "ref.txt", metric="bleu")

    def bleu(name, left_out):
        output, reference = (np.delete(lines[key], left_out).tolist() for key in (name, "ref.txt"))
        return sacrebleu.corpus_bleu(output, [reference]).score

    se = (39 * np.var([bleu("b.seed0.txt", i) - bleu("a.seed0.txt", i) for i in range(40)])) ** 0.5
    assert np.ptp(result["sentence_only"]["ci"]) / 2 == approx(stats.t(39).ppf(0.975) * se)


def test_a_table_of_statistics_equals_the_files(outputs, cli):
    folder, _ = outputs
    files = sorted(folder.glob("*.seed*.txt"))
    printed = cli(
        "score", *files, "--references", folder / "ref.txt", "--metric", "bleu", "--per-sentence"
    ).out
    (folder / "t.tsv").write_text(printed)
    table = pd.read_csv(folder / "t.tsv", sep="\t")
    table[["system", "run"]] = table["output"].str.extract(r"(\w)\.seed(\d)")
    direct = one(folder / "{system}.seed{run}.txt", references=folder / "ref.txt", metric="bleu")
    assert one(table)["ci"] == approx(direct["ci"])


def test_multevals_baseline_and_sys2_are_identical(shared):
    folder = shared / "data/jhclark/multeval/example"
    references = folder / "refs.test2010.lc.tok.en.0"
    sys1, sys2 = runspread.compare(
        folder / "hyps.lc.tok.en.{system}.opt{run}", references=references, metric="bleu", baseline="baseline"
    )
    assert (sys1["identical"], sys2["identical"], sys2["p"]) == (False, True, 1)


def test_bless_sizes_over_prompts_and_seeds(shared):
    pattern = shared / "data/converted/bless/{system}/p{prompt}.seed{seed}.txt"
    results = runspread.compare(pattern, test_set="asset", metric="sari", baseline="flan-t5-base")
    assert [(r["system"], r["runs"], r["items"]) for r in results] == [
        ("flan-t5-large", 9, 359),
        ("flan-t5-xl", 9, 359),
    ]
    assert "new levels of prompt and seed" in results[0]["verdict"]


@pytest.mark.parametrize(
    "name", ["sari_share0", "bleu_share90", "sari_share0_itemxsystem", "variants_near_duplicate"]
)
def test_equal_systems_are_seldom_called_different(simulation, name):
    assert 200 * simulation["rejection_rate"](name, 200) <= stats.binom(200, 0.05).ppf(0.995)


def test_a_real_difference_is_found_and_the_item_only_test_cries_wolf(simulation):
    assert 200 * simulation["rejection_rate"]("power_bleu_share40_delta2", 200) >= stats.binom(200, 0.62).ppf(
        0.005
    )
    assert simulation["rejection_rate"]("bleu_share90", 50, test="item-only") > 0.3


@pytest.mark.parametrize("metric", ["bleu", pytest.param("sari", marks=pytest.mark.slow)])
def test_corpus_metrics_hold_the_error_rate_on_real_outputs(shared, simulation, metric):
    rates = []
    for size in ("base", "large", "xl"):
        files = sorted((shared / f"data/converted/bless/flan-t5-{size}").glob("*.txt"))
        splits = simulation["split_runs"](simulation["scored_runs"](files, metric))
        rates.append(np.mean([simulation["rejects"](split) for split in splits]))
    assert 378 * np.mean(rates) <= stats.binom(378, 0.05).ppf(0.95)
    assert 126 * max(rates) <= stats.binom(126, 0.05).ppf(0.95)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, {"baseline": "aa"}, "Did you mean 'a'"),
        (None, {"baseline": None}, "`baseline`"),
        (None, {"alpha": 5}, "between 0 and 1"),
        (None, {"claim": "all"}, "Choose from: new-items, test-set"),
        (None, {"depends_on": "length"}, "needs the source text"),
        (None, {"depends_on": "length", "source": ["one line"]}, "not line numbers"),
        (None, {"dev": "valid"}, "no test set, column or file"),
        (None, {"run": "system", "system": "system"}, "two roles"),
        (lambda t: t.drop(columns="run"), {}, "Name the runs with `run`"),
        (lambda t: t[t["system"] == "a"], {}, "no system with scores"),
        (lambda t: t.assign(signature=t["system"]), {}, "different variants"),
        (lambda t: t.assign(item=t["item"].astype(str) + t["system"]), {}, "no scored item in common"),
        (lambda t: t.assign(score=np.nan), {}, "holds no scores"),
    ],
)
def test_bad_input_names_its_cause(long_table, grids, change, options, cause):
    table = long_table(a=grids[0], b=grids[1])
    with pytest.raises(runspread.InputError, match=cause):
        runspread.compare(change(table) if change else table, **({"baseline": "a"} | options))


CELL = st.sampled_from([0.0, 1.0, 2.5, np.nan])
GRID = st.lists(st.lists(CELL, min_size=3, max_size=3), min_size=1, max_size=3)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    GRID,
    GRID,
    st.sampled_from(
        [{}, {"paired": True}, {"claim": "test-set"}, {"test": "item-only"}, {"depends_on": "item"}]
    ),
)
def test_any_small_table_gives_a_coherent_result_or_a_refusal(long_table, a, b, options):
    try:
        result = one(long_table(a=a, b=b), **options)
    except runspread.InputError as refusal:
        assert str(refusal)
        return
    json.dumps(result, allow_nan=False)
    if result["p"] is not None:
        assert 0 <= result["p"] <= 1 and result["ci"][0] <= result["difference"] <= result["ci"][1]
