import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")
OWN = json.loads((Path(__file__).with_name("expected") / "lme4_slopes.json").read_text())


def check(table, formula, theirs, ml):
    ours = runspread.fit(table, formula=formula, ml=ml)
    assert (ours["loglik"], ours["singular"]) == (approx(theirs["loglik"], abs=1e-5), theirs["singular"])
    assert sorted(ours["variances"].values()) == approx(
        sorted(v["variance"] for v in theirs["variances"]), rel=2e-3, abs=1e-6
    )
    found, wanted = (sorted(c["correlation"] for c in own["correlations"]) for own in (ours, theirs))
    assert found == approx(wanted, abs=2e-3)
    for own, other in zip(ours["fixed"], theirs["fixed"], strict=True):
        assert own["term"] == other["term"]
        assert [own[key] for key in ("estimate", "se", "df")] == approx(
            [other[key] for key in ("estimate", "se", "df")], rel=2e-3
        )


@pytest.mark.parametrize("model", OWN, ids=lambda model: f"{model['formula']}, {model['ml']}")
def test_slopes_equal_lmertests(expected, model):
    check(expected("lme4_data_slopes"), model["formula"], model, model["ml"])


def test_slopes_equal_lmertests_on_larger_tables(shared):
    folder = shared / "expected/statistics/slopes"
    for model in json.loads((folder / "reference.json").read_text())["models"].values():
        for method in ("reml", "ml"):
            check(pd.read_csv(folder / model["table"]), model["formula"], model[method], method == "ml")


def test_a_slopes_unit_and_origin_change_no_test(expected):
    table, formula = expected("lme4_data_slopes"), "score ~ x + (1 + x|run) + (1|item)"
    plain, moved = (
        runspread.fit(own, formula=formula) for own in (table, table.assign(x=1e5 * table["x"] + 1e7))
    )
    assert moved["fixed"][1]["p"] == approx(plain["fixed"][1]["p"], rel=1e-4)
    assert moved["variances"]["x|run"] * 1e10 == approx(plain["variances"]["x|run"], rel=1e-4)


def test_a_slope_is_tested_against_the_model_without_it(expected, cli, tmp_path):
    table, (large, small) = (
        expected("lme4_data_slopes"),
        ("score ~ x + (1 + x | run)", "score ~ x + (1 + x || run)"),
    )
    logliks = {model["formula"]: model["loglik"] for model in OWN if model["ml"]}
    test = runspread.fit(table, formula=large, null=small)["lrt"]
    assert (test["chi2"], test["df"], test["p_boundary"]) == (
        approx(2 * (logliks[large] - logliks[small]), abs=1e-4),
        1,
        None,
    )
    with pytest.raises(runspread.InputError, match="smaller model"):
        runspread.fit(table, formula=small, null=large)
    with pytest.raises(runspread.InputError, match="zero throughout"):
        runspread.fit(table.assign(z=np.ones(len(table))), formula="score ~ x + (z|run)")
    table.to_csv(path := tmp_path / "t.csv")
    assert "x|run" in (printed := cli("fit", path, "--formula", large).out) and "correlation" in printed
