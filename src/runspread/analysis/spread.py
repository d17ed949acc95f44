"""Means, spread and tests for equal variation."""

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..stats import classes
from ..stats.equal_cv import feltz_miller, krishnamoorthy_lee
from ..stats.levels import combine, first_rows
from ..stats.variation import describe, without_nan
from ..tables import wide as wide_tables
from ..tables.load import (
    answered,
    mixed_variants,
    never_pooled,
    no_score_column,
    report_missing,
    split,
    varies_within,
    warn_of_spellings,
    with_one_scorer,
    with_score_column,
)
from ..tables.roles import with_plain_runs
from ..tables.scores import Scores
from ..tables.table import Table
from .request import Request


def _cv_tests(groups: list[dict[str, Any]], levels: dict[str, str]) -> list[dict[str, Any]]:
    usable = [group for group in groups if group["n"] > 1 and group["mean"] > 0]
    if len(usable) < 2:
        return []
    if len(usable) < len(groups):
        warn(
            f"The tests for equal CVs leave out groups with one score or no positive mean: "
            f"{len(groups) - len(usable)}."
        )
    n, mean, sd = ([group[key] for group in usable] for key in ("n", "mean", "sd"))
    if not all(sd):
        warn(
            "A group has no spread at all, as when one output is scored twice. Krishnamoorthy-Lee needs some."
        )
    tests = (test(n, mean, sd)._asdict() for test in (feltz_miller, krishnamoorthy_lee))
    return [test | {"groups": len(usable), "levels": levels} for test in tests]


def _by_class(table: Table, factors: pd.DataFrame) -> dict[str, Any]:
    scores = table.numbers("score")
    report_missing(table, scores, "score")
    frame = table.frame.assign(score=scores)
    groups = []
    for row in classes.describe_by_class(frame, factors):
        levels = {key: row.pop(key) for key in ("test_set", "metric", "system", "varied")}
        groups.append({"levels": levels, **row})
    methodological, _, incidental = classes.names_by_class(factors).values()
    tests = []
    for (test_set, metric), rows in frame.dropna(subset="score").groupby(["test_set", "metric"], sort=False):
        held = classes.at_baseline(rows, factors, incidental)
        systems = [
            classes.per_model(own) for _, own in held.groupby(classes.label_levels(held, methodological))
        ]
        if sum(map(len, systems)) == held["model_id"].nunique():  # the tests need independent groups
            tests += _cv_tests(
                list(map(describe, systems)), {"test_set": str(test_set), "metric": str(metric)}
            )
    return {"groups": groups, "cv_tests": tests, "missing": int(np.isnan(scores).sum())}


def _by_columns(
    table: Table, score: str, by: dict[str, str], apart: list[str], unit: str | None
) -> dict[str, Any]:
    scores = table.numbers(score)
    report_missing(table, scores, score)
    units = table.levels(unit) if unit else None
    if unit and units and (empty := (units.text() == "") & ~np.isnan(scores)).any():
        raise InputError(f"{table.place(int(np.argmax(empty)), unit)}: empty beside a score. Fill it in.")
    groups, tests = [], []
    for outer, positions in split(table, apart):
        own = []
        seen: list[str] = []
        for inner, part in split(table.take(positions), list(by.values())):
            rows = positions[part]
            present = rows[~np.isnan(scores[rows])]
            values = scores[present]
            if not len(present) and not any(inner.values()) and inner:
                continue  # a row of units, say: it has neither a level nor a score
            if units:
                codes, names = units.take(present)
                values, seen = np.bincount(codes, values) / np.bincount(codes), seen + names
            levels = {column: level for column, level in outer.items() if column not in by.values()}
            levels |= {typed: inner[column] for typed, column in by.items()}
            own.append(
                {
                    "levels": levels,
                    **describe(values),
                    "rows": len(present),
                    "missing": len(rows) - len(present),
                }
            )
        groups += own
        if unit == "model_id" and len(set(seen)) < len(seen):
            warn("The groups share trained models, so they are not independent and their CVs are not tested.")
        elif len(own) > 1:
            tests += _cv_tests(own, outer)
    return {"groups": groups, "cv_tests": tests, "missing": int(np.isnan(scores).sum())}


def _warn_of_shared_models(rows: Table, apart: list[str]) -> None:
    models = rows.find("model_id", "trained_model_id")
    if models and len(list(split(rows, [*apart, models]))) < len(rows):
        warn(f"{rows.name}: rows share a trained model, yet each counts once. Consider --unit {models}.")


def _checked_runs(rows: Table, score: str, groups: list[str]) -> Table:
    """Every row counts, so one that repeats another, or sums others up, must not pass in silence."""
    if not (run := rows.role("run")) or run == score:
        return rows
    rows = with_plain_runs(rows, [run], groups, refuse=False)
    scored = ~np.isnan(rows.numbers(score))
    if (bare := scored & (rows.levels(run).text() == "")).any() and not bare.all():
        warn(
            f"{rows.place(int(np.argmax(bare)), run)}: empty beside a score, which counts as a run all the "
            "same."
        )
    labels = [
        c for c in rows.columns if c != score and rows.columns.count(c) == 1 and not c.startswith("Unnamed")
    ]
    cells = combine([rows.levels(column).codes for column in labels])
    if (again := scored & (first_rows(cells)[cells] != np.arange(len(rows)))).any():
        warn(
            f"{rows.place(int(np.argmax(again)), run)}: has the same labels as an earlier row, as "
            f"{again.sum():,} in all "
            f"do. They may be duplicates, yet each counts. --unit {run} averages them."
        )
    return rows


def spread(found: Scores, request: Request) -> dict[str, Any]:
    rows, labels = found.table, request.labels()
    if found.factors is not None and not labels and request.score is None:
        return without_nan(_by_class(rows, found.factors))
    taken = rows.found(labels)
    rows = answered(with_one_scorer(found, taken).table)
    rows, column = with_score_column(rows, request.score, taken)
    apart = []
    if column is None:
        if not wide_tables.score_columns(rows, taken):
            raise no_score_column(rows)
        rows, column, apart = wide_tables.by_pattern(rows, "column", taken), "score", ["column"]
    groups = {typed: rows.column(typed) for typed in request.by}
    if found.fields and not groups and (system := rows.find("system")):
        groups = {system: system}
    for name in groups.values():
        warn_of_spellings(rows, name)

    # Naming the metric among the groups must not set SARI's variation against BLEU's.
    apart += [name for name in never_pooled(rows) if name in groups.values() or varies_within(rows, name, [])]
    if mixed_variants(rows, [*apart, *groups.values()]):
        apart.append(rows.column("signature"))
    unit = request.unit or ("model_id" if found.factors is not None else None)
    if unit is None:
        _warn_of_shared_models(rows, [*apart, *groups.values()])
        rows = _checked_runs(rows, column, [*apart, *groups.values()]) if found.segments is None else rows
    found_by = _by_columns(rows, column, groups, apart, None if unit is None else rows.column(unit))
    return without_nan(found_by | {"columns": {"score": column}})
