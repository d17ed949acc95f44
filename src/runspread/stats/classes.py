"""A study's variation by class of factor: Table 4 of Popović, Arvan, Parde and Belz (2023)."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from .variation import describe

CLASSES = ("methodological", "arbitrary", "incidental")
_STATISTICS = ("mean", "sd", "sd_c4", "cv_star", "min", "max")
COLUMNS = ("test_set", "metric", "system", "varied", "factors", "n", "models", *_STATISTICS)


def names_by_class(factors: pd.DataFrame) -> dict[str, list[str]]:
    return {kind: [str(name) for name in factors["name"][factors["class"] == kind]] for kind in CLASSES}


def label_levels(rows: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Each row's levels, as in ``text=original, cleanup=joined``. Inapplicable factors are left out."""
    labels = [
        ", ".join(f"{name}={level}" for name, level in zip(names, levels, strict=True) if level) or "all"
        for levels in rows[list(names)].to_numpy().tolist()
    ]
    return pd.Series(labels, index=rows.index, dtype=object)


def with_text_levels(scores: pd.DataFrame, factors: pd.DataFrame) -> pd.DataFrame:
    """Levels and ids as strings. An output that no model of the study made stands for its own model."""
    rows = scores.reset_index(drop=True)
    for name in ("eval_id", "model_id", "output_id", "test_set", "metric", *factors["name"]):
        rows[name] = rows[name].astype(object).fillna("").astype(str) if name in rows else ""
    rows["eval_id"] = rows["eval_id"].mask(rows["eval_id"] == "", rows.index.astype(str))
    rows["output_id"] = rows["output_id"].mask(rows["output_id"] == "", rows["eval_id"])
    rows["model_id"] = rows["model_id"].mask(rows["model_id"] == "", rows["output_id"])
    return rows


def task_factor(factors: pd.DataFrame) -> str | None:
    """The factor whose levels are datasets. A study has one at most."""
    return next((str(name) for name in factors["name"][factors["class"] == "task"]), None)


def with_tasks_as_test_sets(rows: pd.DataFrame, factors: pd.DataFrame) -> pd.DataFrame:
    """Scores on different datasets are no runs of one thing, so each dataset has a spread of its own."""
    if (task := task_factor(factors)) is None:
        return rows
    if rows["test_set"].nunique() > 1:
        return rows.assign(test_set=rows[task] + "/" + rows["test_set"])
    return rows.assign(test_set=rows[task])


def at_baseline(rows: pd.DataFrame, factors: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Holds each named factor at its baseline, or at its commonest level where the baseline was not run."""
    baselines = dict(zip(factors["name"], factors["baseline"].astype(str), strict=True))
    for name in names:
        levels = rows[name][rows[name] != ""]
        if len(levels):
            held = baselines[name] if (levels == baselines[name]).any() else levels.value_counts().idxmax()
            rows = rows[rows[name].isin([held, ""])]
    return rows


def shared_rows(rows: pd.DataFrame, groups: pd.Series, pairing: Sequence[str]) -> pd.DataFrame:
    """The rows whose levels of ``pairing`` occur in every group; all of them if no levels do."""
    applicable = [name for name in pairing if (rows[name] != "").groupby(groups).any().all()]
    if not applicable:
        return rows
    reach = groups.groupby(label_levels(rows, applicable)).transform("nunique")
    shared = rows[reach == groups.nunique()]
    return shared if len(shared) else rows


def per_model(rows: pd.DataFrame) -> pd.Series:
    return rows.drop_duplicates("eval_id").groupby("model_id", sort=False)["score"].mean()


def _between(rows: pd.DataFrame, varied: list[str], pairing: list[str]) -> tuple[pd.DataFrame, list[float]]:
    """One mean for each combination of ``varied``. Labels that resolve to the same runs count once."""
    rows = shared_rows(rows, label_levels(rows, varied), pairing)
    conditions = {
        frozenset(group["eval_id"]): float(per_model(group).mean())
        for _, group in rows.groupby(label_levels(rows, varied), sort=False)
    }
    return rows, list(conditions.values())


def _row(rows: pd.DataFrame, values: Any, varied: str, candidates: Sequence[str]) -> dict[str, Any]:
    names = [name for name in candidates if rows[name][rows[name] != ""].nunique() > 1]
    return {
        "varied": varied,
        "factors": ", ".join(names),
        "models": rows["model_id"].nunique(),
        **describe(values),
    }


def _system_rows(rows: pd.DataFrame, factors: pd.DataFrame) -> Iterator[dict[str, Any]]:
    _, arbitrary, incidental = names_by_class(factors).values()
    held = at_baseline(rows, factors, incidental).drop_duplicates("eval_id")
    if arbitrary and len(held) > 1:
        # With one model, what varies is a later stage, such as the seed of sampled decoding.
        values = per_model(held) if held["model_id"].nunique() > 1 else held["score"]
        yield _row(held, values, "arbitrary", arbitrary)
    paired, means = _between(rows, incidental, arbitrary)
    if len(means) > 1:
        yield _row(paired, means, "incidental", incidental)
    yield _row(rows, per_model(rows), "all", arbitrary + incidental)


def describe_by_class(scores: pd.DataFrame, factors: pd.DataFrame) -> list[dict[str, Any]]:
    """For each system, the spread that each class of factor causes; then the spread between systems.

    A system is one combination of the methodological factors' levels. Its ``arbitrary`` row holds the
    incidental factors at their baseline. Its ``incidental`` row has one mean per condition, over the
    arbitrary levels that all conditions share. Its ``all`` row has one value per trained model.
    """
    methodological, arbitrary, incidental = names_by_class(factors).values()
    table = with_tasks_as_test_sets(with_text_levels(scores, factors), factors)
    table["score"] = pd.to_numeric(table["score"], errors="coerce")
    summary = []
    for (test_set, metric), rows in table.dropna(subset="score").groupby(["test_set", "metric"], sort=False):
        place = {"test_set": test_set, "metric": metric}
        for system, own in rows.groupby(label_levels(rows, methodological), sort=False):
            summary += [{**place, "system": system, **row} for row in _system_rows(own, factors)]
        paired, means = _between(rows, methodological, arbitrary + incidental)
        if len(means) > 1:
            summary.append(
                {**place, "system": "all", **_row(paired, means, "methodological", methodological)}
            )
    return summary


def summarise_by_class(scores: pd.DataFrame, factors: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``describe_by_class``, as a study's summary.tsv has them."""
    return pd.DataFrame(describe_by_class(scores, factors), columns=list(COLUMNS))
