"""Which study file the tables under a name belong to."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .study import StoredStudy, name_in, noted_uses


def _has_name(file: Path, name: str) -> bool:
    with suppress(InputError):
        return os.path.isfile(file) and name_in(file) == name
    return False


def study_files(study: StoredStudy) -> list[Path]:
    """The file that the study ran from. If that was renamed or moved, those nearby that have its name."""
    recorded, name = study.root / study.layout["study_file"], study.layout["name"]
    if _has_name(recorded, name):
        return [recorded]
    with suppress(InputError):
        if os.path.isfile(recorded):
            name_in(recorded)
        nearby = [*recorded.parent.glob("*.y*ml"), *study.root.glob("*.y*ml"), *study.root.glob("*/*.y*ml")]
        return [file for file in dict.fromkeys(nearby) if _has_name(file, name)]
    return [recorded]  # an edit has broken it


def other_owner(study: StoredStudy, file: Path) -> str | None:
    """Another study file that has written these tables, or has begun to, and still has their name."""
    assert study.folder
    if study.has("layout.json"):
        name, owners = study.layout["name"], [study.layout["study_file"]]
    else:
        name, owners = study.folder.name, [owner for owner, _ in noted_uses(study.folder)]
    for owner in owners:
        if _has_name(study.root / owner, name) and not os.path.samefile(study.root / owner, file):
            return owner
    return None


def check_name_is_free(folder: str, file: Path) -> None:
    try:
        owner = other_owner(StoredStudy(folder), file)
    except InputError:  # damaged tables, which are about to be written anew
        return
    if owner:
        raise InputError(
            f"{file}: {folder} holds the results of {owner}, which has the same name. Give {file} another "
            "'name'. Runs that the two have in common are not made twice."
        )
