"""A finished study's scores."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..stats.classes import with_text_levels
from ..store.study import StoredStudy
from .scores import Scores, Segments, parse_stats
from .table import Table


def _numbered(frame: pd.DataFrame, name: object) -> Table:
    return Table(frame.set_axis(pd.RangeIndex(2, len(frame) + 2)), str(name))


def read_study(study: StoredStudy, name: str = "scores.tsv") -> Scores:
    """A tuned factor has been settled, so its column only says what was chosen."""
    factors = study.table("factors.tsv", ["name", "class", "baseline"])
    factors, split = factors[factors["class"] != "tuned"], study.layout.get("split")
    frame = study.table(name, ["metric", "score", *factors["name"]])
    if frame.empty:
        raise InputError(f"{study.path('scores.tsv')}: no run has finished. Run the study first.")
    study.check_whole(len(frame))
    table = _numbered(with_text_levels(frame, factors), study.path(name))

    @cache
    def all_segments() -> dict[Any, Segments]:
        path = study.path("segments.tsv.gz")
        if not path.exists():
            warn(
                f"{path.name} is missing, so only the runs are tested, and the claim is about this test set."
            )
            return {}
        rows = _numbered(study.table(path.name, ["eval_id", "metric", "segment", "score", "stats"]), path)
        scores, stats, order = rows.numbers("score"), rows.frame["stats"].to_numpy(), rows.numbers("segment")
        found = {}
        for key, positions in rows.frame.groupby(["eval_id", "metric"]).indices.items():
            _, first = np.unique(order[positions], return_index=True)
            own = np.asarray(positions)[first]
            found[key] = Segments(
                scores[own], parse_stats(stats[own].tolist(), str(path)), order[own] if split else None
            )
        return found

    def segments(row: int) -> Segments | None:
        found = all_segments().get((table.frame.at[row, "eval_id"], table.frame.at[row, "metric"]))
        if found and found.stats is not None and str(table.frame.at[row, "metric"]).startswith("analogy"):
            # The first release stored a skipped question as a zero.
            return found._replace(scores=np.where(found.stats[:, 1], found.scores, np.nan))
        return found

    @cache
    def of_lines(column: str, test_set: str) -> list[str] | None:
        if not study.has("sources.tsv.gz"):
            return None
        rows = study.table("sources.tsv.gz", ["test_set", "source"])
        own = rows[column][rows["test_set"] == test_set].tolist() if column in rows else []
        return own if any(own) else None

    return Scores(
        table,
        factors=factors,
        segments=segments,
        sentences=partial(of_lines, "source"),
        documents=partial(of_lines, "document"),
        stopping=study.layout.get("stopping"),
        untrained=study.layout.get("untrained", False),
        folds=split["factors"] if split else None,
        test_share=split["test_share"] if split else None,
    )
