"""A finished study's scores."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..stats.classes import with_text_levels
from ..store.files import read_json
from ..store.layout import run_id
from ..store.migrations import skipped_rows
from ..store.study import StoredStudy, study_folder
from .scores import Scores, Segments, Wanted
from .statistics import parse_stats
from .table import Table


def _numbered(frame: pd.DataFrame, name: object) -> Table:
    return Table(frame.set_axis(pd.RangeIndex(2, len(frame) + 2)), str(name))


def _unscored(study: StoredStudy, frame: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """A row with no score for each one that was planned and is not there."""
    keys, rows = ["test_set", "metric", *factors], []
    seen = set(frame[keys].itertuples(index=False, name=None)) if study.rows else set()
    for row in [*study.rows, *skipped_rows(study.layout)]:
        ids = {"eval_id": run_id(row["evaluation"]), "model_id": row["model_id"], "test_set": row["test_set"]}
        for metric in row["metrics"]:
            planned = study.levels(row) | ids | {"metric": metric}
            if (key := tuple(planned[name] for name in keys)) not in seen:
                seen.add(key)
                rows.append(planned)
    return pd.DataFrame(rows, columns=frame.columns, dtype=object).fillna("")


def _cut_off(study: StoredStudy, table: Table) -> dict[int, int]:
    """The run that decodes records it, if its toolkit has such a limit."""
    counts = {}
    for row in study.rows:
        if row["model"] and (record := study.root / row["raw"] / "done.json").is_file():
            counts[run_id(row["evaluation"])] = read_json(record).get("details", {}).get("cut_off", 0)
    return {row: counts[name] for row, name in table.frame["eval_id"].items() if counts.get(name)}  # type: ignore[misc]


def read_named_study(given: object, wanted: Wanted) -> Scores | None:
    folder = study_folder(given)
    return read_study(StoredStudy(folder)) if folder else None


def read_study(study: StoredStudy, name: str = "scores.tsv") -> Scores:
    """A tuned factor has been settled, so its column only says what was chosen."""
    study.check_whole()
    factors = study.table("factors.tsv", ["name", "class", "baseline"])
    factors, split = factors[factors["class"] != "tuned"], study.layout.get("split")
    frame = study.table(name, ["metric", "score", *factors["name"]])
    if frame.empty:
        raise InputError(f"{study.path('scores.tsv')}: no run has finished. Run the study first.")
    if name == "scores.tsv" and len(unscored := _unscored(study, frame, factors["name"].tolist())):
        frame = pd.concat([frame, unscored], ignore_index=True)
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
        return all_segments().get((table.frame.at[row, "eval_id"], table.frame.at[row, "metric"]))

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
        cut_off=_cut_off(study, table),
        study=study,
        given_outputs=bool(study.rows) and not any(row["model"] for row in study.rows),
        stopping=study.layout.get("stopping"),
        untrained=study.layout.get("untrained", False),
        folds=split["factors"] if split else None,
        test_share=split["test_share"] if split else None,
    )
