"""How often `reproduction` calls a number different, or decides a finding, where the truth is known.

    python benchmarks/reproduction.py [--trials 2000] [--runs TABLE COLUMN]

With --runs, the draws are also taken from real runs, such as the 100 of McCoy, Min and Linzen (2020):
berts_of_a_feather_accuracies_by_run.csv in their repository tommccoy1/hans, and its "Overall accuracy".
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

import runspread
from runspread.system.display import format_table
from runspread.tables.read import read_table

RERUNS = (3, 5, 10)
_PER_CALL = 50

Draw = Callable[[np.random.Generator, int], np.ndarray]
"""Gives the published score, and then so many reruns."""


def different(draw: Draw, reruns: int, trials: int, rng: np.random.Generator) -> float:
    """The percentage of trials. Each is a metric of its own, and they are not corrected for each other."""
    ps = []
    for start in range(0, trials, _PER_CALL):
        rows = [
            ("ours" if run else "paper", f"trial{trial}", run, score)
            for trial in range(start, min(start + _PER_CALL, trials))
            for run, score in enumerate(draw(rng, reruns))
        ]
        table = pd.DataFrame(rows, columns=["study", "metric", "seed", "score"])
        ps += [s["p"] for s in runspread.reproduction(table, original="paper", correction="none")["scores"]]
    assert len(ps) == trials
    return 100 * float(np.mean([p is not None and p < 0.05 for p in ps]))


def decided(reruns: int, trials: int, rng: np.random.Generator) -> float:
    """The percentage of trials in which any finding among four equal systems holds or is contradicted."""
    wrong = 0
    for _ in range(trials):
        rows = [
            ("ours" if run else "paper", system, run, rng.normal(80))
            for system in "abcd"
            for run in range(reruns + 1)
        ]
        table = pd.DataFrame(rows, columns=["study", "system", "seed", "score"])
        findings = runspread.reproduction(table, original="paper")["findings"]
        wrong += any(finding["outcome"] != "undecided" for finding in findings)
    return 100 * wrong / trials


def normal(shift: float = 0.0, sd: float = 1.0, decimals: int = 12) -> Draw:
    def draw(rng: np.random.Generator, reruns: int) -> np.ndarray:
        scores = rng.normal(rng.uniform(70, 80), sd, reruns + 1)
        scores[0] = round(scores[0] + shift, decimals)
        return scores

    return draw


def best_of_five(rng: np.random.Generator, reruns: int) -> np.ndarray:
    return np.array([rng.normal(80, 1, 5).max(), *rng.normal(80, 1, reruns)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--runs", nargs=2, metavar=("TABLE", "COLUMN"))
    args = parser.parse_args()
    warnings.simplefilter("ignore", runspread.InputWarning)
    draws = {
        "One more run": normal(),
        "The same, with an sd of 0.02 and printed with one decimal": normal(sd=0.02, decimals=1),
        "The best of five runs": best_of_five,
        "A system that is 3 sd away": normal(shift=3),
    }
    if args.runs:
        real = read_table(args.runs[0]).numbers(args.runs[1])
        draws["One more of the real runs"] = lambda rng, reruns: rng.choice(real, reruns + 1, replace=False)
    rng = np.random.default_rng(1)
    rows = [[name, *(different(draw, n, args.trials, rng) for n in RERUNS)] for name, draw in draws.items()]
    rows.append(
        ["Any finding among four equal systems", *(decided(n, args.trials // 4, rng) for n in RERUNS)]
    )
    print(format_table(["Called different or decided, in %", *(f"{n} reruns" for n in RERUNS)], rows, 1))


if __name__ == "__main__":
    main()
