"""Outputs as tools write them. The sentences are model-written."""

import json
import random

import pandas as pd
import pytest
import sacrebleu
from pytest import approx
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats

import runspread

_random = random.Random(0)
REFERENCES = [" ".join(f"w{_random.randrange(300)}" for _ in range(12)) for _ in range(40)]
OUTPUTS = [
    " ".join(word if _random.random() < 0.8 else 'a,"b"' for word in line.split()) for line in REFERENCES
]
ROWS = pd.DataFrame({"id": [f"x{n}" for n in range(40)], "reference": REFERENCES, "prediction": OUTPUTS})
ORDER = _random.sample(range(40), 40)
FORMS = {
    "out.jsonl": ROWS.to_json(orient="records", lines=True),
    "out.csv": ROWS.to_csv(index=False),
    "generate.txt": "2026 | INFO | loading\n"
    + "".join(
        f"S-{n}\ts\nT-{n}\tt\nH-{n}\t-0.3\tp@@ "
        f"iece\nD-{n}\t-0.3\t{OUTPUTS[n]}\nP-{n}\t-0.1\nD-{n}\t-0.9\tsecond\n"
        for n in ORDER
    ),
}


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
@pytest.mark.parametrize("name", FORMS)
def test_the_text_is_taken_from_its_wrapping(tmp_path, name):
    (path := tmp_path / f"a.{name}").write_text(FORMS[name])
    bleu = approx(sacrebleu.corpus_bleu(OUTPUTS, [REFERENCES]).score)
    assert runspread.score(path, references=REFERENCES, metric="bleu")[0]["score"] == bleu
    assert (
        runspread.leaderboard(tmp_path / f"{{system}}.{name}", references=REFERENCES, metric="bleu")[0][
            "mean"
        ]
        == bleu
    )
    if name != "generate.txt":
        assert (
            runspread.score(f"{path}#prediction", references=f"{path}#reference", metric="bleu")[0]["score"]
            == bleu
        )
        with pytest.raises(runspread.InputError, match="Did you mean 'prediction'"):
            runspread.score(f"{path}#predicton", references=REFERENCES, metric="bleu")


def test_a_summary_may_have_several_lines(tmp_path):
    rows = [
        {"gold": f"{a}\n{b}", "mine": f"{c}\n{d}"}
        for a, b, c, d in zip(REFERENCES, REFERENCES[1:], OUTPUTS[1:], OUTPUTS, strict=False)
    ]
    (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(runspread.InputError, match="#FIELD"):
        runspread.score(path, references=f"{path}#gold", metric="rouge1")
    for metric in ("rouge2", "rougeL"):
        theirs = [RougeScorer([metric]).score(row["gold"], row["mine"])[metric].fmeasure for row in rows]
        (ours,) = runspread.score(f"{path}#mine", references=f"{path}#gold", metric=metric)
        assert ours["score"] == approx(100 * sum(theirs) / len(rows))


@pytest.mark.parametrize(
    "printed",
    [
        ["hyp.txt\tSegment 0\tscore: 0.8000", "hyp.txt\tSegment 1\tscore: 0.6000", "hyp.txt\tscore: 0.7000"],
        ["roberta-large_L17_no-idf P: 0.500000 R: 0.900000 F1: 0.700000", "0.5\t0.9\t0.8", "0.5\t0.9\t0.6"],
    ],
)
def test_the_scores_that_comet_and_bert_score_print(printed):
    assert runspread.score(printed, metric="column", per_sentence=True)[0]["segments"] == [0.8, 0.6]


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_scores_pair_by_their_ids(tmp_path, cli):
    scores = {"a": [n * n % 17 for n in range(40)], "b": [n * n % 17 + n % 3 for n in range(40)]}
    for name, order in (("a", range(40)), ("b", ORDER)):
        (tmp_path / f"{name}.jsonl").write_text(
            "".join(json.dumps({"doc_id": n, "f1": scores[name][n]}) + "\n" for n in order)
        )
    p = approx(stats.ttest_rel(scores["b"], scores["a"]).pvalue)
    assert (
        runspread.compare(tmp_path / "{system}.jsonl", metric="column:name=f1", baseline="a", fixed=True)[0][
            "p"
        ]
        == p
    )
    files = sorted(tmp_path.iterdir())
    (tmp_path / "t.tsv").write_text(cli("score", *files, "--metric", "column:name=f1", "--per-sentence").out)
    assert runspread.compare(tmp_path / "t.tsv", baseline=files[0], fixed=True)[0]["p"] == p
    with pytest.raises(runspread.InputError, match="Line 2: id 1 is also on line 1"):
        runspread.score(['{"id": 1, "f1": 0}', '{"id": 1, "f1": 1}'], metric="column:name=f1")


def test_references_with_tabs_on_some_lines_are_refused(tmp_path):
    (tmp_path / "r.tsv").write_text("a b\tb a\nc\nd\ne f\tf e\ng\n")
    with pytest.raises(runspread.InputError, match="If tabs separate references"):
        runspread.score(list("abcde"), references=tmp_path / "r.tsv", metric="bleu")


@pytest.mark.parametrize(
    ("line", "metric", "said"),
    [
        ("ថ្ងៃនេះអាកាសធាតុល្អ", "bleu:tokeniser=13a", "without spaces"),
        ("小猫在睡觉。", "ter:asian=true", "normalise=true"),
        ("he said olé " + "to them " * 20, "rouge1", "drops every letter"),
    ],
)
def test_a_script_that_the_metric_cannot_split_gets_a_warning(line, metric, said):
    with pytest.warns(runspread.InputWarning, match=said):
        runspread.score([line], references=[line], metric=metric)
