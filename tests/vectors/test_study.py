"""Word vectors in a study, and the evaluate stage's options."""

import subprocess
import sys

import pandas as pd
import pytest
import yaml

import runspread
from runspread import InputError
from runspread.pipeline.plan.planner import Plan


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("one two\n")
    (tmp_path / "test").write_text("a b c d\n")

    def make(**defaults):
        data = {"train": {"source": "text"}, "test": {"source": "test", "references": "test"}}
        defaults = {"train": {"toolkit": "word2vec"}, "evaluate": {"metrics": "analogy"}} | defaults
        if defaults["train"] is None:
            defaults["train"] = {"toolkit": "command", "command": ["cp", "{source}", "{output}"]}
        (tmp_path / "study.yaml").write_text(
            yaml.safe_dump({"name": "s", "data": data, "defaults": defaults})
        )
        return Plan("study.yaml").rows[0].chain

    return make


def test_the_example_trains_cbow_once_for_all_initialisations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = Plan(runspread.init(tmp_path, example="word-vectors")).rows
    assert len({row.chain.model.key for row in rows}) == (1 + 3) * 3 * 2
    assert {spec for row in rows for spec in row.chain.evaluation.run.settings["metrics"]} == {
        f"analogy:{case}limit={limit}" for case in ("", "case=none,") for limit in ("all", 850)
    }


def test_the_examples_data_is_what_its_generator_writes(root, tmp_path):
    folder = root / "resources/word-vectors"
    subprocess.run([sys.executable, folder / "generate.py", tmp_path], check=True)
    for name in ("corpus.txt", "questions.txt"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


def test_options_reach_each_metric_that_has_them_and_does_not_set_them(plan):
    metrics = ["bleu", "sari", "rouge1:stem=false"]
    options = {"smoothing": "floor", "tokenizer": "intl", "stem": True}
    merged = plan(train=None, evaluate={"metrics": metrics, "options": options}).evaluation
    spelled = ["bleu:smoothing=floor,tokeniser=intl", "sari:tokeniser=intl", "rouge1:tokeniser=intl"]
    assert merged.run.key == plan(train=None, evaluate={"metrics": spelled}).evaluation.run.key
    assert list(merged.metrics) == metrics


def test_spelling_out_a_default_makes_no_new_run(plan):
    short = plan(phrase={"formula": "gensim"})
    full = plan(
        phrase={"formula": "gensim", "threshold": 10, "discount": 5, "decay": 0.5},
        evaluate={"metrics": "analogy", "options": {"limit": 300000, "case": None}},
    )
    assert short.evaluation.run.key == full.evaluation.run.key != plan().evaluation.run.key


@pytest.mark.parametrize(
    ("defaults", "message"),
    [
        ({"evaluate": {"metrics": "analogy", "options": {"limt": 5}}}, "options.limt.*Did you mean 'limit'"),
        (
            {"evaluate": {"metrics": "analogy", "options": {"case": "title"}}},
            "options.case.*cannot be 'title'",
        ),
        ({"evaluate": {"metrics": "analogy:steps=join-bpe"}}, "no option 'steps'"),
        ({"evaluate": {"metrics": "bleu"}}, "Use 'analogy'"),
        ({"phrase": {"threshold": 5}}, "phrase.formula.*is missing"),
        ({"phrase": {"formula": "paper"}}, "phrase.threshold.*is missing"),
        ({"phrase": {"formula": "gensim", "discount": 0}}, "phrase.discount"),
        ({"train": {"toolkit": "word2vec", "options": {"sg": 1}}}, "Use 'architecture'"),
        ({"train": {"toolkit": "fasttext", "max_ngram": 2}}, "train.max_ngram"),
        ({"train": {"toolkit": "positional-cbow", "device": "cuda"}}, "train.device"),
    ],
)
def test_bad_settings(plan, defaults, message):
    with pytest.raises(InputError, match=message):
        plan(**defaults)


@pytest.mark.conda
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_a_study_scores_as_the_command_does_and_can_be_compared(trained):
    folder = trained / "results/studies/word-vectors"
    scores = pd.read_csv(folder / "scores.tsv", sep="\t").merge(pd.read_csv(folder / "runs.tsv", sep="\t"))
    assert len(scores) == 8 and (scores["score"] > 50).all() and (folder / "report.html").is_file()
    for row in scores.itertuples():
        found = runspread.analogy(trained / row.output_file, trained / "data/questions.txt", limit=row.limit)
        assert (found["accuracy"], found["signature"]) == (pytest.approx(row.score), row.signature)
        assert (found["skipped"] > 0) == (row.limit == "500")
    [result] = runspread.compare(folder, where={"limit": "500"})
    means = scores[scores["limit"] == "500"].groupby("model")["score"].mean()
    assert result["difference"] == pytest.approx(means["positional"] - means["cbow"])
