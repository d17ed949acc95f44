"""A bad disk, a process that was left behind and a bad scores file each end in one line, or in a retry."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys

import pytest

from runspread.pipeline.engine.progress import Progress
from runspread.store.runs import checksum

STUDY = """
name: ends
defaults:
  train: {toolkit: command, command: [python, t.py, "{seed}", "{scores}"]}
  evaluate: {metrics: [accuracy]}
factors:
  seed: {class: arbitrary, stage: train, levels: [1, 2]}
"""
SCRIPT = """
import os, sys, time
seed, scores = sys.argv[1:]
with open("ledger", "a") as stream:
    stream.write(f"start {seed}\\n")
if os.path.exists(f"orphan-{seed}"):
    os.remove(f"orphan-{seed}")
    if not (child := os.fork()):
        time.sleep(200)
        os._exit(0)
    open("pid", "w").write(str(child))
    sys.exit(1)
given = f"scores-{seed}"
open(scores, "w").write(open(given).read() if os.path.exists(given) else '{"accuracy": 8%s}' % seed)
"""


@pytest.fixture
def study(projects, tmp_path, monkeypatch):
    project = projects(tmp_path / "study")
    project.folder.mkdir()
    project.file.write_text(STUDY)
    (project.folder / "t.py").write_text(SCRIPT)
    monkeypatch.chdir(project.folder)
    return project


@pytest.mark.parametrize("text", ['{"accu', '{"accuracy": NaN}', '{"loss": 1}'])
def test_a_run_with_a_bad_scores_file_is_made_again(study, text):
    (study.folder / "scores-2").write_text(text)
    assert "for seed=2" in study.run(status=1).stderr
    study.tell("scores-2", on=False)
    study.run()
    assert sorted(study.ledger()) == ["1", "2", "2"]
    assert [float(row["score"]) for row in study.table()] == [81, 82]


def test_a_misspelt_metric_retrains_nothing_but_a_broken_file_of_an_earlier_release_does(study):
    study.set("defaults.evaluate.metrics", ["acuracy"])
    assert "some of: accuracy" in study.run(status=1).stderr
    (folder,) = study.folder.glob("results/train/*/seed2-*")
    (folder / "scores.json").write_text('{"accu')  # which release 0.1 took for finished
    for name in ("done.json", ".done.json"):
        record = json.loads((folder / name).read_text())
        record["checksums"]["scores.json"] = checksum(str(folder / "scores.json"))
        (folder / name).write_text(json.dumps(record))
    study.run(status=1)
    assert sorted(study.ledger()) == ["1", "2", "2"]


def test_a_process_that_was_left_behind_is_named_and_no_second_training_starts(study):
    study.set("factors.seed.levels", [1])
    study.tell("orphan-1")
    study.run(status=1)
    orphan = int((study.folder / "pid").read_text())
    try:
        assert f"`kill {orphan}`" in study.json("status")["runs"][0]["cause"]
        assert f"`kill {orphan}`" in study.run(status=1).stderr
        assert study.ledger() == ["1"]
    finally:
        os.kill(orphan, signal.SIGKILL)
    study.run()


def on_small_disk(study, commands):
    """Runs shell commands in a copy of the study on a disk of 1 MB, where `run` runs the study."""
    (study.folder.parent / "disk").mkdir()
    mount = "mount -t tmpfs -o size=1m tmpfs disk"
    start = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    options = {"cwd": study.folder.parent, "capture_output": True, "text": True, "timeout": 300}
    if not shutil.which("unshare") or subprocess.run([*start, mount], **options).returncode:
        pytest.skip("this account cannot mount a small disk")
    script = f'run() {{ "$0" -m runspread run --cores 1; }}; {mount}; cp study/* disk; cd disk; {commands}'
    return subprocess.run([*start, script, sys.executable], **options)


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("mount -o remount,ro .", "(Read-only file system). Run the study from"),
        ("head -c 1000000 /dev/zero > fill", "(No space left on device). Free some"),
    ],
)
def test_a_disk_that_takes_nothing_is_one_line(study, commands, cause):
    done = on_small_disk(study, f"{commands}; run")
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_disk_that_fills_during_a_run_ends_it_and_the_same_command_goes_on(study):
    fill = "if os.path.exists('to-fill'): os.remove('to-fill'); os.system('cat /dev/zero > fill')\n"
    (study.folder / "t.py").write_text(SCRIPT + fill)
    done = on_small_disk(study, "touch to-fill; run 2> ../said; echo $? > ../status; rm fill; run")
    said = (study.folder.parent / "said").read_text()
    assert "No space left on device" in said.splitlines()[-1] and "Traceback" not in said
    assert (study.folder.parent / "status").read_text() == "2\n"
    assert done.returncode == 0 and "81.5" in done.stdout


def test_an_error_in_showing_progress_does_not_reach_snakemake(study, monkeypatch):
    """Snakemake logs a job's failure before it notes that the job has ended."""

    def no_space(*_):
        raise OSError(28, "No space left on device")

    logger = logging.getLogger("snakemake.logging")
    monkeypatch.setattr(logger, "filters", [])
    progress = Progress(None, study.plan().layout, [], lambda folder: [folder])
    monkeypatch.setattr(progress, "_active", True)
    monkeypatch.setattr(progress, "_take", no_space)
    assert logger.filter(logging.makeLogRecord({"event": "job_error"}))
