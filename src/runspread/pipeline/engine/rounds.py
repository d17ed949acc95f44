"""A study with `stopping` runs in rounds: Snakemake makes the runs of one look, and the same command
starts anew.

Snakemake's checkpoints cannot do this, since one failed seed would keep the look from ever being made.
A study also gets a further round where a failed run has held back what follows the others of its job.
"""

import logging
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache

from ...errors import quietly
from ...store.runs import finished
from ...system.display import format_duration
from ..plan.identity import StageRun
from ..plan.planner import Plan
from .progress import INTERRUPTED
from .states import Durations, Unfinished, counted_runs, unfinished_runs

AGAIN = "RUNSPREAD_ROUND"  # set in every round but a command's first
_FAILED = "RUNSPREAD_FAILED"  # the start of the key of each run that failed in an earlier round


def note_look(plan: Plan, failed: dict[str, str] | None = None) -> None:
    if stopping := plan.stopping:
        stopping.history.note(stopping.rule if stopping.looks else None, stopping.first_outputs, failed or {})


def last_look(plan: Plan) -> str:
    entry = plan.layout.get("stopping")
    if not entry:
        return ""
    if not entry["looks"]:
        said = f"{len(entry['skipped'])} failed so far, which the verdict counts. The look needs more seeds."
        return said if entry["skipped"] else ""
    runs = max(look["runs"] for look in entry["looks"])
    latest = [look for look in entry["looks"] if look["runs"] == runs]
    decisions = "; ".join(f"{look['system']}: {look['decision']}" for look in latest)
    if "until" in entry["rule"]:
        decisions = f"{latest[-1]['system']} leads: {latest[-1]['decision']}"
    models = [row["model"] for row in plan.layout["rows"] if row["model"] and not finished(row["model"])]
    left = len(set(models) - counted_runs(plan.layout)) + entry["most_models"] - entry["models"]
    seconds = Durations(plan.layout).of_training(left)
    cost = f" At most {left} more models" + (
        f", and {format_duration(seconds)} of training." if seconds else "."
    )
    failed = f" and {len(entry['skipped'])} that failed" if entry["skipped"] else ""
    return f"After {runs} runs a side{failed}, {decisions}.{cost if left else ''}"


def _to_count(plan: Plan, unfinished: Sequence[Unfinished]) -> dict[str, str]:
    """The cause of each failure that can be put down to its seed: every system has finished another."""
    assert plan.stopping
    sound = {plan.stopping.system_of(row) for row in plan.rows if finished(row.chain.evaluation.run.folder)}
    if any(plan.stopping.system_of(row) not in sound for row in plan.rows):
        return {}
    return {run.folder: f"{run.cause} Log: {run.log}" for run in unfinished if run.by_itself}


class Interruption(logging.Filter):
    """Snakemake tells a handler that it failed, but not that it was asked to stop. Its log does."""

    seen = False

    def filter(self, record: logging.LogRecord) -> bool:
        self.seen |= str(record.msg).startswith(INTERRUPTED)
        return True


def go_on(plan: Plan, after_failure: bool) -> None:
    """Returns only if there is no next round."""
    unfinished = unfinished_runs(plan.layout) if after_failure else []
    unfinished = [run for run in unfinished if run.ready and not run.counted]
    failed = _to_count(plan, unfinished)
    note_look(plan, failed)
    if after_failure and not 0 < len(failed) == len(unfinished):  # the look waits for the others to be redone
        return
    with quietly():
        following = Plan(plan.study.path)
    note_look(following)
    if following.layout["stopping"] == plan.layout["stopping"]:  # as under --until
        return
    _again()


def left_out(missing: Sequence[StageRun]) -> set[str]:
    """The folders of the runs that failed in an earlier round, and of those that wait for them."""
    failed = set(os.environ.get(_FAILED, "").split())

    @cache
    def is_out(run: StageRun) -> bool:
        return not finished(run.folder) and (run.key[:10] in failed or any(map(is_out, run.parents)))

    return {run.folder for run in missing if is_out(run)} if failed else set()


def go_past_failures(jobs: Mapping[str, Sequence[StageRun]]) -> None:
    """To Snakemake a job fails as a whole. Returns only if that has held back no run which could be made."""
    undone = {
        run.folder: run
        for folder, job in jobs.items()
        for run in job
        if run.folder == folder and not finished(folder)
    }
    broken = {jobs[folder][-1].folder for folder in undone}
    failed, held_back = [], False
    for folder, run in undone.items():
        if not any(parent.folder in undone for parent in run.parents):
            needed = (parent.folder for mate in jobs[folder] for parent in mate.parents)
            if any(jobs[parent][-1].folder in broken for parent in needed if parent in jobs):
                held_back = True
            else:
                failed.append(run.key[:10])
    if held_back and failed:
        _again(**{_FAILED: " ".join([*os.environ.get(_FAILED, "").split(), *failed])})


def _again(**variables: str) -> None:
    if not any("snakemake" in word for word in sys.orig_argv[:3]):
        print("The study has more to do. Run it again.", file=sys.stderr)
        return
    sys.stdout.flush()
    sys.stderr.flush()
    if any(word == "-d" or word.startswith("--dir") for word in sys.orig_argv):
        os.chdir(os.environ.get("PWD", "."))  # where the command was started
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | variables | {AGAIN: "1"})
