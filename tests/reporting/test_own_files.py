"""A command replaces only what runspread wrote and nobody edited, and writes all its files or none."""

import os
import resource
import shutil
import stat
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import runspread
from runspread.store.outputs import Outputs, sealed_page
from runspread.store.report import store_tables


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@contextmanager
def files_of_at_most(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def write(version, names=("a.tex", "figures/b.csv"), overwrite=False):
    outputs = Outputs(overwrite)
    outputs.add(Path("page.html"), sealed_page(f"<!doctype html>\n{version}\n"))
    outputs.add_folder(Path("paper/.list.json"), {name: f"{name}\r\n{version}\n".encode() for name in names})
    outputs.write()


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def test_a_report_names_the_users_files_and_touches_nothing(cli):
    Path("s.csv").write_text("system,seed,score\na,1,1\na,2,2\na,3,4\nb,1,5\nb,2,7\nb,3,8\n")
    Path("paper").mkdir()
    for name in ("index.html", "paper/results.tex", "paper/main.tex"):
        Path(name).write_text("mine")
    before, words = contents("."), ("report", "s.csv", "--output", "index.html", "--paper", "paper")
    refused = cli(*words)
    assert refused.status == 2 and "index.html, paper/results.tex exist" in refused.err
    assert contents(".") == before
    assert cli(*words, "--overwrite").status == 0
    assert Path("paper/main.tex").read_text() == "mine" != Path("paper/results.tex").read_text()


@pytest.mark.parametrize("name", ["page.html", "paper/a.tex", "paper/figures/b.csv"])
def test_an_edited_file_is_refused(name):
    write(1)
    write(2)
    Path(name).write_bytes(Path(name).read_bytes() + b"% mine")
    before = contents(".")
    with pytest.raises(runspread.InputError, match=f"^{name} exists"):
        write(3)
    assert contents(".") == before


@pytest.mark.parametrize("line_ends", ["true", "input"])
def test_files_are_still_known_after_git(line_ends, monkeypatch):
    write(1)
    git = ["git", "-c", f"core.autocrlf={line_ends}", "-c", "user.name=x", "-c", "user.email=x@x.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "x"], ["clone", ".", "../clone"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    monkeypatch.chdir("../clone")
    write(2)
    assert Path("paper/a.tex").read_bytes() == b"a.tex\r\n2\n"


def test_a_file_that_is_no_longer_made_goes_unless_it_was_edited():
    write(1, ["a", "b", "c"])
    Path("paper/c").write_text("mine")
    write(2, ["a"])
    assert sorted(os.listdir("paper")) == [".list.json", "a", "c"]


def test_a_kill_between_two_files_blocks_nothing(monkeypatch):
    write(1)
    replace = os.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(os, "replace", lambda old, new: 1 / 0 if new.name == "b.csv" else replace(old, new))
        write(2)
    write(3)
    assert Path("paper/figures/b.csv").read_text().endswith("3\n")


def test_a_full_disk_changes_nothing():
    write(1)
    before = contents(".")
    outputs = Outputs()
    outputs.add_folder(Path("paper/.list.json"), {"a.tex": b"new", "more/large": bytes(9000)})
    with files_of_at_most(4000), pytest.raises(runspread.InputError, match="large: cannot be written"):
        outputs.write()
    with files_of_at_most(4000), pytest.raises(runspread.InputError, match="cannot be written"):
        runspread.init("new/study", "outputs")
    assert contents(".") == before


def test_a_link_a_mode_and_a_pipe_stay():
    Path("page.html").symlink_to("../public.html")
    write(1)
    Path("../public.html").chmod(0o640)
    write(2)
    assert Path("page.html").is_symlink() and Path("../public.html").read_text().endswith("2\n")
    assert stat.S_IMODE(Path("../public.html").stat().st_mode) == 0o640
    Path("page.html").unlink()
    os.mkfifo("page.html")
    writer = threading.Thread(target=write, args=(3,))
    writer.start()
    assert Path("page.html").read_text().endswith("3\n")
    writer.join()


def test_init_replaces_an_edited_study_only_when_told_to():
    study = runspread.init(".", "outputs")
    original = study.read_text()
    runspread.init(".", "outputs")
    study.write_text("mine")
    shutil.rmtree("data")
    with pytest.raises(runspread.InputError, match=r"study\.yaml exists"):
        runspread.init(".", "outputs")
    assert not Path("data").exists()
    assert runspread.init(".", "outputs", overwrite=True).read_text() == original


def test_an_edited_table_is_kept_under_another_name():
    Path("scores.tsv").write_text("mine")
    with pytest.warns(runspread.InputWarning, match="kept as edited-"):
        store_tables(Path(), {"scores.tsv": b"new"})
    assert sorted(path.read_text() for path in Path().glob("*scores.tsv")) == ["mine", "new"]
