"""A table that is wrong in one place gives the clean result, or a message. The tables are model-written."""

import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import runspread

SCORES = {"lstm": [30.12, 30.55, 29.87], "big": [32.41, 31.96, 32.78], "huge": [35.1, 35.2, 35.4]}
CLEAN = [
    [
        ["system", "seed", "bleu"],
        *([name, seed, own] for name in SCORES for seed, own in enumerate(SCORES[name], 1)),
    ],
    [["seed", *SCORES], *([seed + 1, *(own[seed] for own in SCORES.values())] for seed in range(3))],
    [["system", "seed 1", "seed 2", "seed 3"], *([name, *own] for name, own in SCORES.items())],
]


def outcome(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            results = runspread.compare(path, baseline="lstm")
        except runspread.InputError as error:
            return None, {str(error)}
    unused = {f"{path.name}: a column is not used"} if "not used: " in results.to_text(full=True) else set()
    return sorted((round(own["difference"], 10), own["p"] and round(own["p"], 10)) for own in results), {
        str(w.message) for w in said
    } | unused


@settings(max_examples=250)
@given(st.sampled_from(CLEAN), st.data())
def test_one_fault_changes_nothing_in_silence(tmp_path_factory, clean, data):
    path, rows = tmp_path_factory.getbasetemp() / "damaged.csv", [list(row) for row in clean]
    row, column = data.draw(st.integers(0, len(rows) - 1)), data.draw(st.integers(0, len(rows[0]) - 1))
    cell = rows[row][column]
    fault = data.draw(
        st.sampled_from(["cell", "cell", "cell", "repeat", "cut", "extend", "neighbour", "summary"])
    )
    if fault == "cell":
        texts = [
            "",
            "NaN",
            f"{cell}*",
            f"{cell} ± 0.2",
            f" {cell} ",
            f'"{cell}',
            str(cell).upper(),
            f"{cell}%",
        ]
        rows[row][column] = data.draw(
            st.sampled_from(texts + ["OOM", "inf", "#DIV/0!"] * (not isinstance(cell, str)))
        )
    elif fault == "summary":
        rows.append([own if isinstance(own, float) else "Average of all" for own in rows[-1]])
    else:
        changed = {"repeat": [rows[row]] * 2, "cut": [rows[row][:-1]], "extend": [[*rows[row], 7.5]]}
        changed["neighbour"] = [[rows[0][1], *rows[0][1:]]] if not row else [rows[row], []]
        rows[row : row + 1] = changed[fault]
    (before, usual), (after, said) = outcome(path, clean), outcome(path, rows)
    assert after == before or any(path.name in message for message in said - usual)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "system,seed,bleu,minutes\na,1,3.1,12\na,2,OOM,13\nb,1,4.5,9\nb,2,4.1,8",
            "row 3, column 'bleu': 'OOM'",
        ),
        ("seed,a,b,c\n1,3.1,4.5,5.1*\n2,3.3,4.1,5.2*", "row 2, column 'c'"),
        ("seed,a,b\n1,3.1,4.5\n2,3.3,4.1\ntop,3.3,4.5", "row 4, column 'seed': 'top' stands among"),
        ("system,seed 1,seed 2,seed 2\na,1,2,3\nb,2,3,4", "2 columns are called 'seed 2'"),
    ],
)
@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_a_bad_cell_is_named(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(runspread.InputError, match=cause):
        runspread.compare(tmp_path / "t.csv", baseline="a")


def test_guesses_are_shown(tmp_path, cli):
    rows = [
        f'"{n}" "{"ab"[n // 3]}" {n % 3} {score}' for n, score in enumerate([*SCORES["lstm"], *SCORES["big"]])
    ]
    (tmp_path / "t.txt").write_text("\n".join(['"model" "seed" "dev_WER"', *rows]))
    printed = cli("compare", tmp_path / "t.txt", "--baseline", "a").out
    assert "b is worse than a by 2.20" in printed
    assert printed.startswith("2 systems × 3 seeds; score: dev_WER, lower is better;")


def test_summarise_counts_a_repeated_row_once_and_where_drops_unset_ones():
    table = {"warmup": [None, None, 500, 500, 500], "seed": [1, 2, 1, 2, 2], "score": [1.0, 2, 5, 8, 8]}
    with pytest.warns(runspread.InputWarning, match="count once"):
        (group,) = runspread.summarise(table, where={"warmup": 500})["groups"]
    assert group["mean"] == approx(6.5)
