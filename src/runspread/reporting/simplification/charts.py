"""Small SVG charts. Series differ in shape as well as in colour.

They are written directly: there are about twenty, and importing Matplotlib alone takes longer than the whole
section on a small study.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape

from ...analysis.simplification.systems import System

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#9370d0", "#a07e3a")
_SHAPES = (
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3-3h6v6h-6z",
    "m0-4.5l4 7.5h-8z",
    "m0-4.5l4.5 4.5-4.5 4.5-4.5-4.5z",
    "m0 4.5l4-7.5h-8z",
    "m-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
    "m-4.5 0l7.5-4v8z",
    "m4.5 0l-7.5-4v8z",
)
MOST_SERIES = len(_COLOURS)
_REFERENCES = 'fill="none" stroke="currentColor" stroke-width="1.6" stroke-dasharray="5 3"'
_PUBLISHED = 'fill="none" stroke="#999" stroke-opacity=".55" stroke-width=".7"'
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 320, 200, 38, 310, 26, 164


class Bins(NamedTuple):
    spec: str
    heading: str
    top: float  # the last bin also takes what lies above
    number: int = 20

    def shares(self, system: System) -> np.ndarray:
        """Runs × bins, in percent of the sentences."""
        rows = []
        for values in system.segments(self.spec):
            if len(known := values[~np.isnan(values)]):
                bins = np.minimum(known * self.number / self.top + 1e-9, self.number - 1).astype(int)
                rows.append(100 * np.bincount(bins, minlength=self.number) / len(known))
        return np.array(rows)


class _Frame:
    """The axes, scaled to round numbers."""

    def __init__(self, title: str, below: str, low: float, high: float) -> None:
        span = high - low if high - low > 1e-6 else max(abs(high), 1.0)
        unit = 10 ** math.floor(math.log10(span / 4))
        step = next(unit * k for k in (1, 2, 5, 10) if span / (unit * k) <= 5)
        first = math.floor(low / step + 1e-9)
        ticks = [k * step for k in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
        self._low, self._high, self._title = ticks[0], ticks[-1], escape(title)
        self.parts = [f'<text x="2" y="14" font-weight="600" font-size="12">{self._title}</text>']
        self.label((_LEFT + _RIGHT) / 2, below, 32)
        for tick in ticks:
            self.parts += [
                f'<path d="M{_LEFT} {self.y(tick)}H{_RIGHT}" stroke="#999" stroke-opacity=".3"/>',
                f'<text x="{_LEFT - 4}" y="{self.y(tick)}" dy="3" text-anchor="end">{tick:.6g}</text>',
            ]

    def y(self, value: float) -> float:
        return round(float(_BOTTOM - (_BOTTOM - _TOP) * (value - self._low) / (self._high - self._low)), 1)

    def label(self, x: float, text: str, down: int = 15) -> None:
        self.parts.append(
            f'<text x="{x:.1f}" y="{_BOTTOM + down}" text-anchor="middle">{escape(text)}</text>'
        )

    def line(self, xs: Sequence[float], values: Sequence[float] | np.ndarray, style: str) -> None:
        points = [f"{x:.1f},{self.y(value)}" for x, value in zip(xs, values, strict=True) if value == value]
        self.parts.append(f'<polyline points="{" ".join(points)}" {style}/>')

    def whiskers(self, xs: Sequence[float], runs: np.ndarray, colour: str) -> None:
        ends = zip(xs, runs.min(axis=0), runs.max(axis=0), strict=True)
        if path := "".join(f"M{x:.1f} {self.y(low)}V{self.y(high)}" for x, low, high in ends if high > low):
            self.parts.append(f'<path d="{path}" stroke="{colour}" stroke-width="1.3"/>')

    def svg(self) -> Markup:
        return Markup(
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{self._title}" font-size="11" '
            f'fill="currentColor">{"".join(self.parts)}</svg>'
        )


def _mean(scores: np.ndarray) -> np.ndarray:
    known = (~np.isnan(scores)).sum(axis=0)
    return np.where(known, np.nansum(scores, axis=0) / np.maximum(known, 1), np.nan)


def by_length(
    title: str,
    spec: str,
    groups: list[str],
    systems: list[System],
    references: System,
    published: list[System],
) -> Markup:
    ours = [system.scores(spec)[:, 1:] for system in systems]
    others = [
        (_mean(scores)[1:], style)
        for group, style in ((published, _PUBLISHED), ([references], _REFERENCES))
        for scores in (system.scores(spec) for system in group)
        if len(scores)
    ]
    values = np.concatenate([scores.ravel() for scores in (*ours, *(means for means, _ in others))])
    frame = _Frame(title, "characters in the source", np.nanmin(values), np.nanmax(values))
    xs = [_LEFT + (_RIGHT - _LEFT) * (k + 0.5) / len(groups) for k in range(len(groups))]
    for x, name in zip(xs, groups, strict=True):
        frame.label(x, name)
    for means, style in others:
        frame.line(xs, means, style)
    for number, (runs, colour, shape) in enumerate(zip(ours, _COLOURS, _SHAPES, strict=False)):
        beside = [x + 4 * (number - (len(ours) - 1) / 2) for x in xs]  # so that no range hides another
        frame.whiskers(beside, runs, colour)
        frame.line(beside, runs.mean(axis=0), f'fill="none" stroke="{colour}" stroke-width="1.6"')
        marks = "".join(
            f"M{x:.1f} {frame.y(y)}{shape}" for x, y in zip(beside, runs.mean(axis=0), strict=True)
        )
        frame.parts.append(f'<path d="{marks}" fill="{colour}"/>')
    return frame.svg()


def legend(systems: list[System], references: bool, published: bool) -> list[tuple[Markup, str]]:
    keys = [
        (
            f'<path d="M0 7H28" stroke="{colour}" stroke-width="1.6"/>'
            f'<path d="M14 7{shape}" fill="{colour}"/>',
            system.name,
        )
        for system, colour, shape in zip(systems, _COLOURS, _SHAPES, strict=False)
    ]
    if references:
        keys.append((f'<path d="M0 7H28" {_REFERENCES}/>', "references"))
    if published:
        keys.append((f'<path d="M0 7H28" {_PUBLISHED}/>', "published systems"))
    return [
        (Markup(f'<svg width="28" height="14" aria-hidden="true">{key}</svg>'), name) for key, name in keys
    ]


def histograms(bins: Bins, systems: list[System], references: System) -> list[Markup]:
    """One for each system, all on one scale."""
    ours, theirs = [bins.shares(system) for system in systems], bins.shares(references)
    wanted = theirs.mean(axis=0) if len(theirs) else np.zeros(0)
    high = max(shares.max(initial=0) for shares in (*ours, wanted))
    edges = np.linspace(_LEFT, _RIGHT, bins.number + 1)
    charts = []
    for runs in ours:
        frame = _Frame(f"{bins.heading}, % of sentences", "", 0, high)
        for k in range(5):
            and_above = "+" if k == 4 and bins.top > 1 else ""
            frame.label(_LEFT + (_RIGHT - _LEFT) * k / 4, f"{bins.top * k / 4:g}{and_above}")
        bars = "".join(
            f"M{left + 0.5:.1f} {_BOTTOM}V{frame.y(share)}H{right - 0.5:.1f}V{_BOTTOM}z"
            for left, right, share in zip(edges, edges[1:], runs.mean(axis=0), strict=False)
            if share
        )
        frame.parts.append(f'<path d="{bars}" fill="#56b4e9" fill-opacity=".7"/>')
        frame.whiskers(((edges[1:] + edges[:-1]) / 2).tolist(), runs, _COLOURS[0])
        if len(wanted):
            frame.line(edges.repeat(2)[1:-1].tolist(), wanted.repeat(2), _REFERENCES.replace("5 3", "3 1.5"))
        charts.append(frame.svg())
    return charts
