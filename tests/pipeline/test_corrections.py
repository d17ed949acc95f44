"""Which runs of release 0.1 are used again. They are played by folders with the keys that it gave them."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

MODEL = {"toolkit": "huggingface", "model": "org/model", "revision": "a" * 40, "updates": 1}


def runs(project, stage):
    return [run for run in project.plan().runs.values() if run.stage == stage]


def store(run, allocation, **record):
    Path(run.folder).mkdir(parents=True)
    Path(run.folder, "job.json").write_text(json.dumps({"allocation": allocation}))
    Path(run.done).write_text(json.dumps(record))
    return run.folder


def without_languages(run):
    return replace(run, settings={name: value for name, value in run.settings.items() if name != "languages"})


@pytest.fixture
def one_model(toy):
    toy.set("factors", {})
    toy.set("defaults", {"train": MODEL, "evaluate": {"env": "installed"}})
    return toy


def test_each_language_has_a_model_of_its_own(one_model):
    folders = set()
    for language in ("en", "fr", "de", {"source": "fr", "target": "de"}):
        one_model.set("language", language)
        folders |= one_model.keys("train")
    assert len(folders) == 4


@pytest.mark.parametrize(
    ("multilingual", "told", "kept"),
    [(True, None, False), (True, "de", False), (True, "fr", True), (False, None, True), (False, "de", True)],
)
def test_an_earlier_model_is_kept_unless_it_had_the_wrong_codes(one_model, multilingual, told, kept):
    one_model.set("language", "fr")
    allocation = {"languages": [told, told]} if told else {}
    folder = store(without_languages(*runs(one_model, "train")), allocation)
    Path(folder, "model/update-1").mkdir(parents=True)
    tokeniser = {"src_lang": None} if multilingual else {}
    Path(folder, "model/update-1/tokenizer_config.json").write_text(json.dumps(tokeniser))
    assert (one_model.keys("train") == {folder}) is kept
    if kept:
        decoding = store(without_languages(*runs(one_model, "translate")), {"languages": ["de", "de"]})
        assert (one_model.keys("translate") == {decoding}) is not multilingual


@pytest.mark.parametrize("stage", ["train", "translate"])
@pytest.mark.parametrize(
    ("value", "record", "kept"),
    [(False, {}, False), (False, {"passes_false_options": True}, True), (True, {}, True)],
)
def test_a_run_that_dropped_a_false_option_is_made_again(demo, stage, value, record, kept):
    demo.set(f"defaults.{stage}.options", {"tf32": value})
    first, *others = runs(demo, stage)
    store(first, {}, **record)
    assert (first.folder in demo.keys(stage)) is kept
    assert {run.folder for run in others} < demo.keys(stage)


def test_a_corrected_run_keeps_its_key_when_the_wrong_one_is_deleted(demo):
    demo.set("defaults.train.options", {"tf32": False})
    wrong = runs(demo, "train")[0]
    store(wrong, {})
    corrected = store(runs(demo, "train")[0], {}, passes_false_options=True)
    Path(wrong.done).unlink()
    assert corrected in demo.keys("train") and corrected != wrong.folder
