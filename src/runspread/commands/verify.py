"""Check a study's stored files, and redo some of its runs apart from them."""

import json
import os
import random
import shutil
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..pipeline.engine.controller import snakemake_words, start
from ..pipeline.plan.identity import StageRun
from ..pipeline.plan.planner import Plan, quiet_plan
from ..store.files import RESULTS
from ..store.layout import RowEntry, chain_of, shared_levels
from ..store.runs import changed_files, finished, read_record, read_scores
from ..store.study import StoredStudy
from ..store.suspects import lines_apart


def _compare(run: StageRun, again: Path, intact: bool) -> dict[str, Any]:
    """By the checksums that the stored run recorded, so a file changed since does not pass for the result."""
    stored, redone = read_record(run.folder), read_record(str(again))
    found: dict[str, Any] = {"stage": run.stage, "id": run.id, "same": None, "lines": None, "points": {}}
    if not stored or not redone:
        return found | {"note": "the stored run is gone" if redone else "it could not be done again"}
    names = {*stored["checksums"], *redone["checksums"]}
    compared = sorted(name for name in names if any(fnmatchcase(name, pattern) for pattern in run.weights))
    differing = [name for name in compared if stored["checksums"].get(name) != redone["checksums"].get(name)]
    found |= {"same": not differing, "note": "the stored run was resumed" if stored.get("resumed") else ""}
    return found | (_how_far(run, again, differing) if differing and intact else {})


def _how_far(run: StageRun, again: Path, differing: list[str]) -> dict[str, Any]:
    if run.stage == "evaluate":
        before, after = (read_scores(folder)["results"] for folder in (run.folder, str(again)))
        pairs = zip(run.settings["metrics"], before, after, strict=True)
        return {"points": {metric: new["score"] - old["score"] for metric, old, new in pairs}}
    texts = [name for name in differing if name.endswith(".txt") and "/" not in name]
    return (
        {"lines": sum(lines_apart(Path(run.folder, name), again / name) for name in texts)} if texts else {}
    )


def _redo(
    plan: Plan, rows: list[RowEntry], words: list[str], changed: dict[str, list[str]]
) -> tuple[list[dict[str, Any]], str | None]:
    """Each row's chain, and the folder of the redone runs if that is kept because something differs."""
    scratch = Path(
        tempfile.mkdtemp(prefix="verify-", dir=RESULTS)
    ).absolute()  # which a cluster's nodes can see
    for run in plan.runs.values():
        if run.stage == "download" and finished(run.folder):
            shutil.copytree(run.folder, scratch / run.folder, copy_function=os.link)
    words = [*words, "--directory", str(scratch), "--config", f"runspread_from={json.dumps(os.getcwd())}"]
    status = start(plan.study.path, words, [row["evaluation"] for row in rows]).status
    chains = []
    for row in rows:
        runs = [plan.runs[folder] for folder in chain_of(plan.layout, row["evaluation"])]
        stages = [_compare(run, scratch / run.folder, not changed.get(run.folder)) for run in runs]
        status = status or any(stage["same"] is False for stage in stages)
        chains.append({"levels": shared_levels(plan.layout, [row]), "stages": stages})
    if not status:
        shutil.rmtree(scratch)
    return chains, os.path.relpath(scratch) if status else None


def verify(
    study: str | os.PathLike[str] = "study.yaml",
    *flags: str,
    sample: int = 2,
    seed: int = 0,
    **keywords: object,
) -> dict[str, Any]:
    """`changed` lists stored files that are not what their run wrote. `chains` has `sample` scores, each of
    another model, redone from the data on; for each stage `same`, and the `lines` and `points` that differ.

    Snakemake's flags are given as for `run`.
    """
    if sample < 0:
        raise InputError(
            f"--sample cannot be {sample}. Give a number of models, or 0 to check the files alone."
        )
    plan = quiet_plan(study)
    layout, rng = plan.layout, random.Random(seed)
    rows = [row for row in layout["rows"] if finished(row["evaluation"])]
    if not rows:
        raise InputError(
            f"No run of {plan.study.path} is finished under {Path(RESULTS).absolute()}. Run it first."
        )
    if sample:
        plan.edits().check(adding_runs=False)
    changed = {folder: changed_files(folder) for folder in plan.runs if finished(folder)}
    rng.shuffle(rows)
    chosen = list({row["model_id"]: row for row in rows}.values())[:sample]
    chains, kept = _redo(plan, chosen, snakemake_words(flags, keywords), changed) if chosen else ([], None)
    files = [file for files in changed.values() for file in files]
    if any(Path(plan.folder).glob(".plan-*")):  # its tables and its report were finished
        files += StoredStudy(plan.folder).damaged()
    return {
        "same": not (kept or files),
        "checked_runs": len(changed),
        "changed": files,
        "chains": chains,
        "kept": kept,
    }
