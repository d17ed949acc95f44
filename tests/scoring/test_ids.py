"""Outputs with ids are joined by id. The sentences are drawn at random."""

import json
import random

import pytest
import sacrebleu
from pytest import approx

import runspread
from runspread import InputError

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

_random = random.Random(0)
REFERENCES = [" ".join(f"w{_random.randrange(300)}" for _ in range(12)) for _ in range(30)]
OUTPUTS = [" ".join(word if _random.random() < 0.8 else "x" for word in line.split()) for line in REFERENCES]
SORTED, ORDER = range(30), _random.sample(range(30), 30)
BLEU = approx(sacrebleu.corpus_bleu(OUTPUTS, [REFERENCES]).score)


@pytest.fixture
def records(write):
    def save(name, texts, order, ids=lambda n: {"id": n}):
        return f"{write(name, *(json.dumps(ids(n) | {'text': texts[n % 30]}) for n in order))}#text"

    return save


def bleu(output, references):
    return runspread.score(output, references=references, metric="bleu")[0]["score"]


@pytest.mark.parametrize(
    ("in_output", "in_references"),
    [
        (lambda n: {"id": n}, lambda n: {"ID": str(n)}),
        (lambda n: {"question_id": f"q{n}"}, lambda n: {"id": f"q{n}"}),
        (lambda n: {"doc_id": n // 5, "seg_id": n % 5},) * 2,
        (lambda n: {"idx": ORDER.index(n), "uid": f"u{n}"}, lambda n: {"idx": n, "uid": f"u{n}"}),
        (lambda n: {"id": f"reply-{n}", "custom_id": n}, lambda n: {"id": n}),
    ],
)
def test_records_in_any_order_give_the_same_score(records, in_output, in_references):
    references = records("ref.jsonl", REFERENCES, SORTED, in_references)
    assert bleu(records("out.jsonl", OUTPUTS, ORDER, in_output), references) == BLEU


@pytest.mark.parametrize(
    ("order", "said"),
    [
        (ORDER[1:], f"lacks the id '{ORDER[0]}' of"),
        ([*ORDER, 77], "has the id '77', which"),
        ([*ORDER[1:], ORDER[5]], f"repeats the id '{ORDER[5]}'"),
        (range(1, 31), "lacks the id '0' of .*, and has the id '30'"),
    ],
)
def test_ids_that_do_not_match_are_named(records, order, said):
    with pytest.raises(InputError, match=said):
        bleu(records("out.jsonl", OUTPUTS, order), records("ref.jsonl", REFERENCES, SORTED))


def test_against_plain_references_records_keep_their_order_only_where_it_fits(records):
    assert bleu(records("out.jsonl", OUTPUTS, ORDER), [[REFERENCES[n] for n in ORDER]]) == BLEU
    with pytest.raises(InputError, match="the id '0' comes after '1'"):
        bleu(records("out.jsonl", OUTPUTS, [1, 0, *SORTED[2:]]), [REFERENCES])


def test_outputs_in_two_orders_are_refused_against_plain_references(records):
    def ids(n):
        return {"uid": f"{n * 7919:x}z"}

    outputs = [
        records("a.jsonl", OUTPUTS, SORTED, ids),
        records("b.jsonl", OUTPUTS, [1, 0, *SORTED[2:]], ids),
    ]
    with pytest.raises(InputError, match="same uid values"):
        bleu(outputs, [REFERENCES])


@pytest.fixture
def study(records, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records("source.jsonl", [f"s{n}" for n in SORTED], SORTED)
    records("ref.jsonl", REFERENCES, ORDER)
    records("out.a.jsonl", OUTPUTS, SORTED)
    records("out.b.jsonl", OUTPUTS, ORDER[::-1])
    return write(
        "study.yaml",
        "name: ids",
        "data:",
        "  test: {source: 'source.jsonl#text', references: 'ref.jsonl#text'}",
        "  outputs: 'out.{system}.jsonl#text'",
        "defaults: {evaluate: {metrics: [bleu]}}",
        "factors: {system: {class: methodological}}",
    )


def test_a_pattern_and_a_study_are_joined_alike(study, cli):
    ranked = runspread.leaderboard("out.{system}.jsonl#text", references="ref.jsonl#text", metric="bleu")
    assert [row["mean"] for row in ranked] == [BLEU] * 2
    assert cli("run", study).status == 0
    assert [row["mean"] for row in runspread.leaderboard(study)] == [BLEU] * 2


def test_a_study_refuses_a_shifted_file_before_it_runs(study, cli, records):
    records("out.b.jsonl", [*OUTPUTS[1:], "end"], SORTED)
    done = cli("status", study)
    assert done.status == 2 and "out.b.jsonl: from about line 1" in done.err
    study.write_text(study.read_text().replace("[bleu]", "['bleu:as-is=true']"))
    assert cli("status", study).status != 2


@pytest.mark.parametrize(
    ("metric", "references", "said"),
    [
        ("rougeL", ["кошка сидит на ковре"] * 30, "drops every letter"),
        ("bleu", [f"{line};{line}" for line in REFERENCES], "separated by ';'"),
    ],
)
def test_a_study_refuses_references_that_it_would_misread(study, cli, records, metric, references, said):
    records("ref.jsonl", references, SORTED)
    study.write_text(study.read_text().replace("bleu", metric))
    done = cli("status", study)
    assert done.status == 2 and said in done.err
