"""A chart as data: labelled rows of marks over one horizontal scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

Point = tuple[float, float]

# Okabe and Ito's, which colour-blind readers can tell apart. A shape or a word always repeats them.
COLOURS = {
    "ink": "#1b1b1b",
    "grey": "#858585",
    "faint": "#e3e3e3",
    "blue": "#0072b2",
    "orange": "#e69f00",
    "green": "#009e73",
    "red": "#d55e00",
}


class MarkStyle(NamedTuple):
    colour: str
    outline: list[Point]
    filled: bool = True
    opacity: float = 1.0


def _polygon(corners: int, radius: float, turn: float = 0.0) -> list[Point]:
    angles = (2 * math.pi * (k + turn) / corners for k in range(corners))
    return [(round(radius * math.cos(angle), 2), round(radius * math.sin(angle), 2)) for angle in angles]


_SQUARE = _polygon(4, 4.6, 0.5)
LOOKS = {
    "part": MarkStyle("grey", _polygon(12, 1.8), opacity=0.6),
    "run": MarkStyle("grey", _polygon(16, 3), opacity=0.8),
    "mean": MarkStyle("ink", _SQUARE),
    "best": MarkStyle("blue", _polygon(4, 6.5)),
    "tied": MarkStyle("blue", _polygon(4, 5.5), filled=False),
    "dot": MarkStyle("blue", _polygon(16, 4)),
    "gone": MarkStyle("red", _SQUARE, filled=False),
    "reversed": MarkStyle("red", _polygon(3, 6, 0.25)),
    "landmark": MarkStyle("grey", _SQUARE, filled=False),
    "below": MarkStyle("grey", _polygon(3, 5, 1.5)),
    "above": MarkStyle("grey", _polygon(3, 5)),
}


class Mark(NamedTuple):
    x: float
    look: str
    drop: float = 0.0
    """In pixels below the middle of its row."""


class Row(NamedTuple):
    label: str
    marks: Sequence[Mark] = ()
    span: Sequence[float | None] = (None, None)
    note: str = ""
    """Stands to the right."""
    bar: tuple[float, str] | None = None
    """Its length and colour."""
    kind: str = ""  # or heading, strong or minor


@dataclass(frozen=True, eq=False)
class Chart:
    rows: list[Row]
    axis: str
    caption: str
    legend: dict[str, str] = field(default_factory=dict)
    """What each look means."""
    rules: list[tuple[float, bool]] = field(default_factory=list)
    """Vertical lines, and whether each is dashed."""
    band: Point | None = None
    limits: Point | None = None

    @cached_property
    def ends(self) -> Point:
        values = [*(x for x, _ in self.rules), *(self.band or ())]
        for row in self.rows:
            values += [*(mark.x for mark in row.marks), *(end for end in row.span if end is not None)]
            values += [0.0, row.bar[0]] if row.bar else []
        values = list(filter(math.isfinite, self.limits or values)) or [0.0]
        low, high = min(values), max(values)
        size = max(abs(low), abs(high))
        margin = 0.04 * (high - low if high - low > max(1e-9 * size, 1e-12) else max(size, 1.0))
        has_bars = any(row.bar for row in self.rows)
        return (low if has_bars else low - margin), high + margin

    def at(self, x: float) -> float:
        """From 0 at the left to 1 at the right."""
        low, high = self.ends
        return min(max((x - low) / (high - low), 0.0), 1.0)

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        """Few enough for a phone."""
        low, high = self.ends
        power = math.floor(math.log10((high - low) / 5))
        for step in (k * 10.0**power for k in (1, 2, 5, 10, 20)):
            values = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
            places = max(0, -math.floor(math.log10(step) + 1e-9))
            labels = [f"{value:z,.{places}f}".replace("-", "−") for value in values]
            if len(labels) <= 2 or (len(labels) <= 6 and sum(len(label) + 2 for label in labels) <= 28):
                break
        return list(zip(values, labels, strict=True))

    @property
    def keys(self) -> dict[str, str]:
        """The part of the legend that is used."""
        used = {mark.look for row in self.rows for mark in row.marks}
        return {look: meaning for look, meaning in self.legend.items() if look in used}


def scattered(values: Sequence[float], look: str, height: float = 13) -> list[Mark]:
    """Neighbours get different heights, so that equal scores stay visible."""
    if len(values) == 1:
        height = 0
    drops = [height * ((0.1 + 0.618 * i) % 1 - 0.5) for i in range(len(values))]
    return [Mark(float(x), look, round(drop, 1)) for x, drop in zip(sorted(values), drops, strict=True)]
