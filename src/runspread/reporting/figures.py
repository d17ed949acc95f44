"""The report's charts. Each function gives None where there is nothing to draw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.results import Block
from ..analysis.survival import GONE, Survival
from ..analysis.texts import HELD_OUT
from ..design.design import Design
from ..tables.rows import system_label
from .drawing import files
from .drawing.chart import Chart, Mark, Row, scattered
from .grids import confidence, digits, number
from .names import block_name, metric_name, slugs, title_of
from .numbers import decimals, show_p
from .ranking import standing_of
from .words.points import top_word
from .words.survival import condition_label, survival_title
from .words.verdicts import level_name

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
    if block.higher_is_better is None or block.metric == "score":
        return metric_name(block)
    return f"{metric_name(block)} ({'higher' if block.higher_is_better else 'lower'} is better)"


def _single_results(block: Block, design: Design) -> dict[str, list[float]]:
    """Where a run is an average over conditions."""
    found: dict[str, list[float]] = {name: [] for name in block.samples}
    for cell in block.cells if block.design.averaged_over else []:
        name = system_label({column: cell.levels[column] for column in design.system})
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
        name, place = standing.system, standing_of(block, standing.system)
        found, scores = block.systems[name], standing.sample.scores.tolist()
        marks = [*scattered(single[name], "part"), *scattered(scores if len(scores) > 1 else [], "run")]
        marks.append(Mark(found.mean, place or "mean"))
        is_baseline = design.has_baseline and name == design.baseline and len(names) > 1
        label = f"{names[name]} (baseline)" if is_baseline else names[name]
        rows.append(
            Row(
                label,
                marks,
                found.ci_if_picked,
                number(found.mean, places),
                kind="strong" if place == "best" else "",
            )
        )
    low, high = _limits(block, rows)
    for name, score in block.landmarks.items():
        look = "below" if score < low else "above" if score > high else "landmark"
        rows.append(
            Row(name, [Mark(min(max(score, low), high), look)], note=number(score, places), kind="minor")
        )
    legend = {"best": f"{top_word(block)} mean", "tied": f"could be the {top_word(block)}", "mean": "mean"}
    legend |= {"run": "one run"}
    legend |= {"part": "one condition of a run", "below": "off the scale", "above": "off the scale"}
    return Chart(rows, _axis(block), _runs_caption(block, design), legend, limits=(low, high))


def _runs_caption(block: Block, design: Design) -> str:
    caption = f"{block_name(block)}."
    with_lines = [block.samples[name] for name, found in block.systems.items() if found.ci[0] is not None]
    if with_lines:
        over = dict.fromkeys("test data" if s.fixed else "runs" for s in with_lines)
        caption += f" A line is the {confidence(block)} interval of the mean, for other {' or '.join(over)}."
    if len(with_lines) > 1:
        caption += (
            " The first is widened, as luck helps to come first. Systems can differ although lines overlap."
        )
    if len(design.run) > 1 and not design.folds:
        caption += f" Runs that share a {' or a '.join(design.run)} count as alike, which widens it."
    if block.design.averaged_over:
        caption += f" A run is its average over {', '.join(block.design.averaged_over)}."
    if HELD_OUT in block.landmarks:
        caption += " The held-out reference is the first, scored against the others."
    return caption


def _variance(block: Block, design: Design, names: Names) -> Chart | None:
    if not any(entry.variance for entry in block.ranking):
        return None
    places, rows = decimals(*(entry.sd for entry in block.ranking)), []
    for entry in block.ranking:
        share = "<1%" if 0 < (entry.share or 0) < 0.005 else f"{entry.share:.0%}"
        label = _UNEXPLAINED.get(entry.factor, entry.factor)
        if entry.confounded_with:
            label += " ‡"
        if entry.kind:
            label += f" ({entry.kind})"
        rows.append(
            Row(
                label,
                note=f"{entry.sd:.{places}f} ({share})",
                bar=(entry.sd, _CLASSES.get(entry.kind, "grey")),
            )
        )
    caption = f"{block_name(block)}: the spread that each factor causes, with its share of the variance."
    gaps = [abs(duel.difference) for duel in block.pairs[:1] if duel.difference]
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
        return [Row(condition_label(c), [Mark(c.difference, _STATES[c.state])], c.ci) for c in grouped]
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
            rows += [Row(survival_title(survival, design, names), kind="heading"), *_condition_rows(survival)]
    if not rows:
        return None
    caption = f"{metric_name(block)}: the difference in each condition that both sides ran"
    if any(row.span[0] is not None for row in rows):
        caption += f", with its uncorrected {confidence(block)} interval"
    caption += f". All but gone: under {GONE:.0%} of the largest lead, with no interval that excludes 0."
    caption += " Reversed: the other side is ahead by more than that."
    caption += _shown(sum(row.kind == "heading" for row in rows), len(block.survivals), "pairs")
    legend = {"dot": "the lead holds", "gone": "all but gone", "reversed": "reversed"}
    return Chart(rows, f"difference in {metric_name(block)}", caption, legend, [(0, False)])


def _depends(block: Block, design: Design, names: Names) -> Chart | None:
    tested = sorted((entry for entry in block.dependences if entry.p is not None), key=lambda e: e.p or 0)
    rows = []
    for entry in tested[:_MAX_TESTS]:
        pair = " minus ".join(names.get(name, name) for name in (entry.system, entry.baseline))
        rows.append(Row(f"{pair}, by {entry.name} (p = {show_p(entry.p)})", kind="heading"))
        rows += [
            Row(level_name(level), [Mark(level.difference, "dot")], level.ci) for level in entry.trend.levels
        ]
    if not any(row.marks for row in rows):
        return None
    caption = (
        f"{block_name(block)}: the difference in each domain or third of the inputs, or at each level of a "
        f"setting, with its {confidence(block)} interval."
    )
    caption += _shown(_MAX_TESTS, len(tested), "tests, those with the smallest p")
    return Chart(rows, f"difference in {metric_name(block)}", caption, rules=[(0, False)])


def _best(block: Block, design: Design, names: Names) -> Chart | None:
    curves = {s.system: block.systems[s.system] for s in block.standings if block.systems[s.system].n > 1}
    if not curves or design.folds:  # nobody picks the best fold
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
            label = f"{look['runs']} runs: {look['decision']}" if stops else f"{look['runs']} runs"
            rows.append(Row(label, [mark], look["ci"]))
    margin, baseline = entry["rule"]["margin"] or 0.0, names.get(design.baseline or "", design.baseline)
    reach = 3 * max(margin, *(abs(mark.x) for row in rows for mark in row.marks))
    ends = np.clip([-margin, margin, *(x for row in rows for x in row.span if x is not None)], -reach, reach)
    caption = (
        f"{block_name(block)}: each system against {baseline} as runs were added. The {confidence(block)} "
        f"intervals hold over all looks together. The band is the margin of ±{margin:g}."
    )
    if len(systems) > 1:
        caption += " The decisions also allow for the number of systems, so they can come later."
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


def draw(blocks: list[Block], names: Names) -> dict[Block, dict[str, Picture]]:
    pictures: dict[Block, dict[str, Picture]] = {}
    for block, stem in zip(blocks, slugs([title_of(block) for block in blocks]), strict=True):
        is_first = all(other.metric != block.metric for other in pictures)  # which has the metric's survivals
        charts = {
            kind: make(block, block.design, names)
            for kind, make in KINDS.items()
            if kind != "survival" or is_first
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
