import pytest

import runspread
from runspread import InputError, metrics


@pytest.mark.parametrize(
    ("lines", "spec"),
    [
        (["0.5", "-1e0", "2", ""], "column"),
        (["0,5", "−1", "2"], "column"),
        (["id,text,COMET", '1,"a, b",0.5', "2,c,-1", ",,", "3,d,2"], "column:name=comet"),
        (["id;comet", "1;0,5", "2;-1", "3;2"], "column:name=comet"),
        (["text\tcomet", '"a\t0.5', "b\t-1", 'c"\t2'], "column:name=comet"),
        (['{"comet": 0.5}', '{"comet": -1}', '{"comet": 2}'], "column:name=comet"),
    ],
)
def test_a_column_of_scores(write, lines, spec):
    (row,) = runspread.score(write("scores", *lines), metric=spec, per_sentence=True)
    assert (row["score"], row["segments"]) == (0.5, [0.5, -1, 2])
    assert runspread.score(write("scores", *lines), metric=row["signature"])[0]["score"] == 0.5


@pytest.mark.parametrize(
    ("lines", "spec", "message"),
    [
        (["1", "", "2"], "column", "Line 2: '' is not a number"),
        (["1", "nan"], "column", "Line 2: 'nan'"),
        (["1,234"], "column", "could be 1.234 or 1234"),
        (["comet", "1"], "column", "column:name=COLUMN"),
        (["id,comet", "1,1"], "column:name=commet", "Did you mean 'comet'"),
        (["id,comet", "1,1", "Mean,1"], "column:name=comet", "Line 3: 'Mean' looks like a summary"),
        (['{"comet": 1}', "{}"], "column:name=comet", "Line 2: not a JSON object"),
        (["1"], "column", "1 segments, but the test set has 2"),
    ],
)
def test_a_bad_column(write, lines, spec, message):
    with pytest.raises(InputError, match=f"scores: .*{message}"):
        runspread.score(write("scores", *lines), references=[["a", "b"]], metric=spec)


PLUG_IN = """\
def score(outputs, sources, references):
    return [output in theirs for output, theirs in zip(outputs, references)]
def growth(outputs, sources, references):
    return ((len(output), len(source)) for output, source in zip(outputs, sources))
def broken(outputs, sources, references):
    return 1 / 0
def single(outputs, sources, references):
    return 1.0
def undefined(outputs, sources, references):
    return [1, None]
"""


@pytest.fixture
def run(write):
    path = write("mine.py", PLUG_IN)
    texts = {"source": ["abcd", "ef"], "references": [["ab", "x"], ["y", "z"]]}
    return lambda options: runspread.score([["ab", "e"]], metric=f"python:file={path},{options}", **texts)[0]


def test_a_function_of_the_users(run, tmp_path):
    assert run("")["score"] == 0.5
    row = run("function=growth,higher-is-better=false")
    assert row["score"] == 3 / 6
    stored = metrics.parse(row["signature"])
    assert (stored.files, stored.higher_is_better) == ((tmp_path / "mine.py",), False)
    (tmp_path / "mine.py").unlink()
    assert stored.from_stats([3, 12]) == 0.25


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("broken", r"mine\.py, line 6: ZeroDivisionError"),
        ("single", "for each of the 2 sentences"),
        ("undefined", "no finite number for line 2"),
        ("scor", "Did you mean 'score'"),
    ],
)
def test_a_faulty_function(run, function, message):
    with pytest.raises(InputError, match=message):
        run(f"function={function}")
