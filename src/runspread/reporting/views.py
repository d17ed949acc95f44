"""What a result shows, as paragraphs and tables, and how those are set as text, HTML, Markdown and LaTeX."""

import html
import math
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from ..system.display import aligned, format_cell, width_of
from .drawing.chart import Chart
from .markup import Grid, markdown, one_line

Part = str | Grid
"""A paragraph, or a table. Only LaTeX shows a table's caption, since it has no paragraphs around it."""

# A screen of a fixed size, so that a command prints the same results wherever it runs.
_SCREEN_LINES, _SCREEN_COLUMNS = 36, 110
_SHORTEST_NAME = 12
_NEVER_CUT = ("verdict", "decision", "outcome")
_LONGEST_COMMENT = 60_000  # characters; GitHub takes 65,536
_NUMERIC = re.compile(r"([-+<]?[\d.][-\d.e%]*( to -?[\d.]+)?|-)?")


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 2, caption: str = ""
) -> Grid:
    """Columns of numbers and of intervals are aligned right. A missing value is a dash."""
    cells = [[format_cell(value, digits) for value in row] for row in rows]
    numeric = (all(_NUMERIC.fullmatch(row[column]) for row in cells) for column in range(len(header)))
    return Grid(caption, list(header), cells, "".join("r" if is_numeric else "l" for is_numeric in numeric))


@dataclass(frozen=True)
class View:
    """All that is shown of a result. Empty paragraphs are skipped."""

    parts: list[Part]
    brief: list[Part] = field(default_factory=list)
    """The answer and one table. They stand in for `parts` where those fill more than a screen."""
    comment: list[Part] = field(default_factory=list)
    """What a pull request shows, with `parts` folded away beneath it. By default, what the terminal does."""
    chart: Chart | None = None

    @property
    def is_shortened(self) -> bool:
        if not self.brief:
            return False
        lines = as_text(self.parts).split("\n")
        return sum(math.ceil(len(line) / _SCREEN_COLUMNS) or 1 for line in lines) > _SCREEN_LINES

    def reworded(self, reword: Callable[[str], str]) -> "View":
        def paragraphs(parts: list[Part]) -> list[Part]:
            return [reword(part) if isinstance(part, str) else part for part in parts]

        return View(paragraphs(self.parts), paragraphs(self.brief), paragraphs(self.comment), self.chart)


def as_text(parts: Iterable[Part]) -> str:
    return "\n\n".join(
        part if isinstance(part, str) else aligned([part.header, *part.rows], part.align)
        for part in parts
        if part
    )


def _elided(name: str, width: int) -> str:
    """Names of models tend to differ at their end, so that keeps the larger part."""
    kept, short = len(name), name
    while width_of(short) > width:
        kept -= 1
        short = f"{name[: kept // 3]}...{name[len(name) - (kept - kept // 3) :]}"
    return short


def _fitted(grid: Grid, room: int) -> Grid:
    """With its longest names cut, as far as they stay apart, until it fits."""
    columns = [list(map(one_line, column)) for column in zip(*grid.rows, strict=True)]
    widths = [max(map(width_of, [name, *cells])) for name, cells in zip(grid.header, columns, strict=False)]
    shown = list(columns)
    can_shrink = {n for n, kind in enumerate(grid.align) if kind == "l" and grid.header[n] not in _NEVER_CUT}
    while can_shrink and sum(widths) + 2 * (len(widths) - 1) > room:
        n = max(can_shrink, key=widths.__getitem__)
        width = min(widths[n] - 1, room)
        shorter = [_elided(cell, max(width, _SHORTEST_NAME)) for cell in columns[n]]
        if width < _SHORTEST_NAME or len(set(shorter)) < len(set(columns[n])):
            can_shrink.remove(n)
        else:
            shown[n], widths[n] = shorter, width
    return replace(grid, rows=[list(row) for row in zip(*shown, strict=True)])


def as_brief_text(view: View) -> str:
    room = shutil.get_terminal_size((_SCREEN_COLUMNS, _SCREEN_LINES)).columns
    return as_text(_fitted(part, room) if isinstance(part, Grid) else part for part in view.brief)


def _html_table(grid: Grid) -> str:
    def row(cells: list[str], tag: str) -> str:
        sides = ("right" if kind == "r" else "left" for kind in grid.align)
        tagged = (
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(tagged)}</tr>"

    body = "".join(row(cells, "td") for cells in grid.rows)
    return f"<table><thead>{row(grid.header, 'th')}</thead><tbody>{body}</tbody></table>"


def _html_parts(parts: Iterable[Part]) -> str:
    return "\n".join(
        f'<p style="white-space:pre-wrap">{html.escape(part)}</p>'
        if isinstance(part, str)
        else _html_table(part)
        for part in parts
        if part
    )


def as_html(view: View) -> str:
    shown = _html_parts(view.parts)
    if view.is_shortened:
        shown = f"{_html_parts(view.brief)}\n<details><summary>All results</summary>\n{shown}\n</details>"
    # The classes keep Jupyter from setting the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{shown}\n</div>'


def _markdown_parts(parts: Iterable[Part]) -> list[str]:
    paragraphs = []
    for part in filter(None, parts):
        if isinstance(part, str):
            paragraphs += [markdown(line.strip()) for line in part.split("\n")]
        else:
            paragraphs.append(replace(part, caption="").markdown().strip())
    # A system called @name must notify nobody, and one called "- a" or "1. a" start no list.
    paragraphs = [re.sub(r"(?<!\w)@", "@<!-- -->", text) for text in paragraphs]
    return [re.sub(r"^(\d+(?=[.)] )|(?=[-+] ))", r"\1\\", text) for text in paragraphs]


def _cut_to(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return text[:room].rpartition("\n")[0] + "\n\nThe rest is too long for a comment."


def as_markdown(view: View) -> str:
    """Short enough to be posted on GitHub, whatever the size of the result."""
    lead = view.comment or (view.brief if view.is_shortened else [])
    details = "\n\n".join(_markdown_parts(part for part in view.parts if part not in lead))
    if not lead:
        return _cut_to(details, _LONGEST_COMMENT) + "\n"
    shown = _cut_to("\n\n".join(_markdown_parts(lead)), _LONGEST_COMMENT // 2)
    folded = _cut_to(details, _LONGEST_COMMENT - len(shown))
    return f"{shown}\n\n<details>\n<summary>All results</summary>\n\n{folded}\n\n</details>\n"


def as_latex(view: View) -> str:
    from . import latex
    from .names import slugs

    grids = [part for part in view.parts if isinstance(part, Grid) and part.rows]
    labels = slugs([grid.label or grid.caption for grid in grids])
    return "\n".join(map(latex.table, grids, labels))
