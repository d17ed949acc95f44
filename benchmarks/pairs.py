"""The time that the statistics take, beside an earlier release's, in one run.

    python benchmarks/pairs.py --release PYTHON

PYTHON is the interpreter of an environment that has the other release. Each figure is the least CPU time of
several calls, with the table in memory.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import runspread


def table(missing: float = 0.0, **sizes: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        dict(zip(sizes, np.indices(tuple(sizes.values())).reshape(len(sizes), -1), strict=True))
    )
    effects = sum(random.normal(0, 2, size)[rows[name]] for name, size in sizes.items())
    rows["score"] = 50 + effects + random.normal(0, 5, len(rows))
    return rows[random.random(len(rows)) >= missing]


def cases(page: Path) -> dict[str, tuple[Callable[[], object], int]]:
    """Each call, and how often it is timed."""
    compare, report = partial(runspread.compare, baseline="0"), partial(runspread.report, output=page)
    return {
        "leaderboard, 120 systems x 3 runs x 1,200 items": (
            partial(runspread.leaderboard, table(system=120, run=3, item=1200)),
            2,
        ),
        "leaderboard, 120 fixed systems x 1,200 items": (
            partial(runspread.leaderboard, table(system=120, item=1200), fixed=True),
            2,
        ),
        "report, 200 systems x 3 runs x 200 items": (partial(report, table(system=200, run=3, item=200)), 1),
        "report, 4 systems x 5 runs x 359 items": (partial(report, table(system=4, run=5, item=359)), 3),
        "compare, 5 runs": (partial(compare, table(system=2, run=5)), 50),
        "compare, 5 runs x 359 items": (partial(compare, table(system=2, run=5, item=359)), 30),
        "compare, 20 runs x 10,000 items": (partial(compare, table(system=2, run=20, item=10_000)), 5),
        "the same, a tenth missing": (partial(compare, table(0.1, system=2, run=20, item=10_000)), 3),
        "compare, 4 prompts x 3 runs x 200 items": (
            partial(compare, table(system=2, prompt=4, run=3, item=200), shared="prompt"),
            30,
        ),
        "power, 5 runs x 359 items": (
            partial(runspread.power, table(system=2, run=5, item=359), baseline="0"),
            10,
        ),
    }


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def measured() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        page = Path(folder, "report.html")
        runspread.report(table(system=2, run=3), output=page)  # loads the modules
        return {name: min(seconds(call) for _ in range(times)) for name, (call, times) in cases(page).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--release", metavar="PYTHON")
    release = parser.parse_args().release
    if release is None:
        print(json.dumps(measured()))
        return
    ours, theirs = (
        json.loads(subprocess.check_output([python, __file__])) for python in (sys.executable, release)
    )
    print(f"{'CPU seconds':50}{'this':>9}{'release':>9}{'ratio':>7}")
    for name in ours:
        print(f"{name:50}{ours[name]:9.4f}{theirs[name]:9.4f}{ours[name] / theirs[name]:7.2f}")


if __name__ == "__main__":
    main()
