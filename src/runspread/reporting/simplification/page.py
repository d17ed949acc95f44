"""The section itself: what is measured, in which tables and charts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined, Template

from ...analysis.simplification import published
from ...analysis.simplification.gaps import gaps
from ...analysis.simplification.measures import FEATURES, SCORES, TRANSFORMATIONS, Measure, Measured, Measurer
from ...analysis.simplification.samples import disagreements, samples
from ...analysis.simplification.systems import MeasuredOutput, Output, System, measure
from ...errors import InputError
from ...text.lines import count
from . import charts

_MOST_SENTENCES = 3_000
_MOST_REFERENCES = 10  # that are scored as outputs
_DISTRIBUTIONS = (
    charts.Bins("compression-ratio", "Compression ratio", 2),
    charts.Bins("levenshtein-similarity", "Levenshtein similarity", 1),
)


class ScoreCell(NamedTuple):
    mean: str
    sd: str = ""
    extremes: str = ""


class ScoreRow(NamedTuple):
    name: str
    size: str
    cells: list[ScoreCell]


class ScoreTable(NamedTuple):
    headings: Sequence[str]
    blocks: dict[str, list[ScoreRow]]


def _cell(system: System, column: Measure, group: int) -> ScoreCell:
    scores = system.scores(column.spec)
    values = scores[~np.isnan(scores[:, group]), group] if len(scores) else scores
    if not len(values):
        return ScoreCell("–")
    show = f"{{:.{column.digits}f}}".format
    if len(values) == 1:
        return ScoreCell(show(values[0]))
    extremes = f"{show(values.min())} to {show(values.max())}, n = {len(values)}"
    return ScoreCell(show(values.mean()), show(values.std(ddof=1)), extremes)


def _size(system: System, columns: list[Measure]) -> str:
    """The runs behind a row's cells, which are fewer for some columns where runs were sampled."""
    sizes = {len(system.scores(column.spec)) for column in columns} - {0}
    return "–".join(map(str, sorted(sizes)))


def _table(
    blocks: dict[str, list[System]], headings: Sequence[str], cells: list[tuple[Measure, int]]
) -> ScoreTable:
    rows = {
        name: [
            ScoreRow(system.name, _size(system, [column for column, _ in cells]), row)
            for system in systems
            for row in [[_cell(system, *cell) for cell in cells]]
            if any(cell.mean != "–" for cell in row)
        ]
        for name, systems in blocks.items()
    }
    return ScoreTable(headings, {name: block for name, block in rows.items() if block})


def _unnamed(name: str, measured: list[Measured]) -> System:
    return System(name, [MeasuredOutput("", {}, [], one) for one in measured])


def _factors(outputs: list[Output]) -> list[str]:
    """Those that are more than the name of the run."""
    keys = dict.fromkeys(key for output in outputs for key in output.levels if key not in ("seed", "run"))
    return [
        key for key in keys if any(output.levels.get(key, output.run) != output.run for output in outputs)
    ]


def _contents(
    outputs: list[Output],
    sources: list[str],
    references: list[list[str]],
    test_set: str | None,
    notes: list[str],
) -> dict[str, Any]:
    released = published.find(sources, test_set)
    measurer = Measurer(sources, references, max(max(map(len, output.lines)) for output in outputs))
    sources = measurer.corpus.sources
    systems, left_out = measure(outputs, measurer)
    people = _unnamed(
        "references", list(map(measurer.reference, range(min(len(references), _MOST_REFERENCES))))
    )
    if len(references) > _MOST_REFERENCES:
        left_out.append(f"The row of the references stands for the first {_MOST_REFERENCES} of them.")
    others = [
        _unnamed(name, [measurer.output(lines, aligned=False)]) for name, lines in released.outputs.items()
    ]
    others.sort(key=lambda system: -system.sari)
    blocks = {
        "Systems": systems,
        "For comparison": [people, _unnamed("source, unchanged", [measurer.output(sources, aligned=False)])],
        "Published systems": others,
    }

    def shown(columns: Sequence[Measure]) -> list[Measure]:
        return [column for column in columns if len(systems[0].scores(column.spec))]

    def overall(columns: Sequence[Measure]) -> ScoreTable:
        return _table(blocks, [column.heading for column in columns], [(column, 0) for column in columns])

    groups, columns = measurer.group_names, shown((*SCORES, *FEATURES))
    best = {system.name for system in sorted(systems, key=lambda system: -system.sari)[: charts.MOST_SERIES]}
    drawn = [system for system in systems if system.name in best]
    notes += [*left_out, *measurer.notes]
    return {
        "systems": systems,
        "references": len(references),
        "published_note": released.note,
        "scores": overall(shown(SCORES)),
        "features": overall(shown(FEATURES)),
        "transformations": overall(shown(TRANSFORMATIONS)),
        "groups": len(groups),
        "drawn": len(drawn),
        "legend": charts.legend(drawn, bool(references), bool(others)),
        "length_charts": [
            charts.by_length(c.heading, c.spec, groups, drawn, people, others) for c in columns
        ],
        "length_tables": {
            column.heading: _table(blocks, groups, [(column, k + 1) for k in range(len(groups))])
            for column in columns
        },
        "histograms": list(
            zip(*(charts.histograms(bins, systems, people) for bins in _DISTRIBUTIONS), strict=True)
        ),
        "samples": [samples(system, sources) for system in systems],
        "disagreements": [disagreements(system, sources) for system in systems],
        "gaps": gaps(systems, _factors(outputs), sources) if references else [],
    }


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["count"] = count
    return environment.from_string(Path(__file__).with_name("section.html").read_text(encoding="utf-8"))


def section(
    runs: list[Output], sources: list[str], references: list[list[str]], test_set: str | None = None
) -> str:
    """A self-contained HTML fragment. What cannot be shown is explained in it; nothing is raised for that.

    ``references`` holds one list of lines for each reference.
    """
    size, notes = len(sources or ()), []
    outputs = [run for run in runs if len(run.lines) == size]
    usable = [list(text) for text in references or () if len(text) == size and any(map(str.strip, text))]
    contents: dict[str, Any] = {"systems": []}
    if not size:
        notes.append("What a system does to the text cannot be shown without the source sentences.")
    elif not outputs:
        notes.append("There is no output with one line for each source sentence.")
    else:
        for noun, lost in (
            ("output", len(runs) - len(outputs)),
            ("reference", len(references or ()) - len(usable)),
        ):
            if lost:
                notes.append(f"Left out for not having a line for each source: {count(lost, noun)}.")
        if size > _MOST_SENTENCES:
            notes.append(f"To save time, this part uses the first {_MOST_SENTENCES:,} of {size:,} sentences.")
        outputs = [
            replace(run, lines=[line.strip() for line in run.lines[:_MOST_SENTENCES]]) for run in outputs
        ]
        usable = [text[:_MOST_SENTENCES] for text in usable]
        try:
            contents = _contents(outputs, list(sources[:_MOST_SENTENCES]), usable, test_set, notes)
        except InputError as error:
            notes.append(str(error))
    return _template().render(notes=notes, **contents)
