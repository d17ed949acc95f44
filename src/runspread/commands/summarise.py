"""Means, spread and tests for equal variation."""

from typing import Any

from ..analysis.request import Request
from ..analysis.spread import spread
from ..tables.load import load
from .options import takes


@takes("by score unit")
def summarise(table: Any, **options: Any) -> dict[str, Any]:
    """``groups``, each with its ``levels``, ``n``, ``mean``, ``sd``, ``sd_c4``, ``cv_star`` and range;
    ``cv_tests`` of whether the groups have one coefficient of variation; and the count of ``missing`` scores.

    Test sets, metrics and variants of a metric are never pooled. A study without ``by`` or ``unit`` is
    summarised by class of factor. What a group cannot give is None. Without ``score``, each numeric
    column is summarised. The rows of one ``unit``, a trained model, are averaged and count once.
    """
    request = Request(**options)
    return spread(load(table, request), request)
