"""A design's rows as each system's runs × items, for one metric on one test set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import InputError
from ..metrics import Metric
from ..stats.arrays import means
from ..stats.levels import first_rows
from ..stats.odd_runs import without_collapsed, without_copies
from ..stats.samples import Judged, Losses, Reported, RunAxis, Sample
from ..tables.rows import codes_of, positions_by_code, split, system_label
from ..tables.scores import Scores
from ..tables.table import Table
from .axes import FOLD, RATER_OF_ITEMS, Axis
from .cells import Cells, cells_of, item_columns
from .design import Design
from .dev import DevScores, dev_scores, run_levels, without_dev
from .directions import Direction, direction_of
from .headers import distance_from_test, known_metric
from .likeness import refuse_other_tasks, refuse_two_scales
from .scored import HumanLabels, RatedCells
from .steps import step_number
from .votes import vote_samples

_MAX_CELLS = 200_000_000
_USUAL_TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows of one test set, metric and level of --by."""

    design: Design
    scores: Scores
    levels: dict[str, str]
    dev: DevScores | None = None

    @property
    def table(self) -> Table:
        return self.scores.table

    def text(self, column: str | None, row: int = 0) -> str | None:
        """What a column says of the whole panel, or of one of its rows."""
        if column is None or column in (self.design.columns.score, self.design.over):
            return None
        codes, names = self.table.levels(column)
        return names[codes[row]]

    @cached_property
    def _scored_row(self) -> int:
        return int(np.argmax(~np.isnan(self.table.numbers(self.design.columns.score))))

    @cached_property
    def metric_name(self) -> str | None:
        return self.text(self.design.columns.metric)

    @cached_property
    def test_set(self) -> str | None:
        return self.text(self.design.columns.test_set)

    @cached_property
    def signature(self) -> str | None:
        return self.text(self.design.columns.signature, self._scored_row)

    def metric(self, row: int | None = None) -> Metric | None:
        columns, row = self.design.columns, self._scored_row if row is None else row
        names = (
            self.text(columns.signature, row),
            self.text(columns.metric, row),
            columns.score.rpartition(".")[2],
        )
        return known_metric(*names)

    @cached_property
    def direction(self) -> Direction:
        request, name = self.design.request, self.metric_name or self.design.columns.score
        in_column = (self.text(self.design.columns.direction, self._scored_row) or "").lower()
        if self.design.human and not (request.higher_is_better or request.lower_is_better):
            if (of_people := direction_of(self.design.human)).higher_is_better is not None:
                return of_people
            if self._labels and self._labels.oppose_the_judge:
                return Direction(None, False)
        if name in self.scores.directions:
            return Direction(self.scores.directions[name], True)
        if request.higher_is_better or request.lower_is_better:
            return Direction(request.higher_is_better, True)
        if in_column in ("true", "false"):
            return Direction(in_column == "true", True)
        return direction_of(name, self.metric())

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.scores, self.design, self.metric_name or self.design.columns.score, self.metric)

    @cached_property
    def steps(self) -> list[str]:
        """The steps at which the runs end."""
        return self.table.levels(self.design.step).take(self.cells.rows).names if self.design.step else []

    @property
    def at(self) -> float | str | None:
        """The step of these scores. Where the runs are at several, it says how each was chosen."""
        history, numbers = self.scores.history, {step_number(step) for step in self.steps if step}
        if history is None or not numbers:
            return None
        number = numbers.pop()
        if numbers or history.choice == "best" or number is None or not np.isfinite(number):
            return "best" if history.choice == "best" else "last"
        return int(number) if number.is_integer() else number

    def at_all_steps(self) -> tuple["Panel", np.ndarray]:
        """This panel with the whole of each training, and each row's step."""
        assert self.scores.history is not None
        table, rows = self.scores.history.table, np.ones(len(self.scores.history.table), dtype=bool)
        for column, level in self.levels.items():
            codes, names = table.levels(column)
            rows &= codes == names.index(level)
        whole = Panel(self.design, replace(self.scores, table=table.take(rows)), self.levels)
        return whole, self.scores.history.steps[rows]

    def _run_axis(self, axis: Axis, first: np.ndarray) -> RunAxis:
        """`first` has a row of each run."""
        assert axis.kind.pairing is not None
        columns = [
            np.array(names, dtype=object)[codes[first]]
            for codes, names in map(self.table.levels, axis.columns)
        ]
        labels = np.array(
            ["\x1f".join(own) for own in zip(*columns, strict=True)] or [""] * len(first), dtype=object
        )
        held_out = None
        if axis.kind is FOLD:
            held_out = self.scores.test_share or 1 / self._fold_count
        if axis.drawn and held_out:
            held_out = max(held_out, self._drawn_share(axis))
        return RunAxis(axis.name, labels, axis.kind.pairing, held_out)

    @cached_property
    def _fold_count(self) -> int:
        """In one repetition, over all systems, since some may lack a fold."""
        axis = next(axis for axis in self.design.axes if axis.kind is FOLD)
        rows = first_rows(codes_of(self.table, axis.columns))
        return int(np.bincount(codes_of(self.table, axis.columns[1:])[rows]).max())

    def _drawn_share(self, axis: Axis) -> float:
        """Of the data, what one random split tests on. Without items to show it, the usual fifth."""
        if not self.design.item:
            return _USUAL_TEST_SHARE
        items, splits = item_columns(self.table, self.design), list(axis.columns)
        share = self.table.count([*splits, *items]) / self.table.count(splits) / self.table.count(items)
        return share if share < 0.9 else _USUAL_TEST_SHARE  # otherwise each split numbers its items anew

    def _unanswered(self, positions: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
        """For each item, whether these rows ask for it and have no score."""
        empty = positions[np.isnan(self.table.numbers(self.design.columns.score)[positions])]
        if not (len(empty) and self.design.item and self.scores.segments is None):
            return None
        asked = np.zeros(self.cells.item_set.count, dtype=bool)
        asked[self._item_of_row[empty]] = True
        return asked & np.isnan(scores).all(axis=0)

    @cached_property
    def _item_of_row(self) -> np.ndarray:
        return codes_of(self.table, item_columns(self.table, self.design))

    def _reported(self, rows: np.ndarray) -> Reported:
        """The variance of a system's mean over its tasks, and their items. Reruns do not lower it, and a
        score of all or none may still be wrong by 3 items."""
        table, columns = self.table.take(rows), self.design.columns
        assert columns.stderr and columns.count
        task = codes_of(table, list(filter(None, [self.design.over])))
        errors, counts, size = table.numbers(columns.stderr), table.numbers(columns.count), task.max() + 1
        errors = np.where((errors == 0) & np.isin(table.numbers(columns.score), (0, 1)), 1.5 / counts, errors)
        return Reported(
            float(means(task, errors**2, size).sum() / size**2), int(np.nansum(means(task, counts, size)))
        )

    @cached_property
    def _runs(self) -> tuple[np.ndarray, list[str]]:
        return run_levels(self.table, self.design)

    @cached_property
    def _rated(self) -> RatedCells | None:
        """A judge that people correct only predicts their scores, so its own leanings do not count."""
        axis, cells = self.design.axis(RATER_OF_ITEMS), self.cells
        if axis is None or cells.items is None or self.design.human:
            return None
        systems = codes_of(self.table, self.design.system)[cells.rows]
        return RatedCells(axis.name, cells, self.table.levels(axis.name).take(cells.rows), systems)

    @cached_property
    def _labels(self) -> HumanLabels | None:
        if not self.design.human:
            return None
        systems = codes_of(self.table, self.design.system)[self.cells.rows]
        return HumanLabels(self.table, self.design.human, self.cells, systems)

    def _sample(self, name: str, positions: np.ndarray, chosen: np.ndarray) -> Sample:
        """`positions` are the system's rows, and `chosen` its cells."""
        table, cells, count = self.table, self.cells, self.cells.item_set.count
        rows, (run_of_row, run_names) = cells.rows[chosen], self._runs
        codes, used = pd.factorize(run_of_row[rows])
        runs, first = [run_names[code] for code in used], rows[first_rows(codes)]
        if len(runs) * count > _MAX_CELLS:
            raise InputError(f"{table.name}: {len(runs):,} runs of {count:,} items. Check --run and --item.")
        places = codes if cells.items is None else codes * count + cells.items[chosen]

        def grid(values: np.ndarray) -> np.ndarray:
            return means(places, values, len(runs) * count).reshape(len(runs), count)

        scores, model, cut_off = grid(cells.values[chosen]), self.design.columns.model, self.scores.cut_off
        return Sample(
            name,
            runs,
            cells.item_set.scores(scores),
            items=None if cells.items is None else scores,
            axes=tuple(self._run_axis(axis, first) for axis in self.design.run_axes),
            item_set=cells.item_set,
            fixed=name in self.design.fixed,
            models=tuple(table.levels(model).take(first).text()) if model and self.scores.is_study else (),
            dev=None if self.dev is None else np.array([self.dev.get((name, run), np.nan) for run in runs]),
            losses=Losses(
                failed=len(pd.unique(run_of_row[positions])) - len(runs),
                cut_off=sum(cut_off.get(row, 0) for row in table.frame.index[positions]) if cut_off else 0,
            ),
            reported=self._reported(np.unique(rows)) if cells.totals else None,
            ratings=self._rated.ratings(name, chosen, codes) if self._rated else None,
            judged=Judged(scores, grid(self._labels.scores[chosen])) if self._labels else None,
            unanswered=self._unanswered(positions, scores),
            rescore=(lambda groups: grid(cells.regrouped(chosen, groups))) if cells.corpora else None,
        )

    def samples_by(self, columns: list[str]) -> Iterator[tuple[dict[str, str], Sample]]:
        """A sample for each combination of these columns' levels that has a score."""
        groups = list(split(self.table, columns))
        cells_of_group = positions_by_code(codes_of(self.table, columns)[self.cells.rows])
        worst = self.design.request.collapsed
        for (levels, positions), chosen in zip(groups, cells_of_group, strict=False):
            if len(chosen):
                name = system_label({column: levels[column] for column in self.design.system})
                sample = self._sample(name, positions, chosen)
                if self._labels:
                    sample = self._labels.corrected(sample)
                yield (
                    levels,
                    sample if worst is None else without_collapsed(sample, worst, self.direction.sign),
                )

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Each system that has a score."""
        if self.design.votes:
            return {sample.name: sample for sample in vote_samples(self.table, self.design.votes)}
        refuse_other_tasks(self.table, self.design)
        samples = [sample for _, sample in self.samples_by(self.design.system)]
        if self._labels:
            self._labels.refuse_if_chosen(samples)
        if not self.scores.made_here:
            distinct = self.design.with_distinct_runs if self.cells.items is None else ()
            samples = [
                sample if sample.name in distinct else without_copies(sample, samples) for sample in samples
            ]
        scored_here = known_metric(self.signature)
        if not (scored_here and scored_here.reads_text) and self.design.request.collapsed is None:
            refuse_two_scales(self.table, samples, self.direction.sign)
        return {sample.name: sample for sample in samples}

    @cached_property
    def _rows_without_score(self) -> dict[str, int]:
        empty = np.isnan(self.table.numbers(self.design.columns.score))
        systems = split(self.table, self.design.system) if empty.any() else ()
        return {system_label(levels): int(empty[rows].sum()) for levels, rows in systems}

    def missing(self, *systems: str) -> int:
        """How many of these systems' rows have no score."""
        return sum(self._rows_without_score.get(name, 0) for name in systems)

    def settings(self, column: str) -> dict[str, dict[str, Sample]]:
        """Each system's sample at each level of a setting."""
        by_system: dict[str, dict[str, Sample]] = {}
        panel = self.at_all_steps()[0] if column == self.design.step else self
        for levels, sample in panel.samples_by([*self.design.system, column]):
            by_system.setdefault(sample.name, {})[levels[column]] = sample
        return by_system


def _test_data_first(design: Design, table: Table) -> list[tuple[dict[str, str], np.ndarray]]:
    """A headline rests on the first panel. An order that the user chose, by flags or in a study, stays."""
    request = design.request
    typed = [*table.found(request.by), *([design.columns.metric] if request.metric else [])]
    columns = [] if design.compared.is_study else [c for c in design.apart if c not in typed]

    def distance(part: tuple[dict[str, str], np.ndarray]) -> list[int]:
        return [distance_from_test(part[0][column], table.levels(column).names) for column in columns]

    return sorted(split(table, design.apart), key=distance)


def panels(design: Design) -> Iterator[Panel]:
    table, held_out = without_dev(design)
    if np.isnan(table.numbers(design.columns.score)).all():
        raise InputError(
            f"{table.name}: the column '{design.columns.score}' holds no scores. Name another with --score."
        )
    for levels, rows in _test_data_first(design, table):
        part = table if len(rows) == len(table) else table.take(rows)
        yield Panel(
            design, replace(design.compared, table=part), levels, dev_scores(part, design, levels, held_out)
        )
