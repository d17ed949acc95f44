"""Pack a study's outputs, scores and records, without its models, its training data or its secrets."""

import gzip
import io
import os
import tarfile
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..pipeline.engine.study_report import folder_files
from ..pipeline.plan.current import check_study
from ..pipeline.plan.planner import quiet_plan
from ..reporting.shared import SharedStudy
from ..reporting.shared_files import run_files, shared_yaml
from ..store.layout import stage_of
from ..store.outputs import Outputs, sealed_archive
from ..store.study import StoredStudy
from ..text.lines import read_text


def _members(study_file: Path, study: SharedStudy, logs: bool) -> Iterator[tuple[str, bytes]]:
    yield "study.yaml", shared_yaml(read_text(study_file), study.redactor).encode()
    for name, data in folder_files(study).items():
        yield study.path(name).as_posix(), data
    test_data = {folder for name, folder in study.layout["data"].items() if ":" in name}
    test_data |= {row.get("items", "") for row in study.rows}
    for run in study.layout["parents"]:
        is_test_data = stage_of(run) == "data" and run in test_data
        for name, data in run_files(study, run, texts=is_test_data, logs=logs).items():
            yield f"{run}/{name}", data


def pack(
    study: str | os.PathLike[str] = "study.yaml",
    output: str | os.PathLike[str] | None = None,
    *,
    logs: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write NAME.tar.gz, or `output`, and return its path. Once unpacked, `rebuild` makes every table
    from it.

    Args:
        logs: also take the runs' logs.
        overwrite: also replace a file that runspread did not write, or that was edited since.
    """
    plan = quiet_plan(study)
    folder, name = Path(plan.folder), plan.study.name
    if not (folder / "manifest.json").exists():
        raise InputError(f"{folder.absolute()} has no tables yet. Run the study first.")
    target = Path(output or f"{name}.tar.gz")
    if not target.name.endswith((".tar.gz", ".tgz")) or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name a .tar.gz file in a folder that exists.")
    stored = StoredStudy(folder)
    check_study(stored, plan.study.path)
    stored.check_whole()
    packed, written = io.BytesIO(), (folder / "manifest.json").stat().st_mtime
    with (
        gzip.GzipFile("", "wb", 6, packed, mtime=0) as stream,
        tarfile.open(mode="w", fileobj=stream) as archive,
    ):
        for path, data in _members(plan.study.path, SharedStudy(stored), logs):
            member = tarfile.TarInfo(f"{name}/{path}")  # which names no owner
            member.size, member.mtime = len(data), int(written)
            archive.addfile(member, io.BytesIO(data))
    outputs = Outputs(overwrite)
    outputs.add(target, sealed_archive(packed.getvalue()))
    outputs.write()
    return target
