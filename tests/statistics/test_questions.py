"""Is there a clear winner, what does each factor do, and which awkward test sets are allowed for?"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import runspread
from runspread.stats.correction import holm


@pytest.fixture(scope="module")
def draw(simulation):
    def drawn(name, gain=0.0, seed=0, **sizes):
        return getattr(simulation["questions"], name)(np.random.default_rng(seed), gain, **sizes)

    return drawn


@pytest.mark.parametrize("seed", range(8))
def test_a_clear_winner_beats_each_rival_without_correction(draw, seed):
    table = draw("field", 4, seed)
    first, *others = runspread.leaderboard(table)
    runs = {str(name): own for name, own in table.groupby("system")["score"]}
    ps = [
        stats.ttest_ind(runs[first["system"]], runs[row["system"]], equal_var=False).pvalue for row in others
    ]
    assert first["clear_winner"] == (max(ps) < 0.05) and not any(row["clear_winner"] for row in others)
    assert (len(first["beats"]) == 7) == first["clear_winner"]
    assert any(row["could_be_best"] for row in others) != first["clear_winner"]


def test_an_effect_is_the_contrast_of_the_cells_with_satterthwaites_df(draw):
    table = draw("grid", 1)
    cells = table.groupby(["size", "text"])["score"]
    parts = cells.var() / 3 / 16
    difference = cells.mean()[1].mean() - cells.mean()[0].mean()
    p = 2 * stats.t.sf(abs(difference) / parts.sum() ** 0.5, parts.sum() ** 2 / (parts**2 / 2).sum())
    factors = {
        row["factor"]: row["effects"] for row in runspread.rank(table, factor=["size", "text", "seed"])
    }
    (effect,) = factors["size"]
    assert (effect["difference"], effect["p_unadjusted"]) == approx((difference, p))
    assert (effect["level"], effect["baseline"], len(factors["text"]), factors["seed"]) == ("1", "0", 3, [])


def test_an_effect_that_reverses_says_where(draw):
    table = draw("grid")
    table["score"] += 8 * table["size"] * np.where(table["text"] == 3, -1, 1)
    factors = {
        row["factor"]: row["effects"] for row in runspread.rank(table, factor=["size", "text", "seed"])
    }
    (effect,) = factors["size"]
    assert effect["depends_on"] == "text"
    assert [np.sign(level["ci"]).tolist() for level in effect["where"]] == [[1, 1]] * 3 + [[-1, -1]]


def test_weights_share_the_error_rate_out():
    assert holm([0.02, 0.004, 0.5, 0.6], [1, 1 / 3, 1 / 3, 1 / 3]) == approx([0.1 / 3, 0.024, 1, 1])


def test_test_sets_are_one_family_whatever_their_column_is_called(draw):
    table = draw("many_outcomes", 1).query("metric == 'f1'")
    for column in ("dataset", "test_set", "language"):
        results = runspread.compare(table.rename(columns={"dataset": column}), baseline="0")
        assert [row["p"] for row in results] == approx(holm([row["p_unadjusted"] for row in results]))
        assert len(results) == 4


def test_failed_calls_count_against_the_leader(draw):
    table = draw("failed_calls", 0.1)
    wide = table.pivot(index="item", columns="system", values="score")
    with pytest.warns(runspread.InputWarning, match="missing"):
        (result,) = runspread.compare(table, baseline="0", fixed=True)
    assert result["p"] == approx(stats.ttest_rel(wide[1].fillna(0), wide[0]).pvalue)


@pytest.mark.parametrize(
    "name",
    [
        "winner, two tied leaders",
        "the seed draws the split",
        "rare disasters",
        "a task of 5 items, gain 0.08",
        "2 of 10 raters for each output",
        "a judge of right or wrong",
    ],
)
def test_few_false_alarms(simulation, name):
    assert 60 * simulation["design_rates"](name, 60)[0] <= stats.binom(60, 0.05).ppf(0.995)


def test_a_small_pilot_gets_a_safe_plan_beside_the_likely_one():
    table = pd.DataFrame({"system": [0, 0, 0, 1, 1, 1], "seed": [1, 2, 3] * 2, "score": [1, 2, 3, 2, 3, 4]})
    plan = runspread.power(table, baseline="0", difference=1)[1]
    assert plan["runs_needed"] == 17  # Cohen (1988), table 2.4.1
    assert plan["runs_to_be_safe"] > 2 * 17 and "to be safe" in plan["advice"]
