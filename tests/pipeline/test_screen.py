"""What `run` shows while it works, and when it ends."""

import os
import pty
import re
import subprocess

import pytest
from scipy import stats

import runspread

REPORTS = (
    "import json, sys; json.dump({'drift': float(sys.argv[1]) + int(sys.argv[2]) / 9}, "
    "open(sys.argv[3], 'w'))"
)


def test_the_own_command_example_says_little_and_ends_with_the_answer(tmp_path, projects):
    project = projects(runspread.init(tmp_path, "own-command").parent)
    answer = project.run()
    assert len((answer.stderr + answer.stdout).splitlines()) <= 40
    sari = [row for row in project.table() if row["metric"] == "sari"]
    small, large = ([float(row["score"]) for row in sari if row["pairs"] == n] for n in ("30", "120"))
    assert stats.ttest_ind(large, small, equal_var=False).pvalue < 0.01
    lead = (sum(large) - sum(small)) / 5
    assert f"“pairs=120” is the clear winner, ahead of “pairs=30” by {lead:.2f} SARI points." in answer.stdout
    assert "more than luck? Yes." in answer.stdout and "What next? Nothing." in answer.stdout
    assert "results/studies/own-command/report.html" in answer.stdout.splitlines()[-1]
    (log,) = tmp_path.glob(".snakemake/log/*")
    assert "Job stats" in log.read_text() and "Job stats" not in answer.stderr
    assert project.run().stdout == answer.stdout


def test_a_terminal_gets_a_row_for_each_stage_and_a_failure_at_once(toy):
    toy.tell("fail-2")
    toy.tell("hold-1")
    toy.env |= {"TERM": "xterm", "COLUMNS": "200"}
    screen, terminal = pty.openpty()
    command, shown = toy.start("run", "--cores", "2", stderr=terminal), ""
    os.close(terminal)
    while not re.search(r"train .* 1 of 3 done +1 running, 1 failed", shown):
        shown += re.sub(r"\x1b\[[\d;?]*\w", "", os.read(screen, 1 << 16).decode(errors="replace"))
    assert "failed: train for seed=2" in shown and "the loss became NaN" in shown and "Time left: " in shown
    toy.tell("hold-1", on=False)
    subprocess.run(["cat"], stdin=screen, capture_output=True, check=False)
    os.close(screen)
    assert command.wait() == 1


@pytest.mark.parametrize("flag", ["--dry-run", "--show-log"])
def test_snakemakes_log_is_shown_on_request_and_in_a_dry_run(toy, flag):
    toy.set("factors.seed.levels", [1])
    answer = toy.run(flag)
    assert "Job stats" in answer.stdout + answer.stderr


def test_a_score_of_unknown_direction_is_never_called_best(toy):
    train = {"toolkit": "command", "command": ["python", "-c", REPORTS.replace("{", "{{").replace("}", "}}")]}
    train["command"] += ["{rate}", "{seed}", "{scores}"]
    toy.set("data", ...)
    toy.set("defaults", {"train": train, "evaluate": {"metrics": ["drift"]}})
    rate = {"class": "methodological", "stage": "train", "setting": "options.rate", "levels": [1, 2]}
    toy.set("factors.cleanup", ...)
    toy.set("factors.rate", rate)
    said = toy.run().stdout
    assert re.search("“rate=2” is (clearly the )?highest", said) and not re.search("best|winner", said)


def test_a_crash_in_the_analysis_keeps_the_tables_fails_the_run_and_is_tried_again(toy, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif 'snakemake' in str(sys.orig_argv):\n"
        "    sys.modules['runspread.reporting.simplification'] = None\n"
    )
    toy.env["PYTHONPATH"] = str(tmp_path)
    for _ in range(2):
        said = toy.run(status=1).stderr
        assert said.count("The analysis stopped") == 1 and "Traceback" not in said
        assert len(toy.table()) == 12 and "The analysis stopped" in toy.stored("report.html").read_text()
        assert not list(toy.folder.glob("results/studies/toy/comparisons.csv"))
    del toy.env["PYTHONPATH"]
    assert "Is first place more than luck?" in toy.run().stdout
    assert len(toy.stored("comparisons.csv").read_text().splitlines()) == 3 and len(toy.ledger()) == 3
