"""`score` as a user meets it. Expected values are sacreBLEU's, EASSE's, Xu et al.'s and Hugging Face's."""

import csv
import io
import json
import subprocess
import sys
import warnings

import pytest
import sacrebleu

import runspread
from runspread import InputError, InputWarning, metrics
from runspread.metrics.checks import Checker

SOURCE = "the physician purchased a large house ."
OUTPUT = "the doctor purchased a big house ."
REFERENCES = ["the doctor bought a big house .", "the doctor bought a large house ."]


@pytest.fixture
def texts(write):
    references = [write(f"ref{i}", line) for i, line in enumerate(REFERENCES)]
    return ["--source", write("src", SOURCE), "--references", *references]


def one(output, reference, metric="bleu", **more):
    (row,) = runspread.score([[output]], references=[[reference]], metric=metric, **more)
    return pytest.approx(row["score"], abs=5e-5)


def check_output(name, output, sources, references):
    """Every fault and warning."""
    checker = Checker({"bleu": metrics.parse("bleu")}, sources, references)
    findings = checker.of_output(name, output, refuse=False)
    return [*map(str, checker.of_references()), *(str(finding.warning) for finding in findings)]


def test_each_sari_is_named_and_json_keeps_what_was_typed(cli, write, texts, monkeypatch):
    monkeypatch.chdir(write("out", OUTPUT).parent)
    chosen = ["--metric", "sari-xu", "--metric", "SARI-HF", "--metric", "sari"]
    done = cli("score", "./out", *texts, *chosen, "--copy-source", "--json")
    rows = json.loads(done.out)
    assert [round(row["score"], 4) for row in rows] == [53.3775, 54.5617, 55.0941, 15.3180, 48.6514, 15.3180]
    assert [row["signature"].partition(":")[0] for row in rows[:3]] == ["sari-xu", "sari-hf", "sari"]
    assert (rows[1]["output"], rows[1]["metric"], done.err) == ("./out", "SARI-HF", "")


def test_the_table_shows_what_doing_nothing_scores(cli, write, texts):
    header, ours, copy = cli("score", write("out", OUTPUT), *texts, "--metric", "sari").out.splitlines()[:3]
    assert header.split() == ["output", "sari", "add", "keep", "delete"]
    assert "55.09" in ours and copy.startswith("(copy of the source)") and "15.32" in copy


def test_casing():
    reference, source = "Anna bought a house in Rome .", ["Anna purchased a house in Rome ."]
    with pytest.warns(InputWarning, match="casing differs"):
        assert one(reference.lower(), reference, "sari", source=source) == 100
        assert one(reference.lower(), reference, "sari:lowercase=false", source=source) == 49.7222


def test_an_empty_reference_line_is_a_missing_reference():
    outputs, full, gappy = ["a b c d", "e f"], ["a b c d", "e f g h i j"], ["a b c d", ""]
    with pytest.warns(InputWarning, match="reference 2 has 1 empty line, the first at line 2"):
        skip, keep = runspread.score(
            [outputs], references=[full, gappy], metric=["bleu", "bleu:empty-references=keep"]
        )
    assert skip["score"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [full, ["a b c d", None]]).score)
    assert keep["score"] == pytest.approx(sacrebleu.corpus_bleu(outputs, [full, gappy]).score)
    assert skip["score"] < keep["score"]


@pytest.mark.parametrize(
    ("metric", "expected"), [("sari", 55.0941), ("sari-xu", 53.3775), ("sari-hf", 54.5617)]
)
def test_a_missing_reference_does_not_weigh_in_sari(metric, expected):
    with pytest.warns(InputWarning, match="empty line"):
        (row,) = runspread.score(
            [OUTPUT], source=[SOURCE], references=[[""], *zip(REFERENCES)], metric=metric
        )
    assert round(row["score"], 4) == expected


def test_too_few_references(cli, write):
    output = write("out", "a b c d e", "x x x x x")
    done = cli("score", output, "--references", write("ref", "a b c d e"), "--metric", "bleu")
    assert done.status == 2 and "out has 2 lines, but " in done.err and "ref has 1." in done.err
    done = cli("score", output, "--references", write("ref", "a b c d e\tf g h i j"), "--metric", "bleu")
    assert done.status == 2 and "transposed" in done.err
    done = cli("score", output, "--references", write("ref", "a b c d e", "f g h i j"), "--metric", "bleu")
    assert "50.00" in done.out


def test_leftovers_and_unknown_symbols():
    with pytest.warns(InputWarning, match="line 1: '&apos;' is an escaped character"):
        assert one("Tom &apos;s red car is here now .", "Tom's red car is here now .") == 46.1737
    with pytest.warns(InputWarning, match=r"1 of 7 words \(14\.29%\)"):
        assert one("the cat sat on <unk> the mat", "the cat sat on the mat") == 35.4948
    with warnings.catch_warnings(action="error"):
        assert one("the cat sat on <unk> the mat", "the cat sat on the mat", step="remove-unk") == 100


@pytest.mark.parametrize(
    "mark",
    ["ca@@ t", "▁cat", "-lrb- cat", "-RRB- cat", "&quot; cat", "ca ##t", "cat </s>", "cafÃ©", "\x1b[1mcat"],
)
def test_a_leftover_on_either_side_but_not_on_both(mark):
    clean, marked = ["The cat sat."], [f"The {mark} sat."]
    assert len(check_output("out", marked, None, [clean])) == 1
    assert check_output("out", clean, None, [marked])[0].startswith("reference 1, line 1")
    assert check_output("out", marked, None, [marked]) == []


def test_a_stray_in_the_references_neither_alarms_nor_masks():
    references = [["The -lrb- cat.", *["The cat."] * 200]]
    assert check_output("out", ["The dog."] * 201, None, references) == []
    assert "references have few" in check_output("out", ["The -lrb- dog."] * 201, None, references)[0]


@pytest.mark.parametrize(
    ("output", "references", "message"),
    [
        ("It is here .", ["It is here."], "tokenised"),
        ("H-0\tIt is here.", ["It is here."], "have a tab"),
        ('{"text": "It is here."}', ["It is here."], "JSON"),
        ("It’s here.", ["It's here."], "curly"),
        ("Cafe\u0301 is here.", ["Café is here."], "NFC"),
        ("", ["It is here."], "no words"),
        ("A source.", ["It is here."], "copy of the source"),
        ("It is here.", ["It is here.", "Here it is."], "same as reference 1"),
        ("It is.", ["It is here and there.", "OK"], "far shorter"),
        ("猫坐在垫子上", ["猫在垫子上"], "language=zh"),
    ],
)
def test_other_signs_of_a_mismatch(output, references, message):
    (found,) = check_output("out", [output], ["A source."], [[line] for line in references])
    assert message in found


def test_many_outputs_give_few_warnings(cli, write, texts):
    done = cli("score", *(write(f"seed{i}", OUTPUT) for i in range(9)), *texts, "--metric", "bleu")
    assert done.err.count("the seed may be ignored") == 3
    assert "5 more outputs: identical outputs" in done.err


def test_standard_input_in_utf16_with_a_surplus_line(texts):
    command = [sys.executable, "-m", "runspread", "score", "-", *texts, "--metric", "sari", "--json"]
    done = subprocess.run(
        command, input=f"{OUTPUT}\r\n\r\n".encode("utf-16"), capture_output=True, check=True
    )
    assert round(json.loads(done.stdout)[0]["score"], 4) == 55.0941
    assert b"standard input: ignored 1 empty line" in done.stderr


def test_every_way_to_give_a_text(write):
    output, references = write("out.txt", OUTPUT), write("refs.tsv", "\t".join(REFERENCES))
    expected = sacrebleu.corpus_bleu([OUTPUT], list(zip(REFERENCES))).score
    for outputs in (output, str(output), [str(output)], [OUTPUT], [[OUTPUT]], {"mine": [OUTPUT]}, (OUTPUT,)):
        for given in (
            references,
            [str(references)],
            list(zip(REFERENCES)),
            [[REFERENCES[0]], write("r", REFERENCES[1])],
        ):
            (row,) = runspread.score(outputs, references=given, metric="bleu")
            assert row["score"] == pytest.approx(expected)
    with pytest.raises(InputError, match=r"missing\.txt: no such file"):
        runspread.score(["missing.txt"], references=references, metric="bleu")
    with pytest.raises(InputError, match="line 2: nan is not text"):
        runspread.score([["a", float("nan")]], metric="bleu")


def test_per_sentence_table_keeps_names_as_text(cli, write, texts, monkeypatch):
    monkeypatch.chdir(write("=1+1", OUTPUT).parent)
    done = cli("score", "=1+1", *texts, "--metric", "bleu", "--per-sentence")
    (row,) = csv.DictReader(io.StringIO(done.out), delimiter="\t")
    expected = sacrebleu.sentence_bleu(OUTPUT, REFERENCES)
    assert (row["output"], row["item"], float(row["score"])) == ("'=1+1", "1", pytest.approx(expected.score))
    assert list(map(int, row["stats"].split())) == [7, 7, *expected.counts, *expected.totals]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out --metric sari --references ref", "needs the source"),
        ("out --metric bleu", "needs references"),
        ("out --metric bleu --references ref --test-set asset", "not both"),
        ("- --metric bleu --references -", "only once"),
        ("gone --metric bleu --references ref", "gone: no such file"),
        (". --metric bleu --references ref", "folder"),
        ("empty --metric bleu --references empty", "empty is empty"),
        ("out --metric bleu --references ref --step shout", "Choose from: join-bpe"),
        ("out --metric bleu:steps=join-bpe --references ref --step remove-unk", "steps of its own"),
        ("out --metric bleu --metric column --references ref", "by itself"),
        ("long --metric ter --references ref", "long: Line 1 of the output has 9,000 words"),
        ("out --metric bleu --references wide", "limit of 200"),
    ],
)
def test_bad_input(cli, write, monkeypatch, arguments, message):
    files = {
        "out": [OUTPUT],
        "ref": REFERENCES[:1],
        "empty": [],
        "long": ["a " * 9000],
        "wide": ["a\t" * 201],
    }
    for name, lines in files.items():
        monkeypatch.chdir(write(name, *lines).parent)
    done = cli("score", *arguments.split())
    assert (done.status, done.out) == (2, "") and message in done.err


def test_a_whole_document_on_one_line():
    document = " ".join(f"w{i}" for i in range(30_000))
    shorter = document.partition(" w15000")[0]
    with warnings.catch_warnings(action="error"):
        bleu, rouge = runspread.score([shorter], references=[document], metric=["bleu", "rougeL"])
    assert (bleu["score"], rouge["score"]) == pytest.approx((100 / 2.718281828, 200 / 3))
