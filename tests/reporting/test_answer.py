import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower

import runspread
from runspread.analysis.core import analyse
from runspread.design.request import Request
from runspread.design.resolver import resolve
from runspread.design.selection import load
from runspread.reporting.drawing.chart import Chart, Mark, Row

pytestmark = pytest.mark.xdist_group("reporting")


def leaders_ps(rows):
    table = [{"system": f"s{n}", "run": run, "score": x} for (n, run), x in np.ndenumerate(np.array(rows))]
    (block,) = analyse(resolve(load(table, Request()), Request()), all_pairs=True).blocks
    return {pair.baseline: pair.p for pair in block.rivals_of(block.standings[0].system)}


def answer(write, rows, metric="bleu"):
    table = [
        {"system": f"s{n}", "seed": seed, "metric": metric, "score": score}
        for n, row in enumerate(rows)
        for seed, score in enumerate(row)
    ]
    return write(table).first_screen


def test_the_leaders_p_is_welchs_corrected_over_all_pairs():
    rows = [[1, 2, 3], [9, 10, 12], [4, 6, 5]]
    ps = [stats.ttest_ind(rows[1], rows[n], equal_var=False).pvalue for n in (2, 0)]
    corrected = multipletests([*ps, 1], method="holm")[1]
    assert leaders_ps(rows) == pytest.approx({"s2": corrected[0], "s0": corrected[1]})


@pytest.mark.filterwarnings("ignore:Runs? .* fell far below")
def test_the_best_of_equal_systems_is_seldom_said_to_beat_any():
    random = np.random.default_rng(0)
    smallest = [min(leaders_ps(random.normal(50, 1, (8, 5))).values()) for _ in range(200)]
    assert np.mean(np.less(smallest, 0.05)) <= 0.06


@pytest.mark.parametrize(
    ("rows", "metric", "said"),
    [
        (
            [[30, 31, 30.5], [20, 21, 20.4]],
            "ter",
            "“s1” is the clear winner, ahead of “s0” by 10.03 TER points. “s1” scores 20.47 and “s0” 30.50, "
            "as means of 3 runs. Lower is better. Is first place more than luck? Yes.",
        ),
        (
            [[10, 11, 10.4], [30, 31, 30.5], [30.2, 31.1, 29]],
            "bleu",
            "“s1” leads by 0.40 BLEU points, but “s2” could be the best.",
        ),
        ([[10, 11, 10.4], [30, 31, 30.5], [30.2, 31.1, 30]], "bleu", "“s0” is ruled out as the best."),
        (
            [[10], [30]],
            "bleu",
            "No verdict. It is untested against “s0”: one run of s1 and of s0 cannot tell",
        ),
        ([[10], [30]], "bleu", "What next? Run more seeds: at least 3 of each"),
        ([[1, 2, 1.5], [30, 31, 30.5], [9]], "bleu", "It is ahead of “s0” by more than luck."),
        ([[1, 2, 1.5], [8, 9, 8.4]], "compression-ratio", "“s1” is clearly the highest"),
        ([[1, 2, 1.5], [8, 9, 8.4]], "cost", "so no system is called best"),
        ([[0.5, 0.51, 0.52], [0.8, 0.81, 0.82]], "accuracy", "ahead of “s0” by 0.30 in accuracy."),
        ([[1, 2, 4], [1, 2, 4]], "bleu", "“s0” and “s1” tie exactly"),
        ([[1, 2, 4], [1, 2, 4]], "bleu", "There is no lead. “s0” ties with “s1”, score for score."),
    ],
)
def test_the_answer_claims_what_the_runs_show(write, rows, metric, said):
    assert said in answer(write, rows, metric)


@pytest.mark.filterwarnings("ignore:Rows with the same")
def test_where_lower_is_better_the_lower_system_has_the_lead_in_every_condition(tmp_path):
    rows = [
        {"system": system, "domain": domain, "seed": seed, "ter": level + seed / 10}
        for system, level in (("worse", 40), ("better", 30))
        for domain in ("news", "speech")
        for seed in range(3)
    ]
    page = runspread.report(rows, factor="domain", output=tmp_path / "report.html").read_text()
    assert "“better” scores better (lower) than “worse” by 10.00 in all 2 conditions" in page


def test_twelve_systems_are_ranked_by_the_leaderboards_tests_on_every_test_set(twelve, twelve_scores):
    boards = runspread.leaderboard(twelve_scores)
    names = twelve.results["systems"]
    for block, test_set in zip(
        twelve.results["blocks"][1:], ("news", "speech", "social", "talks"), strict=True
    ):
        wins = set()
        for pair, (_, _, _, _, winner, *_) in block["duels"].items():
            loser = [int(n) for n in pair.split() if int(n) != winner]
            wins |= {(names[winner], names[loser[0]])} if winner is not None else set()
        assert wins == {
            (r["system"], other) for r in boards if r["test_set"] == test_set for other in r["beats"]
        }
        assert len(wins) > 60


def test_a_test_set_is_a_condition_and_every_system_has_its_best_of_n(twelve):
    assert "No two systems share" not in twelve.text
    assert re.search(
        r"“s1[12]” scores better \(lower\) than “s03” by [\d.]+ to [\d.]+ on 3 of 4 test sets. On "
        "“talks”, it is "
        "reversed",
        twelve.text,
    )
    best_of = (twelve.paper / "figures/best-ter-news.svg").read_text()
    assert [n for n in range(1, 13) if f">s{n:02}<" not in best_of] == []


def test_a_comparison_that_only_its_correction_leaves_open_needs_more_runs_than_it_has(write):
    luck = np.array([-2, -1, 0, 1, 2]) / np.sqrt(2.5)
    rows = [luck + 30, luck + 27.9, *(luck + 30 - 2.1 + n / 100 for n in range(1, 11)), luck + 29.9]
    table = [{"system": f"s{n}", "seed": seed, "bleu": x} for (n, seed), x in np.ndenumerate(np.array(rows))]
    (plan,) = (row for row in write(table).tables["plans"][0] if row[:2] == ["s0", "s1"])
    assert TTestIndPower().solve_power(2.1, alpha=0.05, power=0.8) < 5
    expected = math.ceil(TTestIndPower().solve_power(2.1, alpha=0.05 / 78, power=0.8))
    assert (plan[2], plan[3], plan[6]) == ("open", "5", str(expected))
    assert "plan with --alpha 0.0042" in runspread.power(table, baseline="s0")[1]["advice"]


@pytest.mark.parametrize(
    ("systems", "short"),
    [
        (
            [{"text": "raw", "beam": b} for b in (1, 5)] + [{"text": "tok", "beam": 5}],
            ["raw+beam=1", "raw+beam=5", "tok+beam=5"],
        ),
        ([{"model": "org/big"}, {"model": "/scratch/runs/small"}], ["big", "small"]),
        ([{"model": "one/same"}, {"model": "two/same"}], ["one/same", "two/same"]),
        ([{"model": f"multilingual-transformer-{size}"} for size in ("big", "base")], ["…big", "…base"]),
        ([{"a": "left", "b": "right"}, {"a": "right", "b": "left"}], ["a=left+b=right", "a=right+b=left"]),
    ],
)
def test_short_names_keep_systems_apart(write, systems, short):
    rows = [
        levels | {"seed": seed, "bleu": n + seed} for n, levels in enumerate(systems) for seed in range(3)
    ]
    assert write(rows, system=list(systems[0])).results["systems"] == short


def test_only_a_warning_that_could_change_the_answer_is_on_the_first_screen(write, tmp_path):
    (file := tmp_path / "wide.csv").write_text("system,seed1,seed2,seed3\na,1,2,3\nb,5,,8\na,1,2,3\n")
    page = write(file)
    assert "scores are missing" in page.first_screen and str(tmp_path) not in page.html
    assert "count once" in page.text and "count once" not in page.first_screen


def test_the_items_behind_a_gap_are_those_of_the_largest_differences(write):
    random = np.random.default_rng(2)
    table = pd.DataFrame(
        [(s, r, f"q{i}", f"text {i}", random.random()) for s in "ab" for r in range(3) for i in range(40)],
        columns=["system", "seed", "item", "source", "ter"],
    )
    means = table.pivot_table("ter", "item", "system")
    results = write(table).results
    (block,) = results["blocks"]
    for pair, gain in (("0 1", means["b"] - means["a"]), ("1 0", means["a"] - means["b"])):
        total, items = block["leads"][pair]
        shown = [block["items"][str(item)] for item in items]
        assert total == (gain > 0).sum()
        assert [name for name, *_ in shown] == [f"item {name}" for name in gain.nlargest(total).index]
        assert results["texts"][shown[0][1]] == f"text {gain.idxmax()[1:]}"
        assert float(block["answers"][f"0 {items[0]}"][0]) == pytest.approx(
            means["a"][gain.idxmax()], abs=1e-3
        )


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6))
def test_any_scale_has_ticks_that_say_where_they_stand(low, span):
    chart = Chart([Row("a", [Mark(low, "run"), Mark(low + span, "run")])], "", "")
    labels = [float(label.replace("−", "-").replace(",", "")) for _, label in chart.ticks]
    assert 1 <= len(labels) <= 6 and len(set(labels)) == len(labels)
    assert labels == pytest.approx([value for value, _ in chart.ticks], rel=1e-9, abs=1e-12)
    assert 0 < chart.at(low) <= chart.at(low + span) < 1


def test_a_long_name_in_a_chart_breaks_between_its_levels(write):
    rows = [
        {"model": model, "text": text, "seed": seed, "score": len(model + text) + seed}
        for model in ("transformer-large", "transformer-small")
        for text in ("detokenised-truecased", "original")
        for seed in (1, 2, 3)
    ]
    page = write(rows, with_paper=True, system=["model", "text"])
    assert ">transformer-large<wbr>+detokenised-truecased<" in page.html
    figures = "".join(path.read_text(encoding="utf-8") for path in page.paper.rglob("*.svg"))
    for line in ("transformer-large", "+detokenised-truecased", "transformer-small+original"):
        assert f">{line}</text>" in figures
