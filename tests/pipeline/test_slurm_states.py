"""Every job state of Slurm's manual, played by a stand-in. test_slurm.py has the real scheduler."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from runspread.pipeline.engine import slurm_requests
from runspread.pipeline.engine.slurm_executor import Watch, clusters_in
from runspread.pipeline.engine.slurm_states import ENDED, PATIENCE, Ending, may_pass, never_starts

# From "Job State Codes" in the manual of Slurm 26.11: its states, and then its flags.
MANUAL = """BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PENDING PREEMPTED RUNNING
    SUSPENDED TIMEOUT COMPLETING CONFIGURING EXPEDITING LAUNCH_FAILED POWER_UP_NODE RECONFIG_FAIL REQUEUED
    REQUEUE_FED REQUEUE_HOLD RESIZING RESV_DEL_HOLD REVOKED SIGNALING SPECIAL_EXIT STAGE_OUT STOPPED
    UPDATE_DB"""
AGAIN = ["BOOT_FAIL", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", "REVOKED", "COMPLETED"]
FINAL = {"CANCELLED": "was cancelled", "DEADLINE": "deadline", "FAILED": "failed at its start"}
FINAL |= dict.fromkeys(["REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"], "scontrol release")
PASSING = [state for state in [*MANUAL.split(), "OF_A_LATER_SLURM"] if state not in (*AGAIN, *FINAL)]
POLICY = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
# Each part, the jobs that Slurm then gets for the run, and what is said if the run fails.
PARTS = {
    **{state: ({"state": state}, 2, None) for state in AGAIN},
    **{state: ({"state": state}, 1, said) for state, said in FINAL.items()},
    **{state: ({"state": state, "looks": 4}, 1, None) for state in PASSING},
    "forgotten": ({"forgotten": True}, 2, None),
    "cancelled by a user": ({"accounted": "CANCELLED by 1000"}, 1, "was cancelled"),
    "preempted, by accounting": ({"accounted": "PREEMPTED"}, 2, None),
    "running, by accounting alone": ({"accounted": "RUNNING"}, 2, None),
    "held": ({"state": "PENDING", "reason": "JobHeldAdmin"}, 1, "scontrol release"),
    "too large": ({"state": "PENDING", "reason": "QOSMaxMemoryPerJob"}, 1, "QOSMaxMemoryPerJob"),
    "submit limit": ({"refusal": f"QOSMaxSubmitJobPerUserLimit\n{POLICY}"}, 1, None),
    "timed out, and lost": ({"refusal": "Socket timed out on send/recv operation"}, 1, None),
    "timed out, but taken": ({"refusal": "Socket timed out", "state": "RUNNING", "looks": 4}, 1, None),
    "denied": ({"refusal": f"QOSMaxMemoryPerJob\n{POLICY}"}, 0, "It asked for 1000 MB"),
    "no such partition": ({"refusal": "Invalid partition name specified"}, 0, "Invalid partition"),
}

pytestmark = pytest.mark.xdist_group("states")


@pytest.fixture(scope="module")
def played(projects, tmp_path_factory):
    """One study with a seed for each part, on another cluster than the one that squeue asks by default."""
    toy = projects.toy(tmp_path_factory.mktemp("states") / "toy")
    tools = toy.folder / "bin"
    tools.mkdir()
    for name in ("sbatch", "squeue", "sacct", "scancel", "scontrol", "sinfo", "sacctmgr", "sshare"):
        words = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("stand_in_slurm.py")), name])
        (tools / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (tools / name).chmod(0o755)
    toy.env["PATH"] = f"{tools}{os.pathsep}{toy.env['PATH']}"
    toy.set("factors.seed.levels", list(range(len(PARTS))))
    parts = {str(seed): part for seed, (part, _, _) in enumerate(PARTS.values())}
    (toy.folder / "slurm.json").write_text(json.dumps({"parts": parts}))
    flags = ["--slurm-init-seconds-before-status-checks", "1", "--default-resources", "cluster=far"]
    toy.said = toy.call("run", "--profile", "slurm", *flags, "--until", "train", status=1).stderr
    toy.jobs = json.loads((toy.folder / "slurm.json").read_text())["jobs"].values()
    return toy


@pytest.mark.parametrize("name", PARTS)
def test_each_state_has_its_outcome(played, name):
    seed, (_, submitted, failure) = list(PARTS).index(name), PARTS[name]
    jobs = [job for job in played.jobs if f"_seed{seed}-" in job["comment"]]
    assert len(jobs) == submitted
    assert any(run.startswith(f"seed{seed}-") for run in played.records("train")) is (failure is None)
    if failure:
        assert any(failure in line for line in played.said.splitlines() if f"train for seed={seed}." in line)
    if name == "too large":
        assert jobs[0]["part"]["state"] == "CANCELLED"


@pytest.mark.parametrize("state", [*PASSING, "unanswered", "turned away"])
def test_only_a_running_job_is_awaited_for_any_time(state):
    watch = Watch("folder")
    for _ in range(5):
        watch.see(state)
    assert not watch.overdue
    watch.since -= 15 * 86400
    assert watch.overdue is (state != "RUNNING")


def test_the_manuals_states_are_all_known():
    assert set(MANUAL.split()) == {state for state in (*ENDED, *PATIENCE) if state.isupper()}


def test_a_limit_on_all_of_a_users_jobs_is_final_only_if_none_runs():
    assert never_starts("QOSMaxMemoryPerUser", alone=True)
    assert not never_starts("QOSMaxMemoryPerUser", alone=False)
    for reason in ("Priority", "QOSMaxJobsPerUserLimit", "AssocMaxJobsLimit", "ReqNodeNotAvail, Reserved"):
        assert not never_starts(reason, alone=True)
    assert may_pass(f"AssocMaxSubmitJobLimit {POLICY}") and not may_pass(f"QOSMaxMemoryPerUser {POLICY}")


@pytest.mark.parametrize(
    "flags", ["-M far", "-Mfar", "--clusters=far", "--clusters 'far' -t 3", "--cluster far"]
)
def test_the_cluster_is_found_however_it_is_spelled(flags):
    assert clusters_in(f"sbatch --mem 3 {flags}") == "far"


def test_a_request_that_grew_too_large_starts_again_from_the_studys(tmp_path):
    folder = str(tmp_path)
    for number in range(2):
        slurm_requests.record(folder, str(number), Ending("time-limit", ""))
    assert [slurm_requests.grown(folder, "time", 10, limit) for limit in (100, 25)] == [40, 25]
    assert slurm_requests.only_time_grew(folder)
    slurm_requests.record(folder, None, Ending(slurm_requests.REFUSED, ""))
    assert slurm_requests.grown(folder, "time", 10, 100) == 10
    assert not slurm_requests.only_time_grew(folder)
