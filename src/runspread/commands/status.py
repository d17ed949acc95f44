"""Say which of a study's runs are done, running, failed and missing."""

import os
from collections import Counter, defaultdict
from typing import Any

from ..errors import warn
from ..pipeline.engine.states import Durations, unfinished_runs
from ..pipeline.plan.planner import Plan
from ..store.layout import RowEntry, run_id, shared_levels, stage_of, stages_in_order


def status(study: str | os.PathLike[str] = "study.yaml") -> dict[str, Any]:
    """`stages` counts the runs in each state, `models` has one entry for each model, and `runs` one for
    each run that is running or has failed. `seconds_left` is None until a model has finished.
    """
    plan = Plan(study)
    if fault := plan.edits().fault():
        warn(f"{plan.study.path}: {fault}")
    layout = plan.layout
    unfinished = {run.folder: run for run in unfinished_runs(layout)}
    counts: dict[str, Counter[str]] = {stage: Counter() for stage in stages_in_order(layout)}
    for folder in layout["parents"]:
        counts[stage_of(folder)][unfinished[folder].state if folder in unfinished else "done"] += 1
    by_model: dict[str, list[RowEntry]] = defaultdict(list)
    for row in layout["rows"]:
        by_model[row["model_id"]].append(row)
    return {
        "name": layout["name"],
        "stages": [
            {"stage": stage, **{state: count[state] for state in ("done", "running", "failed", "missing")}}
            for stage, count in counts.items()
        ],
        "models": [
            {
                "model_id": model_id,
                "levels": shared_levels(layout, rows),
                "state": unfinished[rows[0]["model"]].state if rows[0]["model"] in unfinished else "done",
                "evaluations": len(rows),
                "evaluated": sum(row["evaluation"] not in unfinished for row in rows),
            }
            for model_id, rows in by_model.items()
        ],
        "runs": [
            {
                "id": run_id(r.folder),
                "stage": r.stage,
                "state": r.state,
                "levels": r.levels,
                "cause": r.cause,
                "log": r.log,
            }
            for r in unfinished.values()
            if r.state != "missing"
        ],
        "seconds_left": Durations(layout).seconds_left({f: run.started for f, run in unfinished.items()}),
    }
