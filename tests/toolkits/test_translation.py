"""What translation needs of the real toolkits and environments."""

import csv
import json
import subprocess
from pathlib import Path

import pytest

from runspread.text.lines import read_lines

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[1] / "resources" / "demo"
SHORT = {"source": f"{DEMO}/test.complex", "references": f"{DEMO}/test.simple.0", "lines": "1-8"}
INSTALLED = {"metrics": "chrf", "env": "installed"}

pytestmark = [pytest.mark.conda, pytest.mark.slow]


def multilingual(python, family, folder):
    subprocess.run([python, HERE / "tiny_multilingual.py", family, folder, DEMO / "train.simple"], check=True)


def scores(made):
    with (made.folder / "results/studies/toolkit/scores.tsv").open() as stream:
        return {row["metric"]: row for row in csv.DictReader(stream, delimiter="\t")}


TINY = {"layers": 1, "size": 32, "learning_rate": 0.01}
TRANSFORMER = TINY | {"heads": 2, "feed_forward": 32, "batch_words": 256}


@pytest.mark.parametrize(
    "train",
    [
        {"toolkit": "sockeye3", **TRANSFORMER},
        {"toolkit": "sockeye1", **TRANSFORMER},
        {"toolkit": "opennmt", "optimiser": "adam", **TINY},
        {"toolkit": "huggingface", "folder": "model", "learning_rate": 0.01},
    ],
    ids=lambda train: train["toolkit"],
)
def test_training_stops_when_patience_runs_out(study, request, train):
    pairs = {"source": f"{DEMO}/train.complex", "target": f"{DEMO}/train.simple"}
    made = study(
        data={"train": pairs | {"lines": "1-30"}, "dev": pairs | {"lines": "31-60"}, "test": SHORT},
        defaults={
            "bpe": {"method": "sentencepiece-unigram", "vocabulary": 200, "joint": False},
            "train": train | {"updates": 3000, "checkpoint_interval": 20, "patience": 3},
            "evaluate": INSTALLED,
        },
    )
    if "folder" in train:
        multilingual(request.getfixturevalue("t5")[0], "mbart50", made.folder / "model")
    (run,) = made.run().runs("train")
    perplexities = [own["dev_perplexity"] for own in made.read(run)["details"]["checkpoints"]]
    assert perplexities.index(min(perplexities)) == len(perplexities) - 4 < 100
    assert any(made.output()) and "▁" not in "".join(made.output())


@pytest.mark.parametrize(
    ("family", "codes"),
    [
        ("mbart", ["en_XX", "de_DE"]),
        ("mbart50", ["en_XX", "de_DE"]),
        ("m2m100", ["en", "de"]),
        ("nllb", ["eng_Latn", "deu_Latn"]),
    ],
)
@pytest.mark.parametrize("environment", ["huggingface4-torch29", "huggingface5-torch29"])
def test_a_multilingual_model_gets_its_codes(study, t5, family, codes, environment):
    """It learns one sentence, which it can only write back if it is decoded as it was trained."""
    pairs = {"source": f"{DEMO}/train.complex", "target": "one.txt"}
    train = {
        "toolkit": "huggingface",
        "folder": "model",
        "updates": 80,
        "learning_rate": 0.01,
        "env": environment,
    }
    made = study(
        language={"source": "en", "target": "de"},
        data={
            "train": pairs,
            "dev": pairs | {"lines": "1-4"},
            "drop_overlap": False,
            "test": [SHORT, SHORT | {"name": "other", "language": {"source": "ar", "target": "zh"}}],
        },
        defaults={"train": train, "translate": {"beam": 1}, "evaluate": INSTALLED},
    )
    (made.folder / "one.txt").write_text("The doctor left.\n" * len(read_lines(pairs["source"])))
    multilingual(t5[0], family, made.folder / "model")
    (run,) = made.run().runs("train")
    assert made.read(run)["details"]["language_codes"] == codes
    assert made.output(test_set="test") == ["The doctor left."] * 8
    decodings = [made.read(own, "job")["settings"].get("languages") for own in made.runs("translate")]
    assert sorted(decodings, key=bool) == [None, ["ar", "zh"]]

    folder, command = made.variant(run, "toolkits/huggingface.py", "train", "unknown")
    job = made.read(folder, "job")
    job["allocation"]["spellings_of"]["tlh"] = ["tlh", "tlh_Latn"]
    (folder / "job.json").write_text(json.dumps(job))
    failed = subprocess.run(command, cwd=made.folder, capture_output=True, text=True, check=False)
    assert "no code for the language 'tlh'" in failed.stderr and "Update" not in failed.stdout


PEER = """
import json, sys, bert_score
outputs, *references = ([line.strip() for line in open(path)] for path in sys.argv[2:])
print(json.dumps(bert_score.score(outputs, list(zip(*references)), **json.loads(sys.argv[1]))[2].tolist()))
"""


def test_bertscore_is_that_of_its_package(study, shared):
    wmt = shared / "data/wmt-conference/wmt24-news-systems/txt"
    files = {"1.txt": "system-outputs/en-de/Occiglot.txt", "a": "references/en-de.refA.txt"}
    files |= {"b": "references/en-de.refB.txt", "source": "sources/en-de.txt"}
    peers = {
        "bertscore": {"lang": "de"},
        "bertscore:model=FacebookAI/roberta-base,language=en,idf=true,rescale=true": {
            "model_type": "roberta-base",
            **{"lang": "en", "idf": True, "rescale_with_baseline": True},
        },
    }
    made = study(
        language={"source": "en", "target": "de"},
        data={"test": {"source": "source", "references": ["a", "b"]}, "outputs": "{seed}.txt"},
        defaults={"evaluate": {"metrics": [*peers, "bleu"]}},
        factors={"seed": {"class": "arbitrary"}},
    )
    for name, path in files.items():
        (made.folder / name).write_text("".join(f"{line}\n" for line in read_lines(wmt / path)[:30]))
    assert "" in read_lines(made.folder / "1.txt")
    (run,) = made.run().runs("evaluate")
    for metric, arguments in peers.items():
        command = [made.read(run)["interpreter"], "-c", PEER, json.dumps(arguments), "1.txt", "a", "b"]
        theirs = json.loads(
            subprocess.run(command, cwd=made.folder, stdout=subprocess.PIPE, check=True).stdout
        )
        assert float(scores(made)[metric]["score"]) == pytest.approx(100 * sum(theirs) / 30, abs=1e-4)
    signature = scores(made)["bertscore"]["signature"]
    assert "model=bert-base-multilingual-cased,revision=3f076fdb1ab68d5b2880cb87a0886f315b8146f8" in signature


@pytest.mark.parametrize(
    ("language", "output", "reference"),  # model-written
    [
        ("ja", "今日は天気がいいので、公園を歩きました。", "今日は天気がいいので、公園を散歩しました。"),
        ("ko", "오늘은 날씨가 좋아서 공원을 걸었습니다.", "오늘은 날씨가 좋아서 공원에서 산책했습니다."),
    ],
)
def test_japanese_and_korean_are_split_as_by_sacrebleu(study, language, output, reference):
    made = study(
        language={"source": "en", "target": language},
        data={"test": {"source": "source", "references": "reference"}, "outputs": "{seed}.txt"},
        factors={"seed": {"class": "arbitrary"}},
    )
    for name, line in {"source": "We walked.", "reference": reference, "1.txt": output}.items():
        (made.folder / name).write_text(line + "\n")
    (run,) = made.run().runs("evaluate")
    command = [made.read(run)["interpreter"], "-m", "sacrebleu", "reference", "-i", "1.txt", "-w", "6"]
    done = subprocess.run(
        [*command, "-l", f"en-{language}"], cwd=made.folder, capture_output=True, check=True
    )
    theirs = json.loads(done.stdout)
    assert float(scores(made)["bleu"]["score"]) == pytest.approx(theirs["score"], abs=1e-6)
    assert theirs["signature"] in (made.folder / "results/studies/toolkit/report.html").read_text()
