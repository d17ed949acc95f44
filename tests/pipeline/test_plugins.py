"""Follows docs/plugins.md, in a venv of its own that borrows this one's packages."""

import csv
import json
import os
import re
import subprocess
import sysconfig
import venv
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.xdist_group("plugins")


@pytest.fixture(scope="module")
def followed(root, tmp_path_factory):
    folder, page = tmp_path_factory.mktemp("plugins"), (root / "docs/plugins.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"^`([\w./-]+)`\n\n```\w+\n(.*?)^```", page, re.M | re.S):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "my-plugin/my_plugin/__init__.py").touch()
    venv.create(folder / "venv")
    borrow = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    (next(folder.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(borrow)
    programs = """pip() { venv/bin/python -m pip "$@" --no-index --no-build-isolation; }
        runspread() { venv/bin/python -m runspread "$@"; }\n"""

    def shell(script, status=0):
        env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
        done = subprocess.run(
            ["bash", "-ec", programs + script], cwd=folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr[-3000:]
        return done.stdout + done.stderr

    (script,) = re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)
    return SimpleNamespace(folder=folder, shell=shell, printed=shell(script))


def test_a_study_trains_with_the_toolkit_and_scores_with_the_metric(followed):
    with (followed.folder / "results/studies/plugged/scores.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert sorted(row["metric"] for row in rows) == ["bleu"] * 6 + ["short-words"] * 6
    assert all("package=my-plugin-1.0" in row["signature"] for row in rows if row["metric"] != "bleu")
    assert len(list(followed.folder.glob("results/train/*/*/model/lexicon.json"))) == 6
    assert "What next?" in followed.printed
    assert "How many training pairs to draw" in (followed.folder / "study.schema.json").read_text()


def test_the_metric_and_the_reader_serve_the_commands(followed):
    (followed.folder / "two.txt").write_text("a long sentence here\nso it is\n")
    (row,) = json.loads(followed.shell("runspread score two.txt --metric short-words:letters=3 --json"))
    assert row["score"] == (25 + 100) / 2
    (group,) = json.loads(followed.shell("runspread summarise runs.scorelog --json 2> /dev/null"))["groups"]
    assert (group["n"], group["mean"]) == (2, 31)


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("toolkit: lexicon", "toolkit: lexicon, pars: 3", 2, "Did you mean 'pairs'?"),
        ("toolkit: lexicon", "toolkit: lexikon", 2, "Did you mean 'lexicon'?"),
        ("[5, 200]", "[5, 99999]", 1, "Lower 'pairs'."),
    ],
)
def test_mistakes_are_named(followed, old, new, status, said):
    study = (followed.folder / "plugged.yaml").read_text()
    (followed.folder / "wrong.yaml").write_text(study.replace(old, new).replace("plugged", "wrong"))
    printed = followed.shell("runspread run wrong.yaml --cores 2", status)
    assert said in printed and "Traceback" not in printed
