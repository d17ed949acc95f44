"""A pattern of output files, scored."""

import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from .. import metrics
from ..errors import InputError, InputWarning, warn
from ..metrics.base import Corpus
from ..metrics.batch import score_all
from ..metrics.checks import Checker, refuse_unsplit_scripts
from ..text.inputs import one_text, read_evaluation_set
from ..text.lines import count
from ..text.wrapped import with_field
from . import patterns
from .scores import Scores, Segments, Wanted
from .step_names import step_fields
from .table import Table

_RESERVED = ("score", "metric", "signature", "item")
_MOST_NAMED = 30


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


def _warn_once(warnings: dict[Path, InputWarning]) -> None:
    """The first output's warning, with the names of the other outputs that have one of its kind."""
    first, *others = warnings
    folder = os.path.commonpath([path.absolute().parent for path in warnings])
    names = ", ".join(os.path.relpath(path, folder) for path in others[:_MOST_NAMED])
    if len(others) > _MOST_NAMED:
        names += f" and {len(others) - _MOST_NAMED:,} more"
    more = f" The same kind of fault is in {names}." if others else ""
    warn(f"{warnings[first]}{more}", warnings[first].kind)


def read_outputs(given: object, wanted: Wanted) -> Scores | None:
    if not (isinstance(given, str | os.PathLike) and patterns.is_pattern(given)):
        return None
    texts, specs = (
        read_evaluation_set(wanted.source, wanted.references, wanted.test_set),
        list(wanted.metrics),
    )
    pattern, field = with_field(os.fspath(given))
    matches, fields = _matches(pattern, specs), patterns.fields(pattern)
    corpus = Corpus(texts.sources, texts.references)
    chosen = {spec: metrics.parse(spec).in_language(texts.language) for spec in specs}
    refuse_unsplit_scripts(chosen, texts.references)
    scorers = {spec: metrics.Prepared(metric, corpus) for spec, metric in chosen.items()}
    checker = Checker(chosen, texts.sources, texts.references, texts.reference_names)
    for warning in checker.of_references():
        warn(str(warning), warning.kind)

    findings: dict[str, dict[Path, InputWarning]] = {}

    def read(match: patterns.Match) -> tuple[str, list[str]]:
        output = one_text(f"{match.path}#{field}" if field else match.path, "output")
        if not any(scorer.metric.reads_text for scorer in scorers.values()):
            return str(match.path), output.read()
        lines = texts.read_output(output)
        for topic, warning in checker.of_output(str(match.path), lines):
            findings.setdefault(topic, {}).setdefault(match.path, warning)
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
    for warnings in findings.values():
        _warn_once(warnings)
    paths = [Path(f"{match.path}#{field}") if field else match.path for match in matches for _ in scorers]
    return Scores(
        Table(pd.DataFrame(rows), pattern),
        texts=texts,
        files=dict(enumerate(paths)),
        fields=fields,
        step_fields=step_fields(pattern),
        segments=segments.__getitem__,
        sentences=lambda _: texts.sources,
        documents=lambda _: texts.labels.get("document"),
    )
