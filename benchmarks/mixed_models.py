"""Time `runspread.fit` beside R's lme4, on one thread, with the data in memory.

    python benchmarks/mixed_models.py [--rscript PATH] [--real data_hyperparameter-marking_full.csv.gz]

Our time covers the whole public call: parsing the formula, coding the text labels, the fit and its
Satterthwaite tests. lme4's covers `lmer` on ready factors, without tests.
"""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")  # before numpy loads

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import runspread
from runspread.system.display import format_table

CROSSED = "score ~ 1 + (1|item) + (1|run)"
SLOPES = (
    "score ~ x + (1|item) + (1 + x|run)",
    "score ~ x + (1|item) + (1 + x||run)",
    "score ~ system + (1 + system|item) + (1|run)",
    "score ~ system * x + (1 + system|item) + (1 + x|run)",
)
REAL = (
    "ter ~ 1 + (1|sentence_id) + (1|learning_rate) + (1|seed) + (1|encoder_dropout) + (1|decoder_dropout)"
    " + (1|delta_scheme)"
)


def crossed_table(items: int, runs: int, missing: float) -> pd.DataFrame:
    random = np.random.default_rng(items + runs)
    item, run = np.divmod(np.arange(items * runs), runs)
    scores = (
        30
        + random.normal(0, 10, items)[item]
        + random.normal(0, 1, runs)[run]
        + random.normal(0, 5, len(run))
    )
    table = pd.DataFrame(
        {"item": np.char.add("i", item.astype(str)), "run": np.char.add("r", run.astype(str))}
    )
    return table.assign(score=scores.round(4))[random.random(len(table)) >= missing]


def sloped_table(missing: float) -> pd.DataFrame:
    """359 items × 36 runs of three systems. Items suit systems differently, and each run has its slope."""
    table, random = crossed_table(359, 36, missing), np.random.default_rng(0)
    item, run = (table[name].str[1:].astype(int).to_numpy() for name in ("item", "run"))
    x = random.normal(size=359)[item].round(3)
    score = table["score"] + x * random.normal(1, 0.5, 36)[run] + random.normal(0, 2, (359, 3))[item, run % 3]
    return table.assign(system=np.array(list("abc"))[run % 3], x=x, score=score.round(4))


def timed(call: Callable[[], Any], repeats: int) -> tuple[float, float, Any]:
    """The median CPU and wall seconds, after one call that loads the code."""
    result, cpu, wall = call(), [], []
    for _ in range(repeats):
        started = time.process_time(), time.perf_counter()
        call()
        cpu.append(time.process_time() - started[0])
        wall.append(time.perf_counter() - started[1])
    return statistics.median(cpu), statistics.median(wall), result


def beside_lme4(name: str, table: pd.DataFrame, formula: str, rscript: str) -> list[object]:
    cpu, wall, model = timed(lambda: runspread.fit(table, formula=formula), 7)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        repeats = "7" if len(table) < 50_000 else "1"
        command = [rscript, str(Path(__file__).with_suffix(".R")), str(path), formula, repeats]
        version, *numbers = subprocess.run(
            command, check=True, stdout=subprocess.PIPE, text=True
        ).stdout.split()
    their_cpu, their_wall, loglik = map(float, numbers)
    print(f"{name}: done, against lme4 {version}", file=sys.stderr)
    return [
        name,
        cpu,
        wall,
        their_cpu,
        their_wall,
        round(their_cpu / cpu),
        f"{model['loglik'] - loglik:+.1e}",
    ]


def peak_megabytes(*arguments: str) -> float:
    """Of the whole command, reading the file included. Linux only."""
    # A child's ru_maxrss starts from its parent's, so the child reads its own high-water mark.
    code = "import sys, runspread.cli as c; c.main(sys.argv[1:]); print(open('/proc/self/status').read())"
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], check=True, capture_output=True, text=True
    )
    return int(done.stdout.split("VmHWM:")[1].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has lme4")
    parser.add_argument("--real", help="the 337,284 TER scores of StatNLP/empirical_methods, as CSV")
    args = parser.parse_args()
    if not args.rscript:
        parser.error("there is no Rscript on PATH. Install conda-forge's r-lme4 and give --rscript.")
    warnings.simplefilter("ignore", runspread.InputWarning)

    rows = [
        beside_lme4(
            f"{items} x {runs}, {missing:.0%} missing",
            crossed_table(items, runs, missing),
            CROSSED,
            args.rscript,
        )
        for items, runs in ((359, 36), (359, 500), (10_000, 100))
        for missing in (0, 0.1)
    ]
    rows += [
        beside_lme4(f"{formula}, {missing:.0%} missing", sloped_table(missing), formula, args.rscript)
        for formula in SLOPES
        for missing in (0, 0.1)
    ]
    if args.real:
        rows.append(beside_lme4("real table", pd.read_csv(args.real), REAL, args.rscript))
    print(
        format_table(
            ["table", "CPU s", "wall s", "lme4 CPU s", "lme4 wall s", "times as fast", "loglik gap"], rows, 4
        )
    )
    if args.real and sys.platform == "linux":
        print(
            f"Peak memory of `runspread fit` on the real table: "
            f"{peak_megabytes('fit', args.real, '--formula', REAL):.0f} MB"
        )
    for missing in (0, 0.1):
        table = crossed_table(10_000, 40, missing)
        table["system"] = np.where(table["run"].str[1:].astype(int) < 20, "a", "b")
        cpu, wall, _ = timed(lambda table=table: runspread.compare(table, baseline="a"), 3)
        print(
            f"compare, 10,000 items x 2 systems x 20 runs, {missing:.0%} missing: {cpu:.2f} CPU s, "
            f"{wall:.2f} wall s"
        )


if __name__ == "__main__":
    main()
