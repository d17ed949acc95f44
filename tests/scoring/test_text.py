import gzip
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread import InputError, InputWarning
from runspread.text import lines as text

LINES = ["Zoë said “hi”.", "", "one\u2028line\x85still\x0cand\x0bstill", " 最后 "]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("final", [True, False])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_however_it_was_saved(tmp_path, encoding, final, ending):
    data = (ending.join(LINES) + ending * final).encode(encoding)
    for name, content in (("plain", data), ("packed", gzip.compress(data))):
        (tmp_path / name).write_bytes(content)
        assert text.read_lines(tmp_path / name) == LINES


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\n\r\ufeff")).map("x{}".format)))
def test_lines_survive(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes("".join(line + "\r\n" for line in lines).encode("utf-8-sig"))
    assert text.read_lines(path) == lines


@given(st.lists(st.sampled_from([b"\xff\xfe", b"\x1f\x8b", b"\0", b"\n", b"\t", b'"', b"a", b"\xd8", b" "])))
def test_any_bytes_give_aligned_references_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "bytes"
    path.write_bytes(b"".join(pieces))
    with warnings.catch_warnings(action="ignore"):
        try:
            assert len({len(reference) for reference in text.read_references([path])}) == 1
        except InputError as error:
            assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"one\ntwo\ncaf\xe9\n", "line 3: byte 0xe9 is not valid UTF-8"),
        ("a\nb".encode("utf-16") + b"\x00\xd8", "line 2: byte 0x00 is not valid UTF-16"),
        (b"one\ntw\0o\n", "line 2: a NUL byte"),
        (b"one\rtwo\r", "carriage return"),
        (b"PK\x03\x04rest", "zip archive"),
        (gzip.compress(b"one\n" * 99)[:-9], "damaged gzip"),
        (b"short\n" + b"x" * 1_000_001, "line 2: 1,000,001 characters"),
        (b"\n" * 5_000_001, "5,000,000 lines"),
    ],
    ids=range(8),
)
def test_bad_files(tmp_path, data, message):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.*{message}"):
        text.read_lines(tmp_path / "bad")


def test_the_size_limit_holds_after_unpacking_and_can_be_lifted(tmp_path):
    (tmp_path / "plain").write_bytes(b"a\n" * 500)
    (tmp_path / "packed").write_bytes(gzip.compress(b"a\n" * 500))
    for name in ("plain", "packed"):
        with pytest.raises(InputError, match="limit of 999 bytes"):
            text.read_lines(tmp_path / name, max_bytes=999)
        assert len(text.read_lines(tmp_path / name, max_bytes=None)) == 500


def test_marks_left_by_joining_files(write):
    assert text.read_lines(write("joined", "\ufeffa", "\ufeffb")) == ["a", "b"]


@pytest.mark.parametrize(
    ("lines", "expected", "warning"),
    [
        (["a\tb", "c\td"], [["a", "c"], ["b", "d"]], None),
        (["a\tb\t", "c\td\t"], [["a", "c"], ["b", "d"]], None),
        (["a\tb", "c\td", "e"], [["a", "c", "e"], ["b", "d", ""]], None),
        (['" a " b\t"c', "d\te"], [['" a " b', "d"], ['"c', "e"]], None),
        (["a\tb", *"c" * 20], [["a\tb", *"c" * 20]], "line 1: a tab"),
        (['"a ""b"""\tc', "d\te"], [['a "b"', "d"], ["c", "e"]], "quoting was removed"),
        (["a\t\tb", "c\t\td"], [["a", "c"], ["b", "d"]], "1 empty column"),
        (['"a, b"\tc', "d\te"], [["a, b", "d"], ["c", "e"]], "quoting was removed"),
        (['"a"\tc', "d\te"], [['"a"', "d"], ["c", "e"]], None),
    ],
)
def test_one_file_of_references(write, lines, expected, warning):
    with pytest.warns(InputWarning, match=warning) if warning else warnings.catch_warnings(action="error"):
        assert text.read_references([write("refs", *lines)]) == expected


def test_a_column_of_line_numbers_is_no_reference(write):
    with pytest.raises(InputError, match="first column numbers the lines"):
        text.read_references([write("refs", "1\ta", "2\tb", "3\tc")])


@pytest.mark.parametrize(
    ("longer", "shorter", "cause"),
    [
        (["a", "b", ""], ["a", "b"], "long ends with 1 empty line"),
        (["a", "", "b"], ["a", "b"], "the first at line 2"),
        (["a", "b"], ["a\rb"], "short has carriage returns"),
        (["a"], [], "short is empty"),
        (["title", "a"], ["a"], "no header"),
    ],
)
def test_unequal_lengths_name_the_cause(longer, shorter, cause):
    with pytest.raises(InputError, match=f"short has {len(shorter)} line.*long has {len(longer)}.*{cause}"):
        text.check_aligned("short", shorter, "long", longer)
