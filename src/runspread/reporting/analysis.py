"""A report's numbers. They come from the functions behind summarise, compare, power and rank."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..commands.compare import _correct, _dependences
from ..commands.power import _TWIN, _expected_best, _plan
from ..commands.rank import _rank
from ..errors import InputError, warn
from ..metrics import Metric
from ..stats.comparison import Options, Pair, compare_pair, warn_of_copies
from ..stats.contrasts import Sample, contrast
from ..stats.lead import Lead, lead
from ..stats.variation import describe, without_nan
from ..stats.verdicts import dependence_verdict, verdict
from ..tables.load import never_pooled, split
from ..tables.panels import Panel, panels
from ..tables.roles import Roles, find_baseline, system_label
from ..tables.table import fold
from .design import SYSTEM_NAMES, Design, with_roles
from .survival import Cell, Survival, survivals

POWER = 0.8
FEW_RUNS = 3

Key = frozenset[tuple[str, str]]


@dataclass(eq=False)
class Block:
    """All that is said of one metric on one test set."""

    metric: str
    test_set: str | None
    levels: dict[str, str]
    signature: str | None
    known: Metric | None
    options: Options
    samples: dict[str, Sample]
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What ``summarise`` gives for each system, with the ``ci`` of its mean and its ``expected_best``."""
    comparisons: list[dict[str, Any]] = field(default_factory=list)
    lead: Lead | None = None
    system_factor: str = ""
    """The one factor whose levels name the systems, unless its own name says just that."""
    dependences: list[dict[str, Any]] = field(default_factory=list)
    plans: list[dict[str, Any]] = field(default_factory=list)
    ranking: list[dict[str, Any]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    survivals: list[Survival] = field(default_factory=list)
    landmarks: dict[str, float] = field(default_factory=dict)
    """The scores of copying the source and of a held-out reference."""
    why_empty: dict[str, str] = field(default_factory=dict)
    averaged_over: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        parts = [self.test_set or "", *(f"{name}={level}" for name, level in self.levels.items())]
        return ", ".join(filter(None, parts))

    @property
    def title(self) -> str:
        return f"{self.metric} ({self.place})" if self.place else self.metric


@contextmanager
def quietly() -> Iterator[None]:
    """For a further pass over the same rows, whose warnings would repeat or concern a slice of them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _key(panel: Panel) -> Key:
    return frozenset(panel.levels.items())


def _block(panel: Panel, dev: dict[tuple[str, str], float] | None, design: Design) -> Block:
    request, known = design.request, panel.metric()
    higher = not request.lower_is_better and (known is None or known.higher_is_better)
    block = Block(
        panel.text("metric") or panel.roles.score,
        panel.text("test_set"),
        {
            column: panel.levels[column]
            for column in panel.roles.by
            if column not in never_pooled(panel.table)
        },
        panel.text("signature"),
        known,
        Options(request.claim == "new-items", False, request.paired, higher, request.alpha),
        panel.samples(dev=dev),
        averaged_over=panel.averaged_over([]),
    )
    if len(names := design.roles.system) == 1 and fold(names[0]) not in SYSTEM_NAMES:
        block.system_factor = names[0]
    for name, sample in block.samples.items():
        warn_of_copies(sample)
        if len(sample.models) == 1 < len(sample.runs):
            warn(f"All runs of {name} come from one trained model, so the verdict is about that model.")
        interval = contrast([(1.0, sample)], new_items=False).interval(request.alpha)
        block.systems[name] = without_nan(
            describe(sample.scores) | {"ci": interval} | _expected_best(sample, higher)
        )
    return block


def _compare(block: Block, panel: Panel, design: Design) -> dict[str, Pair]:
    baseline, pairs = block.samples.get(design.baseline or ""), {}
    if baseline is None and design.baseline is not None:
        warn(f"{design.baseline} has no scores for {block.title}, so nothing is compared there.")
    for name, sample in block.samples.items():
        twin = Pair(sample, replace(sample, name=_TWIN, models=()), Options(new_items=False))
        if baseline is not None and name != baseline.name:
            try:
                pair = Pair(sample, baseline, block.options)
                result = compare_pair(pair)
            except InputError as error:
                warn(str(error))
                continue
            pairs[name] = pair
            block.comparisons.append(
                result | {"run_factors": design.roles.run, "averaged_over": block.averaged_over}
            )
        plan = _plan(pairs.get(name, twin), design.request.difference, POWER, design.request.alpha)
        block.plans.append(plan | {"system": name, "against": design.baseline if name in pairs else _TWIN})
    return pairs


def _depend(block: Block, panel: Panel, pair: Pair, names: list[str], asked: bool) -> list[dict[str, Any]]:
    found = []
    for name in names:
        try:
            found += _dependences(panel, pair, [name])
        except InputError as error:
            if asked:
                warn(str(error))
            block.why_empty["depends"] = str(error)
    return [entry | {"system": pair.system.name, "baseline": pair.baseline.name} for entry in found]


def _properties(design: Design, block: Block) -> list[str]:
    table = design.everything.table
    has_text = design.everything.sentences(block.test_set or "") or table.find("source", "text")
    has_items = any(sample.items is not None for sample in block.samples.values())
    return design.properties or (["length"] if has_text and has_items else [])


def _families(blocks: dict[Key, Block]) -> list[list[Block]]:
    """Holm's correction runs over one metric and test set."""
    families: dict[tuple[str | None, str], list[Block]] = {}
    for block in blocks.values():
        families.setdefault((block.test_set, block.metric), []).append(block)
    return list(families.values())


def _by_setting(design: Design, blocks: dict[Key, Block], setting: str) -> dict[Block, list[dict[str, Any]]]:
    """As ``compare --depends-on SETTING``. A study's first methodological factor names the system."""
    source, roles, baseline = design.compared, design.roles, design.baseline
    if design.is_study:
        request = replace(design.request, system=roles.system[:1], run=roles.run)
        source, roles = with_roles(design.everything, request, [setting])
        baseline = find_baseline(source, roles, _level_in_baseline(design, roles.system[0]))
    found: dict[Block, list[dict[str, Any]]] = {}
    for panel, _ in panels(source, roles, None, [setting]):
        if (block := blocks.get(_key(panel))) and baseline in (samples := panel.samples(setting)):
            base = samples.pop(baseline)
            for sample in samples.values():
                result = Pair(sample, base, block.options).by_setting(setting, sample, base)
                if result["levels"]:
                    names = {"name": setting, "system": sample.name, "baseline": base.name}
                    found.setdefault(block, []).append(names | result)
    return found


def _level_in_baseline(design: Design, column: str) -> str | None:
    for levels, _ in split(design.compared.table, design.roles.system):
        if system_label(levels) == design.baseline:
            return levels.get(column) or None
    return None


def _add_dependences(blocks: dict[Key, Block], found: dict[Block, list[dict[str, Any]]]) -> None:
    for family in _families(blocks):
        _correct([entry for block in family for entry in found.get(block, [])], "holm")
        for block in family:
            for entry in found.get(block, []):
                block.dependences.append(entry | {"verdict": dependence_verdict(entry, block.options.alpha)})


def _add_ranking(design: Design, blocks: dict[Key, Block]) -> None:
    table, roles, classes = design.everything.table, design.roles, design.classes
    table = table.take(~np.isnan(table.numbers(roles.score)))
    for levels, rows in split(table, [*never_pooled(table, [*roles.by, *roles.system]), *roles.by]):
        if not (block := blocks.get(frozenset(levels.items()))):
            continue
        try:
            declared = classes if design.is_study else {}
            block.ranking = _rank(table.take(rows), roles.score, design.factors, declared, roles.item)
        except InputError as error:
            block.why_empty["variance"] = str(error)
        for entry in block.ranking:
            kinds = {classes.get(name) for name in entry["factor"].split(" + ")}
            entry["class"] = kinds.pop() if len(kinds) == 1 else None


def _add_cells(design: Design, blocks: dict[Key, Block]) -> None:
    """One sample for each combination of all factors but the seeds."""
    source, conditions = design.everything, design.conditions
    roles: Roles = replace(design.roles, system=conditions, run=design.seeds)
    if design.is_study and conditions:
        source, roles = with_roles(source, replace(design.request, system=conditions, run=roles.run), [])
    baselines = {name: _level_in_baseline(design, name) for name in design.contrasted}
    for panel, _ in panels(source, roles, None):
        if block := blocks.get(_key(panel)):
            samples = panel.samples()
            labelled = ((levels, system_label(levels)) for levels, _ in split(panel.table, conditions))
            block.cells = [Cell(levels, samples[label]) for levels, label in labelled if label in samples]
            block.survivals = survivals(block.cells, baselines, block.options)


def _warn_of_design(blocks: list[Block]) -> None:
    few = {name: s["n"] for block in blocks for name, s in block.systems.items() if s["n"] < FEW_RUNS}
    if few:
        listed = "; ".join(f"{name} ({n})" for name, n in list(few.items())[:6]) + "; ..." * (len(few) > 6)
        warn(f"Too few runs to judge the spread: {listed}. Run {FEW_RUNS} seeds at the least, and better 5.")
    confounded = {
        name: None
        for block in blocks
        for entry in block.ranking
        if entry["confounded_with"]
        for name in [*entry["factor"].split(" + "), *entry["confounded_with"]]
    }
    if confounded:
        warn(f"These factors are confounded, so their shares cannot be told apart: {', '.join(confounded)}.")


def analyse(design: Design) -> list[Block]:
    blocks: dict[Key, Block] = {}
    by_property: dict[Block, list[dict[str, Any]]] = {}
    asked = bool(design.request.depends_on)
    for panel, dev in panels(design.compared, design.roles, design.request.dev):
        block = _block(panel, dev, design)
        if block.samples:
            blocks[_key(panel)] = block
            pairs, names = _compare(block, panel, design), _properties(design, block)
            by_property[block] = [d for p in pairs.values() for d in _depend(block, panel, p, names, asked)]
    for family in _families(blocks):
        _correct([result for block in family for result in block.comparisons], "holm")
        for block in family:
            for result in block.comparisons:
                descriptive = block.known is not None and block.known.descriptive
                result["verdict"] = verdict(result, design.request.alpha, descriptive)
    _add_dependences(blocks, by_property)

    with quietly():
        for block in blocks.values():
            with suppress(InputError):  # two systems that cannot be compared, which a warning has said
                block.lead = lead(list(block.samples.values()), block.options)
        _add_ranking(design, blocks)
        _add_cells(design, blocks)
        fixed = design.roles.system[:1] if design.is_study else [*design.roles.system, *design.roles.run]
        for setting in design.conditions if any(block.comparisons for block in blocks.values()) else []:
            if setting not in fixed and len(design.levels(setting)) > 1:
                try:
                    _add_dependences(blocks, _by_setting(design, blocks, setting))
                except InputError as error:
                    for block in blocks.values():
                        block.why_empty["depends"] = str(error)
    _warn_of_design(list(blocks.values()))
    return list(blocks.values())
