"""Measure how long logs of many steps take, and how often a learning curve claims a lead that is not there.

    python benchmarks/steps.py time [--runs 100] [--steps 10000]
    python benchmarks/steps.py errors [--repeats 1000]

`time` writes made-up logs to a temporary folder, as a file for each run and as one table, and runs `compare`
and `report` on each. `errors` draws two systems with five runs of 20 steps.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from runspread.analysis.core import analyse
from runspread.analysis.curves import learning_curves
from runspread.design.request import Request
from runspread.design.resolver import resolve
from runspread.design.selection import load

RUNS, STEPS = 5, 20
LEADS = {
    "no lead at any step": np.zeros(STEPS),
    "a lead from step 11 on": np.repeat([0.0, 6.0], STEPS // 2),
    "a lead at all steps but the 15th": np.where(np.arange(STEPS) == 14, 0.0, 6.0),
}


def write_logs(folder: Path, runs: int, steps: int) -> None:
    random, step = np.random.default_rng(0), np.arange(1, steps + 1)
    for run in range(runs):
        system, seed = ("old", "new")[run % 2], run // 2
        loss = (
            3 + 5 / np.sqrt(step) - 0.01 * (run % 2) + random.normal(0, 0.01) + random.normal(0, 0.005, steps)
        )
        log = pd.DataFrame({"step": step, "train_loss": loss - random.random(steps) / 10, "val_loss": loss})
        (folder / system / f"seed{seed}").mkdir(parents=True)
        log.to_csv(folder / system / f"seed{seed}/metrics.csv", index=False)
        log.assign(system=system, seed=seed).to_csv(folder / "all.csv", mode="a", header=not run, index=False)


def measure(folder: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "runspread", *arguments, "--baseline", "old", "--metric", "val_loss"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1024:.0f} MB"


def time_commands(runs: int, steps: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), runs, steps)
        for command in ("compare", "report"):
            for given in ("{system}/seed{run}/metrics.csv", "all.csv"):
                print(f"{command} {given}: {measure(folder, command, given)}")


def wrong_claims(lead: np.ndarray, memory: float, random: np.random.Generator) -> tuple[bool, bool]:
    """Whether runspread claims a lead at a step that has none, and whether a t test at each step does.
    `memory` is the correlation between a run's scores at two steps."""
    noise = np.sqrt(memory) * random.normal(size=(2, RUNS, 1))
    scores = noise + np.sqrt(1 - memory) * random.normal(size=(2, RUNS, STEPS))
    scores[1] += lead
    rows = pd.MultiIndex.from_product(
        [["old", "new"], range(RUNS), range(STEPS)], names=["system", "seed", "step"]
    )
    request = Request(baseline="old")
    table = load(pd.DataFrame({"score": 50 + scores.ravel()}, rows), request)
    (block,) = analyse(resolve(table, request), against_baseline=True).blocks
    curves = learning_curves(block.panel, block.samples, block.comparisons, 1)
    assert curves is not None
    since = curves.leads[0].since
    each_step = stats.ttest_ind(*scores, equal_var=False).pvalue < 0.05
    return since is not None and not lead[int(since) :].all(), bool(each_step[lead == 0].any())


def count_errors(repeats: int) -> None:
    for name, lead in LEADS.items():
        for memory in (0.0, 0.8):
            random = np.random.default_rng(0)
            ours, each_step = np.mean([wrong_claims(lead, memory, random) for _ in range(repeats)], axis=0)
            print(f"{name}, correlation {memory}: {ours:.1%} wrong; by a test at each step, {each_step:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("time", "errors"))
    for name, default in (("runs", 100), ("steps", 10_000), ("repeats", 1000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    if args.what == "time":
        time_commands(args.runs, args.steps)
    else:
        count_errors(args.repeats)


if __name__ == "__main__":
    main()
