"""The outcome of each of Slurm's job states, reasons for pending, and refusals to take a job.

The states are those of its manual's "Job State Codes" (26.11), with the reasons of "Job Reason Codes".
"""

import math
import re
from typing import NamedTuple

from ...store.runs import INTERRUPTIONS

MINUTE, HOUR, DAY = 60, 3600, 86400


class Ending(NamedTuple):
    cause: str
    message: str


# Another try could end otherwise. After any other cause there is none.
PASSING = (*INTERRUPTIONS, "memory", "node")

# None: the run's folder says what happened, as it must for a job that Slurm has forgotten.
ENDED: dict[str, Ending | None] = {
    "COMPLETED": None,
    "FAILED": None,
    "REVOKED": None,  # its twin in another cluster of the federation has started
    "TIMEOUT": Ending("time-limit", INTERRUPTIONS["time-limit"]),
    "PREEMPTED": Ending("preempted", INTERRUPTIONS["preempted"]),
    "OUT_OF_MEMORY": Ending("memory", "The job ran out of memory."),
    "NODE_FAIL": Ending("node", "The job's node failed."),
    "BOOT_FAIL": Ending("node", "The job's node did not start."),
    "CANCELLED": Ending("cancelled", "The job was cancelled."),
    "DEADLINE": Ending("error", "The job could not meet its deadline. Give it a later one, or less 'time'."),
}

# How many seconds a job may stay in a state before the command stops waiting. The job is then left in the
# queue, where the same command finds it again.
HELD = 0  # only a person can release it
_IN_PASSING = 2 * HOUR
PATIENCE: dict[str, float] = {
    "RUNNING": math.inf,  # until its time limit
    "PENDING": 14 * DAY,
    "EXPEDITING": 14 * DAY,
    "SUSPENDED": 7 * DAY,  # while a job that preempted it runs
    "STAGE_OUT": DAY,
    "STOPPED": 10 * MINUTE,
    **dict.fromkeys(("REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"), HELD),
    **dict.fromkeys(("COMPLETING", "CONFIGURING", "POWER_UP_NODE", "RESIZING", "SIGNALING"), _IN_PASSING),
    **dict.fromkeys(("REQUEUED", "REQUEUE_FED", "LAUNCH_FAILED", "RECONFIG_FAIL", "UPDATE_DB"), _IN_PASSING),
    # Not Slurm's. In these the job is not listed, or not yet submitted.
    "unanswered": _IN_PASSING,
    "turned away": _IN_PASSING,
    "unlisted": math.inf,  # for as long as its worker shows signs of life
}

_HELD = re.compile(r"JobHeld|JobHoldMaxRequeue|ReservationDeleted|held", re.IGNORECASE)
_TOO_LARGE = re.compile(
    r"(?:Assoc|QOS)Max\w*Per(?:Job|Node)|MaxMemPerLimit|PartitionTimeLimit|PartitionConfig|BadConstraints"
    r"|Memory specification can ?not be satisfied|Requested time limit is invalid|Memory required by task"
    r"|Requested node configuration is not available"
)
_INVALID = re.compile(r"QOSMin|Invalid(?:Account|QOS)|(?:Account|QOS)NotAllowed|DependencyNeverSatisfied")
_PER_USER = re.compile(r"QOSMax(?:Memory|Cpu|GRES|Node|Billing)PerUser")
_BUSY = re.compile(
    r"Submit(?:Job|Limit)|submit limit|Socket timed out|Unable to contact slurm|Zero Bytes|temporarily"
    r"|standby mode|Rate limit|queue full|MaxJobCount|Connection (?:refused|reset|timed out)"
    r"|Transport endpoint|Communication connection failure|Message (?:send|receive) failure"
    r"|Protocol authentication error",
    re.IGNORECASE,
)
_MEANINGS = {
    _TOO_LARGE: "it asks for more than a job may have there",
    _INVALID: "its account, QOS or dependency rules it out",
    re.compile(r"^(?:Resources|Priority)$"): "it waits for its turn",
    re.compile(r"Grp|PerUser|PerAccount|Limit$"): "a limit on your or your group's jobs is reached",
    re.compile(r"NodeDown|NotAvail|Partition(?:Down|Inactive)|DOWN"): "its nodes are down or reserved",
}


def patience(state: str, reason: str) -> float:
    if state == "PENDING" and _HELD.search(reason):
        return HELD
    return PATIENCE.get(state, _IN_PASSING)


def never_starts(reason: str, alone: bool) -> bool:
    """`alone`: the user has no job that runs, so a limit on all their jobs is too low for this one."""
    return bool(_TOO_LARGE.search(reason) or _INVALID.search(reason) or (alone and _PER_USER.search(reason)))


def is_too_large(reason: str) -> bool:
    return bool(_TOO_LARGE.search(reason) or _PER_USER.search(reason))


def may_pass(refusal: str) -> bool:
    """sbatch has one sentence for a submit limit and for too large a job, and names which before it."""
    return bool(_BUSY.search(refusal)) and not never_starts(refusal, alone=True)


def described(job_id: str, state: str, reason: str) -> str:
    if patience(state, reason) == HELD:
        why = reason if state == "PENDING" else state
        return f"Slurm job {job_id} is held ({why}). Free it with 'scontrol release {job_id}'."
    if state != "PENDING" or reason in ("", "None"):
        return f"Slurm job {job_id} is {state}."
    meaning = next((f": {text}" for pattern, text in _MEANINGS.items() if pattern.search(reason)), "")
    return f"Slurm job {job_id} is PENDING ({reason}){meaning}."
