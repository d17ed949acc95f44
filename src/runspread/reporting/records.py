"""An analysis as plain records: what `--json` prints, and what the Python functions return."""

from typing import TYPE_CHECKING, Any

from ..analysis.comparison import Comparison, Dependence
from ..analysis.effects import Effect
from ..analysis.regressions import Check, Gate, Outcome
from ..analysis.results import Analysis, Block
from ..design.headers import Columns
from ..stats.pairs import Pair
from ..stats.samples import Sample
from ..stats.standing import own_estimate
from ..stats.variation import without_nan
from .names import metric_name, title_of, unit_of
from .scorers import pair_keys, system_keys
from .words.advice import advice
from .words.effects import effect_sentence
from .words.tests import block_scope, scope, test_name
from .words.verdicts import dependence_verdict, level_name, verdict

if TYPE_CHECKING:
    from ..analysis.spread import Spreads
    from ..analysis.variance import Ranking

Record = dict[str, Any]

_PLAN_KEYS = (
    *("system", "baseline", "claim", "difference", "detectable", "runs_needed", "items_needed"),
    *("documents_needed", "tasks_needed", "levels_needed", "runs_for_equivalence", "runs_to_be_safe"),
    *("raters_needed", "labels_needed", "detectable_with_twice"),
)


def _place(block: Block) -> Record:
    """The columns of --by are named as they were typed."""
    design = block.design
    typed = [*design.request.by, *design.by[len(design.request.by) :]]
    return {
        "test_set": block.test_set,
        "metric": block.panel.metric_name,
        "levels": {name: block.panel.levels[column] for name, column in zip(typed, design.by, strict=True)},
        "at": block.panel.at,
        "columns": {
            "score": design.columns.score,
            "system": design.system,
            "run": design.run,
            "item": design.item,
            "document": design.document,
            "task": design.over,
            "rater": design.rater,
            "unused": design.unused,
        },
    }


def _metric(block: Block) -> Record:
    return {
        "signature": block.signature,
        "higher_is_better": block.higher_is_better,
        "assumed_direction": not block.panel.direction.stated,
    }


def _evidence(result: Comparison) -> Record:
    return {"difference": result.difference, "ci": result.ci, "p": result.p}


def _corrected(result: Comparison | Dependence) -> Record:
    return {
        "p": result.p,
        "p_unadjusted": result.p_unadjusted,
        "correction": result.correction,
        "comparisons": result.family,
    }


def _dependence(result: Dependence, alpha: float) -> Record:
    trend = result.trend
    levels = [{"level": level_name(own), "difference": own.difference, "ci": own.ci} for own in trend.levels]
    said = dependence_verdict(result, alpha)
    return {
        "ci": trend.ci,
        **_corrected(result),
        "verdict": said,
        "name": result.name,
        "slope": trend.slope,
        "levels": levels,
    }


def _claim(pair: Pair) -> str:
    if pair.question.item_only:
        return "these-runs"
    if pair.system.item_set.new_tasks:
        return "new-tasks"
    return "new-items" if pair.new_items else "test-set"


def _side(sample: Sample, new_items: bool, prefix: str) -> Record:
    values = {
        "mean": own_estimate(sample, new_items).value,
        "runs": len(sample.runs),
        "fixed": sample.fixed,
        "collapsed": sample.losses.collapsed,
        "failed": sample.losses.failed,
        "cut_off": sample.losses.cut_off,
    }
    return {prefix + key: value for key, value in values.items()}


def _tasks(block: Block, system: str) -> list[Record]:
    return [
        {
            "task": task,
            "mean": own_estimate(result.pair.system, result.pair.new_items).value,
            "baseline_mean": own_estimate(result.pair.baseline, result.pair.new_items).value,
            **_evidence(result),
        }
        for task, part in block.tasks.items()
        for result in part.comparisons
        if result.system == system
    ]


def _gate_keys(checks: list[Check]) -> Record:
    """With `not-worse`, these take the place of what the comparison says by itself."""
    described = [
        {
            "task": check.task,
            "outcome": check.outcome.value,
            "difference": check.comparison and check.comparison.difference,
            "p": check.p,
            "detectable": check.detectable,
        }
        for check in checks
    ]
    return {
        "worse": any(check.outcome is Outcome.WORSE for check in checks),
        "met": all(check.outcome is Outcome.PASSED for check in checks),
        "checks": without_nan(described),
    }


def comparison_record(result: Comparison, block: Block, gate: Gate | None = None) -> Record:
    pair, design, best, outputs = result.pair, block.design, result.best, result.of_these_outputs
    has_direction, residual_sd = block.higher_is_better is not None, pair.estimate.residual_sd
    if gate:
        required = _gate_keys(gate.checks_of(block, result.system))
    else:
        required = {"met": design.request.require and result.meets(design.request.require), "checks": []}
    return {
        "system": result.system,
        "baseline": result.baseline,
        **_evidence(result),
        **_corrected(result),
        "verdict": verdict(result, block),
        "better": result.winner == result.system if has_direction and result.p is not None else None,
        "worse": result.winner == result.baseline if has_direction and result.p is not None else None,
        "effect_size": result.difference / residual_sd if residual_sd else None,
        "identical": result.identical,
        "test": test_name(pair),
        "few_values": pair.estimate.rests_on_few_values(pair.level(result.alpha)),
        "claim": _claim(pair),
        "scope": scope(block, pair.sides),
        **_side(pair.system, pair.new_items, ""),
        **_side(pair.baseline, pair.new_items, "baseline_"),
        **pair.system.sizes._asdict(),
        "missing": max(pair.holes + pair.left_out.items, block.panel.missing(result.system, result.baseline)),
        "win_probability": result.win_probability,
        "sentence_only": outputs and _evidence(outputs),
        "best": best
        and _evidence(best) | {"run": best.pair.system.runs[0], "baseline_run": best.pair.baseline.runs[0]},
        "margin": block.question.margin,
        "p_non_inferior": result.p_non_inferior if has_direction else None,
        "p_equivalent": result.p_equivalent,
        "non_inferior": result.non_inferior if has_direction else None,
        "equivalent": result.equivalent,
        "decision": result.decision,
        "too_few_items": result.too_few_items,
        **pair_keys(result, block),
        "unit": unit_of(block),
        "run_factors": design.run,
        "averaged_over": design.averaged_over,
        "held": design.held,
        "depends_on": [_dependence(dependence, result.alpha) for dependence in result.depends_on],
        **_place(block),
        **_metric(block),
        "by_task": _tasks(block, result.system),
        **required,
    }


def _not_compared(analysis: Analysis, keys: Record, gate: Gate | None) -> list[Record]:
    """A gate must not pass a system in silence, so each one that was not compared gets a record too."""
    records: list[Record] = []
    baseline = analysis.design.baseline
    for block in [*analysis.blocks, *analysis.empty_blocks]:
        for name in analysis.design.systems:
            lacking = name if name in block.absent else baseline if baseline in block.absent else None
            if name != baseline and lacking is not None:
                said = f"No verdict on {name}: {lacking} has no scores for {title_of(block)}."
                named = {
                    "system": name,
                    "baseline": baseline,
                    "verdict": said,
                    "met": False,
                    "ci": [None, None],
                    "checks": _gate_keys(gate.checks_of(block, name))["checks"] if gate else [],
                }
                records.append(
                    dict.fromkeys(keys)
                    | named
                    | {"depends_on": [], "by_task": []}
                    | _place(block)
                    | _metric(block)
                )
    return records


def comparison_records(analysis: Analysis, gate: Gate | None = None) -> list[Record]:
    records = [
        comparison_record(result, block, gate) for block in analysis.blocks for result in block.comparisons
    ]
    return records + _not_compared(analysis, records[0], gate) if analysis.design.request.require else records


def _decision(block: Block, system: str) -> str | None:
    if not block.question.max_runs:
        return None
    return "continue" if system in block.wanting_runs else "stop"


def standing_records(analysis: Analysis) -> list[Record]:
    records = []
    for block in analysis.blocks:
        common = {"scope": block_scope(block), **_place(block), **_metric(block)}
        for standing in block.standings:
            sample = standing.sample
            record = {
                "system": sample.name,
                "mean": standing.mean,
                "ci": standing.ci,
                "runs": len(sample.runs),
            }
            record |= sample.sizes._asdict()
            record |= {
                "fixed": sample.fixed,
                "collapsed": sample.losses.collapsed,
                "failed": sample.losses.failed,
            }
            record |= {
                key: getattr(standing, key) for key in ("rank", "beats", "beaten_by", "untested", "like_best")
            }
            record |= {
                "clear_winner": block.clear_winner == sample.name,
                "could_be_best": standing.could_be_best,
            }
            record["decision"] = _decision(block, sample.name)
            records.append(record | system_keys(sample, block) | common)
    return records


def _named(effect: Effect) -> Record:
    return {"level": effect.level, "baseline": effect.baseline}


def _effect(effect: Effect, block: Block) -> Record:
    where = [
        {"level": level, "difference": own.value, "ci": own.interval(effect.alpha)}
        for level, own in effect.where.items()
    ]
    record = _named(effect) | {
        "difference": effect.estimate.value,
        "ci": effect.ci,
        "p": effect.p,
        "p_unadjusted": effect.p_unadjusted,
    }
    said = effect_sentence(effect, metric_name(block), block.higher_is_better)
    return without_nan(record | {"verdict": said, "depends_on": effect.depends_on, "where": where})


def plan_records(analysis: Analysis) -> list[Record]:
    records = []
    for block in analysis.blocks:
        for plan in block.plans:
            summary = block.systems[plan.system]
            record = {key: getattr(plan, key) for key in _PLAN_KEYS}
            record |= {"advice": advice(plan, analysis.design.request), **_place(block)}
            record |= {"averaged_over": analysis.design.averaged_over, "runs": summary.n}
            record |= {
                key: getattr(summary, key) for key in ("mean", "sd", "expected_best", "best_chosen_on")
            }
            effects = [
                _named(effect) | {"factor": effect.factor, "runs_needed": runs}
                for effect, runs in block.runs_for_effects.items()
            ]
            records.append(record | {"runs_for_winner": block.runs_for_winner, "effects": effects})
    return records


def share_records(rankings: list["Ranking"], columns: Columns, analysis: Analysis | None) -> list[Record]:
    records = []
    for ranking in rankings:
        levels = dict(ranking.levels)
        place = {
            "test_set": levels.pop(columns.test_set or "", None),
            "metric": levels.pop(columns.metric or "", None),
        }
        blocks = analysis.blocks_within(ranking.levels) if analysis else []
        effects = [(effect, block) for block in blocks if len(blocks) == 1 for effect in block.effects]
        for share in ranking.shares:
            values = {"class" if key == "kind" else key: value for key, value in vars(share).items()}
            records.append(
                place
                | {"levels": levels}
                | values
                | {"effects": [_effect(*own) for own in effects if own[0].factor == share.factor]}
            )
    return records


def spread_record(spreads: "Spreads") -> Record:
    groups = [{"levels": group.levels, **group.statistics} for group in spreads.groups]
    tests = [test.test._asdict() | {"groups": test.groups, "levels": test.levels} for test in spreads.tests]
    return without_nan({"groups": groups, "cv_tests": tests, "missing": spreads.missing})
