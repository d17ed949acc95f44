"""A pattern of output files, scored."""

from contextlib import closing

import numpy as np
import pandas as pd

from .. import metrics
from ..errors import InputError, warn
from ..inputs import EvaluationSet, one_text
from ..metrics.base import Corpus
from ..metrics.batch import score_all
from ..metrics.checks import Checker
from ..text import count
from ..wrapped import with_field
from . import patterns
from .scores import Scores, Segments
from .table import Table

_RESERVED = ("score", "metric", "signature", "item")


def _matches(pattern: str, specs: list[str]) -> list[patterns.Match]:
    fields = patterns.fields(pattern)
    if taken := [name for name in fields if name.lower() in _RESERVED]:
        raise InputError(f"{pattern}: the field {{{taken[0]}}} has the name of a result column. Rename it.")
    matches = patterns.match(pattern)
    if not specs:
        raise InputError(
            f"{pattern}: files must be scored first. Add --metric, and --references or --test-set."
        )
    return matches


def _segments(result: metrics.Result, lines: list[str], name: str) -> Segments:
    try:
        ids = result.metric.item_ids(lines)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    return Segments(result.segments, result.stats.astype(float), None if ids is None else np.array(ids))


def read_outputs(pattern: str, specs: list[str], texts: EvaluationSet) -> Scores:
    pattern, field = with_field(pattern)
    matches, fields = _matches(pattern, specs), patterns.fields(pattern)
    corpus = Corpus(texts.sources, texts.references)
    scorers = {
        spec: metrics.Prepared(metrics.parse(spec).in_language(texts.language), corpus) for spec in specs
    }
    checker = Checker(texts.sources, texts.references, texts.reference_names)
    for message in checker.of_references([scorer.metric.spec for scorer in scorers.values()]):
        warn(message)

    findings: dict[str, list[str]] = {}

    def read(match: patterns.Match) -> tuple[str, list[str]]:
        output = one_text(f"{match.path}#{field}" if field else match.path, "output")
        if not any(scorer.metric.reads_text for scorer in scorers.values()):
            return str(match.path), output.read()
        lines = texts.read_output(output)
        for kind, message in checker.of_output(str(match.path), lines):
            findings.setdefault(kind, []).append(message)
        return str(match.path), lines

    rows = []
    segments: list[Segments] = []
    with closing(score_all(list(scorers.values()), map(read, matches), len(matches))) as scored:
        for (path, levels), (lines, results) in zip(matches, scored, strict=True):
            for spec, result in zip(scorers, results, strict=True):
                segments.append(_segments(result, lines, str(path)))
                first, own = segments[0], segments[-1]
                if (own.ids is None or first.ids is None) and len(own.scores) != len(first.scores):
                    raise InputError(
                        f"{path} has {count(len(own.scores), 'segment')}, but {matches[0].path} has "
                        f"{len(first.scores):,}. Every output needs one line for each segment."
                    )
                rows.append(levels | {"metric": spec, "score": result.score, "signature": result.signature})
    for message, *others in findings.values():
        warn(message + (f" The same holds for {count(len(others), 'more output')}." if others else ""))
    table = Table(pd.DataFrame(rows), pattern)
    return Scores(
        table,
        fields=fields,
        segments=segments.__getitem__,
        sentences=lambda _: texts.sources,
        documents=lambda _: texts.labels.get("document"),
    )
