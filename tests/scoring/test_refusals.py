"""A score is right, or not given. The sentences are model-written, or drawn at random."""

import json
import random
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import accuracy_score, f1_score

import runspread
from runspread import InputError, metrics
from runspread.metrics.checks import Checker
from runspread.text.lines import read_lines
from runspread.text.steps import apply_steps

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

_random = random.Random(0)
REFERENCES = [" ".join(f"w{_random.randrange(300)}" for _ in range(12)) for _ in range(60)]
OUTPUTS = [" ".join(word if _random.random() < 0.8 else "x" for word in line.split()) for line in REFERENCES]
ORDER = _random.sample(range(60), 60)

TRUE = [_random.choice(["neg", "pos", "mixed"]) for _ in range(60)]
GUESSED = [label if _random.random() < 0.85 else "pos" for label in TRUE]
NUMBERS = [f"{_random.uniform(0, 5):.2f}" for _ in range(60)]
CODES = [str(["neg", "pos", "mixed"].index(label)) for label in TRUE]
TAGS = ["B-PER I-PER O O", "O B-LOC", "O O O"]
DEMO = Path(__file__).parents[2] / "resources"

# The output, the references, the metric, and what the refusal says.
FAULTS = {
    "a line lost": ([*OUTPUTS[:45], *OUTPUTS[46:], "end"], REFERENCES, "bleu", "line 46, its lines fit"),
    "a header": (["title", "", *OUTPUTS[:-2]], REFERENCES, "chrf", "2 lines before"),
    "shuffled": ([OUTPUTS[n] for n in ORDER], REFERENCES, "rougeL", "in another order"),
    "shifted labels": (["label", *GUESSED[:-1]], TRUE, "accuracy", "line before"),
    "shifted numbers": ([*NUMBERS[1:], "0"], NUMBERS, "pearson", "line after"),
    "numbered": ([f"{n}) {x}" for n, x in enumerate(OUTPUTS)], REFERENCES, "bleu", "are numbered"),
    "lists": ([repr([x]) for x in OUTPUTS], REFERENCES, "bleu", "Python's lists"),
    "a table": ([f"news\t{x}" for x in OUTPUTS], REFERENCES, "bleu", "have a tab"),
    "CSV": (['"a, b"', "c d", '"e, f"'], ["a, b", "c d", "e, f"], "bleu", "marks of a CSV"),
    "JSON": ([json.dumps({"a": "b"})] * 2, [json.dumps({"a": "b"})] * 2, "bleu", "looks like JSON"),
    "semicolons": (OUTPUTS, [f"{x};{x} x" for x in REFERENCES], "bleu", "separated by ';'"),
    "bars in some": (OUTPUTS, [*REFERENCES[:50], *(f"{x} ||| {x}" for x in REFERENCES[50:])], "bleu", "|||"),
    "bytes": (["▁a ▁caf <0xC3> <0xA9>"], ["a café"], "chrf", "piece for a byte"),
    "byte-level pieces": ([x.replace(" ", " Ġ") for x in OUTPUTS], REFERENCES, "bleu", "byte-level"),
    "end tokens": ([f"{x}</s>" for x in OUTPUTS], REFERENCES, "bleu", "special token"),
    "decomposed": (["e\u0301te\u0301 a\u0300 Nai\u0308m"], ["été à Naïm"], "bleu", "NFC"),
    "Russian": (["кошка сидит на ковре"], ["кошка сидит на ковре"], "rougeL", "drops every letter"),
    "Chinese": (["小猫在垫子上睡觉。"], ["小猫在垫子上睡觉。"], "bleu", "without spaces"),
    "Thai": (["แมวนอนบนเสื่อ"], ["แมวนอนบนเสื่อ"], "ter", "without spaces"),
    "split on one side": (["小猫在垫子上睡觉。"], ["小猫 在 垫子 上 睡觉 。"], "bleu", "no spaces between"),
    "spans": (TAGS, TAGS, "accuracy", "several labels"),
    "word classes": (["D N V D N", "N V A N"] * 3, ["D N V D N", "N V D N"] * 3, "mcc", "several labels"),
    "sets of labels": (["joy"] * 4, ["joy", "fear", "joy,fear", "fear"], "macro-f1", "line 3: 'joy,fear'"),
    "unlabelled": (CODES, [*CODES[:58], "-1", "-1.0"], "macro-f1", "line 59: '-1' marks an item"),
    "ignored": (CODES, ["-100", *CODES[1:]], "accuracy", "'-100' marks an item"),
    "unrated": (NUMBERS, ["-1", *NUMBERS[1:]], "rmse", "'-1' marks an item"),
    "two cases": (GUESSED, [TRUE[0].title(), *TRUE[1:]], "macro-f1", "is spelled"),
    "two names": ([x.replace("neg", "negative") for x in GUESSED], TRUE, "accuracy", "never 'neg'"),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_is_refused_and_each_offered_command_gives_a_score(cli, write, case):
    output, references, metric, said = FAULTS[case]
    command = ["score", write("out", *output), "--references", write("ref", *references), "--metric", metric]
    done = cli(*command)
    assert (done.status, done.out) == (2, "") and said in done.err
    offered = [shlex.split(line)[1:] for line in done.err.splitlines() if line.startswith("  runspread ")]
    if not offered:
        assert "as-is=true overrules it" in done.err
        offered = [[*command[:-1], f"{metric}:as-is=true"]]
    assert all(cli(*words).status == 0 for words in offered)


def test_a_pattern_with_a_shifted_file_gives_no_verdict(cli, write, tmp_path):
    write("old.txt", *OUTPUTS[1:], "end")
    write("new.txt", *OUTPUTS)
    flags = ["--baseline", "old", "--references", write("ref", *REFERENCES), "--metric=bleu"]
    done = cli("compare", tmp_path / "{system}.txt", *flags)
    assert done.status == 2 and "old.txt: from about line 1" in done.err
    assert "runspread compare" not in done.err


def test_the_command_offered_for_a_pattern_gives_the_right_score(cli, write, tmp_path):
    references = write("a.txt", "кошка сидит на ковре", "собака спит")
    done = cli(
        "leaderboard", tmp_path / "{system}.txt", "--references", references, "--metric=rougeL", "--json"
    )
    assert done.status == 2
    assert json.loads(cli(*shlex.split(done.err.splitlines()[-1])[1:]).out)[0]["mean"] == 100


@pytest.mark.parametrize(
    ("output", "references"),
    [
        (["very good", "good", "very bad", "bad"] * 5, ["very good", "bad", "very bad", "good"] * 5),
        (["1"] * 20, ["-1", "1"] * 10),
        (["-1", "0", "1", "1"] * 5, ["-1", "0", "1", "0"] * 5),
        (["1", "0"] * 50, ["0", "1"] * 50),
        (CODES, [f"{code}.0" for code in CODES]),
    ],
)
@pytest.mark.filterwarnings("error::runspread.InputWarning")
def test_ordinary_labels_are_scored_without_a_word(output, references):
    (row,) = runspread.score([output], references=[references], metric="macro-f1")
    true = [label.removesuffix(".0") for label in references]
    assert row["score"] == approx(100 * f1_score(true, output, average="macro"))


def test_labels_in_two_cases_can_be_taken_as_one():
    (row,) = runspread.score(
        [list(map(str.upper, GUESSED))], references=[TRUE], metric="accuracy:lowercase=1"
    )
    assert row["score"] == approx(100 * accuracy_score(TRUE, GUESSED))


def test_among_sentences_of_one_template_a_shuffle_is_told_from_a_system_that_ignores_its_input():
    checker = Checker({"bleu": metrics.parse("bleu")}, None, [read_lines(DEMO / "demo/test.simple.0")])
    unrelated = read_lines(DEMO / "demo/train.simple")
    for start in range(0, 3000, 200):
        assert checker.of_output("out", unrelated[start : start + 200]) == []
    for path in sorted((DEMO / "outputs").iterdir()):
        with pytest.raises(InputError, match="in another order"):
            checker.of_output("out", random.Random(0).sample(read_lines(path), 200))


def test_real_translations_are_not_refused(shared):
    folder = shared / "data/wmt-conference/wmt24-news-systems/txt"
    for pair in ("en-de", "en-zh"):
        references = [read_lines(path) for path in sorted(folder.glob(f"references/{pair}*"))]
        checker = Checker({"chrf": metrics.parse("chrf")}, None, references)
        for path in folder.glob(f"system-outputs/{pair}/*"):
            checker.of_output(path.name, lines := read_lines(path))
            with pytest.raises(InputError, match="line after"):
                checker.of_output(path.name, [*lines[:800], *lines[801:], ""])


@given(st.text(st.characters(categories=["L", "N", "S"], exclude_characters="▁<"), min_size=1))
def test_the_pieces_of_bytes_are_decoded(word):
    pieces = " ".join(f"<0x{byte:02X}>" for byte in word.encode())
    assert apply_steps([f"▁a ▁ {pieces} ▁b"], ["join-pieces"]) == [f"a {word} b"]


def test_scores_after_joining_pieces_have_a_new_revision_and_old_signatures_are_read():
    (row,) = runspread.score(
        [["▁a ▁caf <0xC3> <0xA9>"]], references=[["a café"]], metric="chrf:steps=join-pieces,runspread=0.1.0"
    )
    assert row["score"] == 100 and "revision=2" in row["signature"]


def test_a_few_lines_with_a_second_reference_are_not_scored_as_one(write):
    references = write("ref", f"{REFERENCES[0]}\t{OUTPUTS[0]}", *REFERENCES[1:])
    with pytest.raises(InputError, match="line 1: a tab"):
        runspread.score([OUTPUTS], references=references, metric="bleu")
    with pytest.raises(InputError, match="line 1: several references"):
        runspread.score([OUTPUTS], references=[references, write("other", *REFERENCES)], metric="bleu")


def test_references_are_checked_against_each_other_and_the_source():
    with pytest.raises(InputError, match="reference 2: from about line 1"):
        runspread.score([OUTPUTS], references=[REFERENCES, [*REFERENCES[1:], "end"]], metric="bleu")
    with pytest.raises(InputError, match="same as the source"):
        runspread.score([OUTPUTS], source=REFERENCES, references=[REFERENCES], metric="sari")
