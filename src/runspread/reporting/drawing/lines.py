"""A chart of lines over two scales, and its layout as shapes and text. y runs downwards on the sheet."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..markup import one_line
from .chart import COLOURS, Chart, Point
from .sheet import WIDTH, Shape, Text

_CHARACTER, _EDGE, _HEIGHT, _LONGEST_LABEL = 7.0, 12, 260, 80
_MARKERS_ON_A_LINE = 4


class _Style(NamedTuple):
    """A marker's shape repeats its colour, for readers who cannot tell colours apart."""

    colour: str
    corners: int
    turn: float
    filled: bool = True


_STYLES = [
    _Style(COLOURS["blue"], 16, 0),
    _Style(COLOURS["red"], 4, 0.5),
    _Style(COLOURS["green"], 3, 0.25),
    _Style(COLOURS["orange"], 4, 0),
    _Style(COLOURS["ink"], 3, 0.75),
    _Style("#cc79a7", 16, 0, filled=False),
    _Style("#56b4e9", 4, 0.5, filled=False),
    _Style(COLOURS["grey"], 3, 0.25, filled=False),
]
MOST_SERIES = len(_STYLES)


class Series(NamedTuple):
    label: str
    line: list[Point]
    band: list[tuple[float, float, float]]
    """An x, with the band's lower and upper end there."""
    faint_lines: list[list[Point]]


@dataclass(frozen=True, eq=False)
class LineChart:
    series: list[Series]
    x_axis: str
    y_axis: str
    caption: str
    y_limits: Point
    """What lies beyond them is cut off."""
    rules: Sequence[float] = ()
    """The places of dashed vertical lines."""


def _within(line: list[Point], low: float, high: float) -> Iterator[list[Point]]:
    """The pieces of a line whose y lies between two limits."""
    piece: list[Point] = []
    for (x0, y0), (x1, y1) in pairwise(line):
        if max(y0, y1) < low or min(y0, y1) > high:
            continue
        heights = [min(max(y, low), high) for y in (y0, y1)]
        shares = [(y - y0) / (y1 - y0) for y in heights] if y0 != y1 else [0.0, 1.0]
        start, end = ((x0 + share * (x1 - x0), y) for share, y in zip(shares, heights, strict=True))
        piece += [end] if piece else [start, end]
        if heights[1] != y1:
            yield piece
            piece = []
    if piece:
        yield piece


class LineSheet:
    def __init__(self, chart: LineChart) -> None:
        self.shapes: list[Shape] = []
        self.marks: list[tuple[str, float, float]] = []
        self.texts: list[Text] = []
        xs = [x for series in chart.series for line in (series.line, *series.faint_lines) for x, _ in line]
        self._across = Chart([], "", "", limits=(min(xs), max(xs)))
        self._up = Chart([], "", "", limits=chart.y_limits)
        self._left = 2 * _EDGE + _CHARACTER * max((len(label) for _, label in self._up.ticks), default=0)
        self._top = self._legend(chart) + 28
        self.height = self._top + _HEIGHT + 42
        self._frame(chart)
        styled = list(zip(chart.series, _STYLES, strict=False))
        for series, style in styled:
            self._background(series, style)
        for place, (series, style) in reversed(list(enumerate(styled))):
            self._mean(series, style, place)

    def _place(self, x: float, y: float) -> Point:
        across = self._left + (WIDTH - 2 * _EDGE - self._left) * self._across.at(x)
        return across, self._top + _HEIGHT * (1 - self._up.at(y))

    def _marker(self, style: _Style, x: float, y: float) -> None:
        radius = 3.2 if style.corners > 4 else 4.4
        angles = (2 * math.pi * (corner + style.turn) / style.corners for corner in range(style.corners))
        points = [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]
        self.shapes.append(Shape(points, style.colour, True, style.filled))

    def _legend(self, chart: LineChart) -> float:
        """Gives the height of its last line."""
        x, y = float(_EDGE), 12.0
        for series, style in zip(chart.series, _STYLES, strict=False):
            label = "".join(
                textwrap.wrap(one_line(series.label), _LONGEST_LABEL, max_lines=1, placeholder="…")
            )
            width = 44 + _CHARACTER * len(label)
            if x > _EDGE and x + width > WIDTH:
                x, y = _EDGE, y + 18
            self.shapes.append(Shape([(x, y), (x + 22, y)], style.colour, width=1.8))
            self._marker(style, x + 11, y)
            self.texts.append(Text(x + 28, y, label))
            x += width
        return y + 6

    def _frame(self, chart: LineChart) -> None:
        (left, right), (low, high) = self._across.ends, self._up.ends
        for value, label in self._up.ticks:
            ends = [self._place(left, value), self._place(right, value)]
            self.shapes.append(Shape(ends, COLOURS["faint"]))
            self.texts.append(Text(self._left - 6, ends[0][1], label, "end"))
        for value, label in self._across.ticks:
            x, y = self._place(value, low)
            self.shapes.append(Shape([(x, y), (x, y + 4)], COLOURS["grey"]))
            self.texts.append(Text(x, y + 13, label, "middle"))
        for value in chart.rules:
            ends = [self._place(value, low), self._place(value, high)]
            self.shapes.append(Shape(ends, COLOURS["ink"], dashed=True))
        self.shapes.append(Shape([self._place(left, low), self._place(right, low)], COLOURS["grey"]))
        self.texts.append(Text(_EDGE, self._top - 12, one_line(chart.y_axis)[:_LONGEST_LABEL]))
        middle = (self._left + WIDTH - 2 * _EDGE) / 2
        self.texts.append(Text(middle, self.height - 12, one_line(chart.x_axis)[:_LONGEST_LABEL], "middle"))

    def _line(self, line: list[Point], colour: str, width: float, opacity: float = 1.0) -> None:
        for piece in _within(line, *self._up.ends):
            self.shapes.append(Shape([self._place(*p) for p in piece], colour, width=width, opacity=opacity))

    def _background(self, series: Series, style: _Style) -> None:
        low, high = self._up.ends
        band = [(x, lower, upper) for x, lower, upper in series.band if lower <= high and upper >= low]
        outline = [self._place(x, y) for x, y, _ in band] + [self._place(x, y) for x, _, y in band[::-1]]
        if len(band) > 1:
            self.shapes.append(Shape(outline, style.colour, True, True, 0, 0.14))
        for line in series.faint_lines:
            self._line(line, style.colour, 0.6, 0.4 if len(series.faint_lines) < 10 else 0.2)

    def _mean(self, series: Series, style: _Style, place: int) -> None:
        """Each line has its markers at other points, so that one which lies under another still shows."""
        self._line(series.line, style.colour, 1.8)
        low, high = self._up.ends
        stride = max(1, len(series.line) // _MARKERS_ON_A_LINE)
        for x, y in series.line[place % stride :: stride]:
            if low <= y <= high:
                self._marker(style, *self._place(x, y))
