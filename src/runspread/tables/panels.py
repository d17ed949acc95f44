"""A table's rows as each system's runs × items, ready to be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError, suggest, warn
from ..metrics import Metric
from ..stats.levels import Levels, combine, first_rows
from ..stats.samples import Sample
from .dev import dev_scores, without_dev
from .grid import Cells, cells_of, item_codes, item_columns, means, run_levels
from .load import never_pooled, report_missing, split, varies_within
from .properties import PROPERTIES, measure
from .roles import Roles, system_label
from .scores import Scores, direction, known_metric
from .structure import is_shared, line_numbers
from .table import Table

_MAX_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows of one test set, metric and level of --by."""

    source: Scores
    roles: Roles
    levels: dict[str, str]
    dev: dict[tuple[str, str], float] | None = None
    """Each system's and run's score on dev data."""
    collapse: tuple[float, int] | None = None
    """A run has collapsed if its score is worse than this. The sign is that of better scores."""

    @property
    def table(self) -> Table:
        return self.source.table

    def text(self, name: str, row: int = 0) -> str | None:
        if (column := self.table.find(name)) is None or column in (self.roles.score, self.roles.over):
            return None
        codes, names = self.table.levels(column)
        return names[codes[row]]

    def metric(self, row: int = 0) -> Metric | None:
        return known_metric(
            self.text("signature", row), self.text("metric", row), self.roles.score.rpartition(".")[2]
        )

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.source, self.roles, self.text("metric") or self.roles.score, self.metric)

    def averaged_over(self, settings: Sequence[str]) -> list[str]:
        """Rows that share a run are not replicates, and are averaged. These are the columns that differ in
        them."""
        table, roles = self.table, self.roles
        keys = [*roles.system, *roles.run, *item_columns(table, roles)]
        named = table.found(settings)

        def repeats(columns: list[str]) -> bool:
            return len(table) - 1 > (
                combine([table.levels(c).codes for c in columns]).max() if columns else 0
            )

        if not repeats(keys):
            return []
        others = self.source.factor_names or [c for c in table.columns if table.columns.count(c) == 1]
        differing = [c for c in others if c not in (*keys, roles.score) and varies_within(table, c, keys)]
        if self.source.factors is None and repeats([*keys, *named]):
            cause = f"They differ in: {', '.join(differing)}." if differing else "They may be duplicates."
            warned = differing and all(map(is_shared, differing))  # of those, with their own flag
            if not roles.run and not warned:
                raise InputError(
                    f"{table.name}: a system has several scores for one item. Name the runs with "
                    f"--run. {cause}"
                )
            if not warned:
                warn(
                    f"{table.name}: rows with the same {' and '.join(keys)} are not separate runs, so they "
                    f"are averaged. {cause} If a column names independent runs or items, add it with --run "
                    "or --item."
                )
        # A column whose values hardly recur holds row numbers or other scores, and is no factor.
        return [column for column in differing if len(table.levels(column).names) <= min(len(table) / 2, 100)]

    def _sample(self, name: str, positions: np.ndarray, runs: Levels) -> Sample | None:
        table, roles, cells = self.table, self.roles, self.cells
        chosen = np.zeros(len(table), dtype=bool)
        chosen[positions] = True
        if not (own := chosen[cells.rows]).any():
            return None
        rows = cells.rows[own]
        codes, names = runs.take(rows)
        if (size := len(names) * cells.width) > _MAX_CELLS:
            raise InputError(
                f"{table.name}: {len(names):,} runs of {cells.width:,} items. Check --run and --item."
            )
        places = codes if cells.items is None else codes * cells.width + cells.items[own]

        def grid(values: np.ndarray) -> np.ndarray:
            return means(places, values, size).reshape(len(names), cells.width)

        scores, first = grid(cells.values[own]), table.take(rows[first_rows(codes)])
        return Sample(
            name,
            names,
            cells.layout.scores(scores),
            None if cells.items is None else scores,
            tuple(first.levels(column).text() for column in roles.run if len(roles.run) > 1 or roles.shared),
            () if self.source.factors is None else tuple(table.levels("model_id").take(rows).names),
            None if self.dev is None else np.array([self.dev.get((name, run), np.nan) for run in names]),
            layout=cells.layout,
            test_share=self.source.test_share,
            shared=roles.shared,
            folds=bool(roles.folds),
            fixed=bool(roles.fixed_rows(first).all()),
            reported=self._reported(rows) if cells.totals else None,
            rescore=(lambda groups: grid(cells.regrouped(own, groups))) if cells.corpora else None,
        )

    def _reported(self, rows: np.ndarray) -> tuple[float, int]:
        """The variance of a system's mean over its tasks, and their items. Reruns do not lower it, and a
        score of all or none may still be wrong by 3 items."""
        table = self.table.take(rows)
        task = table.levels(self.roles.over).codes if self.roles.over else np.zeros(len(rows), dtype=np.intp)
        errors, counts, size = table.numbers("stderr"), table.numbers("n_segments"), task.max() + 1
        errors = np.where((errors == 0) & np.isin(table.numbers("score"), (0, 1)), 1.5 / counts, errors)
        return float(means(task, errors**2, size).sum() / size**2), int(np.nansum(means(task, counts, size)))

    def direction(self) -> tuple[bool, bool]:
        """Whether higher is better, and whether more than the score's name says so."""
        stated = (self.text("higher_is_better") or "").lower()
        if stated in ("true", "false"):
            return stated == "true", True
        return direction(self.text("metric") or self.roles.score, self.metric())

    def _converged(self, sample: Sample) -> Sample:
        if self.collapse is None:
            return sample
        worst, sign = self.collapse
        kept = np.flatnonzero((sign * sample.scores >= sign * worst) | sample.fixed)
        sample = replace(sample, collapsed=len(sample.runs) - len(kept), all_collapsed=not len(kept))
        return sample.take(kept) if len(kept) else sample

    def check_tasks(self) -> None:
        """A mean over tasks needs the same tasks of every system."""
        if not (over := self.roles.over):
            return
        scored = self.table.take(~np.isnan(self.table.numbers(self.roles.score)))
        tasks = scored.levels(over)
        for levels, rows in split(scored, self.roles.system) if len(scored) else ():
            if lacking := sorted(set(tasks.names) - set(tasks.take(rows).names)):
                raise InputError(
                    f"{scored.name}: {system_label(levels)} has no scores for {over} "
                    f"{', '.join(lacking[:6])}. Choose the tasks that all systems have with --where."
                )

    def samples(self, setting: str | None = None) -> dict[str, Sample]:
        """Each system that has a score. With ``setting``, each also holds a sample for each of its levels."""
        table, roles = self.table, self.roles
        runs = run_levels(table, roles)

        def sample(name: str, positions: np.ndarray) -> Sample | None:
            found = self._sample(name, positions, runs)
            return found and self._converged(found)

        found = {}
        for levels, positions in split(table, roles.system):
            name = system_label(levels)
            if whole := sample(name, positions):
                parts = split(table.take(positions), [setting]) if setting else iter(())
                settings = {own[setting or ""]: sample(name, positions[part]) for own, part in parts}
                found[name] = replace(whole, settings={level: s for level, s in settings.items() if s})
            elif name != "(none)":
                warn(f"{table.name}: {name} has no scores, and is left out.")
        return found

    def missing(self, *systems: str) -> int:
        """How many of these systems' rows have no score."""
        if not (empty := np.isnan(self.table.numbers(self.roles.score))).any():
            return 0
        parts = split(self.table, self.roles.system)
        return sum(int(empty[rows].sum()) for levels, rows in parts if system_label(levels) in systems)

    def is_setting(self, name: str) -> bool:
        """Whether a column describes runs, and not items."""
        column, item = self.table.find(name), self.roles.item
        return column is not None and (
            item is None or varies_within(self.table, column, item_columns(self.table, self.roles))
        )

    def item_property(self, name: str) -> np.ndarray | Levels:
        table, item = self.table, self.roles.item
        first = first_rows(item_codes(table, self.roles)) if item else None
        if (column := table.find(name)) and first is not None:
            if not table.is_numeric(column):
                return table.levels(column).take(first)
            if np.isnan(values := table.numbers(column)[first]).any():
                raise InputError(
                    f"{table.place(first[np.isnan(values)][0], column)}: empty. Every item needs a value."
                )
            return values
        if name not in PROPERTIES:
            raise InputError(
                f"{table.name}: '{name}' is no column and no property. "
                f"{suggest(name, [*PROPERTIES, *table.columns])}"
            )
        test_set = self.text("test_set") or ""
        if first is None or item is None:
            return measure(name, item_texts(self.source, None, test_set, name))
        if self.source.sentences(test_set) is None and (column := table.find("source", "text")):
            return measure(name, table.levels(column).text()[first].tolist())
        return measure(name, item_texts(self.source, item, test_set, name))[table.levels(item).codes[first]]


def item_texts(source: Scores, item: str | None, test_set: str, purpose: str) -> list[str]:
    """The source sentence of each level of ``item``; without that column, of each line."""
    table, lines = source.table, source.sentences(test_set)
    if lines is None and item and (column := table.find("source", "text")):
        return table.levels(column).text()[first_rows(table.levels(item).codes)].tolist()
    if lines is None:
        raise InputError(
            f"{table.name}: '{purpose}' needs the source text. Give --source, or a column 'source'."
        )
    if item is None:
        return lines
    fix = "put each item's text in a column 'source'"
    return [lines[number] for number in line_numbers(table, item, len(lines), "source", fix)]


def panels(source: Scores, roles: Roles, dev: Any, settings: Sequence[str] = ()) -> Iterator[Panel]:
    """Each panel, with its runs' scores on dev data. ``dev`` is a test set's name, a column, or a table."""
    table, held_out = without_dev(source.table, dev)
    report_missing(table, table.numbers(roles.score), roles.score)
    over = [roles.over] if roles.over else []
    if not roles.run and not roles.item and not over and source.segments is None:
        if len(table) > len(list(split(table, [*roles.system, *never_pooled(table), *roles.by]))):
            warn(
                f"{table.name}: no column names the run, so each row counts as an independent run. If rows "
                "share a trained model, or are sentences, name that column with --run or --item."
            )
        table, roles = table.assign({"(row)": table.frame.index}), replace(roles, run=["(row)"])
    apart = never_pooled(table, [*roles.by, *roles.system, *settings, *over])
    for levels, rows in split(table, [*apart, *roles.by]):
        part = table if len(rows) == len(table) else table.take(rows)
        yield Panel(
            replace(source, table=part), roles, levels, dev_scores(part, roles, levels, dev, held_out)
        )
