"""The one way from a design to its results: the loop over metrics and test sets, and the comparisons."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import InputError, warn
from ..stats.comparison import compare_pair, holm, warn_of_odd_runs
from ..stats.dependence import by_property, by_setting
from ..stats.pairs import Options, Pair
from ..stats.results import Comparison, Dependence, Tested
from ..stats.verdicts import dependence_verdict, verdict
from ..tables.panels import Panel, panels
from .design import Design
from .results import Analysis, Block
from .scope import obstacle, scope


def _warn_of_two_scales(block: Block) -> None:
    """Where no run lies between, and the small scores times 100 would be among the large."""
    runs = sorted((float(score), name) for name, sample in block.samples.items() for score in sample.scores)
    small, large = [run for run in runs if 0 < run[0] <= 1], [run for run in runs if run[0] > 1]
    if small and large and 20 * small[-1][0] < large[0][0] <= 100 and 300 * small[-1][0] > large[0][0]:
        warn(
            f"{block.title}: {small[-1][1]} scores {small[-1][0]:.3g} and {large[0][1]} {large[0][0]:.3g}. "
            "If one is "
            "in fractions and the other in percent, the difference is false: put them on one scale."
        )


def _decides(design: Design, panel: Panel) -> bool:
    """Whether runs are added for this metric and test set. The others of a study are only looked at with
    it."""
    rule = design.everything.stopping and design.everything.stopping["rule"]
    return not rule or (panel.text("metric"), panel.text("test_set")) == (rule["metric"], rule["test_set"])


def _margin_and_budget(design: Design, panel: Panel) -> tuple[float | None, int | None]:
    margin, budget, roles = design.request.margin, design.request.max_runs, design.roles
    if stopping := design.everything.stopping:
        if budget not in (None, len(stopping["rule"]["seeds"])):
            raise InputError(f"{panel.table.name}: the study has a budget of its own. Leave out --max-runs.")
        budget = len(stopping["rule"]["seeds"])
        margin = margin or (stopping["rule"]["margin"] if _decides(design, panel) else None)
    elif budget and (roles.shared or len(roles.run) > 1):
        raise InputError(
            f"{panel.table.name}: --max-runs needs runs that are independent seeds, and these are made of "
            f"{' and '.join(roles.run)}. Fix their number beforehand."
        )
    return margin, budget


def _block(design: Design, panel: Panel) -> Block:
    request, known = design.request, panel.metric()
    higher, stated = (False, True) if request.lower_is_better else panel.direction()
    # Beside folds, another shared factor is paired together with the seeds.
    paired = request.paired or bool(design.roles.folds and request.shared)
    options = Options(
        request.claim != "test-set",
        request.test == "item-only",
        paired,
        higher,
        request.alpha,
        *_margin_and_budget(design, panel),
    )
    if request.collapsed is not None:
        panel = replace(panel, collapse=(request.collapsed, options.sign))
    panel.check_tasks()
    averaged_over = panel.averaged_over(request.depends_on)
    block = Block(panel, known, options, panel.samples(), averaged_over, not stated)
    _warn_of_two_scales(block)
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
        warn_of_odd_runs(sample, options)
        if len(sample.models) == 1 < len(sample.runs) and not (sample.fixed or sample.folds):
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


def _adjusted(ps: list[float | None], correction: str) -> list[float | None]:
    """The one place that corrects p values."""
    return holm(ps) if correction == "holm" else ps


def correct(family: Sequence[Tested], correction: str) -> None:
    ps = [result.p for result in family]
    for result, adjusted in zip(family, _adjusted(ps, correction), strict=True):
        result.p_unadjusted, result.p, result.correction = result.p, adjusted, correction
        result.comparisons = len(ps) - ps.count(None)


def _dependence(panel: Panel, pair: Pair, name: str) -> Dependence:
    if panel.is_setting(name):
        samples = panel.samples(panel.table.column(name))
        return by_setting(pair, name, samples[pair.system.name], samples[pair.baseline.name])
    if pair.system.items is None:
        raise InputError(
            f"{panel.table.name}: '{name}' is no column, and a property of the input needs sentence scores. "
            f"{panel.table.choices(name)}"
        )
    return by_property(pair, name, panel.item_property(name))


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


def _decide(family: list[Comparison], correction: str, alpha: float) -> None:
    correct(family, correction)
    not_worse = _adjusted([result.p_non_inferior for result in family], correction)
    alike = _adjusted([result.p_equivalent for result in family], correction)
    for result, *ps in zip(family, not_worse, alike, strict=True):
        result.p_non_inferior, result.p_equivalent = ps
        result.non_inferior, result.equivalent = (None if p is None else p < alpha for p in ps)
        if result.p is not None:
            result.better = result.p < alpha and (result.difference > 0) == result.higher_is_better


def _decide_to_stop(result: Comparison, pair: Pair, ended: bool) -> None:
    """`ended` is for a study that has run out of seeds."""
    look, options = pair.look, pair.options
    if look is None:
        return
    if result.p is not None and result.p < options.alpha:
        result.decision = "different"
    elif result.equivalent:
        result.decision = "equivalent"
    else:
        result.too_few_items = pair.found.se > 0 and look.hopeless(
            pair.found, options.margin or 0, options.alpha
        )
        result.decision = (
            "undecided" if ended or result.too_few_items or look.runs == look.budget else "continue"
        )


def add_comparisons(analysis: Analysis) -> None:
    """The comparisons of a family are corrected together, and so are the dependences asked for."""
    request, stopping = analysis.design.request, analysis.design.everything.stopping
    for family in analysis.families():
        for block in family:
            for pair in block.pairs.values():
                try:
                    _compare(block, pair, analysis.design)
                except InputError as error:
                    block.faults.append(error)
        _decide(
            [result for block in family for result in block.comparisons], request.correction, request.alpha
        )
        correct([result for block in family for result in block.dependences], request.correction)
        for block in family:
            for result in block.comparisons:
                pair = block.pairs[result.system]
                result.scope = scope(analysis.design, block, pair.sides, pair.new_items)
                result.unit = block.unit
                if _decides(analysis.design, block.panel):
                    _decide_to_stop(result, pair, bool(stopping and stopping["ended"]))
                result.verdict = verdict(result, pair, block.descriptive, obstacle(pair))
            for dependence in block.dependences:
                dependence.verdict = dependence_verdict(dependence, request.alpha)
