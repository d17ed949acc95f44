"""The toolkits for word vectors."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec

from runspread.pipeline.adapters import TOOLKITS

TEXT = "a b c d e\n\nf rare g\nh\n" + "a b c d e f g h\n" * 3


@pytest.mark.parametrize(
    ("toolkit", "given", "kind", "arguments"),
    [
        ("word2vec", {}, Word2Vec, {}),
        ("word2vec", {"architecture": "skip-gram", "options": {"hs": 1}}, Word2Vec, {"sg": 1, "hs": 1}),
        ("fasttext", {"buckets": 1000, "max_ngram": 4}, FastText, {"bucket": 1000, "max_n": 4}),
    ],
)
def test_the_worker_gives_gensims_vectors(worker, gensim_data, tmp_path, toolkit, given, kind, arguments):
    text = gensim_data / "lee.cor"
    lines = text.read_text(encoding="latin-1").splitlines()
    (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
    job = {
        "settings": TOOLKITS[toolkit].train(toolkit=toolkit, seed=7, **given).hashed(),
        "inputs": {"train_source": str(tmp_path / "text")},
        "outputs": {"output": str(tmp_path / "vectors.bin"), "model": str(tmp_path / "model")},
    }
    worker("toolkits/gensim_vectors.py").train(job)
    found = KeyedVectors.load_word2vec_format(job["outputs"]["output"], binary=True)
    expected = kind([line.split() for line in lines], seed=7, workers=1, **arguments).wv
    assert found.index_to_key == expected.index_to_key
    np.testing.assert_array_equal(found.vectors, expected.vectors)


@pytest.fixture(scope="module")
def corpus_class(worker):
    return worker("toolkits/_contexts.py").Corpus


def test_contexts_stay_within_their_line_and_keep_their_positions(corpus_class, tmp_path):
    (tmp_path / "text").write_text(TEXT)
    corpus, random, seen = corpus_class(str(tmp_path / "text"), 2), np.random.default_rng(0), set()
    for _ in range(30):
        batches = list(corpus.epoch(random, window=2, negative=3, sample=0, batch_size=5))
        assert sum(len(targets) for *_, targets in batches) == 5 + 2 + 3 * 8
        for _, *columns in batches:
            for context, present, targets in zip(*columns, strict=True):
                left1, left2, right1, right2 = np.where(present, np.array(corpus.words)[context], ".")
                seen.add(left1 + left2 + corpus.words[targets[0]].upper() + right1 + right2)
    assert {example for example in seen if "F" in example} == {"deFgh", ".eFg.", "..Fg."}
    assert {example for example in seen if "A" in example} == {"..Abc", "..Ab."}


def test_frequent_words_are_dropped_as_in_gensim(corpus_class, gensim_data):
    path, model = str(gensim_data / "lee_background.cor"), Word2Vec()
    model.build_vocab(corpus_file=path)
    corpus = corpus_class(path, 5)
    expected = {word: model.wv.get_vecattr(word, "sample_int") / 2**32 for word in model.wv.index_to_key}
    assert dict(zip(corpus.words, corpus.chances_to_stay(0.001), strict=True)) == pytest.approx(expected)


@pytest.fixture(scope="module")
def in_torch(trained, root):
    """Runs a check in the environment that a study has built."""
    record = next(trained.glob("results/train/positional-*/*/done.json"))
    python = json.loads(record.read_text())["interpreter"]

    def call(check, given=None):
        command = [python, root / "scripts/work.py", Path(__file__).with_name("check_positional.py"), check]
        return json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))

    return call


@pytest.mark.conda
@pytest.mark.slow
class TestPositional:
    def test_at_one_the_loss_and_gradients_are_plain_cbows(self, in_torch):
        assert in_torch("plain") == pytest.approx({"loss": 0, "inputs": 0, "outputs": 0}, abs=1e-10)

    def test_at_one_a_step_is_gensims(self, in_torch):
        """Gensim steps after each word and reads its sigmoid from a table, so the rate is small and the
        agreement approximate."""
        rate, random = 0.001, np.random.default_rng(0)
        options = {"alpha": rate, "min_alpha": rate, "shrink_windows": False, "workers": 1}
        model = Word2Vec(vector_size=8, window=2, min_count=1, negative=2, sample=0, **options)
        model.build_vocab([list("abcdef")])
        model.cum_table[:5] = 0  # so that all noise is the last word
        model.wv.vectors[:], model.syn1neg[:] = random.normal(size=(2, 6, 8)) / 2
        before = {"inputs": model.wv.vectors.copy(), "outputs": model.syn1neg.copy()}
        model.train([model.wv.index_to_key[:5]], total_examples=1, epochs=1)
        around = np.arange(5)[:, None] + [-2, -1, 1, 2]
        batch = {
            "context": around % 5,
            "present": around % 5 == around,
            "targets": np.c_[range(5), [[5, 5]] * 5],
        }
        found = in_torch(
            "step", {key: value.tolist() for key, value in (before | batch).items()} | {"rate": rate}
        )
        for name, after in (("inputs", model.wv.vectors), ("outputs", model.syn1neg)):
            expected = after - before[name]
            assert np.linalg.norm(found[name] - before[name] - expected) < 0.02 * np.linalg.norm(expected)

    def test_positions_follow_their_gradient_unless_fixed(self, in_torch):
        found = in_torch("positions")
        assert found["gradient"] == pytest.approx(found["slope"], rel=1e-4)
        assert found["moved False"] == 0 < found["moved True"]

    def test_each_initialisation_has_its_variance(self, in_torch):
        found, baseline = in_torch("variances"), (2 / 100) ** 2 / 12
        assert found["ones"] == pytest.approx([baseline, 0, baseline], rel=0.03)
        assert found["like-words"] == pytest.approx([baseline, baseline, baseline**2], rel=0.03)
        assert found["same-variance"] == pytest.approx([baseline**0.5, baseline**0.5, baseline], rel=0.03)
