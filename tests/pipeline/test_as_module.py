"""The workflow inside another Snakefile, from workflow/Snakefile, and where it refuses to run."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

import runspread
from runspread.pipeline.engine import platforms
from runspread.pipeline.environments import bundled_names

HOST = """
import runspread

module spread:
    snakefile: runspread.SNAKEFILE
    config: {"study": "study.yaml", "of_the_host": 1}
    # further

use rule * from spread as spread_*
"""
HOSTS_RULES = """
rule site:
    input: "results/studies/outputs/report.html"
    output: "site.html"
    shell: "cp {input} {output}"

onsuccess:
    print("the host is done")
"""
HOSTS_OWN_PYTHON = """
rule note:
    output: "note.txt"
    run: Path(output[0]).touch()
"""


def snakemake(folder, *words, **variables):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | variables)


@pytest.mark.parametrize(
    "more", ["", pytest.param(HOSTS_OWN_PYTHON, marks=pytest.mark.slow)], ids=["", "run"]
)
def test_the_outputs_example_runs_to_its_report_as_a_module(root, tmp_path, monkeypatch, more):
    runspread.init(tmp_path, "outputs")
    guide = (root / "docs/guide-python.md").read_text(encoding="utf-8")
    shown = re.search(r"```snakemake\n(.*?)```", guide, re.S)[1]
    (tmp_path / "Snakefile").write_text(shown + HOSTS_RULES + more)
    done = snakemake(tmp_path, "all", "site")
    assert done.returncode == 0, done.stderr[-3000:]
    assert "the host is done" in done.stdout and "Warning" not in done.stderr
    assert "large" in (tmp_path / "site.html").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert runspread.compare("study.yaml", metric="sari")[0]["better"]
    assert "Nothing to be done" in snakemake(tmp_path, "all", "site").stderr


def test_a_module_with_a_prefix_is_refused(tmp_path):
    runspread.init(tmp_path, "outputs")
    (tmp_path / "Snakefile").write_text(HOST.replace("# further", 'prefix: "spread"'))
    done = snakemake(tmp_path)
    assert done.returncode == 2
    assert "cannot take `prefix`" in done.stderr


@pytest.mark.slow
def test_a_module_whose_study_needs_conda_asks_for_it(tmp_path):
    runspread.init(tmp_path, "demo")
    (tmp_path / "Snakefile").write_text(HOST)
    done = snakemake(tmp_path)
    assert done.returncode == 2
    assert "--sdm conda" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("snakefile", ["Snakefile", "workflow/Snakefile"])
def test_both_snakefiles_plan_the_report_under_the_profile(root, tmp_path, snakefile):
    runspread.init(tmp_path, "outputs")
    done = snakemake(tmp_path, "-n", "-s", root / snakefile, "--config", "study=study.yaml")
    assert done.returncode == 0, done.stderr
    assert "profiles/default" in done.stderr
    assert "rule report:" in done.stdout


def test_apptainer_is_refused_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runspread.init(".", "outputs")
    with pytest.raises(runspread.InputError, match="no rule has one"):
        runspread.run("study.yaml", "--sdm", "conda", "apptainer")


def test_an_environment_that_the_platform_lacks_is_refused_before_anything_is_built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONDA_SUBDIR", "osx-arm64")
    monkeypatch.setenv("RUNSPREAD_CACHE", str(tmp_path / "cache"))
    runspread.init(".", "demo")
    with pytest.raises(runspread.InputError, match="pinned for linux-64, and this machine is osx-arm64"):
        runspread.run("study.yaml")
    assert not Path("cache/conda").exists()


def test_apple_silicon_has_condas_name(monkeypatch):
    monkeypatch.delenv("CONDA_SUBDIR", raising=False)
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert platforms.conda_platform() == "osx-arm64"


def test_windows_is_sent_to_wsl(monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    with pytest.raises(runspread.InputError, match="WSL"):
        platforms.check_can_run_studies()


def test_every_environment_with_a_build_for_one_platform_is_listed(root):
    listed = json.loads((root / "envs/platforms.json").read_text())
    texts = {name: (root / f"envs/{name}.yaml").read_text() for name in bundled_names()}
    bound = {name for name, text in texts.items() if "mkl" in text or name.endswith("-cuda")}
    assert bound <= listed.keys() <= texts.keys()
