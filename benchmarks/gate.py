"""How often `--require not-worse` fails, through `runspread.compare`.

    python benchmarks/gate.py [--trials 2000] [--only WORD]

Each trial has two systems on 20 tasks of right-or-wrong items. The
first rows have equal systems, so they give the false alarms. The last ones give the power.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd

import runspread

TASKS = 20


class Case(NamedTuple):
    items: int
    loss_on_one: float = 0.0
    loss_on_all: float = 0.0
    shared: float = 0.0
    """The share of the items on which both have the same luck. With none, a loss is hardest to see."""


CASES = {
    "equal, 500 items a task": Case(500),
    "equal, 30 items a task, most answers alike": Case(30, shared=0.7),
    "15 points lost on one task of 500": Case(500, loss_on_one=0.15),
    "3 points lost on every task of 500": Case(500, loss_on_all=0.03),
}


def scores(case: Case, random: np.random.Generator) -> pd.DataFrame:
    shape = (TASKS, case.items)
    accuracy = random.uniform(0.45, 0.8, (TASKS, 1))
    loss = np.full((TASKS, 1), case.loss_on_all)
    loss[0] += case.loss_on_one
    luck = random.random(shape)
    new_luck = np.where(random.random(shape) < case.shared, luck, random.random(shape))
    system, task, item = np.indices((2, *shape)).reshape(3, -1)
    return pd.DataFrame(
        {
            "system": pd.Categorical.from_codes(system, ["old", "new"]),
            "task": pd.Categorical.from_codes(task, [f"task{number}" for number in range(TASKS)]),
            "item": item,
            "score": np.stack([luck < accuracy, new_luck < accuracy - loss]).ravel().astype(float),
        }
    )


def fails(case: Case, random: np.random.Generator) -> bool:
    results = runspread.compare(scores(case, random), baseline="old", fixed=True, require="not-worse")
    return not all(result["met"] for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", metavar="WORD", default="", help="the cases whose name has it")
    args = parser.parse_args()
    for seed, (name, case) in enumerate(CASES.items()):
        if args.only in name:
            random = np.random.default_rng(seed)
            failed = sum(fails(case, random) for _ in range(args.trials))
            print(f"{name:46}fails in {failed / args.trials:6.1%} of {args.trials:,}", flush=True)


if __name__ == "__main__":
    main()
