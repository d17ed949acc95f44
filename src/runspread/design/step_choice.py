"""Which of a run's steps the verdict is on: its last, a given one, or its best on dev data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer, warn
from ..stats.levels import combine, first_rows
from ..tables.rows import codes_of, system_label
from ..tables.scores import History
from .axes import DOCUMENT, ITEM, STEP, TASK
from .dev import dev_merits
from .draft import Draft
from .labels import refuse_unlabelled
from .steps import step_number, step_numbers

_MOST_NAMED = 6


class _Stages:
    """One stage for each step of each run, on each metric and test set. Its rows are its items."""

    def __init__(self, draft: Draft, column: str, within: Sequence[str] = ()) -> None:
        """`within` are coarser columns of steps, each level of which is taken as a run by itself."""
        table, steps = draft.table, step_numbers(draft.table, column)
        assert steps is not None
        self.draft, self.column = draft, column
        inner = draft.of_kind(STEP, ITEM, DOCUMENT)
        self.run_columns = [key for key in draft.keys if key not in inner or key in within]
        runs = codes_of(table, self.run_columns)
        self.of_row = combine([runs, table.levels(column).codes]).astype(np.int32)
        self.first = first_rows(self.of_row).astype(np.int32)
        self.run, self.step = runs[self.first].astype(np.int32), steps[self.first]
        one_of_each_run = table.take(first_rows(runs))
        self.place, self.system = (
            codes_of(one_of_each_run, columns).astype(np.int32)[self.run]
            for columns in (draft.apart, [*draft.apart, *draft.system, *draft.of_kind(TASK)])
        )
        self.scored = np.bincount(self.of_row, draft.has_score) > 0
        self.last_scored = self.most(np.where(self.scored, self.step, np.nan), self.run)

    @staticmethod
    def most(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For each stage, the largest value in its group that is not NaN."""
        largest = np.full(groups.max() + 1, np.nan)
        np.fmax.at(largest, groups, values)
        return largest[groups]

    def any_in(self, marked: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.bincount(groups, marked)[groups] > 0

    def top(self, merit: np.ndarray) -> np.ndarray:
        """Marks each run's stage with the highest merit, and the latest of those that have it."""
        order = np.lexsort((self.step, np.nan_to_num(merit, nan=-np.inf, posinf=np.inf), self.run))
        chosen = np.zeros(len(order), dtype=bool)
        chosen[order[np.append(np.diff(self.run[order]) != 0, True)]] = True
        return chosen

    def label(self, stage: int, columns: list[str]) -> str:
        levels = {column: self.draft.table.levels(column) for column in columns}
        return system_label({c: names[codes[self.first[stage]]] for c, (codes, names) in levels.items()})


def _overdue(stages: _Stages) -> np.ndarray:
    """The stages after a run's last score at which it should have had one, as when it diverged. A log with
    rows between its evaluations may also end between two of them."""
    is_after = stages.step > stages.last_scored
    if not is_after.any():
        return is_after
    same_step = combine([stages.place, pd.factorize(stages.step, use_na_sentinel=False)[0]])
    if not (due := is_after & stages.any_in(stages.scored, same_step)).any():
        return due
    is_sparse = stages.any_in(~stages.scored & (stages.step < stages.last_scored), stages.run)
    scored = pd.Series(stages.step)[stages.scored].sort_values()
    intervals = scored.groupby(stages.run[scored.index]).diff().reindex(range(len(due))).to_numpy()
    return due & (~is_sparse | (stages.step - stages.last_scored >= stages.most(intervals, stages.run)))


def _last(stages: _Stages) -> np.ndarray:
    return stages.top(np.where(stages.scored | _overdue(stages), stages.step, np.nan))


def _stopped_early(stages: _Stages) -> np.ndarray:
    """The stages of the runs whose last score is at an earlier step than that of another of their system.
    Runs of equal length may differ by a few steps, as their batches do."""
    return stages.last_scored < 0.99 * stages.most(stages.last_scored, stages.system)


def _warn_of_early_stops(stages: _Stages, early: np.ndarray) -> None:
    draft = stages.draft
    names = [*draft.system, *draft.of_kind(TASK), *draft.run]
    runs = {
        stages.label(stage, names): stages.label(stage, [stages.column])
        for stage in np.flatnonzero(early).tolist()
    }
    listed = "; ".join(f"{run} at {step}" for run, step in list(runs.items())[:_MOST_NAMED])
    more = f"; and {len(runs) - _MOST_NAMED:,} more" if len(runs) > _MOST_NAMED else ""
    warn(
        f"{draft.table.name}: stopped early, at an earlier {stages.column} than other runs of their system: "
        f"{listed}{more}. Each counts at its own last one. For the same {stages.column} in all, give --at."
    )


def _refuse_step(stages: _Stages, lacking: str) -> InputError:
    """Offers the nearest step that every system has."""
    draft, numbered = stages.draft, stages.scored & np.isfinite(stages.step)
    systems = codes_of(draft.table, draft.system)[stages.first][numbered]
    having = pd.Series(systems).groupby(stages.step[numbered]).nunique()
    common = having.index[having == len(set(systems))].to_numpy()
    nearest = common[np.argsort(np.abs(common - (step_number(str(draft.request.at)) or 0)))][:1]
    return AmbiguityError(
        f"{draft.table.name}: {lacking} at {stages.column} {draft.request.at}. "
        "Give --at one that all systems have.",
        [Offer("For the nearest", ["--at", f"{step:.12g}"]) for step in nearest],
    )


def _given(stages: _Stages, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The chosen stages, and those of them that stand for a run which never reached the step. What has no
    steps, as a given model, stays."""
    there = stages.scored & (stages.step == step)
    if not there.any():
        raise _refuse_step(stages, "no run has a score")
    is_used, has_steps = stages.any_in(there, stages.place), ~np.isnan(stages.last_scored)
    if (lacking := is_used & has_steps & ~stages.any_in(there, stages.system)).any():
        name = stages.label(int(np.argmax(lacking)), stages.draft.system)
        raise _refuse_step(stages, f"no run of {name} has a score")
    chosen = stages.top(there.astype(float)) & is_used
    return chosen, chosen & has_steps & ~there


def _best(stages: _Stages) -> tuple[np.ndarray, str]:
    draft = stages.draft
    merits, name = dev_merits(draft, [*stages.run_columns, stages.column])
    merit = np.where(stages.scored, merits[stages.first], np.nan)
    has_choice = np.bincount(stages.run, stages.scored)[stages.run] > 1
    has_both = stages.any_in(~np.isnan(merit), stages.run)
    if (lacking := has_choice & ~has_both).any() or not has_both.any():
        run = stages.label(int(np.argmax(lacking)), [*draft.system, *draft.run])
        raise InputError(
            f"{draft.table.name}: {run} has no {stages.column} with both a score and one of '{name}'. Log "
            "the two together, or leave out --at best."
        )
    return stages.top(np.where(has_both, merit, np.where(stages.scored, 0, np.nan))), name


def _keep_last_within(draft: Draft, column: str) -> None:
    """For the steps within an epoch, where the verdict is on an epoch."""
    stages = _Stages(draft, column, within=draft.of_kind(STEP)[:1])
    draft.table = draft.table.take(stages.top(np.where(stages.scored, stages.step, np.nan))[stages.of_row])


def _without_spare_rows(draft: Draft) -> None:
    """A log may have several rows for one step, of which one has this score."""
    order = np.argsort(~draft.has_score, kind="stable")
    is_spare = pd.Series(codes_of(draft.table, draft.keys)[order]).duplicated().to_numpy()[np.argsort(order)]
    draft.table = draft.table.take(~is_spare | draft.has_score)


def keep_chosen_steps(draft: Draft) -> None:
    """Leaves one step of each run in the table. All of them stay in its history, for the learning curves."""
    at, columns = "last" if draft.request.at is None else str(draft.request.at), draft.of_kind(STEP)
    if not columns:
        if at != "last":
            raise InputError(f"{draft.table.name}: --at needs a column of steps. Name it with --step.")
        return
    column, *finer = columns
    for other in finer:
        _keep_last_within(draft, other)
    draft.axes = [axis for axis in draft.axes if axis.name not in finer]
    table, stages = draft.table, _Stages(draft, column)
    unnumbered = stages.scored & np.isnan(stages.step) & ~np.isnan(stages.last_scored)
    refuse_unlabelled(table, column, unnumbered[stages.of_row])
    early, dev = _stopped_early(stages), ""
    if at == "last":
        chosen = _last(stages)
        if (early := early & chosen & stages.scored).any():
            _warn_of_early_stops(stages, early)
    elif at == "best":
        chosen, dev = _best(stages)
        early &= chosen
    elif (step := step_number(at)) is None or np.isnan(step):
        raise InputError(f"--at takes last, best or the number of a step, and not '{at}'.")
    else:
        chosen, missing = _given(stages, step)
        early = missing & (stages.last_scored < step)
        scores = np.where(missing[stages.of_row], np.nan, table.numbers(draft.columns.score))
        draft.table = table.assign({draft.columns.score: scores})
    stopped = frozenset(table.frame.index[early[stages.of_row]])
    history = History(
        table, stages.step[stages.of_row], at if at in ("last", "best") else "given", dev, stopped
    )
    draft.scores = replace(draft.scores, table=draft.table.take(chosen[stages.of_row]), history=history)
    _without_spare_rows(draft)
