import contextlib
import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter

import psutil
import pytest


def kill(process, jobs_too):
    """With `jobs_too`, as in a power cut. Without, the controller dies and its jobs live on."""
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
        if jobs_too:
            os.killpg(process.pid, signal.SIGKILL)
        else:
            for controller in [*psutil.Process(process.pid).children(), process]:
                controller.kill()
    process.wait()


def progress(project):
    folders = ("results/data/*", "results/*/*/*")
    marks = [
        list(project.folder.glob(f"{folder}/{name}")) for folder in folders for name in (".lock", "done.json")
    ]
    return sum(map(len, marks)) + len(project.ledger("end"))


@pytest.mark.parametrize(
    ("jobs_too", "moments"),
    [
        (True, range(0, 20, 4)),
        *(pytest.param(True, range(n, 20, 4), marks=pytest.mark.slow) for n in (1, 2, 3)),
        (False, (0, 2, 4)),
        (False, (1, 3)),
    ],
)
def test_the_same_command_finishes_after_kills(toy, toy_reference, jobs_too, moments):
    toy.tell("dawdle")
    at_kills = []
    for moment in moments:
        # Moments are spread over the run's own progress, so a slow machine meets the same ones.
        rng = random.Random(f"{jobs_too} {moment}")
        share = (moment + rng.random()) / 20 if jobs_too else (moment + 1 + rng.random()) / 10
        steps = max(round(share * progress(toy_reference)), progress(toy) + bool(at_kills))
        process = toy.start("run", "--cores", "2")
        toy.wait_for(lambda: progress(toy) >= steps or process.poll() is not None)  # noqa: B023
        time.sleep(rng.random() * 0.1)
        assert not process.poll()
        kill(process, jobs_too)
        at_kills.append((toy.records("train"), Counter(toy.ledger())))
    toy.run()
    assert toy.table() == toy_reference.table()
    for finished, started in at_kills:
        assert all(Counter(toy.ledger())[name] == started[name] for name in finished)
        assert finished.items() <= toy.records("train").items()
    if not jobs_too:
        assert len(toy.ledger()) == 3


def test_two_commands_at_once_train_each_model_once(toy, toy_reference):
    toy.tell("hold-1")
    first = toy.start("run", "--cores", "2")
    toy.wait_for(lambda: any(name.startswith("seed1") for name in toy.ledger()))
    assert ("running", {"seed": "1"}) in [(run["state"], run["levels"]) for run in toy.json("status")["runs"]]
    second = toy.start("run", "--cores", "2")
    toy.wait_for(
        lambda: any(
            "Waiting" in log.read_text() for log in toy.folder.glob("results/train/*/seed1*/launch.log")
        )
    )
    toy.tell("hold-1", on=False)
    assert (first.wait(), second.wait()) == (0, 0)
    assert len(toy.ledger()) == 3
    assert toy.table() == toy_reference.table()


@pytest.mark.parametrize(("policy", "resumed"), [("time-limit", False), ("always", True)])
def test_a_killed_training_restarts_unless_the_study_says_otherwise(toy, policy, resumed):
    toy.set("factors.seed.levels", [1])
    toy.set("defaults.train.resume", policy)
    toy.tell("hold")
    process = toy.start("run", "--cores", "2")
    toy.wait_for(lambda: any(toy.folder.glob("results/train/*/*/model/checkpoint")))
    kill(process, jobs_too=True)
    toy.tell("hold", on=False)
    assert ("Resumed from a checkpoint" in toy.run().stderr) is resumed
    assert [record["resumed"] for record in toy.records("train").values()] == [resumed]


def test_a_script_edited_while_the_study_runs_is_not_taken_for_the_old_one(toy):
    toy.set("factors.seed.levels", [1])
    toy.tell("hold")
    process = toy.start("run", "--cores", "1")
    toy.wait_for(toy.ledger)
    with (toy.folder / "toy.py").open("a") as script:
        script.write("pass\n")
    toy.tell("hold", on=False)
    assert process.wait() == 1
    assert toy.records("translate") == {}
    assert "toy.py changed after the study was started" in toy.stored("report.html").read_text()


def test_a_write_that_finds_no_room_leaves_no_result(done, root, toy_reference):
    folder = done.folder / done.table("runs.tsv")[0]["eval_dir"]
    for name in ("done.json", ".done.json", "scores.json"):
        (folder / name).unlink()
    job = folder / "job.json"
    job.write_text(job.read_text().replace(str(toy_reference.folder), str(done.folder)))
    answer = subprocess.run(
        [sys.executable, "-B", root / "scripts/work.py", root / "scripts/scorers/builtin.py", "score", job],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900)),
        capture_output=True,
        text=True,
    )
    assert (answer.returncode, "File too large" in answer.stderr, "Traceback" in answer.stderr) == (
        1,
        True,
        False,
    )
    assert not [
        path
        for path in folder.iterdir()
        if "done" in path.name or "scores" in path.name or "partial" in path.name
    ]
    done.run()
    assert done.table() == toy_reference.table()
