import json
import shutil
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import runspread


class Page(HTMLParser):
    """A report as a reader's browser would take it: its tables by class, its text and its tags."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tables, self.tags, self.ids, self.files = html, {}, [], [], {}
        self._pieces, self._cell, self._file, self._hidden = [], None, None, False
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())
        self.first_screen = self.text.partition("Every system’s numbers")[0]
        self.results = json.JSONDecoder().raw_decode(html.partition("const results = ")[2])[0]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append(tag)
        self.ids += [attributes["id"]] if "id" in attributes else []
        self._hidden = tag in ("script", "style")
        if tag == "table":
            self._rows = []
            self.tables.setdefault(attributes.get("id") or attributes.get("class"), []).append(self._rows)
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._cell = []
        elif tag == "textarea":
            self._file = attributes["data-file"]

    def handle_data(self, data):
        if self._file:
            self.files[self._file] = self.files.get(self._file, "") + data
        elif not self._hidden:
            self._pieces.append(data)
            if self._cell is not None:
                self._cell.append(data)

    def handle_endtag(self, tag):
        self._hidden, self._file = False, None
        if tag in ("td", "th"):
            self._rows[-1].append("".join(self._cell).replace("−", "-"))
            self._cell = None


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    def call(table, with_paper=False, **options):
        folder = tmp_path_factory.mktemp("report")
        paper = folder / "paper" if with_paper else None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", runspread.InputWarning)
            path = runspread.report(table, output=folder / "report.html", paper=paper, **options)
        page = Page(path.read_text(encoding="utf-8"))
        page.path, page.paper = path, paper
        return page

    return call


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The own-command example with three seeds, finished."""
    root = runspread.init(tmp_path_factory.mktemp("study") / "my study", "own-command").parent
    file = root / "study.yaml"
    file.write_text(file.read_text().replace("[1, 2, 3, 4, 5]", "[1, 2, 3]"))

    def run(*flags):
        command = [sys.executable, "-m", "runspread", "run", "--cores", "2", *flags]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-3000:]

    run()
    return SimpleNamespace(root=root, folder=root / "results/studies/own-command", run=run)


@pytest.fixture
def copied(study, tmp_path):
    """A copy of that study, to be changed."""
    root = shutil.copytree(study.root, tmp_path / "copy")

    def edit(path, change):
        content = json.loads(path.read_text())
        change(content)
        path.write_text(json.dumps(content))

    return SimpleNamespace(root=root, folder=root / "results/studies/own-command", edit=edit)


@pytest.fixture(scope="session")
def sentences():
    """3 systems × 2 prompts × 4 seeds × 30 sentences. `big` gains 4 under one prompt, and loses 4."""
    random = np.random.default_rng(3)
    difficulty = random.normal(40, 8, 30)
    gains = {"base": (0, 0), "big": (4, -4), "tuned": (5, 5)}
    rows = [
        (system, prompt, seed, item, item % 7 + 3, difficulty[item] + gain + luck + random.normal(0, 2))
        for system, own in gains.items()
        for seed, luck in enumerate(random.normal(0, 1, 4), 1)
        for prompt, gain in zip(("short", "long"), own, strict=True)
        for item in range(30)
    ]
    return pd.DataFrame(rows, columns=["system", "prompt", "seed", "item", "words", "score"])


@pytest.fixture(scope="session")
def plain(write, sentences):
    return write(sentences, baseline="base", run="seed", with_paper=True)


@pytest.fixture(scope="session")
def awkward_names():
    return [
        "<script>",
        "a_b & 50%",
        "=1+1",
        "</textarea><script>alert(1)</script>",
        r"[1] $x^2$ \input{y} #~|",
        '*é λ 中文 "q" `t` a--b',
        "@SUM(A1)",
    ]


@pytest.fixture(scope="session")
def awkward(write, awkward_names):
    random = np.random.default_rng(1)
    rows = [
        {
            "system": name,
            "seed": seed,
            "<b>set_up": level,
            "metric": "f_1 <i>%",
            "score": random.normal(50 + i),
        }
        for i, name in enumerate(awkward_names)
        for seed in (1, 2, 3)
        for level in awkward_names[:2]
    ]
    return write(rows, factor="<b>set_up", with_paper=True)


@pytest.fixture(scope="session")
def twelve_scores():
    """TER falls from s01 to s11, and s12 is as good as s11. On `talks`, s03 is far better than all."""
    random = np.random.default_rng(4)
    rows = [
        (
            f"s{n:02}",
            test_set,
            seed,
            "ter",
            level - 2 * min(n, 11) - 25 * ((n, test_set) == (3, "talks")) + luck,
        )
        for test_set, level in (("news", 70), ("speech", 75), ("social", 80), ("talks", 72))
        for n in range(1, 13)
        for seed, luck in enumerate(random.normal(0, 0.3, 5), 1)
    ]
    return pd.DataFrame(rows, columns=["system", "test_set", "seed", "metric", "score"])


@pytest.fixture(scope="session")
def twelve(write, twelve_scores):
    return write(twelve_scores, with_paper=True)


@pytest.fixture(scope="session")
def table3(write, root):
    return write(
        root / "resources/popovic2023/table3.csv", factor=["postprocessing", "generated_by", "scored_by"]
    )


@pytest.fixture(scope="session")
def domain_scores():
    """Three fixed systems on 120 model-written items. `flips` gains 5 on news, and loses 5 on chat."""
    random = np.random.default_rng(5)
    gains = {"steady & sure": (0, 0, 0), "flips": (5, -5, 0), "weak": (-4, -4, -4)}
    rows = [
        {
            "system": system,
            "item": f"q{item}",
            "domain": ("news", "chat", "law")[item % 3],
            "source": f"Question {item}." + " It goes on." * 80,
            "target": "the <b>target</b>",
            "output": f"Answer of {system}: 很{'好' if system == 'flips' else '坏'}。",
            "score": level + gain[item % 3] + random.normal(0, 2),
        }
        for item, level in enumerate(random.normal(50, 8, 120))
        for system, gain in gains.items()
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="session")
def domains(write, domain_scores):
    return write(domain_scores, fixed=True)
