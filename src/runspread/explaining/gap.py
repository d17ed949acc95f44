"""Splitting the gap between two scores by cause.

Causes interact: case matters more under one tokeniser than under another. So a cause's share is its effect
averaged over every order in which the causes could be taken, its Shapley value. The shares sum to the gap.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

from .. import metrics
from ..errors import InputError
from ..metrics.base import Corpus
from ..metrics.options import format_value
from ..text.steps import apply_steps

_STEP_CAUSES = {
    "join-bpe": "BPE joints",
    "join-pieces": "SentencePiece pieces",
    "remove-unk": "unknown symbols",
    "detokenise": "tokenisation",
}
_CASE, _BRACKETS, _WORDING = "casing", "brackets", "wording"
_VARIANT, _OUTPUT = "variant", "output"


class Side(NamedTuple):
    label: str
    lines: list[str]
    metric: metrics.Metric


def shapley(causes: Sequence[str], value: Callable[[frozenset[str]], float]) -> dict[str, float]:
    value = cache(value)
    return {
        cause: sum(
            (value(frozenset(others) | {cause}) - value(frozenset(others))) / comb(len(causes) - 1, size)
            for size in range(len(causes))
            for others in combinations([other for other in causes if other != cause], size)
        )
        / len(causes)
        for cause in causes
    }


def _between_metrics(first: Side, second: Side, corpus: Corpus) -> dict[str, float]:
    """Go from the first score to the second, one difference at a time."""
    a, b = first.metric, second.metric
    if b.name not in metrics.variants(a.name):
        raise InputError(
            f"'{a.name}' and '{b.name}' measure different things. Give two variants of one metric."
        )
    differing = [key for key in a.settings if key in b.settings and a.settings[key] != b.settings[key]]
    labels = {
        key: f"{key}: {format_value(a.settings[key])} to {format_value(b.settings[key])}" for key in differing
    }
    if a.name != b.name:
        labels[_VARIANT] = f"formula: {a.name} to {b.name}"
    if first.lines != second.lines:
        labels[_OUTPUT] = "the outputs"

    def score(switched: frozenset[str]) -> float:
        settings = {key: (b if key in switched else a).settings[key] for key in differing}
        mixed = (b if _VARIANT in switched else a).replace(settings)
        return metrics.Prepared(mixed, corpus).score((second if _OUTPUT in switched else first).lines).score

    return {labels[key]: points for key, points in shapley(list(labels), score).items()}


def _between_outputs(first: Side, second: Side, corpus: Corpus) -> dict[str, float]:
    """Take away each difference of form from both outputs. The gap that is left is due to their wording."""
    metric = first.metric
    if not metric.reads_text:
        return {}
    language, own_steps = metric.settings["language"], metric.settings["steps"]
    settings = {_CASE: ("lowercase", True), _BRACKETS: ("brackets", "plain")}
    settings = {
        cause: pair for cause, pair in settings.items() if metric.settings.get(pair[0], pair[1]) != pair[1]
    }
    prepare = cache(lambda pairs: metrics.Prepared(metric.replace({**dict(pairs), "steps": ()}), corpus))
    cleaned = cache(lambda steps: [apply_steps(side.lines, steps, language) for side in (first, second)])

    @cache
    def gap(removed: frozenset[str]) -> float:
        steps = [step for step, cause in _STEP_CAUSES.items() if cause in removed and step not in own_steps]
        prepared = prepare(tuple(pair for cause, pair in settings.items() if cause in removed))
        low, high = (prepared.score(lines).score for lines in cleaned((*own_steps, *steps)))
        return high - low

    causes = [
        cause for step, cause in _STEP_CAUSES.items() if cleaned((*own_steps, step)) != cleaned(own_steps)
    ]
    causes += settings
    shares = shapley(causes, lambda removed: -gap(removed))
    return {cause: points for cause, points in shares.items() if abs(points) > 1e-9} | {
        _WORDING: gap(frozenset(causes))
    }


def split_gap(first: Side, second: Side, corpus: Corpus) -> dict[str, Any]:
    a, b = (metrics.Prepared(side.metric, corpus).score(side.lines) for side in (first, second))
    split = _between_outputs if first.metric.spec == second.metric.spec else _between_metrics
    causes = sorted(split(first, second, corpus).items(), key=lambda item: -abs(item[1]))
    return {
        "first": {"output": first.label, "score": a.score, "signature": a.signature, "parts": a.parts},
        "second": {"output": second.label, "score": b.score, "signature": b.signature, "parts": b.parts},
        "gap": b.score - a.score,
        "causes": [{"cause": cause, "points": points} for cause, points in causes],
    }
