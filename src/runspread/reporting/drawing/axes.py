"""A chart on Matplotlib's axes, in the scores' own units, so that a user can go on drawing."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..markup import one_line
from .chart import COLOURS, LOOKS, Chart

_ROW_PIXELS = 24  # the height that a mark's `drop` is measured against


def _as_typed(text: str) -> str:
    """Matplotlib would set the text between two dollar signs as a formula."""
    return one_line(text).replace("$", r"\$")


def _draw_marks(chart: Chart, axes: Axes) -> None:
    for name, look in LOOKS.items():
        points = [
            (mark.x, place + mark.drop / _ROW_PIXELS)
            for place, row in enumerate(chart.rows)
            for mark in row.marks
            if mark.look == name
        ]
        if points:
            axes.plot(
                *zip(*points, strict=True),
                linestyle="none",
                marker=[(x, -y) for x, y in [*look.outline, look.outline[0]]],
                markersize=1.6 * max(abs(x) for x, _ in look.outline),
                color=COLOURS[look.colour],
                markerfacecolor=COLOURS[look.colour] if look.filled else "white",
                alpha=look.opacity,
                label=chart.legend.get(name),
            )


def draw(chart: Chart, axes: Axes) -> None:
    if chart.band:
        axes.axvspan(*chart.band, color=COLOURS["blue"], alpha=0.12, linewidth=0)
    for value, dashed in chart.rules:
        axes.axvline(value, color=COLOURS["grey"], linewidth=1, linestyle="--" if dashed else "-")
    for place, row in enumerate(chart.rows):
        if row.bar:
            axes.barh(place, row.bar[0], height=0.6, color=COLOURS[row.bar[1]])
        if len(ends := [end for end in row.span if end is not None]) == 2:
            axes.plot(ends, [place, place], color=COLOURS["ink"], linewidth=1.2)
    _draw_marks(chart, axes)
    axes.set_yticks(range(len(chart.rows)), [_as_typed(row.label) for row in chart.rows])
    for label, row in zip(axes.get_yticklabels(), chart.rows, strict=True):
        label.set_fontweight("bold" if row.kind in ("heading", "strong") else "normal")
    axes.set(xlim=chart.ends, ylim=(len(chart.rows) - 0.5, -0.5), xlabel=_as_typed(chart.axis))
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    if chart.keys:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def figure_of(chart: Chart, axes: Axes | None) -> Figure:
    """Without `axes`, a new figure that pyplot does not keep, so a notebook shows it once."""
    if axes is None:
        from matplotlib import pyplot  # its first figure is what makes a notebook show figures at all

        figure, axes = pyplot.subplots(figsize=(7, 1.2 + 0.28 * len(chart.rows)), layout="constrained")
        pyplot.close(figure)
    draw(chart, axes)
    return axes.figure.figure
