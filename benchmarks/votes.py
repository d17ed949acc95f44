"""Times a ranking of a million votes among 100 systems, with intervals, beside evalica's bootstrap.

    python benchmarks/votes.py --python PYTHON_WITH_EVALICA

Both start from a DataFrame in memory. Each vote has one of 20,000 prompts and one of 5,000 voters.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scorers

import runspread

PEER = """
import json, sys, time
import evalica, numpy, pandas
votes = pandas.read_csv(sys.argv[1], dtype=str)
sides = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
started = time.process_time()
winners = votes["winner"].map(sides)
result = evalica.bootstrap(
    evalica.bradley_terry, votes["model_a"], votes["model_b"], winners,
    n_resamples=100, bootstrap_method="percentile", random_state=0,
)
seconds, strengths = time.process_time() - started, numpy.log(result.result.scores)
print(json.dumps([evalica.__version__, seconds, (strengths - strengths.mean()).to_dict()]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", required=True)
    python = parser.parse_args().python
    votes = scorers.votes(np.random.default_rng(0), 0, prompts=20_000, each=50, voters=5_000, systems=100)
    votes = votes.astype(str)
    started = time.process_time()
    board = runspread.leaderboard(votes)
    seconds = time.process_time() - started
    with tempfile.TemporaryDirectory() as folder:
        votes.to_csv(path := Path(folder, "votes.csv"), index=False)
        printed = subprocess.run([python, "-c", PEER, path], stdout=subprocess.PIPE, check=True).stdout
    version, peer_seconds, strengths = json.loads(printed)
    gap = max(abs(row["strength"] - strengths[row["system"]]) for row in board)
    print(f"CPU seconds: runspread {seconds:.1f}, evalica {version} {peer_seconds:.1f}")
    print(f"The strengths differ by at most {gap:.1g}.")


if __name__ == "__main__":
    main()
