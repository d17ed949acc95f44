"""Simulated experiments. In each, `gain` is how much better system 1 truly is than system 0.

A score is a sum of independent normal effects, each with one value for each combination of some columns.
"""

from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np
import pandas as pd
from numpy.random import Generator

from runspread.pipeline.adapters.settings import Split
from runspread.pipeline.study.splits import Parts, split
from runspread.store.tuning import chosen

Effects = dict[str, float | np.ndarray]  # columns, joined by spaces, and the sd of their effect
USUAL: Effects = {"item": 15, "system item": 4, "system run": 0.7, "system run item": 8}


def crossed(**sizes: int) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(sizes, np.indices(tuple(sizes.values())).reshape(len(sizes), -1), strict=True))
    )


def effect(random: Generator, table: pd.DataFrame, columns: str) -> np.ndarray:
    codes = [table[name].to_numpy() for name in columns.split()]
    return random.normal(size=[own.max() + 1 for own in codes])[tuple(codes)]


def scored(random: Generator, table: pd.DataFrame, gain: float, effects: Effects) -> pd.DataFrame:
    luck = sum(sd * effect(random, table, columns) for columns, sd in effects.items())
    return table.assign(score=50 + gain * table["system"] + luck)


def grouped(table: pd.DataFrame, name: str, sizes: np.ndarray) -> pd.DataFrame:
    return table.assign(**{name: np.repeat(np.arange(len(sizes)), sizes)[table["item"]]})


def plain(
    random: Generator,
    gain: float,
    runs: Sequence[int] = (5, 5),
    run_sds: Sequence[float] = (0.7, 0.7),
    items: int = 200,
    missing: float = 0.0,
) -> pd.DataFrame:
    table = crossed(system=len(runs), run=max(runs), item=items)
    table = table[table["run"] < np.take(runs, table["system"])]
    table = scored(random, table, gain, USUAL | {"system run": np.take(run_sds, table["system"])})
    return table[random.random(len(table)) >= missing] if missing else table


def right_or_wrong(
    random: Generator, gain: float, items: int = 50, runs: int = 5, run_sd: float = 0.1, noise_sd: float = 0.5
) -> pd.DataFrame:
    """About 80% are right. `gain` is on the probit scale."""
    effects: Effects = {"item": 1, "system item": 0.4, "system run": run_sd, "system run item": noise_sd}
    table = scored(random, crossed(system=2, run=runs, item=items), gain, effects)
    return table.assign(score=(table["score"] > 49).astype(float))


def _lengths(random: Generator, documents: int, spread: float) -> np.ndarray:
    return np.ceil(12 * np.exp(spread * random.normal(size=documents))).astype(int)


def in_documents(
    random: Generator, gain: float, documents: int = 20, spread: float = 0.8, runs: int = 5
) -> pd.DataFrame:
    sizes = _lengths(random, documents, spread)
    table = grouped(crossed(system=2, run=runs, item=sizes.sum()), "document", sizes)
    return scored(random, table, gain, USUAL | {"system document": 3, "system run": 0.7 * (runs > 1)})


def _predict(features: np.ndarray, labels: np.ndarray, held_out: np.ndarray, neighbour: bool) -> np.ndarray:
    """The label of the nearest training item, or of the nearest class mean."""
    known, classes = features[~held_out], labels[~held_out]
    if not neighbour:
        known, classes = np.array([known[classes == c].mean(axis=0) for c in (-1, 1)]), np.array([-1, 1])
    return classes[np.argmax(features[held_out] @ known.T - np.square(known).sum(axis=1) / 2, axis=1)]


def in_folds(
    random: Generator,
    gain: float,
    repeats: int = 1,
    neighbour: bool = False,
    folds: int = 10,
    documents: str | None = None,
) -> pd.DataFrame:
    """Real classifiers on 200 items, with ten features for each system. `gain` moves the classes apart.

    With `documents`, a system's features tell the classes apart better in some of 20 documents than in
    others. Those lie "within" the folds, or "across" them.
    """
    table = crossed(system=2, repeat=repeats, item=200)
    labels, document = 2 * random.integers(2, size=200) - 1, np.arange(200) // 10
    unit = document if documents == "within" else np.arange(200)
    splits = np.array([random.permutation(unit.max() + 1)[unit] % folds for _ in range(repeats)])
    right = np.zeros((2, repeats, 200))
    for system in (0, 1):
        distance = 0.7 + gain * system + (random.normal(0, 0.7, 20)[document] if documents else 0)
        features = random.normal(size=(200, 10)) + (labels * distance)[:, None] / 10**0.5
        for repeat, fold in np.ndindex(repeats, folds):
            held_out = splits[repeat] == fold
            right[system, repeat, held_out] = (
                _predict(features, labels, held_out, neighbour) == labels[held_out]
            )
    table = table.assign(fold=splits[table["repeat"], table["item"]], score=right.ravel())
    return table.assign(document=document[table["item"]]) if documents else table


@cache
def _tuning_splits() -> dict[tuple[int, int], Parts]:
    return {
        (repeat, fold): split(
            Split(folds=5, fold=fold, repeat=repeat, dev=0.2), list(map(str, range(200))), []
        )
        for repeat in (1, 2, 3)
        for fold in range(1, 6)
    }


def tuned_in_folds(random: Generator, gain: float) -> pd.DataFrame:
    """Nearest neighbours, with their number tuned. A study's own code makes the splits and the choices."""
    labels, trials = 2 * random.integers(2, size=200) - 1, []
    for system in (0, 1):
        features = random.normal(size=(200, 10)) + (labels * (0.7 + gain * system))[:, None] / 10**0.5
        distances = np.square(features[:, None] - features).sum(axis=2)
        for (repeat, fold), (train, dev, test) in _tuning_splits().items():
            votes = labels[train][distances[:, train].argsort(axis=1)].cumsum(axis=1)
            for k in (1, 5, 25):
                right = np.sign(votes[:, k - 1]) == labels
                trials.append(((system, repeat, fold, k), right[dev].mean(), test, right[test]))
    kinds = [("methodological", "train"), ("arbitrary", "split"), ("arbitrary", "split"), ("tuned", "train")]
    factors = [{"kind": kind, "stage": stage} for kind, stage in kinds]
    taken = compress(trials, chosen(factors, [trial[:2] for trial in trials], higher_is_better=True))
    rows = [
        (*levels[:3], *own) for levels, _, test, right in taken for own in zip(test, 1.0 * right, strict=True)
    ]
    return pd.DataFrame(rows, columns=["system", "repeat", "fold", "item", "score"])


def collapsing(
    random: Generator, gain: float, rates: Sequence[float] = (0.2, 0.2), of_mean: bool = False
) -> pd.DataFrame:
    """A run loses 25 points at its system's rate. `gain` is about the other runs, or the mean of all."""
    table, chance = plain(random, gain), np.array(rates)[:, None]
    lost = 25 * ((random.random((2, 5)) < chance) - chance * of_mean)
    return table.assign(score=table["score"] - lost[table["system"], table["run"]])


def with_prompts(
    random: Generator,
    gain: float,
    prompts: int = 4,
    seeds: int = 3,
    prompt_sd: float = 1.0,
    run_sd: float = 0.7,
) -> pd.DataFrame:
    effects: Effects = USUAL | {"prompt": 3, "system prompt": prompt_sd, "system prompt item": 3}
    effects |= {"system run": run_sd, "system run item": 4, "system prompt run item": 6}
    return scored(random, crossed(system=2, prompt=prompts, run=seeds, item=200), gain, effects)


def staggered(random: Generator, gain: float) -> pd.DataFrame:
    """Five noisy seeds, of which each prompt has two: the first prompt 0 and 1, the next 1 and 2."""
    table = with_prompts(random, gain, seeds=5, run_sd=2)
    return table[(table["run"] - table["prompt"]).isin([0, 1])]


def in_tasks(
    random: Generator, gain: float, tasks: int = 8, these: bool = False, documents: bool = False
) -> pd.DataFrame:
    """Of 50 to 400 items. `gain` is the mean over new tasks, or over `these`."""
    sizes = np.geomspace(50, 400, tasks).astype(int)
    table = grouped(crossed(system=2, run=5, item=sizes.sum()), "task", sizes)
    effects: Effects = USUAL | {"task": 10, "system run": 0.3, "system run task": 0.7}
    if documents:
        starts = (random.random(sizes.sum()) < 0.08) | np.isin(np.arange(sizes.sum()), np.cumsum(sizes))
        starts[np.cumsum(sizes) - 10] = True  # so that every task has two
        table, effects = (
            table.assign(document=np.cumsum(starts)[table["item"]]),
            effects | {"system document": 3},
        )
    table, talent = scored(random, table, gain, effects), random.normal(0, 1.5, (2, tasks))
    talent -= these * talent.mean(axis=1, keepdims=True)
    return table.assign(score=table["score"] + talent[table["system"], table["task"]])


def with_slopes(random: Generator, gain: float) -> pd.DataFrame:
    """Ten runs, each with its own line over the x of 40 items. `gain` is the mean slope."""
    table = crossed(run=10, item=40)
    x, level = effect(random, table, "item"), effect(random, table, "run")
    slope = gain + 0.5 * level + 0.75**0.5 * effect(random, table, "run")
    return table.assign(x=x, score=50 + 2 * level + slope * x + random.normal(0, 3, len(table)))
