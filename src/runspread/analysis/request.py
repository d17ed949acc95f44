"""Every option of the analysis, once. Each is a keyword of some functions, and a flag of their commands."""
# ruff: noqa: RUF009

import math
from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError, suggest
from ..tables.load import Selection, as_list, load, option
from ..tables.scores import Scores

# What compare, power and report all take.
COMPARING = "baseline system run item score by claim paired dev lower_is_better alpha"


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
        "whether the claim is about new sentences (the default), or only about this test set",
        choices=("new-items", "test-set"),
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
        if self.test == "item-only" and self.claim == "test-set":
            raise InputError(
                "--test item-only fixes the runs, and --claim test-set the sentences. Give one of them."
            )
        self.baseline = None if self.baseline is None else str(self.baseline)

    @property
    def settings(self) -> list[str]:
        """Columns that are needed as they are, and so take no role."""
        return [*self.depends_on, *([self.dev] if isinstance(self.dev, str) else [])]

    def labels(self) -> list[str]:
        named = [*self.system, *self.run, *self.by, *self.factor, *self.settings, self.item, self.unit]
        return list(filter(None, named))

    def scores(self, table: Any) -> Scores:
        """For comparing, which also needs the dev data."""
        return load(table, self, dev=self.dev if isinstance(self.dev, str) else "dev")
