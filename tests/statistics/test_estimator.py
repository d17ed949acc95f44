"""What must hold of the one estimator in every design."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

DESIGNS = {
    "runs": ({"seed": 5}, None, {}),
    "runs and items": ({"seed": 3, "item": 40}, None, {}),
    "paired": ({"seed": 4, "item": 40}, None, {"paired": True}),
    "a fixed baseline": ({"seed": 3, "item": 40}, "system != 'a' or seed == 0", {"fixed": "a"}),
    "documents": ({"seed": 3, "document": 8, "item": 6}, "item <= document + 1", {}),
    "prompts": ({"prompt": 4, "seed": 3, "item": 20}, None, {"shared": "prompt"}),
    "a missing cell": ({"prompt": 4, "seed": 3, "item": 20}, "prompt + seed > 0", {"shared": "prompt"}),
    "staggered seeds": ({"prompt": 4, "seed": 5, "item": 20}, "0 <= seed - prompt < 2", {"shared": "prompt"}),
    "two seeds": ({"data_seed": 3, "seed": 3, "item": 20}, None, {}),
    "folds": ({"repeat": 2, "fold": 5, "item": 12}, None, {}),
    "these tasks": ({"seed": 3, "task": 4, "item": 15}, "item < 8 + 2 * task", {"over": "task"}),
    "new tasks": ({"seed": 3, "task": 5, "item": 10}, None, {"over": "task", "claim": "new-tasks"}),
}
EVERY_DESIGN = pytest.mark.parametrize("name", DESIGNS)
SEEDS = st.integers(0, 10_000)


def drawn(name, seed, systems="ab"):
    sizes, kept, options = DESIGNS[name]
    random = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([list(systems), *map(range, sizes.values())], names=["system", *sizes])
    table = index.to_frame(index=False)
    effects = [[column] for column in sizes] + [["system", column] for column in sizes]
    score = sum(random.normal(0, 1, len(table))[table.groupby(own).ngroup()] for own in effects)
    table["score"] = 50 + score + (table["system"] == "b") + random.normal(0, 1, len(table))
    return (table.query(kept) if kept else table), options, random


def numbers(table, baseline="a", **options):
    (result,) = runspread.compare(table, baseline=baseline, **options)
    return [result["p"], result["difference"], *result["ci"]]


@EVERY_DESIGN
@settings(max_examples=5)
@given(SEEDS)
def test_the_order_and_the_labels_change_nothing(name, seed):
    table, options, random = drawn(name, seed)
    changed = table.sample(frac=1, random_state=seed)
    changed["system"] = changed["system"].replace({"b": "0"})
    for column in DESIGNS[name][0]:
        changed[column] = [f"x{label}" for label in random.permutation(100)[changed[column]]]
    if not options.get("paired"):  # a seed's label means nothing in another system
        for column in {"seed", "data_seed"} & set(table):
            changed[column] += changed["system"]
    assert numbers(changed, **options) == approx(numbers(table, **options))


@EVERY_DESIGN
@settings(max_examples=5)
@given(SEEDS)
def test_swapping_two_systems_flips_only_the_sign(name, seed):
    table, options, _ = drawn(name, seed)
    p, difference, low, high = numbers(table, **options)
    assert numbers(table, "b", **options) == approx([p, -difference, -high, -low])


@pytest.mark.parametrize("name", [name for name, (sizes, _, _) in DESIGNS.items() if "item" in sizes])
@settings(max_examples=5)
@given(SEEDS)
def test_one_lost_row_moves_p_only_a_little(name, seed):
    table, options, random = drawn(name, seed)
    whole, lacking = (numbers(own, **options)[0] for own in (table, table.drop(random.choice(table.index))))
    assert stats.norm.isf(lacking / 2) == approx(stats.norm.isf(whole / 2), abs=0.2)


@EVERY_DESIGN
def test_every_command_gives_a_pair_the_same_uncorrected_p(name, tmp_path):
    three, options, _ = drawn(name, 1, "abc")
    table = three.query("system != 'c'")
    p = numbers(table, **options)[0]
    assert runspread.compare(three, baseline="a", **options)[0]["p_unadjusted"] == approx(p)
    below, above = (runspread.leaderboard(table, alpha=alpha, **options) for alpha in (0.999 * p, 1.001 * p))
    assert (len(below[0]["beats"]), len(above[0]["beats"])) == (0, 1)
    runspread.report(table, output=tmp_path / "r.html", paper=tmp_path, **options)
    assert pd.read_csv(tmp_path / "comparisons.csv")["p"].item() == approx(p, rel=0.005)


def test_staggered_seeds_are_paired_by_prompt():
    table, options, random = drawn("staggered seeds", 0)
    harder = table.assign(score=table["score"] + random.normal(0, 30, 4)[table["prompt"]])
    assert numbers(harder, **options) == approx(numbers(table, **options))
    assert runspread.compare(table, baseline="a", **options)[0]["test"] == "shared-levels"


def test_prompts_that_differ_between_the_systems_are_not_called_paired(cli, tmp_path):
    table, _, _ = drawn("prompts", 0)
    table.assign(prompt=table["system"] + table["prompt"].astype(str)).to_csv(path := tmp_path / "t.csv")
    assert (
        "Test: t test over unpaired levels of prompt, runs and" in cli("compare", path, "--baseline", "a").out
    )


@given(SEEDS)
def test_a_wider_claim_never_gets_a_narrower_interval_from_one_sampled_side(seed):
    table, options, _ = drawn("a fixed baseline", seed)
    narrow, wide = (np.ptp(numbers(table, claim=claim, **options)[2:]) for claim in ("test-set", "new-items"))
    assert wide >= narrow - 1e-9


def test_one_run_each_gets_one_answer(tmp_path):
    table = drawn("runs and items", 0)[0].query("seed == 0").drop(columns="seed")
    table["score"] += 5 * (table["system"] == "b")
    page = runspread.report(table, output=tmp_path / "r.html").read_text()
    assert runspread.leaderboard(table)[0]["beats"] == ["a"]
    assert "is the clear winner" in page and "this ranks models, not methods" in page


@pytest.mark.parametrize("baseline", [None, "a"])
def test_a_papers_marks_come_from_one_family(baseline, tmp_path):
    """Of the three pairs with a, that with b is significant; of all six pairs, it is not."""
    spread = np.array([-2.0, -1, 0, 1, 2])
    scores = {"a": 50 + spread, "b": 46.7 + spread, "c": 49 + spread, "d": 48.5 + spread}
    p = stats.ttest_ind(scores["a"], scores["b"]).pvalue
    assert 3 * p < 0.05 < 6 * p
    table = pd.DataFrame({"seed": range(5), **scores})
    runspread.report(table, wide="system", baseline=baseline, output=tmp_path / "r.html", paper=tmp_path)
    (row,) = [line for line in (tmp_path / "results.tex").read_text().splitlines() if re.match(r"b\b", line)]
    assert ("*" in row, "underline" in row) == (baseline is not None, baseline is None)


def test_slices_are_one_family_whatever_their_column_is_called():
    table = drawn("new tasks", 0)[0]
    results = runspread.compare(table.rename(columns={"task": "test_set"}), baseline="a")
    by_slice = runspread.compare(table.rename(columns={"task": "slice"}), baseline="a", by="slice")
    assert [(r["p"], r["comparisons"]) for r in results] == [(r["p"], 5) for r in by_slice]
