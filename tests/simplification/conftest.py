"""All sample sentences and parses in these tests are model-written."""

import pytest

from runspread.metrics.tokens import nltk_data
from runspread.text import catalogue, named_sets
from runspread.text.lines import read_lines


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNSPREAD_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def no_punkt(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    nltk_data.sentence_splitter.cache_clear()
    yield
    nltk_data.sentence_splitter.cache_clear()


@pytest.fixture
def punkt(no_punkt, write_nltk_data, tmp_path, monkeypatch):
    folder = write_nltk_data(tmp_path / "nltk_data")
    for path in [folder, *folder.rglob("*")]:  # NLTK itself refuses what others can write to
        path.chmod(0o700)
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk_data")])
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk_data"))


@pytest.fixture
def poster(shared):
    """The legacy TurkCorpus's sources and references, and the five outputs on EASSE's poster."""
    test_set = named_sets.find("turkcorpus-legacy")
    sources, *references = (
        read_lines(catalogue.fetch(key)) for key in (test_set.source, *test_set.references)
    )
    folder = "feralvam/easse/easse/resources/data/system_outputs/turkcorpus/test/tok.low"
    names = ("PBMT-R", "Hybrid", "SBMT-SARI", "Dress-Ls", "DMASS-DCSS")
    return (
        sources,
        references,
        {name: read_lines(catalogue.fetch(f"{folder}/{name}.tok.low")) for name in names},
    )
