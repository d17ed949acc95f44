"""Time `runspread leaderboard` on a folder of made-up lm-eval logs.

    python benchmarks/logs.py [--models 20] [--tasks 56] [--items 250] [--row-bytes 5000] [--beside PYTHON]

The tasks form one group, as MMLU's do. It writes models × tasks × items × row-bytes to a temporary folder.
--beside also times the version of runspread that another Python has, on the same logs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

STAMP = "2026-01-01T10-00-00.000000"


def write_log(
    folder: Path,
    model: str,
    tasks: Mapping[str, np.ndarray],
    group: str = "",
    padding: int = 0,
    stamp: str = STAMP,
) -> Path:
    """As lm-eval writes one call with --log_samples. `tasks` has each item's accuracy."""
    folder.mkdir(parents=True, exist_ok=True)
    everything = dict(tasks) | ({group: np.concatenate(list(tasks.values()))} if group else {})
    log = {
        "results": {
            task: {
                "alias": task,
                "acc,none": own.mean(),
                "acc_stderr,none": own.std(ddof=1) / len(own) ** 0.5,
            }
            for task, own in everything.items()
        },
        "group_subtasks": {group: list(tasks)} if group else {},
        "higher_is_better": {task: {"acc": True} for task in everything},
        "n-samples": {task: {"effective": len(own)} for task, own in tasks.items()},
        "model_name": model,
    }
    for task, scores in tasks.items():
        shared = {"arguments": ["word " * 20] * (padding // 100), "filter": "none", "metrics": ["acc"]}
        rows = (
            shared | {"doc_id": item, "doc_hash": f"d{item}", "prompt_hash": f"p{item}", "acc": float(score)}
            for item, score in enumerate(scores)
        )
        (folder / f"samples_{task}_{stamp}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (path := folder / f"results_{stamp}.json").write_text(json.dumps(log))
    return path


def measure(python: str, folder: str) -> str:
    command = [python, "-m", "runspread", "leaderboard", folder, "--json"]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, cwd=folder)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        rows = json.load(output)
    return f"{len(rows):,} rows: {used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("models", 20), ("tasks", 56), ("items", 250), ("row-bytes", 5000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--beside", action="append", default=[], metavar="PYTHON")
    args, random = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for model in range(args.models):
            tasks = {
                f"task{k}": 1.0 * (random.random(args.items) < 0.5 + model / 100) for k in range(args.tasks)
            }
            write_log(Path(folder, f"m{model}"), f"m{model}", tasks, "all", args.row_bytes)
        for python in [sys.executable, *args.beside]:
            print(f"{python}: {measure(python, folder)}")


if __name__ == "__main__":
    main()
