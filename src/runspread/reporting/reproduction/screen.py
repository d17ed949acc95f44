"""A reproduction on the terminal and in a notebook. The findings come first."""

from dataclasses import replace

from ...analysis.reproduced import Assessment, Likeness, Outcome, Reproduction
from ..markup import Grid
from ..views import Part, View, as_text
from ..words import reproduction as words
from ..words.reading import reading
from . import tables
from .chart import chart

_MOST_BRIEF_ROWS = 12


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _filled(grid: Grid) -> list[Part]:
    return [grid] if grid.rows else []


def _heading(reproduction: Reproduction, assessment: Assessment) -> list[Part]:
    several = len(assessment.reproductions) > 1
    return (
        [f"== {words.study_name(reproduction)} against {words.original_name(assessment)}"] if several else []
    )


def _whole(reproduction: Reproduction, assessment: Assessment) -> list[Part]:
    return [
        *_heading(reproduction, assessment),
        _joined(words.findings_answer(reproduction), words.findings_basis(reproduction)),
        *_filled(tables.finding_table(reproduction)),
        _joined(words.numbers_answer(reproduction), words.numbers_basis(reproduction, assessment.margin)),
        tables.number_table(reproduction, assessment),
        tables.numbers_explained(reproduction, assessment),
        *_filled(tables.correlation_table(reproduction)),
        _joined(*words.lacks(reproduction)),
        f"Read as {reading(reproduction.analysis)}.",
    ]


def _answer(reproduction: Reproduction, assessment: Assessment) -> str:
    return "\n".join(
        filter(
            None,
            [
                _joined(words.findings_answer(reproduction), words.findings_basis(reproduction)),
                _joined(
                    words.numbers_answer(reproduction), words.numbers_basis(reproduction, assessment.margin)
                ),
                _joined(*words.lacks(reproduction)),
            ],
        )
    )


def _first_rows(grid: Grid) -> list[Part]:
    more = len(grid.rows[_MOST_BRIEF_ROWS:])
    return [*_filled(replace(grid, rows=grid.rows[:_MOST_BRIEF_ROWS])), f"And {more} more." if more else ""]


def _levels(assessment: Assessment) -> list[Part]:
    return [words.under_which_levels(assessment), *_first_rows(tables.levels_table(assessment))]


def _brief(assessment: Assessment) -> list[Part]:
    """Each reproduction's answer. A single one also shows what it does not bear out."""
    parts: list[Part] = []
    for reproduction in assessment.reproductions:
        parts += [*_heading(reproduction, assessment), _answer(reproduction, assessment)]
    if len(assessment.reproductions) > 1:
        return [*parts, *_first_rows(tables.overall_table(assessment))]
    [only] = assessment.reproductions
    open_findings = [finding for finding in only.findings if finding.outcome is not Outcome.HOLDS]
    differing_first = sorted(only.numbers, key=lambda number: number.likeness is not Likeness.DIFFERENT)
    return [
        *parts,
        *_first_rows(tables.finding_table(replace(only, findings=open_findings))),
        *_first_rows(tables.number_table(replace(only, numbers=differing_first), assessment)),
        *_levels(assessment),
    ]


def view(assessment: Assessment) -> View:
    parts = [part for reproduction in assessment.reproductions for part in _whole(reproduction, assessment)]
    for grid in (tables.overall_table(assessment), tables.levels_table(assessment)):
        parts += [grid.caption, grid] if grid.rows else []
    first = assessment.reproductions[0]
    return View(
        [*parts, words.under_which_levels(assessment)],
        _brief(assessment),
        chart=chart(first, first.agreements[0].block),
    )


def end_of_run(assessment: Assessment) -> str:
    """For a study with published numbers."""
    answer = _brief(assessment) if assessment.reproductions else []
    return as_text([f"Against {words.original_name(assessment)}:", *answer, words.faults(assessment)]) + "\n"
