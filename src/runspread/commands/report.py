"""Turn scores into one HTML page, and into the pieces of a paper."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.request import COMPARING, Request
from ..analysis.texts import SetTexts
from ..errors import InputError, noting, quietly, warn
from ..inputs import read_evaluation_set
from ..reporting.contents import Report
from ..reporting.emissions import Overrides
from ..reporting.page import render
from ..reporting.paper import paper_files
from ..store.outputs import Outputs, sealed_page
from ..store.study import StoredStudy, study_folder
from ..tables import patterns
from ..tables.load import logs_in
from ..tables.read import read_by_plugin
from ..text import StrPath
from ..wrapped import with_field
from .current import check_current
from .options import takes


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


def _pattern_texts(pattern: Any, request: Request) -> tuple[SetTexts, Request]:
    """Read once, since one of them may be a pipe."""
    given = read_evaluation_set(request.source, request.references, request.test_set)
    names = given.reference_names
    if len(set(names)) < len(names):
        names = [f"{name} (reference {n})" for n, name in enumerate(names, 1)]
    pattern, field = with_field(os.fspath(pattern))
    paths = [Path(f"{match.path}#{field}") if field else match.path for match in patterns.match(pattern)]
    files = [path for path in paths for _ in request.metric or ()]
    texts = SetTexts(
        given.sources,
        given.references,
        dict(enumerate(files)),
        request.test_set,
        given.languages,
        given.labels.get("domain", []),
    )
    if request.test_set:  # which also has its languages and documents
        return texts, request
    references = dict(zip(names, given.references, strict=True)) or None
    return texts, replace(request, source=given.sources, references=references)


@takes(f"{COMPARING} factor depends_on difference max_runs", checks_study=False)
def report(
    table: Any,
    *,
    output: StrPath = "report.html",
    paper: StrPath | None = None,
    overwrite: bool = False,
    hours: float | None = None,
    watts: float | None = None,
    carbon_intensity: float | None = None,
    **options: Any,
) -> Path:
    """Write one self-contained HTML file, and return its path. The options are those of ``compare``.

    Args:
        paper: a folder for the tables, figures, methods paragraph, checklist and appendix, as files.
        overwrite: also replace files that runspread did not write, or that were edited since.
        hours, watts, carbon_intensity: for the emissions, in place of what the runs recorded. The intensity
            is in kg CO2e per kWh.
    """
    request = Request(**options)
    with quietly():
        is_log = bool(logs_in(table, request))
    is_pattern = patterns.is_pattern(table) and not is_log
    _check_targets(table, Path(output), paper)
    study = StoredStudy(None if is_log or is_pattern or read_by_plugin(table) else study_folder(table))
    page = Report(study, _folders(table), Overrides(hours, watts, carbon_intensity))
    if study.folder is None or study.has_scores():
        with noting(page.notes):
            if is_pattern:
                page.texts[""], request = _pattern_texts(table, request)
            check_current(table)
            scores = request.scores(table)
        page.fill(scores, request)
    for note in page.notes:
        warn(note)
    outputs = Outputs(overwrite)
    outputs.add(Path(output), sealed_page(render(page)))
    if paper is not None:
        outputs.add_folder(Path(paper, ".runspread-paper.json"), paper_files(page))
    outputs.write()
    return Path(output)
