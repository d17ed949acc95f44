"""One system against a baseline: the test's result, and what stands beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import warn
from .pairs import Options, Pair, fingerprints
from .results import BestRuns, Comparison, Evidence
from .runs import far_below
from .samples import Sample


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction, over the tests that have a p."""
    ranked = sorted((p, i) for i, p in enumerate(ps) if p is not None)
    adjusted, largest = list(ps), 0.0
    for rank, (p, i) in enumerate(ranked):
        adjusted[i] = largest = max(largest, min(1.0, (len(ranked) - rank) * p))
    return adjusted


def warn_of_odd_runs(sample: Sample, options: Options) -> None:
    if sample.fixed or sample.folds:
        return
    prints = fingerprints(sample)
    copies = [run for run, own in zip(sample.runs, prints, strict=True) if prints.count(own) > 1]
    if copies and (sample.items is not None or len(set(prints)) == 1):
        warn(
            f"Runs {'; '.join(copies[:6])} of {sample.name} have identical scores: the seed may be ignored, "
            "or a file copied. They still count as separate runs, which is right only if they were run "
            "separately."
        )
    if low := far_below(sample, options.sign):
        scores = options.sign * sample.scores
        between = options.sign * (scores[low].max() + np.delete(scores, low).min()) / 2
        listed = "; ".join(f"{sample.runs[run]} ({sample.scores[run]:.4g})" for run in low[:6])
        warn(
            f"Run{'s' * (len(low) > 1)} {listed} of {sample.name} fell far below the others. No test of the "
            f"mean holds where runs collapse. --collapsed {between:.3g} counts those, and compares the rest."
        )


def _win_probability(pair: Pair) -> float | None:
    """Vargha and Delaney's (2000) A: the share of pairs of runs that the system wins, ties counting half.
    Only runs at the same shared level meet. One run does not show how often it would win."""
    system, baseline = pair.sides
    if (
        system.unreplicated
        or baseline.unreplicated
        or (system.fixed and baseline.fixed and not system.shared)
    ):
        return None
    ours, theirs = system.scores, baseline.scores
    if pair.holes and system.items is not None and baseline.items is not None:
        difficulty = np.nanmean(np.vstack([system.items, baseline.items]), axis=0)
        ours, theirs = (np.nanmean(items - difficulty, axis=1) for items in (system.items, baseline.items))
    signs = np.sign(np.subtract.outer(ours, theirs)) * pair.options.sign
    meet = (
        np.equal.outer(system.levels, baseline.levels) if set(system.levels) == set(baseline.levels) else ...
    )
    return float(signs[meet].mean() + 1) / 2


def of_these_outputs(pair: Pair) -> Pair:
    """The test that takes the runs as given."""
    if pair.system.items is None or pair.options.item_only:
        return pair
    system, baseline = (replace(s, shared=0, folds=False, all_collapsed=False).as_fixed() for s in pair.sides)
    return Pair(system, baseline, replace(pair.options, new_items=True))


def _evidence(pair: Pair) -> Evidence:
    return Evidence(0.0 if pair.identical else pair.found.value, pair.interval(pair.options.alpha), pair.p)


def _best_against_best(pair: Pair) -> BestRuns | None:
    chosen = []
    for sample in pair.sides:
        if sample.dev is None or np.isnan(sample.dev).all() or sample.folds:
            return None
        best = sample.take([int(np.nanargmax(pair.options.sign * sample.dev))])
        chosen.append(replace(best, models=(), shared=0))
    found = _evidence(of_these_outputs(Pair(chosen[0], chosen[1], replace(pair.options, paired=False))))
    return BestRuns(found.difference, found.ci, found.p, chosen[0].runs[0], chosen[1].runs[0])


def _within_margin(pair: Pair) -> tuple[float | None, float | None]:
    """The p of non-inferiority, and that of equivalence by two one-sided tests (Schuirmann 1987)."""
    found, margin, sign = pair.found, pair.options.margin, pair.options.sign
    if margin is None or pair.too_early or any(sample.unreplicated for sample in pair.sides):
        return None, None
    if not found.se > 0:
        return (0.0, 0.0) if pair.identical else (None, None)
    not_worse = found.p_beyond(-sign * margin, sign)
    return pair.over_looks(not_worse, 1), pair.over_looks(
        max(not_worse, found.p_beyond(sign * margin, -sign)), 1
    )


def compare_pair(pair: Pair) -> Comparison:
    """The numbers of one comparison, before any correction for there being several."""
    system, baseline, options, found = pair.system, pair.baseline, pair.options, pair.found
    main, layout = _evidence(pair), system.layout
    if pair.holes:
        warn(f"{pair.names}: sentence scores that some run lacks: {pair.holes:,}.")
    claim = "new-tasks" if layout.new_tasks else "new-items" if pair.new_items else "test-set"
    outputs_only = (
        main.p is None
        and not pair.too_early
        and system.items is not None
        and not (system.folds or system.reported)
    )
    non_inferior, equivalent = _within_margin(pair)
    items, documents, tasks = system.counts()
    return Comparison(
        system=system.name,
        baseline=baseline.name,
        **vars(main),
        effect_size=found.value / found.residual_sd if found.residual_sd else None,
        identical=pair.identical,
        test=pair.test,
        few_values=bool(found.apart),
        claim="these-runs" if options.item_only else claim,
        mean=system.mean,
        baseline_mean=baseline.mean,
        runs=len(system.runs),
        baseline_runs=len(baseline.runs),
        fixed=system.fixed,
        baseline_fixed=baseline.fixed,
        collapsed=system.collapsed,
        baseline_collapsed=baseline.collapsed,
        items=items,
        documents=documents,
        tasks=tasks,
        missing=pair.holes,
        higher_is_better=options.higher_is_better,
        win_probability=_win_probability(pair),
        sentence_only=_evidence(of_these_outputs(pair)) if outputs_only else None,
        best=_best_against_best(pair),
        margin=options.margin,
        p_non_inferior=non_inferior,
        p_equivalent=equivalent,
    )
