"""Sets each reproduction against the original: every published number, and the order of every pair."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

import numpy as np

from ..design.axes import FOLD, RATER
from ..design.counterparts import (
    conditions_of,
    counterparts,
    is_unnamed,
    original_design,
    same_systems,
    test_set_of,
)
from ..design.design import Design
from ..design.directions import Direction
from ..design.headers import known_metric
from ..design.likeness import refuse_two_scales
from ..design.resolver import resolve
from ..design.scales import off_the_scale, start_of
from ..design.sides import Side, Sides
from ..errors import InputError, quietly
from ..stats.alignment import MismatchError
from ..stats.correction import holm
from ..stats.pairs import Obstacle, Pair
from ..stats.reproduction import correlation, gap_between, mean_of, p_before_rounding, p_within, rounds_to
from ..stats.samples import Sample
from ..stats.variation import describe
from ..tables.rows import split
from .core import analyse
from .families import correct_family
from .notes import Noted
from .reproduced import Agreement, Assessment, Finding, Number, Reproduction
from .results import Analysis, Block

_MOST_CONDITIONS = 100
_MOST_DECIMALS = 12
_NO_SPREAD = (
    Obstacle.ONE_RUN,
    Obstacle.RUNS_DO_NOT_VARY,
    Obstacle.ITEMS_DO_NOT_VARY,
    Obstacle.NO_STANDARD_ERROR,
    Obstacle.NOTHING_SAMPLED,
)


def _averaged_axes(*designs: Design) -> set[str]:
    """Those that a published number is a mean over. It is of one seed, one prompt and one random split."""
    axes = (axis for design in designs for axis in design.run_axes)
    return {axis.name for axis in axes if axis.kind in (RATER, FOLD) and not axis.drawn}


def _decimals(block: Block) -> int:
    """Those that the block's scores were printed with. A mean of several is not rounded."""
    if any(len(sample.runs) > 1 or sample.items is not None for sample in block.samples.values()):
        return _MOST_DECIMALS
    table, score = block.panel.table, block.design.columns.score
    written = [text for text in table.levels(score).names if text.replace(".", "", 1).lstrip("-").isdecimal()]
    written += [
        str(value).removesuffix(".0") for value in table.numbers(score).tolist() if math.isfinite(value)
    ]
    return min(max(0, *(-int(Decimal(text).as_tuple().exponent) for text in written)), _MOST_DECIMALS)


def _cv_star(samples: Sequence[Sample], scale: Sequence[float] | None) -> float | None:
    """Every run is one measurement, as in Belz, Popović and Mille (2022)."""
    values, start = np.concatenate([_measurements(sample) for sample in samples]), start_of(scale)
    cv_star = describe(values, start)["cv_star"]
    return cv_star if values.min() >= start and math.isfinite(cv_star) else None


def _measurements(sample: Sample) -> np.ndarray:
    """A score for each seed. Its prompts, raters or folds are parts of one measurement."""
    seeds = sample.cells([axis for axis in sample.axes if axis.is_seed])
    if not seeds.any():
        return np.array([mean_of(sample)])
    return np.bincount(seeds, sample.scores) / np.bincount(seeds)


def _number(theirs: Sample, ours: Sample, their_block: Block, block: Block, decimals: int) -> Number:
    request, original = their_block.design.request, mean_of(theirs)
    gap = gap_between(ours, theirs, _averaged_axes(block.design, their_block.design))
    p = gap.p
    if p is not None and p < request.alpha and rounds_to(ours.scores, original, decimals):
        p = p_before_rounding(gap, decimals)
    return Number(
        p=p,
        p_unadjusted=p,
        block=block,
        their_block=their_block,
        theirs=theirs,
        ours=ours,
        original=original,
        mean=mean_of(ours),
        decimals=decimals,
        gap=gap,
        cv_star=_cv_star([theirs, ours], request.scale),
        p_equivalent=None if request.margin is None else p_within(gap, request.margin),
    )


def _are_tied(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15)


def _finding(leader: Number, rival: Number, direction: Direction) -> Finding:
    """The test is that of `compare`. Where only one of the two has several runs, the other counts as one
    more of those."""
    block, sign = leader.block, direction.sign
    pair = Pair(leader.ours, rival.ours, block.question)
    p = pair.p
    if pair.obstacle is Obstacle.ONE_RUN:
        p = gap_between(pair.system, pair.baseline, _averaged_axes(block.design)).p
    is_tie = _are_tied(leader.mean, leader.mean - pair.difference)
    return Finding(
        p=p,
        p_unadjusted=p,
        block=block,
        system=leader.ours.name,
        rival=rival.ours.name,
        original_lead=sign * (leader.original - rival.original),
        lead=0.0 if is_tie else sign * pair.difference,
        higher_is_better=direction.higher_is_better,
        by_order_alone=p is None and pair.obstacle in _NO_SPREAD,
    )


def _direction(theirs: Block, ours: Block) -> Direction:
    """A column that is merely called score says less than the other side's name for the metric."""
    if ours.panel.direction.stated or not (is_unnamed(ours.metric) or ours.higher_is_better is None):
        return ours.panel.direction
    is_named = theirs.panel.direction.stated or not is_unnamed(theirs.metric)
    return (theirs if is_named else ours).panel.direction


def _refuse_two_scales(pairs: list[tuple[Sample, Sample]], ours: Block, sign: int) -> None:
    """A score below 1 that runspread made from text is in percent all the same."""
    scored_here = known_metric(ours.signature)
    is_percent = scored_here and scored_here.reads_text and all(mean_of(theirs) > 1 for theirs, _ in pairs)
    if is_percent or ours.design.request.collapsed is not None:
        return
    totals = [
        Sample(f"{sample.name} in {side}" if ours.design.system else side, sample.runs, sample.scores)
        for pair in pairs
        for side, sample in zip(("the original", "the reproduction"), pair, strict=True)
    ]
    refuse_two_scales(ours.panel.table, totals, sign)


def _add_block(reproduction: Reproduction, theirs: Block, ours: Block, names: dict[str, str]) -> None:
    pairs = [
        (sample, ours.samples[names[name]])
        for name, sample in theirs.samples.items()
        if names.get(name) in ours.samples
    ]
    if not pairs:
        return
    direction = _direction(theirs, ours)
    sign = direction.sign
    _refuse_two_scales(pairs, ours, sign)
    decimals = _decimals(theirs)
    numbers = [_number(*pair, theirs, ours, decimals) for pair in pairs]
    ordered = list(combinations(sorted(numbers, key=lambda number: -sign * number.original), 2))
    findings = [_finding(a, b, direction) for a, b in ordered if not _are_tied(a.original, b.original)]
    same_order = sum(finding.lead > 0 for finding in findings) / len(findings) if findings else None
    alike = correlation([number.original for number in numbers], [number.mean for number in numbers])
    reproduction.numbers += numbers
    reproduction.findings += findings
    reproduction.ties += len(ordered) - len(findings)
    reproduction.agreements.append(Agreement(ours, len(numbers), alike, same_order))


def _correct(reproduction: Reproduction) -> None:
    """The numbers are one family and the findings another, since one sentence counts each."""
    request, numbers = reproduction.analysis.design.request, reproduction.numbers
    correct_family(numbers, request.correction, request.alpha)
    correct_family(reproduction.findings, request.correction, request.alpha)
    if request.correction == "holm":
        for number, p in zip(numbers, holm([number.p_equivalent for number in numbers]), strict=True):
            number.p_equivalent = p


def _not_rerun(reproduction: Reproduction, original: Analysis) -> Iterator[tuple[Block, list[str]]]:
    """A metric or test set that the options leave out of our side is not missed."""
    request = reproduction.analysis.design.request
    rerun = {number.theirs for number in reproduction.numbers}
    for block in original.blocks:
        lacking = [name for name, sample in block.samples.items() if sample not in rerun]
        is_unasked = (request.metric or request.score) and len(lacking) == len(block.samples)
        if lacking and not is_unasked:
            yield block, lacking


def _reproductions(study: str, original: Analysis, ours: Analysis) -> list[Reproduction]:
    """One for each level of the conditions that the original says nothing of."""
    blocks = {block.panel: block for block in (*original.blocks, *ours.blocks)}
    names = same_systems(original.design, ours.design)
    by_conditions: dict[object, Reproduction] = {}
    for match in counterparts([b.panel for b in original.blocks], [b.panel for b in ours.blocks]):
        reproduction = by_conditions.setdefault(
            match.conditions, Reproduction(study, dict(match.conditions), ours)
        )
        _add_block(reproduction, blocks[match.theirs], blocks[match.ours], names)
    for reproduction in by_conditions.values():
        reproduction.not_rerun += _not_rerun(reproduction, original)
        _correct(reproduction)
    return [reproduction for reproduction in by_conditions.values() if reproduction.numbers]


def _under_incidental_levels(side: Side, original: Analysis, design: Design) -> Iterator[Reproduction]:
    """The levels that the study holds unasked come first. A factor that does not apply fits any level."""
    held = {name: level for name, level in design.held.items() if design.classes.get(name) == "incidental"}
    table = side.scores.table
    present = (tuple(levels[name] or held[name] for name in held) for levels, _ in split(table, list(held)))
    for levels in list(dict.fromkeys([tuple(held.values()), *present]))[:_MOST_CONDITIONS] if held else []:
        conditions, rows = dict(zip(held, levels, strict=True)), np.ones(len(table), dtype=bool)
        for name, level in conditions.items():
            rows &= np.isin(table.levels(name).text(), [level, ""])
        scores = replace(side.scores, table=table.take(rows))
        if np.isnan(scores.table.numbers(design.columns.score)).all():
            continue
        ours = analyse(resolve(scores, replace(side.request, baseline=None)))
        for reproduction in _reproductions(side.name, original, ours):
            reproduction.conditions |= conditions
            yield reproduction


def _contents(analysis: Analysis) -> str:
    def some(names: Iterator[str | None]) -> str:
        return ", ".join(list(dict.fromkeys(filter(None, names)))[:8])

    blocks = analysis.blocks
    places = some(
        name
        for block in blocks
        for name in (*sorted(test_set_of(block.panel)), *conditions_of(block.panel).values())
    )
    metrics = some(block.metric for block in blocks) + (f" on {places}" if places else "")
    return f"{metrics} for {some(name for block in blocks for name in block.samples)}"


def _add_overall_cv(reproductions: list[Reproduction], scale: Sequence[float] | None) -> None:
    by_published: dict[tuple[str, ...], list[Number]] = {}
    for number in (number for reproduction in reproductions for number in reproduction.numbers):
        place = (number.theirs.name, *number.their_block.panel.levels.values())
        by_published.setdefault(place, []).append(number)
    for numbers in by_published.values():
        overall = _cv_star([numbers[0].theirs, *(number.ours for number in numbers)], scale)
        for number in numbers:
            number.cv_star_all = overall


def _add_side(assessment: Assessment, side: Side, original_side: Side) -> None:
    design = resolve(side.scores, side.request)
    # Unasked, a study holds some factors and averages its tasks. Here the original says which level it had.
    unasked = [*design.held, *([design.over] if design.over and not side.request.over else [])]
    if stated := [name for name in unasked if original_side.scores.table.find(name)]:
        side = replace(side, request=replace(side.request, by=[*side.request.by, *stated]))
        design = resolve(side.scores, side.request)
    ours = analyse(design)
    original = analyse(original_design(original_side, ours.design))
    reproductions = _reproductions(side.name, original, ours)
    if not reproductions:
        raise InputError(
            f"{side.scores.table.name}: the two sides have no score in common. The original has "
            f"{_contents(original)}, and '{side.name}' has {_contents(ours)}. Name them alike."
        )
    assessment.reproductions.extend(reproductions)
    notes = [*original.notes, *ours.notes]
    assessment.notes.extend(note for note in notes if note.kind is not Noted.NOT_COMPARED)
    numbers = [number for reproduction in reproductions for number in reproduction.numbers]
    for block in dict.fromkeys(block for number in numbers for block in (number.their_block, number.block)):
        if fault := off_the_scale(
            block.panel.table, block.design.columns.score, assessment.scale, ours.design.is_study
        ):
            assessment.faults.append(fault)
    with quietly():
        assessment.incidental.extend(_under_incidental_levels(side, original, ours.design))


def assess(sides: Sides) -> Assessment:
    """What cannot be assessed is among the result's `faults`, so that a study still gets its report."""
    assert sides.original is not None
    request = sides.original.request
    scale = None if request.scale is None else (float(request.scale[0]), float(request.scale[1]))
    assessment = Assessment(sides.published_by, [], [], request.margin, scale, [], [])
    for side in sides.reruns:
        try:
            _add_side(assessment, side, sides.original)
        except (InputError, MismatchError) as fault:
            assessment.faults.append(fault)
    _add_overall_cv(assessment.reproductions, scale)
    return assessment
