"""Writes a report: one HTML page, and the pieces of a paper."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..analysis.overview import overview
from ..analysis.reproduction import assess
from ..design.request import Request, Source
from ..design.sides import read_sides
from ..errors import InputError, InputWarning, noting, warn
from ..reporting.contents import Report
from ..reporting.emissions import Overrides
from ..reporting.page import render
from ..reporting.paper import paper_files
from ..reporting.reproduction.section import Section
from ..reporting.words.lacks import as_error
from ..store.outputs import Outputs, sealed_page
from ..store.study import StoredStudy, study_folder
from ..tables import patterns
from ..text.lines import StrPath
from .current import check_current


def _check_targets(table: Any, output: Path, paper: StrPath | None) -> None:
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output names an HTML file, such as report.html, not '{output}'.")
    if paper is not None and Path(paper).exists() and not Path(paper).is_dir():
        raise InputError(f"{paper}: --paper names a folder, and this is a file. Choose another name.")
    if paper is not None and isinstance(table, str | os.PathLike) and Path(table).is_file():
        own = Path(table).resolve()
        if own.parent == Path(paper).resolve() and own.name in (
            "results.csv",
            "comparisons.csv",
            "scores.csv",
        ):
            raise InputError(f"{table}: --paper {paper} would write over this table. Choose another folder.")


def _folders(table: Any) -> list[Path]:
    """The one that holds a file, or the part of a pattern before its first field."""
    if not isinstance(table, str | os.PathLike):
        return []
    parts = Path(table).absolute().parts
    return [Path(*parts[: next((i for i, part in enumerate(parts) if patterns.fields(part)), -1)])]


def _study_without_scores(table: Source) -> StoredStudy | None:
    """Its page still says what has become of the runs."""
    with suppress(InputError):  # what is no study is for its own reader to judge
        if (folder := study_folder(table)) and not (study := StoredStudy(folder)).has_scores():
            return study
    return None


def _report(table: Source, request: Request, overrides: Overrides) -> Report:
    if study := _study_without_scores(table):
        return Report(study, _folders(table), overrides)
    notes: list[InputWarning] = []
    with noting(notes):
        check_current(table)
        sides = read_sides(table, request)
        page = Report(sides.ours.scores.study or StoredStudy(), _folders(table), overrides, notes)
        sides = sides.changed(page.shared_scores)
        results = overview(sides.ours.scores, sides.ours.request, page.study)
        if sides.original:
            page.reproduction = Section(assessment := assess(sides))
            if assessment.faults and request.original is not None:
                raise as_error(assessment.faults[0])
    page.fill(results)
    return page


def write_report(
    table: Source,
    request: Request,
    output: Path,
    paper: StrPath | None,
    overwrite: bool,
    overrides: Overrides,
) -> None:
    _check_targets(table, output, paper)
    page = _report(table, request, overrides)
    for doubt in page.doubts:
        warn(doubt)
    for note in page.notes:
        warn(str(note), note.kind)
    outputs = Outputs(overwrite)
    outputs.add(output, sealed_page(render(page)))
    if paper is not None:
        outputs.add_folder(Path(paper, ".runspread-paper.json"), paper_files(page))
    outputs.write()
