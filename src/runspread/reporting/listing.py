"""The full table: every score, with its signature and where it came from."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..design.design import Design
from ..stats.levels import combine, first_rows
from ..store.study import StoredStudy
from ..system.display import to_csv

MAX_ROWS = 15_000
"""Of the page. The CSV has them all."""


@dataclass(frozen=True)
class Listing:
    columns: list[str] = field(default_factory=list)
    rows: list[tuple[list[str], float, str, str]] = field(default_factory=list)
    """Levels, score, signature and provenance."""

    @property
    def signatures(self) -> dict[str, int]:
        return {text: n for n, text in enumerate(dict.fromkeys(row[2] for row in self.rows if row[2]), 1)}

    def csv(self) -> str:
        rows = ([*levels, None if np.isnan(score) else score, *rest] for levels, score, *rest in self.rows)
        return to_csv([*self.columns, "score", "signature", "provenance"], rows)


def _chains(records: StoredStudy) -> dict[str, str]:
    chains = {}
    for row in records.rows:
        if (name := row["evaluation"].rpartition("/")[2]) not in chains:
            environments = dict.fromkeys(
                run.done.get("environment") for run in records.chain(row["evaluation"])
            )
            chains[name] = ", ".join(filter(None, environments))
    return chains


def list_scores(design: Design, records: StoredStudy, files: dict[int, Path]) -> Listing:
    """Sentence scores are averaged for each run and condition."""
    table = design.everything.table
    columns = list(
        dict.fromkeys(
            [
                *design.columns.never_pooled(),
                *design.by,
                *filter(None, [design.over, design.step]),
                *design.factors,
            ]
        )
    )
    scores, first = table.numbers(design.columns.score), np.arange(len(table))
    if design.item and design.everything.segments is None:
        cells = combine(
            [np.zeros(len(table), dtype=np.intp), *(table.levels(name).codes for name in columns)]
        )
        present = ~np.isnan(scores)
        counts = np.bincount(cells, present)
        with np.errstate(invalid="ignore"):
            scores, first = np.bincount(cells, np.nan_to_num(scores)) / counts, first_rows(cells)
        origins = [
            f"mean of {n:,.0f} rows, from row {row}"
            for n, row in zip(counts, table.frame.index[first], strict=True)
        ]
    elif design.is_study:
        chains = _chains(records)
        origins = [
            f"{evaluation}, model {model}" + (f" ({chains[evaluation]})" if chains.get(evaluation) else "")
            for evaluation, model in zip(table.frame["eval_id"], table.frame["model_id"], strict=True)
        ]
    else:
        origins = [str(files[row]) if row in files else f"row {row}" for row in table.frame.index]
    levels = [table.levels(name).text()[first].tolist() for name in columns]
    column = design.columns.signature
    signatures = table.levels(column).text()[first].tolist() if column else [""] * len(first)
    rows = [
        ([own[i] for own in levels], float(scores[i]), signatures[i], origins[i]) for i in range(len(first))
    ]
    return Listing(columns, rows)
