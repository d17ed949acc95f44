"""Show the chain of runs behind a score, or what differs between two chains."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..stats.classes import CLASSES
from ..store.files import RESULTS
from ..store.layout import Layout, chain_of, levels_of, run_id, stage_of
from ..store.runs import read_job, read_record, read_scores
from ..store.study import stored_studies
from ..store.suspects import pinned_versions

_INCIDENTAL_SETTINGS = ("threads", "device", "repeat")


def _find(wanted: str) -> tuple[Layout, str]:
    name = run_id(wanted.rstrip("/"))
    for study in stored_studies():
        for folder in study.layout["parents"]:
            if run_id(folder) == name:
                return study.layout, folder
    raise InputError(
        f"No study under {Path(RESULTS).absolute()} has a run '{wanted}'. Give an eval_id, "
        "output_id or model_id "
        "from its scores.tsv."
    )


def _describe(layout: Layout, folder: str) -> dict[str, Any]:
    record = read_record(folder)
    entry: dict[str, Any] = {
        "stage": stage_of(folder),
        "id": run_id(folder),
        "folder": folder,
        "finished": bool(record),
    }
    if record and entry["stage"] == "data":
        names = [name for name, data in layout["data"].items() if data == folder]
        entry |= {
            "data": " and ".join(names) or "output",
            "checksums": record["checksums"],
            "details": record["details"],
        }
    elif record:
        identity = read_job(folder)["identity"]
        entry |= {key: identity[key] for key in ("adapter", "revision", "settings", "contents")}
        entry |= {key: value for key, value in record.items() if key not in ("format", "stage")}
        entry["pinned"] = pinned_versions(folder, record)
    return entry


def _chain(layout: Layout, folder: str) -> dict[str, Any]:
    runs = [_describe(layout, each) for each in chain_of(layout, folder)]
    scores = []
    if runs[-1]["stage"] == "evaluate" and runs[-1]["finished"]:
        results = read_scores(folder)["results"]
        scores = [{"score": result["score"], "signature": result["signature"]} for result in results]
    runs.sort(key=lambda run: run["stage"] != "data")
    return {
        "id": run_id(folder),
        "study": layout["name"],
        "levels": levels_of(layout, folder),
        "scores": scores,
        "runs": runs,
    }


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{name}.{key}" if name else key)
    else:
        yield name, value


def _facts(chain: dict[str, Any]) -> dict[tuple[str, str], Any]:
    """All that could explain a difference, by the stage as a study names it."""
    facts: dict[tuple[str, str], Any] = {}
    for run in filter(lambda run: run["finished"], chain["runs"]):
        if run["stage"] == "data":
            shown = {run["data"]: {file: checksum[:12] for file, checksum in run["checksums"].items()}}
        else:
            shown = run["settings"] | {
                key: run[key] for key in ("adapter", "revision", "hardware", "resumed")
            }
            files = {name: str(content) for name, content in run["contents"].items()}
            shown |= {
                "env": run["environment"],
                "version": run["versions"],
                "origin": run["origin"],
                "files": files,
            }
        stage = run["stage"].removeprefix("learn_").removeprefix("apply_")
        facts |= {(stage, name): value for name, value in _flat(shown) if name != "origin.study"}
    return facts


def _classify(layout: Layout, stage: str, what: str) -> tuple[str, str | None]:
    """A declared factor's class where one accounts for the difference, else the class that it usually has."""
    setting = "env" if what.startswith("version.") else what
    inherited = stage == "translate" and setting in ("env", "seed", "device", "toolkit")
    for factor in layout["factors"]:
        if setting in factor["settings"] and factor["stage"] in (stage, "train" if inherited else stage):
            return factor["kind"], factor["name"]
    incidental = what.split(".")[0] in (
        "env",
        "version",
        "hardware",
        "origin",
        "resumed",
        *_INCIDENTAL_SETTINGS,
    )
    return "arbitrary" if what == "seed" else "incidental" if incidental else "methodological", None


def _differences(layout: Layout, first: dict[str, Any], second: dict[str, Any]) -> list[dict[str, Any]]:
    def entry(kind: str, factor: str | None, stage: str, what: str, a: Any, b: Any) -> dict[str, Any]:
        return {"class": kind, "factor": factor, "stage": stage, "what": what, "first": a, "second": b}

    found = [
        entry(
            f["kind"],
            f["name"],
            f["stage"],
            "level",
            first["levels"].get(f["name"]),
            second["levels"].get(f["name"]),
        )
        for f in layout["factors"]
    ]
    a, b = _facts(first), _facts(second)
    shared = {stage for stage, _ in a} & {stage for stage, _ in b}
    for stage, what in {**a, **b}:
        if stage in shared or what == "adapter":  # a stage that one chain lacks is one difference, not fifty
            found.append(
                entry(
                    *_classify(layout, stage, what), stage, what, a.get((stage, what)), b.get((stage, what))
                )
            )
    return sorted((d for d in found if d["first"] != d["second"]), key=lambda d: CLASSES.index(d["class"]))


def provenance(run: str, other: str | None = None) -> dict[str, Any]:
    """For one id from scores.tsv, `runs` is the chain that made it. For two, `differences` lists what
    differs.
    """
    layout, folder = _find(run)
    first = _chain(layout, folder)
    if other is None:
        return first
    second = _chain(*_find(other))
    return {"first": first, "second": second, "differences": _differences(layout, first, second)}
