"""The summary that ends a run, made from the study's stored tables."""

import csv
import json
import sys
from pathlib import Path

from ..display import format_table

SUMMARY_HEADER = ["system", "varied", "n", "mean", "sd", "sd*", "CV*"]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def summary_blocks(folder: Path) -> dict[tuple[str, str], list[list[object]]]:
    """For each test set and metric: system, class varied, n, mean, sd, corrected sd and CV*."""
    blocks: dict[tuple[str, str], list[list[object]]] = {}
    for row in read_rows(folder / "summary.tsv"):
        numbers = [float(row[name]) if row[name] else None for name in ("mean", "sd", "sd_c4", "cv_star")]
        line: list[object] = [row["system"], row["varied"], int(row["n"]), *numbers]
        blocks.setdefault((row["test_set"], row["metric"]), []).append(line)
    for row in read_rows(folder / "baselines.tsv"):
        line = [row["system"], "", None, float(row["score"]), None, None, None]
        blocks.setdefault((row["test_set"], row["metric"]), []).append(line)
    return blocks


def _print_faults(folder: str | Path) -> bool:
    """Says whether runs are missing."""
    manifest = json.loads(Path(folder, "manifest.json").read_bytes())
    for run in manifest["missing"]:
        log = f" Log: {run['log']}" if run["log"] else ""
        print(f"{run['state']}: {run['stage']} for {run['levels']}. {run['cause']}{log}", file=sys.stderr)
    if manifest["missing"]:
        print("The tables hold the runs that finished. The same command does the rest.", file=sys.stderr)
    for message in manifest["warnings"]:
        print(f"warning: {message}", file=sys.stderr)
    return bool(manifest["missing"])


def print_answer(folder: str | Path) -> None:
    partial = "From the runs that finished, so this can change:\n" * _print_faults(folder)
    if answer := Path(folder, "answer.txt").read_text(encoding="utf-8"):
        print(f"\n{partial}{answer}", end="")
    print(f"\nThe report is {Path(folder, 'report.html')}, and the tables are beside it.", flush=True)


def print_summary(folder: str | Path) -> None:
    _print_faults(folder)
    print(f"\nTables and report.html are in {folder}. sd* is the corrected sd; CV* is in percent.")
    for (test_set, metric), rows in summary_blocks(Path(folder)).items():
        print(f"\n{metric} on {test_set}\n{format_table(SUMMARY_HEADER, rows)}", flush=True)
