"""A table as LaTeX that needs no further work, in the layout of the ACL's papers."""

import re
from collections.abc import Sequence

from .markup import Grid, latex, minus

_ROWS_PER_FLOAT, _WRAPPED_ROWS_PER_FLOAT = 44, 32
# In em at the size \small: one column and both, and the space between two cells.
_COLUMN, _PAGE, _GAP = 23.6, 48.0, 0.9
_NUMBER = re.compile(r"([^ *†]+)(?:( ± | to )([^ *†]+))?([*†]?)")
_TIMES = {
    " .,": 0.25,
    "ijlt:;/": 0.28,
    "fr()-I": 0.34,
    "sJ": 0.39,
    "acez": 0.45,
    "mw±−+<=×": 0.78,
    "MW%": 0.95,
}
_WIDTHS = {character: width for characters, width in _TIMES.items() for character in characters}
_STYLES = {"best": r"\textbf{{{}}}", "tied": r"\underline{{{}}}", "": "{}"}


def _width(text: str) -> float:
    """A character that pdfLaTeX lacks is written as its code."""
    return sum(
        _WIDTHS.get(c, 0.72 if c.isupper() else 0.5 if ord(c) < 0x17F or c in "↓†’" else 4.4) for c in text
    )


def _padded(part: str, widest: str) -> str:
    lacking = widest[: len(widest) - len(part)]
    return rf"\phantom{{{latex(lacking)}}}{latex(part)}" if lacking else latex(part)


def _numbers(cells: Sequence[str], styles: Sequence[str]) -> list[str]:
    """What follows a number is as wide in every row, so that digits set flush right line up."""
    found = [_NUMBER.fullmatch(minus(cell)) for cell in cells]
    between, widest = max(
        ((m[2], m[3]) for m in found if m and m[2]), key=lambda e: len(e[1]), default=("", "")
    )
    no_mark = r"\phantom{$^*$}" if any(m and m[4] for m in found) else ""
    marks = {"*": "$^*$", "†": r"\rlap{$^\dagger$}\phantom{$^*$}", "": no_mark}
    shown = []
    for cell, match, style in zip(cells, found, styles, strict=True):
        if match is None:
            shown.append(latex(minus(cell)))
            continue
        text = _STYLES[style].format(latex(match[1]))
        if match[2]:
            text += latex(match[2]) + _padded(match[3], widest)
        elif between:
            text += rf"\phantom{{{latex(between + widest)}}}"
        shown.append(text + marks[match[4]])
    return shown


def _halves(header: str) -> list[str]:
    """Broken after the space or the mark that is nearest to its middle."""
    places = [match.end() for match in re.finditer(r"[\s_/+-](?=.)", header)]
    if not places:
        return [header]
    place = min(places, key=lambda place: abs(2 * place - len(header)))
    return [header[:place].rstrip(), header[place:]]


def _header_lines(grid: Grid) -> list[list[str]]:
    """Where the page is too narrow, a header that is wider than its numbers takes two lines."""
    cells = [max((_width(row[n]) for row in grid.rows), default=0) for n in range(len(grid.header))]
    headers = list(zip(grid.header, cells, grid.align, strict=True))
    is_narrow = sum(max(_width(header), width) + _GAP for header, width, _ in headers) <= _PAGE
    return [
        [header] if is_narrow or kind != "r" or _width(header) <= width else _halves(header)
        for header, width, kind in headers
    ]


def _header_cell(lines: list[str]) -> str:
    stacked = r"\\".join(map(latex, lines))
    return rf"\shortstack[r]{{{stacked}}}" if len(lines) > 1 else stacked


def _column_widths(grid: Grid) -> list[float]:
    return [
        max(map(_width, [*lines, *(row[n] for row in grid.rows)])) + _GAP
        for n, lines in enumerate(_header_lines(grid))
    ]


def fits_the_page(grid: Grid) -> bool:
    """Whether it is narrow enough once its text has wrapped."""
    widths = zip(_column_widths(grid), grid.align, strict=True)
    return sum(min(width, 0.3 * _PAGE) if kind == "p" else width for width, kind in widths) <= _PAGE


def _layout(grid: Grid) -> tuple[str, str]:
    """The float, and the columns. Text wraps only where the page is too narrow."""
    widths = _column_widths(grid)
    if sum(widths) <= _PAGE or "p" not in grid.align:
        return "table" if sum(widths) - _GAP <= _COLUMN else "table*", grid.align.replace("p", "l")
    room = max(
        _PAGE - sum(width for width, kind in zip(widths, grid.align, strict=True) if kind != "p"), 0.3 * _PAGE
    )
    shares, wrapping = (
        {},
        sorted((n for n, kind in enumerate(grid.align) if kind == "p"), key=widths.__getitem__),
    )
    for done, n in enumerate(wrapping):  # a narrow one gets what it needs, and the others share the rest
        shares[n] = min(widths[n], room / (len(wrapping) - done))
        room -= shares[n]
    ragged = r">{{\raggedright\arraybackslash}}p{{{:.2f}\linewidth}}"
    columns = (
        ragged.format((shares[n] - _GAP) / _PAGE) if n in shares else kind
        for n, kind in enumerate(grid.align)
    )
    return "table*", "".join(columns)


def table(grid: Grid, label: str) -> str:
    columns = [
        _numbers(cells, [grid.styles.get((row, n), "") for row in range(len(cells))])
        if kind == "r"
        else list(map(latex, cells))
        for n, (cells, kind) in enumerate(zip(zip(*grid.rows, strict=True), grid.align, strict=False))
    ]
    lines = [" & ".join(row) + r" \\" for row in zip(*columns, strict=True)]
    (kind, layout), floats = _layout(grid), []
    packages = "booktabs,array" if "p{" in layout else "booktabs"
    most_rows = _WRAPPED_ROWS_PER_FLOAT if "p{" in layout else _ROWS_PER_FLOAT
    for start in range(0, len(lines), most_rows):
        part = f"-{start // most_rows + 1}" if start else ""
        caption = f"Continued. {latex(grid.caption)}" if start else latex(grid.caption)
        floats += [
            rf"% Needs \usepackage{{{packages}}}",
            rf"\begin{{{kind}}}[tp]",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
            r"\toprule",
            " & ".join(map(_header_cell, _header_lines(grid))) + r" \\",
            r"\midrule",
            *lines[start : start + most_rows],
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}{part}}}",
            rf"\end{{{kind}}}",
            "",
        ]
    return "\n".join(floats)
