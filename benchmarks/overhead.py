"""What planning costs: `python benchmarks/overhead.py [--models 500] [--pairs 1000000]`.

A study of 500 models, each with 4 post-processings and 5 scorer settings, is timed beside a bare Snakefile
that has the same jobs and no logic. The finished state is made by writing each run's record directly,
since only the planning is timed. With --pairs, one study with so large a training corpus is planned instead.

CPU seconds, the least of five turns, with Snakemake 9.27 on an idle AMD EPYC:

                                dry run  up to date
    the bare Snakefile              4.5         3.3
    runspread run                   6.2         3.0
    snakemake, with ours            6.5         3.2
    runspread status, once          2.5         2.2

A million pairs (295 MB) take 15 s and 176 MB at first, and then 3 s, since the files' digests are remembered.
"""

import argparse
import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml

import runspread
from runspread.pipeline.engine.launch import batches
from runspread.pipeline.plan.planner import Plan
from runspread.system.display import format_table
from runspread.system.locations import BUNDLE

BARE = """
rule all:
    input: "table"
rule train:
    output: "train/{{m}}"
    shell: "touch {{output}}"
rule translate:
    input: "train/{{m}}"
    output: "translate/{{m}}"
    shell: "touch {{output}}"
rule postprocess:
    input: "translate/{{m}}"
    output: "postprocess/{{m}}"
    shell: "touch {{output}}"
rule evaluate:
    input: "postprocess/{{m}}"
    output: "evaluate/{{m}}"
    shell: "touch {{output}}"
rule aggregate:
    input: expand("evaluate/{{m}}", m=range({models}))
    output: "table"
    shell: "touch {{output}}"
"""
TABLES = (
    "summary.tsv scores.tsv runs.tsv factors.tsv baselines.tsv segments.tsv.gz sources.tsv.gz "
    "report.html answer.txt comparisons.csv"
)


def write_study(folder: Path, models: int) -> Path:
    path = runspread.init(folder)
    study = yaml.safe_load(path.read_text())
    study["factors"]["seed"]["levels"] = list(range(models // 2))
    levels = {f"order{n}": {"metrics": [f"bleu:order={n}"]} for n in range(1, 6)}
    study["factors"]["sacrebleu"]["levels"] = levels
    path.write_text(yaml.safe_dump(study, sort_keys=False))
    return path


def mark_finished(plan: Plan) -> None:
    for folder in plan.runs:
        os.makedirs(folder, exist_ok=True)
        Path(folder, "done.json").write_text('{"format": 1, "seconds": 1, "checksums": {}}')
    os.makedirs(plan.folder, exist_ok=True)
    Path(plan.stamp.replace(".plan-", ".tables-")).touch()
    for name in TABLES.split():
        Path(plan.folder, name).touch()
    Path(plan.folder, "manifest.json").write_text('{"missing": [], "warnings": []}')
    Path(plan.folder, "layout.json").write_text("{}")
    Path(plan.stamp).touch()


def mark_bare_finished(folder: Path, models: int) -> None:
    for stage in ("train", "translate", "postprocess", "evaluate"):
        (folder / stage).mkdir()
        for model in range(models):
            (folder / stage / str(model)).touch()
    (folder / "table").touch()


def timed(folder: Path, *words: str) -> tuple[float, int]:
    """CPU seconds, with those of its own processes, and the peak memory of the largest, in MB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", *words], cwd=folder, **quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss // 1024


def plan_many(root: Path, models: int, repeats: int) -> None:
    study = write_study(root / "ours", models)
    (root / "Snakefile").write_text(BARE.format(models=models))
    snakefile = str(BUNDLE / "Snakefile")
    commands = {
        "bare Snakefile": (root, "snakemake"),
        "runspread run": (study.parent, "runspread", "run"),
        "snakemake, our Snakefile": (
            study.parent,
            "snakemake",
            "--config",
            f"study={study}",
            "-s",
            snakefile,
        ),
    }
    with contextlib.chdir(study.parent):
        plan = Plan(study)
        jobs = Counter(runs[-1].stage for f, runs in batches(plan.missing()).items() if runs[-1].folder == f)
        print(f"{len(plan.rows)} evaluations. Our jobs: {dict(jobs)}\n")
        rows = []
        for state, flags in (("dry run", ["-n"]), ("up to date", [])):
            if not flags:
                mark_finished(plan)
                mark_bare_finished(root, models)
            # In turn, so that a change in the machine's load meets them all.
            rounds = [[timed(*words, "-c1", *flags) for words in commands.values()] for _ in range(repeats)]
            best = list(map(min, zip(*rounds, strict=True)))
            rows += [[state, n, *used, used[0] / best[0][0]] for n, used in zip(commands, best, strict=True)]
            rows.append([state, "runspread status", *timed(study.parent, "runspread", "status"), None])
    print(format_table(["state", "command", "CPU s", "MB", "times bare"], rows))


def plan_large(root: Path, pairs: int) -> None:
    study, rng = runspread.init(root), random.Random(0)
    words = (root / "data/train.complex").read_text().split()
    for name in ("train.complex", "train.simple"):
        with (root / "data" / name).open("w") as stream:
            stream.writelines(" ".join(rng.choices(words, k=20)) + "\n" for _ in range(pairs))
    size = sum(path.stat().st_size for path in root.glob("data/train.*"))
    print(f"{pairs:,} pairs, {size / 1e6:.0f} MB\n")
    time.sleep(3)  # the digest of a file that has just changed is not kept
    os.environ["RUNSPREAD_CACHE"] = str(root / "cache")
    rows = [[state, *timed(root, "runspread", "run", str(study), "-n")] for state in ("first", "again")]
    print(format_table(["dry run", "CPU s", "MB"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3, help="the least CPU time counts")
    parser.add_argument("--pairs", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        if args.pairs:
            plan_large(Path(root), args.pairs)
        else:
            plan_many(Path(root), args.models, args.repeats)


if __name__ == "__main__":
    main()
