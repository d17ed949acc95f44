"""Time `runspread analogy` beside gensim's evaluate_word_analogies, and check that their counts are equal.

    python benchmarks/analogy.py vectors.bin

The vectors are a binary word2vec file, such as benchmarks/analogy_vectors.py writes, and the questions are
those that gensim ships. Each tool is timed as a whole process on one thread, loading included, and each loads
only the words within the limit. The run fails if the counts differ by more than ties can explain.

On en_core_web_lg 3.8.0 with `--case upper`, beside gensim 4.4.0 on an AMD EPYC:

      limit  correct  answered  CPU s  gensim's
     10,000    4,739     6,147    1.3       6.9
     20,000    7,012     9,088    1.2      14.1
     50,000   10,263    13,888    1.8      51.1
    300,000   13,221    18,454    6.5     314.9
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import distribution, version
from typing import Any, NamedTuple

from runspread.system.display import format_table

SETTINGS = [f"{limit}:{case}" for limit in (10_000, 20_000, 50_000) for case in ("upper", "none")]
GENSIM = """
import json, sys
from gensim.models import KeyedVectors
path, questions, limit, case = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(path, binary=True, limit=int(limit))
_, sections = vectors.evaluate_word_analogies(questions, int(limit), case_insensitive=case == "upper")
correct, wrong = (len(sections[-1][key]) for key in ("correct", "incorrect"))
print(json.dumps({"correct": correct, "answered": correct + wrong}))
"""


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    result: dict[str, Any]


def timed(*arguments: object) -> Timing:
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | threads) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit("A contestant failed.")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timing(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, json.loads(printed)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vectors")
    parser.add_argument("settings", metavar="LIMIT:CASE", nargs="*", default=[*SETTINGS, "300000:upper"])
    args = parser.parse_args()
    questions = distribution("gensim").locate_file("gensim/test/test_data/questions-words.txt")
    with open(args.vectors, "rb") as stream:
        size = int(stream.readline().split()[1])

    counts, costs, agree = [], [], True
    for setting in args.settings:
        limit, case = setting.split(":")
        if case not in ("upper", "none"):
            parser.error("gensim has the cases upper and none alone")
        options = ["--limit", limit, "--case", case, "--json"]
        ours = timed("-m", "runspread", "analogy", args.vectors, questions, *options)
        theirs = timed("-c", GENSIM, args.vectors, questions, limit, case)
        found, expected = ours.result, theirs.result
        agree &= found["answered"] == expected["answered"]
        agree &= abs(found["correct"] - expected["correct"]) <= found["tied"]
        both = [result[key] for key in ("correct", "answered") for result in (found, expected)]
        counts.append([int(limit), case, *both, found["tied"]])
        times = [ours.wall, theirs.wall, theirs.wall / ours.wall, ours.cpu, theirs.cpu, theirs.cpu / ours.cpu]
        beyond = ours.megabytes - found["candidates"] * size * 4 / 1e6
        costs.append([int(limit), case, *times, ours.megabytes, theirs.megabytes, beyond])
        print(f"done: {setting}", file=sys.stderr)

    libraries = ", ".join(f"{name} {version(name)}" for name in ("gensim", "numpy"))
    print(f"{platform.machine()}, Python {platform.python_version()}, {libraries}\n")
    print(
        format_table(["limit", "case", "correct", "gensim", "answered", "gensim", "tied"], counts), end="\n\n"
    )
    header = ["wall s", "gensim", "ratio", "CPU s", "gensim", "ratio", "peak MB", "gensim", "beyond vectors"]
    print(format_table(["limit", "case", *header], costs, digits=1))
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
