"""Means, spread and tests for equal variation."""

from ..analysis.spread import by_class, by_columns
from ..design.plain import grouping
from ..design.request import Names, Request, Source, Where
from ..design.selection import load
from ..reporting.records import spread_record
from ..reporting.screens.summarise import summary_view
from ..reporting.words.notes import warn_of
from ..results import Sections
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
) -> Sections:
    """Describe the spread of each group of scores, and test whether the groups' spread is equal.

    Test sets, metrics and variants of a metric are never pooled. CV* is the coefficient of variation for
    small samples of Belz, Popović and Mille (2022).

    Args:
        by: the columns that make the groups. Without it or ``unit``, a study goes by class of factor.
        score: the column of scores. Without it, each numeric column is summarised.
        unit: the column of the trained model, whose rows are averaged and count once.
        scale: the lowest and highest possible score. CV* shifts it to start at 0. Negative scores need it.

    Returns:
        ``groups``, each with its ``levels``, ``n``, ``mean``, ``sd``, ``sd_c4``, ``cv_star`` and range, of
        which what a group cannot give is None; ``cv_tests``; and the count of ``missing`` scores.

    Example:
        >>> result = summarise([84.51, 84.50, 87.46, 85.60, 84.20, 86.61, 86.20])
        >>> round(result["groups"][0]["cv_star"], 4)
        1.5617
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
    record = spread_record(spreads) | columns
    return Sections(record, lambda: summary_view(record, spreads.start), main="groups")
