"""Language pairs in a study, planned and run on the toy command."""

import pytest
from sacrebleu.metrics import BLEU

import runspread
from runspread import InputError, InputWarning

EN_DE = {"source": "en", "target": "de"}
# Model-written.
CHINESE = [f"今天第{n}位医生买了一座很大的房子，然后回家休息。" for n in range(12)]


def runs(project, stage):
    return [run for run in project.plan().runs.values() if run.stage == stage]


def chinese(project, *names):
    for name in names:
        (project.folder / name).write_text("\n".join(CHINESE))


def test_each_side_and_test_set_has_its_language(toy):
    toy.set("language", EN_DE)
    test = {"source": "test.src", "references": "test.ref"}
    toy.set("data.test", [test, test | {"name": "back", "language": {"source": "fr", "target": "cs"}}])
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    toy.set("defaults.evaluate.metrics", ...)
    toy.set("factors.cleanup", ...)
    toy.set("defaults.postprocess.steps", ["detokenise"])
    found = {(run.settings["language"], run.settings.get("target_language")) for run in runs(toy, "tokenise")}
    assert found == {("en", "de"), ("en", None), ("fr", None)}
    plan = toy.plan()
    assert {(row.test_set, row.chain.output.run.settings["language"]) for row in plan.rows} == {
        ("test", "de"),
        ("back", "cs"),
    }
    assert list(plan.rows[0].chain.evaluation.metrics) == ["bleu", "chrf"] and not plan.copies


def test_one_code_is_both_sides_and_leaves_the_scores_keys_alone(toy):
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    toy.set("language", "de")
    one = set(toy.plan().runs)
    assert all(run.settings == {"metrics": ["bleu", "sari"]} for run in runs(toy, "evaluate"))
    toy.set("language", {"source": "de", "target": "de"})
    assert set(toy.plan().runs) == one


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("language", {"source": "en", "target": "jp"}, "language: 'jp' is no language code.*'ja'"),
        ("language", "xx", "language: 'xx' is no language code"),
        ("language", "en-de", "For a pair, write {source: en, target: de}"),
        ("language", "German", "language code such as"),
        ("language", {"source": "en"}, "target: is missing"),
        ("data.test.language", "cz", "test.language: 'cz'"),
        ("data.test.documents", "study.yaml", "documents: .*lines, but"),
        ("defaults.bpe", {"method": "sentencepiece-bpe"}, "vocabulary: is missing"),
        ("defaults.bpe", {"vocabulary": 100}, "is for SentencePiece"),
        ("defaults.bpe", {"method": "sentencepiece-unigram", "vocabulary": 9, "dropout": 0.1}, "has none"),
    ],
)
def test_a_fault_is_named_before_any_training(toy, key, value, message):
    toy.set(key, value)
    with pytest.raises(InputError, match=message):
        toy.plan()


@pytest.mark.parametrize("spelling", ["fra", "fre", "FR", "fr-CA", "fra_Latn"])
def test_every_spelling_of_a_language_gets_the_same_rules(toy, spelling):
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    toy.set("defaults.postprocess.steps", ["detokenise"])
    toy.set("factors.cleanup", ...)
    planned = []
    for language in ("fr", spelling):
        toy.set("language", language)
        toy.set(
            "defaults.evaluate.metrics", ["bleu:tokeniser=moses", f"sari:tokeniser=moses,language={language}"]
        )
        planned.append(set(toy.plan().runs))
    assert planned[0] == planned[1]
    assert {run.settings["language"] for run in runs(toy, "tokenise") + runs(toy, "postprocess")} == {"fr"}


def test_a_stage_that_has_no_rules_for_the_language_keeps_its_key(toy):
    """Release 0.1 had the code as it was typed, and the models that it trained on such text are right."""
    toy.set("defaults.bpe", {"merges": 9})
    toy.set("language", "fra")
    assert {run.settings["language"] for run in runs(toy, "apply_bpe")} == {"fra"}
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    toy.set("language", "tur")
    assert {run.settings["language"] for run in runs(toy, "tokenise")} == {"tur"}


def test_a_script_without_spaces_needs_tools_that_can_split_it(toy):
    chinese(toy, "train.tgt", "test.ref")
    with pytest.raises(InputError, match="would count whole clauses as words"):
        toy.plan()
    toy.set("language", {"source": "en", "target": "zh"})
    toy.set("defaults.evaluate.metrics", ["bleu", "chrf"])
    assert runs(toy, "evaluate")[0].settings == {"metrics": ["bleu:language=zh,tokeniser=zh", "chrf"]}
    toy.set("defaults.evaluate.metrics", ["bleu:tokeniser=13a"])
    with pytest.warns(InputWarning, match="whole clauses"):
        assert runs(toy, "evaluate")[0].settings == {"metrics": ["bleu"]}
    toy.set("defaults", {"train": {"updates": 1}, "evaluate": {"metrics": "bleu"}})
    with pytest.raises(InputError, match="each sentence would be one word"):
        toy.plan()
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    with pytest.raises(InputError, match=r"tokeniser: the train target .* Moses' tokeniser cannot"):
        toy.plan()


@pytest.mark.parametrize(
    ("language", "metrics", "environment"),
    [
        ("de", ["bleu"], "sacrebleu260"),
        ("ja", ["bleu"], "sacrebleu260-tokenisers"),
        ("ko", ["bleu", "bertscore"], "bertscore03"),
    ],
)
def test_the_metrics_choose_their_environment(toy, language, metrics, environment):
    toy.set("language", {"source": "en", "target": language})
    toy.set("defaults.evaluate", {"metrics": metrics})
    assert {run.environment.name for run in runs(toy, "evaluate")} == {environment}


def test_each_method_gets_its_join_step_and_dropout_the_models_seed(toy):
    levels = {"a": {"merges": 9}, "b": {"method": "sentencepiece-bpe", "vocabulary": 40, "dropout": 0.1}}
    toy.set("factors.cleanup", {"class": "methodological", "stage": "bpe", "levels": levels})
    toy.set("defaults.postprocess.steps", ["remove-unk", "join-bpe"])
    steps = {row.levels[1]: row.chain.output.run.settings["steps"] for row in toy.plan().rows}
    assert steps == {"a": ["remove-unk", "join-bpe"], "b": ["remove-unk", "join-pieces"]}
    dropped = [run for run in runs(toy, "apply_bpe") if "dropout" in run.settings]
    assert sorted(run.settings["seed"] for run in dropped) == [1, 2, 3] and len(runs(toy, "learn_bpe")) == 2
    assert {run.inputs["source"].run.key for run in dropped} == {
        toy.plan()._stages.data.whole.runs["train"].key
    }


@pytest.mark.usefixtures("shared")
def test_named_sets_bring_their_pair(toy):
    toy.set("data", {"train": "multi30k-valid", "test": ["wmt24:en-zh", "multi30k-2016-flickr"]})
    toy.set("defaults.evaluate.metrics", ["bleu"])
    assert toy.plan().layout["languages"] == {
        "wmt24:en-zh": ["en", "zh"],
        "multi30k-2016-flickr": ["en", "de"],
    }
    toy.set("language", "de")
    with pytest.raises(InputError, match="is en-de, but the study trains de-de"):
        toy.plan()


def test_a_translation_study_is_scored_by_its_language_and_tested_by_its_documents(toy):
    chinese(toy, "test.ref")
    outputs = {}
    for system, cut in (("a", 3), ("b", 9)):
        for seed in (1, 2, 3):
            outputs[system, seed] = [f"<b>{line[(n + seed) % cut :]}" for n, line in enumerate(CHINESE)]
            (toy.folder / f"{system}.{seed}.txt").write_text("\n".join(outputs[system, seed]))
    (toy.folder / "docs").write_text("".join(f"news\td{n // 2}\r\n" for n in range(12)) + "\r\n")
    toy.file.write_text("""
name: zh
language: {source: en, target: zh}
data:
  test: {source: test.src, references: test.ref, documents: docs}
  outputs: "{system}.{seed}.txt"
factors:
  system: {class: methodological}
  seed: {class: arbitrary}
""")
    assert "Copying" not in toy.run().stdout
    for row in (row for row in toy.table() if row["metric"] == "bleu"):
        theirs = BLEU(trg_lang="zh").corpus_score(outputs[row["system"], int(row["seed"])], [CHINESE])
        assert float(row["score"]) == pytest.approx(theirs.score)
    assert [row["documents"] for row in runspread.compare("study.yaml")] == [6, 6]
    page = toy.stored("report.html").read_text()
    assert "Length ratio" in page and r"\u003cb\u003e" in page and "We translate from en to zh" in page
    assert not any(word in page for word in ("SARI", "FKGL", "copy the source", "<b>今"))
