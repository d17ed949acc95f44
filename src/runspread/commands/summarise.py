"""Means, spread and tests for equal variation."""

from ..analysis.spread import by_class, by_columns
from ..design.plain import grouping
from ..design.request import Names, Request, Source, Where
from ..design.selection import load
from ..reporting.records import Record, spread_record
from ..reporting.words.notes import warn_of
from ..text.inputs import Text, Texts
from .current import check_current


def summarise(
    table: Source,
    *,
    by: Names = None,
    score: str | None = None,
    unit: str | None = None,
    scale: tuple[float, float] | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Record:
    """``groups``, each with its ``levels``, ``n``, ``mean``, ``sd``, ``sd_c4``, ``cv_star`` and range;
    ``cv_tests`` of whether the groups have one coefficient of variation; and the count of ``missing`` scores.

    Test sets, metrics and variants of a metric are never pooled. A study without ``by`` or ``unit`` is
    summarised by class of factor. What a group cannot give is None. Without ``score``, each numeric
    column is summarised. The rows of one ``unit``, a trained model, are averaged and count once.
    ``scale`` has the lowest and the highest possible score, and CV* shifts it to start at 0. A negative score
    needs it.
    """
    request = Request.of(locals())
    check_current(table)
    scores = load(table, request)
    if scores.factors is not None and not request.labels and score is None:
        spreads, columns = by_class(scores.table, scores.factors, scale), {}
    else:
        groups = grouping(scores, request)
        spreads, columns = by_columns(groups, scale), {"columns": {"score": groups.score}}
    warn_of(spreads.notes)
    return spread_record(spreads) | columns
