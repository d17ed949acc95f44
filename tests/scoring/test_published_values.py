"""Against EASSE and the NTS script on released outputs, and against the numbers printed in papers."""

import warnings
from functools import cache

import pytest

import runspread
from runspread import metrics
from runspread.text.lines import read_lines

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

FEATURES = (
    *("fkgl", "compression-ratio", "sentence-splits", "levenshtein-similarity", "exact-copies"),
    *("additions-proportion", "deletions-proportion"),
)
NTS_VARIANTS = {
    "chrf_word_splitter": "tokeniser=chrf",
    "whitespace_split": "tokeniser=none",
    "no_punkt": "tokeniser=nltk-no-punkt",
    "brackets_normalised_for_bleu": "brackets=penn",
}


@pytest.fixture(scope="module")
def result(public):
    prepared = cache(lambda spec, test_set: metrics.parse(spec).prepare(*public.test_set(test_set)))
    return lambda spec, test_set, path: prepared(spec, test_set).score(read_lines(path))


def near(value):
    return pytest.approx(float(value), abs=1e-6)


@pytest.mark.parametrize("spec", ["sari", "sari-legacy", "bleu:lowercase=true", "f1-token", *FEATURES])
def test_easse_at_its_defaults(public, result, spec):
    rows = public.expected("easse_scores.csv")
    assert len(rows) == 65
    for row in rows:
        found = result(spec, row["test_set"], public.easse / row["output_file"])
        assert found.score == near(row[spec.partition(":")[0].replace("-", "_")]), row["output_file"]
        if spec == "sari":
            parts = {"add": row["sari_add"], "keep": row["sari_keep"], "delete": row["sari_del"]}
            assert found.parts == {name: near(value) for name, value in parts.items()}


@pytest.mark.parametrize("name", ["sari-legacy", "bleu", *FEATURES])
def test_the_poster(public, result, name):
    rows = public.expected("easse_poster.csv")
    assert len(rows) == 5
    spec = name if name == "fkgl" else f"{name}:lowercase=false"
    for row in rows:
        found = result(spec, row["test_set"], public.easse / row["output_file"])
        assert found.score == near(row[name.replace("-", "_")])


@pytest.mark.parametrize(
    ("column", "spec"),
    [
        ("sari", "sari:"),
        ("sari_deletion_precision", "sari:deletion=precision"),
        ("sari_paper_version", "sari:average=paper"),
        ("bleu", "bleu:"),
        ("sent_bleu", "bleu:average=sentence,smoothing=floor"),
    ],
)
def test_easse_under_other_options(public, result, column, spec):
    rows = public.expected("easse_options.csv")
    assert len(rows) == 6
    for row in rows:
        full = f"{spec},tokenizer={row['tokenizer']},lowercase={row['lowercase']}"
        assert result(full, row["test_set"], public.easse / row["output_file"]).score == near(row[column])


@pytest.mark.parametrize(("table", "size"), [("nts_script.csv", 58), ("nts_script_variants.csv", 45)])
def test_the_nts_script_under_each_nltk(public, result, table, size):
    rows = public.expected(table)
    assert len(rows) == size
    for row in rows:
        path = public.nts / row["prediction_file"]
        assert result("sari-nts", "nts", path).score == near(row["sari"])
        spec = f"bleu-nts:nltk={row['nltk']},{NTS_VARIANTS.get(row.get('variant'), '')}"
        with warnings.catch_warnings():
            warnings.simplefilter("error", runspread.InputWarning)
            assert result(spec, "nts", path).score == near(row["bleu"]), row


def test_the_numbers_in_nisioi_et_al(public):
    outputs = [public.nts / "NTS_default_b5_h1", public.nts / "NTS-w2v_default_b5_h1"]
    rows = runspread.score(outputs, test_set="nts", metric=["sari-nts", "bleu-nts"])
    assert [round(row["score"], 2) for row in rows] == [30.65, 84.51, 31.11, 87.50]
    assert "nltk=3.2.2" in rows[1]["signature"]


def test_one_file_has_three_saris(public):
    chosen = ["sari-nts", "sari:brackets=penn", "sari-hf:brackets=penn"]
    rows = runspread.score(public.nts / "NTS_default_b5_h1", test_set="nts", metric=chosen)
    assert [round(row["score"], 2) for row in rows] == [30.65, 33.87, 48.68]


def test_the_example_in_hugging_faces_documentation():
    references = ["About 95 species are currently known .", "About 95 species are now accepted ."]
    references += ["95 species are now accepted ."]
    (row,) = runspread.score(
        ["About 95 you now get in ."],
        source=["About 95 species are currently accepted ."],
        references=[[line] for line in references],
        metric="sari-hf",
    )
    assert row["score"] == near(26.953601953601954)
