"""Gathers a study's evaluations into its tables. It reads the layout, never a listing of the folder."""

import csv
import gzip
import hashlib
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputWarning
from ..stats.classes import summarise_by_class
from ..system.version import __version__
from .files import FORMAT, STUDIES
from .layout import Layout, MissingRun, RowEntry, ends, run_id
from .migrations import TABLES_FORMAT, upgraded_scores
from .report import store_tables
from .runs import finished, holding, read_scores, read_text
from .study import escaped
from .suspects import environments_found, suspect_results
from .tuning import chosen
from .warnings import stored_warnings, warning_fields

COPY_SOURCE = "copy the source"


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]], zipped: bool = False) -> bytes:
    as_text = ([escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return _escaped_table(header, as_text, zipped)


def _escaped_table(header: Sequence[str], rows: Iterable[Sequence[Any]], zipped: bool) -> bytes:
    buffer = io.BytesIO()
    # No name and no time in the gzip header, so that equal tables are equal files.
    binary: Any = gzip.GzipFile("", "wb", 3, buffer, mtime=0) if zipped else buffer
    stream = io.TextIOWrapper(binary, encoding="utf-8", newline="")
    writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    stream.detach()
    if zipped:
        binary.close()
    return buffer.getvalue()


def _frame_table(frame: pd.DataFrame) -> bytes:
    plain = frame.astype(object).where(frame.notna(), None)
    return _table(list(frame.columns), plain.itertuples(index=False))


class _Results:
    """Reads each evaluation once. Its sentences pass straight to their file, escaped; the rest is kept."""

    def __init__(self, layout: Layout, failed: set[str]) -> None:
        self.rows = [
            row for row in layout["rows"] if all(map(finished, ends(row))) and row["evaluation"] not in failed
        ]
        self.dev = {
            row["dev"]: read_scores(row["dev"])["results"][0]["score"] for row in self.rows if row.get("dev")
        }
        self.chosen = self.rows
        if tuning := layout.get("tuning"):
            scored = [(row["levels"], self.dev.get(row["dev"])) for row in layout["rows"]]
            taken = chosen(layout["factors"], scored, tuning["higher_is_better"])
            done = set(map(id, self.rows))
            self.chosen = [row for row in compress(layout["rows"], taken) if id(row) in done]
        self.scores: dict[tuple[str, int], tuple[float, int | None, str]] = {}
        self.warnings: dict[str, list[InputWarning]] = {}
        self.sources = {
            name.removeprefix("source:"): read_text(Path(folder, "source.txt"))
            for name, folder in layout["data"].items()
            if name.startswith("source:") and finished(folder)
        }

    def segments(self) -> Iterator[list[Any]]:
        by_folder: dict[str, list[RowEntry]] = {}
        for row in self.rows:
            by_folder.setdefault(row["evaluation"], []).append(row)
        for folder, rows in by_folder.items():
            stored, test_set, eval_id = read_scores(folder), rows[0]["test_set"], run_id(folder)
            self.warnings[folder] = stored_warnings(upgraded_scores(stored))
            items = read_text(Path(rows[0]["items"], "id.txt")) if rows[0].get("items") else []
            if "sources" in stored:  # the scorer's items are not the test set's lines
                self.sources[test_set] = stored["sources"]
            for metric, place in {m: p for row in rows for m, p in row["metrics"].items()}.items():
                result = stored["results"][place]
                label, named = escaped(metric), len(items) == len(result["segments"])
                count = len(result["segments"]) or len(items) or len(self.sources.get(test_set, ())) or None
                self.scores[folder, place] = result["score"], count, result["signature"]
                for index, score in enumerate(result["segments"]):
                    numbers = (
                        [str(x).removesuffix(".0") for x in result["stats"][index]] if result["stats"] else []
                    )
                    skipped = result["signature"].startswith("analogy") and numbers[1] == "0"
                    yield [
                        eval_id,
                        label,
                        escaped(items[index]) if named else index + 1,
                        None if skipped else score,
                        " ".join(numbers),
                    ]


def _tables(layout: Layout, results: _Results) -> dict[str, bytes]:
    def ids(row: RowEntry) -> list[str]:
        output_id = run_id(row["output"].rpartition("/")[0])
        return [run_id(row["evaluation"]), row["model_id"], output_id, row["test_set"], *row["levels"]]

    segments = _escaped_table(
        ["eval_id", "metric", "segment", "score", "stats"], results.segments(), zipped=True
    )
    header = [
        "eval_id",
        "model_id",
        "output_id",
        "test_set",
        *(factor["name"] for factor in layout["factors"]),
    ]
    scores = pd.DataFrame(
        [
            [*ids(row), metric, *results.scores[row["evaluation"], place]]
            for row in results.chosen
            for metric, place in row["metrics"].items()
        ],
        columns=[*header, "metric", "score", "n_segments", "signature"],
    ).astype({"n_segments": "Int64", "score": float})
    factors = pd.DataFrame(
        [[f["name"], f["kind"], f["stage"], f["levels"][0]] for f in layout["factors"]],
        columns=["name", "class", "stage", "baseline"],
    )
    tables = {"segments.tsv.gz": segments, "scores.tsv": _frame_table(scores)}
    if layout.get("tuning"):
        taken = set(map(id, results.chosen))
        trials = (
            [
                *ids(row),
                metric,
                *results.scores[row["evaluation"], place],
                results.dev[row["dev"]],
                str(id(row) in taken).lower(),
            ]
            for row in results.rows
            for metric, place in row["metrics"].items()
        )
        tables["trials.tsv"] = _table([*scores.columns, "dev_score", "chosen"], trials)
    tables["factors.tsv"] = _frame_table(factors)
    tables["summary.tsv"] = _frame_table(summarise_by_class(scores, factors))
    tables["runs.tsv"] = _table(
        [*header, "steps", "model_dir", "output_file", "eval_dir"],
        ([*ids(r), " ".join(r["steps"]), r["model"], r["output"], r["evaluation"]] for r in layout["rows"]),
    )
    baselines = []
    for copy in layout["copies"]:
        if finished(copy["evaluation"]):
            result = read_scores(copy["evaluation"])["results"][copy["place"]]
            baselines.append(
                [copy["test_set"], COPY_SOURCE, copy["metric"], result["score"], result["signature"]]
            )
    tables["baselines.tsv"] = _table(["test_set", "system", "metric", "score", "signature"], baselines)
    tables["sources.tsv.gz"] = _sources_table(layout, results.sources)
    return tables


def _sources_table(layout: Layout, sources: dict[str, list[str]]) -> bytes:
    """With the columns `document` and `domain` if some test set has them."""
    labels = {
        (name, role): read_text(file)
        for role in ("document", "domain")
        for name in sources
        if (folder := layout["data"].get(f"labels:{name}"))
        and (file := Path(folder, f"{role}.txt")).is_file()
    }
    roles = list(dict.fromkeys(role for _, role in labels))
    rows = (
        [name, i + 1, line, *("".join(labels.get((name, role), [])[i : i + 1]) for role in roles)]
        for name, lines in sources.items()
        for i, line in enumerate(lines)
    )
    return _table(["test_set", "segment", "source", *roles], rows, zipped=True)


def write_tables(layout: Layout, missing: list[MissingRun], stamp: str = "") -> None:
    """From the runs that are finished. Other stamps go, but for this one's and its report's, which another
    command on the same study may be about to look for."""
    folder = Path(STUDIES, layout["name"])
    folder.mkdir(parents=True, exist_ok=True)
    with holding(str(folder)):
        for old in [*folder.glob(".plan-*"), *folder.glob(".tables-*")]:
            if old.name.partition("-")[2] != stamp.rpartition("-")[2]:
                old.unlink(missing_ok=True)
        results = _Results(layout, {run["folder"] for run in missing})
        tables = _tables(layout, results)
        manifest = {
            "format": FORMAT,
            "tables_format": TABLES_FORMAT,
            "name": layout["name"],
            "description": layout["description"],
            "runspread": __version__,
            "data_credits": layout["credits"],
            "environments": environments_found(layout),
            "missing": missing,
            "scores": sum(len(row["metrics"]) for row in results.chosen),
            "checksums": {name: hashlib.sha256(data).hexdigest() for name, data in tables.items()},
            **warning_fields(suspect_results(layout, results.warnings)),
        }
        # The layout comes last. Until it is in place, the tables count as out of date.
        records = {"manifest.json": json.dumps(manifest, indent=1), "layout.json": json.dumps(layout)}
        texts = {name: f"{text}\n".encode("ascii") for name, text in records.items()}
        store_tables(folder, {"trials.tsv": None, **tables, **texts})
        if stamp and not missing:
            Path(stamp).touch()
