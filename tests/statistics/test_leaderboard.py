import itertools

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")


@pytest.mark.parametrize("lower", [False, True])
def test_ranks_follow_from_holms_correction_over_all_pairs(long_table, lower):
    random = np.random.default_rng(3)
    scores = {
        name: random.normal(mean, 1, (1, 40)) for name, mean in zip("abcde", (0, 0.4, 0.7, 1, 3), strict=True)
    }
    with pytest.warns(runspread.InputWarning, match="taken as fixed"):
        board = runspread.leaderboard(long_table(**scores), lower_is_better=lower)
    order = sorted(scores, key=lambda name: scores[name].mean(), reverse=not lower)
    pairs = list(itertools.combinations(order, 2))
    apart = multipletests(
        [stats.ttest_rel(scores[a][0], scores[b][0]).pvalue for a, b in pairs], method="holm"
    )[0]
    wins = list(itertools.compress(pairs, apart))
    assert [row["system"] for row in board] == order and 0 < len(wins) < len(pairs)
    for row in board:
        name = row["system"]
        assert row["beats"] == [b for a, b in wins if a == name]
        assert row["rank"] == [1 + sum(b == name for _, b in wins), 5 - len(row["beats"])]
        assert row["like_best"] == ((order[0], name) not in wins)
        test = stats.ttest_1samp(scores[name][0], 0)
        ends = list(test.confidence_interval())
        if name == order[0]:  # the end that flatters a system picked from five
            ends[lower] = test.confidence_interval(1 - 0.05 / 5)[lower]
        assert row["ci"] == approx(ends)


@pytest.mark.parametrize("top", [1, 100])
@pytest.mark.parametrize("reruns", [1, 3])
@pytest.mark.parametrize("right", [0, 1, 120, 199, 200])
def test_one_systems_accuracy_gets_wilsons_interval(long_table, right, reruns, top):
    answers = top * (np.arange(200) < right)
    (row,) = runspread.leaderboard(long_table(a=[answers] * reruns).drop(columns="system"), fixed=True)
    scale = top if right else 1
    assert np.divide(row["ci"], scale) == approx(proportion_confint(right, 200, method="wilson"), abs=0.002)
    assert (row["rank"], row["beats"], row["items"]) == ([1, 1], [], 200)


def test_a_single_run_among_several_is_not_ranked_unless_it_is_fixed(long_table, cli, tmp_path):
    random = np.random.default_rng(0)
    table = long_table(a=random.normal(0, 1, (4, 50)), b=random.normal(3, 1, (1, 50)))
    table.to_csv(path := tmp_path / "t.csv")
    printed = cli("leaderboard", path)
    assert "cannot be tested against a" in printed.out and "--fixed" in printed.err
    assert [row["rank"] for row in runspread.leaderboard(table, fixed="b")] == [[1, 1], [2, 2]]


def test_a_study_is_ranked_within_each_test_set(study):
    board = runspread.leaderboard(study, system="size")
    assert [(row["system"], row["rank"], row["runs"]) for row in board] == [
        ("big", [1, 1], 4),
        ("small", [2, 2], 4),
    ]
    assert "cleanup=raw" in board[0]["scope"]
