import json

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import runspread
from runspread.stats.classes import summarise_by_class

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")


def stored(study, test_set="test", **levels):
    scores = pd.read_csv(study / "scores.tsv", sep="\t")
    for name, level in {"test_set": test_set, "scorer": "new", **levels}.items():
        scores = scores[scores[name] == level]
    return scores["score"].to_numpy()


def test_each_class_has_its_row_and_an_incomplete_grid_stays_paired():
    rows = [("a", "1", "new", 10), ("a", "2", "new", 12), ("a", "3", "new", 20), ("a", "1", "old", 11)]
    rows += [("a", "2", "old", 13), ("b", "1", "new", 16)]
    scores = pd.DataFrame(rows, columns=["method", "seed", "torch", "score"]).assign(
        test_set="test", metric="m"
    )
    factors = pd.DataFrame(
        {
            "name": ["method", "seed", "torch"],
            "class": ["methodological", "arbitrary", "incidental"],
            "baseline": ["a", "1", "new"],
        }
    )
    summary = summarise_by_class(scores, factors)
    assert summary[["system", "varied", "factors", "n", "models", "min", "max"]].to_numpy().tolist() == [
        ["method=a", "arbitrary", "seed", 3, 3, 10, 20],
        ["method=a", "incidental", "torch", 2, 4, 11, 12],
        ["method=a", "all", "seed, torch", 5, 5, 10, 20],
        ["method=b", "all", "", 1, 1, 16, 16],
        ["all", "methodological", "method", 2, 2, 10, 16],
    ]
    assert summary["sd"].isna().tolist() == [False, False, False, True, False]


def test_a_folder_its_scores_and_its_study_file_are_one_thing(study, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text("name: toy\nfactors: {}\n")
    first, *others = (runspread.summarise(given) for given in (study, study / "scores.tsv", "study.yaml"))
    assert others == [first, first]
    assert first["groups"][0]["sd"] == approx(stats.tstd(stored(study, size="small", cleanup="raw")))


def test_a_studys_rows_count_once_for_each_model(study):
    small, big = runspread.summarise(study, by="size", test_set="test")["groups"]
    assert (small["n"], small["rows"], big["mean"]) == (4, 8, approx(stored(study, size="big").mean()))


def test_systems_from_the_same_models_are_paired(study):
    results = {r["system"]: r for r in runspread.compare(study, claim="test-set", correction="none")}
    baseline = stored(study, size="small", cleanup="raw")
    tidy, big = results["size=small, cleanup=tidy"], results["size=big, cleanup=raw"]
    assert tidy["p"] == approx(stats.ttest_rel(stored(study, size="small", cleanup="tidy"), baseline).pvalue)
    assert big["p"] == approx(
        stats.ttest_ind(stored(study, size="big", cleanup="raw"), baseline, equal_var=False).pvalue
    )
    assert (len(results), big["held"], big["test_set"]) == (3, {"scorer": "new"}, "test")
    assert big["best"]["run"] == str(stored(study, "dev", size="big", cleanup="raw").argmax() + 1)


def test_a_baseline_may_give_only_some_levels(study):
    for typed in ("big", "size=big", "cleanup=raw, size=big"):
        assert runspread.compare(study, baseline=typed)[0]["baseline"] == "size=big, cleanup=raw"


def test_one_factor_within_each_level_of_another(study, cli):
    results = runspread.compare(study, system="size", by="cleanup", depends_on="length")
    assert [(r["system"], r["levels"], r["comparisons"]) for r in results] == [
        ("big", {"cleanup": "raw"}, 2),
        ("big", {"cleanup": "tidy"}, 2),
    ]
    printed = cli("compare", study, "--system", "size", "--depends-on", "cleanup").out
    assert "no evidence that the difference depends on cleanup" in printed and "Best against best" in printed


def test_sentence_scores_that_are_not_additive_are_not_tested(study):
    segments = pd.read_csv(study / "segments.tsv.gz", sep="\t")
    segments.assign(score=segments["score"] / 2).to_csv(study / "segments.tsv.gz", sep="\t", index=False)
    with pytest.warns(runspread.InputWarning, match="do not add up"):
        (result,) = runspread.compare(study, system="size")
    assert (result["claim"], result["mean"]) == (
        "test-set",
        approx(stored(study, size="big", cleanup="raw").mean()),
    )


def test_ranking_finds_what_the_study_was_made_with(study, cli):
    ranking = {row["factor"]: row for row in runspread.rank(study, test_set="test")}
    assert next(iter(ranking)) == "size"
    # Two levels that are 1 apart have a standard deviation of ½.
    assert (ranking["cleanup"]["sd"], ranking["scorer"]["sd"]) == (approx(0.5, abs=0.03), 0)
    assert ranking["seed"]["class"] == "arbitrary"
    assert "methodological" in cli("rank", study).out


def test_a_formula_reaches_a_studys_sentences(study):
    formula = "score ~ system + length + (1|item) + (1|run)"
    model = runspread.fit(study, formula, test_set="test", where={"cleanup": "raw"})
    assert (model["n"], model["n_levels"]) == (240, {"item": 30, "run": 8})
    gap = stored(study, size="small", cleanup="raw").mean() - stored(study, size="big", cleanup="raw").mean()
    assert model["fixed"][1]["estimate"] == approx(gap)
    with pytest.raises(runspread.InputError, match="test_set"):
        runspread.fit(study, formula)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("manifest.json", json.dumps({"format": 2}), "Upgrade"),
        ("manifest.json", "{", "damaged"),
        ("factors.tsv", "name\n", "'class' is missing"),
        ("segments.tsv.gz", "not gzip", "cannot be read"),
    ],
)
def test_a_damaged_or_newer_study_is_refused(study, cli, name, content, cause):
    (study / name).write_text(content)
    done = cli("compare", study)
    assert done.status == 2 and name in done.err and cause in done.err


def test_two_labels_for_one_run_count_once(study):
    scores = pd.read_csv(study / "scores.tsv", sep="\t")
    twice = pd.concat([scores, scores[scores["seed"] == 1].assign(seed=5)])
    twice.to_csv(study / "scores.tsv", sep="\t", index=False)
    assert runspread.compare(study)[0]["runs"] == runspread.summarise(study)["groups"][0]["n"] == 4
