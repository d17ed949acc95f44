"""A study with `stopping` runs in rounds: Snakemake makes the runs of one look, and the same command
starts anew.

Snakemake's checkpoints cannot do this, since one failed seed would keep the look from ever being made.
"""

import logging
import os
import sys

from ...display import format_duration
from ...errors import quietly
from ...store.layout import stage_of
from ...store.runs import finished
from ..plan.planner import Plan
from .progress import INTERRUPTED
from .states import Durations, unfinished_runs

AGAIN = "RUNSPREAD_ROUND"  # set in every round but a command's first


def note_look(plan: Plan, failed: dict[str, str] | None = None) -> None:
    if stopping := plan.stopping:
        stopping.history.note(stopping.rule if stopping.looks else None, stopping.first_outputs, failed or {})


def last_look(plan: Plan) -> str:
    entry = plan.layout.get("stopping")
    if not entry or not entry["looks"]:
        return ""
    runs = max(look["runs"] for look in entry["looks"])
    decisions = "; ".join(
        f"{look['system']}: {look['decision']}" for look in entry["looks"] if look["runs"] == runs
    )
    models = [row["model"] for row in plan.layout["rows"] if row["model"] and not finished(row["model"])]
    left = len(set(models)) + entry["most_models"] - entry["models"]
    seconds = Durations(plan.layout).of_training(left)
    cost = f" At most {left} more models" + (
        f", and {format_duration(seconds)} of training." if seconds else "."
    )
    return f"After {runs} runs a side, {decisions}.{cost * bool(left)}"


def _replaceable(plan: Plan) -> dict[str, str] | None:
    """The runs that failed, if each can be put down to its seed: another seed of its system has finished."""
    assert plan.stopping
    failed = [run for run in unfinished_runs(plan.layout) if run.ready]
    sound = {plan.stopping.system_of(row) for row in plan.rows if finished(row.chain.evaluation.run.folder)}
    lacking = {plan.stopping.system_of(row) for row in plan.rows} - sound
    if lacking or not all(
        run.state == "failed" and stage_of(run.folder) in ("train", "translate") for run in failed
    ):
        return None
    return {run.folder: f"{run.cause} Log: {run.log}" for run in failed}


class Interruption(logging.Filter):
    """Snakemake tells a handler that it failed, but not that it was asked to stop. Its log does."""

    seen = False

    def filter(self, record: logging.LogRecord) -> bool:
        self.seen |= str(record.msg).startswith(INTERRUPTED)
        return True


def go_on(plan: Plan, after_failure: bool) -> None:
    """Returns only if there is no next round."""
    failed = _replaceable(plan) if after_failure else {}
    if failed is None or (after_failure and not failed):
        return
    note_look(plan, failed)
    with quietly():
        following = Plan(plan.study.path)
    note_look(following)
    if following.layout["stopping"] == plan.layout["stopping"]:  # as under --until
        return
    if not any("snakemake" in word for word in sys.orig_argv[:3]):
        print("The study has more to do. Run it again.", file=sys.stderr)
        return
    sys.stdout.flush()
    sys.stderr.flush()
    if any(word == "-d" or word.startswith("--dir") for word in sys.orig_argv):
        os.chdir(os.environ.get("PWD", "."))  # where the command was started
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {AGAIN: "1"})
