"""Alignment, labels and their scores. Expected values are worked by hand, or are those of EASSE's poster."""

import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from runspread import InputError, metrics
from runspread.metrics.neural import embedding_alignment
from runspread.metrics.neural.embedding_alignment import Subwords, mutual_neighbours
from runspread.metrics.simplification.alignment import match_sequences
from runspread.metrics.simplification.transformations import label

POSTER = {
    "delete-f1": [34.18, 49.46, 28.42, 40.31, 38.03],
    "move-f1": [2.64, 7.37, 1.26, 1.43, 5.10],
    "replace-f1": [23.65, 1.03, 37.21, 12.62, 34.79],
    "copy-f1": [93.50, 70.73, 92.89, 86.76, 86.70],
}
WORDS = st.lists(
    st.sampled_from(["the", "The", "a", "cat", "walk", "walked", "7", ",", "."]), max_size=9
).map(tuple)


def initials(source, target, links=None):
    source, target = tuple(source.split()), tuple(target.split())
    labels = label(source, target, match_sequences(source, target) if links is None else links)
    return "".join(name[0].upper() for name in labels.source), sorted(labels.added)


@pytest.mark.parametrize(
    ("source", "target", "expected", "added"),
    [
        ("The old cat sat .", "the cat sat .", "CDCCC", []),
        ("He purchased a house", "Then he bought a house", "CRCC", [0]),
        ("Well , he left , sadly .", "Well he left sadly", "CCCCCCC", []),
        ("Yesterday Ann left town .", "Ann left town yesterday .", "MMMMC", []),
        ("She saw big red cars", "She saw red big cars", "CCMMC", []),
        ("the cats sleep here", "cats sleep here the", "DCCC", [3]),
        ("They were walking home", "They walked home", "CDRC", []),
        ("cats sleep", "", "DD", []),
        ("", "cats sleep", "", [0, 1]),
    ],
)
def test_labels_from_the_light_aligner(source, target, expected, added):
    assert initials(source, target) == (expected, added)


@pytest.mark.parametrize(
    ("source", "target", "links", "expected", "added"),
    [
        ("he passed away today", "he died today", [(0, 0), (1, 1), (2, 1), (3, 2)], "CRRC", []),
        ("he died today", "he passed away today", [(0, 0), (1, 1), (1, 2), (2, 3)], "CRC", []),
        ("he purchased it", "he bought it", [(0, 0), (2, 2)], "CRC", []),
        ("he purchased it", "he of it", [(0, 0), (2, 2)], "CDC", [1]),
    ],
)
def test_labels_from_given_links(source, target, links, expected, added):
    assert initials(source, target, tuple(links)) == (expected, added)


@given(WORDS, WORDS)
def test_the_light_aligner_is_one_to_one_and_every_word_is_accounted_for(source, target):
    links = match_sequences(source, target)
    assert len(dict(links)) == len({j for _, j in links}) == len(links)
    labels = label(source, target, links)
    kept = [word for word, name in zip(source, labels.source, strict=True) if name != "delete"]
    assert sum(map(str.isalnum, kept)) + len(labels.added) == sum(map(str.isalnum, target))
    assert set(label(source, source, match_sequences(source, source)).source) <= {"copy"}


def test_each_label_takes_its_own_best_reference():
    # Labels: the output CDDCRC; the references CDCCCC and CCCCRC. No one moves, which scores 0.
    sources, output = ["the big old cat slept ."], ["the cat dozed ."]
    references = [["the old cat slept ."], ["the big old cat napped ."], [""]]
    scores = [metrics.parse(name).prepare(sources, references).score(output).score for name in POSTER]
    assert scores == pytest.approx([100 * 2 / 3, 0, 100, 100 * 6 / 8])


@pytest.mark.parametrize("name", POSTER)
def test_the_five_systems_rank_as_on_the_poster(poster, name):
    sources, references, outputs = poster
    prepared = metrics.parse(name).prepare(sources, references)
    assert "aligner=sequence" in prepared.signature
    assert (
        spearmanr([prepared.score(lines).score for lines in outputs.values()], POSTER[name]).statistic >= 0.8
    )


def test_a_whole_document_on_one_line_is_refused():
    with pytest.raises(InputError, match="Line 2 of the source has 2,001 tokens"):
        metrics.parse("copy-f1").prepare(["a", "a " * 2001], [["a", "a"]])


def test_only_mutual_neighbours_are_linked():
    # Subwords at 0, 50 and 90 degrees against 10 and 80: the one at 50 is nobody's nearest.
    def at(*degrees):
        return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    target = Subwords(at(80, 10) * [[9], [1]], [0, 1])
    assert mutual_neighbours(Subwords(at(0, 50, 90), [0, 1, 2]), target) == ((0, 1), (2, 0))
    assert mutual_neighbours(Subwords(at(0, 50, 90), [0, 0, 0]), target) == ((0, 0), (0, 1))
    assert mutual_neighbours(Subwords(np.empty((0, 2)), []), target) == ()


@pytest.fixture
def files(tmp_path):
    for name, line in (("source", "the old cat sat"), ("reference", "the cat sat"), ("output", "the cat")):
        (tmp_path / name).write_text(line + "\n")
    return [tmp_path / "output", "--source", tmp_path / "source", "--references", tmp_path / "reference"]


def test_the_command_scores_and_takes_its_signature_back(cli, files):
    (first,) = json.loads(cli("score", *files, "--metric", "delete-f1", "--json").out)
    (again,) = json.loads(cli("score", *files, "--metric", first["signature"], "--json").out)
    assert first["score"] == again["score"] == pytest.approx(100 * 2 / 3)


def test_a_missing_library_gives_the_command_that_installs_it(cli, files, monkeypatch):
    embedding_alignment.load.cache_clear()
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli("score", *files, "--metric", "move-f1:aligner=mbert")
    assert result.status == 2 and "pip install torch transformers" in result.err


def test_the_embedding_aligner_finds_a_moved_synonym():
    pytest.importorskip("torch", reason="needs torch and transformers")
    hub = pytest.importorskip("transformers.utils.hub", reason="needs torch and transformers")
    if not isinstance(hub.try_to_load_from_cache(embedding_alignment.MODEL, "model.safetensors"), str):
        pytest.skip(f"needs {embedding_alignment.MODEL} in Hugging Face's cache")
    source, target = "In 1990 she purchased a house", "She bought a house in 1990"
    align = embedding_alignment.load()
    by_simalign = ((0, 4), (1, 5), (2, 0), (3, 1), (4, 2), (5, 3))
    assert align(tuple(source.split()), tuple(target.split())) == by_simalign
    assert align(("\u200b",), ("word",)) == ()
    signature = metrics.parse("replace-f1:aligner=mbert").prepare([source], [[target]]).signature
    assert "aligner=mbert" in signature and "transformers=" in signature
    assert metrics.parse(signature).prepare([source], [[target]]).score([target]).score == 100
