import itertools
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread
from runspread.stats import likelihood
from runspread.stats.formula import parse_formula

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")


@pytest.fixture(scope="module")
def refit(expected):
    models = expected("lme4_fits").drop_duplicates("model").set_index("model")

    @cache
    def fit(model, method, null=None):
        return runspread.fit(
            expected(f"lme4_data_{models.dataset[model]}"),
            formula=models.formula[model],
            ml=method == "ML",
            null=null and models.formula[null],
        )

    return fit


def named(rows, term):
    return next(row for row in rows if row["term"] == term)


def test_log_likelihoods_equal_lme4s(expected, refit):
    for row in expected("lme4_fits").itertuples():
        model = refit(row.model, row.method)
        assert model["loglik"] == approx(row.loglik, abs=1e-6, rel=0)
        assert (model["n"], model["singular"]) == (row.n, row.singular)


def test_variances_equal_lme4s(expected, refit):
    for row in expected("lme4_variance_components").itertuples():
        model, term = refit(row.model, row.method), row.component.replace("Residual", "residual")
        assert model["variances"][term] == approx(row.variance, rel=1e-3, abs=1e-6)
        assert model["shares"][term] == approx(row.share, rel=1e-3, abs=1e-6)
        assert model["reliability"] == model["shares"]["item"]


def test_fixed_effects_equal_lmertests(expected, refit):
    for row in expected("lme4_fixed_effects").itertuples():
        own = named(refit(row.model, row.method)["fixed"], row.term)
        assert [own[key] for key in ("estimate", "se", "t", "effect_size")] == approx(
            [row.estimate, row.se, row.t, row.estimate_over_residual_sd], rel=1e-4
        )
        assert own["df"] == approx(row.satterthwaite_df, rel=1e-3)
        assert np.log(own["p"]) == approx(np.log(row.p), rel=1e-3)


def test_f_tests_equal_lmertests(expected, refit):
    for row in expected("lme4_satterthwaite_f").itertuples():
        own = named(refit(row.model, row.method)["f_tests"], row.term)
        assert [own[key] for key in ("f", "num_df", "den_df", "p")] == approx(
            [row.F, row.num_df, row.den_df, row.p], rel=1e-3, abs=0
        )


def test_likelihood_ratios_equal_lme4s(expected, refit):
    for row in expected("lme4_lrt").itertuples():
        test = refit(row.alternative, "REML", row.null)["lrt"]
        assert (test["chi2"], test["df"]) == (approx(row.chi2, abs=2e-6), row.df)
        assert test["p"] == approx(row.p, rel=1e-5, abs=0)
        halved = approx(row.p / 2 if row.chi2 else 1, rel=1e-5) if row.tests == "variance" else None
        assert test["p_boundary"] == halved


def test_the_real_table_equals_lme4s(shared, expected):
    rows = expected("lme4_real")
    model = runspread.fit(
        shared / "data/converted/empirical_methods" / rows.table[0], formula=rows.formula[0]
    )
    # That fit stopped at lme4's default tolerance, a little short of the maximum.
    assert 0 <= model["loglik"] - rows.loglik[0] < 1e-5
    assert list(model["variances"].values()) == approx(rows.variance.tolist(), rel=1e-3, abs=1e-6)
    assert (model["singular"], model["reliability_label"]) == (True, "good")


def test_a_crossed_table_gives_the_mean_square_estimates(long_table, cli, tmp_path):
    table = long_table(a=np.transpose([(1, 2, 4), (4, 6, 6), (7, 7, 10), (2, 5, 5)]))
    table.to_csv(path := tmp_path / "t.csv")
    done = cli("fit", path, "--formula", "score ~ (1|item) + (1|run)", "--json")
    assert json.loads(done.out)["variances"] == approx(
        {"item": 5.5, "run": 1.722222, "residual": 0.694444}, abs=1e-6
    )
    assert (
        "Reliability coefficient: 0.695 (moderate)"
        in cli("fit", path, "--formula", "score~(1|item)+(1|run)").out
    )


def random_design(seed, items=12, share=0.7):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(itertools.product(range(items), "abc", range(3)), columns=["item", "system", "seed"])
    table = table[random.random(len(table)) < share].reset_index(drop=True)
    table["x"] = random.normal(size=len(table))
    table["score"] = table["x"] + random.normal(size=len(table))
    for columns in (["item"], ["item", "system"], ["system", "seed"]):
        codes = table.groupby(columns).ngroup()
        table["score"] += random.normal(size=codes.max() + 1)[codes]
    return table


def textbook_loglik(table, variances, reml):
    """From the covariance matrix of all rows (Harville 1977)."""
    covariance = variances["residual"] * np.eye(len(table))
    for term in variances.keys() - {"residual"}:
        codes = table.groupby(term.split(":")).ngroup().to_numpy()
        covariance += variances[term] * (codes[:, None] == codes)
    x, y = np.column_stack([np.ones(len(table)), table["x"]]), table["score"].to_numpy()
    inverse = np.linalg.inv(covariance)
    information = x.T @ inverse @ x
    residual = y - x @ np.linalg.solve(information, x.T @ inverse @ y)
    deviance = np.linalg.slogdet(covariance)[1] + residual @ inverse @ residual
    return (
        -(deviance + reml * np.linalg.slogdet(information)[1] + (len(y) - 2 * reml) * np.log(2 * np.pi)) / 2
    )


TERMS = ["item", "system", "seed", "item:system", "item:seed", "system:seed"]


@given(st.integers(0, 1000), st.lists(st.sampled_from(TERMS), unique=True), st.booleans())
def test_any_design_reaches_a_maximum_of_the_textbook_likelihood(seed, terms, reml):
    table = random_design(seed)
    model = runspread.fit(table, "score ~ x" + "".join(f" + (1|{term})" for term in terms), ml=not reml)
    found = model["variances"]
    assert model["loglik"] == approx(textbook_loglik(table, found, reml), abs=1e-8)
    for term, step in itertools.product(found, (-0.01, 0.01)):
        moved = found | {term: max(0, found[term] + step)}
        assert textbook_loglik(table, moved, reml) <= model["loglik"] + 1e-8


@pytest.mark.parametrize("cells", [0, 10**9])
def test_sparse_and_summed_cross_products_give_the_textbook_likelihood(monkeypatch, cells):
    monkeypatch.setattr(likelihood, "_DENSE_CELLS", cells)
    random = np.random.default_rng(1)
    item, rater = np.repeat(np.arange(200), 3), random.integers(60, size=600)
    score = random.normal(size=200)[item] + random.normal(size=60)[rater] + random.normal(size=600)
    table = pd.DataFrame({"item": item, "rater": rater, "x": random.normal(size=600), "score": score})
    model = runspread.fit(table, "score ~ x + (1|item) + (1|rater)")
    assert model["loglik"] == approx(textbook_loglik(table, model["variances"], True), abs=1e-7)
    for term, factor in itertools.product(model["variances"], (0.99, 1.01)):
        moved = model["variances"] | {term: factor * model["variances"][term]}
        assert textbook_loglik(table, moved, True) < model["loglik"]


def test_nested_terms_equal_statsmodels():
    table = random_design(3, items=25)
    ours = runspread.fit(table, "score ~ x + (1|item/system)")
    theirs = smf.mixedlm(
        "score ~ x", table, groups="item", re_formula="1", vc_formula={"s": "0 + system"}
    ).fit()
    assert ours["loglik"] == approx(theirs.llf, abs=1e-4)
    assert ours["variances"] == approx(
        {"item": theirs.cov_re.iloc[0, 0], "system:item": theirs.vcomp[0], "residual": theirs.scale}, rel=1e-2
    )


def test_without_random_terms_it_is_least_squares():
    table = random_design(4)
    ours, theirs = (
        runspread.fit(table, "score ~ system * x")["fixed"],
        smf.ols("score ~ system * x", table).fit(),
    )
    assert [row["term"] for row in ours] == [
        "(Intercept)",
        "systemb",
        "systemc",
        "x",
        "systemb:x",
        "systemc:x",
    ]
    assert sorted(row["p"] for row in ours) == approx(sorted(theirs.pvalues))


def test_units_and_origin_do_not_matter():
    table = random_design(5)
    formula = "score ~ x + (1|item) + (1|item:system)"
    plain = runspread.fit(table, formula)
    moved = runspread.fit(table.assign(score=1e-6 * table["score"] + 1, x=1e3 * table["x"] + 1e9), formula)
    assert moved["shares"] == approx(plain["shares"], rel=1e-4)
    assert moved["fixed"][1]["p"] == approx(plain["fixed"][1]["p"], rel=1e-2)


def test_doubtful_models_are_reported():
    table = random_design(6).assign(twice=lambda t: 2 * t["x"])
    table.loc[:2, "score"] = np.nan
    with pytest.warns(runspread.InputWarning) as caught:
        model = runspread.fit(table, "score ~ x + twice + factor(seed) + (1|item)")
    assert [row["term"] for row in model["fixed"]] == ["(Intercept)", "x", "factor(seed)1", "factor(seed)2"]
    assert (model["n"], model["missing"]) == (len(table) - 3, 3)
    assert "already determine twice" in " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("score ~ x + (0|item)", "nothing that varies"),
        ("score ~ x + (1|item) + (1 + x||item) + (x|item)", "Drop"),
        ("score ~ log(x) + (1|item)", "function log()"),
        ("log(score) ~ x", "response must be one column"),
        ("score ~ x + 1|item", "own parentheses"),
        ("score ~ (1|item + seed)", "grouping"),
        ("score ~ . + (1|item)", "'.' is not supported"),
        ("score ~ x seed", "operator is missing"),
        ("score ~ (x", "parentheses"),
        ("score ~ x +", "term is missing"),
        ("score x", "one '~'"),
        ("score ~ sytem", "Did you mean 'system'"),
        ("score ~ (1|item:system:seed)", "one row per level"),
        ("score ~ (1|one)", "only one level"),
        ("score ~ (1|item) + (1|item:one)", "same way"),
        ("one ~ (1|item)", "no residual"),
        ("seed ~ (1|item) + (1|system:seed)", "both sides"),
        ("additive ~ (1|item) + (1|seed)", "no residual"),
        ("system ~ x", "row 1, column 'system'"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(formula, cause):
    table = random_design(0).assign(one=1, additive=lambda t: t["item"] + t["seed"] ** 2)
    with pytest.raises(runspread.InputError) as refusal:
        runspread.fit(table, formula)
    assert cause in str(refusal.value)


@pytest.mark.parametrize("null", ["score ~ seed + (1|item)", "score ~ (1|seed)", "score ~ x + (1|item)"])
def test_a_null_model_must_be_nested(null):
    with pytest.raises(runspread.InputError, match="null model"):
        runspread.fit(random_design(0), "score ~ x + (1|item)", null=null)


@pytest.mark.parametrize("template", ["{}", "{{{}}}", "I({})", "C({})", "(1|{})", "`{}`"])
def test_a_formula_is_never_run_as_python(template, tmp_path):
    code = f"open({str(tmp_path / 'made')!r}, 'w')"
    with pytest.raises(runspread.InputError):
        runspread.fit(random_design(0), "score ~ " + template.format(code))
    assert not list(tmp_path.iterdir())


def test_backticks_make_any_header_a_name():
    table = random_design(0)
    renamed = runspread.fit(table.rename(columns={"x": "len(x) | 2"}), "score ~ `len(x) | 2` + (1|item)")
    assert renamed["loglik"] == runspread.fit(table, "score ~ x + (1|item)")["loglik"]


ATOMS = st.sampled_from(["x", "system", "factor(seed)", "1", "0", "2", "(1|item)"])
GRAMMAR = st.recursive(
    ATOMS,
    lambda e: st.builds("{}{}{}".format, e, st.sampled_from("+-*:/^|"), e) | e.map("({})".format),
    max_leaves=5,
)


@given(GRAMMAR | st.text("x1()|+*:/^~` ", max_size=12))
def test_any_formula_is_fitted_or_refused_cleanly(text):
    try:
        model = runspread.fit(random_design(0), f"score ~ {text}")
    except runspread.InputError as refusal:
        assert str(refusal)
    else:
        assert np.isfinite(model["loglik"])
        assert len(model["variances"]) == len(parse_formula(f"score ~ {text}").random) + 1


def test_runs_that_barely_differ_leave_the_items_as_the_only_sample(long_table):
    random = np.random.default_rng(0)
    a, b = random.normal(size=100) + 0.5 * random.normal(size=(2, 100))
    table = long_table(a=a + random.normal(0, 1e-4, (3, 100)), b=b + random.normal(0, 1e-4, (3, 100)))
    effect = runspread.fit(table, "score ~ system + (1|item) + (1|item:system)")["fixed"][1]
    paired = stats.ttest_rel(b, a)
    assert (effect["t"], effect["df"]) == approx((paired.statistic, 99), rel=1e-2)
