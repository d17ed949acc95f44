"""The one way from a design to its results: the loop over metrics and test sets, and the comparisons."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..errors import InputError, quietly, warn
from ..stats.comparison import Options, Pair, compare_pair, holm, warn_of_copies
from ..stats.results import Dependence, Tested
from ..stats.verdicts import dependence_verdict, verdict
from ..tables.panels import Panel, panels
from .design import Design
from .results import Analysis, Block, Lead


def _block(design: Design, panel: Panel) -> Block:
    request, known = design.request, panel.metric()
    higher = not request.lower_is_better and (known is None or known.higher_is_better)
    options = Options(
        request.claim == "new-items", request.test == "item-only", request.paired, higher, request.alpha
    )
    averaged_over = panel.averaged_over(request.depends_on)
    block = Block(panel, known, options, panel.samples(), averaged_over)
    baseline = block.samples.get(design.baseline or "")
    if baseline is None and design.baseline is not None:
        warn(
            f"{panel.table.name}: {design.baseline} has no scores for {block.title}, so nothing is "
            "compared there."
        )
    if baseline and options.item_only and baseline.items is None:
        raise InputError(
            f"{panel.table.name}: the item-only test needs sentence scores. Name them with --item."
        )
    for name, sample in block.samples.items():
        warn_of_copies(sample)
        if len(sample.models) == 1 < len(sample.runs):
            warn(f"All runs of {name} come from one trained model, so the verdict is about that model.")
        if baseline and sample is not baseline:
            try:
                block.pairs[name] = Pair(sample, baseline, options)
            except InputError as error:
                block.faults.append(error)
    return block


def analyse(design: Design, *parts: Callable[[Analysis], None]) -> Analysis:
    """Each of `parts` adds its results to every block."""
    blocks = (
        _block(design, panel)
        for panel in panels(design.compared, design.roles, design.request.dev, design.request.depends_on)
    )
    analysis = Analysis(design, [block for block in blocks if block.samples])
    for add in parts:
        add(analysis)
    return analysis


def correct(family: Sequence[Tested], correction: str, untested: int = 0) -> None:
    """The one place that corrects p values. `untested` tests that could have been made count as p = 1."""
    ps = [*(result.p for result in family), *[1.0] * untested]
    for result, adjusted in zip(family, holm(ps) if correction == "holm" else ps, strict=False):
        result.p_unadjusted, result.p, result.correction = result.p, adjusted, correction
        result.comparisons = len(ps) - ps.count(None)


def _dependence(panel: Panel, pair: Pair, name: str) -> Dependence:
    if panel.is_setting(name):
        samples = panel.samples(panel.table.column(name))
        return pair.by_setting(name, samples[pair.system.name], samples[pair.baseline.name])
    if pair.system.items is None:
        raise InputError(
            f"{panel.table.name}: '{name}' is no column, and a property of the input needs sentence scores. "
            f"{panel.table.choices(name)}"
        )
    return pair.by_property(name, panel.item_property(name))


def _compare(block: Block, pair: Pair, design: Design) -> None:
    result = compare_pair(pair)
    result.run_factors, result.averaged_over = design.roles.run, block.averaged_over
    result.missing = max(result.missing, block.panel.missing(result.system, result.baseline))
    block.comparisons.append(result)
    for name in design.request.depends_on:
        try:
            result.depends_on.append(_dependence(block.panel, pair, name))
        except InputError as error:
            block.faults.append(error)
            block.why_empty["depends"] = str(error)
    block.dependences += result.depends_on


def add_comparisons(analysis: Analysis) -> None:
    """The comparisons of a family are corrected together, and so are the dependences asked for."""
    request = analysis.design.request
    for family in analysis.families():
        for block in family:
            for pair in block.pairs.values():
                try:
                    _compare(block, pair, analysis.design)
                except InputError as error:
                    block.faults.append(error)
        correct([result for block in family for result in block.comparisons], request.correction)
        correct([result for block in family for result in block.dependences], request.correction)
        for block in family:
            for result in block.comparisons:
                result.verdict = verdict(result, request.alpha, bool(block.known and block.known.descriptive))
            for dependence in block.dependences:
                dependence.verdict = dependence_verdict(dependence, request.alpha)


def add_lead(analysis: Analysis) -> None:
    """The leader is chosen after the scores are seen, so any pair of systems could have been the one that is
    tested. The correction therefore counts all pairs."""
    for block in analysis.blocks:
        sign = 1 if block.options.higher_is_better else -1
        best, *others = sorted(block.samples.values(), key=lambda sample: -sign * sample.scores.mean())
        with quietly(), suppress(InputError):  # two systems with no item in common
            rivals = [compare_pair(Pair(best, other, block.options)) for other in others]
            correct(rivals, "holm", untested=math.comb(len(others), 2))
            block.lead = Lead(best.name, rivals)
