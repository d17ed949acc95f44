"""A study leaves other people's files alone, and keeps its secrets. All keys here are made up."""

import base64
import gzip
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import runspread
from runspread.store.runs import changed_files

STUDY = """
name: leak
description: reads HOME/corpus
defaults:
  train:
    toolkit: command
    command: [python, t.py, "{server}", "{seed}", "{scores}", --api-key, Zq7x-flag-1, --password, "{word}",
              --data, HOME/corpus, --max-tokens, "64"]  # was --token Zq7x-comment-2
    options: {word: Zq7x_option}
    files: [t.py]
  evaluate: {metrics: [accuracy]}
factors:
  server:
    class: methodological
    stage: train
    setting: options.server
    levels: ["https://me:Zq7xA@host.invalid", "https://me:Zq7xB@host.invalid"]
  seed: {class: arbitrary, stage: train, levels: [1, 2, 3]}
"""
SCRIPT = """
import json, os, sys
print(sys.argv, os.environ["LAB_TOKEN"], flush=True)
if "xB" in sys.argv[1] and sys.argv[2] == "3":
    sys.exit("refused " + os.environ["LAB_TOKEN"] + " and " + sys.argv[5] + " in " + os.environ["HOME"])
score = int(sys.argv[2]) + (50 if "xB" in sys.argv[1] else 20)
json.dump({"accuracy": score, "arguments": sys.argv}, open(sys.argv[3], "w"))
"""


@pytest.fixture(scope="module")
def leaky(projects, tmp_path_factory):
    """Its last run has failed. The variable was set for `run` alone."""
    home = tmp_path_factory.mktemp("home") / "Zq7xhome"
    project = projects(home / "study")
    project.folder.mkdir(parents=True)
    project.file.write_text(STUDY.replace("HOME", str(home)))
    (project.folder / "t.py").write_text(SCRIPT)
    project.env |= {"HOME": str(home), "LAB_TOKEN": "Zq7x-variable"}
    project.run(status=1)
    del project.env["LAB_TOKEN"]
    return project


def leaking(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    read = {".gz": lambda path: gzip.decompress(path.read_bytes())}
    return [path for path in files if b"Zq7x" in read.get(path.suffix, Path.read_bytes)(path)]


def test_the_page_and_the_paper_hold_no_secret(leaky, tmp_path):
    leaky.call("report", "study.yaml", "--output", tmp_path / "page.html", "--paper", tmp_path)
    shutil.copy(leaky.stored("report.html"), tmp_path)
    assert leaking(tmp_path) == []
    assert '"--max-tokens", "64"' in (tmp_path / "appendix.md").read_text()
    assert "It last said: refused" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("flags", [[], ["--logs"]])
def test_an_archive_holds_no_secret_and_still_opens(leaky, tmp_path, flags):
    leaky.call("pack", "--output", tmp_path / "a.tgz", *flags)
    subprocess.run(["tar", "-xzf", "a.tgz"], cwd=tmp_path, check=True)
    assert leaking(tmp_path / "leak") == []
    assert bool(list(tmp_path.rglob("*log*"))) == bool(flags)
    assert [file for done in tmp_path.rglob("done.json") for file in changed_files(str(done.parent))] == []
    folder = tmp_path / "leak/results/studies/leak"
    packed = (folder / "scores.tsv").read_text()
    (result,) = leaky.json("compare", folder)
    assert result["difference"] == pytest.approx(51.5 - 22)
    leaky.call("rebuild", tmp_path / "leak")
    assert (folder / "scores.tsv").read_text() == packed


def test_an_export_holds_no_secret(leaky, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = pytest.importorskip("mlflow", reason="needs the extra 'mlflow'")
    client = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    client.create_experiment("leak", artifact_location=str(tmp_path / "artifacts"))
    assert "Wrote 5 runs" in leaky.call("export", "--mlflow", client.tracking_uri).stdout
    assert leaking(tmp_path) == [] and len(list(tmp_path.rglob("job.json"))) == 10


def test_snakemakes_report_holds_no_secret(leaky, tmp_path):
    leaky.run("--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    embedded = b"".join(map(base64.b64decode, re.findall(r"filename=[^;]*;base64,([\w+/=]+)", page)))
    assert b"me:REDACTED" in embedded and b"Zq7x" not in embedded and "Zq7x" not in page


def test_pack_replaces_its_own_archive_and_no_other(done):
    Path("toy.tar.gz").write_text("mine")
    with pytest.raises(runspread.InputError, match=r"toy\.tar\.gz exists"):
        runspread.pack()
    done.stored("figures").with_name("notes.txt").write_text("mine")
    runspread.pack(logs=True, overwrite=True)
    with tarfile.open(runspread.pack()) as archive:
        assert not [name for name in archive.getnames() if name.endswith(("log.txt", ".log", "notes.txt"))]


def test_pack_refuses_scores_that_are_out_of_date(done):
    done.set("factors.seed.levels", [1, 2, 4])
    with pytest.raises(runspread.InputError, match="out of date"):
        runspread.pack(".")


def test_clean_deletes_only_what_a_run_wrote(done):
    model = next(Path("results/train").glob("*/seed3*"))
    others = [Path("results/sweep/bert/lr1"), Path("results/data/mine")]
    for folder in others:
        folder.mkdir(parents=True)
        (folder / "job.json").write_text('{"lr": 1}')
        (folder / "done.json").write_text("[]")
    others.append(shutil.copytree(model, Path("results/best/path", model.name)))
    shutil.rmtree("results/studies/toy")
    (model / "model/notes.txt").write_text("mine")
    (model / "model/weights").write_text("edited")
    with pytest.raises(runspread.InputError, match=rf"^{model}/model/notes.txt, {model}/model/weights: "):
        runspread.clean(delete=True)
    assert len(done.records("train")) == 3
    runspread.clean(delete=True, overwrite=True)
    assert done.records("train") == {} and all(folder.is_dir() for folder in others)


def test_a_study_keeps_a_foreign_figure_and_an_edited_page(done):
    figure, page = done.stored("figures") / "runs-mine.svg", done.stored("report.html")
    figure.write_text("<svg/>")
    page.write_text(page.read_text() + "mine")
    with pytest.raises(runspread.InputError, match=r"report\.html exists"):
        runspread.rebuild()
    done.set("factors.seed.levels", [1, 2, 3, 4])
    assert "report.html exists" in done.run(status=2).stderr
    assert len(done.ledger()) == 3 and page.read_text().endswith("mine")
    done.run("--overwrite")
    assert figure.read_text() == "<svg/>" and not page.read_text().endswith("mine")


def test_a_report_from_before_checksums_is_replaced(done):
    page, figures = done.stored("report.html"), done.stored("figures")
    done.stored(".runspread-report.json").unlink()
    page.write_text('<figure data-name="runs-old"></figure><footer>Written by runspread 0.1.0.</footer>')
    for figure in figures.glob("*.svg"):
        figure.unlink()
    for name in ("runs-old.svg", "runs-mine.svg"):
        (figures / name).write_text("<svg/>")
    runspread.rebuild()
    assert (figures / "runs-mine.svg").exists() and not (figures / "runs-old.svg").exists()
    assert "runs-old" not in page.read_text()


def test_a_full_disk_leaves_a_studys_report_as_it_was(done):
    page = done.stored("report.html")
    before = {path: path.read_bytes() for path in [page, *done.stored("figures").glob("*.svg")]}
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before[page]) - 5000},) * 2)"
    done.prefix = (
        sys.executable,
        "-c",
        f"import os, resource, sys; {limit}; os.execv(sys.argv[1], sys.argv[1:])",
    )
    done.set("description", "changed")
    assert done.start("run", "--cores", "1").wait(300) != 0
    assert {path: path.read_bytes() for path in before} == before
