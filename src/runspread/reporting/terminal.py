"""What ends a run on the screen, from the study's stored files."""

import sys
from typing import Any

from ..errors import WarningKind
from ..store.study import StoredStudy
from ..system.display import format_table


def _print_faults(study: StoredStudy) -> None:
    for run in study.manifest["missing"]:
        log = f" Log: {run['log']}" if run["log"] else ""
        print(f"{run['state']}: {run['stage']} for {run['levels']}. {run['cause']}{log}", file=sys.stderr)
    if study.manifest["missing"]:
        print("The tables hold the runs that finished. The same command does the rest.", file=sys.stderr)
    for warning in study.warnings:
        if warning.kind is not WarningKind.INTENDED:
            print(f"warning: {warning}", file=sys.stderr)


def print_answer(study: StoredStudy) -> None:
    _print_faults(study)
    partial = "From the runs that finished, so this can change:\n" if study.manifest["missing"] else ""
    if answer := study.path("answer.txt").read_text(encoding="utf-8"):
        print(f"\n{partial}{answer}", end="")
    print(f"\nThe report is {study.path('report.html')}, and the tables are beside it.", flush=True)


def print_summary(study: StoredStudy) -> None:
    _print_faults(study)
    blocks: dict[str, list[list[Any]]] = {}
    for row in [*study.table_rows("summary.tsv"), *study.table_rows("baselines.tsv")]:
        row.setdefault("mean", row.get("score", ""))
        numbers = [float(row[name]) if row.get(name) else None for name in ("mean", "sd", "sd_c4", "cv_star")]
        line = [row["system"], row.get("varied", ""), int(row["n"]) if "n" in row else None, *numbers]
        blocks.setdefault(f"{row['metric']} on {row['test_set']}", []).append(line)
    print(f"\nTables and report.html are in {study.folder}. sd* is the corrected sd; CV* is in percent.")
    for title, rows in blocks.items():
        print(
            f"\n{title}\n{format_table(['system', 'varied', 'n', 'mean', 'sd', 'sd*', 'CV*'], rows)}",
            flush=True,
        )
