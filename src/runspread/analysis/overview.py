"""All that a report shows. Each part is a function that adds to the blocks of the one analysis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import InputError, quietly, warn
from ..stats.levels import combine
from ..tables.load import answered, never_pooled, split, varies_within
from ..tables.panels import panels
from ..tables.roles import system_label
from .core import add_comparisons, analyse
from .design import Design, find_design, with_roles
from .planning import add_needs, add_summaries
from .results import Analysis, Block
from .standings import add_standings
from .survival import TEST_SET, Cell, survivals
from .variance import shares, warn_of_confounding

FEW_RUNS = 3


def _further_questions(analysis: Analysis) -> Iterator[Design]:
    """What nobody asked, each as the design of a `compare --depends-on` of its own."""
    design, roles = analysis.design, analysis.design.roles
    request, scores = design.request, design.everything
    if not request.depends_on:
        has_items = any(s.items is not None for block in analysis.blocks for s in block.samples.values())
        has_text = scores.table.find("source", "text") or any(
            scores.sentences(b.test_set or "") for b in analysis.blocks
        )
        if names := design.properties or ["length"] * bool(has_items and has_text):
            yield replace(design, request=replace(request, depends_on=names))
    taken = [
        *(roles.system[:1] if design.is_study else [*roles.system, *roles.run]),
        *map(scores.table.find, request.depends_on),
    ]
    for setting in design.conditions:
        if setting not in taken and len(design.levels(setting)) > 1:
            asked = replace(request, depends_on=[setting])
            if design.is_study:  # its first methodological factor then names the system
                system = roles.system[:1]
                asked = replace(
                    asked,
                    system=system,
                    run=roles.run,
                    baseline=design.baseline_levels.get(system[0]) or None,
                )
            yield find_design(scores, asked) if design.is_study else replace(design, request=asked)


def _add_further_dependences(analysis: Analysis) -> None:
    if not any(block.comparisons for block in analysis.blocks):
        return
    try:
        for design in _further_questions(analysis):
            for other in analyse(design, add_comparisons).blocks:
                if block := analysis.block_at(other.panel.levels):
                    block.dependences += [found for found in other.dependences if found.levels]
                    block.why_empty |= other.why_empty
    except InputError as error:
        for block in analysis.blocks:
            block.why_empty["depends"] = str(error)


def _add_ranking(analysis: Analysis) -> None:
    design, roles = analysis.design, analysis.design.roles
    table = answered(design.everything.table)
    table = table.take(~np.isnan(table.numbers(roles.score)))
    factors = design.factors
    if roles.folds:  # a fold's number means nothing in another repetition, and a run may just name the fold
        spare = [c for c in roles.run if not varies_within(table, c, [*roles.system, *roles.folds])]
        factors = [name for name in factors if name == roles.folds[0] or name not in spare]
        table = table.assign({roles.folds[0]: combine([table.levels(name).codes for name in roles.folds])})
    pooled = [*roles.by, *roles.system, *filter(None, [roles.over])]
    for levels, rows in split(table, [*never_pooled(table, pooled), *roles.by]):
        if block := analysis.block_at(levels):
            try:
                block.ranking = shares(
                    table.take(rows),
                    roles.score,
                    factors,
                    roles.item,
                    design.classes,
                    design.is_study,
                    roles.over,
                )
            except InputError as error:
                block.why_empty["variance"] = str(error)


def _add_cells(analysis: Analysis) -> None:
    """One sample for each combination of all factors but the seeds."""
    design, conditions = analysis.design, analysis.design.conditions
    shared = design.roles.shared if design.seeds == design.roles.run else 0
    scores, roles = (
        design.everything,
        replace(design.roles, system=conditions, run=design.seeds, shared=shared),
    )
    if design.is_study and conditions:
        scores, roles = with_roles(
            scores, replace(design.request, system=conditions, run=roles.run, depends_on=[])
        )
    for panel in panels(scores, roles, None):
        if block := analysis.block_at(panel.levels):
            samples = replace(panel, collapse=block.panel.collapse).samples()
            labelled = ((levels, system_label(levels)) for levels, _ in split(panel.table, conditions))
            block.cells = [Cell(levels, samples[label]) for levels, label in labelled if label in samples]


def _add_survivals(analysis: Analysis) -> None:
    """Against the baseline; or, where that is merely the table's first system, against the best."""
    design = analysis.design
    by_metric: dict[str, list[Block]] = {}
    for block in analysis.blocks:
        by_metric.setdefault(block.metric, []).append(block)
    for blocks in by_metric.values():
        against = (
            design.baseline_levels if design.has_baseline else design.levels_of(blocks[0].standings[0].system)
        )
        cells = [
            Cell({TEST_SET: block.test_set or "", **block.levels, **cell.levels}, cell.sample)
            for block in blocks
            for cell in block.cells
        ]
        baselines = {name: against.get(name) or None for name in design.contrasted}
        found = survivals(cells, baselines, blocks[0].options)
        for block in blocks:
            block.survivals = found


def overview(design: Design) -> Analysis:
    analysis = analyse(design, add_summaries, add_comparisons, add_standings)
    with quietly():
        for add in (add_needs, _add_ranking, _add_cells, _add_survivals, _add_further_dependences):
            add(analysis)
    for block in analysis.blocks:
        for fault in block.faults:
            warn(str(fault))
    few = {
        name: s.n
        for block in analysis.blocks
        for name, s in block.systems.items()
        if s.n < FEW_RUNS and not block.samples[name].fixed
    }
    if few:
        listed = "; ".join(f"{name} ({n})" for name, n in list(few.items())[:6]) + "; ..." * (len(few) > 6)
        warn(f"Too few runs to judge the spread: {listed}. Run {FEW_RUNS} seeds at the least, and better 5.")
    warn_of_confounding(entry for block in analysis.blocks for entry in block.ranking)
    return analysis
