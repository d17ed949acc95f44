import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
DEMO = ROOT / "resources" / "demo"
WORK = ROOT / "scripts" / "work.py"
T5 = {"model": "google-t5/t5-small", "revision": "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"}


class Study:
    """A study on the demo corpus, in a folder of its own, run as a user would run it."""

    def __init__(self, folder, **parts):
        self.folder, self.path = folder, folder / "study.yaml"
        data = {
            split: {"source": f"{DEMO}/{split}.complex", "target": f"{DEMO}/{split}.simple"}
            for split in ("train", "dev")
        }
        data["test"] = {"source": f"{DEMO}/test.complex", "references": f"{DEMO}/test.simple.0"}
        study = {"name": "toolkit", **parts, "data": data | parts.get("data", {})}
        self.path.write_text(yaml.safe_dump(study, sort_keys=False))

    def run(self, *flags):
        command = [sys.executable, "-m", "runspread", "run", "--cores", "1", *flags]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        logs = "".join(path.read_text() for path in self.folder.glob("results/*/*/*/launch.log"))
        assert done.returncode == 0, done.stderr[-2000:] + logs[-4000:]
        return self

    def row(self, **levels):
        with (self.folder / "results/studies/toolkit/runs.tsv").open() as stream:
            rows = list(csv.DictReader(stream, delimiter="\t"))
        (row,) = [row for row in rows if levels.items() <= row.items()]
        return row

    def output(self, **levels):
        return (self.folder / self.row(**levels)["output_file"]).read_bytes().decode().split("\n")[:-1]

    def runs(self, stage):
        return sorted(path.parent for path in self.folder.glob(f"results/{stage}/*/*/done.json"))

    @staticmethod
    def read(run, name="done"):
        return json.loads((run / f"{name}.json").read_text())

    def variant(self, run, worker, action, name, **settings):
        """A finished run's job with other settings, in a new folder: that folder, and its command."""
        job = json.loads(json.dumps(self.read(run, "job")).replace(self.read(run, "job")["folder"], name))
        job["settings"] |= settings
        job["allocation"]["resume"] = "always"
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir()
        (self.folder / name / "job.json").write_text(json.dumps(job))
        command = [self.read(run)["interpreter"], WORK, WORK.parent / worker, action, f"{name}/job.json"]
        return self.folder / name, command

    def failure(self, *arguments, **settings):
        """What a variant that must fail tells the user."""
        folder, command = self.variant(*arguments, "failing", **settings)
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 1 and not (folder / "done.json").exists()
        assert "Traceback" not in done.stderr + (folder / "log.txt").read_text(), done.stderr
        return done.stderr


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return lambda **parts: Study(tmp_path_factory.mktemp("study"), **parts)


@pytest.fixture(scope="session")
def t5(study):
    """The interpreter of the Hugging Face environment, and t5-small as the download stage leaves it."""
    made = study(defaults={"train": {"toolkit": "huggingface", "updates": 1, **T5}})
    (run,) = made.run("--until", "download").runs("download")
    return made.read(run)["interpreter"], run / "pretrained"
