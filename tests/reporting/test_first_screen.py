"""What the first screen and the ranking say, and that it is true."""

import json
import math
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower, TTestPower

from runspread.reporting.glossary import Glossary
from runspread.reporting.numbers import show_p

pytestmark = pytest.mark.xdist_group("reporting")

LUCK = np.array([-2, -1, 0, 1, 2]) / np.sqrt(2.5)  # with a standard deviation of 1


def runs(scores, **levels):
    return [
        {"system": system, "seed": seed, "bleu": score, **levels}
        for system, row in scores.items()
        for seed, score in enumerate(row)
    ]


def items(scores, **levels):
    return [
        {"system": system, "item": item, "score": score, **levels}
        for system, row in scores.items()
        for item, score in enumerate(row)
    ]


def test_the_next_step_is_more_seeds_where_few_would_do(write):
    page = write(runs({"a": 31 + LUCK, "b": 30 + LUCK, "c": 10 + LUCK}))
    needed = math.ceil(TTestIndPower().solve_power(1, alpha=0.05, power=0.8))
    assert f"Run more seeds: about {needed} runs of each system, in place of 5." in page.first_screen


def test_the_next_step_is_more_items_for_fixed_systems(write):
    base = np.random.default_rng(0).normal(50, 5, 20)
    gaps = 0.3 + np.tile(LUCK, 4) / np.tile(LUCK, 4).std(ddof=1)
    page = write(items({"a": base + gaps, "b": base}), fixed=True)
    needed = math.ceil(TTestPower().solve_power(0.3, alpha=0.05, power=0.8))
    assert f"Test on more sentences: about {needed} sentences, in place of 20." in page.first_screen


@pytest.mark.parametrize(
    ("scores", "options", "step"),
    [
        ({"a": 40 + LUCK, "b": 30 + LUCK}, {}, "Nothing. This question needs no more"),
        ({"a": 30.05 + LUCK, "b": 30 + LUCK}, {}, "Nothing, unless it is worth a far larger experiment."),
        ({"a": 30.05 + LUCK, "b": 30 + LUCK}, {"difference": 5}, "Nothing. This experiment is large enough"),
        ({"a": [40, 41, 42, None], "b": 30 + LUCK}, {}, "Finish the runs that have no score."),
    ],
)
def test_other_next_steps(write, scores, options, step):
    assert f"What next? {step}" in write(runs(scores), **options).first_screen


@pytest.mark.parametrize("options", [{}, {"over": "task"}])
def test_logs_lead_with_the_result_over_all_tasks_and_show_each(write, root, options):
    logs, scores = root / "resources/harness/logs", {}
    for file in logs.glob("*/results_*.json"):
        results = json.loads(file.read_text())["results"]
        scores[file.parent.name.partition("__")[2]] = {task: row["acc,none"] for task, row in results.items()}
    table = pd.DataFrame(scores).sort_index()
    means = table.mean().sort_values(ascending=False)
    page = write(logs, **options)
    first, second = means.index[:2]
    assert (
        f"“{first}” leads by {means[first] - means[second]:.3f} in acc, but “{second}”" in page.first_screen
    )
    assert "average over 3 tasks (“agreement”, “opposites” and “sums”)" in page.first_screen
    header, *rows = page.tables["beside"][0]
    assert [name.strip() for name in header[1:]] == list(table.index)
    assert {row[0]: list(map(float, row[1:])) for row in rows} == table.to_dict("list")
    assert "needs a second test set" not in page.text
    assert "We test on agreement (50 items), opposites (50 items) and sums (50 items)" in page.text


def test_the_test_over_tasks_is_welchs_on_each_runs_average(write):
    random = np.random.default_rng(1)
    a, b = random.normal([[33], [21]], 1, (2, 5)), random.normal([[30], [22]], 1, (2, 5))
    page = write([*runs({"a": a[0], "b": b[0]}, task="x"), *runs({"a": a[1], "b": b[1]}, task="y")])
    p = stats.ttest_ind(a.mean(axis=0), b.mean(axis=0), equal_var=False).pvalue
    assert f"(p = {p:.1e})" in page.first_screen.partition("What next?")[0]


@pytest.mark.parametrize(
    ("second", "why"),
    [
        ({"a": 0.4 + LUCK / 100, "b": 0.3 + LUCK / 100}, "their scores are on different scales"),
        ({"a": 9000 + LUCK, "b": 8000 + LUCK}, "their scores are on different scales"),
        ({"a": 40 + LUCK}, "some system lacks one of them"),
    ],
)
def test_unlike_tasks_get_no_average_and_the_answer_says_that_it_is_for_one(write, second, why):
    table = pd.DataFrame([*runs({"a": 40 + LUCK, "b": 30 + LUCK}, task="x"), *runs(second, task="y")])
    said = write(table.rename(columns={"bleu": "score"})).first_screen
    assert f"This is for “task=x” alone. There is no average over all 2, since {why}." in said


def test_training_scores_are_not_averaged_with_test_scores_and_do_not_lead(write):
    page = write(
        [
            *runs({"a": 60 + LUCK, "b": 40 + LUCK}, split="train"),
            *runs({"a": 30 + LUCK, "b": 35 + LUCK}, split="test"),
        ]
    )
    assert "average over" not in page.text and " selected>BLEU on split=test<" in page.html


def test_test_sets_with_the_same_sources_are_not_taken_as_independent(write):
    random = np.random.default_rng(0)
    rows = [
        row | {"source": f"sentence {row['item']}"}
        for name in ("x", "y")
        for row in items({"a": random.normal(50, 1, 20), "b": random.normal(50, 1, 20)}, test_set=name)
    ]
    assert "since they share their test items" in write(rows, fixed=True).first_screen


def test_the_ranges_of_ranks_and_the_groups_are_those_of_welchs_tests_with_holms_correction(write):
    means = {"a": 50, "b": 40, "c": 39, "d": 37.5, "e": 36.4, "f": 20, "g": 19.9}
    scores = {name: mean + LUCK for name, mean in means.items()}
    pairs = list(combinations(scores, 2))
    ps = [stats.ttest_ind(scores[x], scores[y], equal_var=False).pvalue for x, y in pairs]
    real = [pair for pair, differs in zip(pairs, multipletests(ps, method="holm")[0], strict=True) if differs]
    rows = {row[0]: row for row in write(runs(scores)).tables["ranks"][0][1:]}
    for name, row in rows.items():
        best, worst = 1 + sum(y == name for _, y in real), 7 - sum(x == name for x, _ in real)
        assert row[1] == (str(best) if best == worst else f"{best} to {worst}")
    for x, y in pairs:
        assert bool(set(rows[x][3].split()) & set(rows[y][3].split())) == ((x, y) not in real)


def test_a_runner_up_that_is_ruled_out_above_a_tied_system_gets_its_reason(write):
    random = np.random.default_rng(0)
    base, noise = random.normal(50, 5, 40), np.tile(LUCK, 8)
    page = write(
        items({"a": base, "close": base - 0.2 + noise / 10, "wild": base - 1 + 9 * noise}), fixed=True
    )
    assert "“close” is ruled out although above “wild”: it trails “a” steadily" in page.first_screen
    assert page.tables["ranks"][0][1] == ["a", "1 to 2", f"{base.mean():.2f}", "", "wild"]


def test_a_lead_that_was_luck_is_not_confirmed_by_another_and_a_tie_does_not_come_first(write):
    table = pd.DataFrame(runs({"a": 30.3 + LUCK, "b": 30 + LUCK}))
    said = write(table.assign(chrf=table["bleu"] + 20)).first_screen
    assert "No clear winner on chrF. “a” is ahead on chrF, which could be luck." in said
    tied = write(table.assign(chrf=[*(50 + LUCK), *(50 - LUCK)])).first_screen
    assert "“a” ties exactly for first place on chrF" in tied and "comes first" not in said + tied


def test_no_condition_is_both_gone_and_reversed(write):
    rows = [
        row
        for rate, gap in (("low", 10), ("mid", -0.1), ("high", -5))
        for row in runs({"a": 30 + gap + LUCK, "b": 30 + LUCK}, rate=rate)
    ]
    assert (
        "“a” scores better than “b” by 10.00 in 1 of 3 conditions. Where rate is “mid”, the gap shrinks to "
        "0.10. Where rate is “high”, it is reversed: “b” leads by 5.00."
    ) in write(rows, factor="rate").text


@given(st.sampled_from([0.05, 0.01, 0.03, 0.1]), st.floats(0.97, 1.03))
def test_a_p_is_shown_on_its_side_of_the_level(alpha, times):
    p = alpha * times
    assert (float(show_p(p, alpha)) < alpha) == (p < alpha)


def test_a_win_at_the_edge_does_not_show_a_p_of_0_050(write):
    gap = stats.t.isf(0.0498 / 2, 8) * math.sqrt(2 / 5)
    page = write(runs({"a": 30 + gap + LUCK, "b": 30 + LUCK}))
    assert "(p = 0.0498)" in page.first_screen and "p = 0.050" not in page.html


def test_the_papers_table_has_no_empty_column_and_the_methods_ask_for_a_missing_name(domains):
    header, *rows = domains.tables["comparisons"][0]
    assert all(any(row[column] for row in rows) for column in range(len(header)))
    assert "We test on [AUTHOR: name the test set] (120 sentences)." in domains.text


def test_a_warning_names_every_output_that_it_holds_for(write, tmp_path):
    (reference := tmp_path / "reference").write_text("".join(f"the cat {n} sat down\n" for n in range(9)))
    for n, name in enumerate("abcdefg"):
        (tmp_path / f"{name}.txt").write_text(reference.read_text().replace(f"the cat {n} sat down", ""))
    said = write(tmp_path / "{system}.txt", references=[reference], metric="bleu").first_screen
    assert set(re.findall(r"\b(\w)\.txt", said)) == set("abcdefg")


@given(st.text(st.sampled_from("<>&\"' “”luck run"), max_size=40))
def test_explaining_terms_changes_no_text(read_page, text):
    marked = Glossary([], {"<run": '"><script>'})(text)
    page = read_page(f"<p>{marked}</p><script>const results = 0</script>")
    assert page.text == " ".join(text.split()) and set(page.tags[:-1]) <= {"p", "button"}


def test_long_texts_fill_the_page_up_to_its_room_and_each_pair_has_its_first_items(write):
    random = np.random.default_rng(0)
    rows = items({name: random.normal(50, 1, 300) for name in "abc"})
    page = write([row | {"output": f"{n} " + "word " * 2000} for n, row in enumerate(rows)], fixed=True)
    leads = page.results["blocks"][0]["leads"].values()
    assert page.path.stat().st_size < 5_000_000 and all(3 <= len(shown) < total for total, shown in leads)
