"""Reading vectors: equal to gensim on good files, and a message with the line for bad ones."""

import bz2
import gzip
import lzma
import warnings

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from runspread import InputError, InputWarning
from runspread.vectors import files
from runspread.vectors.files import read_vectors

TEXT = b"3 2\none 1.0 0.5\ntwo -1 2e-1\nthree 0.25 4\n"
ROWS = np.array([[1, 0.5], [-1, 0.2], [0.25, 4]], dtype="<f4")
BINARY = b"3 2\n" + b"".join(
    word + b" " + row.tobytes() + b"\n" for word, row in zip([b"one", b"two", b"three"], ROWS, strict=True)
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "file"

    def call(content, limit=None):
        path.write_bytes(content)
        return read_vectors(path, limit)

    return call


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
@pytest.mark.parametrize("limit", [None, 20])
def test_real_files_equal_gensim(gensim_data, monkeypatch, name, options, limit):
    monkeypatch.setattr(files, "_CHUNK_BYTES", 1000)
    expected = KeyedVectors.load_word2vec_format(str(gensim_data / name), limit=limit, **options)
    found = read_vectors(gensim_data / name, limit)
    assert found.words == expected.index_to_key
    np.testing.assert_array_equal(found.matrix, expected.vectors)


@given(data=st.data(), binary=st.booleans())
def test_what_gensim_writes_is_read_back(tmp_path_factory, data, binary):
    letters = st.characters(exclude_categories=["Cs", "Cc"], exclude_characters=" ")
    words = data.draw(st.lists(st.text(letters, min_size=1), min_size=1, max_size=5, unique=True))
    numbers = st.floats(-1e3, 1e3, width=32)
    matrix = data.draw(arrays(np.float32, (len(words), data.draw(st.integers(2, 6))), elements=numbers))
    vectors, path = KeyedVectors(matrix.shape[1]), tmp_path_factory.getbasetemp() / "written"
    vectors.add_vectors(words, matrix)
    vectors.save_word2vec_format(str(path), binary=binary)
    found = read_vectors(path)
    assert found.words == words
    np.testing.assert_array_equal(found.matrix, matrix)


@pytest.mark.parametrize(
    "content",
    [
        *(pack(plain) for pack in (gzip.compress, bz2.compress, lzma.compress) for plain in (TEXT, BINARY)),
        b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
        b"\n" + TEXT.replace(b"\n", b" \n\n"),
        TEXT.replace(b" ", b"\t"),
        TEXT.replace(b" ", b"  "),
        TEXT[4:-1],
    ],
    ids=lambda content: str(len(content)),
)
def test_other_ways_to_save_a_file(read, content):
    found = read(content)
    assert found.words == ["one", "two", "three"]
    np.testing.assert_array_equal(found.matrix, ROWS)


def test_words_may_hold_spaces_as_in_glove(read):
    found = read("a 1 2\n. . . 3 4\nat name@example.com 5 6\n\u00a0 7 8\n".encode())
    assert found.words == ["a", ". . .", "at name@example.com", "\u00a0"]
    assert found.matrix[:, 0].tolist() == [1, 3, 5, 7]


@pytest.mark.parametrize("word", ["new york", ". . .", "route 66", "1 a"])
def test_the_first_word_of_a_file_without_a_header_may_hold_a_space(read, word):
    found = read(f"{word} 0.5 1.5\nb 2.5 3.5\nlos angeles 4.5 5.5\n".encode())
    assert found.words == [word, "b", "los angeles"]
    assert found.matrix.tolist() == [[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]]


def test_a_file_in_another_encoding_is_refused(read):
    with pytest.raises(InputError, match=r"line 1: this word is not UTF-8.*iconv"):
        read("für 1 2\nund 3 4\nüber 5 6\n".encode("latin-1"))


def test_a_repeated_word_keeps_its_first_vector_and_takes_no_place(read):
    with pytest.warns(InputWarning, match="line 2: this word occurred before"):
        found = read(b"a 1 2\na 3 4\nb 5 6\nc 7 8\n", limit=2)
    assert (found.words, found.matrix.tolist()) == (["a", "b"], [[1, 2], [5, 6]])


def test_a_word_cut_within_a_character_stays_a_candidate(read):
    with pytest.warns(InputWarning, match="line 3: this word is not UTF-8"):
        assert len(read(BINARY.replace(b"two", b"tw\xc3")).words) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT[:-3], "line 4: 1 number after the word 'three'.*cut short"),
        (TEXT[:-13], "line 3: the file ends after 2 words, but the header on line 1 gives 3"),
        (BINARY[:-5], "line 4: the file ends within vector 3"),
        (BINARY[:-15], "line 4: the file ends before vector 3"),
        (gzip.compress(TEXT, 0)[:-11], "line 4: 1 number"),
        (gzip.compress(TEXT[4:])[:-4], "compressed file was cut short"),
        (b"2" + TEXT[1:], "line 4: more words than the 2 that the header on line 1 gives"),
        (b"2" + BINARY[1:], "line 4: the file goes on after the 2 vectors"),
        (b"999999999999" + TEXT[1:], "line 4: the file ends after 3 words"),
        (
            b"3 3" + TEXT[3:],
            "line 2: 2 numbers after the word 'one', but the header on line 1 gives a size of 3",
        ),
        (b"3 1" + TEXT[3:], "line 2: 2 numbers after the word 'one'"),
        (b"3 1" + BINARY[3:], "line 3: .* header on line 1"),
        (b"3 3" + BINARY[3:], r"line \d: .* header on line 1"),
        (b"3 0" + TEXT[3:], "line 1: the header cannot be '3 0'"),
        (b"three 2" + TEXT[3:], "line 1: 'three 2' is neither a header nor"),
        (b"3 two" + TEXT[3:], "line 1: '3 two' is neither a header nor"),
        (b"3" + TEXT[3:], "line 1: '3' is neither a header nor"),
        (b"3 2 7" + BINARY[3:], "line 1: '3 2 7' is neither a header nor"),
        (BINARY[4:], "line 1: .* is neither a header nor"),
        (TEXT.replace(b"1.0", b"1,0"), "line 2: '1,0' is not a number"),
        (TEXT.replace(b"1.0", b"nan"), "line 2: the vector holds NaN"),
        (TEXT.replace(b"1.0", b"1e99"), "line 2: the vector holds NaN or infinity"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (b"", "empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
@pytest.mark.parametrize("limit", [None, 1])
def test_a_bad_file_is_refused_whatever_the_limit(read, content, message, limit):
    with pytest.raises(InputError, match=message):
        read(content, limit)


@pytest.mark.parametrize(("name", "kind"), [("lee_fasttext_new.bin", "fastText"), ("word2vec_3.3", "pickle")])
def test_a_whole_model_is_named_as_such(gensim_data, name, kind):
    with pytest.raises(InputError, match=kind):
        read_vectors(gensim_data / name)


@given(
    st.sampled_from([TEXT, BINARY, gzip.compress(TEXT, mtime=0)]), st.integers(0, 50), st.binary(max_size=4)
)
def test_damage_gives_vectors_or_a_message(read, content, place, patch):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        try:
            found = read(content[:place] + patch + content[place + 2 :])
        except InputError as error:
            assert "file" in str(error)
        else:
            assert len(found.words) == len(found.matrix) and np.isfinite(found.matrix).all()
