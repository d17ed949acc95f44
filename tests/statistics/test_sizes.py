"""Small files that stand for huge ones are read or refused in little memory. The files are model-written."""

import gzip
import io
import json
import resource
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from runspread import InputError
from runspread.pipeline.yaml_file import read_document
from runspread.tables import limits
from runspread.tables.read import read_table
from runspread.tables.readers.json_lines import from_json

ROWS = [["system", "seed", "score"], ["a", 1, 1.5], ["a", 2, 1.6], ["b", 1, 2.0], ["b", 2, 2.2]]


def workbook(after_rows="", after_data=""):
    book, changed = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(
                name,
                old.read(name).replace(b"</sheetData>", f"{after_rows}</sheetData>{after_data}".encode()),
            )
    return changed.getvalue()


def far_cell(text):
    return f'<row r="1048576"><c r="XFD1048576" t="inlineStr"><is><t>{text}</t></is></c></row>'


def parquet(columns, **options):
    pq.write_table(pa.table(columns), saved := io.BytesIO(), **options)
    return saved.getvalue()


def long_texts():
    return {"system": pa.DictionaryArray.from_arrays(np.zeros(10**5, "int32"), ["x" * 10**5])}


@pytest.mark.parametrize(
    "change",
    [
        {"after_rows": far_cell(" ")},
        {"after_rows": far_cell("a note to self")},
        {"after_data": '<mergeCells><mergeCell ref="E1:XFD1048576"/></mergeCells>'},
        {"after_data": '<mergeCells><mergeCell ref="A4:A1048576"/></mergeCells>'},
    ],
)
@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_a_far_cell_leaves_the_table_as_it_is(tmp_path, change):
    (path := tmp_path / "t.xlsx").write_bytes(workbook(**change))
    table = read_table(path)
    assert table.columns == ROWS[0] and list(table.numbers("score")) == [1.5, 1.6, 2.0, 2.2]


OVERSIZED = {
    "bytes": (lambda: gzip.compress(b"aaaaaaaaaa,1,10\n" * 2**19) * 275, "536,870,912 bytes"),
    "rows": (lambda: gzip.compress(b"a,1\n" * 2**20) * 11, "10,000,000 rows"),
    "columns": (lambda: (b"a," * 60_000 + b"\n") * 3, "20,000 columns"),
    "a key for each row": (lambda: "".join(f'{{"k{i}": 1}}\n' for i in range(9000)).encode(), "cells"),
    "json values": (lambda: gzip.compress(b"[" + b"{}," * 6_000_000 + b"{}]"), "values in JSON"),
    "deep objects": (lambda: b'{"a":' * 900 + b"1" + b"}" * 900, "levels deep"),
    "deep lists": (lambda: b"[" * 200_000, "levels deep"),
    "workbook": (lambda: workbook("<row/>" * 9_000_000), "Save the table as CSV"),
    "parquet rows": (lambda: parquet({"score": np.zeros(11_000_000, "int8")}), "10,000,000 rows"),
    "parquet categories": (lambda: parquet(long_texts()), "when unpacked"),
    "parquet texts": (lambda: parquet(long_texts(), store_schema=False), "when unpacked"),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_an_oversized_table_is_refused(tmp_path, kind):
    make, cause = OVERSIZED[kind]
    (path := tmp_path / "table").write_bytes(make())
    with pytest.raises(InputError, match=f"table: .*{cause}"):
        read_table(path)


def test_short_rows_count_as_wide_as_their_header(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    (path := tmp_path / "t").write_text("system,seed,score" + ",x" * 1000 + "\n" + "a,1,2\n" * 50)
    with pytest.raises(InputError, match="10,000 cells"):
        read_table(path)


def test_a_large_table_is_read_whole(tmp_path):
    frame = pd.DataFrame({"item": range(60_000), "score": np.arange(60_000) / 4})
    frame.to_csv(tmp_path / "csv", index=False)
    frame.to_json(tmp_path / "one long line", orient="records")
    frame.to_json(tmp_path / "lines", orient="records", lines=True)
    frame.to_parquet(tmp_path / "parquet")
    for path in tmp_path.iterdir():
        assert np.array_equal(read_table(path).numbers("score"), frame["score"])


RECORDS = st.recursive(
    st.none() | st.integers(0, 9) | st.sampled_from(["x", 1.5]),
    lambda inner: st.dictionaries(st.sampled_from("abc"), inner, min_size=1),
)


@given(st.lists(st.dictionaries(st.sampled_from("abc"), RECORDS, min_size=1), min_size=1))
def test_nested_records_get_the_columns_that_pandas_gives(records):
    frame, expected = from_json([json.dumps(records)], "t"), pd.json_normalize(records)
    assert frame.to_csv(index=False) == expected.to_csv(index=False)


def test_running_out_of_memory_is_one_line():
    program = (
        "import sys, runspread.cli.summarise as command; from runspread.cli import main\n"
        "command.main = lambda args: bytearray(2**33); sys.exit(main(['summarise', 't.csv']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)),
    )
    assert done.returncode == 2 and done.stderr.startswith("error: out of memory")
    assert done.stderr.count("\n") == 1


def chained(first, link):
    lines = [f"a{i}: &a{i} " + link.replace("*", ", ".join([f"*a{i - 1}"] * 9)) for i in range(1, 12)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def test_merges_of_merges_are_read(tmp_path):
    (path := tmp_path / "s.yaml").write_text(chained("{k: v}", "{<<: [*]}"))
    assert read_document(path).value == {f"a{i}": {"k": "v"} for i in range(12)}


def test_merged_keys_rank_as_in_pyyaml(tmp_path):
    text = "a: &a {x: p, y: q}\nb: &b {y: r, z: s}\nc: {z: t, <<: [*a, *b]}\n"
    (path := tmp_path / "s.yaml").write_text(text)
    assert read_document(path).value == yaml.safe_load(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chained("[v]", "[*]"), "aliases expand"),
        (chained("x" * 500_000, "[*]"), "aliases expand"),
        ("a: &a {<<: *a}", "another mapping"),
        ("a: &a [*a]", "refers to itself"),
        ("name: x\na: " + "[" * 2000 + "]" * 2000, "line 2: nested"),
        ("- " * 5000, "nested"),
        ("- x\n" * 300_000, "200,000 values"),
        (("# " + "x" * 999 + "\n") * 5000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_oversized_yaml_is_refused(tmp_path, text, cause):
    (path := tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=f"s.yaml.*{cause}"):
        read_document(path)
