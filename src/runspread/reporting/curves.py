"""Learning curves as a chart, and what they show in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.curves import MOST_STEPS, Curve, Curves, Lead
from ..analysis.results import Block
from .drawing import files
from .drawing.lines import MOST_SERIES, LineChart, Series
from .grids import confidence
from .names import block_name, metric_name, slugs, title_of

_MOST_RUNS_DRAWN, _MOST_LEADS = 20, 4

Names = dict[str, str]


@dataclass(frozen=True)
class CurvesPicture:
    name: str
    chart: LineChart

    @cached_property
    def svg(self) -> str:
        return files.svg(self.chart)


def _step_name(block: Block) -> str:
    return (block.design.step or "").strip("()")


def _lead_sentence(lead: Lead, block: Block, names: Names) -> str:
    ahead, behind, name = names[lead.ahead], names[lead.behind], _step_name(block)
    last = f"{name} {lead.steps[-1]:,.12g}"
    assert block.curves is not None
    runs = (run for side in (lead.ahead, lead.behind) for run in block.curves.systems[side].runs.values())
    if any(max(run, default=0) > lead.steps[-1] for run in runs):
        last += ", the last that all their runs have"
    if lead.since is None:
        return f"Between {ahead} and {behind}, no lead is shown to last until {last}."
    verb = "scores higher than" if block.higher_is_better is None else "is ahead of"
    if lead.since == lead.steps[-1]:
        return f"{ahead} {verb} {behind} at {last}, but that is not shown for the one before."
    return f"{ahead} {verb} {behind} from {name} {lead.since:,.12g} to {last}."


def lead_sentences(block: Block, names: Names) -> list[str]:
    """From which step on each lead holds."""
    leads = block.curves.leads if block.curves else []
    return [_lead_sentence(lead, block, names) for lead in leads[:_MOST_LEADS]]


def _series(curve: Curve, label: str) -> Series:
    band = [
        (step, low, high)
        for step, (low, high) in curve.intervals.items()
        if low is not None and high is not None
    ]
    runs = [list(scores.items()) for scores in curve.runs.values()]
    return Series(label, list(curve.means.items()), band, runs[:_MOST_RUNS_DRAWN])


def _limits(series: list[Series]) -> tuple[tuple[float, float], bool]:
    """An untrained model's score, or the band of two runs, must not squeeze the rest together. It also says
    whether the first steps are left off the scale for that."""
    steps, scores = np.array([p for own in series for line in (own.line, *own.faint_lines) for p in line]).T
    later = scores[steps >= steps.min() + 0.15 * np.ptp(steps)]
    is_cut = len(set(steps)) > 5 and np.ptp(scores) > 3 * np.ptp(later) > 0
    shown = later if is_cut else scores
    ends = [end for own in series for _, *both in own.band for end in both]
    reach = 0.0 if is_cut else 0.5 * np.ptp(shown)
    shown = np.append(shown, np.clip(ends, shown.min() - reach, shown.max() + reach))
    return (float(shown.min()), float(shown.max())), bool(is_cut)


def _rules(curves: Curves) -> list[float]:
    """Where there is one pair, the step from which its lead holds."""
    return [lead.since for lead in curves.leads if lead.since is not None] if len(curves.leads) == 1 else []


def _caption(block: Block, names: Names, drawn: list[str], is_cut: bool) -> list[str]:
    curves, name = block.curves, _step_name(block)
    assert curves is not None
    said = [
        f"{block_name(block)} by {name}. A thick line is a system’s mean, with its {confidence(block)} "
        f"interval at each {name}, and the thin lines are single runs."
    ]
    if any(len(curves.systems[system].runs) > _MOST_RUNS_DRAWN for system in drawn):
        said.append(f"Of those it shows {_MOST_RUNS_DRAWN} for each system.")
    if len(drawn) < len(curves.systems):
        said.append(f"It shows {len(drawn)} of {len(curves.systems)} systems.")
    if is_cut:
        said.append("The start lies off the scale.")
    if curves.is_thinned:
        said.append(f"About {MOST_STEPS} evenly spaced steps are drawn and tested.")
    said += lead_sentences(block, names)
    if _rules(curves):
        said.append("The dashed line is where that starts.")
    if any(lead.since is not None for lead in curves.leads):
        said.append(
            f"A lead counts from where it is more than luck at every later {name} too, which keeps false "
            f"alarms to {100 * block.question.alpha:g}% over all looks and pairs."
        )
    return said


def _chart(block: Block, names: Names) -> LineChart | None:
    """The best systems first."""
    if block.curves is None:
        return None
    curves = block.curves.systems
    drawn = [name for name in block.ranked or curves if any(curves[name].runs.values())][:MOST_SERIES]
    series = [_series(curves[name], names[name]) for name in drawn]
    limits, is_cut = _limits(series)
    axis = metric_name(block) + (" (lower is better)" if block.higher_is_better is False else "")
    caption = " ".join(_caption(block, names, drawn, is_cut))
    return LineChart(series, _step_name(block), axis, caption, limits, _rules(block.curves))


def draw_curves(blocks: list[Block], names: Names) -> dict[Block, CurvesPicture]:
    stems = slugs([title_of(block) for block in blocks])
    charts = ((block, stem, _chart(block, names)) for block, stem in zip(blocks, stems, strict=True))
    return {block: CurvesPicture(f"curves-{stem}", chart) for block, stem, chart in charts if chart}
