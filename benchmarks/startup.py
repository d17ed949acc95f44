"""The time of a small `compare` on the command line, beside an earlier release's, in one run.

    python benchmarks/startup.py --release PYTHON

PYTHON is the interpreter of an environment that has the other release. The two take turns, and each figure is
the median of the calls. Both have their bytecode, as after `pip install`.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLS = 9


def write_scores(path: Path) -> None:
    draw = random.Random(0)
    rows = [
        f"{system},{seed},{item},{draw.gauss(50, 10):.2f}"
        for system in "ab"
        for seed in range(3)
        for item in range(200)
    ]
    path.write_text("\n".join(["system,seed,item,score", *rows]) + "\n")


def seconds(python: str, folder: Path) -> tuple[float, float]:
    """Of the CPU, and by the clock."""
    unset = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_NUM_THREADS")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    command = [
        python,
        "-X",
        f"pycache_prefix={folder}",
        "-m",
        "runspread",
        "compare",
        "scores.csv",
        "--baseline",
        "a",
    ]
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return cpu, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--release", metavar="PYTHON", required=True)
    pythons = [sys.executable, os.path.abspath(parser.parse_args().release)]
    with tempfile.TemporaryDirectory() as name:
        write_scores(Path(name, "scores.csv"))
        # The first turn writes the bytecode.
        _, *turns = [[seconds(python, Path(name)) for python in pythons] for _ in range(CALLS + 1)]
    print(f"{'seconds':10}{'this':>9}{'release':>9}{'ratio':>7}")
    for kind, label in enumerate(("CPU", "clock")):
        this, release = (statistics.median(turn[side][kind] for turn in turns) for side in (0, 1))
        print(f"{label:10}{this:9.2f}{release:9.2f}{this / release:7.2f}")


if __name__ == "__main__":
    main()
