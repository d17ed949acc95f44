"""Every option of the analysis, once. Each is a keyword of some functions, and a flag of their commands."""
# ruff: noqa: RUF009

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..errors import InputError, suggest
from ..stats.sequential import FIRST, MOST_RUNS
from ..tables.cells import label
from ..text.inputs import Text, Texts

REQUIREMENTS = ("better", "not-worse", "non-inferior", "equivalent")
ROW = "row"
"""With --run or --item, this stands for a row's place among those of its system."""

Names = str | Sequence[str] | None
Where = Names | Mapping[str, object]
Source = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any]
"""A study, logs, a pattern of output files or a table: a path, a DataFrame, a dict or a list."""


def as_list(names: Names) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def option(
    text: str,
    metavar: str | tuple[str, ...] | None = None,
    default: Any = None,
    many: bool = False,
    **more: Any,
) -> Any:
    """A field that is also a flag. `more` goes to argparse; of `choices`, the first is the default."""
    more |= {"action": "store_true"} if default is False else {"metavar": metavar}
    more |= {"action": "append", "help": f"{text}; may be repeated"} if many else {"help": text}
    return field(default=more.get("choices", [default])[0], metadata=more)


@dataclass
class Request:
    baseline: str | None = option("the system to compare against; a study has its own", "NAME")
    system: list[str] = option("the column that names the system", "COL", many=True)
    run: list[str] = option("the column that names an independent run, or 'row'", "COL", many=True)
    item: str | None = option("the column that names the test sentence, or 'row'", "COL")
    score: str | None = option("the column of scores", "COL")
    by: list[str] = option("work within each level of this column", "COL", many=True)
    unit: str | None = option("the column that names the trained model, whose rows count once", "COL")
    factor: list[str] = option(
        "a column that is a factor; a verdict averages over its present levels", "COL", many=True
    )
    depends_on: list[str] = option(
        "test whether the difference changes with length, rarity, flesch or a column", "NAME", many=True
    )
    claim: str = option(
        "whether the claim is about new sentences (the default), only this test set, or new tasks",
        choices=("new-items", "test-set", "new-tasks"),
    )
    fixed: bool | list[str] = option(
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
    rater: str | None = option("the column that says who gave each score: a person or a judge model", "COL")
    human: str | None = option(
        "the column of human scores, on a random part of the items; the score is then a judge's", "COL"
    )
    step: str | None = option("the column of steps, epochs or checkpoints", "COL")
    at: str | float | None = option(
        "the step to compare: last (the default), a number, or best by --dev", "STEP"
    )
    over: str | None = option("give one verdict over the tasks in this column, weighted equally", "COL")
    collapsed: float | None = option(
        "count the runs that score worse than this, and compare the rest", "X", type=float
    )
    margin: float | None = option("the smallest difference that matters", "X", type=float)
    max_runs: int | None = option("runs are being added until there is an answer, N at most", "N", type=int)
    require: str | None = option(
        "exit with 1 unless every system is: better, not-worse, non-inferior or equivalent", "WHAT"
    )
    test: str = option(
        "item-only is Hagmann et al.'s test, which ignores the runs", choices=("auto", "item-only")
    )
    correction: str = option("for several comparisons", choices=("holm", "none"))
    paired: bool = option("runs with the same label are one trained model, under both systems", default=False)
    dev: Any = option("the test set, column or table that holds each run's dev score", "NAME")
    higher_is_better: bool = option("for every metric; known for the built-in ones", default=False)
    lower_is_better: bool = option("for every metric, as for error rates and losses", default=False)
    alpha: float = option("the accepted rate of false alarms (default: 0.05)", default=0.05, type=float)
    difference: float | None = option(
        "the smallest difference worth finding (default: the one seen)", "D", type=float
    )
    power: float = option("the wanted chance of finding it (default: 0.8)", default=0.8, type=float)
    original: Any = option(
        "the published scores: a level of the column 'study', or a table of their own", "NAME"
    )
    study: str | None = option("the column that names the original and each reproduction", "COL")
    scale: Sequence[float] | None = option(
        "the ends of a rating scale, which CV* shifts to start at 0", ("LOW", "HIGH"), nargs=2, type=float
    )

    where: Where = option("use only these rows", "COL=LEVEL", many=True)
    wide: str | None = option(
        "what the headers of several score columns stand for: system, or '{system}_{run}'", "PATTERN"
    )
    metric: list[str] = option(
        "the metric to score files with, or to choose from a table; NAME:higher-is-better=false gives its "
        "direction",
        "M",
        many=True,
    )
    source: Text | None = None
    references: Texts | None = None
    test_set: str | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        """From a public function's arguments, of which some are no options of the analysis."""
        return cls(**{own.name: arguments[own.name] for own in fields(cls) if own.name in arguments})

    def __post_init__(self) -> None:
        for own in fields(self):
            value, known = getattr(self, own.name), own.metadata.get("choices")
            if own.metadata.get("action") == "append" and own.name != "where":
                setattr(self, own.name, as_list(value))
            elif known and value not in known:
                raise InputError(f"--{own.name} cannot be '{value}'. {suggest(str(value), known)}")
        if not isinstance(self.fixed, bool):
            self.fixed = as_list(str(self.fixed) if np.isscalar(self.fixed) else self.fixed) or False
        self.baseline = None if self.baseline is None else str(self.baseline)
        self._check_numbers()
        self._check_combinations()

    def _check_numbers(self) -> None:
        for name, value in (("alpha", self.alpha), ("power", self.power)):
            if not 0 < value < 1:
                raise InputError(f"--{name} must be between 0 and 1, not {value}.")
        if self.difference is not None and not 0 < abs(self.difference) < math.inf:
            raise InputError(f"--difference must be a number other than 0, not {self.difference}.")
        if self.margin is not None and not 0 < self.margin < math.inf:
            raise InputError(
                f"--margin must be a number above 0, in the metric's own points, not {self.margin}."
            )
        if self.scale is not None and not (
            np.shape(self.scale) == (2,) and -math.inf < self.scale[0] < self.scale[1]
        ):
            raise InputError(
                f"--scale takes the lowest and then the highest possible score, not {self.scale}."
            )
        if self.collapsed is not None and not math.isfinite(self.collapsed):
            raise InputError(f"--collapsed must be a number, not {self.collapsed}.")
        if self.max_runs is not None and self.max_runs not in range(FIRST, MOST_RUNS + 1):
            raise InputError(
                f"--max-runs must be a whole number from {FIRST} to {MOST_RUNS}, not {self.max_runs}."
            )

    def _check_combinations(self) -> None:
        item_only = self.test == "item-only"
        if self.require is not None and self.require not in REQUIREMENTS:
            raise InputError(
                f"--require cannot be '{self.require}'. {suggest(str(self.require), REQUIREMENTS)}"
            )
        if self.require in ("non-inferior", "equivalent") and self.margin is None:
            raise InputError(
                f"--require {self.require} needs --margin: the smallest difference that matters."
            )
        if self.higher_is_better and self.lower_is_better:
            raise InputError("Give --higher-is-better or --lower-is-better, and not both.")
        if self.claim == "test-set" and self.fold:
            raise InputError("Folds resample the test set, so --fold cannot go with --claim test-set.")
        if item_only and (self.fold or self.shared or self.over or self.margin or self.document is not None):
            raise InputError(
                "--test item-only takes runs as given and items as independent. Leave it out here."
            )
        if item_only and self.require == "not-worse":
            raise InputError(
                "--test item-only ignores the runs, so a gate on it would fail by luck. Leave it out."
            )
        if item_only and self.claim == "test-set":
            raise InputError(
                "--test item-only fixes the runs, and --claim test-set the sentences. Give one of them."
            )
        if self.max_runs and (item_only or self.collapsed is not None or self.fixed is True):
            raise InputError(
                "--max-runs counts runs, so it cannot go with --test item-only, --collapsed or a "
                "bare --fixed."
            )

    @property
    def resamples_items(self) -> bool:
        """Whether the claim and the test are those under which documents and folds count."""
        return self.test == "auto" and self.claim != "test-set"

    @property
    def conditions(self) -> dict[str, list[str]]:
        """The levels that `where` keeps of each column."""
        kept: dict[str, list[str]] = {}
        if isinstance(self.where, Mapping):
            for column, levels in self.where.items():
                several = levels if isinstance(levels, Iterable) and not isinstance(levels, str) else [levels]
                kept[column] = list(map(label, several))
            return kept
        for condition in as_list(self.where):
            column, equals, level = condition.partition("=")
            if not equals:
                raise InputError(f"--where takes COLUMN=LEVEL, not '{condition}'.")
            kept.setdefault(column.strip(), []).append(level)
        return kept

    @property
    def labels_in_a_study(self) -> list[str]:
        """The columns that the options give a role."""
        texts = [name for name in (self.document, self.dev) if isinstance(name, str)]
        named = [*self.system, *self.run, *self.by, *self.depends_on, *self.shared, *texts]
        return list(
            filter(
                None, [*named, self.fold, self.over, self.item, self.unit, self.rater, self.human, self.step]
            )
        )

    @property
    def labels(self) -> list[str]:
        """The columns that are known to hold no scores. A study has its own factors."""
        return [*self.labels_in_a_study, *self.factor]
