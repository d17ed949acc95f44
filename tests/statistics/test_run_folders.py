"""A folder for each run. The expected p value is SciPy's, on the scores that were written."""

import json

import numpy as np
import pytest
import yaml
from pytest import approx
from scipy import stats

import runspread

SCORES = {"old": [0.612, 0.634, 0.605], "new": [0.671, 0.655, 0.690]}
WELCH = approx(stats.ttest_ind(SCORES["new"], SCORES["old"], equal_var=False).pvalue)
RUNS = [(system, seed, score) for system, scores in SCORES.items() for seed, score in enumerate(scores)]


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def lightning(score):
    """The learning rate, training and validation have rows of their own. Training outlasts validation."""
    rows = [",0.1,49,,", "0,,49,0.9,", f"0,,49,,{score / 2}", ",0.05,99,,", f"1,,99,,{score}", "1,,120,0.6,"]
    return "\n".join(["epoch,lr,step,train_loss,val_acc", *rows, ""])


FILES = {
    "metrics.json": lambda score: json.dumps({"accuracy": score, "f1": 0.5, "seed": 1}, indent=1),
    "test_results.json": lambda score: json.dumps({"accuracy": score}),
    "nested.json": lambda score: json.dumps(
        {"model": "x", "results": {"accuracy": score, "by_class": [1, 2]}}
    ),
    "history.json": lambda score: json.dumps(
        {"log": [{"epoch": 1, "accuracy": 0}, {"epoch": 2, "accuracy": score}]}
    ),
    "lists.json": lambda score: json.dumps({"lr": 0.1, "epoch": [1, 2], "accuracy": [0.1, score]}),
    "log.jsonl": lambda score: f'{{"step": 9, "accuracy": 0.1}}\n{{"step": 10, "accuracy": {score}}}\n',
    "metrics.yaml": lambda score: f"test:\n  accuracy: {score}\n  loss: .nan\n",
    "metrics.csv": lambda score: f"accuracy;f1\r\n{score};0.5\r\n".replace(".", ","),
    "long.tsv": lambda score: f"metric\tvalue\naccuracy\t{score}\nf1\t0.5\n",
}


def pattern(folder, name, content=None):
    for system, seed, score in RUNS:
        save(folder / system / f"seed{seed}" / name, (content or FILES[name])(score))
    return f"{folder}/{{system}}/seed{{run}}/{name}"


def compare(given, baseline="old", **options):
    (result,) = runspread.compare(given, baseline=baseline, **options)
    return result


@pytest.mark.parametrize("name", FILES)
def test_each_file_holds_a_runs_scores(tmp_path, name):
    assert compare(pattern(tmp_path, name), metric="accuracy")["p"] == WELCH


def test_a_star_stands_for_a_date_and_never_chooses_between_two_files(tmp_path):
    for number, (system, seed, score) in enumerate(RUNS):
        save(tmp_path / system / f"seed{seed}/day{number}/metrics.json", json.dumps({"accuracy": score}))
    (tmp_path / "old/seed0/latest").symlink_to("day0")
    given = f"{tmp_path}/{{system}}/seed{{run}}/*/metrics.json"
    assert compare(given)["p"] == WELCH
    save(tmp_path / "old/seed0/day9/metrics.json", '{"accuracy": 0.1}')
    with pytest.raises(runspread.InputError, match=r"only the \* tells .*day0.* from .*day9"):
        compare(given)


def test_a_score_may_be_named_in_any_way(tmp_path):
    given = pattern(tmp_path, "metrics.json")
    for suffix, options in [
        ("", {"score": "accuracy"}),
        ("", {"metric": "column:name=accuracy"}),
        ("#accuracy", {"metric": "column"}),
        ("#accuracy", {}),
    ]:
        result = compare(given + suffix, **options)
        assert (result["p"], result["claim"]) == (WELCH, "test-set")


@pytest.mark.parametrize("options", [{"score": "val_acc"}, {"metric": "column:name=val_acc"}])
def test_epochs_are_not_sentences(tmp_path, options):
    result = compare(pattern(tmp_path, "metrics.csv", lightning), **options)
    assert (result["p"], result["at"]) == (WELCH, 99)
    first = compare(pattern(tmp_path, "metrics.csv", lightning), at=0, **options)
    assert (first["p"], first["difference"]) == (WELCH, approx(result["difference"] / 2))


def test_a_files_sentences_stay_sentences(tmp_path):
    given = pattern(
        tmp_path, "s.csv", lambda score: "step,comet\n" + "".join(f"5,{score**n}\n" for n in range(9))
    )
    assert compare(given, metric="column:name=comet")["items"] == 9


def test_a_folder_with_no_scores_is_a_run_that_failed(tmp_path):
    given = pattern(tmp_path, "metrics.json")
    for name in ("new/seed7", "new/seedlings", "plots/seed1"):
        (tmp_path / name).mkdir(parents=True)
    with pytest.warns(runspread.InputWarning, match="seed7"):
        result = compare(given, metric="accuracy")
    assert (result["p"], result["failed"]) == (WELCH, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metrics.json", '{"accuracy": 0.'),
        ("metrics.json", '{"accuracy": "high"}'),
        ("metrics.json", ""),
        ("metrics.yaml", "test: [1"),
        (
            "metrics.yaml",
            "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        ),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, text):
    given = pattern(tmp_path, name)
    save(tmp_path / "old/seed1" / name, text)
    with pytest.raises(runspread.InputError, match=f"old/seed1/{name}"):
        compare(given, metric="accuracy")


def test_a_field_after_the_word_checkpoint_is_a_step(tmp_path):
    pattern(tmp_path, "checkpoint-90/m.json", lambda score: json.dumps({"f1": score / 2}))
    pattern(tmp_path, "checkpoint-100/m.json", lambda score: json.dumps({"f1": score}))
    for folder in ("checkpoint-{n}", "{folder}"):
        assert compare(f"{tmp_path}/{{system}}/seed{{run}}/{folder}/m.json")["p"] == WELCH
    with pytest.raises(runspread.InputError, match="stages of one training"):
        compare(f"{tmp_path}/{{system}}/seed0/checkpoint-{{run}}/m.json")


def hydra(folder, number, score, **settings):
    run = folder / f"multirun/2026-01-0{number % 2 + 1}/10-00-00/{number}"
    save(
        run / ".hydra/config.yaml",
        yaml.safe_dump({"output_dir": str(run), "api_key": f"k{number}"} | settings),
    )
    if score is not None:
        save(run / "metrics.json", json.dumps({"accuracy": score}))


def test_hydras_settings_name_the_systems_the_tasks_and_the_seeds(tmp_path):
    for number, (system, seed, score) in enumerate(RUNS):
        model = {"hidden": len(system) + (system == "new"), "name": system}
        for offset, data in ((0, {"name": "cola", "classes": 2}), (10, {"name": "mnli", "classes": 3})):
            name = f"{system}_seed{seed}"
            hydra(
                tmp_path,
                number + offset,
                score - offset / 100,
                model=model,
                seed=seed,
                dataset=data,
                name=name,
            )
    results = runspread.compare(tmp_path, baseline="old", correction="none")
    assert [result["p"] for result in results] == [WELCH, WELCH]
    assert compare(tmp_path, over="task")["difference"] == approx(
        np.mean(SCORES["new"]) - np.mean(SCORES["old"])
    )


def test_a_trainings_batch_size_makes_another_system(tmp_path):
    for number, (system, seed, score) in enumerate(RUNS):
        hydra(
            tmp_path, number, score, batch_size=16 if system == "old" else 64, seed=seed, num_workers=number
        )
    assert compare(tmp_path, "batch_size=16")["p"] == WELCH


def test_where_a_training_writes_makes_no_system_but_where_it_starts_from_does(tmp_path):
    for number, (system, seed, score) in enumerate(RUNS):
        written = {"out": f"runs/{number}", "results_file": f"{number}.json"}
        hydra(tmp_path, number, score, seed=seed, start=f"models/{system}", **written)
    assert [row["runs"] for row in runspread.leaderboard(tmp_path)] == [3, 3]


def test_a_seed_that_was_run_twice_is_not_two_runs(tmp_path):
    for number, (system, seed, score) in enumerate(RUNS):
        hydra(tmp_path, number, score, model=system, seed=seed)
    hydra(tmp_path, 8, None, model="new", seed=0)
    with pytest.warns(runspread.InputWarning, match="superseded"):
        assert compare(tmp_path)["p"] == WELCH
    hydra(tmp_path, 8, 0.9, model="new", seed=0)
    with pytest.raises(runspread.InputError, match="same settings and the same seed"):
        compare(tmp_path)


@pytest.mark.parametrize("named_by", ["settings", "folder"])
def test_lightnings_versions(tmp_path, named_by):
    for number, (system, _, score) in enumerate(RUNS):
        run = tmp_path / (system if named_by == "folder" else "") / f"lightning_logs/version_{number}"
        settings = f"encoder: {system}\n" if named_by == "settings" else ""
        save(run / "hparams.yaml", f"{settings}loss: !!python/name:torch.nn.functional.nll_loss ''\n")
        save(run / "metrics.csv", lightning(score))
    assert compare(tmp_path, metric="val_acc")["p"] == WELCH


def test_a_folder_without_settings_is_given_its_pattern(tmp_path):
    pattern(tmp_path, "metrics.json")
    with pytest.raises(runspread.InputError, match=r"\{system\}/\{run\}/metrics.json"):
        compare(tmp_path)
