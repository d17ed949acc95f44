"""All sample sentences in these tests are model-written."""

import csv
import os
from functools import cache
from types import SimpleNamespace

import pytest

from runspread.text import lines as text
from runspread.text import named_sets


def _clear_punkt():
    from runspread.metrics.tokens import nltk_data, tokenisers

    nltk_data.sentence_splitter.cache_clear()
    tokenisers._library_splitter.cache_clear()


@pytest.fixture(autouse=True)
def _own_cache(request, tmp_path, monkeypatch):
    if not request.node.get_closest_marker("conda"):
        monkeypatch.setenv("RUNSPREAD_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def no_nltk_data(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    _clear_punkt()
    yield
    _clear_punkt()


@pytest.fixture
def tiny_nltk_data(no_nltk_data, write_nltk_data, tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(write_nltk_data(tmp_path / "nltk_data"))])


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        (tmp_path / name).write_bytes("".join(line + "\n" for line in lines).encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def public(shared):
    """The public data, and the values that other tools gave for it."""

    @cache
    def test_set(name):
        found = named_sets.find(name)
        paths = [shared / "data" / key for key in found.references]
        return text.read_lines(shared / "data" / found.source), text.read_references(paths)

    def expected(name):
        with open(shared / "expected/metrics" / name, newline="") as stream:
            return list(csv.DictReader(stream))

    return SimpleNamespace(
        test_set=test_set,
        expected=expected,
        easse=shared / "data/feralvam/easse/easse/resources/data",
        nts=shared / "data/senisioi/NeuralTextSimplification/predictions",
    )


@pytest.fixture
def easse_python():
    if not (folder := os.environ.get("RUNSPREAD_EASSE_ENV")):
        pytest.skip("needs EASSE: set RUNSPREAD_EASSE_ENV to the folder of an environment that has it")
    return os.path.join(folder, "bin", "python")
