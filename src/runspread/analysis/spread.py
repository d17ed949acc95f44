"""Means, spread and tests for equal variation."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..design.plain import Grouping
from ..design.scales import off_the_scale, start_of
from ..stats import classes
from ..stats.equal_cv import CvTest, feltz_miller, krishnamoorthy_lee
from ..stats.variation import cv_star, describe
from ..tables.rows import split
from ..tables.table import Table
from .notes import Note, Noted, missing_scores


@dataclass(frozen=True)
class Group:
    levels: dict[str, str]
    statistics: dict[str, object]
    """Those of `describe`, and counts of what they rest on."""


@dataclass(frozen=True)
class EqualVariation:
    levels: dict[str, str]
    groups: int
    test: CvTest


@dataclass
class Spreads:
    missing: int
    start: float = 0.0
    """The lowest score of the scale, from which a coefficient of variation counts."""
    groups: list[Group] = field(default_factory=list)
    tests: list[EqualVariation] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def add_tests(self, samples: Sequence[np.ndarray], levels: dict[str, str]) -> None:
        shifted = [sample - self.start for sample in samples]
        usable = [describe(sample) for sample in shifted if len(sample) > 1 and sample.mean() > 0]
        if len(usable) < 2:
            return
        if len(usable) < len(samples):
            self.notes.append(Note(Noted.LEFT_OUT_OF_CV_TESTS, numbers=(len(samples) - len(usable),)))
        n, mean, sd = ([group[key] for group in usable] for key in ("n", "mean", "sd"))
        if not all(sd):
            self.notes.append(Note(Noted.NO_SPREAD))
        for test in (feltz_miller, krishnamoorthy_lee):
            self.tests.append(EqualVariation(levels, len(usable), test(n, mean, sd)))


def _begun(table: Table, score: str, scale: Sequence[float] | None) -> Spreads:
    """With no groups yet. Refuses scores that are not on the scale."""
    if fault := off_the_scale(table, score, scale):
        raise fault
    missing = int(np.isnan(table.numbers(score)).sum())
    return Spreads(missing, start_of(scale), notes=missing_scores(table, score))


def by_class(table: Table, factors: pd.DataFrame, scale: Sequence[float] | None) -> Spreads:
    """For a study: the spread that each class of factor causes."""
    frame = table.frame.assign(score=table.numbers("score"))
    spreads = _begun(table, "score", scale)
    for row in classes.describe_by_class(frame, factors):
        levels = {key: row.pop(key) for key in ("test_set", "metric", "system", "varied")}
        row["cv_star"] = cv_star(row["n"], row["mean"] - spreads.start, row["sd"])
        spreads.groups.append(Group(levels, row))
    frame = classes.with_tasks_as_test_sets(frame, factors)
    methodological, _, incidental = classes.names_by_class(factors).values()
    for (test_set, metric), rows in frame.dropna(subset="score").groupby(["test_set", "metric"], sort=False):
        held = classes.at_baseline(rows, factors, incidental)
        systems = held.groupby(classes.label_levels(held, methodological))
        samples = [classes.per_model(own).to_numpy() for _, own in systems]
        if sum(map(len, samples)) == held["model_id"].nunique():  # the tests need independent groups
            spreads.add_tests(samples, {"test_set": str(test_set), "metric": str(metric)})
    return spreads


def by_columns(grouping: Grouping, scale: Sequence[float] | None) -> Spreads:
    table, by = grouping.table, grouping.groups
    scores = table.numbers(grouping.score)
    spreads = _begun(table, grouping.score, scale)
    for outer, positions in split(table, grouping.apart):
        samples = []
        units: list[str] = []
        for inner, part in split(table.take(positions), list(by.values())):
            rows = positions[part]
            present = rows[~np.isnan(scores[rows])]
            values = scores[present]
            if not len(present) and inner and not any(inner.values()):
                continue  # a row of units, say: it has neither a level nor a score
            if grouping.unit:
                codes, names = table.levels(grouping.unit).take(present)
                values, units = np.bincount(codes, values) / np.bincount(codes), units + names
            levels = {column: level for column, level in outer.items() if column not in by.values()}
            levels |= {typed: inner[column] for typed, column in by.items()}
            counts = {"rows": len(present), "missing": len(rows) - len(present)}
            spreads.groups.append(Group(levels, describe(values, spreads.start) | counts))
            samples.append(values)
        if grouping.units_are_models and len(set(units)) < len(units):
            spreads.notes.append(Note(Noted.SHARED_MODELS))
        else:
            spreads.add_tests(samples, outer)
    return spreads
