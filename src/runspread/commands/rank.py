"""Rank factors by the variance that they cause."""

from ..analysis.grid import effects_of_ranked
from ..analysis.variance import confounding, rankings
from ..design.plain import ranked_factors
from ..design.request import Names, Request, Source, Where
from ..design.selection import load
from ..errors import InputError
from ..reporting.records import Record, share_records
from ..reporting.screens.rank import rank_view
from ..reporting.words.notes import warn_of
from ..results import Records
from ..text.inputs import Text, Texts
from .current import check_current


def rank(
    table: Source,
    *,
    factor: Names = None,
    score: str | None = None,
    item: str | None = None,
    rater: str | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Records[Record]:
    """Rank the varied conditions by the variance that each causes in the score.

    These are the variance components of Hagmann et al. (2023): one random intercept for each factor, by REML.
    Sentence scores are averaged for each run.

    Args:
        table: a study, a pattern of output files, or a table: a path, a frame or a list of dicts.
        factor: the columns to rank; by default, a study's factors or a pattern's fields.
        score, item, rater, where, wide, metric, source, references, test_set: as for ``compare``.

    Returns:
        A list with a dict for each factor, from the most variance to the least within each test set and
        metric: ``factor``, ``class``, ``variance``, ``sd``, ``share``, ``confounded_with`` and ``effects``,
        each level against the baseline.

    Example:
        >>> import runspread
        >>> scores = {"size": ["s", "s", "l", "l"], "seed": [1, 2, 1, 2], "score": [30.0, 31.0, 40.2, 40.9]}
        >>> runspread.rank(scores, factor=["size", "seed"])[0]["factor"]
        'size'
    """
    request = Request.of(locals())
    check_current(table)
    scores = load(table, request)
    factors = ranked_factors(scores, request)
    ranked = rankings(factors)
    if not any(ranking.shares for ranking in ranked):
        raise InputError(
            f"{factors.table.name}: no factor has two levels with scores, so there is nothing to rank."
        )
    warn_of(confounding(share for ranking in ranked for share in ranking.shares))
    records = share_records(ranked, factors.columns, effects_of_ranked(scores, request, factors))
    return Records(records, lambda: rank_view(records))
