"""Simulated experiments in which people or models do the scoring. `gain` is as in designs.py."""

import numpy as np
import pandas as pd
from designs import Effects, crossed, effect, scored
from numpy.random import Generator
from scipy import special

import runspread

_RATED: Effects = {
    "item": 0.6,
    "system item": 0.4,
    "rater": 0.5,
    "system rater": 0.15,
    "rater item": 0.3,
    "system rater item": 0.5,
}


def ratings(
    random: Generator,
    gain: float,
    raters: int = 5,
    items: int = 100,
    runs: int = 1,
    each: int | None = None,
    of: str = "item",
) -> pd.DataFrame:
    """From 1 to 5. Raters differ in strictness, and in their taste for a system. With `each`, so many rate
    each level of the columns in `of`. With `of` "system" alone, each system has raters of its own."""
    table = crossed(system=2, run=runs, item=items, rater=raters)
    if of == "system":
        table["rater"] += raters * table["system"]
    seeds: Effects = {"system run": 0.1, "system run item": 0.3, "system run rater item": 0.3}
    table = scored(random, table, gain, _RATED | (seeds if runs > 1 else {}))
    table["score"] = (table["score"] - 47).round().clip(1, 5)
    if each:
        draws = effect(random, table, f"{of} rater").reshape(-1, raters)
        table = table[(draws.argsort(axis=1).argsort(axis=1) < each).ravel()]
    return table if runs > 1 else table.drop(columns="run")


def judged(
    random: Generator,
    gain: float,
    labels: int = 50,
    items: int = 1000,
    runs: int = 1,
    documents: int = 0,
    right_or_wrong: bool = False,
) -> pd.DataFrame:
    """The judge's differences correlate with people's by 0.7, and favour system 1 by a tenth of their sd.
    Where answers are right or wrong, it instead passes 8% of system 1's wrong ones."""
    table = crossed(system=2, run=runs, item=items)
    effects: Effects = {"item": 1, "system item": 0.5**0.5}
    if documents:
        table["document"] = table["item"] % documents
        effects["system document"] = 0.2
    if runs > 1:
        effects |= {"system run": 0.1, "system run item": 0.3}
    human = scored(random, table, gain, effects)["score"]
    judge = human + 0.1 * table["system"] + 0.72 * effect(random, table, "system run item")
    if right_or_wrong:
        human = (human > 49.5).astype(float)
        judge = np.where((table["system"] == 1) & (random.random(len(table)) < 0.08), 1.0, human)
    is_labelled = (random.permutation(items) < labels)[table["item"]]
    table = table.assign(score=judge, human=human.where(is_labelled))
    return table if runs > 1 else table.drop(columns="run")


def votes(
    random: Generator, gain: float, prompts: int = 100, each: int = 15, voters: int = 0, systems: int = 6
) -> pd.DataFrame:
    """Each prompt suits some systems, and each voter likes some. Systems 0 and 1 are in the middle."""
    strengths = np.concatenate([[0, gain], np.linspace(-1, 1, systems - 2)])
    prompt = np.repeat(np.arange(prompts), each)
    first = random.integers(systems, size=len(prompt))
    second = (first + random.integers(1, systems, size=len(prompt))) % systems
    quality = strengths + random.normal(size=(prompts, systems))
    lead = quality[prompt, first] - quality[prompt, second] + random.logistic(size=len(prompt))
    table = pd.DataFrame({"model_a": first, "model_b": second, "prompt": prompt})
    if voters:
        table["voter"] = voter = random.integers(voters, size=len(prompt))
        taste = random.normal(0, 0.5, (voters, systems))
        lead += taste[voter, first] - taste[voter, second]
    return table.assign(winner=np.select([lead > 0.5, lead < -0.5], ["model_a", "model_b"], "tie"))


def answers(random: Generator, gain: float) -> pd.DataFrame:
    """Eight right or wrong answers to each of 100 items."""
    table = scored(random, crossed(system=2, item=100, sample=8), gain, {"item": 1.5, "system item": 0.7})
    return table.assign(score=(random.random(len(table)) < special.expit(table["score"] - 50)).astype(int))


def first_two_differ(table: pd.DataFrame) -> bool:
    results = runspread.compare(table, baseline="0", correction="none")
    return next(result["p"] for result in results if result["system"] == "1") < 0.05
