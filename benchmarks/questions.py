"""Simulated experiments with many systems, factors or outcomes, or with an awkward test set.

Each generator takes a `gain`, as those of designs.py do. The functions after them ask one question of a
table through the public functions, and say whether something was found.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from designs import crossed, effect, grouped, scored
from numpy.random import Generator
from scipy import special, stats

import runspread

ALPHA = 0.05


def field(random: Generator, gain: float, systems: int = 8, runs: int = 3, spread: float = 0) -> pd.DataFrame:
    """System 1 is level with the others at no gain. Runs have sd 1, or a log-normal sd of this `spread`."""
    table, sds = crossed(system=systems, seed=runs), random.lognormal(0, spread, systems)
    return table.assign(score=random.normal(50 + gain * (table["system"] == 1), sds[table["system"]]))


def two_leaders(random: Generator, gain: float, **sizes: Any) -> pd.DataFrame:
    """Systems 0 and 1 are far ahead of the others."""
    table = field(random, gain, **sizes)
    return table.assign(score=table["score"] + 20 * (table["system"] < 2))


def grid(random: Generator, gain: float) -> pd.DataFrame:
    table = crossed(size=2, text=4, seed=3)
    return table.assign(score=random.normal(50 + gain * table["size"]))


def many_outcomes(random: Generator, gain: float) -> pd.DataFrame:
    """Four test sets, in a column that no option names, and three metrics that mostly agree."""
    effects = {"system seed": 0.55, "system seed dataset": 0.63, "system seed dataset metric": 0.55}
    table = scored(random, crossed(system=2, dataset=4, metric=3, seed=5), gain, dict(effects))
    return table.assign(
        dataset=np.array(list("abcd"))[table["dataset"]],
        metric=np.array(["f1", "acc", "em"])[table["metric"]],
    )


def _right_or_wrong(random: Generator, table: pd.DataFrame, accuracy: np.ndarray) -> pd.DataFrame:
    luck = 0.6**0.5 * effect(random, table, "item") + 0.4**0.5 * effect(random, table, "system item")
    return table.assign(score=np.where(luck < special.ndtri(accuracy), 1.0, 0.0))


def categories(random: Generator, gain: float) -> pd.DataFrame:
    """Ten categories of 150 to 5 items. `gain` is in the largest alone."""
    sizes = np.round(150 / np.arange(1, 11) ** 1.5).astype(int)
    table = grouped(crossed(system=2, item=sizes.sum()), "kind", sizes)
    table = _right_or_wrong(random, table, 0.7 + gain * table["system"] * (table["kind"] == 0))
    return table.assign(kind=np.array(list("abcdefghij"))[table["kind"]])


def small_task(random: Generator, gain: float, ahead: float) -> pd.DataFrame:
    """System 1 is `ahead` of an accuracy of 0.9 on tasks of 5, 500, 500 and 500 items."""
    table = grouped(crossed(system=2, item=1505), "task", np.array([5, 500, 500, 500]))
    return _right_or_wrong(random, table, 0.9 + ahead * table["system"])


def drawn_splits(random: Generator, gain: float) -> pd.DataFrame:
    """Each of ten seeds tests a nearest-mean classifier on another fifth of 300 items."""
    labels, rows = 2 * random.integers(2, size=300) - 1, []
    splits = [random.permutation(300) < 60 for _ in range(10)]
    for system in (0, 1):
        features = random.normal(size=(300, 10)) + labels[:, None] * (0.9 + gain * system) / 10**0.5
        for seed, held_out in enumerate(splits):
            direction = labels[~held_out] @ features[~held_out]
            right = np.sign(features[held_out] @ direction) == labels[held_out]
            columns = {"system": system, "seed": seed, "item": np.flatnonzero(held_out)}
            rows.append(pd.DataFrame(columns | {"score": right.astype(float)}))
    return pd.concat(rows, ignore_index=True)


def unsteady_folds(random: Generator, gain: float) -> pd.DataFrame:
    """Each of three folds' trainings has its own luck."""
    table = crossed(system=2, item=3000)
    table = table.assign(fold=table["item"] % 3)
    accuracy = 0.7 + gain * table["system"] + 0.03 * effect(random, table, "system fold")
    return _right_or_wrong(random, table, accuracy)


def failed_calls(random: Generator, gain: float) -> pd.DataFrame:
    """5% of system 1's calls give no score, all of them where its answer would have been wrong."""
    table = crossed(system=2, item=500)
    table = _right_or_wrong(random, table, 0.7 + gain * table["system"])
    fails = (table["system"] == 1) & (table["score"] == 0) & (random.random(len(table)) < 0.05 / 0.3)
    return table.assign(score=table["score"].mask(fails))


def disasters(random: Generator, gain: float, items: int = 200) -> pd.DataFrame:
    """Error rates with a mean of 1. System 1 has lower ones, but for the 2% of items where it fails badly."""
    table = crossed(system=2, item=items)
    usual = np.exp(0.5 * effect(random, table, "item") + 0.3 * effect(random, table, "system item") - 0.17)
    disaster = np.where(random.random(len(table)) < 0.02, random.exponential(10, len(table)), 0)
    return table.assign(score=np.where(table["system"] == 1, (0.8 * usual + disaster) * (1 + gain), usual))


def dealt_runs(random: Generator, gain: float, runs: pd.DataFrame, sizes: Sequence[int]) -> pd.DataFrame:
    """One real model's runs on many tasks go to made-up systems at random. `sizes` is systems and runs."""
    model = runs[runs["system"] == random.choice(runs["system"].unique())]
    order = random.permutation(model["run"].unique())[: sizes[0] * sizes[1]]
    place = model["run"].map(dict(zip(order, range(len(order)), strict=True))).dropna().astype(int)
    table = model.loc[place.index].assign(system=place // sizes[1], run=place % sizes[1])
    return table.assign(score=table["score"] + gain * (table["system"] == 1))


def names_a_winner(table: pd.DataFrame, **options: Any) -> bool:
    return any(row["clear_winner"] for row in runspread.leaderboard(table, **options))


def misses_the_leader(table: pd.DataFrame) -> bool:
    low, high = runspread.leaderboard(table)[0]["ci"]
    return not low <= 50 <= high


def finds_an_effect(table: pd.DataFrame) -> bool:
    factors = runspread.rank(table, factor=["size", "text", "seed"])
    return any(found["p"] < ALPHA for factor in factors for found in factor["effects"])


def finds_on_the_first_metric(table: pd.DataFrame) -> bool:
    return any(row["p"] < ALPHA for row in runspread.compare(table, baseline="0") if row["metric"] == "f1")


def finds_a_category(table: pd.DataFrame) -> bool:
    (result,) = runspread.compare(table, baseline="0", fixed=True, depends_on="kind")
    return result["depends_on"][0]["p"] < ALPHA


def misses_the_gain(table: pd.DataFrame, truth: float) -> bool:
    low, high = runspread.compare(table, baseline="0", fixed=True, over="task")[0]["ci"]
    return not low <= truth <= high


def safe_plan_is_weak(table: pd.DataFrame) -> bool:
    """Whether the safe number of runs has under 60% power for a difference of one sd."""
    runs = runspread.power(table, baseline="0", difference=1)[1]["runs_to_be_safe"]
    df = 2 * runs - 2
    return bool(stats.nct.sf(stats.t.isf(ALPHA / 2, df), df, np.sqrt(runs / 2)) < 0.6)
