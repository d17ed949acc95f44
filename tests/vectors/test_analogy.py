"""The `analogy` command, against gensim."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

import runspread
from runspread import InputWarning, metrics
from runspread.vectors import search

SPELLINGS = [str, str.title, str.upper, lambda word: word[:-1] + word[-1].upper()]


def invent(seed, noise=0.6, distractors=200):
    """Twelve pairs with one offset, each word in up to four spellings, shuffled among random words."""
    random = np.random.default_rng(seed)
    stems, offset = random.normal(size=(12, 8)), random.normal(size=8)
    vectors = {f"x{n}": random.normal(size=8) for n in range(distractors)}
    for n, stem in enumerate(stems):
        for word, vector in ((f"w{n}ab", stem), (f"w{n}cd", stem + offset + noise * random.normal(size=8))):
            for spell in SPELLINGS[: random.integers(1, 5)]:
                vectors[spell(word)] = (vector + 0.1 * random.normal(size=8)) * random.uniform(0.5, 2)
    words = random.permutation(list(vectors)).tolist()
    questions = [f"w{i}ab w{i}cd w{j}ab w{j}cd" for i in range(12) for j in range(13)]
    return words, [vectors[word] for word in words], [": one", *questions[:60], ": two", *questions[60:]]


@pytest.fixture
def case(tmp_path, write_vectors):
    words, matrix, questions = invent(0)
    (tmp_path / "q.txt").write_text("\n".join(questions))
    return write_vectors(tmp_path / "v.txt", words, matrix), tmp_path / "q.txt"


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0, 200, 3000]), st.sampled_from(["skip", "wrong"]))
@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_each_question_comes_out_as_in_gensim(tmp_path_factory, write_vectors, seed, distractors, unknown):
    folder = tmp_path_factory.getbasetemp()
    words, matrix, questions = invent(seed, distractors=distractors)
    (folder / "q.txt").write_text("\n".join(questions))
    path = write_vectors(folder / "v.bin", words, matrix, binary=True)
    theirs = KeyedVectors.load_word2vec_format(str(path), binary=True)
    options = {"limit": [len(words) // 2, len(words) - 7, 300_000], "case": ["upper", "none"]}
    for ours in runspread.analogy(path, folder / "q.txt", unknown=unknown, per_question=True, **options):
        limit, upper = ours["settings"]["limit"], ours["settings"]["case"] == "upper"
        _, sections = theirs.evaluate_word_analogies(str(folder / "q.txt"), limit, upper, unknown == "wrong")
        for name, score in (("correct", 100), ("incorrect", 0)):
            found = [q["question"].upper() for q in ours["questions"] if q["score"] == score]
            assert found == [" ".join(words).upper() for words in sections[-1][name]]
        assert [(part["correct"], part["answered"]) for part in (*ours["sections"], ours)] == [
            (len(part["correct"]), len(part["correct"]) + len(part["incorrect"])) for part in sections
        ]


def test_the_answers_do_not_depend_on_how_the_work_is_cut_up(case, monkeypatch):
    whole = runspread.analogy(*case, per_question=True)
    for name, value in {"_TILE": 3, "_BLOCK": 10, "_QUESTIONS": 50, "_CELLS": 64}.items():
        monkeypatch.setattr(search, name, value)
    assert runspread.analogy(*case, per_question=True) == whole


ABC = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_the_earlier_word_wins_a_tie_and_the_tie_is_reported(tmp_path, write_vectors):
    path = write_vectors(tmp_path / "v", "abcde", [*ABC, [-1, 1, 1], [-3, 3, 3]])
    with pytest.warns(InputWarning, match="2 questions the expected word ties"):
        found = runspread.analogy(path, ["a b c d", "a b c e"], per_question=True)
    assert [(q["answer"], q["score"]) for q in found["questions"]] == [("d", 100), ("d", 0)]


def test_a_vector_of_zeros_is_no_answer_and_asks_nothing(tmp_path, write_vectors):
    path = write_vectors(tmp_path / "v", "abczd", [*ABC, [0, 0, 0], [1, -1, -1]])
    found = runspread.analogy(path, ["a b c d", "z b c d"], per_question=True)
    assert [(q["answer"], q["score"]) for q in found["questions"]] == [("d", 100), (None, 0)]


def test_no_known_question_gives_no_accuracy(cli, case):
    done = cli("analogy", *case, "--limit", 2, "--json")
    assert (json.loads(done.out)["accuracy"], json.loads(done.out)["skipped"]) == (None, 156)
    assert "Raise the limit" in done.err


def test_the_signature_holds_every_setting_and_gives_the_formula(cli, case):
    options = ["--limit", 250, "--case", "fold", "--locale", "tr_TR", "--unknown", "wrong", "--json"]
    found = json.loads(cli("analogy", *case, *options).out)
    assert found["signature"].startswith("analogy:limit=250,case=fold,locale=tr,unknown=wrong,unicode=")
    assert (found["answered"], found["skipped"]) == (156, 0)
    metric = metrics.parse(found["signature"])
    assert metric.settings == found["settings"]
    assert metric.from_stats([found["correct"], 156]) == found["accuracy"]
    assert found["accuracy"] == pytest.approx(100 * found["correct"] / 156)


def test_several_values_equal_separate_calls_wherever_the_flags_stand(cli, case):
    both = cli("analogy", "--limit", 200, "all", *case, "--case", "none", "--case", "lower", "--json")
    assert json.loads(both.out) == [
        runspread.analogy(*case, limit=limit, case=rule)
        for limit in (200, "all")
        for rule in ("none", "lower")
    ]
    table = cli("analogy", *case, "--limit", 200, "all", "--case", "none", "lower").out.splitlines()
    assert [line.split()[:2] for line in table[:3]] == [["limit", "case"], ["200", "none"], ["200", "lower"]]


@pytest.mark.parametrize(
    ("questions", "options", "message"),
    [
        (": s\na b c d\n\na b c\n", [], "q.txt, line 4: 'a b c' has 3 words"),
        (": s\n", [], "there are no questions"),
        ("a b c d", ["--limit", "0"], "--limit cannot be '0'"),
        ("a b c d", ["--limit", "300,000"], "without commas"),
        ("a b c d", ["--case", "uper"], "Did you mean 'upper'?"),
        ("a b c d", ["--case", "none", "uper"], "--case cannot be 'uper'"),
        ("a b c d", ["--locale", "turkish"], "language code"),
    ],
)
def test_bad_input(cli, case, questions, options, message):
    case[1].write_text(questions)
    done = cli("analogy", *case, *options)
    assert (done.status, done.out) == (2, "") and message in done.err


def test_score_points_to_this_command(cli, case):
    done = cli("score", case[1], "--references", case[1], "--metric", "analogy")
    assert done.status == 2 and "runspread analogy" in done.err


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_compare_reads_the_table_though_runs_skip_different_questions(cli, tmp_path, case, write_vectors):
    for seed in range(6):
        system, noise = ("good", 0.2) if seed < 3 else ("bad", 2)
        write_vectors(tmp_path / f"{system}.{seed}.vec", *invent(seed, noise)[:2])
    pattern, table = tmp_path / "{system}.{run}.vec", tmp_path / "table.tsv"
    table.write_text(cli("analogy", pattern, case[1], "--limit", 230, "--per-question").out)
    records = runspread.analogy(pattern, case[1], limit=230)
    assert len({record["skipped"] for record in records}) > 1
    rows = pd.read_csv(table, sep="\t")
    rows = rows[rows["stats"].str.endswith(" 1")]
    rows = rows[rows.groupby("item")["system"].transform("nunique") == 2]
    # Over the questions that both answer. Where a run skips one, a fit of runs and questions stands in.
    means = {}
    for name, answered in rows.groupby("system"):
        items, runs = (pd.get_dummies(answered[column], dtype=float) for column in ("item", "run"))
        effects = np.linalg.lstsq(np.hstack([items, runs]), answered["score"], rcond=None)[0]
        means[name] = effects[: items.shape[1]].mean() + effects[items.shape[1] :].mean()
    [result] = runspread.compare(table, baseline="bad")
    assert result["difference"] == pytest.approx(means["good"] - means["bad"])
    assert result["p"] < 0.05 and "new questions" in result["verdict"]
    groups = runspread.summarise(table, by=["system", "run"])["groups"]
    assert sorted(own["mean"] for own in groups) == pytest.approx(sorted(r["accuracy"] for r in records))


def test_the_command_needs_numpy_alone(case):
    code = "import sys, runspread; runspread.analogy(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, *case], text=True).split()
    assert "numpy" in loaded and not {"gensim", "pandas", "scipy", "snakemake"} & set(loaded)
