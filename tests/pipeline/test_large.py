"""Large corpora, many decodings, and the limits."""

import gzip
import hashlib
import re
import tracemalloc
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread import InputError
from runspread.errors import quietly
from runspread.pipeline import waits
from runspread.pipeline.engine.launch import batches, store_text
from runspread.pipeline.study import lines
from runspread.pipeline.study.overlap import plain_sentence
from runspread.text.lines import read_lines

PIECES = st.lists(
    st.sampled_from(["a", "é", "語", "\n", "\r\n", "\r", "\ufeff", "\u2028", " ", "\0", "%PDF-"])
)


def outcome(read):
    try:
        with quietly():
            return list(read())
    except InputError as error:
        return str(error)


@given(
    PIECES,
    st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
    st.integers(1, 9),
)
def test_blocks_give_the_lines_of_the_whole_file(tmp_path_factory, pieces, encoding, zipped, size):
    data = "".join(pieces).encode(encoding, "replace")
    (path := tmp_path_factory.getbasetemp() / "blocks").write_bytes(gzip.compress(data) if zipped else data)
    with patch.object(lines, "_HELD_BYTES", 0), patch.object(lines, "_BLOCK_BYTES", size):
        assert outcome(lambda: lines.lines_of(path)) == outcome(lambda: read_lines(path))


@given(st.lists(st.sampled_from(["-LRB-", "-rsb-", "ß", "K", *map(chr, range(128))])).map("".join))
def test_a_sentence_is_known_as_the_first_release_knew_it(line):
    assert plain_sentence(line) == re.sub(r"-[lr][rsc]b-|\W+", "", line.casefold())


def test_a_corpus_is_planned_and_stored_without_being_held(toy):
    toy.plan()  # so that all its modules are loaded
    rows = [f"{'word ' * 60}{number}\n" for number in range(40_000)]
    rows[7] = (toy.folder / "test.src").read_text().splitlines(keepends=True)[0]
    for name in ("train.src", "train.tgt"):
        (toy.folder / name).write_text("".join(rows))
    toy.set("data.drop_overlap", True)
    toy.set("data.train.lines", "3-")
    tracemalloc.start()
    plan = toy.plan()
    run = plan.runs[plan.layout["data"]["train"]]
    store_text(run, plan.text_of(run))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    kept = "".join(rows[2:7] + rows[8:]).encode()
    assert peak < len(kept)
    assert (toy.folder / run.file("target").path).read_bytes() == kept
    assert run.contents["source"] == hashlib.sha256(kept).hexdigest()
    (toy.folder / "train.tgt").write_bytes(b"\xff" + kept)
    with pytest.raises(InputError, match="changed after the run began"):
        store_text(run, plan.text_of(run))
    assert (toy.folder / run.file("target").path).read_bytes() == kept


def decodings_in_each_job(project):
    jobs = {job[-1]: len(job) for job in batches(project.plan().missing()).values()}
    return sorted(count for last, count in jobs.items() if last.stage == "translate")


def test_short_decodings_of_one_model_share_a_job(demo):
    demo.set("factors", {"seed": {"class": "arbitrary", "stage": "train", "levels": [1, 2]}})
    demo.set("factors.beam", {"class": "methodological", "stage": "translate", "levels": list(range(1, 13))})
    assert decodings_in_each_job(demo) == [2, 2, 10, 10]
    demo.set("defaults.translate.checkpoint", "metric")  # each waits for a decoding of the dev data
    assert decodings_in_each_job(demo) == [1] * 48
    demo.set("defaults.translate.checkpoint", ...)
    demo.set("data.test", {"source": "data/train.complex", "references": "data/train.simple"})
    demo.set("data.drop_overlap", False)
    with quietly():
        assert decodings_in_each_job(demo) == [1] * 24


def test_a_failed_run_holds_back_no_other_of_its_job(done):
    raw = next(row for row in done.table("runs.tsv") if (row["seed"], row["cleanup"]) == ("2", "raw"))
    (done.folder / raw["output_file"]).write_text("cut short\n")
    done.set("factors.cleanup.levels", {"joined": {"steps": ["join-bpe"]}})
    said = done.run(status=1).stderr
    assert [row["seed"] for row in done.table()] == ["1", "1", "3", "3"]
    assert "failed: postprocess for seed=2" in said and "Traceback" not in said
    (attempts,) = [
        p for p in done.folder.glob("results/postprocess/*/seed2-*/attempts.json") if "cause" in p.read_text()
    ]
    assert attempts.read_text().count('"started"') == 1


def test_too_many_combinations_or_values_are_refused_before_planning(toy):
    for name, count in (("seed", 500), ("repeat", 250)):
        toy.set(
            f"factors.{name}", {"class": "arbitrary", "stage": "train", "levels": list(range(1, count + 1))}
        )
    with pytest.raises(InputError, match="make 250,000 combinations; the limit is 100,000"):
        toy.plan()
    toy.file.write_text("factors:\n seed:\n  levels:\n" + "".join(f"  - {n}\n" for n in range(250_000)))
    with pytest.raises(InputError, match="more than 200,000 values"):
        toy.plan()


@pytest.mark.parametrize(
    ("count", "said"), [(8, ""), (80, "It will take about 40 s.\n"), (600, "It will take about 5 min.\n")]
)
def test_long_work_is_foretold_once(monkeypatch, capsys, count, said):
    clock = (step / 2 for step in range(count))
    monkeypatch.setattr(waits, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert list(waits.timed(range(count), "It")) == list(range(count))
    assert capsys.readouterr().err == said
