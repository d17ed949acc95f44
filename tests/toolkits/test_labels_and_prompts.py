"""Hugging Face models that give labels, and those that are only prompted."""

import csv
import random
import subprocess
from pathlib import Path

import pytest

import runspread
from runspread.errors import InputError
from runspread.pipeline.engine.launch import batches
from runspread.pipeline.plan.planner import Plan

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[1] / "resources" / "demo"
SHORT = {"source": f"{DEMO}/test.complex", "references": f"{DEMO}/test.simple.0", "lines": "1-6"}
GPT2 = {"model": "distilbert/distilgpt2", "revision": "2290a62682d06624634c1f46a6ad5be0f47f38aa"}
real = [pytest.mark.conda, pytest.mark.slow]


def factor(kind, stage, levels, **more):
    return {"class": kind, "stage": stage, "levels": levels, **more}


@pytest.mark.parametrize(
    ("kind", "task", "objective", "transformers"),
    [
        pytest.param(*case, marks=real)
        for case in [
            ("bert", "classify", "r3f", 4),
            ("gpt2", "classify", "plain", 4),
            ("bert", "regress", "r3f", 4),
            ("bert", "regress", "r3f", 5),
            ("gpt2", "classify", "plain", 5),
        ]
    ],
)
def test_a_model_learns_from_the_second_text_of_a_pair(study, t5, kind, task, objective, transformers):
    pairs = {"source": "items.csv#first+second", "target": f"items.csv#{task}"}
    train = {"toolkit": "huggingface", "folder": "model", "task": task, "objective": objective}
    train["env"] = f"huggingface{transformers}-torch29"
    seeds = {"first": {}, "order": {"order_seed": 2}, "same": {"order_seed": 1, "repeat": 2}}
    made = study(
        data={"train": pairs, "dev": [], "test": []},
        defaults={
            "split": {"test": 0.2, "dev": 0.1},
            "train": train | {"epochs": 8, "learning_rate": 0.005, "patience": 3},
            "evaluate": {"env": "installed"},
        },
        factors={"seeds": factor("arbitrary", "train", seeds)},
    )
    draw, rows = random.Random(0), ["first,second,classify,regress"]
    for n in range(300):
        noise = " ".join(f"w{draw.randrange(20)}" for _ in range(draw.randrange(2, 6)))
        rows.append(f"{noise},key{n % 3},{'abc'[n % 3]},{100 + 10 * (n % 3)}")
    (made.folder / "items.csv").write_text("\n".join(rows))
    subprocess.run([t5[0], HERE / "tiny_encoder.py", kind, "model", "items.csv"], cwd=made.folder, check=True)
    with (made.run().folder / "results/studies/toolkit/scores.tsv").open() as stream:
        scores = list(csv.DictReader(stream, delimiter="\t"))
    assert len(scores) == 6
    assert all(float(r["score"]) < 2 if r["metric"] == "rmse" else float(r["score"]) > 95 for r in scores)
    weights = {
        name: (
            made.folder / made.row(seeds=name)["model_dir"] / "model/update-27/model.safetensors"
        ).read_bytes()
        for name in seeds
    }
    assert weights["first"] == weights["same"] != weights["order"]


@pytest.mark.parametrize(
    ("translate", "message"),
    [
        ({"prompt": "Simplify: {src}"}, "prompt: lacks the placeholder {source}"),
        ({"prompt": "{source} {target}"}, "which the model is to write"),
        ({"prompt": "{examples}{source}", "shots": 1}, "example: is missing"),
        (
            {"prompt": "{examples}{source}", "shots": 1, "example": "{source}"},
            "lacks the placeholder {target}",
        ),
        ({"example": "{source} {target}", "shots": 1}, "lacks the placeholder {examples}"),
        ({"options": {"do_sample": True}}, "Use 'temperature'"),
    ],
)
def test_a_bad_prompt_is_named(study, translate, message):
    with pytest.raises(InputError, match=message):
        Plan(study(defaults={"train": {"toolkit": "prompt", **GPT2}, "translate": translate}).path)


def test_a_seed_that_draws_nothing_makes_no_runs_and_decodings_share_a_process(study, monkeypatch):
    factors = {
        "seed": factor("arbitrary", "translate", [1, 2]),
        "temperature": factor("methodological", "translate", [0, 0.7]),
    }
    made = study(defaults={"train": {"toolkit": "prompt", **GPT2}}, factors=factors)
    monkeypatch.chdir(made.folder)
    plan = Plan(made.path)
    assert sorted(row.levels for row in plan.rows) == [("", "0"), ("1", "0.7"), ("2", "0.7")]
    assert len(batches(plan.missing())[plan.rows[0].chain.raw.folder]) == 3


PEER = """
import sys, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1])
tokeniser = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
ids = tokeniser(sys.argv[2], return_tensors="pt")
print(tokeniser.decode(model.generate(**ids, max_new_tokens=12)[0, ids["input_ids"].shape[1] :]).strip())
"""


@pytest.mark.conda
@pytest.mark.slow
def test_a_prompted_model_writes_what_transformers_does_and_is_fixed(study):
    made = study(
        data={"test": SHORT},
        defaults={
            "train": {"toolkit": "prompt", **GPT2},
            "translate": {"max_new_tokens": 12, "prompt": "Complex: {source}\nSimple:"},
            "evaluate": {"env": "installed", "metrics": "chrf"},
        },
        factors={
            "shots": factor("methodological", "translate", [0, 2]),
            "batch_size": factor("incidental", "translate", [1, 4]),
        },
    ).run()
    assert made.output(shots="2", batch_size="1") == made.output(shots="2", batch_size="4")
    assert sum("Loading the model" in (run / "log.txt").read_text() for run in made.runs("translate")) == 1
    row = made.row(shots="2", batch_size="4")
    run = (made.folder / row["output_file"]).parent
    prompt = made.read(run)["details"]["first_prompt"]
    assert prompt.count("Complex: ") == 3 and prompt.endswith("\nSimple:")
    command = [made.read(run)["interpreter"], "-c", PEER, made.folder / row["model_dir"] / "model", prompt]
    theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n")[0]
    assert made.output(shots="2", batch_size="4")[0] == theirs
    (result,) = runspread.compare(made.folder / "results/studies/toolkit")
    assert result["test"] == "items"
    said = made.failure(run, "toolkits/prompt.py", "predict", shots=60)
    assert "prompt for item 1 has" in said and "the model takes 1024" in said
