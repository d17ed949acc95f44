"""What release 0.1 stored opens whole, with nothing written to it."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import runspread
from runspread.pipeline.plan.planner import Plan
from runspread.store.migrations import was_given
from runspread.store.study import StoredStudy

FOLDER = Path("results/studies/toy")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("stored") / "format-1", tmp_path / "old"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_tables_without_checksums_open_and_are_left_as_they_are(stored):
    before = contents()
    assert "checksums" not in StoredStudy(FOLDER).manifest
    for table in ("study.yaml", FOLDER):
        assert runspread.compare(table, metric="bleu")[0]["runs"] == 2
    assert not [run for run in Plan("study.yaml").missing() if run.stage in ("train", "translate")]
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("scores.tsv", lambda text: text.replace("bleu\t", "bleu\t1", 1)),
        ("scores.tsv", lambda text: text.replace("\traw\t", "\tno-unk\t", 1)),
        ("scores.tsv", lambda text: "".join(text.splitlines(keepends=True)[:-1])),
        ("factors.tsv", lambda text: text.replace("arbitrary", "incidental")),
        ("segments.tsv.gz", lambda text: text.replace("bleu\t1\t", "bleu\t1\t1", 1)),
    ],
)
def test_their_runs_tell_if_they_were_edited(stored, name, change):
    with (opener := gzip.open if name.endswith(".gz") else open)(FOLDER / name, "rt") as stream:
        text = stream.read()
    with opener(FOLDER / name, "wt") as stream:
        stream.write(change(text))
    with pytest.raises(runspread.InputError, match=f"{name} is missing, or was edited"):
        runspread.compare(FOLDER)


def test_a_changed_setting_is_seen_without_a_digest_of_the_study_file(stored):
    Path("study.yaml").write_text(Path("study.yaml").read_text().replace("memory: 1GB", "threads: 2", 1))
    with pytest.raises(runspread.InputError, match="'threads' of 'train' changed"):
        runspread.compare(FOLDER)


def test_a_skipped_analogy_question_has_no_score(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 1}')
    rows = "metric\tscore\tstats\nanalogy\t0.0\t0 0\nanalogy\t0.0\t0 1\nf1\t0.0\t0 0\n"
    (tmp_path / "segments.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    assert StoredStudy(tmp_path).table("segments.tsv.gz")["score"].tolist() == ["", "0.0", "0.0"]


def test_tables_of_a_later_release_are_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format": 1, "tables_format": 3}')
    with pytest.raises(runspread.InputError, match="later release"):
        StoredStudy(tmp_path)


@pytest.mark.parametrize(
    ("value", "allocation", "record", "typed", "is_kept"),
    [
        (1e-5, {}, {}, "1e-5", True),
        (1, {}, {}, None, True),
        (1, {}, {}, "1.0", False),
        (3.1, {}, {}, "3.10", False),
        (1, {"spellings": {"x": "1.0"}}, {"passes_false_options": True}, "1.0", True),
        (1, {"spellings": {"x": "1.0"}}, {"passes_false_options": True}, None, False),
        (0.001, {}, {"passes_false_options": True}, "1e-3", False),
    ],
)
def test_a_run_is_kept_if_its_command_got_the_number_as_typed(
    tmp_path, value, allocation, record, typed, is_kept
):
    job = {"settings": {"options": {"x": value}}, "allocation": allocation}
    (tmp_path / "job.json").write_text(json.dumps(job))
    (tmp_path / "done.json").write_text(json.dumps(record))
    assert was_given(str(tmp_path), {"x": typed} if typed else {}) == is_kept
