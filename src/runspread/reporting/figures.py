"""The report's charts. Each function gives None where there is nothing to draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.design import Design
from ..analysis.results import Block
from ..analysis.survival import GONE, Survival
from ..analysis.texts import HELD_OUT
from ..stats.verdicts import decimals, show_p
from ..tables.roles import system_label
from .drawing import files
from .drawing.chart import Chart, Mark, Row, scattered
from .grids import confidence, digits, number, place_of
from .names import block_name, metric_name, slugs

_MAX_ROWS = 60
_MAX_LABELLED = 16
_MAX_TESTS = 5
_CLASSES = {"methodological": "blue", "arbitrary": "orange", "incidental": "green", None: "grey"}
_STATES = {"holds": "dot", "gone": "gone", "reversed": "reversed"}
_UNEXPLAINED = {"(interactions)": "factors in combination", "(residual)": "unexplained"}

Names = dict[str, str]


@dataclass(frozen=True)
class Picture:
    name: str
    chart: Chart

    @cached_property
    def svg(self) -> str:
        return files.svg(self.chart)


def _shown(count: int, total: int, what: str) -> str:
    return f" It shows {count} of {total} {what}." if count < total else ""


def _axis(block: Block) -> str:
    way = "higher" if block.options.higher_is_better else "lower"
    return metric_name(block) + f" ({way} is better)" * (
        not block.descriptive and not block.assumed_direction
    )


def _single_results(block: Block, design: Design) -> dict[str, list[float]]:
    """Where a run is an average over conditions."""
    found: dict[str, list[float]] = {name: [] for name in block.samples}
    for cell in block.cells if block.averaged_over else []:
        name = system_label({column: cell.levels[column] for column in design.roles.system})
        found.get(name, []).extend(cell.sample.scores)
    return found


def _limits(block: Block, rows: list[Row]) -> tuple[float, float]:
    """A far landmark, or the interval of two runs, must not squeeze the runs together."""
    scores = [mark.x for row in rows for mark in row.marks]
    span = float(np.ptp(scores)) or abs(scores[0]) or 1.0
    low, high = min(scores) - 1.5 * span, max(scores) + 1.5 * span
    ends = [min(max(end, low), high) for row in rows for end in row.span if end is not None]
    near = [*scores, *ends, *(x for x in block.landmarks.values() if low <= x <= high)]
    return min(near), max(near)


def _runs(block: Block, design: Design, names: Names) -> Chart:
    places, single, rows = digits(block), _single_results(block, design), []
    for standing in block.standings:
        name, place = standing.system, place_of(block, standing.system)
        found, scores = block.systems[name], block.samples[name].scores.tolist()
        marks = [*scattered(single[name], "part"), *scattered(scores, "run") * (len(scores) > 1)]
        label = names[name] + " (baseline)" * (
            design.has_baseline and name == design.baseline and len(names) > 1
        )
        marks.append(Mark(found.mean, place or "mean"))
        rows.append(
            Row(label, marks, found.ci, number(found.mean, places), kind="strong" * (place == "best"))
        )
    low, high = _limits(block, rows)
    for name, score in block.landmarks.items():
        look = "below" if score < low else "above" if score > high else "landmark"
        rows.append(
            Row(name, [Mark(min(max(score, low), high), look)], note=number(score, places), kind="minor")
        )
    legend = {"best": "best mean", "tied": "cannot be told from it", "mean": "mean", "run": "one run"}
    legend |= {"part": "one condition of a run", "below": "off the scale", "above": "off the scale"}
    return Chart(rows, _axis(block), _runs_caption(block, design), legend, limits=(low, high))


def _runs_caption(block: Block, design: Design) -> str:
    caption = f"{block_name(block)}."
    with_lines = [block.samples[name] for name, found in block.systems.items() if found.ci[0] is not None]
    if with_lines:
        over = dict.fromkeys("the test data for a fixed system" if s.fixed else "runs" for s in with_lines)
        caption += f" A line is the mean’s {confidence(block)} interval, over {' or '.join(over)}."
        caption += " The tests decide, not whether lines overlap." * (len(with_lines) > 1)
    if len(design.roles.run) > 1 and not design.roles.folds:
        caption += f" Runs that share a {' or a '.join(design.roles.run)} count as alike, which widens it."
    if block.averaged_over:
        caption += f" A run is its average over {', '.join(block.averaged_over)}."
    if HELD_OUT in block.landmarks:
        caption += " The held-out reference is the first, scored against the others."
    return caption


def _variance(block: Block, design: Design, names: Names) -> Chart | None:
    if not any(entry.variance for entry in block.ranking):
        return None
    places, rows = decimals(*(entry.sd for entry in block.ranking)), []
    for entry in block.ranking:
        share = "<1%" if 0 < (entry.share or 0) < 0.005 else f"{entry.share:.0%}"
        label = _UNEXPLAINED.get(entry.factor, entry.factor) + " ‡" * bool(entry.confounded_with)
        label += f" ({entry.kind})" * bool(entry.kind)
        rows.append(
            Row(
                label,
                note=f"{entry.sd:.{places}f} ({share})",
                bar=(entry.sd, _CLASSES.get(entry.kind, "grey")),
            )
        )
    caption = f"{block_name(block)}: the spread that each factor causes, with its share of the variance."
    gaps = [abs(duel.difference) for duel in block.duels[:1] if duel.difference]
    if gaps:
        caption += f" The dashed line is the gap between the first two systems, {gaps[0]:.{places}f}."
    if any(entry.confounded_with for entry in block.ranking):
        caption += " ‡: confounded with another factor, so the split between them is uncertain."
    axis = f"standard deviation, in points of {metric_name(block)}"
    return Chart(rows, axis, caption, rules=[(gap, True) for gap in gaps])


def _condition_rows(survival: Survival) -> list[Row]:
    conditions = survival.conditions
    if len(conditions) <= _MAX_LABELLED:
        grouped = sorted(conditions, key=lambda condition: condition.state != "holds")
        return [Row(c.label, [Mark(c.difference, _STATES[c.state])], c.ci) for c in grouped]
    marks = [
        mark
        for state, look in _STATES.items()
        for mark in scattered([c.difference for c in conditions if c.state == state], look)
    ]
    return [Row(f"{len(conditions)} conditions", marks)]


def _survival(block: Block, design: Design, names: Names) -> Chart | None:
    rows: list[Row] = []
    for survival in block.survivals:
        if len(rows) <= _MAX_ROWS:
            rows += [Row(survival.title, kind="heading"), *_condition_rows(survival)]
    if not rows:
        return None
    caption = f"{metric_name(block)}: the difference in each condition that both sides ran"
    if any(row.span[0] is not None for row in rows):
        caption += f", with its uncorrected {confidence(block)} interval"
    caption += f". Gone: under {GONE:.0%} of the largest lead, with no interval that excludes 0."
    caption += " Reversed: the other side is ahead."
    caption += _shown(sum(row.kind == "heading" for row in rows), len(block.survivals), "pairs")
    legend = {"dot": "the lead holds", "gone": "gone", "reversed": "reversed"}
    return Chart(rows, f"difference in {metric_name(block)}", caption, legend, [(0, False)])


def _depends(block: Block, design: Design, names: Names) -> Chart | None:
    tested = sorted((entry for entry in block.dependences if entry.p is not None), key=lambda e: e.p or 0)
    rows = []
    for entry in tested[:_MAX_TESTS]:
        pair = " minus ".join(names.get(name, name) for name in (entry.system, entry.baseline))
        rows.append(Row(f"{pair}, by {entry.name} (p = {show_p(entry.p)})", kind="heading"))
        rows += [Row(level.level, [Mark(level.difference, "dot")], level.ci) for level in entry.levels]
    if not any(row.marks for row in rows):
        return None
    caption = (
        f"{block_name(block)}: the difference within each third of the inputs, or at each level of a "
        f"setting, with its {confidence(block)} interval."
    )
    caption += _shown(_MAX_TESTS, len(tested), "tests, those with the smallest p")
    return Chart(rows, f"difference in {metric_name(block)}", caption, rules=[(0, False)])


def _best(block: Block, design: Design, names: Names) -> Chart | None:
    curves = {s.system: block.systems[s.system] for s in block.standings if block.systems[s.system].n > 1}
    if not curves or design.roles.folds:  # nobody picks the best fold
        return None
    rows = []
    for name, found in curves.items():
        first, *between, last = found.expected_best
        marks = [*(Mark(x, "part") for x in between[:20]), Mark(first, "mean"), Mark(last, "dot")]
        gain = f"{number(last - first, digits(block), '+')} (n = {found.n})"
        rows.append(Row(names[name], marks, note=gain))
    chosen = " or ".join(dict.fromkeys(found.best_chosen_on for found in curves.values()))
    caption = (
        f"{block_name(block)}: the score to expect from reporting the best of n runs, chosen on {chosen} "
        "data. On the right is what the best of all runs adds to their mean."
    )
    legend = {"mean": "mean", "part": "best of 2, 3, …", "dot": "best of all"}
    return Chart(rows, _axis(block), caption, legend)


def _looks(block: Block, design: Design, names: Names) -> Chart | None:
    entry = design.everything.stopping
    if not entry or not entry["looks"] or not any(result.decision for result in block.comparisons):
        return None
    systems, rows = list(dict.fromkeys(look["system"] for look in entry["looks"])), []
    for system in systems[:_MAX_LABELLED]:
        own = [look for look in entry["looks"] if look["system"] == system]
        rows.append(Row(names.get(system, system), kind="heading"))
        for look in own[:: -max(1, len(own) // 10)][::-1]:
            stops = look["decision"] != "continue"
            mark = Mark(look["difference"], "best" if stops else "run")
            rows.append(Row(f"{look['runs']} runs" + f": {look['decision']}" * stops, [mark], look["ci"]))
    margin, baseline = entry["rule"]["margin"], names.get(design.baseline or "", design.baseline)
    reach = 3 * max(margin, *(abs(mark.x) for row in rows for mark in row.marks))
    ends = np.clip([-margin, margin, *(x for row in rows for x in row.span if x is not None)], -reach, reach)
    caption = (
        f"{block_name(block)}: each system against {baseline} as runs were added. The {confidence(block)} "
        f"intervals hold over all looks together. The band is the margin of ±{margin:g}."
    ) + " The decisions also allow for the number of systems, so they can come later." * (len(systems) > 1)
    axis, legend = f"{metric_name(block)}, less that of {baseline}", {"run": "goes on", "best": "stops"}
    return Chart(rows, axis, caption, legend, [(0, False)], (-margin, margin), (ends.min(), ends.max()))


KINDS: dict[str, Callable[[Block, Design, Names], Chart | None]] = {
    "looks": _looks,
    "runs": _runs,
    "variance": _variance,
    "survival": _survival,
    "depends": _depends,
    "best": _best,
}


def draw(blocks: list[Block], design: Design, names: Names) -> dict[Block, dict[str, Picture]]:
    pictures: dict[Block, dict[str, Picture]] = {}
    for block, stem in zip(blocks, slugs([block.title for block in blocks]), strict=True):
        is_first = all(other.metric != block.metric for other in pictures)  # which has the metric's survivals
        charts = {
            kind: make(block, design, names) for kind, make in KINDS.items() if kind != "survival" or is_first
        }
        pictures[block] = {kind: Picture(f"{kind}-{stem}", chart) for kind, chart in charts.items() if chart}
    return pictures


def top(picture: Picture, most: int) -> Picture:
    """For the first screen."""
    rows = [row for row in picture.chart.rows if row.kind != "minor"]
    if len(rows) <= most:
        return picture
    caption = picture.chart.caption + _shown(most, len(rows), "systems")
    return Picture(picture.name, replace(picture.chart, rows=rows[:most], caption=caption, limits=None))
