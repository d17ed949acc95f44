"""Every option of the analysis, once. Each is a keyword of some functions, and a flag of their commands."""
# ruff: noqa: RUF009

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..errors import InputError, suggest
from ..stats.sequential import FIRST, MOST_RUNS
from ..tables.load import Selection, as_list, load, option
from ..tables.scores import Scores
from ..tables.structure import Declared

REQUIREMENTS = ("better", "non-inferior", "equivalent")

# What compare, leaderboard, power and report all take; and what all but leaderboard take.
DESIGN = (
    "system run item score by claim paired fixed document fold shared over collapsed lower_is_better alpha"
)
COMPARING = f"baseline {DESIGN} dev margin"


@dataclass
class Request(Selection):
    baseline: str | None = option("the system to compare against; a study has its own", "NAME")
    system: list[str] = option("the column that names the system", "COL", many=True)
    run: list[str] = option("the column that names an independent run", "COL", many=True)
    item: str | None = option("the column that names the test sentence", "COL")
    score: str | None = option("the column of scores", "COL")
    by: list[str] = option("work within each level of this column", "COL", many=True)
    unit: str | None = option("the column that names the trained model, whose rows count once", "COL")
    factor: list[str] = option("a column that is a factor; a study has its own", "COL", many=True)
    depends_on: list[str] = option(
        "test whether the difference changes with length, rarity, flesch or a column", "NAME", many=True
    )
    claim: str = option(
        "whether the claim is about new sentences (the default), only this test set, or new tasks",
        choices=("new-items", "test-set", "new-tasks"),
    )
    fixed: Any = option(
        "these systems will not be trained again, as with an API; alone: all systems",
        "NAME",
        nargs="*",
        action="extend",
    )
    document: Any = option("the column, or a file with a label for each item, that groups the items", "COL")
    fold: str | None = option(
        "the column of cross-validation folds; a column 'repeat' numbers repetitions", "COL"
    )
    shared: list[str] = option(
        "a sampled factor, such as the prompt, that all systems share", "COL", many=True
    )
    over: str | None = option("give one verdict over the tasks in this column, weighted equally", "COL")
    collapsed: float | None = option(
        "count the runs that score worse than this, and compare the rest", "X", type=float
    )
    margin: float | None = option("the smallest difference that matters", "X", type=float)
    max_runs: int | None = option("runs are being added until there is an answer, N at most", "N", type=int)
    require: str | None = option(
        "exit with 1 unless every system is: better, non-inferior or equivalent", "WHAT"
    )
    test: str = option(
        "item-only is Hagmann et al.'s test, which ignores the runs", choices=("auto", "item-only")
    )
    correction: str = option("for several comparisons", choices=("holm", "none"))
    paired: bool = option("runs with the same label are one trained model, under both systems", default=False)
    dev: Any = option("the test set, column or table that holds each run's dev score", "NAME")
    lower_is_better: bool = option(
        "for error rates and losses; known for the built-in metrics", default=False
    )
    alpha: float = option("the accepted rate of false alarms (default: 0.05)", default=0.05, type=float)
    difference: float | None = option(
        "the smallest difference worth finding (default: the one seen)", "D", type=float
    )
    power: float = option("the wanted chance of finding it (default: 0.8)", default=0.8, type=float)

    def __post_init__(self) -> None:
        for field in fields(self):
            value, known = getattr(self, field.name), field.metadata.get("choices")
            if field.metadata.get("action") == "append" and field.name != "where":
                setattr(self, field.name, as_list(value))
            elif known and value not in known:
                raise InputError(f"--{field.name} cannot be '{value}'. {suggest(str(value), known)}")
            elif field.name in ("alpha", "power") and not 0 < value < 1:
                raise InputError(f"--{field.name} must be between 0 and 1, not {value}.")
        if self.difference is not None and not 0 < abs(self.difference) < math.inf:
            raise InputError(f"--difference must be a number other than 0, not {self.difference}.")
        self._check_design()
        self._check_looks()
        if self.test == "item-only" and self.claim == "test-set":
            raise InputError(
                "--test item-only fixes the runs, and --claim test-set the sentences. Give one of them."
            )
        self.baseline = None if self.baseline is None else str(self.baseline)

    def _check_looks(self) -> None:
        if self.max_runs is not None and self.max_runs not in range(FIRST, MOST_RUNS + 1):
            raise InputError(
                f"--max-runs must be a whole number from {FIRST} to {MOST_RUNS}, not {self.max_runs}."
            )
        if self.max_runs and (self.test == "item-only" or self.collapsed is not None or self.fixed is True):
            raise InputError(
                "--max-runs counts runs, so it cannot go with --test item-only, --collapsed or a bare "
                "--fixed."
            )

    def _check_design(self) -> None:
        if self.fixed is not None and not isinstance(self.fixed, bool):
            self.fixed = as_list(str(self.fixed) if np.isscalar(self.fixed) else self.fixed) or False
        if self.margin is not None and not 0 < self.margin < math.inf:
            raise InputError(
                f"--margin must be a number above 0, in the metric's own points, not {self.margin}."
            )
        if self.collapsed is not None and not math.isfinite(self.collapsed):
            raise InputError(f"--collapsed must be a number, not {self.collapsed}.")
        if self.require is not None and self.require not in REQUIREMENTS:
            raise InputError(
                f"--require cannot be '{self.require}'. {suggest(str(self.require), REQUIREMENTS)}"
            )
        for broken, why in (
            (
                self.require not in (None, "better") and self.margin is None,
                f"--require {self.require} needs --margin: the smallest difference that matters.",
            ),
            (
                self.claim == "new-tasks" and not self.over,
                "--claim new-tasks needs --over: the column of the tasks.",
            ),
            (
                self.claim == "test-set" and self.fold,
                "Folds resample the test set, so --fold cannot go with --claim test-set.",
            ),
            (
                self.test == "item-only" and self.structured,
                "--test item-only takes runs as given and items as independent. Leave it out here.",
            ),
        ):
            if broken:
                raise InputError(why)

    @property
    def structured(self) -> bool:
        return bool(self.fold or self.shared or self.over or self.margin) or self.document is not None

    @property
    def declared(self) -> Declared:
        guess = self.test == "auto" and self.claim != "test-set"
        return Declared(
            self.document,
            self.fold,
            self.shared,
            self.over,
            self.claim == "new-tasks",
            self.fixed or False,
            guess,
        )

    @property
    def columns(self) -> list[str]:
        """Those that say how the experiment was sampled."""
        document = self.document if isinstance(self.document, str) else None
        return list(filter(None, [document, self.fold, *self.shared, self.over]))

    @property
    def settings(self) -> list[str]:
        """Columns that are needed as they are, and so take no role."""
        return [*self.depends_on, *([self.dev] if isinstance(self.dev, str) else [])]

    def labels(self) -> list[str]:
        named = [
            *self.system,
            *self.run,
            *self.by,
            *self.factor,
            *self.settings,
            *self.columns,
            self.item,
            self.unit,
        ]
        return list(filter(None, named))

    def scores(self, table: Any) -> Scores:
        """For comparing, which also needs the dev data."""
        return load(table, self, dev=self.dev if isinstance(self.dev, str) else "dev")
