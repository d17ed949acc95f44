"""What raters and human labels add to the samples of one panel."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..stats import judges, raters
from ..stats.levels import Levels, combine, first_rows
from ..stats.samples import Ratings, Sample
from ..tables.table import Table
from .cells import Cells

FEWEST_LABELS = 15
_FEWEST_IN_A_GROUP = 5


class RatedCells:
    """`rater` and `systems` have a code for each cell."""

    def __init__(self, column: str, cells: Cells, rater: Levels, systems: np.ndarray) -> None:
        assert cells.items is not None
        self._values, self._places = cells.values, combine([rater.codes, cells.items])
        first, empty = first_rows(self._places), np.zeros(0)
        self._blank = Ratings(column, rater.names, rater.codes[first], cells.items[first], empty, empty)
        self._has_teams = combine([rater.codes, systems]).max() == rater.codes.max()

    def ratings(self, system: str, chosen: np.ndarray, runs: np.ndarray) -> Ratings:
        """`chosen` are the system's cells, and `runs` has the run of each."""
        blank = self._blank._replace(team=hash(system) if self._has_teams else 0)
        return raters.ratings(blank, self._places[chosen], runs, self._values[chosen])


class HumanLabels:
    """`systems` has a code for each cell."""

    def __init__(self, table: Table, column: str, cells: Cells, systems: np.ndarray) -> None:
        self._name, self._column, self._cells, self._systems = table.name, column, cells, systems
        self.scores = table.numbers(column)[cells.rows]

    @cached_property
    def _slope(self) -> float:
        assert self._cells.items is not None
        columns = self._cells.values, self.scores, self._systems, self._cells.items
        return judges.slope(*(column[~np.isnan(self.scores)] for column in columns))

    @cached_property
    def oppose_the_judge(self) -> bool:
        """Whether its scores fall as these rise, so that its name says nothing of their direction."""
        both = pd.DataFrame({"judge": self._cells.values, "human": self.scores})
        return bool(both.corr().to_numpy()[0, 1] < -0.3)

    def corrected(self, sample: Sample) -> Sample:
        assert sample.judged is not None
        count, start = int(sample.judged.labelled.sum()), f"{self._name}: '{self._column}' scores"
        if count < min(FEWEST_LABELS, sample.item_set.count):
            raise InputError(
                f"{start} {count} items of {sample.name}, too few to correct the judge. Have people score at "
                f"least {FEWEST_LABELS} items, drawn at random, and better 50."
            )
        if (fewest := judges.fewest_labelled(sample)) < min(_FEWEST_IN_A_GROUP, sample.item_set.count):
            units = "items" if sample.item_set.documents is None else "documents"
            raise InputError(
                f"{start} only {fewest} {units} of {sample.name} in some run or task. Have people score at "
                f"least {_FEWEST_IN_A_GROUP} in each, drawn at random."
            )
        return judges.corrected(sample, self._slope)

    def refuse_if_chosen(self, samples: Sequence[Sample]) -> None:
        if samples and (skew := judges.skew_of_labelled(samples)):
            where = (
                "how the judge sets it against the others" if skew.of_disagreement else "the judge's scores"
            )
            raise InputError(
                f"{self._name}: the items of {skew.system} that have a score in '{self._column}' "
                "are no random "
                f"part. They differ from the rest in {where}. Draw the items for people to score at random."
            )
