"""Experiments that ask `compare --max-runs` after every run, and stop each system when it is decided."""

import warnings
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import designs
import numpy as np
import pandas as pd
import questions
from numpy.random import Generator
from scipy import optimize, stats

import runspread

Draw = Callable[[Generator, float, int], pd.DataFrame]  # from the gain of all but system 0, and the budget


def run_scores(random: Generator, gain: float, budget: int, sds: tuple[float, ...] = (1, 1)) -> pd.DataFrame:
    table = designs.crossed(system=len(sds), run=budget)
    return table.assign(score=random.normal(50 + gain * (table["system"] > 0), np.take(sds, table["system"])))


def sentence_scores(random: Generator, gain: float, budget: int) -> pd.DataFrame:
    return designs.plain(random, gain, (budget, budget))


def real_runs(random: Generator, gain: float, budget: int, scores: np.ndarray) -> pd.DataFrame:
    """Both sides draw from one system's runs, and no run is drawn twice."""
    table = designs.crossed(system=2, run=budget)
    return table.assign(score=random.choice(scores, len(table), replace=False) + gain * table["system"])


class Series(NamedTuple):
    draw: Draw
    budget: int
    margin: float
    gain: float  # in margins


_ERRING: dict[str, tuple[Draw, int, float]] = {
    "sentence scores": (sentence_scores, 11, 2.5),
    "sd 1 against 4": (partial(run_scores, sds=(1, 4)), 11, 4.4),
    "three systems": (partial(run_scores, sds=(1, 1, 1)), 11, 1.5),
}
SERIES = {
    f"{name}, {where}": Series(*own, gain)
    for name, own in _ERRING.items()
    for where, gain in (("equal", 0), ("at the margin", 1))
}
SAVING = {"equal": 0, "at the margin": 1, "at twice the margin": 2}
SERIES |= {f"run scores, {where}": Series(run_scores, 21, 1, gain) for where, gain in SAVING.items()}


def of_hans(path: Path) -> dict[str, Series]:
    """McCoy, Min and Linzen's (2020) 100 runs of BERT. The second score is far from normal."""
    runs = pd.read_csv(path).query("Run.str.match(r'Run \\d')")
    columns = {name: runs[name].to_numpy(float) for name in ("Overall accuracy", "Lexical (nonent)")}
    return {
        f"HANS, {name}, equal": Series(partial(real_runs, scores=scores), 11, 1.5 * scores.std(), 0)
        for name, scores in columns.items()
    }


def follow(table: pd.DataFrame, budget: int, margin: float) -> list[dict]:
    """The last answer for each system."""
    runs = np.full(table["system"].max() + 1, 3)
    system, run = table["system"].to_numpy(), table["run"].to_numpy()
    while True:
        results = runspread.compare(table[run < runs[system]], baseline="0", max_runs=budget, margin=margin)
        going = [int(r["system"]) for r in results if r["decision"] == "continue" and r["runs"] == runs[0]]
        if not going:
            return results
        runs[[0, *going]] += 1


def rates(named: tuple[str, Series], replicates: int) -> tuple[float, float, float]:
    """How often any system is called different, and equivalent; and the mean runs a side."""
    name, (draw, budget, margin, gain) = named
    random, found = np.random.default_rng(zlib.crc32(name.encode())), []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        for _ in range(replicates):
            results = follow(draw(random, gain * margin, budget), budget, margin)
            different = any(result["decision"] == "different" for result in results)
            equivalent = any(result["equivalent"] for result in results)
            found.append((different, equivalent, np.mean([result["runs"] for result in results])))
    different_rate, equivalent_rate, runs = np.mean(found, axis=0).tolist()
    return different_rate, equivalent_rate, runs


FIELDS = {
    "12 systems, one 2.5 sd ahead": (partial(questions.field, systems=12), 2.5),
    "12 systems, one 4 sd ahead": (partial(questions.field, systems=12), 4.0),
    "two tied leaders": (partial(questions.two_leaders, systems=3), 0.0),
}
_SEARCH_BUDGET = 10


def search(table: pd.DataFrame) -> tuple[bool, int]:
    """Whether a clear winner was named, and after how many trainings."""
    runs = np.full(table["system"].max() + 1, 3)
    while True:
        taken = table[table["seed"] < runs[table["system"]]]
        board = runspread.leaderboard(taken, max_runs=_SEARCH_BUDGET)
        going = [int(row["system"]) for row in board if row["decision"] == "continue"]
        if not going:
            return board[0]["clear_winner"], len(taken)
        runs[going] += 1


def _fixed_trainings(tables: list[pd.DataFrame], share: float) -> int | None:
    """Of the smallest design, chosen in advance, that names a winner as often on the same tables."""
    for runs in range(3, _SEARCH_BUDGET + 1):
        parts = [table[table["seed"] < runs] for table in tables]
        if np.mean(list(map(questions.names_a_winner, parts))) >= share:
            return len(parts[0])
    return None


def search_rates(name: str, replicates: int) -> tuple[str, float, float, int | None]:
    (draw, gain), random = FIELDS[name], np.random.default_rng(zlib.crc32(name.encode()))
    tables = [draw(random, gain, runs=_SEARCH_BUDGET) for _ in range(replicates)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        named, trainings = np.mean(list(map(search, tables)), axis=0).tolist()
        return name, 100 * named, trainings, _fixed_trainings(tables, named) if gain else None


def fixed_runs(power: float, margin: float) -> float:
    """A side, for a t test of that power at a difference of `margin` standard deviations."""

    def lack(n: float) -> float:
        return stats.nct.sf(stats.t.isf(0.025, 2 * n - 2), 2 * n - 2, margin * np.sqrt(n / 2)) - power

    return optimize.brentq(lack, 2, 100)
