"""A study that adds seeds until its comparisons are decided."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import runspread
from runspread import InputError

pytestmark = pytest.mark.xdist_group("stopping")

SCRIPT = """
import json, os, sys, time
gain, seed, scores = float(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
with open("ledger", "a") as stream:
    stream.write(f"start {gain:g}/{seed}\\n")
if os.path.exists(f"fail-{gain:g}-{seed}"):
    sys.exit("the loss became NaN")
if os.path.exists(f"do-{gain:g}-{seed}"):
    exec(open(f"do-{gain:g}-{seed}").read())
while os.path.exists(f"hold-{seed}"):
    time.sleep(0.05)
with open(scores, "w") as stream:
    json.dump({"skill": 50 + gain + [0.3, -0.2, 0.0, 0.1, -0.1, 0.2][seed - 1]}, stream)
"""
STUDY = """
name: stops
defaults:
  train: {toolkit: command, command: [python, script.py, "{gain}", "{seed}", "{scores}"], files: script.py}
  evaluate: {metrics: skill}
stopping: {factor: seed, metric: skill, margin: 0.1}
factors:
  gain: {class: methodological, stage: train, setting: options.gain, levels: [0, 9, 0.8]}
  seed: {class: arbitrary, stage: train, levels: [1, 2, 3, 4, 5, 6]}
"""


def make(projects, folder):
    project = projects(folder)
    project.file.write_text(STUDY)
    (folder / "script.py").write_text(SCRIPT)
    return project


def decisions(project):
    results = runspread.compare(project.stored("scores.tsv").parent)
    return [(result["system"], result["decision"], result["runs"]) for result in results]


EXPECTED = [("9", "different", 3), ("0.8", "different", 4)]


@pytest.fixture
def stops(projects, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make(projects, tmp_path)


@pytest.fixture(scope="module")
def finished(projects, root, tmp_path_factory):
    """By plain Snakemake, started in another folder."""
    project = make(projects, tmp_path_factory.mktemp("stops"))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "-d", os.path.relpath(project.folder, root)]
    done = subprocess.run(
        [*command, "--config", f"study={project.file}"],
        cwd=root,
        env=os.environ | {"PWD": str(root)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    project.said = done.stderr
    return project


def test_only_undecided_systems_get_more_seeds(finished):
    assert decisions(finished) == EXPECTED
    assert len(finished.ledger()) == len(set(finished.ledger())) == 11
    assert "at least 9 models, and at most 18" in finished.said
    page = finished.stored("report.html").read_text()
    assert "used 11 of a budget of 18 models" in page and "looks-skill" in page and "Lan and DeMets" in page


def test_a_rule_that_is_changed_after_a_look_is_reported(finished, projects, tmp_path):
    project = projects(shutil.copytree(finished.folder, tmp_path / "copy"))
    project.set("stopping.margin", 0.2)
    assert "changed after a look: the margin was 0.1" in project.run().stderr
    assert "so the results are exploratory" in project.stored("report.html").read_text()
    assert len(project.ledger()) == 11
    with pytest.raises(InputError, match=r"changed after a look.*seeds that no look has seen"):
        runspread.compare(project.stored("scores.tsv").parent, require="better")


@pytest.mark.parametrize("how", [pytest.param(signal.SIGKILL, marks=pytest.mark.slow), signal.SIGINT])
def test_a_kill_between_two_looks_changes_nothing(stops, how):
    stops.tell("hold-4")
    # A shell starts background commands with Ctrl-C ignored, and their children inherit that.
    process = stops.start(
        "run", "--cores", "2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    try:
        stops.wait_for(lambda: sum(run.endswith("/4") for run in stops.ledger()) == 2)
    finally:
        os.killpg(process.pid, how)
        process.wait(120)
    stops.tell("hold-4", on=False)
    stops.run()
    assert decisions(stops) == EXPECTED
    assert len([run for run in stops.ledger() if not run.endswith("/4")]) == 9


def seeds_in_layout(project, gain):
    rows = json.loads(project.stored("layout.json").read_text())["rows"]
    return [row["levels"][1] for row in rows if row["levels"][0] == gain]


def test_a_diverged_seed_stays_among_the_rows_until_it_is_deleted(stops):
    stops.set("factors.gain.levels", [0, 9])
    stops.tell("fail-9-2")
    (stops.folder / "do-9-4").write_text("""open(scores, "w").write('{"skill": NaN}'); sys.exit()""")
    said = stops.run().stderr
    assert "3 runs a side and 2 that failed" in said and "seed 2 of 9: The command" in said
    stops.tell("fail-9-2", on=False)
    assert "6 already exist, 0 to make, 2 failed" in stops.run().stderr
    assert [row["seed"] for row in stops.table() if row["gain"] == "9"] == ["1", "3", "5"]
    assert seeds_in_layout(stops, "9") == ["1", "2", "3", "4", "5"]
    assert len(stops.ledger()) == 8 and decisions(stops) == EXPECTED[:1]
    for run in stops.json("status")["runs"]:
        shutil.rmtree(os.path.dirname(run["log"]))
    assert [run.prefix for run in stops.plan().missing() if run.stage == "train"] == ["seed2"]


def test_a_failure_of_the_last_seed_is_counted_too(stops):
    stops.set("factors.gain.levels", [0, 9])
    stops.set("factors.seed.levels", [1, 2, 3])
    stops.tell("fail-9-3")
    stops.run()
    assert seeds_in_layout(stops, "9") == ["1", "2", "3"] and decisions(stops) == [("9", "undecided", 2)]


def test_a_seed_that_its_machine_let_down_is_redone_and_never_replaced(stops):
    mishaps = {
        "do-0-2": "os.kill(os.getpid(), 9)",
        "do-0-3": "os.kill(os.getpid(), 15)",
        "do-9-2": "sys.exit(137)",  # as from a shell whose child was killed
        "do-9-3": "raise RuntimeError('CUDA out of memory')",
        "do-0.8-2": "raise OSError(28, 'No space left on device')",
        "do-0.8-3": "open(scores, 'w').write('{'); sys.exit()",
    }
    for name, code in mishaps.items():
        (stops.folder / name).write_text(code)
    stops.run(status=1)
    assert len(stops.ledger()) == 9 and not json.loads(stops.stored("looks.json").read_text())["failed"]
    for name in mishaps:
        stops.tell(name, on=False)
    stops.run()
    assert decisions(stops) == EXPECTED and len(stops.ledger()) == 11 + len(mishaps)


def test_a_seed_that_an_earlier_release_skipped_is_tried_again(stops):
    """Release 0.1 did not tell a killed seed from a diverged one."""
    (run,) = [row.chain.model for row in stops.plan().rows if row.levels == ("9", "2")]
    os.makedirs(run.folder)
    os.makedirs("results/studies/stops")
    with open(f"{run.folder}/attempts.json", "w") as stream:
        json.dump([{"started": 1, "ended": 2, "cause": "error", "message": "killed by signal 15"}], stream)
    with open("results/studies/stops/looks.json", "w") as stream:
        json.dump({"format": 1, "rules": [], "failed": {run.folder: "killed by signal 15"}}, stream)
    assert run.folder in [missing.folder for missing in stops.plan().missing()]


def test_a_system_that_always_fails_does_not_use_up_its_budget(stops):
    stops.set("factors.gain.levels", [0, 9])
    for seed in range(1, 7):
        stops.tell(f"fail-9-{seed}")
    stops.run(status=1)
    assert len(stops.ledger()) == 6 and not json.loads(stops.stored("looks.json").read_text())["failed"]


def test_a_look_can_take_several_seeds(finished, projects, tmp_path, monkeypatch):
    project = projects(shutil.copytree(finished.folder, tmp_path / "copy"))
    monkeypatch.chdir(project.folder)
    project.set("stopping.batch", 2)
    assert sorted(run.prefix for run in project.plan().missing() if run.stage == "train") == ["seed5"] * 2


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("stopping.factor", "sead", "Did you mean 'seed'"),
        ("stopping.factor", "gain", "arbitrary"),
        ("stopping.metric", "skil", "Did you mean 'skill'"),
        ("stopping.margin", 0, "greater than 0"),
        ("factors.seed.levels", [1, 2], "3 to 200 levels"),
        ("factors.gain.levels", [1], "nothing to decide"),
        ("factors.repeat", {"class": "arbitrary", "stage": "train", "levels": [1, 2]}, "the only one"),
    ],
)
def test_a_fault_is_named(stops, key, value, message):
    stops.set(key, value)
    with pytest.raises(InputError, match=message):
        stops.plan()


def test_a_search_for_a_winner_trains_only_those_that_could_still_win(stops, capfd):
    stops.file.write_text(STUDY.replace("margin: 0.1", "until: winner").replace("9, 0.8", "9, 8.2"))
    runspread.run(stops.file, cores=2)
    board = runspread.leaderboard(stops.stored("scores.tsv").parent)
    found = [(row["system"], row["runs"], row["clear_winner"], row["decision"]) for row in board]
    assert found == [("9", 4, True, "stop"), ("8.2", 4, False, "stop"), ("0", 3, False, "stop")]
    assert "9 leads: clear winner" in "".join(capfd.readouterr())


def test_stopping_against_a_baseline_needs_a_margin(stops):
    stops.file.write_text(STUDY.replace(", margin: 0.1", ""))
    with pytest.raises(InputError, match=r"margin.*until: winner"):
        runspread.status(stops.file)
