"""Against pyarrow, which also writes the files."""

import datetime
import decimal
import random

import numpy as np
import pandas as pd
import pytest

import runspread
from runspread import InputError
from runspread.tables.cells import label
from runspread.tables.readers.objects import from_python
from runspread.tables.readers.parquet import from_parquet

FRAME = pd.DataFrame(
    {
        "system": ["a", "語", None, "b"],
        "run": [1, 2, 3, 4],
        "score": [0.1, np.nan, 2.5, 1e300],
        "single": np.array([0.1, 0.2, 0.3, 0.7], "float32"),
        "gapped": np.array([0.1, np.nan, 0.3, 0.7], "float32"),
        "half": np.array([0.1, 0.2, 0.3, 0.7], "float16"),
        "seed": pd.array([2**60 + 1, None, 2**60 + 2, 4], "Int64"),
        "right": [True, False, True, True],
        "maybe": [True, None, False, True],
        "size": pd.Categorical(["small", "large", None, "small"]),
        "rate": pd.Categorical([1, 2, 2, 1]),
        "exact": [decimal.Decimal(text) for text in ("1.10", "2.25", "-3.00", "0.01")],
        "day": [datetime.date(2024, 1, day) for day in range(1, 5)],
        "when": pd.date_range("2024-01-01 12:30", periods=4),
        "zoned": pd.date_range("2024-01-01 12:30", periods=4, tz="Europe/Dublin"),
        "took": pd.to_timedelta([1, 2, 3, 4], unit="s"),
        "config": [{"lr": 0.1}] * 4,
        "nothing": [None] * 4,
    }
)
SHAPES = {
    "plain": FRAME,
    "empty": FRAME[:0],
    "sorted": FRAME.iloc[[2, 0, 1]],
    "a range as its index": FRAME.drop(columns="run").set_axis(pd.RangeIndex(1, 9, 2, name="run")),
    "two columns as its index": FRAME.set_index(["system", "run"]),
    "an index that is a column too": FRAME.set_index("system", drop=False),
    "grouped": FRAME.groupby("system")[["score", "run"]].agg(["mean", "max"]),
    "numbered": pd.DataFrame(np.eye(3)),
}


def cells(frame):
    return [(str(name), list(map(label, column.to_numpy()))) for name, column in frame.items()]


@pytest.mark.parametrize(
    ("shape", "codec"),
    [
        *((shape, "snappy") for shape in SHAPES),
        *(("plain", c) for c in (None, "gzip", "brotli", "lz4", "zstd")),
    ],
)
def test_every_cell_is_pyarrows(tmp_path, shape, codec):
    SHAPES[shape].to_parquet(path := tmp_path / "t", compression=codec, row_group_size=3)
    assert cells(from_parquet(path, "t")) == cells(from_python(pd.read_parquet(path), "t"))


@pytest.mark.parametrize("partitions", [None, ["system"], ["system", "run"]])
def test_nested_columns_and_a_partitioned_folder(tmp_path, partitions):
    scores = {"a": [30.5, 31.25, 29.75], "b/large": [33.5, 32.25, 34.75]}
    rows = [
        {"system": system, "run": run, "metrics": {"test": {"bleu": score}}}
        for system in scores
        for run, score in enumerate(scores[system])
    ]
    pd.DataFrame(rows).to_parquet(path := tmp_path / "t.parquet", partition_cols=partitions)
    if partitions:
        (path / "_SUCCESS").touch()
    (result,) = runspread.compare(path, baseline="a", score="metrics.test.bleu")
    assert (result["system"], result["difference"]) == ("b/large", pytest.approx(3))


def test_a_folder_of_different_tables_is_refused(tmp_path):
    FRAME[["run", "score"]].to_parquet(tmp_path / "a.parquet")
    FRAME[["system", "score"]].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match=r"b\.parquet: has other columns"):
        runspread.summarise(tmp_path)


def test_a_damaged_file_is_read_or_refused(tmp_path):
    whole, rng, refused = FRAME.to_parquet(compression=None), random.Random(0), 0
    for _ in range(200):
        data = bytearray(whole)
        data[rng.randrange(4, len(data) // 2)] = rng.randrange(256)
        (tmp_path / "t").write_bytes(data)
        try:
            from_parquet(tmp_path / "t", "t")
        except InputError as error:
            refused += str(error).startswith("t: cannot be read as Parquet")
    assert refused > 10
