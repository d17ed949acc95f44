"""The report that ends a study. It is written whatever the runs have left."""

from pathlib import Path

from ..errors import InputError
from ..tables.study import read_study
from .answer import answer
from .design import Request
from .document import Document
from .page import render
from .records import Records, read_records
from .results import comparisons_csv
from .terminal import read_rows


def study_document(folder: Path) -> Document:
    records: Records = read_records(folder)
    return Document(records.manifest.get("name") or folder.resolve().name, records)


def has_scores(folder: Path) -> bool:
    return any(row.get("score") for row in read_rows(folder / "scores.tsv"))


def study_files(folder: Path) -> tuple[dict[str, str], str]:
    """The files by their paths in the study's folder, and why the analysis failed, if it did."""
    document = study_document(folder)
    try:
        if has_scores(folder):
            document.fill(read_study(folder), Request(), folder)
        files = {f"figures/{picture.name}.svg": picture.svg for picture in document.all_pictures()}
        files |= {"comparisons.csv": comparisons_csv(document.blocks), "answer.txt": answer(document.blocks)}
        return files | {"report.html": render(document)}, ""
    except Exception as error:  # the page must still say what has become of the runs
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        document = study_document(folder)
        document.why_empty = "The scores could not be analysed. They are in scores.tsv."
        document.notes = [f"The analysis stopped: {cause}"]
        return {"report.html": render(document)}, cause
