"""What a run's earlier jobs teach: why the last one ended, and how much the next should ask for."""

import time
from itertools import takewhile

from ...store.runs import Attempts, tail
from .slurm_states import ENDED, Ending

REFUSED = "too-large"
_GROWS_AFTER = {"memory": "memory", "time": "time-limit"}
_MOST_DOUBLINGS = 4


def _causes(folder: str) -> list[str]:
    """Latest first, back to the last request that Slurm found too large."""
    causes = (entry.get("cause", "") for entry in reversed(Attempts(folder).entries))
    return list(takewhile(lambda cause: cause != REFUSED, causes))


def grown(folder: str, what: str, asked: int, limit: float) -> int:
    """Doubles for each attempt that ran out of it, within the partition's limit."""
    doublings = min(_causes(folder).count(_GROWS_AFTER[what]), _MOST_DOUBLINGS)
    # Too much memory is refused with Slurm's own reason, so the study's request is passed on as it is.
    return int(min(asked * 2**doublings, limit if what == "time" else max(limit, asked)))


def only_time_grew(folder: str) -> bool:
    """Then the study's own request can still finish the run, from checkpoint to checkpoint."""
    return {cause for cause in _causes(folder) if cause in _GROWS_AFTER.values()} == {"time-limit"}


def ending_of(folder: str, slurm_job: str, state: str | None) -> Ending:
    """Of a job that left its run unfinished. `state` is None where Slurm has forgotten the job."""
    last = (Attempts(folder).entries or [{}])[-1]
    began = last.get("slurm_job") == slurm_job
    said = Ending(last["cause"], last["message"]) if began and "cause" in last else None
    slurms = ENDED.get(state or "")
    if slurms and not (slurms.cause == "cancelled" and said and said.cause == "preempted"):
        return slurms
    if said:
        return said
    if began:  # without cgroups, this is how running out of memory looks
        return Ending("memory", "The job was killed, most likely for its memory.")
    if (output := tail(f"{folder}/launch.log", 1)) and not output.startswith("Waiting"):
        return Ending("error", output)
    if state == "FAILED":
        return Ending(
            "error", f"Slurm job {slurm_job} failed at its start. See its log in .snakemake/slurm_logs."
        )
    return Ending("node", f"Slurm job {slurm_job} is gone, and left no word.")


def record(folder: str, slurm_job: str | None, ending: Ending) -> None:
    attempts = Attempts(folder)
    last = (attempts.entries or [{}])[-1]
    # An attempt that began is kept as it ended, even if its requeued job then never starts.
    if not slurm_job or last.get("slurm_job") != slurm_job or ending.cause == REFUSED:
        attempts.entries.append({"started": time.time(), "slurm_job": slurm_job})
    attempts.entries[-1].update(ending._asdict())
    attempts.entries[-1].setdefault("ended", time.time())
    attempts.save()
