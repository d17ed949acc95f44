"""Many outputs: other processes change nothing, keep to the job's cores, and show a bar on a terminal."""

import io
import json
import os
import random
import signal
import subprocess
import sys
import time
import warnings

import pytest

import runspread
from runspread.metrics import base, batch, processes
from runspread.system import display

HURRY = {"_TRIAL": 0, "_WORKER_SECONDS": 1e-9, "_HELD": 2000}


def lines(seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(["a", "b", "c.", "Dé", "<unk>"], k=rng.randrange(9))) for _ in range(30)]


def scored(outputs, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = runspread.score(outputs, source=lines(-1), references=[lines(-2), lines(-3)], **options)
        except runspread.InputError as error:
            found = str(error)
    return found, [str(warning.message) for warning in caught]


def test_other_processes_give_the_same_scores_warnings_and_errors(monkeypatch):
    monkeypatch.setattr(base, "_PART", 400)
    good = [lines(seed) for seed in range(9)]
    bad = [*good, ["a " * 5001, *good[0][1:]], good[0][1:]]
    chosen = ["sari-xu", "exact-copies", "bleu", "chrf++", "ter", "rougeL:tokeniser=rouge"]
    options = {"metric": chosen, "per_sentence": True, "copy_source": True}
    monkeypatch.setattr(batch, "cores", lambda: 1)
    serial = [scored(outputs, **options) for outputs in (good, bad)]
    assert serial[0][1] and serial[1][0].startswith("output 10: Line 1 of the output has 5,001 words")

    for name, value in (HURRY | {"cores": lambda: 2}).items():
        monkeypatch.setattr(batch, name, value)
    here, count = [], batch._count
    monkeypatch.setattr(batch, "_count", lambda *given: here.append(1) or count(*given))
    assert [scored(outputs, **options) for outputs in (good, bad)] == serial
    assert len(here) == 2


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, runspread, runspread.metrics.batch as batch\n"
        f"vars(batch).update({HURRY}, cores=lambda: 2)\n"
        "rows = runspread.score([['a b'], ['a c'], ['d e'], ['b a']], references=[['a b']], metric='ter')\n"
        "print([[row['score'] for row in rows], int('joblib' in sys.modules)])\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (json.loads(done.stdout), done.stderr) == ([[0, 50, 100, 50], 1], "")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_workers_end_with_their_parent(ending):
    code = (
        "import signal, sys, time; from runspread.metrics.processes import in_processes\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try:\n"
        "    for _ in in_processes(time.sleep, [(0,), (90,), (90,)], 2): print(flush=True)\n"
        "except KeyboardInterrupt: sys.exit(130)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True, **pipes) as parent:
        parent.stdout.readline()
        time.sleep(0.1)
        (os.killpg if ending == signal.SIGINT else os.kill)(parent.pid, ending)
        _, said = parent.communicate(timeout=60)  # the workers hold these pipes too
    assert b"Traceback" not in said and parent.returncode in (130, -signal.SIGKILL)


def test_the_cores_are_those_that_the_job_allows(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.setattr("multiprocessing.parent_process", lambda: None)
    monkeypatch.setattr(os, "environ", {"OMP_NUM_THREADS": "0"})
    assert processes.cores() == 16
    for name, allowed in (("SLURM_CPUS_ON_NODE", 8), ("SLURM_CPUS_PER_TASK", 4), ("OMP_NUM_THREADS", 2)):
        os.environ[name] = str(allowed)
        assert processes.cores() == allowed
    monkeypatch.setattr("multiprocessing.parent_process", object)
    assert processes.cores() == 1


@pytest.mark.parametrize(
    ("terminal", "patience", "drawn"), [(True, 0, True), (False, 0, False), (True, 99, False)]
)
def test_a_bar_is_drawn_for_long_work_on_a_terminal(monkeypatch, capsys, terminal, patience, drawn):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(display, "_PATIENCE", patience)
    scored([lines(0), lines(1)], metric="bleu")
    assert (
        ("Scoring" in stream.getvalue() and "100%" in stream.getvalue()) if drawn else not stream.getvalue()
    )
    assert sys.stderr is stream and not capsys.readouterr().out
