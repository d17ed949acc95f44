"""A chart laid out at a fixed width, as shapes and text, for a file of its own. y runs downwards."""

import textwrap
from typing import NamedTuple

from ..markup import one_line
from .chart import COLOURS, LOOKS, Chart, Point, Row

WIDTH, FONT = 640, 12
_CHARACTER, _LINE, _ROW, _EDGE = 7.0, 14, 24, 8  # DejaVu Sans is the widest of the fonts that may be used
_WRAP = 32


class Shape(NamedTuple):
    points: list[Point]
    colour: str
    closed: bool = False
    filled: bool = False
    width: float = 1.0
    opacity: float = 1.0
    dashed: bool = False


class Text(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "start"
    bold: bool = False


def marked(name: str, x: float = 0, y: float = 0) -> Shape:
    look = LOOKS[name]
    points = [(x + across, y + down) for across, down in look.outline]
    return Shape(points, COLOURS[look.colour], True, look.filled, 0 if look.filled else 1.5, look.opacity)


def _wrap(text: str, width: int) -> list[str]:
    """At spaces, and between the levels of a system's name, where a tab marks the place."""
    wrapper = textwrap.TextWrapper(
        width,
        expand_tabs=False,
        replace_whitespace=False,
        break_on_hyphens=False,
        max_lines=4,
        placeholder=" …",
    )
    return [line.replace("\t", "") for line in wrapper.wrap(one_line(text).replace("+", "\t+"))] or [""]


class Sheet:
    def __init__(self, chart: Chart) -> None:
        self.shapes: list[Shape] = []
        self.marks: list[tuple[str, float, float]] = []
        self.texts: list[Text] = []
        self._chart = chart
        labels = [_wrap(row.label, 80 if row.kind == "heading" else _WRAP) for row in chart.rows]
        plain = (lines for row, lines in zip(chart.rows, labels, strict=True) if row.kind != "heading")
        self._left = 3 * _EDGE + _CHARACTER * max((len(line) for lines in plain for line in lines), default=0)
        self._right = WIDTH - 3 * _EDGE - _CHARACTER * max(len(row.note) for row in chart.rows)
        top = self._legend()
        for row, lines in zip(chart.rows, labels, strict=True):
            height = max(_ROW, _LINE * len(lines) + 6)
            self._row(row, lines, top, top + height)
            top += height
        self.shapes.append(Shape([(self._left, top), (self._right, top)], COLOURS["grey"]))
        self.texts += [Text(self._x(value), top + 11, label, "middle") for value, label in chart.ticks]
        self.texts.append(Text((self._left + self._right) / 2, top + 28, _wrap(chart.axis, 50)[0], "middle"))
        self.height = top + 40

    def _x(self, value: float) -> float:
        return self._left + (self._right - self._left) * self._chart.at(value)

    def _box(self, ends: Point, top: float, bottom: float, colour: str, opacity: float = 1.0) -> None:
        left, right = map(self._x, ends)
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        self.shapes.append(Shape(corners, COLOURS[colour], True, True, 0, opacity))

    def _legend(self) -> float:
        x, y = 2.0 * _EDGE, 12.0
        for look, meaning in self._chart.keys.items():
            if x + _CHARACTER * len(meaning) > WIDTH - 2 * _EDGE:
                x, y = 2.0 * _EDGE, y + 18
            self.marks.append((look, x, y))
            self.texts.append(Text(x + 11, y, meaning))
            x += 30 + _CHARACTER * len(meaning)
        return y + 14 if self._chart.keys else _EDGE

    def _row(self, row: Row, lines: list[str], top: float, bottom: float) -> None:
        chart, middle, is_heading = self._chart, (top + bottom) / 2, row.kind == "heading"
        x, anchor = (_EDGE, "start") if is_heading else (self._left - _EDGE, "end")
        for n, line in enumerate(lines):
            y = middle + _LINE * (n - (len(lines) - 1) / 2)
            self.texts.append(Text(x, y, line, anchor, is_heading or row.kind == "strong"))
        if is_heading:
            return
        if chart.band:
            self._box(chart.band, top, bottom, "blue", 0.12)
        uprights = [(x, "faint", False) for x, _ in chart.ticks] + [(x, "ink", own) for x, own in chart.rules]
        if row.bar:
            self._box((0, row.bar[0]), middle - 7, middle + 7, row.bar[1])
        for value, colour, dashed in uprights:
            line_ends = [(self._x(value), top), (self._x(value), bottom)]
            self.shapes.append(Shape(line_ends, COLOURS[colour], dashed=dashed))
        if None not in row.span:
            span = [(self._x(end), middle) for end in row.span if end is not None]
            self.shapes.append(Shape(span, COLOURS["ink"], width=1.3))
        self.marks += [(mark.look, self._x(mark.x), middle + mark.drop) for mark in row.marks]
        if row.note:
            self.texts.append(Text(WIDTH - _EDGE, middle, row.note, "end"))
