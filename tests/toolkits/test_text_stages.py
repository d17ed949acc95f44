"""The stages `entities` and `embed`, and the LSTM that they prepare for."""

import gzip
import json
import runpy
import struct
import subprocess

import numpy as np
import pytest

# Model-written. The numbers are exact in 32 bits, and the first one packs to a line feed and a space.
VECTORS = {
    "the": [struct.unpack("<f", b"\n \x00?")[0], -2.0, 0.25],
    "Vök": [1.0, 0.0, 3.0],
    "car": [4.0, 5.0, 6.0],
}
TEXT = "".join(f"{word} {' '.join(map(repr, vector))}\n" for word, vector in VECTORS.items()).encode()


def binary(end):
    records = (word.encode() + b" " + struct.pack("<3f", *vector) + end for word, vector in VECTORS.items())
    return b"3 3\n" + b"".join(records)


@pytest.fixture
def worker(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "scripts")
    return lambda name: runpy.run_path(str(root / "scripts" / "text" / f"{name}.py"))


@pytest.mark.parametrize(
    "content",
    [
        b"3 3\n" + TEXT,
        TEXT,
        b"\xef\xbb\xbf3 3\r\n" + TEXT.replace(b"\n", b" \r\n") + b"\r\n",
        b"\xef\xbb\xbf" + TEXT,
        binary(b"\n"),
        binary(b""),
        gzip.compress(binary(b""), mtime=0),
        gzip.compress(b"3 3\n" + TEXT, mtime=0),
    ],
    ids=["text", "no-header", "windows", "mark", "binary", "binary-packed", "gzipped", "gzipped-text"],
)
def test_reads_the_wanted_vectors_in_every_form(worker, tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    found = worker("embed")["read_pretrained"](str(tmp_path / "vectors"), {"the", "Vök", "absent"})
    assert {word: vector.tolist() for word, vector in found.items()} == {
        w: VECTORS[w] for w in ("the", "Vök")
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "vector 1 cannot be read"),
        (binary(b"")[:-2], "vector 3 cannot be read: the file ends in the middle"),
        (b"4 3\n" + TEXT, "vector 4 cannot be read: the file ends there, though its header promises 4"),
        (b"4 3\n" + TEXT + b"bus 1 2\n", "vector 4 cannot be read: it does not have 3 numbers"),
        (b"2 2\nbus 1 2\nthe 1 nan\n", "vector 2 cannot be read: it has a number that is not finite"),
        (b"version https://git-lfs.github.com/spec/v1\n", "vector 1 cannot be read"),
        (gzip.compress(binary(b""), mtime=0)[:-12], "cannot be read"),
        (b"1 2\nBus 1 2\n", "has no word of the training text"),
    ],
    ids=["empty", "cut", "short", "ragged", "nan", "pointer", "cut-gzip", "other-words"],
)
def test_a_bad_vector_file_is_named_with_the_place(worker, tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    embed = worker("embed")
    with pytest.raises(embed["_protocol"].JobError, match=message) as caught:
        embed["read_pretrained"](str(tmp_path / "vectors"), {"the"})
    assert str(tmp_path / "vectors") in str(caught.value)


def test_a_word_that_touches_an_entity_is_replaced_whole(worker):
    entities = worker("entities")
    line = "&quot;Hi&quot;  from (New York), said Ann &apos;s son"
    text = " ".join(entities["readable"](line))
    assert text == '"Hi" from (New York), said Ann \'s son'
    spans = [(text.index(name), text.index(name) + len(name)) for name in ("New York", "Ann")]
    assert entities["masked"](line, spans) == "&quot;Hi&quot; from <unk> <unk> said <unk> &apos;s son"


@pytest.fixture(scope="module")
def lstm(study):
    """It learns to copy a name that it has never seen. The sentences are model-written."""
    people = ["John Smith", "Mary Jones", "Peter Brown", "Susan Miller", "David Wilson", "Linda Taylor"]
    places = ["London", "Paris", "Germany", "Canada", "Tokyo", "Spain", "Chicago"]
    verbs = {"resides in": "lives in", "departed from": "left", "journeyed to": "went to"}
    pairs = [(f"{a} {x} {b} .", f"{a} {y} {b} .") for a in people for b in places for x, y in verbs.items()]
    train = {"toolkit": "opennmt", "layers": 1, "size": 32, "dropout": 0, "batch_sentences": 18, "epochs": 4}
    train |= {"learning_rate": 0.5, "decay": 0.5, "decay_after": 2, "options": {"freeze_word_vecs_enc": True}}
    files = {"source": "complex.txt", "target": "simple.txt"}
    made = study(
        data={
            "train": files,
            "dev": files,
            "drop_overlap": False,
            "test": {"source": "test.txt", "references": "test.txt"},
        },
        defaults={
            "entities": {"tagger": "spacy"},
            "embed": {"pretrained": "vectors.txt", "size": 8, "normalise": False},
            "train": train | {"options": train["options"] | {"report_every": 7}},
            "evaluate": {"metrics": "bleu", "env": "installed"},
        },
        factors={
            "replace_unknown": {"class": "methodological", "stage": "translate", "levels": [True, False]}
        },
    )
    for side, name in enumerate(files.values()):
        (made.folder / name).write_text("".join(pair[side] + "\n" for pair in pairs))
    (made.folder / "test.txt").write_text("Ingrid Solberg resides in Tromsø .\n")
    (made.folder / "vectors.txt").write_text("2 3\nresides 0.5 -0.25 1\nlives 1 0 0.125\n")
    return made.run()


@pytest.mark.conda
@pytest.mark.slow
class TestLstm:
    def test_names_are_unknown_in_training_alone(self, lstm):
        inputs = lstm.read(lstm.runs("train")[0], "job")["inputs"]
        assert (
            (lstm.folder / inputs["train_source"]).read_text().startswith("<unk> <unk> resides in <unk> .\n")
        )
        assert (lstm.folder / inputs["train_target"]).read_text().startswith("<unk> <unk> lives in <unk> .\n")
        assert (lstm.folder / inputs["dev_source"]).read_text().startswith("John Smith resides in London .\n")

    def test_unknown_words_are_replaced_by_source_words(self, lstm):
        (kept,), (replaced,) = (lstm.output(replace_unknown=level) for level in ("false", "true"))
        pairs = list(zip(kept.split(), replaced.split(), strict=True))
        source = (lstm.folder / "test.txt").read_text().split()
        assert "<unk>" in kept and all(new in source if old == "<unk>" else new == old for old, new in pairs)

    def test_the_rate_decays_after_whole_epochs(self, lstm):
        log = (lstm.runs("train")[0] / "log.txt").read_text().splitlines()
        rates = [float(line.split("lr: ")[1].split(";")[0]) for line in log if "lr: " in line]
        # OpenNMT reports, after each epoch's last update, the rate of the next update.
        assert rates == [0.5, 0.25, 0.125, 0.0625]

    def test_embeddings_start_from_pretrained_joined_to_skip_gram(self, lstm):
        (embed,), (train,) = lstm.runs("embed"), lstm.runs("train")
        in_gensim = """if True:
            import gensim, json, sys
            text = [line.split() for line in open(sys.argv[1])]
            own = dict(vector_size=8, sg=1, hs=1, negative=0, window=10, min_count=1, workers=1, seed=1)
            print(json.dumps(gensim.models.Word2Vec(text, **own).wv["resides"].tolist()))"""
        in_opennmt = """if True:
            import json, sys, torch
            saved = torch.load(sys.argv[1])
            table = saved["model"]["encoder.embeddings.make_embedding.emb_luts.0.weight"]
            print(json.dumps(table[saved["vocab"]["src"].base_field.vocab.stoi["resides"]].tolist()))"""

        def printed(run, code, path):
            return json.loads(subprocess.check_output([lstm.read(run)["interpreter"], "-c", code, path]))

        skip_gram = printed(embed, in_gensim, lstm.folder / lstm.read(embed, "job")["inputs"]["source"])
        frozen = printed(train, in_opennmt, train / "model" / "checkpoint_step_28.pt")
        np.testing.assert_array_equal(frozen, [0.5, -0.25, 1, *skip_gram])

    @pytest.mark.parametrize(
        ("settings", "message"),
        [
            ({"language": "de"}, "the study's is 'de'"),
            ({"labels": ["PER"]}, "PERSON"),
            ({"model": "x"}, "It has: en_"),
        ],
    )
    def test_a_tagger_that_does_not_fit_is_refused(self, lstm, settings, message):
        assert message in lstm.failure(lstm.runs("entities")[0], "text/entities.py", "apply", **settings)
