"""What planning costs: `python benchmarks/overhead.py [--models 500]`.

A study of 500 models, each with 4 post-processings and 5 scorer settings, is timed beside a bare Snakefile
that has the same jobs and no logic. The finished state is made by writing each run's record directly,
since only the planning is timed.
"""

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml

import runspread
from runspread.display import format_table
from runspread.pipeline.engine.launch import batches
from runspread.pipeline.plan.planner import Plan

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
    output: "postprocess/{{m}}-{{p}}"
    shell: "touch {{output}}"
rule evaluate:
    input: "postprocess/{{m}}-{{p}}"
    output: "evaluate/{{m}}-{{p}}-{{e}}"
    shell: "touch {{output}}"
rule aggregate:
    input: expand("evaluate/{{m}}-{{p}}-{{e}}", m=range({models}), p=range({variants}), e=range({scorers}))
    output: "table"
    shell: "touch {{output}}"
"""
TABLES = (
    "summary.tsv scores.tsv runs.tsv factors.tsv baselines.tsv segments.tsv.gz sources.tsv.gz "
    "report.html answer.txt"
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
    for name in TABLES.split():
        Path(plan.folder, name).touch()
    Path(plan.folder, "manifest.json").write_text('{"missing": [], "warnings": []}')
    for stamp in (plan.stamp.replace(".plan-", ".tables-"), plan.stamp):
        Path(stamp).touch()


def mark_bare_finished(folder: Path, models: int, variants: int, scorers: int) -> None:
    names = [str(m) for m in range(models)]
    for stage, count in (("train", 0), ("translate", 0), ("postprocess", variants), ("evaluate", scorers)):
        names = [f"{name}-{n}" for name in names for n in range(count)] if count else names
        (folder / stage).mkdir()
        for name in names:
            (folder / stage / name).touch()
    (folder / "table").touch()


def timed(folder: Path, *words: str) -> list[float]:
    """Wall and CPU seconds of the run with the least CPU time, of three, or of fewer if they are slow."""
    times: list[list[float]] = []
    while len(times) < 3 and sum(cpu for _, cpu in times) < 10:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append([time.perf_counter() - start, sum(after[:2]) - sum(before[:2])])
    return min(times, key=lambda pair: pair[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=500)
    models = parser.parse_args().models
    root = Path(tempfile.mkdtemp())
    study = write_study(root / "ours", models)
    shapes = {"bare, our jobs": (1, 1), "bare, a job for each run": (4, 5)}
    for name, (variants, scorers) in shapes.items():
        (root / name).mkdir()
        (root / name / "Snakefile").write_text(BARE.format(models=models, variants=variants, scorers=scorers))
    with contextlib.chdir(study.parent):
        plan = Plan(study)
        jobs = Counter(
            runs[-1].stage for folder, runs in batches(plan.missing()).items() if runs[-1].folder == folder
        )
        print(f"{len(plan.rows)} evaluations. Our jobs: {dict(jobs)}\n")
        ours = [
            "snakemake",
            "-s",
            str(runspread.locations.BUNDLE / "Snakefile"),
            "-c1",
            "--config",
            f"study={study}",
        ]
        rows = []
        for state, flags in (("dry run", ["-n"]), ("up to date", [])):
            if not flags:
                mark_finished(plan)
                for name, shape in shapes.items():
                    mark_bare_finished(root / name, models, *shape)
            rows += [[state, name, *timed(root / name, "snakemake", "-c1", *flags)] for name in shapes]
            rows.append([state, "snakemake, our Snakefile", *timed(study.parent, *ours, *flags)])
            rows.append([state, "runspread run", *timed(study.parent, "runspread", "run", "-c1", *flags)])
            rows.append([state, "runspread status", *timed(study.parent, "runspread", "status")])
    print(format_table(["state", "command", "wall s", "CPU s"], rows))
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
