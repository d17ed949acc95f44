"""The report that ends a study. It is written whatever the runs have left."""

from ...analysis.overview import overview
from ...analysis.reproduction import assess
from ...design.request import Request
from ...design.sides import sides_of_study
from ...errors import InputError, InputWarning, noting
from ...reporting.contents import Report
from ...reporting.grids import comparisons_csv
from ...reporting.page import render
from ...reporting.reproduction.section import Section
from ...reporting.shared import SharedStudy
from ...reporting.shared_files import table_files
from ...store.outputs import listing_of, sealed_page
from ...store.report import LISTING, intact_report, report_bytes
from ...store.study import StoredStudy
from ...tables.study import read_study


def study_files(study: StoredStudy) -> tuple[dict[str, str], str]:
    """The files by their paths in the study's folder, and why the analysis failed, if it did."""
    report = Report(study)
    try:
        if study.has_scores():
            with noting(report.notes):
                sides = sides_of_study(read_study(study), Request()).changed(report.shared_scores)
                results = overview(sides.ours.scores, sides.ours.request, report.study)
                report.reproduction = Section(assess(sides)) if sides.original else None
            report.fill(results)
        files = {f"figures/{picture.name}.svg": picture.svg for picture in report.all_pictures()}
        files |= {"comparisons.csv": comparisons_csv(report.blocks), "answer.txt": report.answer()}
        return files | {"report.html": sealed_page(render(report)).decode()}, ""
    except Exception as error:  # the page must still say what has become of the runs
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        report = Report(study)
        report.why_empty = "The scores could not be analysed. They are in scores.tsv."
        report.notes = [InputWarning(f"The analysis stopped: {cause}")]
        return {"report.html": sealed_page(render(report)).decode()}, cause


def folder_files(study: SharedStudy) -> dict[str, bytes]:
    """The tables and the report by name, as others may have them."""
    # A stored report was redacted when it was written, but not an edited one or that of release 0.1.
    report = intact_report(study.path("")) or report_bytes(study_files(study.stored)[0])
    return table_files(study) | report | {LISTING: listing_of(report)}
