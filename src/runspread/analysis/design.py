"""What the columns of some scores mean. It is settled once, from the study or the options."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..errors import InputError
from ..tables.load import split
from ..tables.panels import Panel
from ..tables.roles import Roles, assign_roles, check_labels, find_baseline, system_label
from ..tables.scores import Scores
from ..tables.structure import add_structure
from ..tables.table import ROLES, SYSTEM_NAMES, fold
from .request import Request


@dataclass(frozen=True, eq=False)
class Design:
    request: Request
    everything: Scores
    compared: Scores
    """The rows that ``compare`` uses. In a study, factors with no role are at their baselines."""
    roles: Roles
    baseline: str | None
    others: list[str] = field(default_factory=list)
    """The factors that name neither the system nor the run."""
    properties: list[str] = field(default_factory=list)
    """What describes the items."""

    @property
    def is_study(self) -> bool:
        return self.everything.factors is not None

    @property
    def factors(self) -> list[str]:
        known = self.everything.factor_names or [*self.roles.system, *self.others, *self.roles.run]
        return [name for name in known if name not in (*self.roles.by, self.roles.over)]

    @property
    def seeds(self) -> list[str]:
        """The run columns to average over in each condition. A prompt beside a seed is a condition."""
        seeds = [name for name in self.roles.run if fold(name).rpartition(".")[2] in ROLES["run"]]
        if self.is_study or self.roles.folds:
            return self.roles.run
        return seeds or self.roles.run

    @property
    def conditions(self) -> list[str]:
        return [name for name in self.factors if name not in self.seeds]

    @property
    def contrasted(self) -> list[str]:
        """The columns whose levels are set against each other in every condition."""
        unasked = not self.is_study and not self.request.system
        return [*self.roles.system, *(n for n in self.others if unasked and fold(n) in SYSTEM_NAMES)]

    @property
    def classes(self) -> dict[str, str]:
        guessed = dict.fromkeys(self.contrasted, "methodological") | dict.fromkeys(
            self.roles.run, "arbitrary"
        )
        return self.everything.classes if self.is_study else guessed

    @cached_property
    def systems(self) -> dict[str, dict[str, str]]:
        """The levels of each."""
        return {system_label(levels): levels for levels, _ in split(self.compared.table, self.roles.system)}

    def levels_of(self, system: str | None) -> dict[str, str]:
        return self.systems.get(system or "", {})

    @property
    def baseline_levels(self) -> dict[str, str]:
        return self.levels_of(self.baseline)

    @property
    def has_baseline(self) -> bool:
        """Whether somebody chose one. A report otherwise takes the first system."""
        return self.is_study or self.request.baseline is not None or fold(self.baseline or "") == "baseline"

    def place(self, panel: Panel) -> dict[str, Any]:
        """As a public record says it, with the columns of --by as they were typed."""
        levels = {
            typed: panel.levels[column] for typed, column in zip(self.request.by, self.roles.by, strict=True)
        }
        roles = self.roles
        columns = {"score": roles.score, "system": roles.system, "run": roles.run, "item": roles.item}
        place = {"test_set": panel.text("test_set"), "metric": panel.text("metric"), "levels": levels}
        return place | {"columns": columns | {"document": roles.document, "task": roles.over}}

    def levels(self, column: str) -> list[str]:
        return [name for name in self.everything.table.levels(column).names if name]


def with_roles(scores: Scores, request: Request) -> tuple[Scores, Roles]:
    typed = Roles(request.system, request.run, request.item, "", request.by)
    reserved = [*request.settings, *request.columns]
    scores, roles = assign_roles(scores, typed, request.score, reserved, request.baseline)
    scores, roles = add_structure(scores, roles, request.declared, request.settings)
    if scores.factors is None:
        check_labels(scores.table, roles, scores.table.found(request.settings))
    if roles.folds and request.collapsed is not None:
        raise InputError(
            "--collapsed cannot go with folds: a low score may be that of a hard fold, and leaving it out of "
            "one side alone would favour that side."
        )
    return scores, roles


def find_design(scores: Scores, request: Request) -> Design:
    compared, roles = with_roles(scores, request)
    has_baseline = request.baseline is not None or (scores.factors is not None and roles.system)
    baseline = find_baseline(compared, roles, request.baseline) if has_baseline else None
    return Design(request, compared if scores.factors is None else scores, compared, roles, baseline)
