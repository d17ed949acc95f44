import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.power import TTestIndPower, TTestPower

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")
PILOT = np.array([30.1, 31.4, 29.2, 30.9, 30.0])


@pytest.mark.parametrize(("difference", "power"), [(0.3, 0.8), (1, 0.9), (2, 0.5)])
def test_runs_needed_and_detectable_difference_equal_statsmodels(difference, power):
    (plan,) = runspread.power(PILOT, difference=difference, power=power)
    sd, solve = PILOT.std(ddof=1), TTestIndPower().solve_power
    assert plan["runs_needed"] == math.ceil(solve(difference / sd, alpha=0.05, power=power))
    assert plan["detectable"] == approx(sd * solve(nobs1=5, alpha=0.05, power=power), rel=1e-4)


def test_a_paired_plan_uses_the_spread_of_the_differences():
    gain = np.array([0.3, -0.1, 0.4, 0.1, 0.2])
    table = {"run": range(5), "a": PILOT, "b": PILOT + gain}
    _, plan = runspread.power(table, baseline="a", paired=True)
    assert plan["runs_needed"] == math.ceil(
        TTestPower().solve_power(gain.mean() / gain.std(ddof=1), alpha=0.05, power=0.8)
    )


def test_no_number_of_runs_makes_up_for_too_few_sentences(long_table, cli, tmp_path):
    random = np.random.default_rng(0)
    a, b = (random.normal(0, 5, 20) + random.normal(0, 1, (4, 20)) for _ in range(2))
    long_table(a=a, b=b).to_csv(path := tmp_path / "pilot.csv")
    assert (
        "items, as no number of runs is enough"
        in cli("power", path, "--baseline", "a", "--difference", 1).out
    )
    assert runspread.power(path, baseline="a", difference=1, claim="test-set")[1]["runs_needed"] < 10


def test_one_run_is_no_pilot():
    (plan,) = runspread.power([30.0], difference=1)
    assert (plan["runs_needed"], plan["detectable"], plan["expected_best"]) == (None, None, [30])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3)), min_size=1, max_size=6), st.booleans())
def test_expected_best_is_the_mean_over_all_sets_of_runs(runs, lower):
    table = pd.DataFrame(runs, columns=["score", "valid"]).rename_axis("run")
    pick = min if lower else max
    for dev, key in ((None, 0), ("valid", 1)):
        (plan,) = runspread.power(table, dev=dev, lower_is_better=lower)
        for n, value in enumerate(plan["expected_best"], 1):
            chosen = [pick(some, key=lambda run: run[key])[0] for some in itertools.permutations(runs, n)]
            assert value == approx(np.mean(chosen))


def test_ranking_gives_the_mean_square_estimates(long_table):
    table = long_table(a=[(1, 2, 4), (4, 6, 6), (7, 7, 10), (2, 5, 5)]).rename(
        columns={"run": "lr", "item": "beam"}
    )
    ranking = runspread.rank(table, factor=["beam", "lr"])
    assert [row["factor"] for row in ranking] == ["lr", "beam", "beam × lr"]
    among_these_levels = np.array([5.5 * 3 / 4, 1.722222 * 2 / 3, 0.694444 * 3 / 4 * 2 / 3])
    assert [row["variance"] for row in ranking] == approx(among_these_levels, rel=1e-4)
    assert ranking[0]["share"] == approx(among_these_levels[0] / among_these_levels.sum(), rel=1e-4)


def test_confounded_factors_are_named():
    table = pd.DataFrame(itertools.product("abcd", range(3)), columns=["toolkit", "seed"])
    table["library"] = table["toolkit"].str.upper()
    table["family"] = table["toolkit"] < "c"
    table["score"] = np.random.default_rng(0).normal(size=12)
    with pytest.warns(runspread.InputWarning, match="confounded"):
        ranking = runspread.rank(table, factor=["toolkit", "library", "family", "seed"])
    partners = {row["factor"]: set(row["confounded_with"]) for row in ranking}
    assert partners["family"] == {"toolkit", "library"}
    assert "family" in partners["toolkit + library"] and not partners["seed"]


def test_one_factor_at_a_time_is_not_confounded():
    settings = [("x", "p"), ("y", "p"), ("x", "q")]
    table = pd.DataFrame([(a, b, seed) for a, b in settings for seed in range(3)], columns=["a", "b", "seed"])
    table["score"] = 10 * (table["a"] == "y") + np.random.default_rng(0).normal(size=9)
    ranking = runspread.rank(table, factor=["a", "b", "seed"])
    assert ranking[0]["factor"] == "a" and not any(row["confounded_with"] for row in ranking)


def test_effects_that_add_up_exactly_are_their_own_variances():
    a, b = np.array([0.0, 1, 5]), np.array([0.0, 0.5, 0.7, 2])
    table = pd.DataFrame(itertools.product(range(3), range(4), "xy"), columns=["a", "b", "idle"])
    table["score"] = a[table["a"]] + b[table["b"]]
    variances = {row["factor"]: row["variance"] for row in runspread.rank(table, factor=["a", "b", "idle"])}
    assert variances == approx({"a": a.var(), "b": b.var(), "idle": 0, "(interactions)": 0}, rel=1e-3)


@pytest.mark.parametrize("factors", [["system", "seed"], ["seed"], ["size", "seed"]])
def test_seeds_that_cause_all_the_spread_get_all_the_blame(factors):
    scores = np.array([np.roll([1.0, 2, 4, 8], shift) for shift in range(4)])  # no label is lucky throughout
    table = pd.DataFrame(itertools.product("abcd", range(4)), columns=["system", "seed"])
    table = table.assign(score=scores.ravel()).rename(columns={"system": "size"} if "size" in factors else {})
    top = runspread.rank(table, factor=factors)[0]
    assert (top["factor"], top["share"]) == ("seed", approx(1))


def test_a_large_interaction_is_named():
    table = pd.DataFrame(itertools.product(range(3), repeat=4), columns=["a", "b", "c", "seed"])
    table["score"] = 9 * (table["a"] == table["c"]) + np.random.default_rng(0).normal(size=81)
    assert runspread.rank(table, factor=["a", "b", "c", "seed"])[0]["factor"] == "a × c"


def test_the_items_that_fixed_systems_need_equal_statsmodels(long_table):
    a, b = np.random.default_rng(0).normal(0, 5, (2, 1, 50))
    _, plan = runspread.power(long_table(a=a, b=b), baseline="a", fixed=True, difference=1)
    solve, sd = TTestPower().solve_power, (b - a).std(ddof=1)
    assert (plan["items_needed"], plan["runs_needed"]) == (
        math.ceil(solve(1 / sd, alpha=0.05, power=0.8)),
        None,
    )
    assert plan["detectable"] == approx(sd * solve(nobs=50, alpha=0.05, power=0.8), rel=1e-4)


@pytest.mark.parametrize(
    ("draw", "size", "pilot", "options", "key", "gain"),
    [
        ("in_documents", "documents", 200, {"document": "document"}, "documents_needed", 3),
        ("with_prompts", "prompts", 150, {"shared": "prompt"}, "levels_needed", 3.5),
        ("plain", "items", 3000, {}, "items_needed", 3),
    ],
)
def test_a_plan_that_is_followed_has_its_power(simulation, draw, size, pilot, options, key, gain):
    make, random = getattr(simulation["designs"], draw), np.random.default_rng(1)
    plans = [
        runspread.power(make(random, 0, **{size: pilot}), baseline="0", difference=gain, **options)[1][key]
        for _ in range(9)
    ]
    planned = {size: int(np.median([plan or np.inf for plan in plans]))}
    found = [simulation["rejects"](make(random, gain, **planned), **options) for _ in range(150)]
    assert np.mean(found) == approx(0.8, abs=0.14)
