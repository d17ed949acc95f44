"""A grid's cells, one for each combination of all factors but the seeds, and each factor's effect in them."""

from dataclasses import replace

from ..design.axes import RATER
from ..design.design import Design
from ..design.headers import kind_of
from ..design.panels import panels
from ..design.plain import Factors
from ..design.request import Request
from ..design.resolver import resolve
from ..errors import InputError, quietly
from ..tables.scores import Scores
from .core import analyse
from .effects import effects
from .families import correct_effects
from .results import Analysis
from .survival import Cell


def add_cells(analysis: Analysis) -> None:
    design, conditions = analysis.design, analysis.design.conditions
    if set(conditions) == set(design.system) and not design.held:
        for block in analysis.blocks:
            block.cells = [Cell(design.levels_of(name), sample) for name, sample in block.samples.items()]
        return
    if design.is_study and conditions:
        request = replace(design.request, system=conditions, run=design.run, depends_on=[], baseline=None)
        by_condition = resolve(design.everything, request)
    else:
        axes = tuple(axis for axis in design.axes if not set(axis.columns) & set(conditions))
        by_condition = replace(design, axes=axes)
    columns = list(dict.fromkeys([*conditions, *by_condition.system]))
    for panel in panels(by_condition):
        for block in analysis.blocks_within(panel.levels):
            block.cells = [Cell(*cell) for cell in panel.samples_by(columns)]


def _baselines(design: Design) -> dict[str, str]:
    factors = design.everything.factors
    declared = {} if factors is None else dict(zip(factors["name"], factors["baseline"], strict=True))
    return declared | (design.baseline_levels if design.has_baseline else {})


def add_effects(analysis: Analysis) -> None:
    """After the cells. Where runs were added until another question had an answer, no test of an effect
    holds."""
    for block in analysis.blocks:
        if not block.question.max_runs:
            block.effects = effects(block.cells, _baselines(analysis.design), block.question)
    correct_effects(analysis)


def is_grid(design: Design) -> bool:
    """With one factor, its effects are the comparisons of the systems."""
    return sum(len(design.levels(name)) > 1 for name in design.conditions) > 1


def effects_of_ranked(scores: Scores, request: Request, factors: Factors) -> Analysis | None:
    """For `rank`. None where its factors and the runs do not tell the rows apart."""
    seeds = [
        name for name in factors.names if factors.classes.get(name) == "arbitrary" or name in factors.nested
    ]
    raters = [name for name in factors.names if kind_of(name) is RATER or name == request.rater]
    conditions = [name for name in factors.names if name not in (*seeds, *raters)]
    if not conditions:
        return None
    try:
        with quietly():
            analysis = analyse(resolve(scores, replace(request, system=conditions, run=seeds, factor=[])))
    except InputError:
        return None
    for block in analysis.blocks:
        block.cells = [
            Cell(analysis.design.levels_of(name), sample) for name, sample in block.samples.items()
        ]
    add_effects(analysis)
    return analysis
