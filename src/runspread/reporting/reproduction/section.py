"""A reproduction's section of the report, and its files for a paper."""

from dataclasses import dataclass, replace
from functools import cached_property

from ...analysis.reproduced import Assessment
from .. import latex, markup, methods
from ..figures import Picture
from ..markup import Grid
from ..names import block_name, slugs
from ..words import reproduction as words
from . import tables
from .chart import chart
from .paragraph import paragraph
from .screen import end_of_run


@dataclass(frozen=True)
class Shown:
    """What the page shows of one reproduction."""

    name: str
    """Empty if it is the only one."""
    findings: tuple[str, str]
    """The answer, and what it rests on."""
    numbers: tuple[str, str]
    lacks: list[str]
    finding_table: Grid
    number_table: Grid
    correlation_table: Grid
    pictures: list[Picture]


@dataclass(frozen=True)
class Section:
    assessment: Assessment

    @cached_property
    def original(self) -> str:
        return words.original_name(self.assessment)

    @cached_property
    def reproductions(self) -> list[Shown]:
        assessment, shown = self.assessment, []
        titles = [block_name(entry.block) for r in assessment.reproductions for entry in r.agreements]
        file_names = iter(slugs([f"reproduction {title}" for title in titles]))
        for reproduction in assessment.reproductions:
            shown.append(
                Shown(
                    words.study_name(reproduction) if len(assessment.reproductions) > 1 else "",
                    (words.findings_answer(reproduction), words.findings_basis(reproduction)),
                    (
                        words.numbers_answer(reproduction),
                        words.numbers_basis(reproduction, assessment.margin),
                    ),
                    words.lacks(reproduction),
                    tables.finding_table(reproduction),
                    tables.number_table(reproduction, assessment),
                    tables.correlation_table(reproduction),
                    [
                        Picture(next(file_names), chart(reproduction, e.block))
                        for e in reproduction.agreements
                    ],
                )
            )
        return shown

    @property
    def faults(self) -> str:
        return words.faults(self.assessment)

    @cached_property
    def under_which_levels(self) -> str:
        return words.under_which_levels(self.assessment)

    @cached_property
    def further_tables(self) -> list[Grid]:
        grids = [tables.overall_table(self.assessment), tables.levels_table(self.assessment)]
        return [grid for grid in grids if grid.rows]

    @cached_property
    def prose(self) -> methods.Prose:
        return paragraph(self.assessment)

    @property
    def paragraph(self) -> str:
        return methods.plain(self.prose)

    @property
    def pictures(self) -> list[Picture]:
        return [picture for shown in self.reproductions for picture in shown.pictures]

    def answer(self) -> str:
        """For the end of a run."""
        return f"\n{end_of_run(self.assessment)}"

    def paper(self) -> dict[str, str]:
        """The paragraph and then the tables, by file name."""
        if not self.reproductions:
            return {}
        grids = [
            replace(grid, caption=": ".join(filter(None, [shown.name, grid.caption])))
            for shown in self.reproductions
            for grid in (shown.number_table, shown.finding_table, shown.correlation_table)
            if grid.rows
        ]
        grids += self.further_tables
        floats = map(latex.table, grids, slugs([grid.label for grid in grids]))
        text = methods.plain(self.prose, markup.markdown)
        return {
            "reproduction.tex": "\n".join([methods.latex(self.prose) + "\n", *floats]),
            "reproduction.md": "\n".join([text + "\n", *(grid.markdown() for grid in grids)]),
        }
