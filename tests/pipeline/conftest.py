import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import runspread
from runspread.pipeline.plan.planner import Plan

TOY = """
name: toy
data:
  train: {source: train.src, target: train.tgt}
  dev: {source: dev.src, target: dev.tgt}
  test: {source: test.src, references: [test.ref]}
defaults:
  train:
    toolkit: command
    command: [python, toy.py, train, "{seed}", "{model}", "{train_source}"]
    files: [toy.py]
    memory: 1GB
    time: 10m
  translate:
    command: [python, toy.py, decode, "{seed}", "{model}", "{source}", "{output}"]
    files: [toy.py]
    memory: 1GB
  postprocess: {env: installed}
  evaluate: {env: installed, metrics: [sari, bleu]}
factors:
  seed: {class: arbitrary, stage: train, levels: [1, 2, 3]}
  cleanup:
    class: methodological
    stage: postprocess
    levels: {raw: {steps: []}, no-unk: {steps: [remove-unk]}}
"""


class Project:
    """A folder with a study in it, used as a person would use it."""

    prefix = ()

    def __init__(self, folder):
        self.folder = Path(folder)
        self.file = self.folder / "study.yaml"
        self.env = dict(os.environ)

    @classmethod
    def toy(cls, folder):
        project = cls(folder)
        project.folder.mkdir(parents=True)
        project.file.write_text(TOY)
        shutil.copy(Path(__file__).with_name("toy.py"), folder)
        for split in ("train", "dev", "test"):
            lines = [f"the {split} physician number {n} purchased a large house today ." for n in range(12)]
            (project.folder / f"{split}.src").write_text("\n".join(lines) + "\n")
            simple = "\n".join(lines).replace("physician", "doctor").replace(" today", "") + "\n"
            (project.folder / (f"{split}.ref" if split == "test" else f"{split}.tgt")).write_text(simple)
        return project

    def set(self, key, value):
        study = yaml.safe_load(self.file.read_text())
        *parents, last = key.split(".")
        within = study
        for name in parents:
            within = within.setdefault(name, {})
        if value is ...:
            del within[last]
        else:
            within[last] = value
        self.file.write_text(yaml.safe_dump(study, sort_keys=False))

    def replace(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    def start(self, *words, **options):
        command = [*self.prefix, sys.executable, "-m", "runspread", *map(str, words)]
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, start_new_session=True, **options)

    def call(self, *words, status=0):
        process = self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        try:
            out, err = process.communicate(timeout=900)
        finally:
            process.kill()
        assert process.returncode == status, err[-4000:]
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def run(self, *flags, status=0):
        return self.call("run", "--cores", "2", *flags, status=status)

    def json(self, *words, status=0):
        return json.loads(self.call(*words, "--json", status=status).stdout)

    def plan(self):
        return Plan(self.file)

    def keys(self, stage):
        return {run.folder for run in self.plan().runs.values() if run.stage == stage}

    def stored(self, name):
        (path,) = self.folder.glob(f"results/studies/*/{name}")
        return path

    def table(self, name="scores.tsv"):
        with self.stored(name).open(newline="", encoding="utf-8") as stream:
            return list(csv.DictReader(stream, delimiter="\t"))

    def records(self, stage):
        paths = self.folder.glob(f"results/{stage}/*/*/done.json")
        return {path.parent.name: json.loads(path.read_text()) for path in paths}

    def ledger(self, event="start"):
        path = self.folder / "ledger"
        lines = path.read_text().splitlines() if path.exists() else []
        return [line.split()[1] for line in lines if line.startswith(event)]

    def tell(self, what, on=True):
        (self.folder / what).touch() if on else (self.folder / what).unlink()

    @staticmethod
    def wait_for(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)


@pytest.fixture(scope="session")
def projects():
    return Project


@pytest.fixture
def toy(tmp_path, monkeypatch):
    project = Project.toy(tmp_path / "my study's folder")
    monkeypatch.chdir(project.folder)
    return project


@pytest.fixture(scope="session")
def toy_reference(tmp_path_factory):
    project = Project.toy(tmp_path_factory.mktemp("reference") / "toy")
    project.output = project.run()
    return project


@pytest.fixture
def done(toy_reference, tmp_path, monkeypatch):
    """The toy study, finished, and then copied to another place."""
    project = Project(shutil.copytree(toy_reference.folder, tmp_path / "moved here"))
    monkeypatch.chdir(project.folder)
    return project


@pytest.fixture
def demo(tmp_path, monkeypatch):
    project = Project(runspread.init(tmp_path / "demo").parent)
    monkeypatch.chdir(project.folder)
    return project


@pytest.fixture(scope="session")
def demo_done(tmp_path_factory):
    project = Project(runspread.init(tmp_path_factory.mktemp("demo") / "with space").parent)
    project.output = project.run()
    return project
