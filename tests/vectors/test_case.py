"""Case rules, against ICU and on small model-written Turkish and German questions."""

import ctypes
import ctypes.util
import re

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import runspread
from runspread.metrics.tokens.case import _SOFT_DOTTED, mapping, read_locale


@pytest.fixture(scope="module")
def icu():
    name = ctypes.util.find_library("icuuc")
    if not name or not (release := re.search(r"\.so\.(\d+)", name)):
        pytest.skip("needs ICU's library")
    library = ctypes.CDLL(name)

    def convert(case, language, word):
        function = {"lower": "u_strToLower", "upper": "u_strToUpper", "fold": "u_strFoldCase"}[case]
        how = int(language in ("tr", "az")) if case == "fold" else language.encode()
        text, out, status = word.encode("utf-16-le"), ctypes.create_string_buffer(400), ctypes.c_int(0)
        call = getattr(library, f"{function}_{release[1]}")
        length = call(out, 200, text, len(text) // 2, how, ctypes.byref(status))
        assert status.value <= 0
        return out.raw[: 2 * length].decode("utf-16-le")

    return convert


@settings(max_examples=300)
@given(st.text("IIiiİıJjĮįÌÍĨßẞSΣςǅﬁŉa-\u0307\u0307\u0301\u0323\u0328\u1ecb\U0001d422", max_size=6))
def test_mappings_equal_icu(icu, word):
    for language in ("en", "de", "tr", "az", "lt"):
        for case in ("lower", "upper", "fold"):
            assert mapping(case, language)(word) == icu(case, language, word), (case, language)


def test_the_soft_dotted_letters_have_that_property():
    assert all(regex.match(r"\p{Soft_Dotted}", letter) for letter in _SOFT_DOTTED)


@pytest.mark.parametrize("typed", ["tr", "TR", "tr_TR", "tr-TR", "tr_TR.UTF-8", "tur"])
def test_spellings_of_a_locale(typed):
    assert read_locale(typed) == "tr"


def outcomes(tmp_path, write_vectors, nearest, expected, **options):
    """`nearest` is the best candidate for a : b :: c. One question expects each of the other spellings."""
    rows = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 1, 1]]
    path = write_vectors(tmp_path / "v.txt", ["a", "b", "c", nearest], rows)
    questions = [f"a b c {word}" for word in (nearest, *expected)]
    found = runspread.analogy(path, questions, per_question=True, **options)["questions"][1:]
    return [word for word, question in zip(expected, found, strict=True) if question["score"]]


@pytest.mark.parametrize(
    ("case", "locale", "matching"),
    [
        ("none", "tr", []),
        ("lower", "en", ["Sıcak"]),
        ("upper", "en", ["Sıcak", "SICAK", "sicak"]),  # both kinds of i become I
        ("fold", "en", ["Sıcak"]),
        *(
            (case, locale, ["Sıcak", "SICAK"])
            for case in ("lower", "upper", "fold")
            for locale in ("tr", "az")
        ),
    ],
)
def test_turkish_dotless_i(tmp_path, write_vectors, case, locale, matching):
    spellings = ["Sıcak", "SICAK", "sicak", "SİCAK"]
    assert outcomes(tmp_path, write_vectors, "sıcak", spellings, case=case, locale=locale) == matching


@pytest.mark.parametrize("case", ["lower", "upper", "fold"])
@pytest.mark.parametrize(("locale", "matching"), [("en", ["Izmir"]), ("tr_TR", ["İzmir"])])
def test_turkish_dotted_i(tmp_path, write_vectors, case, locale, matching):
    assert (
        outcomes(tmp_path, write_vectors, "izmir", ["İzmir", "Izmir"], case=case, locale=locale) == matching
    )


@pytest.mark.parametrize(
    ("case", "matching"),
    [
        ("none", []),
        ("lower", ["maße", "MAẞE"]),
        ("upper", ["maße", "MASSE", "Masse"]),  # ß becomes SS, and the capital ẞ stays
        ("fold", ["maße", "MASSE", "Masse", "MAẞE"]),
    ],
)
def test_german_sharp_s(tmp_path, write_vectors, case, matching):
    spellings = ["maße", "MASSE", "Masse", "MAẞE"]
    assert outcomes(tmp_path, write_vectors, "Maße", spellings, case=case, locale="de") == matching
