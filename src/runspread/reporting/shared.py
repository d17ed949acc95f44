"""A study and its scores as others may see them, without secrets and private folders.

Labels are redacted before the analysis, so nothing that is made from them can hold a secret, however it is
shortened, escaped or drawn.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..design.request import Request
from ..errors import InputError
from ..store.layout import Layout
from ..store.redaction import Redactor
from ..store.runs import read_job
from ..store.study import RunRecord, StoredStudy, flatten
from ..tables.read import read_table
from ..tables.scores import Scores
from ..text.vocabulary import plain_header

_SENTENCES = ("source", "output", "text", "stats")
_ABSOLUTE = re.compile(r"(?<![^\s'\"(=\[])(?:~\w*/(?:[^\s/'\"]+/)*|/(?:[^\s/'\"]+/)+)(?=[^\s/])")


def shared_frame(frame: pd.DataFrame, redactor: Redactor) -> pd.DataFrame:
    """The same object if nothing in it is private. Columns of sentences are left to `Redactor.data`."""
    shared = frame
    for position, (name, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column) or plain_header(str(name)) in _SENTENCES:
            continue
        texts = dict.fromkeys(cell for cell in column.tolist() if isinstance(cell, str))
        labels = redactor.labels(str(name), texts)
        if any(label != redacted for label, redacted in labels.items()):
            shared = frame.copy() if shared is frame else shared
            cells = [labels[cell] if isinstance(cell, str) else cell for cell in column.tolist()]
            shared.isetitem(position, pd.Series(cells, index=frame.index))  # type: ignore[arg-type]
    return shared


def _job(folder: Path) -> dict[str, Any]:
    """Empty if a power cut has damaged it. That of an unfinished run is not forced to disk."""
    try:
        return read_job(str(folder))
    except InputError:
        return {}


class SharedStudy(StoredStudy):
    """Reads as the stored study does, but redacted. `folders` are further ones that paths count from."""

    def __init__(self, study: StoredStudy, folders: Iterable[Path] = ()) -> None:
        super().__init__(study.folder)
        self.stored = study
        self._jobs = {run: _job(study.root / run) for run in study.layout.get("parents", {})}
        roots = [study.root.absolute(), study.root.resolve()] if study.folder else []
        bases = {job["base"] for job in self._jobs.values() if "base" in job}
        self._folders = [*folders, *roots, Path.cwd()]
        self.redactor = Redactor([*self._folders, *bases])
        settings = {repr(job.get("settings")): job.get("settings") for job in self._jobs.values()}
        self.redactor.learn([*settings.values(), study.layout.get("factors")])
        for factor in study.layout.get("factors", []):
            self.redactor.labels(factor["name"], factor["levels"])
        self.manifest = self.redactor.value(study.manifest)

    @cached_property
    def layout(self) -> Layout:
        return self.redactor.value(self.stored.layout)

    @cached_property
    def runs(self) -> dict[str, RunRecord]:
        return {
            folder: replace(
                run, settings=flatten(self.redactor.value(self._jobs[folder].get("settings", {})))
            )
            for folder, run in self.stored.runs.items()
        }

    def table(self, name: str, needed: Iterable[str] = ()) -> pd.DataFrame:
        return shared_frame(self.stored.table(name, needed), self.redactor)

    def for_others(self, text: str) -> str:
        """A message as a page shows it. Of a path outside the study's folder, only the last part stays."""
        if "/" in text:
            for folder in sorted({f"{path}/" for path in self._folders} - {"//"}, key=len, reverse=True):
                text = re.sub(rf"(?<![\w./-]){re.escape(folder)}", "", text)
        return _ABSOLUTE.sub("…/", self.redactor.message(text))


def shared_scores(scores: Scores, request: Request, redactor: Redactor) -> tuple[Scores, Request]:
    """The scores with their labels redacted, and the request with the labels that it names."""
    frame = shared_frame(scores.table.frame, redactor)
    if frame is scores.table.frame:
        return scores, request
    shared = replace(
        scores,
        table=replace(scores.table, frame=frame),
        factors=None if scores.factors is None else shared_frame(scores.factors, redactor),
        directions=redactor.value(scores.directions),
        stopping=redactor.value(scores.stopping),
    )
    labels: dict[str, Any] = {
        field.name: redactor.value(getattr(request, field.name))
        for field in fields(request)
        if field.name in ("baseline", "fixed", "where", "metric")
    }
    if isinstance(request.dev, str | os.PathLike) and os.path.isfile(request.dev):
        labels["dev"] = shared_frame(read_table(request.dev).frame, redactor)
    elif isinstance(request.dev, pd.DataFrame):
        labels["dev"] = shared_frame(request.dev, redactor)
    return shared, replace(request, **labels)
