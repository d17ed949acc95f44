"""A chart as an SVG or a PDF file, with the same bytes every time."""

import io
import warnings
from html import escape

from .chart import COLOURS, Chart
from .lines import LineChart, LineSheet
from .sheet import FONT, WIDTH, Shape, Sheet, marked

_POINTS = 0.72  # in a pixel, which makes a sheet as wide as the text of an A4 paper


def _sheet(chart: Chart | LineChart) -> Sheet | LineSheet:
    return Sheet(chart) if isinstance(chart, Chart) else LineSheet(chart)


def _svg_shape(shape: Shape) -> str:
    path = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
    if shape.closed:
        path += "z"
    paint = f'fill="{shape.colour}"' if shape.filled else f'fill="{"white" if shape.closed else "none"}"'
    if shape.width:
        paint += f' stroke="{shape.colour}" stroke-width="{shape.width:g}"'
    if shape.opacity < 1:
        paint += f' opacity="{shape.opacity:g}"'
    if shape.dashed:
        paint += ' stroke-dasharray="3 3"'
    return f'<path d="{path}" {paint}/>'


def svg(chart: Chart | LineChart) -> str:
    sheet = _sheet(chart)
    bold = ' font-weight="bold"'
    texts = (
        f'<text x="{t.x:.1f}" y="{t.y + 4:.1f}" text-anchor="{t.anchor}"{bold * t.bold}>'
        f"{escape(t.text)}</text>"
        for t in sheet.texts
    )
    looks = (
        f'<g id="{name}">{_svg_shape(marked(name))}</g>' for name in dict.fromkeys(m[0] for m in sheet.marks)
    )
    marks = (f'<use href="#{name}" x="{x:.1f}" y="{y:.1f}"/>' for name, x, y in sheet.marks)
    body = "".join(["<defs>", *looks, "</defs>", *map(_svg_shape, sheet.shapes), *marks, *texts])
    size = f'width="{WIDTH}" height="{sheet.height:g}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {sheet.height:g}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT}" fill="{COLOURS["ink"]}">'
        f'<rect {size} fill="white"/>{body}</svg>\n'
    )


def pdf(chart: Chart | LineChart) -> bytes:
    """Matplotlib embeds the font. It is slow to load, and nothing else needs it."""
    import matplotlib
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba
    from matplotlib.figure import Figure

    sheet, stream = _sheet(chart), io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # whatever a user's matplotlibrc says
        matplotlib.rcParams.update(
            {"text.parse_math": False, "pdf.fonttype": 42, "font.size": FONT * _POINTS}
        )
        figure = Figure(figsize=(WIDTH * _POINTS / 72, sheet.height * _POINTS / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(sheet.height, 0))
        axes.set_axis_off()
        own = [*sheet.shapes, *(marked(*mark) for mark in sheet.marks)]
        shapes = PolyCollection(
            [[*shape.points, *shape.points[:1] * shape.closed] for shape in own],
            closed=False,
            facecolors=[to_rgba(s.colour if s.filled else "white", s.opacity * s.closed) for s in own],
            edgecolors=[to_rgba(shape.colour, shape.opacity) for shape in own],
            linewidths=[shape.width * _POINTS for shape in own],
            linestyles=["--" if shape.dashed else "-" for shape in own],
        )
        axes.add_collection(shapes, autolim=False)
        for t in sheet.texts:
            side = {"start": "left", "middle": "center", "end": "right"}[t.anchor]
            axes.text(
                t.x, t.y + 4, t.text, ha=side, weight="bold" if t.bold else "normal", color=COLOURS["ink"]
            )
        figure.savefig(stream, format="pdf", metadata={"CreationDate": None})
    return stream.getvalue()
