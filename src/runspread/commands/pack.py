"""Pack a study's outputs, scores and records, without its models or training data."""

import os
import tarfile
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..pipeline.plan.planner import quiet_plan
from ..store.files import replacing
from ..store.layout import Layout, stage_of
from ..store.study import StoredStudy

_RECORDS = ("job.json", "done.json", "attempts.json", "log.txt")
_RESULTS = ("output.txt", "scores.json", "selection.json")


def _files(layout: Layout) -> Iterator[Path]:
    test_data = {folder for name, folder in layout["data"].items() if ":" in name}
    test_data |= {row.get("items", "") for row in layout["rows"]}
    for folder in layout["parents"]:
        yield from (Path(folder, name) for name in (*_RECORDS, *_RESULTS))
        if stage_of(folder) == "data" and folder in test_data:
            yield from sorted(Path(folder).glob("*.txt"))


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def pack(study: str | os.PathLike[str] = "study.yaml", output: str | os.PathLike[str] | None = None) -> Path:
    """Write NAME.tar.gz, or `output`, and return its path. Once unpacked, `rebuild` makes every table
    from it.
    """
    plan = quiet_plan(study)
    folder, name = Path(plan.folder), plan.study.name
    if not (folder / "manifest.json").exists():
        raise InputError(f"{folder.absolute()} has no tables yet. Run the study first.")
    tables = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    target = Path(output or f"{name}.tar.gz")
    if not target.name.endswith((".tar.gz", ".tgz")) or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name a .tar.gz file in a folder that exists.")
    files = dict.fromkeys([*tables, *_files(StoredStudy(folder).layout)])
    with (
        replacing(str(target)) as stream,
        tarfile.open(target, "w:gz", stream, compresslevel=6, dereference=True) as archive,
    ):
        archive.add(plan.study.path, f"{name}/study.yaml", filter=_anonymous)
        for path in filter(Path.is_file, files):
            archive.add(path, f"{name}/{path}", filter=_anonymous)
    return target
