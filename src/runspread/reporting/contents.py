"""A whole report: gathered once, then written as a page or as a paper's files."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..analysis.notes import Note, Noted
from ..analysis.overview import Overview
from ..analysis.results import Block
from ..analysis.tuning import Search
from ..design.design import Design
from ..design.request import Request
from ..errors import InputWarning, WarningKind, noting, quietly
from ..store.study import StoredStudy
from ..tables.scores import Scores
from . import ablation, appendix, grids, headline, latex, markup, methods, task_tables, translation, tuning
from .answer import answer
from .appendix import ChecklistItem
from .curves import CurvesPicture, draw_curves
from .emissions import Overrides, emissions
from .figures import Picture, draw
from .listing import Listing, list_scores
from .markup import Grid
from .names import short_names, slugs
from .outputs import outputs_section
from .reproduction.section import Section
from .shared import SharedStudy, shared_scores
from .words.lacks import as_error
from .words.notes import worded
from .words.reading import reading

_ON_THE_FIRST_SCREEN = (
    Noted.FAR_BELOW,
    Noted.FAR_BELOW_OFTEN,
    Noted.SAME_SCORES,
    Noted.NO_ITEM_SCORES,
    Noted.ITEM_ONLY,
    Noted.NOT_COMPARED,
    Noted.MISSING_SCORES,
)


def _as_warning(note: Note) -> InputWarning:
    kind = WarningKind.DOUBT if note.kind in _ON_THE_FIRST_SCREEN else WarningKind.REMARK
    return InputWarning(worded(note), kind)


@dataclass(eq=False)
class Report:
    study: StoredStudy
    folders: list[Path] = field(default_factory=list)
    """Where the input lies. The page may be sent to others, so its paths count from these."""
    overrides: Overrides = field(default_factory=Overrides)
    notes: list[InputWarning] = field(default_factory=list)
    """What reading and analysing the scores warned of."""
    title: str = "Scores"
    why_empty: str = "There are no scores yet."
    design: Design | None = None
    results: Overview | None = None
    blocks: list[Block] = field(default_factory=list)
    """Those that were asked for. The page also has the `overall` ones."""
    overall: list[Block] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    """Each system's short one."""
    reading: str = ""
    doubts: list[str] = field(default_factory=list)
    """Why something that was asked for is missing."""
    pictures: dict[Block, dict[str, Picture]] = field(default_factory=dict)
    curves: dict[Block, CurvesPicture] = field(default_factory=dict)
    listing: Listing = field(default_factory=Listing)
    outputs: tuple[str, str] = ("", "")
    """A test set, and the section on its outputs' text as HTML."""
    search: Search | None = None
    translations: list[translation.Section] = field(default_factory=list)
    reproduction: Section | None = None
    """Where there are published scores to reproduce."""

    def __post_init__(self) -> None:
        if self.study.folder:
            self.title = self.study.manifest.get("name") or self.study.folder.resolve().name
        self.shared = SharedStudy(self.study, self.folders)
        self.study = self.shared

    def for_others(self, text: str) -> str:
        return self.shared.for_others(text)

    def shared_scores(self, scores: Scores, request: Request) -> tuple[Scores, Request]:
        """What to analyse, so that the results hold no secret."""
        return shared_scores(scores, request, self.shared.redactor)

    def fill(self, results: Overview) -> None:
        analysis, texts = results.analysis, results.texts
        design, blocks = analysis.design, analysis.blocks
        self.design, self.blocks, self.names = design, blocks, short_names(design)
        self.results, self.overall = results, results.overall.blocks
        self.reading, self.search = reading(analysis), results.search
        self.doubts = list(dict.fromkeys(str(as_error(fault)) for fault in analysis.faults))
        files = {row: path for own in texts.values() for row, path in own.outputs.items()}
        listing = list_scores(design, self.study, files)
        rows = [(levels, score, own, self.for_others(origin)) for levels, score, own, origin in listing.rows]
        self.listing = replace(listing, rows=rows)
        self.notes += [_as_warning(note) for note in analysis.notes if note.kind is not Noted.TAKEN_AS_FIXED]
        with noting(self.notes):
            self.pictures = draw(results.blocks, self.names)
        self.curves = draw_curves(results.blocks, self.names)
        of_labels = all(block.known and block.known.of_labels for block in blocks)
        with quietly():  # scoring has warned of these texts already
            self.outputs = outputs_section(design, {} if of_labels else texts, self.names)
        self.translations = list(map(translation.part, results.translations))
        about = f"{design.everything.table.name}: "  # the page is about nothing else
        self.notes = [InputWarning(str(note).removeprefix(about), note.kind) for note in self.notes]
        if not self.study.folder:
            self.title = headline.title(results.blocks, design.request.test_set)

    def answer(self) -> str:
        """For the terminal."""
        ours = answer(self.results, self.names) if self.results else ""
        return ours + self.reproduction.answer() if self.reproduction else ours

    def all_pictures(self) -> list[Picture | CurvesPicture]:
        pictures = [picture for own in self.pictures.values() for picture in own.values()]
        return [*(self.reproduction.pictures if self.reproduction else ()), *self.curves.values(), *pictures]

    @cached_property
    def tables(self) -> dict[str, list[Grid]]:
        """Those for a paper, by the stem of their file."""
        return {
            "results": task_tables.result_tables(self.blocks, self.names, self.overall),
            "ablation": ablation.ablation_tables(self.blocks, self.names, self.overall),
            "comparisons": grids.comparison_tables(self.blocks, self.names),
            "appendix": self._appendix(),
        }

    def _appendix(self) -> list[Grid]:
        footprint = emissions(self.study.runs.values(), self.overrides)
        searched = tuning.tables(self.search) if self.search else []
        tables = [*searched, *appendix.tables(self.design, self.blocks, self.study, footprint)]
        return [replace(grid, rows=[list(map(self.for_others, row)) for row in grid.rows]) for grid in tables]

    def checklist(self) -> list[ChecklistItem]:
        footprint = emissions(self.study.runs.values(), self.overrides)
        return appendix.checklist(self.design, self.blocks, self.study, footprint) if self.design else []

    def paragraph(self) -> methods.Prose:
        return methods.paragraph(self.design, self.blocks, self.study) if self.design and self.blocks else []

    def paper(self) -> dict[str, str]:
        """The texts for a paper, by file name. What would be empty is left out."""
        files = self.reproduction.paper() if self.reproduction else {}
        csv = {"results": grids.results_csv(self.blocks), "comparisons": grids.comparisons_csv(self.blocks)}
        for name, tables in self.tables.items():
            labels = slugs(
                [grid.label or re.split("[,.:]", grid.caption)[0].removeprefix("The ") for grid in tables]
            )
            files[f"{name}.tex"] = "\n".join(map(latex.table, tables, labels))
            files[f"{name}.md"] = "\n".join(grid.markdown() for grid in tables)
            files[f"{name}.csv"] = csv.get(name, "") if tables else ""
        if prose := self.paragraph():
            answers = [f"**{a.question}.** {markup.markdown(a.text)}\n" for a in self.checklist()]
            files["methods.tex"] = methods.latex(prose) + "\n"
            files["methods.md"] = methods.plain(prose, markup.markdown) + "\n"
            files["references.bib"] = methods.bibtex(
                [*prose, *self.reproduction.prose] if self.reproduction else prose
            )
            files["checklist.md"] = "\n".join(answers)
        return {name: text for name, text in files.items() if text}
