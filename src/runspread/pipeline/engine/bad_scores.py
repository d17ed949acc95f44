"""A command that ended well, but left no usable score, has not made its run."""

from pathlib import Path

from ...store.runs import Attempts, finished
from ...system.locations import worker_module
from ..plan.identity import StageRun
from ..plan.planner import Plan

_folder, _reported = worker_module("_folder"), worker_module("_reported")


def _is_bad(evaluation: StageRun, others_have_scores: bool) -> bool:
    """Where no run has the scores, their names in the study are the likelier fault, and training is dear."""
    path = evaluation.inputs["output"].path
    try:
        reported = _reported.parse(Path(path).read_text(encoding="utf-8"), path)
    except _folder.JobError:
        return True
    except (OSError, UnicodeDecodeError):  # changed since it was made, which its scorer reports
        return False
    names = evaluation.settings["metrics"]
    return others_have_scores and not any(_reported.is_usable(reported.get(name)) for name in names)


def reopen_bad_runs(plan: Plan) -> None:
    """Marks as unfinished each run whose scores file has been tried, and found to hold nothing of use."""
    evaluations = [run for run in plan.targets if run.adapter == "reported"]
    scored = [run for run in evaluations if finished(run.folder)]
    in_use = {run.inputs["output"].run.folder for run in scored}
    known_names = {name for run in scored for name in run.settings["metrics"]}
    for run in evaluations:
        maker = run.inputs["output"].run.folder
        if maker in in_use or not finished(maker) or not Attempts(run.folder).entries:
            continue
        if _is_bad(run, known_names.issuperset(run.settings["metrics"])):
            for name in (_folder.SPARE, _folder.DONE):
                Path(maker, name).unlink(missing_ok=True)
