"""The report's figures. Each function gives None where there is nothing to draw."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis.design import Design
from ..analysis.results import Block
from ..analysis.survival import GONE
from ..analysis.texts import HELD_OUT
from ..stats.verdicts import decimals, show_p
from ..tables.roles import system_label
from . import charts
from .charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, Rows
from .grids import confidence, digits, number

_MAX_ROWS = 60
_MAX_LABELLED = 16
_CLASSES = {
    "methodological": (BLUE, ""),
    "arbitrary": (ORANGE, "///"),
    "incidental": (GREEN, "|||"),
    None: ("#b5b5b5", ""),
}
_STATES = {
    "holds": ("the lead holds", {"marker": "o", "color": BLUE, "markersize": 5.5}),
    "gone": ("gone", {"marker": "s", "color": RED, "markerfacecolor": "white", "markersize": 6.5}),
    "reversed": ("reversed", {"marker": "X", "color": RED, "markersize": 7.5}),
}

Drawn = tuple[Figure, str] | None


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: str
    pdf: bytes | None


def _spread(values: Sequence[float] | np.ndarray, y: float, width: float) -> list[tuple[float, float]]:
    """Neighbours get different heights, so that equal scores stay visible."""
    offsets = np.arange(len(values)) * 0.618 % 1 - 0.5 if len(values) > 1 else [0.0]
    return [(value, y + width * offset) for value, offset in zip(sorted(values), offsets, strict=False)]


def _shown(count: int, total: int, what: str) -> str:
    return f" It shows {count} of {total} {what}." if count < total else ""


def _scale(chart: Rows, block: Block, scores: list[float]) -> None:
    """Draws the landmarks. A far one, or the interval of two runs, must not squeeze the runs together."""
    span = np.ptp(scores) or abs(scores[0]) or 1.0
    ends = [end for found in block.systems.values() for end in found.ci if end is not None]
    low, high = min(scores) - 1.5 * span, max(scores) + 1.5 * span
    near = [*scores, *np.clip(ends, low, high), *(x for x in block.landmarks.values() if low <= x <= high)]
    margin = 0.06 * (np.ptp(near) or span)
    low, high = min(near) - margin, max(near) + margin
    chart.axes.set_xlim(low, high)
    for score, y in zip(block.landmarks.values(), chart.y[len(block.systems) :], strict=True):
        x = float(np.clip(score, low + margin / 3, high - margin / 3))
        chart.points([(x, y)], None, marker="<" if score < low else ">" if score > high else "P", color=GREY)
        text = number(score, digits(block)) + ", off the scale" * (not low <= score <= high)
        side = 1 if x < (low + high) / 2 else -1
        chart.axes.text(x + side * margin / 2.5, y, text, va="center", ha="left" if side > 0 else "right")


def _runs(block: Block, design: Design) -> Drawn:
    names = [
        f"{name}{' (baseline)' * (name == design.baseline and len(block.systems) > 1)}"
        for name in block.systems
    ]
    chart = Rows([*names, *block.landmarks], block.metric, height=0.44 if len(names) < 15 else 0.26)
    rows = dict(zip(block.samples, chart.y, strict=False))
    single: dict[str, list[float]] = {name: [] for name in rows}
    for cell in block.cells if block.averaged_over else []:
        name = system_label({column: cell.levels[column] for column in design.roles.system})
        single.get(name, []).extend(cell.sample.scores)
    behind = [point for name, y in rows.items() for point in _spread(single[name], y - 0.04, 0.2)]
    chart.points(behind, "run in one condition", marker=".", color="#b5b5b5", markersize=4)
    runs = [
        point for name, y in rows.items() for point in _spread(block.samples[name].scores, y - 0.05, 0.11)
    ]
    chart.points(runs, "run", marker="o", color=BLUE, alpha=0.75, markersize=4.5, markeredgewidth=0)
    end, pick = ("maximum", max) if block.options.higher_is_better else ("minimum", min)
    best = [pick(_spread(block.samples[name].scores, y - 0.05, 0.11)) for name, y in rows.items()]
    chart.points(best, f"best run ({end})", marker="D", color=RED, markerfacecolor="none", markersize=7)
    chart.intervals([(block.systems[name].ci, y + 0.08) for name, y in rows.items()])
    means = [(block.systems[name].mean, y + 0.08) for name, y in rows.items()]
    chart.points(means, f"mean, {confidence(block)} interval", marker="s", color=INK, markersize=4.5)

    _scale(chart, block, [x for x, _ in runs + behind])
    return chart.finish(), _runs_caption(block, design, bool(behind))


def _runs_caption(block: Block, design: Design, behind: bool) -> str:
    caption = (
        f"{block.title}: every run, with each system's mean and its {confidence(block)} interval over runs."
    )
    if any(sample.fixed for sample in block.samples.values()):
        caption += " A fixed system's interval is over the test items."
    if len(design.roles.run) > 1 and not design.roles.folds:
        caption += (
            f" Runs that share a level of {' or '.join(design.roles.run)} count as alike, which widens it."
        )
    if behind:
        caption += (
            f" A run is the average of its conditions ({', '.join(block.averaged_over)}), which are grey."
        )
    if HELD_OUT in block.landmarks:
        caption += " The held-out reference is the first, scored against the others."
    return caption


def _mark_gaps(chart: Rows, gaps: list[float], places: int) -> str:
    chart.axes.axvline(gaps[-1], color=INK, linestyle="--", linewidth=1.1, label="difference between systems")
    if len(gaps) == 1:
        return f" The dashed line is the difference from the baseline, {gaps[0]:.{places}f}."
    chart.axes.axvline(gaps[0], color=INK, linestyle=":", linewidth=1.1)
    return (
        f" The dashed line is the largest difference from the baseline, {gaps[-1]:.{places}f}, and the "
        f"dotted line the smallest, {gaps[0]:.{places}f}."
    )


def _variance(block: Block, design: Design) -> Drawn:
    if not any(entry.variance for entry in block.ranking):
        return None
    labels = [entry.factor + " ‡" * bool(entry.confounded_with) for entry in block.ranking]
    chart = Rows(labels, f"standard deviation, in points of {block.metric}", height=0.3)
    for kind, (colour, hatch) in _CLASSES.items():
        if own := [(y, e.sd) for y, e in zip(chart.y, block.ranking, strict=True) if e.kind == kind and e.sd]:
            heights, widths = zip(*own, strict=True)
            chart.axes.barh(heights, widths, 0.2, color=colour, hatch=hatch, label=kind or "no class")
    gaps = sorted(abs(result.difference) for result in block.comparisons if result.difference)
    places = decimals(*(entry.sd for entry in block.ranking))
    right = max(1.45 * block.ranking[0].sd, 1.05 * max(gaps, default=0))
    for y, entry in zip(chart.y, block.ranking, strict=True):
        share = "under 1%" if 0 < (entry.share or 0) < 0.005 else f"{entry.share:.0%}"
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
        text = f"{entry.sd:.{places}f} ({share})"
        chart.axes.text(entry.sd + right / 80, y, text, va="center", bbox=backing)
    caption = f"{block.title}: the spread that each factor causes, with its share of the variance."
    caption += _mark_gaps(chart, gaps, places) if gaps else ""
    if any(entry.confounded_with for entry in block.ranking):
        caption += " ‡: confounded with another factor, so the split between them is uncertain."
    chart.axes.set_xlim(0, right)
    return chart.finish(), caption


def _survival(block: Block, design: Design) -> Drawn:
    labels: list[str] = []
    headings, placed = [], []
    for survival in block.survivals:
        if len(labels) > _MAX_ROWS:
            break
        headings.append(len(labels))
        labels.append(survival.title)
        if len(survival.conditions) > _MAX_LABELLED:
            placed += [(len(labels), c._replace(ci=[None, None]), True) for c in survival.conditions]
            labels.append(f"{len(survival.conditions)} conditions")
        else:
            grouped = sorted(survival.conditions, key=lambda condition: condition.state != "holds")
            placed += [(len(labels) + i, c, False) for i, c in enumerate(grouped)]
            labels += [condition.label for condition in grouped]
    if not labels:
        return None
    chart = Rows(labels, f"difference in {block.metric}", headings=headings, height=0.22)
    chart.guides([row for row in range(len(labels)) if row not in headings])
    chart.axes.axvline(0, color=INK, linewidth=0.9)
    chart.intervals([(condition.ci, chart.y[row]) for row, condition, _ in placed], GREY)
    for state, (label, look) in _STATES.items():
        points = [
            (condition.difference, chart.y[row] + crowded * 0.14 * (i * 0.618 % 1 - 0.5))
            for i, (row, condition, crowded) in enumerate(placed)
            if condition.state == state
        ]
        chart.points(points, label, **look)
    caption = f"{block.title}: the difference in each condition that both sides ran"
    if any(condition.ci[0] is not None for _, condition, _ in placed):
        caption += f", with its uncorrected {confidence(block)} interval"
    caption += f". Gone: under {GONE:.0%} of the largest lead, with no interval that excludes 0."
    caption += " Reversed: the other side is ahead."
    return chart.finish(), caption + _shown(len(headings), len(block.survivals), "pairs")


def _depends(block: Block, design: Design) -> Drawn:
    labels: list[str] = []
    headings: list[int] = []
    placed = []
    tested = sorted((entry for entry in block.dependences if entry.p is not None), key=lambda e: e.p or 0)
    for entry in tested:
        if len(headings) == 5:
            break
        headings.append(len(labels))
        labels.append(f"{entry.system} minus {entry.baseline}, by {entry.name} (p = {show_p(entry.p)})")
        placed += [(len(labels) + i, level) for i, level in enumerate(entry.levels)]
        labels += [level.level for level in entry.levels]
    if not placed:
        return None
    chart = Rows(labels, f"difference in {block.metric}", headings=headings, height=0.22)
    chart.guides([row for row in range(len(labels)) if row not in headings])
    chart.axes.axvline(0, color=INK, linewidth=0.9)
    chart.intervals([(level.ci, chart.y[row]) for row, level in placed], GREY)
    points = [(level.difference, chart.y[row]) for row, level in placed]
    chart.points(points, f"difference, {confidence(block)} interval", marker="o", color=BLUE, markersize=5.5)
    caption = f"{block.title}: the difference within each third of the inputs, or at each level of a setting."
    return chart.finish(), caption + _shown(len(headings), len(tested), "tests, those with the smallest p")


def _best(block: Block, design: Design) -> Drawn:
    curves = {name: found for name, found in block.systems.items() if found.n > 1}
    if not curves or design.roles.folds:  # nobody picks the best fold
        return None
    figure = Figure(figsize=(charts.WIDTH, 2.7))
    axes = figure.add_axes((0.1, 0.18, 0.52, 0.77))
    looks = zip(itertools.cycle((BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, GREY)), "osD^vPX*", strict=False)
    lines, labels = [], []
    for (name, found), (colour, marker) in zip(curves.items(), looks, strict=False):
        counts, every = range(1, found.n + 1), max(1, found.n // 12)
        lines += axes.plot(
            counts, found.expected_best, color=colour, marker=marker, markersize=4.5, markevery=every
        )
        labels.append("\n".join(charts.wrap(name, 36)[:2]))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set(xlabel="number of runs, n", ylabel=charts.wrap(block.metric, 30)[0])
    axes.xaxis.set_label_coords(0.5, -0.13)
    axes.yaxis.set_label_coords(-0.14, 0.5)
    axes.set_title("", y=1)
    axes.grid(axis="y")
    figure.legend(lines, labels, loc="upper left", bbox_to_anchor=(0.63, 0.98), fontsize=8.5)
    chosen = " or ".join(dict.fromkeys(found.best_chosen_on for found in curves.values()))
    caption = f"{block.title}: the expected score of the best of n runs, chosen on {chosen} data."
    return figure, caption + _shown(len(lines), len(curves), "systems")


def _looks(block: Block, design: Design) -> Drawn:
    entry = design.everything.stopping
    if not entry or not any(result.decision for result in block.comparisons):
        return None
    labels: list[str] = []
    headings, looks = [], {}
    for system in list(dict.fromkeys(look["system"] for look in entry["looks"]))[:_MAX_LABELLED]:
        own = [look for look in entry["looks"] if look["system"] == system]
        headings.append(len(labels))
        labels.append(system)
        for look in own[:: -max(1, len(own) // 10)][::-1]:
            looks[len(labels)] = look
            labels.append(f"{look['runs']} runs" + f": {look['decision']}" * (look["decision"] != "continue"))
    if not looks:
        return None
    chart = Rows(labels, f"{block.metric}, less that of {design.baseline}", headings=headings, height=0.2)
    margin = entry["rule"]["margin"]
    chart.axes.axvspan(-margin, margin, color="#e8f1f7", zorder=0)
    chart.axes.axvline(0, color=GREY, linewidth=0.8)
    chart.intervals([(look["ci"], chart.y[row]) for row, look in looks.items()])
    for ended, label, colour, marker in ((False, "goes on", GREY, "o"), (True, "stops", BLUE, "s")):
        points = [
            (x["difference"], chart.y[row])
            for row, x in looks.items()
            if (x["decision"] != "continue") == ended
        ]
        chart.points(points, label, marker=marker, color=colour, markersize=5)
    reach = 3 * max(margin, *(abs(look["difference"]) for look in looks.values()))
    ends = np.clip(
        [-margin, margin, *(end for look in looks.values() for end in look["ci"] if end is not None)],
        -reach,
        reach,
    )
    chart.axes.set_xlim(ends.min() - margin / 4, ends.max() + margin / 4)
    return chart.finish(), (
        f"{block.title}: each system against {design.baseline} as runs were added. The {confidence(block)} "
        f"intervals hold over all looks together. The band is the margin of ±{margin:g}."
        + " The decisions also allow for the number of systems, so they can come later."
        * (len(headings) > 1)
    )


KINDS: dict[str, Callable[[Block, Design], Drawn]] = {
    "looks": _looks,
    "runs": _runs,
    "variance": _variance,
    "survival": _survival,
    "depends": _depends,
    "best": _best,
}


def draw(blocks: list[Block], design: Design, with_pdf: bool) -> dict[Block, dict[str, Picture]]:
    pictures: dict[Block, dict[str, Picture]] = {}
    taken: set[str] = set()
    with charts.style():
        for block in blocks:
            stem = re.sub(r"[^a-z0-9]+", "-", block.title.lower())[:60].strip("-") or "score"
            names = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
            taken.add(stem := next(name for name in names if name not in taken))
            pictures[block] = {}
            for kind, function in KINDS.items():
                if drawn := function(block, design):
                    figure, caption = drawn
                    name, pdf = f"{kind}-{stem}", charts.to_pdf(figure) if with_pdf else None
                    pictures[block][kind] = Picture(name, caption, charts.to_svg(figure, name), pdf)
    return pictures
