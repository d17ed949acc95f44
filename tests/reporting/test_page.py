import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runspread.pipeline.engine import study_report
from runspread.pipeline.engine.study_report import study_files
from runspread.store.study import StoredStudy

pytestmark = pytest.mark.xdist_group("reporting")

HEADINGS = ["Compare any two", "What moves", "Would more runs", "How the experiment"]


def test_a_studys_report_is_the_file_that_the_command_writes(study, write):
    assert write(study.folder).html == (study.folder / "report.html").read_text(encoding="utf-8")
    assert str(study.root) not in (study.folder / "report.html").read_text(encoding="utf-8")


def test_snakemakes_report_has_the_tables_and_the_figures_with_captions(study):
    study.run("--report", "snakemake.html")
    page = (study.root / "snakemake.html").read_text()
    for expected in ("summary.tsv", "comparisons.csv", "runs-sari-test.svg", "variance-bleu-test.svg"):
        assert expected in page
    assert "Every run as a point" in page and "The expected score of the best" in page


def test_the_sections_follow_a_readers_questions(plain):
    places = [plain.html.index(f"<h2>{heading}") for heading in [*HEADINGS, "Every score", "For the paper"]]
    assert places == sorted(places)
    assert plain.tags.count("figure") == 5 and len(set(plain.ids)) == len(plain.ids)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (
            [("a", 1, 30)],
            ["its spread is unknown", "no variance to share out", "There is one system"],
        ),
        ([("a", 1, 30), ("b", 1, 31)], ["No verdict", "Each system has one run", "No two systems share"]),
        ([(s, r, 0) for s in "ab" for r in (1, 2, 3)], ["are identical", "No factor changes"]),
        (
            [("a", 1, None), ("a", 2, None), ("b", 1, 3), ("b", 2, 4)],
            ["2 of 4 scores are missing", "Every run of a lacks a score"],
        ),
    ],
)
def test_too_little_data_is_explained(write, rows, said):
    page = write(pd.DataFrame(rows, columns=["system", "run", "score"]))
    assert [words for words in said if words not in page.text] == []
    assert not re.search(r"\b(nan|None|inf)\b", page.text)


@settings(max_examples=25)
@given(
    st.dictionaries(
        st.tuples(*map(st.sampled_from, ("abc", "xy", ("ter", "bleu"), (1, 2, 3)))),
        st.sampled_from([0, 1, 1.5, -3, 40.25, 1e-7, 2e6, None]),
        min_size=1,
        max_size=30,
    ).filter(lambda scores: any(score is not None for score in scores.values()))
)
def test_any_ragged_table_gives_a_page_with_an_answer(write, scores):
    rows = [(*levels, score) for levels, score in scores.items()]
    page = write(pd.DataFrame(rows, columns=["system", "test_set", "metric", "seed", "score"]))
    assert "What was found?" in page.first_screen and "What next?" in page.first_screen
    assert not re.search(r"\b(nan|None|inf)\b", page.text + page.files["results.tex"])


def test_columns_are_told_apart_with_no_options(write):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"model": list("ab") * 6, "seed": np.repeat([1, 2, 3], 4), "k": [1, 1, 4, 4] * 3})
    table = table.assign(lr=random.random(12), comet=random.random(12), solved=[1.0] * 11 + [0.9], bleu=3)
    page = write(table)
    assert page.tables["results"][1][0] == ["System", "n", "COMET", "solved", "BLEU"]
    assert "model has the levels a and b. It names the systems." in page.text
    assert "k has the levels 1 and 4. Each level has results of its own." in page.text
    assert "2 systems, 3 runs each (seed)" in page.first_screen and "The baseline is a," in page.text


def test_a_study_with_no_score_names_its_failures_first(copied, read_page, write):
    scores = copied.folder / "scores.tsv"
    scores.write_text(scores.read_text().partition("\n")[0] + "\n")
    failure = {"stage": "train", "state": "failed", "levels": "seed=2", "cause": "<b>NaN", "log": "a/log.txt"}
    copied.edit(copied.folder / "manifest.json", lambda manifest: manifest.update(missing=[failure]))
    page = read_page(study_files(StoredStudy(copied.folder))[0]["report.html"])
    assert "train for seed=2 (failed). <b>NaN Log: a/log.txt" in page.text
    assert page.html.index("a/log.txt") < page.html.index("<table")
    assert "There are no scores yet" in page.text and write(copied.folder).html == page.html


def test_a_fault_in_the_analysis_costs_a_study_only_that_analysis(study, monkeypatch):
    monkeypatch.setattr(study_report, "overview", lambda *given: 1 / 0)
    assert (
        "The analysis stopped: ZeroDivisionError" in study_files(StoredStudy(study.folder))[0]["report.html"]
    )


def test_a_studys_tables_are_enough(study, tmp_path, write):
    for path in study.folder.glob("*.tsv"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    page = write(tmp_path)
    assert len(page.tables["all-scores"][0]) == 13 and "only the runs are tested" in page.text


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--baseline", "lstn"], "Did you mean 'lstm'?"),
        (["--factor", "sead"], "Did you mean 'seed'?"),
        (["--depends-on", "lenght"], "Did you mean 'length'?"),
        (["--watts", "-3"], "--watts must be a number from 0 up"),
        (["--hours", "nan"], "--hours must be"),
        (["--output", "results.csv"], "--output names an HTML file"),
        (["--output", "results.csv/x.html"], "cannot be written"),
        (["--paper", "."], "would write over this table"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, monkeypatch, flags, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.csv").write_text(table := "system,seed,score\nlstm,1,3\n")
    done = cli("report", "results.csv", *flags)
    assert (done.status, said in done.err) == (2, True), done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == [table]


def test_500_runs_take_under_10_mb(write):
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [range(10), range(5), range(10), ["sari", "bleu"]], names=["system", "rate", "seed", "metric"]
    )
    page = write(pd.DataFrame({"score": random.normal(40, 1, len(index))}, index))
    assert page.path.stat().st_size < 10_000_000
    assert len(page.tables["all-scores"][0]) == 1 + 2 * 500
