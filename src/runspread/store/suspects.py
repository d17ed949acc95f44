"""What a reader of a study's tables should also know: versions as found, and results that look suspect."""

from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..errors import InputWarning, WarningKind
from ..system.locations import worker_module
from .layout import Layout, RowEntry, describe, shared_levels, stage_of
from .runs import finished, read_job, read_record
from .tuning import budgets

OVERLAP_ADVICE = "'drop_overlap: true' under 'data' leaves them out of training."
_TEXT_STAGES = ("tokenise", "bpe", "postprocess")

_FEW_SCORES_BYTES = 100


def pinned_versions(folder: str, record: Mapping[str, Any]) -> dict[str, str]:
    """Of all the versions that a run found, Python's and those that its environment pins."""
    pins = read_job(folder).get("environment", {}).get("pins", {})
    names = map(worker_module("_machine").package_name, ["python", *pins])
    return {name: record["versions"][name] for name in names if name in record["versions"]}


def environments_found(layout: Layout) -> list[dict[str, Any]]:
    found = {}
    for folder in layout["parents"]:
        place = folder.rpartition("/")[0]
        if stage_of(folder) != "data" and place not in found and (record := read_record(folder)):
            versions = pinned_versions(folder, record)
            found[place] = {
                "stage": stage_of(folder),
                "environment": record["environment"],
                "versions": versions,
            }
    return [found[place] for place in sorted(found)]


def _some(items: list[str]) -> str:
    return "; ".join(items[:5]) + (f"; and {len(items) - 5} more" if len(items) > 5 else "")


def _may_tie(rows: dict[str, RowEntry]) -> bool:
    """Whether these runs wrote no more than a score or two, on which some seeds agree by chance."""
    output = Path(next(iter(rows.values()))["output"])
    return output.suffix == ".json" and output.is_file() and output.stat().st_size < _FEW_SCORES_BYTES


def _ignored_seeds(layout: Layout) -> list[str]:
    """Runs that differ in a seed alone should not write the same bytes."""
    messages = []
    for position, factor in enumerate(layout["factors"]):
        from_files = factor["kind"] == "arbitrary" and not factor["settings"]
        if "seed" not in factor["settings"] and not from_files:
            continue
        same: dict[tuple[str, ...], dict[str, RowEntry]] = defaultdict(dict)
        for row in {row["raw"]: row for row in reversed(layout["rows"])}.values():
            checksums = (read_record(row["raw"]) or {}).get("checksums", {})
            if made := [checksum for name, checksum in checksums.items() if "/" not in name]:
                others = row["levels"][:position] + row["levels"][position + 1 :]
                same[row["test_set"], *others, *made][row["levels"][position]] = row
        groups = {
            ", ".join(sorted(rows, key=factor["levels"].index))
            for rows in same.values()
            if len(rows) > 1 and (len(rows) == len(factor["levels"]) or not _may_tie(rows))
        }
        if groups:
            messages.append(
                f"Levels {_some(sorted(groups))} of '{factor['name']}' gave the same output, "
                "byte for byte. The "
                "seed may be ignored, and the spread is then too small. Check that it reaches every "
                "random generator."
            )
    return messages


def lines_apart(first: Path, second: Path) -> int:
    return sum(
        a != b for a, b in zip_longest(first.read_bytes().split(b"\n"), second.read_bytes().split(b"\n"))
    )


def _incidental_effects(layout: Layout) -> list[str]:
    """A condition that should not matter can still rewrite the output, whatever it does to the score."""
    messages = []
    for position, factor in enumerate(layout["factors"]):
        if factor["kind"] != "incidental" or factor["stage"] in ("postprocess", "evaluate"):
            continue
        outputs: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for row in layout["rows"]:
            others = row["levels"][:position] + row["levels"][position + 1 :]
            outputs[row["test_set"], *others][row["levels"][position]] = row["raw"]
        baseline, *levels = factor["levels"]
        for level in levels:
            pairs = {
                (found[baseline], found[level])
                for found in outputs.values()
                if {baseline, level} <= found.keys()
            }
            files = [[Path(raw, "output.txt") for raw in pair] for pair in pairs if all(map(finished, pair))]
            counts = [
                (lines_apart(a, b), a.read_bytes().count(b"\n"))
                for a, b in files
                if a.exists() and b.exists()
            ]
            if changed := sum(count for count, _ in counts):
                total = sum(lines for _, lines in counts)
                messages.append(
                    f"The incidental factor '{factor['name']}' changes the output: {changed} of "
                    f"{total} lines differ "
                    f"between {level} and {baseline}."
                )
    return messages


def _resumed(layout: Layout) -> list[str]:
    rows = defaultdict(list)
    for row in layout["rows"]:
        rows[row["model"]].append(row)
    resumed = [
        describe(shared_levels(layout, rows[model]))
        for model in rows
        if model and (read_record(model) or {}).get("resumed")
    ]
    return [f"Resumed from a checkpoint, which changes the result: {_some(resumed)}."] if resumed else []


def _unequal_budgets(layout: Layout) -> list[str]:
    tried = budgets(layout["factors"], [row["levels"] for row in layout["rows"]])
    listed = _some([f"{system}: {count}" for system, count in tried.items()])
    message = f"The systems had different numbers of trials ({listed}). More trials buy a better score."
    return [message] if len(set(tried.values())) > 1 else []


def _of_stopping(layout: Layout) -> list[str]:
    if not (stopping := layout.get("stopping")):
        return []
    now: Mapping[str, Any] = {"until": "baseline", **stopping["rule"]}
    changes = [
        f"the seeds were {_some(value)} ({len(value)} in all)"
        if isinstance(value, list)
        else f"{'the ' if key != 'until' else ''}{key} was {value}"
        for rule in stopping["earlier"]
        for key, value in {"until": "baseline", **rule}.items()
        if value != now[key]
    ]
    changed = (
        f"'stopping' was changed after a look: {', '.join(dict.fromkeys(changes))}. The error rates hold "
        "only for "
        "a rule that owes nothing to the scores, so report both rules, and call these results exploratory."
    )
    messages = [changed] if changes else []
    if failed := stopping["skipped"]:
        messages.append(
            f"The scores leave out what failed ({len(failed)} of the runs): {_some(failed)} "
            "To try one again, delete its log's folder and run the study."
        )
    return messages


def _deciding_factor(layout: Layout, rows: list[RowEntry], scored: Container[str]) -> str | None:
    """A factor of the text's preparation that has a level which none of these rows has."""
    for position, factor in enumerate(layout["factors"]):
        levels = {row["levels"][position] for row in layout["rows"] if row["evaluation"] in scored}
        if factor["stage"] in _TEXT_STAGES and levels - {row["levels"][position] for row in rows}:
            return factor["name"]
    return None


def _text_warnings(layout: Layout, warnings: Mapping[str, list[InputWarning]]) -> list[InputWarning]:
    """One example of those that differ only in numbers and places: hundreds of outputs share a few faults."""
    alike: dict[str, list[tuple[RowEntry, InputWarning]]] = defaultdict(list)
    for folder, row in {row["evaluation"]: row for row in layout["rows"]}.items():
        for warning in warnings.get(folder, ()):
            alike["".join(filter(str.isalpha, str(warning)))[-60:]].append((row, warning))
    examples = []
    for cases in alike.values():
        row, warning = cases[0]
        start, kind = "In", warning.kind
        rows = [row for row, _ in cases]
        if kind is WarningKind.TEXT_FORM and (factor := _deciding_factor(layout, rows, warnings)):
            start, kind = f"As the study intends with '{factor}': in", WarningKind.INTENDED
        example = describe(shared_levels(layout, [row]))
        message = f"{start} {len(cases)} of {len(warnings)} evaluations, for example {example}: {warning}"
        examples.append(InputWarning(message, kind))
    return examples


def _overlap(layout: Layout) -> list[InputWarning]:
    findings = layout.get("overlap", [])
    if layout.get("drops_overlap"):
        return [InputWarning(finding, WarningKind.INTENDED) for finding in findings]
    return [InputWarning(f"{finding} {OVERLAP_ADVICE}") for finding in findings]


def suspect_results(layout: Layout, warnings: Mapping[str, list[InputWarning]]) -> list[InputWarning]:
    """`warnings` has those of each evaluation, by its folder."""
    absent = [f"There is no output file for: {_some(layout['absent'])}."] if layout["absent"] else []
    remarks = [*_incidental_effects(layout), *_resumed(layout)]
    return [
        *map(InputWarning, absent),
        *_overlap(layout),
        *map(InputWarning, _ignored_seeds(layout)),
        *(InputWarning(remark, WarningKind.REMARK) for remark in remarks),
        *map(InputWarning, _unequal_budgets(layout)),
        *map(InputWarning, _of_stopping(layout)),
        *_text_warnings(layout, warnings),
    ]
