"""The reproducibility appendix and the checklist's answers, from the runs' records."""

from collections import defaultdict
from typing import NamedTuple

from ..analysis.results import Block
from ..design.design import Design
from ..store.study import RunRecord, StoredStudy
from ..tables.rows import system_label
from ..text.lines import count
from .emissions import Quantity
from .markup import Grid
from .methods import runs_per_system, some

_TEXT_STAGES = ("tokenise", "entities", "phrase", "bpe", "postprocess")
_TEXT_OPTIONS = ("tokeniser", "lowercase", "steps", "case", "stem")


class ChecklistItem(NamedTuple):
    question: str
    text: str


def _for_author(what: str) -> str:
    return f"[AUTHOR: {what}]"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _stage(run: RunRecord) -> str:
    """Learning and applying BPE are one stage to a reader."""
    return run.stage.removeprefix("learn_").removeprefix("apply_")


def _settings(records: StoredStudy) -> dict[tuple[str, str], list[str]]:
    """The values that each stage's settings took."""
    values: dict[str, list[RunRecord]] = defaultdict(list)
    for run in records.runs.values():
        values[run.stage].append(run)
    found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for runs in values.values():
        for name in dict.fromkeys(name for run in runs for name in run.settings):
            found[_stage(runs[0]), name] |= dict.fromkeys(run.settings.get(name, "(not set)") for run in runs)
    finished = [row["evaluation"] for row in records.rows if row["evaluation"] in records.runs]
    chains = [set(map(_stage, records.chain(folder))) for folder in finished]
    for stage in _TEXT_STAGES:
        if 0 < sum(stage in chain for chain in chains) < len(chains):
            found[stage, "applied"] = {"in some conditions only": None}
    order = list(map(_stage, records.runs.values()))
    return {key: list(levels) for key, levels in sorted(found.items(), key=lambda e: order.index(e[0][0]))}


def _tokenisation(settings: dict[tuple[str, str], list[str]], blocks: list[Block]) -> list[list[str]]:
    rows = [
        [stage, name, some(values)] for (stage, name), values in settings.items() if stage in _TEXT_STAGES
    ]
    for block in {block.metric: block for block in blocks}.values():
        parts = (part.partition("=") for part in (block.signature or "").partition(":")[2].split(","))
        rows += [
            [f"scoring {block.metric}", name, value] for name, _, value in parts if name in _TEXT_OPTIONS
        ]
    return rows


def _model_sizes(records: StoredStudy) -> list[list[str]]:
    factors = records.layout.get("factors", [])
    names = [f["name"] for f in factors if f["kind"] == "methodological"]
    rows_of: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in records.rows:
        if row["model"] in records.runs:
            rows_of[row["model"]].append(records.levels(row))
    sizes: dict[str, list[int | None]] = defaultdict(list)
    for model, rows in rows_of.items():
        shared = {name: rows[0][name] for name in names if len({row[name] for row in rows}) == 1}
        sizes[system_label(shared)].append(records.runs[model].done.get("details", {}).get("parameters"))

    def span(found: list[int | None]) -> str:
        known = [size for size in found if isinstance(size, int)]
        return " to ".join(dict.fromkeys(f"{pick(known):,}" for pick in (min, max))) if known else "unknown"

    return [[system, str(len(found)), span(found)] for system, found in sizes.items()]


def _tools(records: StoredStudy) -> list[list[str]]:
    stages: dict[str, dict[str, None]] = defaultdict(dict)
    for found in records.manifest.get("environments", []):
        stages[", ".join(f"{name} {version}" for name, version in found["versions"].items())][
            found["stage"]
        ] = None
    return [[", ".join(own), versions] for versions, own in stages.items() if versions]


def _compute(records: StoredStudy) -> list[list[str]]:
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for run in records.runs.values():
        times[run.stage, run.hardware].append(run.seconds)
    return [[*key, f"{len(own):,}", duration(sum(own))] for key, own in times.items()]


def tables(
    design: Design | None, blocks: list[Block], records: StoredStudy, footprint: list[Quantity]
) -> list[Grid]:
    settings, factors = _settings(records), []
    for name in design.factors if design else []:
        assert design
        factors.append([name, design.classes.get(name, "not declared"), some(design.levels(name), 12)])
    other = [(stage, name, values) for (stage, name), values in settings.items() if stage not in _TEXT_STAGES]
    varying = [[stage, name, some(values, 12)] for stage, name, values in other if len(values) > 1]
    fixed = [[stage, name, values[0]] for stage, name, values in other if len(values) == 1]
    signatures = list(dict.fromkeys((block.metric, block.signature) for block in blocks if block.signature))
    credits = records.manifest.get("data_credits", {})
    grids = [
        Grid("The factors and their levels.", ["Factor", "Class", "Levels"], factors, "llp"),
        Grid("The settings that vary.", ["Stage", "Setting", "Values"], varying, "llp"),
        Grid("The fixed settings.", ["Stage", "Setting", "Value"], fixed, "llp"),
        Grid(
            "Tokenisation and other text steps.",
            ["Stage", "Setting", "Values"],
            _tokenisation(settings, blocks),
            "llp",
        ),
        Grid("Metrics.", ["Metric", "Signature"], [list(pair) for pair in signatures], "pp"),
        Grid("Model sizes.", ["System", "Models", "Parameters"], _model_sizes(records), "prr"),
        Grid("Tools and versions, as the runs found them.", ["Stages", "Versions"], _tools(records), "pp"),
        Grid("Hardware and compute time.", ["Stage", "Hardware", "Runs", "Time"], _compute(records), "lprr"),
        Grid(
            "Emissions.",
            ["Quantity", "Value", "Source"],
            [[q.name, str(q), q.source] for q in footprint],
            "lrp",
        ),
        Grid("Data.", ["Credit", "Licence"], [list(pair) for pair in credits.items()], "pp"),
    ]
    return [grid for grid in grids if grid.rows]


def _budget(records: StoredStudy, footprint: list[Quantity]) -> str:
    sizes, runs = _model_sizes(records), records.runs.values()
    known = "; ".join(f"{size} ({system})" for system, _, size in sizes if size != "unknown")
    parts = [f"Parameters: {known}."] if known else []
    if not sizes or any(size == "unknown" for *_, size in sizes):
        parts.append(_for_author("give the number of parameters of each model that has none here."))
    if runs:
        on_gpu = sum(run.seconds for run in runs if run.gpu)
        parts.append(
            f"The recorded runs took {duration(sum(run.seconds for run in runs))}, "
            f"{duration(on_gpu) if on_gpu else 'none'} of it on a GPU. "
            f"Hardware: {'; '.join(dict.fromkeys(run.hardware for run in runs))}."
        )
    if footprint[0].source.startswith("given"):
        parts.append(f"The total budget was {footprint[0]}.")
    wanted = (
        "add any work outside these records" if sizes else "give the time and hardware that made the outputs"
    )
    return " ".join([*parts, _for_author(f"{wanted}, such as pilots and searches.")])


def checklist(
    design: Design, blocks: list[Block], records: StoredStudy, footprint: list[Quantity]
) -> list[ChecklistItem]:
    """Part C of the ACL's Responsible NLP checklist. The questions are in our words."""
    varied = [
        f"{name} ({some(design.levels(name))})" for name in design.factors if len(design.levels(name)) > 1
    ]
    setup = f"Varied: {'; '.join(varied) or 'nothing'}. "
    setup += (
        "The appendix lists the fixed settings. "
        if records.runs
        else _for_author("list the fixed settings.") + " "
    )
    tuned = bool(records.layout.get("tuning"))
    if tuned:
        setup += "It also has the search space, each system's budget and the values chosen on dev data. "
    setup += _for_author(f"say how the {'other ' if tuned else ''}settings were chosen, and on which data.")
    spread = "Each score is that of a single run, so no spread can be given."
    if any(found.n > 1 for block in blocks for found in block.systems.values()):
        spread = f"The tables give the mean and standard deviation of {runs_per_system(blocks)} per system."
        if tested := sum(result.p is not None for block in blocks for result in block.comparisons):
            spread += f" There is an interval and a p-value for {count(tested, 'difference')}."
    signatures = list(dict.fromkeys(block.signature for block in blocks if block.signature))
    packages = [f"Metric signatures: {'; '.join(signatures)}."] if signatures else []
    packages += (
        ["The appendix lists each stage's packages, versions and settings."] if _tools(records) else []
    )
    if not records.runs or not all(block.signature for block in blocks):
        packages.append(_for_author("name the other packages, with their versions and settings."))
    return [
        ChecklistItem("C1. Model size, computational budget and infrastructure", _budget(records, footprint)),
        ChecklistItem("C2. Experimental setup and hyperparameters", setup),
        ChecklistItem("C3. Descriptive statistics", spread),
        ChecklistItem("C4. Packages and their settings", " ".join(packages)),
    ]
