"""Rank factors by the variance that they cause."""

from dataclasses import asdict
from typing import Any

from ..analysis.request import Request
from ..analysis.variance import rankings
from ..tables.load import load
from .options import takes


@takes("factor score item")
def rank(table: Any, **options: Any) -> list[dict[str, Any]]:
    """For each test set and metric, the factors from the most variance to the least: ``factor``, ``class``,
    ``variance``, ``sd``, ``share`` and ``confounded_with``.

    ``factor`` names the columns to rank; by default, a study's factors or a pattern's fields. Sentence scores
    are averaged for each run.
    """
    request = Request(**options)
    return [
        place | {"class" if key == "kind" else key: value for key, value in asdict(entry).items()}
        for place, entry in rankings(load(table, request), request)
    ]
