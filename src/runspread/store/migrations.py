"""What release 0.1 stored, as this release would have stored it.

Everything here works in memory and writes nothing, so that a folder which is read-only opens too.
"""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import WarningKind
from .files import read_json
from .layout import Layout, RowEntry, run_id
from .runs import StoredScores, read_job, read_record

if TYPE_CHECKING:
    import pandas as pd

TABLES_FORMAT = 2  # in which a cell that a spreadsheet would run has an apostrophe in front
CHANGED_SETTINGS = frozenset(["batch_size", "env", "language", "languages", "metrics", "metric"])
"""Those whose value in a run's key can differ from release 0.1's, for the same study file."""
_INTENDED = "As the study intends"


def tables_format(manifest: Mapping[str, Any]) -> int:
    """Tables that were copied without their manifest are taken to be of this release."""
    return manifest.get("tables_format", 1 if manifest else TABLES_FORMAT)


def _kind_in_manifest(message: str) -> WarningKind:
    if message.startswith(_INTENDED):
        return WarningKind.INTENDED
    if message.startswith(("The incidental factor", "Resumed from a checkpoint")):
        return WarningKind.REMARK
    return WarningKind.DOUBT


def upgraded_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Warnings were once stored without their kinds, which only their wording gave away."""
    if "warnings" not in manifest or "warning_kinds" in manifest:
        return manifest
    return manifest | {"warning_kinds": [_kind_in_manifest(text).value for text in manifest["warnings"]]}


def upgraded_scores(scores: StoredScores) -> StoredScores:
    """An evaluation's scores.json, with the kinds of its warnings."""
    if "warning_kinds" in scores:
        return scores
    kinds = [
        WarningKind.TEXT_FORM
        if re.search(r"The step [a-z-]+ |The casing differs", text)
        else WarningKind.DOUBT
        for text in scores["warnings"]
    ]
    return {**scores, "warning_kinds": [kind.value for kind in kinds]}


def upgraded_layout(layout: Layout) -> Layout:
    """A sentence on overlap once ended in advice, and only its wording said that the overlap was dropped."""
    if "overlap" not in layout or "drops_overlap" in layout:
        return layout
    return {
        **layout,
        "overlap": [text.partition(" 'drop_overlap: true' under")[0] for text in layout["overlap"]],
        "drops_overlap": any(text.startswith(_INTENDED) for text in layout["overlap"]),
    }


def upgraded_table(name: str, frame: "pd.DataFrame") -> "pd.DataFrame":
    """A table of format 1, which could have a zero for an analogy question that was skipped."""
    if name == "segments.tsv.gz" and {"metric", "score", "stats"} <= set(frame):
        frame.loc[frame["metric"].str.startswith("analogy") & (frame["stats"] == "0 0"), "score"] = ""
    return frame


def skipped_rows(layout: Layout) -> list[RowEntry]:
    """The rows of the seeds that failed under `stopping`. Format 1 kept only a sentence on each."""
    stopping = layout.get("stopping")
    rows: list[RowEntry] = []
    if not stopping or "lost" in stopping:
        return []
    factors = layout["factors"]
    seed = next(place for place, factor in enumerate(factors) if factor["kind"] == "arbitrary")
    for row in layout["rows"]:
        system = [
            (f["name"], level)
            for f, level in zip(factors, row["levels"], strict=True)
            if f["kind"] == "methodological"
        ]
        name = (
            system[0][1]
            if len(system) == 1
            else ", ".join(f"{key}={level}" for key, level in system if level)
        )
        for level in stopping["rule"]["seeds"]:
            if any(
                said.startswith(f"{factors[seed]['name']} {level} of {name}: ")
                for said in stopping["skipped"]
            ):
                levels = [*row["levels"][:seed], level, *row["levels"][seed + 1 :]]
                rows.append(
                    {**row, "levels": levels, "evaluation": f"{name} {level}", "model_id": f"{name} {level}"}
                )
    return rows


def _results(layout: Layout, root: Path) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """The id, the metric and the result of each evaluation that is still there."""
    places = {(row["evaluation"], *entry) for row in layout["rows"] for entry in row["metrics"].items()}
    for folder, metric, place in places:
        if (path := root / folder / "scores.json").is_file():
            yield run_id(folder), metric, read_json(path)["results"][place]


def _is_number(text: str, number: float | None) -> bool:
    try:
        return not text if number is None else math.isclose(float(text), number, rel_tol=1e-12)
    except ValueError:
        return False


def agrees_with_runs(name: str, frame: "pd.DataFrame", layout: Layout, root: Path, whole: bool) -> bool:
    """Stands in for the checksum of a table that has none. `whole` says that no run was missing."""
    names = [factor["name"] for factor in layout["factors"]]
    if name == "factors.tsv":
        stated = [[factor["name"], factor["kind"], factor["levels"][0]] for factor in layout["factors"]]
        return frame.reindex(columns=["name", "class", "baseline"]).to_numpy().tolist() == stated
    if name not in ("scores.tsv", "segments.tsv.gz"):
        return True
    if not {"eval_id", "metric", "score"} <= set(frame):
        return False
    if name == "scores.tsv":
        written = list(
            frame.reindex(columns=["eval_id", "metric", *names]).itertuples(index=False, name=None)
        )
        planned = [(run_id(r["evaluation"]), m, *r["levels"]) for r in layout["rows"] for m in r["metrics"]]
        lacks_rows = whole and not layout.get("tuning") and len(written) != len(planned)
        if lacks_rows or len(written) > len(planned) or not set(written) <= set(planned):
            return False
    scores = frame.groupby(["eval_id", "metric"])["score"].agg(list)
    for eval_id, metric, result in _results(layout, root):
        texts = scores.get((eval_id, metric), [])
        numbers = result["segments"] if name != "scores.tsv" else [result["score"]] * len(texts)
        if metric.startswith("analogy") and name != "scores.tsv":
            numbers = [
                score if stats[1] else None for score, stats in zip(numbers, result["stats"], strict=True)
            ]
        if (texts or whole) and (len(texts) != len(numbers) or not all(map(_is_number, texts, numbers))):
            return False
    return True


def ignored_spellings(folder: str) -> bool:
    """Whether it is one of the first runs, whose command got each number as Python prints it."""
    record = read_record(folder)
    if record is None:
        return False
    return "passes_false_options" not in record and "code" not in (record.get("origin") or {})


def was_given(folder: str, spellings: Mapping[str, Any]) -> bool:
    """Whether a stored job's command got its numbers with these spellings.

    A fraction as Python prints it (1e-05 for 1e-5) is the same number to any program, unless it has lost a
    last zero, as the version 3.10 would.
    """
    job = read_job(folder)
    if not ignored_spellings(folder):
        return job.get("allocation", {}).get("spellings", {}) == spellings

    def is_same(spelled: Any, value: Any) -> bool:
        if isinstance(value, list):
            return all(map(is_same, spelled, value))
        return spelled == value or (isinstance(value, float) and not re.fullmatch(r"[1-9]\d*\.\d+0", spelled))

    return all(is_same(spelled, job["settings"]["options"][name]) for name, spelled in spellings.items())
