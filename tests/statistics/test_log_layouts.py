"""Which logs are one system, and the harnesses' other layouts. All logs here are model-written."""

import json
import math
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread
from runspread.tables.load import read_scores
from runspread.tables.logs.inspect_samples import zipfile
from runspread.tables.logs.settings import flat
from runspread.tables.scores import Wanted

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")
A, B = 1.0 * (np.random.default_rng(1).random((2, 40)) < [[0.4], [0.8]])
PAIRED = stats.ttest_rel(B, A).pvalue
STAMP, LATER = "2026-01-01T10-00-00.1", "2026-01-02T10-00-00.1"
TOKEN = "hf_" + "Qx7Lm2" * 6


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def means(logs, **options):
    return {row["system"]: approx(row["mean"]) for row in runspread.leaderboard(logs, **options)}


def compared(logs, baseline="a", **options):
    (record,) = runspread.compare(logs, baseline=baseline, **options)
    return record


def lm_eval(model, score, task="quiz", arguments="", shots=0, count=500, metric="acc", **config):
    return {
        "results": {task: {f"{metric},none": score, f"{metric}_stderr,none": 0.02}},
        "n-shot": {task: shots},
        "higher_is_better": {task: {metric: True}},
        "n-samples": {task: {"original": 500, "effective": count}},
        "config": {"model": "hf", "model_args": f"pretrained={model},{arguments}", **config},
        "model_name": model,
    }


def two_calls(folder, first, second):
    save(folder / f"results_{STAMP}.json", first)
    save(folder / f"results_{LATER}.json", second)
    return folder


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"arguments": "setting_of_tomorrow=3"}, "m (setting_of_tomorrow=3)"),
        ({"arguments": "revision=step9", "task": "other"}, "m (revision=step9)"),
        ({"gen_kwargs": "temperature=0.70"}, "m (gen_kwargs.temperature=0.7)"),
        ({"arguments": f"base_url=https://me:{TOKEN}@host/v1"}, "m (base_url=https://me:REDACTED@host/v1)"),
    ],
)
def test_any_other_setting_makes_another_system(tmp_path, change, name):
    two_calls(tmp_path, lm_eval("m", 0.3), lm_eval("m", 0.9, **change))
    assert means(tmp_path) == {"m": 0.3, name: 0.9}


def test_settings_that_cannot_matter_make_reruns(tmp_path):
    arguments = f"token={TOKEN},api_key=abc,cache_dir=/x,tensor_parallel_size=4,seed=3,revision=main"
    second = lm_eval("m", 0.5, arguments=arguments, device="cuda:1", batch_size=8, random_seed=7)
    assert means(two_calls(tmp_path, lm_eval("m", 0.3), second | {"date": 5})) == {"m": 0.4}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.text(max_size=5),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
        max_leaves=8,
    )
)
def test_a_key_is_dropped_however_deep_it_lies(other):
    flattened = flat({"other": other, "client": [{"headers": {"Authorization": TOKEN, "beta": "on"}}]})
    assert TOKEN not in str(flattened) and flattened["client.0.headers.beta"] == "on"


def test_folders_name_models_but_not_tasks_or_seeds(tmp_path):
    for checkpoint, score in (("early", 0.3), ("late", 0.6)):
        for task in ("quiz", "cloze"):
            for seed in (1, 2):
                path = tmp_path / f"{checkpoint}_{task}" / f"seed{seed}" / f"results_{STAMP}.json"
                save(path, lm_eval("m", score + seed / 10, task))
    assert means(tmp_path, over="task") == {"m (early)": 0.45, "m (late)": 0.75}


def test_a_pattern_does_not_pool_what_it_does_not_name(tmp_path):
    two_calls(tmp_path / "x", lm_eval("m", 0.3), lm_eval("m", 0.9, shots=5))
    assert means(tmp_path / "{system}/results_{when}.json") == {"x (shots=0)": 0.3, "x (shots=5)": 0.9}


def test_models_of_the_python_api_are_never_reruns(tmp_path):
    api = {"config": {"model": "MyLM", "model_args": None}, "model_name": "k3x9a0zq"}
    two_calls(tmp_path, lm_eval("", 0.3) | api, lm_eval("", 0.9) | api)
    assert means(tmp_path) == {f"MyLM ({STAMP})": 0.3, f"MyLM ({LATER})": 0.9}


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"shots": 5}, ("old (shots=0)", "new (shots=5)")),
        ({"count": 20, "limit": 20}, ("old (limit=none)", "new (limit=20)")),
    ],
)
def test_a_gate_does_not_pass_unasked_on_a_task_that_was_put_differently(tmp_path, change, names):
    two_calls(tmp_path, lm_eval("old", 0.3), lm_eval("new", 0.9, **change))
    with pytest.raises(runspread.InputError, match=r"old \("):
        compared(tmp_path, "old", require="better")
    record = compared(tmp_path, names[0], require="better")
    assert (record["system"], record["met"]) == (names[1], True)


def test_a_limited_run_is_superseded_by_the_whole(tmp_path):
    two_calls(tmp_path, lm_eval("m", 0.8), lm_eval("m", 1.0, count=5, limit=5))
    with pytest.warns(runspread.InputWarning, match=f"Superseded.*{LATER}.json by results_{STAMP}"):
        assert means(tmp_path) == {"m": 0.8}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"results_{LATER}.json", '{"results": {"quiz": {"acc,no'),
        (f"results_{LATER}.json", "[]"),
        (f"results_{LATER}.json.gz", "packed"),
        ("model.json", ""),
        ("model.json", '{"results": {"quiz": 3}}'),
        ("model.json", '{"config": {}, "results": {"qu'),
        (f"a/samples_quiz_{LATER}.jsonl", '{"doc_id": 0, "acc": 1}'),
        ("x.eval", "PK but cut short"),
        ("eval_results.json", '{"accuracy": 0.5}'),
        (f"details_quiz|0_{LATER}.parquet", ""),
    ],
)
def test_a_log_that_cannot_be_read_stops_the_command(tmp_path, name, content):
    save(tmp_path / "a" / f"results_{STAMP}.json", lm_eval("a", 0.5))
    (tmp_path / name).write_text(content)
    with pytest.raises(runspread.InputError) as refusal:
        runspread.leaderboard(tmp_path)
    assert name in str(refusal.value)


def test_other_files_are_ignored_and_linked_folders_are_read(tmp_path):
    save(tmp_path / "logs/a.json", lm_eval("a", 0.5))
    save(tmp_path / "logs/tokenizer.json", {"vocab": {"results": 1, "eval": 2, "x" * 10**5: 3}})
    save(tmp_path / "logs/.ipynb_checkpoints/a-checkpoint.json", lm_eval("a", 0.1))
    save(tmp_path / "elsewhere/b.json", {"about": "x" * 10**6} | lm_eval("b", 0.6))
    (tmp_path / "logs/b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "logs")
    assert means(tmp_path / "logs") == {"a": 0.5, "b": 0.6}


def test_a_lower_ter_is_better_whatever_the_log_says(tmp_path):
    two_calls(tmp_path, lm_eval("a", 50.0, metric="ter"), lm_eval("b", 70.0, metric="ter"))
    assert compared(tmp_path)["verdict"].startswith("b is worse")


def test_lm_eval_0_3(tmp_path):
    for name, score in (("a", 0.6), ("b", 0.7)):
        config = {"model": "hf-causal", "model_args": f"pretrained={name}", "num_fewshot": 0}
        save(
            tmp_path / f"{name}.json",
            {"results": {"t": {"acc": score, "acc_stderr": 0.03}}, "config": config},
        )
    assert compared(tmp_path)["p"] == approx(2 * stats.norm.sf(0.1 / math.hypot(0.03, 0.03)), rel=1e-3)


def test_groups_are_not_tasks_and_their_standard_error_follows_their_weights(tmp_path):
    for name, gain in (("a", 0), ("b", 0.1)):
        log = lm_eval(name, 0.4 + gain, "small", count=50)
        log["results"] |= {
            "large": {"acc,none": 0.6 + gain, "acc_stderr,none": 0.01},
            "both": {"acc,none": 0.5 + gain, "acc_stderr,none": 0.001},
        }
        log["n-samples"] = {"small": {"effective": 5000}, "large": {"effective": 20000}}
        save(tmp_path / "new" / f"{name}.json", log | {"group_subtasks": {"both": ["small", "large"]}})
        save(tmp_path / "old" / f"{name}.json", log | {"groups": {"both": {}}})
    low, high = compared(tmp_path / "new", test_set="both")["ci"]
    assert high - low == approx(2 * 1.96 * math.sqrt(2) * math.hypot(0.02, 0.01) / 2, rel=1e-3)
    assert compared(tmp_path / "old", over="task")["tasks"] == 2
    assert compared(tmp_path / "old", test_set="both")["p"] is None


def lm_eval_rows(model, scores, padding=""):
    return [
        {
            "doc_id": item,
            "target": "right",
            "arguments": {"gen_args_0": {"arg_0": f"{padding}Question {item}?", "arg_1": {}}},
            "resps": [[f"{model} says {item}"]],
            "acc": score,
        }
        for item, score in enumerate(scores)
    ]


def save_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize("layout", ["--output_path x.json", "0.4.2", "in the results", "0.4.5"])
def test_lm_evals_layouts_of_samples(tmp_path, layout):
    for name, scores, stamp in (("a", A, STAMP), ("b", B, LATER)):
        log, rows = lm_eval(name, scores.mean(), count=40), lm_eval_rows(name, scores)
        if layout == "0.4.2":
            save(tmp_path / name / "results.json", log)
            save(tmp_path / name / f"pretrained__{name},_quiz.jsonl", rows)
        elif layout == "in the results":
            save(tmp_path / f"{name}.json", log | {"samples": {"quiz": rows}})
        else:
            if layout == "0.4.5":  # a first filter with the same mean, and no row names its filter
                log["results"]["quiz"] = {"acc,strict": scores.mean()} | log["results"]["quiz"]
                rows = lm_eval_rows(name, np.sort(scores)) + rows
            save(tmp_path / f"{name}_{stamp}.json", log)
            save_lines(tmp_path / f"samples_quiz_{stamp}.jsonl", rows)
    assert compared(tmp_path, metric="acc")["p"] == approx(PAIRED)
    scores = read_scores(tmp_path, Wanted())
    assert scores.segments(len(scores.table) - 1).texts([7]) == [("Question 7?", "b says 7", "right")]


def test_the_text_of_a_multiple_choice_item(tmp_path):
    row = {
        "doc_id": 0,
        "target": "1",
        "arguments": {
            f"gen_args_{n}": {"arg_0": "Sky?", "arg_1": c} for n, c in enumerate([" red", " sky blue"])
        },
        "filtered_resps": [["-2.0", "False"], ["-3.0", "False"]],
        "acc": 0,
        "acc_norm": 1,
        "metrics": ["acc", "acc_norm"],
    }
    save_lines(samples := tmp_path / f"samples_quiz_{STAMP}.jsonl", [row])
    segments = read_scores(samples, Wanted()).segments
    assert [segments(n).texts([0]) for n in (0, 1)] == [
        [("Sky?", "red", "sky blue")],
        [("Sky?", "sky blue", "sky blue")],
    ]


def test_the_report_shows_where_two_models_differ_without_their_secrets(tmp_path):
    for name, scores, stamp in (("a", [0, 0, 1], STAMP), ("b", [0, 1, 1], LATER)):
        save(tmp_path / f"logs/results_{stamp}.json", lm_eval(name, np.mean(scores), count=3))
        rows = lm_eval_rows(f"With {TOKEN} {name}", scores, padding="An example. " * 500)
        save_lines(tmp_path / f"logs/samples_quiz_{stamp}.jsonl", rows)
    runspread.report(tmp_path / "logs", output=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("Question 1?", "a says 1", "b says 1", '"right"'))
    assert "Question 2?" not in page and TOKEN not in page


def test_memory_does_not_grow_with_the_text(tmp_path):
    save(tmp_path / f"results_{STAMP}.json", lm_eval("a", 1.0, count=400))
    save_lines(tmp_path / f"samples_quiz_{STAMP}.jsonl", lm_eval_rows("a", [1] * 400, "x" * 25_000))
    tracemalloc.start()
    scores = read_scores(tmp_path, Wanted())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(scores.segments(0).ids) == 400 and peak < 2_000_000  # of 10 MB


def metric(name, value, **params):
    return {"name": name, "value": value, "params": params}


def inspect_log(model, values, metrics=None, reducer=None, status="success", sample=None, **about):
    """`values` has a row for each epoch. `sample` gives an item's further fields."""
    values = np.atleast_2d(values)
    samples = [
        {"id": item + 1, "epoch": epoch, "input": f"Question {item}", "target": "yes"}
        | {"output": {"completion": f"{model} says {item}"}, "scores": {"match": {"value": "IC"[int(value)]}}}
        | (sample(item) if sample else {})
        for epoch, row in enumerate(values, 1)
        for item, value in enumerate(row)
    ]
    entry = {
        "name": "match",
        "reducer": reducer,
        "metrics": metrics or {"accuracy": metric("accuracy", values.mean())},
    }
    results = {"total_samples": values.size, "completed_samples": values.size, "scores": [entry]}
    about = {"created": "2026", "task": "quiz", "model": model, "config": {"epochs": len(values)}} | about
    log = {"version": 2, "status": status, "eval": about, "samples": samples}
    return log | ({"results": results} if status == "success" else {})


def test_inspects_settings_and_long_headers(tmp_path):
    for effort, scores in (("low", A), ("high", B)):
        config = {"reasoning_effort": effort, "max_connections": len(effort)}
        log = inspect_log("m", scores, model_generate_config=config)
        log["eval"] = {"dataset": {"sample_ids": list(range(60_000))}} | log["eval"]
        save(tmp_path / f"{effort}.json", log)
    assert means(tmp_path) == {"m (reasoning_effort=low)": A.mean(), "m (reasoning_effort=high)": B.mean()}


def test_an_unfinished_log_needs_its_retry(tmp_path):
    save(tmp_path / "a.json", inspect_log("a", A, task_id="same for both models"))
    failed = save(
        tmp_path / "b.json", inspect_log("b", B[:5], status="error", task_id="same for both models")
    )
    with pytest.raises(runspread.InputError, match=r"b\.json: the evaluation did not finish"):
        runspread.leaderboard(tmp_path)
    save(tmp_path / "retries/b.json", inspect_log("b", B, task_id="same for both models", created="2027"))
    save(tmp_path / "logs.json", {failed.name: json.loads(failed.read_text())})
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        record = compared(tmp_path)
    assert (record["system"], record["p"]) == ("b", approx(PAIRED))
    assert [str(warning.message).split()[0] for warning in said] == ["Superseded"]


def test_parts_of_a_task_are_one_run(tmp_path):
    save(tmp_path / "a.json", inspect_log("a", A))
    for start, end in ((0, 10), (10, 40)):
        log = inspect_log("b", B[start:end], config={"limit": [start, end]})
        for sample, whole in zip(log["samples"], inspect_log("b", B)["samples"][start:end], strict=True):
            sample |= whole
        save(tmp_path / f"b{start}.json", log)
    record = compared(tmp_path)
    assert (record["mean"], record["p"]) == (approx(B.mean()), approx(PAIRED))


def test_inspects_clusters_are_documents_in_any_order(tmp_path):
    for name, scores in (("a", A), ("b", B)):
        metrics = {
            "accuracy": metric("accuracy", scores.mean()),
            "stderr": metric("stderr", 0.1, cluster="text"),
        }
        log = inspect_log(name, scores, metrics, sample=lambda item: {"metadata": {"text": item // 5}})
        np.random.default_rng(ord(name)).shuffle(samples := log.pop("samples"))
        with zipfile.ZipFile(tmp_path / f"{name}.eval", "w") as archive:
            archive.writestr("header.json", json.dumps(log))
            archive.writestr("summaries.json", json.dumps([s | {"metadata": {}} for s in samples]))
            for sample in samples:
                archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    by_text = stats.ttest_rel(B.reshape(8, 5).mean(axis=1), A.reshape(8, 5).mean(axis=1))
    assert compared(tmp_path)["p"] == approx(by_text.pvalue)
    segments = read_scores(tmp_path, Wanted()).segments(1)
    assert segments.texts([list(segments.ids).index("4")]) == [("Question 3", "b says 3", "yes")]


def test_shuffled_questions_and_choices_are_paired(tmp_path):
    order = np.random.default_rng(0).permutation(40)
    save(tmp_path / "a.json", inspect_log("a", A, sample=lambda item: {"target": "A"}))
    shuffled = inspect_log(
        "b", B[order], sample=lambda n: {"input": f"Question {order[n]}", "target": "BCD"[n % 3]}
    )
    save(tmp_path / "b.json", shuffled)
    assert compared(tmp_path)["p"] == approx(PAIRED)


@pytest.mark.parametrize("reducer", ["pass_at_2", "max", "of_my_own"])
def test_epochs_are_reduced_as_the_log_says(tmp_path, reducer):
    best = {}
    for name, scores in (("a", A), ("b", B)):
        epochs = [scores, np.roll(scores, 1)]
        best[name] = np.max(epochs, axis=0)
        log = inspect_log(name, epochs, {"accuracy": metric("accuracy", best[name].mean())}, reducer)
        if reducer == "of_my_own":
            stored = [{"sample_id": item, "value": value} for item, value in enumerate(best[name], 1)]
            log["reductions"] = [{"scorer": "match", "reducer": reducer, "samples": stored}]
        save(tmp_path / f"{name}.json", log)
    record = compared(tmp_path)
    assert (record["metric"], record["p"]) == (
        f"match/{reducer}",
        approx(stats.ttest_rel(best["b"], best["a"]).pvalue),
    )


def test_of_grouped_metrics_only_the_scores_are_ranked(tmp_path):
    for name, scores in (("a", A), ("b", B)):
        metrics = {"n": metric("n", 40), "ci_lower": metric("lower", 0.1) | {"group": "ci"}}
        for group, part in (("all", scores), ("0", scores[::2]), ("1", scores[1::2])):
            for kind, value in (("accuracy", part.mean()), ("stderr", stats.sem(part))):
                metrics[group + kind] = metric(group, value, metric={"name": kind}, group_key="parity")
        log = inspect_log(name, scores, metrics, sample=lambda item: {"metadata": {"parity": item % 2}})
        save(tmp_path / f"{name}.json", log)
    assert {row["metric"]: row["p_unadjusted"] for row in runspread.compare(tmp_path, baseline="a")} == {
        "match": approx(PAIRED),
        "match/0": approx(stats.ttest_rel(B[::2], A[::2]).pvalue),
        "match/1": approx(stats.ttest_rel(B[1::2], A[1::2]).pvalue),
    }


def lighteval(model, score, name="em", entry=None, **config):
    return {
        "config_general": {"model_name": model, "model_config": config},
        "results": {"t|0": {name: score, f"{name}_stderr": 0.01}},
        "config_tasks": {"t|0": {"metrics": [entry or {"metric_name": name}]}},
    }


def test_lightevals_settings_directions_and_standard_errors(tmp_path):
    names = ["distance", "bleu"]
    entry = {
        "metric_name": names,
        "higher_is_better": {"distance": False, "bleu": True},
        "corpus_level_fn": {"distance": "mean", "bleu": "compute"},
    }
    for name in names:
        logs = (lighteval("m", 2.0 + step, name, entry, revision=f"step{step}") for step in (1, 2))
        two_calls(tmp_path / name, *logs)
    baseline = "m (revision=step1)"
    assert compared(tmp_path / "distance", baseline)["verdict"].startswith("m (revision=step2) is worse")
    assert compared(tmp_path / "bleu", baseline)["p"] is None


@pytest.mark.parametrize(
    "row",
    [
        lambda n, score: {"example": f"q{n}", "predictions": ["x"], "gold": ["y"], "metrics": {"em": score}},
        lambda n, score: {"example": f"q{n}", "predictions": "x", "gold": "y", "metrics": str({"em": score})},
        lambda n, score: {
            "doc": {"id": str(n % 30), "query": f"q{n}", "choices": ["x", "y"], "gold_index": 1},
            "model_response": {"logprobs": [-1.0, -2.0]},
            "metric": {"em": score},
        },
    ],
    ids=["old", "oldest", "two splits"],
)
def test_lightevals_layouts_of_details(tmp_path, row):
    for name, scores in (("a", A), ("b", B)):
        save(tmp_path / "results" / name / f"results_{STAMP}.json", lighteval(name, scores.mean()))
        (folder := tmp_path / "details" / name / STAMP).mkdir(parents=True)
        rows = pd.DataFrame(map(row, range(40), scores)).sample(frac=1, random_state=ord(name))
        rows.to_parquet(folder / f"details_t|0_{STAMP}.parquet", index=False)
    record = compared(tmp_path)
    assert (record["items"], record["p"]) == (40, approx(PAIRED))
    assert read_scores(tmp_path, Wanted()).segments(1).texts([0]) == [(f"q{rows.index[0]}", "x", "y")]


def test_trainer_folders_with_only_checkpoints_and_two_evaluation_sets(tmp_path):
    scores = {"a": [0.70, 0.72, 0.69], "b": [0.76, 0.78, 0.75]}
    for name, runs in scores.items():
        for seed, score in enumerate(runs):
            history = []
            for step in (500, 1000):
                for data, value in (("news", score * step / 1000), ("tweets", 1 - score)):
                    history.append({"step": step, f"eval_{data}_f1": value, f"eval_{data}_runtime": 1.0})
                save(
                    tmp_path / name / f"seed{seed}/checkpoint-{step}/trainer_state.json",
                    {"log_history": history},
                )
    records = {row["test_set"]: row for row in runspread.compare(tmp_path, baseline="a")}
    assert {name: row["difference"] for name, row in records.items()} == approx(
        {"news": 0.06, "tweets": -0.06}
    )
    welch = stats.ttest_ind(scores["b"], scores["a"], equal_var=False)
    assert compared(tmp_path, metric="eval_news_f1")["p"] == approx(welch.pvalue)


@pytest.mark.parametrize("diverged", [{"eval_f1": math.nan}, {"eval_f1": 0.0, "eval_loss": math.nan}])
def test_a_run_that_diverged_has_failed(tmp_path, diverged):
    for seed in range(4):
        save(tmp_path / f"a/seed{seed}/eval_results.json", {"eval_f1": 0.5 + seed / 100})
        save(tmp_path / f"b/seed{seed}/eval_results.json", {"eval_f1": 0.8 + seed / 90} if seed else diverged)
    record = compared(tmp_path, metric="f1", require="better")
    assert "1 of 4 runs of b" in record["verdict"] and not record["met"]


def test_trainings_on_two_test_sets_are_not_ranked_together(tmp_path):
    for data, count in (("cola", 1043), ("rte", 277)):
        for name, score in (("a", 0.6), ("b", 0.7)):
            save(tmp_path / data / name / "eval_results.json", {"eval_f1": score, "eval_samples": count})
    with pytest.raises(runspread.InputError, match="two test sets"):
        runspread.leaderboard(tmp_path)
    assert len(runspread.leaderboard(tmp_path / "{test_set}/{system}/eval_results.json")) == 4


def test_a_training_that_broke_off_has_failed(tmp_path):
    for name in "ab":
        for seed in range(4):
            step = 500 if (name, seed) == ("b", 0) else 2000
            history = [{"step": step, "eval_f1": step / 4000 + seed / ord(name)}]
            state = {"global_step": step, "max_steps": 2000, "save_steps": 500, "log_history": history}
            save(tmp_path / f"{name}_seed{seed}/checkpoint-{step}/trainer_state.json", state)
    assert "1 of 4 runs of b" in compared(tmp_path)["verdict"]


def test_old_lighteval_logs_show_other_prompts_only_by_their_hash(tmp_path):
    logs = [
        lighteval("m", score) | {"summary_tasks": {"t|0": {"hashes": {"hash_full_prompts": prompts}}}}
        for score, prompts in ((0.3, "ab"), (0.9, "cd"))
    ]
    assert means(two_calls(tmp_path, *logs)) == {"m (full_prompts=ab)": 0.3, "m (full_prompts=cd)": 0.9}


def test_pass_at_k_is_worked_out_from_inspects_epochs(tmp_path):
    epochs = (np.random.default_rng(0).random((4, 30)) < 0.4).astype(int)
    save(tmp_path / "a.json", inspect_log("a", epochs.tolist()))
    some, every = runspread.leaderboard(tmp_path, metric=["pass@4", "pass^4"])
    assert (some["mean"], every["mean"]) == approx((epochs.any(axis=0).mean(), epochs.all(axis=0).mean()))
    with pytest.raises(runspread.InputError, match="some items have 4"):
        runspread.leaderboard(tmp_path, metric="pass@5")
