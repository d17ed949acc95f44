"""Make a study's tables again from its stored scores."""

import contextlib
import os
from pathlib import Path

from ..errors import InputError
from ..pipeline.aggregate import aggregate, write_report
from ..pipeline.identity import RESULTS
from ..pipeline.layout import read_layout


def rebuild(directory: str | os.PathLike[str] = ".") -> list[Path]:
    """Rebuild every study under `directory/results`, such as an unpacked `pack`, and return their folders.

    It needs no study file, data, model or conda.
    """
    layouts = sorted(Path(directory, RESULTS, "studies").glob("*/layout.json"))
    if not layouts:
        raise InputError(
            f"{directory} has no {RESULTS}/studies/NAME/layout.json. Name the folder that holds {RESULTS}/."
        )
    for path in layouts:
        layout = read_layout(path)
        layout["name"] = path.parent.name
        with contextlib.chdir(directory):
            aggregate(layout)
            write_report(Path(RESULTS, "studies", layout["name"]))
    return [path.parent for path in layouts]
