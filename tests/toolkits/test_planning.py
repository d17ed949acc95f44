"""The toolkits' settings, their environments and the papers' examples, with nothing trained."""

import csv
import re
from collections import Counter

import pytest
import yaml

import runspread
from runspread.errors import InputError
from runspread.pipeline.environments import bundled_names, resolve_environment
from runspread.pipeline.plan.planner import Plan

TOOLKIT_ENVIRONMENTS = [
    name for name in bundled_names() if name.startswith(("sockeye", "opennmt", "huggingface"))
]
HUB = {"toolkit": "huggingface", "model": "google-t5/t5-small", "revision": "0" * 39 + "a", "updates": 1}
LSTM = {"toolkit": "opennmt", "epochs": 1}


def runs(plan, stage):
    return [run for run in plan.runs.values() if run.stage == stage]


def levels(plan):
    names = [factor.name for factor in plan.study.factors]
    return [dict(zip(names, row.levels, strict=True)) | {"model": row.chain.model_id} for row in plan.rows]


@pytest.mark.parametrize(
    ("train", "key", "message"),
    [
        ({"toolkit": "opennmt"}, "epochs", "never end"),
        (LSTM | {"decay": 0.7}, "decay_after", "Give both"),
        (LSTM | {"optimiser": "adam"}, "learning_rate", "0.001"),
        (LSTM | {"options": {"train_steps": 5}}, "options.train_steps", "Use 'updates'"),
        (LSTM | {"options": {"train_from": "old.pt"}}, "options.train_from", "names a file"),
        ({"toolkit": "sockeye1", "updates": 1, "options": {"device-ids": 1}}, "device-ids", "device"),
        (HUB | {"revision": "main"}, "revision", "whole commit"),
        (HUB | {"revision": None}, "revision", "whole commit"),
        (HUB | {"model": None, "revision": None}, "model", "is missing"),
        (HUB | {"model": "./mine/t5"}, "model", "use 'folder'"),
        (HUB | {"folder": "."}, "folder", "in place of"),
        (HUB | {"r3f_noise": "pink"}, "r3f_noise", "uniform"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(study, train, key, message):
    with pytest.raises(InputError, match=rf"study\.yaml.*{key}.*{message}"):
        Plan(study(defaults={"train": train}).path)


def test_a_vector_file_counts_by_its_contents(study):
    made = study(defaults={"train": LSTM, "embed": {"pretrained": "vectors.txt"}})
    keys = []
    for content in ("the 1 2\n", "the 1 3\n", "the 1 2\n"):
        (made.folder / "vectors.txt").write_text(content)
        keys += [run.key for run in runs(Plan(made.path), "train")]
    assert keys[0] == keys[2] != keys[1]


@pytest.mark.parametrize("name", [name for name in TOOLKIT_ENVIRONMENTS if not name.endswith("-cuda")])
def test_the_cuda_twin_has_the_same_toolkit(root, name):
    cpu, cuda = (resolve_environment(name, root, (), device) for device in ("cpu", "cuda"))
    assert cuda.name == f"{name}-cuda"

    def versions(environment):
        named = {re.sub(r"^py(?=torch)|-(cu100)?mkl", "", k.lower()): v for k, v in environment.pins.items()}
        return {
            k: named[k] for k in named.keys() & {"torch", "mxnet", "sockeye", "opennmt-py", "transformers"}
        }

    assert len(versions(cpu)) == 2 and versions(cpu) == versions(cuda)


@pytest.mark.parametrize("name", [*TOOLKIT_ENVIRONMENTS, "spacy38-en"])
def test_an_environment_pins_everything_that_it_lists(root, name):
    file = yaml.safe_load((root / "envs" / f"{name}.yaml").read_text())
    listed = [
        spec for item in file["dependencies"] for spec in (item["pip"] if isinstance(item, dict) else [item])
    ]
    assert file["channels"] == ["conda-forge"]
    assert [spec for spec in listed if not re.fullmatch(r"pip|[\w-]+==?\d+(\.\w+)+(=\w+\*)?", spec)] == []


@pytest.fixture(scope="module")
def paper(root):
    tables = root / "resources" / "popovic2023"
    return [list(csv.DictReader((tables / f"table{n}.csv").read_text().splitlines())) for n in (3, 6)]


def test_popovic2023_plans_as_many_models_as_the_paper_trained(shared, paper, tmp_path):
    path = runspread.init(tmp_path, example="popovic2023")
    with pytest.raises(InputError, match=r"ew-sew/train\.en"):
        Plan(path)
    (tmp_path / "ew-sew").mkdir()
    for name in ("ew-sew/train.en", "ew-sew/train.sen", "GoogleNews-vectors-negative300.bin.gz"):
        (tmp_path / name).write_text("Planning reads these only to know them again.\n")
    table3, table6 = paper
    models = {row["trained_model_id"]: row["model"] for row in table3 if not row["marker"]}
    expected = Counter(models.values()) + Counter({"LSTM": len(table6)})
    trained = runs(Plan(path), "train")
    kinds = [
        "LSTM-w2v" if "embed" in r.inputs else "LSTM" if r.adapter == "opennmt" else "Transformer"
        for r in trained
    ]
    assert Counter(kinds) == expected
    assert all(run.environment.name.endswith("-cuda") for run in trained)
    assert {run.environment.name for run in trained if run.adapter != "sockeye1"} == {
        "opennmt2-torch29-cuda",
        "sockeye3-torch29-cuda",
    }


def test_shrunk_popovic2023_has_a_row_for_each_row_of_table_3(shared, paper, root):
    table3, _ = paper
    rows = levels(Plan(root / "config" / "popovic2023-small.yaml"))
    systems = {"Sockeye v1": "sockeye1", "Sockeye v3": "sockeye3", "OpenNMT": "lstm"}
    texts = {"original": "original words", "original+BPE": "original bpe", "tokenise+BPE": "tokenised bpe"}
    cleanups = {"unk_removed": "no-unk", "detokenised": "detokenised", "detokenised_unk_removed": "both"}
    expected = Counter(
        (
            systems[row["implementation"]],
            row["model"] == "LSTM-w2v",
            texts[row["training_data"]],
            cleanups.get(row["postprocessing"], "as-decoded"),
        )
        for row in table3
    )
    planned = (
        (r["system"], r["vectors"] == "w2v", f"{r['text']} {r['subwords']}", r["cleanup"]) for r in rows
    )
    assert Counter(planned) == expected
    assert len({row["model"] for row in rows}) == len({row["trained_model_id"] for row in table3})


def test_the_two_sizes_of_popovic2023_have_the_same_factors(root):
    def outline(name):
        factors = yaml.safe_load((root / "config" / f"{name}.yaml").read_text(encoding="utf-8"))["factors"]
        return {k: (f["class"], f["stage"], k == "seed" or list(f["levels"])) for k, f in factors.items()}

    assert outline("popovic2023") == outline("popovic2023-small")


def test_r3f_trains_the_baseline_once_for_each_seed(shared, tmp_path):
    plan = Plan(runspread.init(tmp_path, example="r3f"))
    assert Counter(run.settings["objective"] for run in runs(plan, "train")) == {"plain": 3, "r3f": 2 * 2 * 3}
    assert {(row["lambda"], row["noise"]) for row in levels(plan) if row["objective"] == "plain"} == {
        ("", "")
    }
    assert len(runs(plan, "download")) == 1 and (tmp_path / "data" / "analyse.py").exists()
