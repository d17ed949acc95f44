"""A ```sh block after the line `<!-- run -->` is run, with its page's other such blocks, in a new folder."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import runspread

DOCS = Path(__file__).resolve().parents[2] / "docs"


def commands(page):
    return re.findall(r"^<!-- run -->\n+```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page.name for page in sorted(DOCS.glob("*.md")) if commands(page)])
def test_a_pages_commands_run(page, tmp_path, write_log):
    if page == "logs.md":  # its reader has logs already
        random = np.random.default_rng(0)
        for model, skill in (("base", 0.6), ("tuned", 0.7)):
            tasks = {task: 1.0 * (random.random(400) < skill) for task in ("arc_easy", "piqa")}
            write_log(tmp_path / "logs" / model, f"org/{model}", tasks)
    blocks = commands(DOCS / page)
    assert len(blocks) == len(re.findall("^<!-- run -->$", (DOCS / page).read_text(encoding="utf-8"), re.M))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["bash", "-euxo", "pipefail", "-c", "\n".join(blocks)]
    done = subprocess.run(
        script, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    printed = " ".join(done.stdout.split())
    for shown in re.findall(r"^<!-- prints -->\n```\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S):
        assert " ".join(shown.split()) in printed


def test_the_reference_has_every_function_and_keyword():
    text = (DOCS / "reference.md").read_text(encoding="utf-8")
    shared = dict(re.findall(r"^\| (\w+ options) \|(.*)", text, re.M))
    for name in runspread.__all__:
        row = re.search(rf"^\| \[?`{name}\b.*", text, re.M)
        assert row, name
        if inspect.isfunction(function := getattr(runspread, name)):
            groups = row[0] + " table options, text options" * ("(table" in row[0])
            described = row[0] + "".join(keywords for group, keywords in shared.items() if group in groups)
            words = re.findall(r"\w+", described)
            assert [key for key in inspect.signature(function).parameters if key not in words] == [], name
