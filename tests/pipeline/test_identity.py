import ast
import json
import shutil
import venv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread.pipeline.adapters.settings import Extra, Train
from runspread.pipeline.environments import bundled_names, resolve_environment
from runspread.pipeline.study.declared import content_digest, without_comments
from runspread.system.locations import worker_module

HARMLESS = [
    ("# fully crossed", "# another comment"),
    ("      original:", "      untouched:"),
    ("  text:\n    class: methodological", "  input:\n    class: incidental"),
    ("name: demo", "name: other"),
    ("learning_rate: 0.005", "learning_rate: 5e-3"),
    ("dropout: 0\n", "dropout: 0.0\n"),
    ("memory: 2GB #", "memory: 64GB #"),
    ("time: 20m", "time: 2d\n    resume: never"),
    ("toolkit: sockeye3", "env: sockeye3-torch113"),
    ("[1, 2, 3]", "[3, 2, 1]"),
    ("[sari, bleu]", "[bleu, sari]"),
]


@pytest.mark.parametrize(("old", "new"), HARMLESS)
def test_an_edit_that_cannot_change_a_result_makes_no_run(demo, old, new):
    before = set(demo.plan().runs)
    demo.replace(old, new)
    assert set(demo.plan().runs) == before


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("defaults.train.updates", 401),
        ("defaults.train.threads", 2),
        ("defaults.train.repeat", 2),
        ("defaults.train.env", "sockeye3-torch111"),
        ("defaults.train.options", {"weight-decay": 0}),
        ("defaults.bpe.merges", 499),
        ("data.train.lines", "1-2999"),
    ],
)
def test_a_changed_setting_reuses_no_model(demo, key, value):
    before = demo.keys("train")
    demo.set(key, value)
    assert before.isdisjoint(demo.keys("train"))


@pytest.mark.parametrize(
    ("file", "retrains"),
    [("train.simple", True), ("dev.complex", True), ("test.complex", False), ("test.simple.1", False)],
)
def test_changed_data_is_noticed_by_its_text(demo, file, retrains):
    models, scores = demo.keys("train"), demo.keys("evaluate")
    path = demo.folder / "data" / file
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")[:-2])
    assert demo.keys("evaluate") == scores
    path.write_bytes(path.read_bytes().replace(b"the", b"thy", 1))
    assert not [folder for folder in scores & demo.keys("evaluate") if "seed" in folder]
    assert models.isdisjoint(demo.keys("train")) if retrains else demo.keys("train") == models


def test_a_new_seed_or_factor_adds_only_its_own_models(demo):
    before = demo.keys("train")
    demo.set("factors.seed.levels", [1, 2, 3, 4])
    assert sorted(folder.split("/")[-1][:5] for folder in demo.keys("train") - before) == ["seed4", "seed4"]
    before = demo.keys("train")
    demo.set(
        "factors.decay",
        {
            "class": "methodological",
            "stage": "train",
            "setting": "options.weight-decay",
            "levels": [None, 0.1],
        },
    )
    assert before < demo.keys("train")
    assert len(demo.keys("train")) == 16


def test_decoding_choices_reuse_the_models(demo):
    before = demo.keys("train")
    demo.set(
        "factors.checkpoint",
        {"class": "incidental", "stage": "translate", "levels": ["perplexity", "last", "metric"]},
    )
    plan = demo.plan()
    assert demo.keys("train") == before
    test_data = {folder for name, folder in plan.layout["data"].items() if ":" in name}
    from runspread.store.layout import chain_of

    assert len(demo.keys("select")) == 6
    assert all(test_data.isdisjoint(chain_of(plan.layout, folder)) for folder in demo.keys("select"))


def test_decoding_is_batched_and_one_sentence_at_a_time_finds_the_released_outputs(root, demo):
    released = json.loads((root / "tests/pipeline/released_keys.json").read_text())
    assert {row.chain.raw.settings["batch_size"] for row in demo.plan().rows} == {32}
    demo.set("defaults.translate.batch_size", 1)
    assert sorted(demo.keys("translate")) == released["demo, decoded one sentence at a time"]


def test_an_extra_setting_enters_the_key_only_when_it_is_used():
    class Later(Train):
        frozen: Extra[bool] = False

    assert Later().hashed() == Later(frozen=False).hashed() == Train().hashed()
    assert Later(frozen=True).hashed() == Train().hashed() | {"frozen": True}


def test_an_environment_file_counts_by_its_packages(demo, root):
    before, copy = demo.keys("train"), demo.folder / "mine.yaml"
    copy.write_text("name: mine\n# mine\n" + (root / "envs/sockeye3-torch113.yaml").read_text())
    demo.set("defaults.train.env", "mine.yaml")
    assert demo.keys("train") == before
    copy.write_text(copy.read_text().replace("numpy=1.23.5", "numpy=1.23.4"))
    changed = demo.keys("train")
    assert changed.isdisjoint(before)
    copy.rename(demo.folder / "renamed.yml")
    demo.set("defaults.train.env", "renamed.yml")
    assert demo.keys("train") == changed


def test_an_existing_environment_counts_by_its_packages(tmp_path):
    venv.create(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b", symlinks=True)
    assert resolve_environment("a", tmp_path, []).key == resolve_environment("b", tmp_path, []).key
    (next(tmp_path.glob("b/lib/*/site-packages")) / "torch-2.0.dist-info").mkdir()
    assert resolve_environment("a", tmp_path, []).key != resolve_environment("b", tmp_path, []).key


def test_a_declared_script_counts_by_its_code(toy):
    before, script = toy.keys("train"), toy.folder / "toy.py"
    script.write_text("# it's new\n\n" + script.read_text().replace('note("end")', 'note("end")  # done'))
    assert toy.keys("train") == before
    script.write_text(script.read_text().replace('"half"', '"half # of it"'))
    assert toy.keys("train").isdisjoint(before)


def test_a_declared_folder_counts_by_its_files(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "a.txt").write_text("a")
    before = content_digest(tmp_path)
    (tmp_path / "__pycache__" / "a.pyc").write_text("a")
    assert content_digest(tmp_path) == before
    (tmp_path / "a.txt").write_text("b")
    assert content_digest(tmp_path) != before


TEXTS = st.text("a #'\"\\\n", max_size=6)


@given(TEXTS, TEXTS, st.text("a #'\"", max_size=6))
def test_comments_are_dropped_and_strings_never(first, second, comment):
    def program(text, comment=""):
        code = f"x = {text!r}{comment}\n{comment}\ny = 1\n"
        ast.parse(code)
        return without_comments(code)

    assert program(first, f"  # {comment}") == program(first)
    assert (program(first) == program(second)) == (first == second)


@pytest.mark.parametrize(
    ("found", "pin", "agrees"),
    [
        ("1.13.1", "1.13.1", True),
        ("1.13.1.post100", "1.13.1", True),
        ("1.11.0a0+bc2c6ed", "1.11.0", True),
        ("2.0", "2.0.0", True),
        ("3.10.22", "3.10.*", True),
        ("3.10.22", "3.1.*", False),
        ("1.13.1", "1.11.0", False),
        ("2.6.0", "2.0.0", False),
    ],
)
def test_a_version_is_held_to_its_pin(found, pin, agrees):
    assert worker_module("_machine").satisfies(found, pin) is agrees


def test_released_keys_never_change(root, demo):
    """A different key here would retrain users' models. Add a new environment file; never edit one."""
    released = json.loads((root / "tests/pipeline/released_keys.json").read_text())
    assert sorted(demo.keys("train")) == released["demo"]
    assert {name: resolve_environment(name, root, []).key for name in bundled_names()} == released[
        "environments"
    ]
