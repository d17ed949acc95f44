"""A pattern of output files, scored."""

import numpy as np
import pandas as pd

from .. import metrics
from ..errors import InputError, warn
from ..inputs import EvaluationSet, one_text
from ..metrics.base import Corpus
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

    rows = []
    segments: list[Segments] = []
    findings: dict[str, list[str]] = {}
    for path, levels in matches:
        output = one_text(f"{path}#{field}" if field else path, "output")
        if any(scorer.metric.reads_text for scorer in scorers.values()):
            lines = texts.read_output(output)
            for kind, message in checker.of_output(str(path), lines):
                findings.setdefault(kind, []).append(message)
        else:
            lines = output.read()
        for spec, scorer in scorers.items():
            try:
                result, ids = scorer.score(lines), scorer.metric.item_ids(lines)
            except InputError as error:
                raise InputError(f"{path}: {error}") from error.__cause__
            if (
                segments
                and (ids is None or segments[0].ids is None)
                and len(result.stats) != len(segments[0].scores)
            ):
                raise InputError(
                    f"{path} has {count(len(result.stats), 'segment')}, but {matches[0].path} has "
                    f"{len(segments[0].scores):,}. Every output needs one line for each segment."
                )
            rows.append(levels | {"metric": spec, "score": result.score, "signature": result.signature})
            segments.append(
                Segments(result.segments, result.stats.astype(float), None if ids is None else np.array(ids))
            )
    for first, *others in findings.values():
        warn(first + (f" The same holds for {count(len(others), 'more output')}." if others else ""))
    table = Table(pd.DataFrame(rows), pattern)
    return Scores(
        table,
        fields=fields,
        segments=segments.__getitem__,
        sentences=lambda _: texts.sources,
        documents=lambda _: texts.labels.get("document"),
    )
