"""Follows docs/guide-training.md. It is here, and not in tests/manual, to share the demo's trained models."""

import runpy
import shutil

import pytest

pytestmark = [pytest.mark.conda, pytest.mark.xdist_group("demo")]


def test_every_block_runs_and_prints_what_is_shown(root, demo_done, tmp_path, monkeypatch, capfd):
    manual = runpy.run_path(str(root / "tests/manual/reader.py"))
    shutil.copytree(demo_done.folder / "results", tmp_path / "demo/results")
    reader = manual["Reader"](tmp_path, monkeypatch, capfd)
    reader.follow(manual["blocks"](root / "docs/guide-training.md"))
    assert len(list(tmp_path.glob("demo/results/train/*/*/done.json"))) == 6
