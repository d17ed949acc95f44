"""What the functions take from memory, what they return, and how they word their messages."""

import copy
import doctest
import inspect
import json
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from wcwidth import wcswidth

import runspread
from runspread import results
from runspread.spelling import Respeller, Takes

RUNS = {"lstm": [40.1, 41.0, 39.5, 40.2], "big<&$_": [42.1, 43.0, 41.5, 42.6]}
TABLE = pd.DataFrame(
    {"system": name, "seed": seed, "score": score} for name in RUNS for seed, score in enumerate(RUNS[name])
)
CALLS = {
    "compare": lambda: runspread.compare(TABLE, baseline="lstm"),
    "leaderboard": lambda: runspread.leaderboard(TABLE),
    "power": lambda: runspread.power(TABLE, baseline="lstm"),
    "rank": lambda: runspread.rank(TABLE, factor=["system", "seed"]),
    "summarise": lambda: runspread.summarise(TABLE, by="system"),
    "fit": lambda: runspread.fit(TABLE, "score ~ system + (1|seed)"),
    "score": lambda: runspread.score({"big<&$_": ["a b c d"]}, references=["a b c e"], metric="chrf"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_is_plain_data_that_shows_itself(name, tmp_path):
    result = CALLS[name]()
    assert json.loads(json.dumps(result)) == result
    assert len(result.to_frame()) > 0
    assert "<table>" in result._repr_html_() and "big<" not in result._repr_html_()
    assert "|--" in result.to_markdown().replace(":", "")
    assert r"\toprule" in result.to_latex() and "$_" not in result.to_latex()
    result.plot().savefig(tmp_path / "plot.svg")
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert (twin, str(twin)) == (result, str(result))


@pytest.mark.parametrize("name", [*CALLS, "reproduction"])
def test_the_docstrings_example_runs(name):
    function = getattr(runspread, name)
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(function), {name: function}, name, None, None
    )
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    ("name", "kind"),
    [("compare", "Comparison"), ("leaderboard", "Standing"), ("power", "Plan"), ("score", "Score")],
)
def test_the_types_have_the_records_keys(name, kind):
    keys, declared = CALLS[name]()[0].keys(), getattr(results, kind)
    assert declared.__required_keys__ <= keys <= declared.__annotations__.keys()


def test_it_prints_as_the_terminal_does(cli, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    result = CALLS["compare"]()
    assert f"{result}\n" == cli("compare", tmp_path / "t.csv", "--baseline", "lstm").out
    assert pd.DataFrame(result)["ci"][0] == result.to_frame()[["ci_low", "ci_high"]].iloc[0].tolist()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (pl.DataFrame(TABLE.to_dict("list")), {}),
        (pl.LazyFrame(TABLE.to_dict("list")).with_columns(pl.col("system").cast(pl.Categorical)), {}),
        (RUNS, {}),
        (RUNS, {"run": "row"}),
        ({name: np.array(scores) for name, scores in RUNS.items()}, {}),
        ({name: dict(enumerate(scores)) for name, scores in RUNS.items()}, {"run": "row"}),
        ({name: rows.score for name, rows in TABLE.groupby("system")}, {"run": "row"}),
        ({"seed": [1, 2, 3, 4], **RUNS}, {}),
        ({"id": [7, 8, 9, 10], **RUNS}, {"run": "row"}),
    ],
)
def test_scores_in_memory_give_scipys_welch_test(table, options):
    (result,) = runspread.compare(table, baseline="lstm", **options)
    assert result["p"] == pytest.approx(stats.ttest_ind(*RUNS.values(), equal_var=False).pvalue)


@pytest.mark.parametrize(
    "scores",
    [
        np.random.default_rng(0).normal(size=(2, 21)),
        [[0, 1, 1, 0], [1, 1, 1, 0]],
        np.arange(12).reshape(2, 6),
    ],
    ids=["many", "right or wrong", "climbing"],
)
def test_lists_that_may_be_items_or_steps_are_not_taken_for_runs(scores):
    with pytest.raises(runspread.InputError, match=r"of its own: run='row'\. If the rows are test items"):
        runspread.compare(dict(zip("ab", scores, strict=True)), baseline="a")


def test_items_are_paired_by_their_ids_or_their_place_and_never_by_guess():
    first, second = np.random.default_rng(0).normal(size=(2, 20))
    by_id = {"baseline": dict(enumerate(first)), "model": dict(reversed(list(enumerate(second))))}
    for item in ("row", None):
        (result,) = runspread.compare(by_id, baseline="baseline", item=item, fixed=True)
        assert result["p"] == pytest.approx(stats.ttest_rel(first, second).pvalue)
    marks = np.random.default_rng(0).integers(2, size=(2, 50))
    (result,) = runspread.compare({"a": marks[0] * 3, "b": marks[1] * 2}, baseline="a", fixed=True)
    assert result["p"] == pytest.approx(stats.ttest_rel(marks[0] * 3, marks[1] * 2).pvalue, rel=0.1)
    with pytest.raises(runspread.InputError, match="'b' has scores for 19 items, but 'a' for 20"):
        runspread.compare({"a": first, "b": second[1:]}, baseline="a", item="row")
    with pytest.raises(runspread.InputError, match="a row for each run"):
        runspread.leaderboard({"a": first.reshape(10, 2), "b": second.reshape(10, 2)})
    with warnings.catch_warnings(action="ignore"):
        board = runspread.leaderboard({"a": first.reshape(2, 10), "b": second.reshape(2, 10)})
    assert [(row["runs"], row["items"]) for row in board] == [(2, 10)] * 2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"run": "row"}, "against with `baseline`."),
        ({"require": "equivalent"}, "require='equivalent' needs `margin`"),
        (
            {"higher_is_better": True, "lower_is_better": True},
            "higher_is_better=True or lower_is_better=True",
        ),
        ({"alpha": 2}, "`alpha` must be between"),
    ],
)
def test_errors_name_keywords(options, said):
    with pytest.raises(runspread.InputError) as refusal:
        runspread.compare(RUNS, **options)
    assert said in str(refusal.value) and "--" not in str(refusal.value)


def test_a_warning_names_a_keyword_and_the_callers_line():
    with pytest.warns(runspread.InputWarning, match="with `fixed`") as caught:
        runspread.leaderboard({"a": [1.0], "b": [2.0, 2.2, 2.1]}, run="row")
    assert caught[0].filename == __file__


@given(st.text(alphabet="abc-_/ ='.", max_size=30))
def test_text_without_one_of_the_functions_flags_is_left_alone(text):
    message = f"models--by--{text} in `runspread score --by x`"
    assert Respeller({"by": Takes.TEXT})(message) == message


def many(systems, tasks, metrics):
    names = ["base", "通义千问-7B", *(f"an-organisation/{'Long-' * 12}model-{n}" for n in range(systems - 2))]
    index = pd.MultiIndex.from_product(
        [names, [f"task{n}" for n in range(tasks)], ["acc", "f1", "em"][:metrics], range(3)],
        names=["system", "task", "metric", "seed"],
    )
    table = pd.DataFrame({"score": np.random.default_rng(0).normal(50, 1, len(index))}, index).reset_index()
    table.loc[table.system == names[1], "score"] -= 40
    return table


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
@pytest.mark.parametrize("sizes", [(40, 1, 1), (2, 20, 1), (4, 4, 3)])
@pytest.mark.parametrize("command", [["compare", "--baseline", "base"], ["leaderboard"], ["power"]])
def test_many_results_fit_a_screen(cli, tmp_path, monkeypatch, sizes, command):
    monkeypatch.setenv("COLUMNS", "100")
    many(*sizes).to_csv(tmp_path / "t.csv", index=False)
    brief, full = (cli(*command, tmp_path / "t.csv", *more).out for more in ([], ["--full"]))
    assert brief.count("\n") <= 32 < full.count("\n") and brief.endswith("add --full.\n")
    (table,) = [part for part in brief.split("\n\n") if re.match(r".*  mean  ", part)]
    assert max(map(wcswidth, table.split("\n"))) <= 100
    if command[0] == "compare":
        assert table.split("\n")[1].endswith("worse")


def test_a_grids_short_answer_has_readable_names_and_whole_verdicts(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    table = many(2, 20, 1).rename(columns={"task": "decoder"}).query("system == 'base'")
    table = pd.concat([table.assign(encoder="lstm"), table.assign(encoder="bert", score=table.score + 0.1)])
    options = {"system": ["encoder", "decoder"], "baseline": "encoder=lstm, decoder=task0"}
    said = str(runspread.compare(table, **options))
    assert "Against lstm+task0" in said and "encoder=" not in said
    assert re.search(r"^bert\+task\d+ .* could be luck$", said, re.MULTILINE)


def test_columns_line_up_for_chinese_names():
    result = runspread.leaderboard({"通义千问": [3.0, 3.1, 3.3], "plain": [1.0, 1.2, 1.1]}, run="row")
    assert len({wcswidth(line) for line in str(result).split("\n") if re.search(r"  (runs|3)$", line)}) == 1
