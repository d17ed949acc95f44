import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import runspread
from runspread.tables import patterns
from runspread.tables.read import read_table

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

A, B = [30.5, 31.25, 29.75], [33.5, 32.25, 34.75]
FRAME = pd.DataFrame({"system": list("aaabbb"), "run": [1, 2, 3] * 2, "score": A + B})
CSV = FRAME.to_csv(index=False, lineterminator="\n")
GERMAN = CSV.replace(",", ";").replace(".", ",")


def workbook(*sheets, merged=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SHEET = [list(FRAME), *FRAME.to_numpy().tolist()]
SAVED = {
    "tabs": CSV.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "semicolons and decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces": FRAME.to_string(index=False),
    "markdown": "| system | run | score |\n|---|---|--:|\n"
    + "".join(f"| {s} | {r} | {v} |\n" for s, r, v in SHEET[1:]),
    "index column": FRAME.to_csv(),
    "title": "Results, final\n\n" + CSV,
    "padded title": "Results;;\nDate;2024;\n;;\n" + GERMAN,
    "comments": "# made by a script, version 2, today\n" + CSV + "# the end\n",
    "empty rows": CSV.replace("\n", "\n,,\n\n"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "summaries": CSV + "\nMean,,32\nStd. dev.,,1.8\nAll scores are on the test set,,\n",
    "subtotals": CSV.replace("b,1", "a,mean,30.5\nb,1") + "b,mean,33.5\n",
    "joined files": CSV.replace("b,1", "system,run,score\nb,1"),
    "header case": CSV.replace("system,run,score", " System ,SEED,Score"),
    "scores called metric": CSV.replace("score", "metric"),
    "json lines under a comment": "// scores\n" + FRAME.to_json(orient="records", lines=True),
    "percent signs": CSV.replace("5\n", "5 %\n"),
    "missing scores": CSV + "a,4,\nb,4,NaN\nb,5,n/a\n",
    "carriage returns": CSV.replace("\n", "\r"),
    "windows": ("\ufeff" + CSV.replace("\n", "\r\n")).encode(),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json array": FRAME.to_json(orient="records", indent=1),
    "json columns": json.dumps(FRAME.to_dict("list")),
    "nested json": "\n".join(
        json.dumps({"config": {"system": s, "seed": r}, "summary": {"f1": v}}) for s, r, v in SHEET[1:]
    ),
    "parquet": FRAME.set_index("system").to_parquet(),
    "excel": workbook([["Read me"]], [["Results"], [], *SHEET, [], ["Average", None, 32]]),
    "merged cells": workbook(SHEET, merged=["A2:A4", "A5:A7"]),
    "a column for each system": pd.DataFrame({"seed": [1, 2, 3], "a": A, "b": B}).to_csv(index=False),
    "a column for each run": (
        "system,seed 1,seed 2,seed 3,mean\na,30.5,31.25,29.75,30.5\nb,33.5,32.25,34.75,33.5\n"
    ),
    "a column for each system and run": "a_run1,a_run2,a_run3,b_run1,b_run2,b_run3\n"
    + ",".join(map(str, A + B)),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_clean(results):
    (result,) = results
    assert (result["difference"], result["runs"], result["baseline_runs"]) == (approx(3), 3, 3)
    assert result["p"] == approx(stats.ttest_ind(B, A, equal_var=False).pvalue)


@pytest.mark.parametrize("form", SAVED)
def test_every_way_to_save_a_table_gives_the_clean_result(saved, form):
    assert_clean(runspread.compare(saved(SAVED[form]), baseline="a"))


def test_exports_of_trackers_load_with_a_mapping(saved):
    mlflow = FRAME.set_axis(["params.arch", "params.seed", "metrics.eval/bleu"], axis=1).assign(
        run_id=list("uvwxyz")
    )
    mlflow["metrics.loss"], mlflow["status"] = 0.5, "FINISHED"
    assert_clean(runspread.compare(mlflow, baseline="a", system="params.arch", score="eval/bleu"))
    wandb = FRAME.set_axis(["Group", "Name", "test/sari"], axis=1).assign(
        State="finished", Runtime=60, Notes="-"
    )
    path = saved(wandb.to_csv(index=False, quoting=1) + '"b","4","","crashed","2","-"\n')
    assert_clean(runspread.compare(path, baseline="a", system="Group", run="Name", score="test/sari"))


def test_a_pattern_says_what_headers_stand_for():
    table = {f"{system}/{run}": [score] for system, run, score in SHEET[1:]}
    assert_clean(runspread.compare(table, baseline="a", wide="{system}/{run}"))


def test_missing_scores_are_counted_and_reported(saved):
    with pytest.warns(runspread.InputWarning, match=r"3 of 9 scores are missing.*rows 8, 9, 10"):
        result = runspread.summarise(saved(SAVED["missing scores"]), by="system")
    assert [(g["n"], g["missing"], g["mean"]) for g in result["groups"]] == [(3, 1, 30.5), (3, 2, 33.5)]


def test_of_two_sheets_with_numbers_one_must_be_named(saved):
    dev = [SHEET[0], *([system, run, 99 - score] for system, run, score in SHEET[1:])]
    path = saved(workbook(dev, SHEET))
    with pytest.raises(runspread.InputError, match=r"Sheet1, Sheet2 all have numbers.*#Sheet1"):
        runspread.compare(path, baseline="a")
    assert_clean(runspread.compare(f"{path}#Sheet2", baseline="a"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pooling,f1\ncls,80.1\nlast,79.2\nmean,83.4\n", "row 4: 'mean' may name a summary"),
        (
            "system,run,bleu,chrf\na,1,30.5,50.5\na,31.5,51.5\nb,1,33.5,53.5\n",
            "'31.5' would stand under 'run'",
        ),
        ("run,system,score\n1,a,30.5,7\n2,a,31.5,8\n3,b,33.5,9\n", "one cell more than the header"),
        ("a,4,28.5\n" + CSV, "row 1: looks like data"),
    ],
)
def test_a_row_that_could_be_read_in_two_ways_is_refused(saved, text, cause):
    with pytest.raises(runspread.InputError, match=cause):
        read_table(saved(text))


def test_a_mean_that_is_the_mean_is_set_aside(saved):
    assert len(read_table(saved("pooling,f1\ncls,80.1\nlast,79.2\nmean,79.7\n"))) == 2


def test_a_system_called_mean_is_data(saved):
    path = saved(CSV.replace("\na,", "\nmax,").replace("\nb,", "\nmean,"))
    assert_clean(runspread.compare(path, baseline="max"))


@pytest.mark.parametrize(
    "text",
    [
        "score\n0,5\n1,5\n",
        "Results\n\nscore\n0.5\n1.5\nTotal\n",
        "f1 on dev\n0.5\nNA\n1.5\n",
        ",0\n0,0.5\n1,1.5\n",
    ],
)
def test_a_single_column(saved, text):
    (group,) = runspread.summarise(saved(text))["groups"]
    assert (group["n"], group["mean"]) == (2, 1)


def test_the_summary_rows_under_hans_are_set_aside(shared):
    path = shared / "data/tommccoy1/hans/berts_of_a_feather/berts_of_a_feather_accuracies_by_run.csv"
    for table in (path, pd.read_csv(path)):
        with pytest.warns(runspread.InputWarning, match="Minimum.*Maximum.*Mean.*Standard deviation"):
            (group,) = runspread.summarise(table, score="MNLI dev acc.")["groups"]
        assert (group["n"], group["missing"]) == (100, 0)
        assert (group["mean"], group["sd"]) == approx(
            (0.843392765, 0.00241974), rel=1e-6
        )  # the file's own rows
    assert {group["n"] for group in runspread.summarise(path)["groups"]} == {100}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("system,run,score\n", "no rows"),
        (CSV.replace("31.25", "31,25"), "row 3: 4 cells"),
        (CSV.replace("31.25", "failed"), "row 3, column 'score': 'failed' is not a number"),
        (CSV.replace("31.25", "31.2 ± 0.1"), "a row of its own"),
        (CSV.replace("31.25", "inf"), "not a usable number"),
        (CSV.replace("31.25", "31%"), "one scale"),
        (CSV.replace("31.25", '"31,250"'), "points and commas"),
        (GERMAN.replace("31,25", "31.250"), "points and commas"),
        ("system\trun\tscore\na\t1\t1,234\nb\t1\t2,345\n", "could be 1.234 or 1234"),
        (CSV.replace("a,2", '"a,2'), "row 3: a quotation mark"),
        (CSV.replace("a,2", ",2"), "row 3, column 'system': empty"),
        (CSV.replace("run", "SCORE").replace("score", "Score"), "2 columns are called"),
        (CSV.partition("\n")[2], "taken as the header"),
        (CSV.replace("a,2", "é,2").encode("latin-1"), "line 3: byte 0xe9"),
        (SAVED["json lines"] + "{broken\n", "line 7: not valid JSON"),
        (SAVED["gzip"][:-9], "damaged gzip"),
        (SAVED["parquet"][:-9], "Parquet"),
        (SAVED["excel"][:-99], ".xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(9), "Save it as .xlsx"),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "runs or items"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_an_unusable_table_is_refused_with_its_cause(saved, cli, content, cause):
    done = cli("compare", path := saved(content), "--baseline", "a")
    assert (done.status, done.out) == (2, "")
    assert str(path) in done.err and cause in done.err


@given(
    st.lists(
        st.tuples(
            st.text("ab ,;|\"'é=", min_size=1, max_size=6).map(lambda s: f"x{s}x"), st.floats(-1e6, 1e6)
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, rows, dialect):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    pd.DataFrame(rows, columns=["name", "result"]).to_csv(
        path, sep=dialect[0], decimal=dialect[1], index=False
    )
    table = read_table(path)
    assert list(zip(table.levels("name").text(), table.numbers("result"), strict=True)) == rows


@given(st.text('ab1.5,;\t"\n {}[]:#|%', max_size=40))
@example(" , ")
def test_any_text_is_summarised_or_refused_cleanly(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text(text)
    try:
        assert runspread.summarise(path)["groups"]
    except runspread.InputError as refusal:
        assert str(path) in str(refusal)


def test_a_pattern_reads_levels_from_file_names(tmp_path):
    folder = tmp_path / "out [1]"
    for name in (
        "t5.v1/t5.v1.seed10.txt",
        "t5.v1/t5.v1.seed2.txt",
        "t5.v1/other.seed3.txt",
        "t5.v1/t5.v1.seed2.txt.bak",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found = patterns.match("out [1]/{system}/{system}.seed{run}.txt", tmp_path)
    assert [match.levels for match in found] == [
        {"system": "t5.v1", "run": "2"},
        {"system": "t5.v1", "run": "10"},
    ]
    assert found[0].path == folder / "t5.v1/t5.v1.seed2.txt"
    for pattern, cause in (
        ("{system}.hyp", "holds: t5.v1"),
        ("{a}{b}.txt", "two fields touch"),
        ("x/{a}", "no folder"),
    ):
        with pytest.raises(runspread.InputError, match=cause):
            patterns.match(folder / pattern)
