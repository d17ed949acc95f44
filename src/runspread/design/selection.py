"""From what a user names to the rows that they chose."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..tables.load import read_scores
from ..tables.scores import Scores, Wanted
from ..tables.table import Table
from ..text.inputs import read_evaluation_set
from ..text.vocabulary import plain_header
from . import wide
from .directions import without_direction
from .repeats import stored_metrics
from .request import Request


def _metrics_called(typed: str, known: list[str]) -> list[str]:
    """A harness's metric also goes without its filter, its split or its direction."""
    name = without_direction(typed)[0]
    pattern = re.compile(rf"(eval_|test_|predict_)?{re.escape(name)}(,.*|:higher-is-better=\w+)?")
    exact = [own for own in (typed, name) if own in known]
    return exact[:1] or list(filter(pattern.fullmatch, known)) or [name]


def _with_metrics(scores: Scores, typed_names: Sequence[str], dev: str | None) -> Scores:
    """Metrics are levels of the column `metric`, or else columns of their own. That of `dev` stays."""
    table, directions = scores.table, dict(scores.directions)
    column = table.find("metric")
    chosen: list[str] = []
    for typed in typed_names:
        name, higher_is_better = without_direction(typed)
        names = _metrics_called(typed, table.levels(column).names) if column else [name]
        if not column and name not in table.columns and plain_header(name) in table.aliases:
            names = [table.column(name)]  # its whole name says which data it is of
        chosen += names
        if higher_is_better is not None:
            directions |= dict.fromkeys(names, higher_is_better)
    if column and dev and (dev := without_direction(dev)[0]) in table.levels(column).names:
        chosen.append(dev)
    table = table.where(column, chosen) if column else wide.by_metric(table, chosen)
    if column and len(chosen) > 1:  # a headline rests on the first that was typed
        codes, names = table.levels(column)
        places = np.array([chosen.index(name) if name in chosen else len(chosen) for name in names])
        table = table.take(np.argsort(places[codes], kind="stable"))
    return replace(scores, table=table, directions=directions)


def _chosen(scores: Scores, request: Request, labels: Sequence[str], dev: str | None) -> Scores:
    table, test_set = scores.table, request.test_set
    if request.references is not None:
        raise InputError(
            f"{table.name}: read as a table, which needs no --references. To score files, give a pattern "
            "such as 'out/{system}.seed{run}.txt'."
        )
    if request.wide is not None:
        table = wide.by_pattern(table, request.wide, table.found(labels))
    if test_set is not None and (column := table.find("test_set")):
        kept = [name for name in table.levels(column).names if name == dev]
        table, test_set = table.where(column, [test_set, *kept]), None
    if request.source is not None or test_set is not None:
        texts = read_evaluation_set(request.source, None, test_set)
        scores = replace(scores, sentences=lambda _: texts.sources)
    scores = replace(scores, table=table)
    names = stored_metrics(table, request.metric if scores.metrics is None else scores.metrics)
    if request.score and not (names or table.find(request.score)) and scores.fields:  # a log's metric
        names, aliases = [request.score], {**table.aliases, plain_header(request.score): "score"}
        scores = replace(scores, table=replace(table, aliases=aliases))
    return _with_metrics(scores, names, dev) if names else scores


def _answered(table: Table) -> Table:
    """Without the analogy questions that were skipped. Their score of 0 must not enter a mean."""
    signature, stats = table.find("signature"), table.find("stats")
    if signature and stats and any(name.startswith("analogy:") for name in table.levels(signature).names):
        return table.take(table.levels(stats).text() != "0 0")
    return table


def load(given: object, request: Request, labels: Sequence[str] = (), keep_dev: bool = False) -> Scores:
    """`labels` are further columns that hold no scores. With `keep_dev`, the dev data stays whichever test
    set is chosen."""
    named = {*labels, *filter(None, [request.score])} - {"score", "system", "run", "item", "test_set"}
    uses_steps = keep_dev or "step" in (*labels, *request.labels, *request.conditions)
    wanted = Wanted(
        request.metric, request.source, request.references, request.test_set, bool(named), uses_steps
    )
    scores = read_scores(given, wanted)
    if scores.texts is None:  # output files were scored as the options say
        dev = request.dev if isinstance(request.dev, str) else "dev"
        scores = _chosen(scores, request, [*request.labels, *labels], dev if keep_dev else None)
    table = _answered(scores.table)
    for column, levels in request.conditions.items():
        table = table.where(table.column(column), levels, keep_empty=scores.is_study)
    return replace(scores, table=table)
