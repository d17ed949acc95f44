import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread
from runspread.stats.equal_cv import common_cv_fit, feltz_miller, krishnamoorthy_lee
from runspread.stats.variation import c4


def test_the_published_example_of_cv_star():
    (group,) = runspread.summarise([84.51, 84.50, 87.46, 85.60, 84.20, 86.61, 86.20])["groups"]
    assert group["cv_star"] == approx(1.5616560359100269, rel=1e-12)
    assert group["sd_c4"] == approx(1.2904233075765223, rel=1e-12)
    assert group["sd_ci_qra"] == approx([0.4514829817654973, 2.1293636333875474], rel=1e-8)
    assert (group["min"], group["max"]) == (84.20, 87.46)


@pytest.mark.parametrize("n", [2, 5, 344, 100_000])
def test_c4_is_the_mean_of_a_scaled_chi(n):
    assert c4(n) == approx(stats.chi(n - 1).mean() / (n - 1) ** 0.5, rel=1e-8)


@given(st.lists(st.integers(1, 10_000), min_size=2, max_size=30, unique=True))
def test_spread_and_interval_equal_scipys(values):
    (group,) = runspread.summarise(values)["groups"]
    df, sd = len(values) - 1, stats.tstd(values)
    assert group["sd"] == approx(sd)
    assert group["sd_ci"] == approx(sd * np.sqrt(df / stats.chi2(df).ppf([0.975, 0.025])))


def test_what_a_sample_cannot_give_is_none():
    (single,), (zeros,) = (runspread.summarise(values)["groups"] for values in ([3.0], [0.0, 0.0]))
    assert (single["mean"], single["sd"], single["cv_star"]) == (3.0, None, None)
    assert (zeros["mean"], zeros["cv_star"]) == (0, None)


def test_equal_cv_tests_equal_cvequality(expected):
    inputs = expected("cvequality_input_summary")
    for case in expected("cvequality").itertuples():
        n, mean, sd = inputs[inputs["case"] == case.case][["n", "mean", "sd"]].to_numpy().T
        result = feltz_miller(n, mean, sd)
        assert (result.statistic, result.p) == approx((case.fm_statistic, case.fm_p), rel=1e-9, abs=0)
        statistic, cv = common_cv_fit(n, mean, (n - 1) / n * sd**2)
        assert (statistic, cv) == approx((case.lrt_raw_statistic, case.common_cv_mle), rel=1e-6)
        assert krishnamoorthy_lee(n, mean, sd).statistic == approx(case.mslr_mean, abs=4 * case.mslr_sd)


def test_the_command_gives_cvequalitys_values(shared, cli):
    path = shared / "expected/statistics/cvequality_input_raw.csv"
    done = cli("summarise", path, "--by", "group", "--where", "case=galton", "--json")
    tests = {test["test"]: test for test in json.loads(done.out)["cv_tests"]}
    assert tests["feltz-miller"]["p"] == approx(0.50633197321706591)
    assert tests["krishnamoorthy-lee"]["statistic"] == approx(0.44005, abs=4 * 0.01645)


def test_a_group_without_spread_is_no_evidence_for_krishnamoorthy_lee():
    table = {"g": list("aabb"), "score": [0.1 + 0.2, 0.1 + 0.2, 1, 2]}
    with pytest.warns(runspread.InputWarning, match="no spread"):
        assert runspread.summarise(table, by="g")["cv_tests"][1]["p"] is None


def test_the_simulated_test_repeats_in_any_order_of_rows():
    table = pd.DataFrame({"g": list("aaabbbb"), "score": [1, 2, 4, 5, 6, 6, 8]})
    first, second = (runspread.summarise(rows, by="g")["cv_tests"][1]["p"] for rows in (table, table[::-1]))
    assert first == approx(second, rel=1e-9)


def test_rows_of_one_model_count_once(root):
    table = root / "resources/popovic2023/table3.csv"
    result = runspread.summarise(table, by="model", score="bleu", unit="trained_model_id")
    assert [(g["levels"], g["n"], g["rows"]) for g in result["groups"]][1:] == [
        ({"model": "LSTM-w2v"}, 3, 7),
        ({"model": "Transformer"}, 4, 16),
    ]
    with pytest.warns(runspread.InputWarning, match=r"unit.*trained_model_id"):
        assert runspread.summarise(table, by="model", score="bleu")["groups"][2]["n"] == 16


def test_metrics_and_their_variants_are_not_pooled():
    table = {
        "metric": ["sari"] * 4 + ["bleu"] * 2,
        "signature": list("xxyyzz"),
        "score": [1, 3, 5, 7, 80, 90],
    }
    result = runspread.summarise(table)
    assert [group["mean"] for group in result["groups"]] == [2, 6, 85]
    assert result["cv_tests"] == []


@pytest.fixture(scope="module")
def rebuilt():
    return runspread.popovic2023()


def test_table_4_equals_the_independent_recomputation(expected, rebuilt):
    ours = {(row["model"], row["subset"], row["metric"]): row for row in rebuilt["table4"]}
    words = {"exact tie": "tie", "mismatch": "differs"}
    for row in expected("popovic_table4_recomputed").to_dict("records"):
        own = ours.pop((row["model"], row["subset"], row["metric"]))
        for key in ("n", "mean", "sd", "sd_c4", "cv_star"):
            assert own[key] == approx(row[key], rel=1e-9)
        assert own["sd_ci_qra"] == approx([row["sd_ci_lo"], row["sd_ci_hi"]], rel=1e-8)
        if own["printed"]:
            theirs = [row[f"{cell}_status"] for cell in ("avg", "dev", "cv")]
            assert list(own["agreement"].values()) == [words.get(word, word) for word in theirs]
    assert not ours


def test_the_printed_tables_come_out(rebuilt, cli):
    cells = [
        abs(row[key] - value) for row in rebuilt["table4"] for key, value in (row["printed"] or {}).items()
    ]
    assert (len(cells), sum(gap < 0.01 for gap in cells)) == (42, 38)
    for row in rebuilt["table5"]:
        tolerance = 0.01 if row["test"] == "feltz-miller" else 0.1
        assert row["cv_in_percent"]["statistic"] == approx(row["printed"]["statistic"], abs=tolerance)
    assert [row["models"]["statistic"] for row in rebuilt["table5"][:2]] == approx([15.19, 11.93], abs=0.005)
    assert "85.71 !" in cli("popovic2023").out
