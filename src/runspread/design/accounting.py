"""Accounts for the columns that no option names. Each gets a role, or cannot matter, or stops the command.

A column cannot matter if the columns with a role already tell the rows apart, so that it merely describes
them. Any other is never averaged away.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer, WarningKind, flags, quietly, warn
from ..tables.rows import codes_of, varies_within
from ..tables.scores import Scores
from ..tables.table import Table
from ..text.vocabulary import HEADERS
from .axes import ITEM, PROMPT, RATER, RATER_OF_ITEMS, RUN_KINDS, SEED, SETTING, STEP, TASK, Axis
from .draft import Draft
from .headers import is_an_id, kind_of, known_columns, may_name_items, names_scores, run_id_column
from .labels import unlabelled
from .request import ROW, Request
from .states import without_unfinished
from .step_choice import keep_chosen_steps
from .steps import add_steps_by_name, refuse_stages_among_runs
from .wide import recurs

_MOST_APART = 20  # combinations of levels that get results of their own unasked
_MOST_OFFERED_APART = 200
ROW_NUMBER = "(row)"


def number_rows(draft: Draft) -> str:
    """Adds a column that counts the rows which nothing else tells apart, not even their step."""
    add_steps_by_name(draft)
    codes = pd.Series(codes_of(draft.table, draft.keys))
    draft.table = draft.table.assign({ROW_NUMBER: codes.groupby(codes).cumcount().to_numpy() + 1})
    return ROW_NUMBER


def set_parents_aside(draft: Draft) -> None:
    """A tracker's run with no seed, beside its system's seeded runs, is their parent and sums them up."""
    table = draft.table
    run_id, seeds = run_id_column(table), draft.of_kind(SEED)
    if not run_id or not seeds or not (bare := unlabelled(table, seeds)).any():
        return
    system = codes_of(table, draft.system)
    parents = pd.Series(table.levels(run_id).codes[bare]).groupby(system[bare]).nunique()
    children = np.bincount(system, ~bare)
    is_parent = bare & np.isin(system, parents.index[parents == 1]) & (children[system] > 1)
    if is_parent.any():
        rows = ", ".join(map(str, table.frame.index[is_parent].unique()[:8]))
        warn(
            f"{table.name}: set aside as parents of the runs with a {seeds[0]}: row {rows}.",
            WarningKind.REMARK,
        )
        draft.table = table.take(~is_parent)


def heed_states(draft: Draft) -> None:
    runs = None
    if items := draft.of_kind(ITEM):
        further = [column for column in draft.spare if kind_of(column) in (SEED, PROMPT, STEP)]
        runs = [column for column in [*draft.keys, *further] if column not in items]
    draft.table = without_unfinished(draft.table, draft.columns.score, runs)


def keep_tasks_apart(draft: Draft) -> None:
    """A task, a data set or a split is a test set of its own. Numbered splits may be anything."""
    for column in draft.spare_of_kind(TASK):
        levels = draft.table.levels(column).names
        is_numbered = draft.table.is_numeric(column) and not draft.tells_rows_apart(column)
        has_items = draft.of_kind(ITEM) or draft.scores.segments is not None
        if len(levels) > 1 and not is_numbered and (has_items or draft.run or len(levels) <= _MOST_APART):
            draft.by.append(column)


def _is_balanced(draft: Draft, column: str) -> bool:
    """Whether every system was run with every level."""
    table, systems = draft.table, [*draft.apart, *draft.system]
    return table.count([*systems, column]) == table.count(systems) * len(table.levels(column).names)


def add_runs_by_name(draft: Draft) -> None:
    """Prompts, raters and further seeds. Where the user has said what makes a run, prompts that every system
    has are averaged within it."""
    for kind in RUN_KINDS:
        for column in draft.spare_of_kind(kind):
            if column == run_id_column(draft.table) or not draft.tells_rows_apart(column):
                continue
            if kind is SEED and not draft.scores.is_table and not draft.run:
                continue
            if kind is PROMPT and draft.request.run and _is_balanced(draft, column):
                draft.add(SETTING, column, sampled=False)
                continue
            if not draft.run and kind is not SEED and draft.scores.is_table:
                draft.axes.append(Axis(SEED, ()))  # one model, however many prompts or raters it has
            draft.add(kind, column)


def _unknown_factors(draft: Draft) -> list[str]:
    """Few columns that together tell apart the rows which nothing else does."""
    table, keys = draft.table, draft.keys
    chosen: list[str] = []
    candidates = [
        column
        for column in draft.spare
        if not draft.scores.is_table
        or (recurs(table, column, np.inf) and not (names_scores(column) and table.is_numeric(column)))
    ]
    while candidates and (cells := table.count([*keys, *chosen])) < len(table):
        counts = {column: table.count([*keys, *chosen, column]) for column in candidates}
        candidates = [column for column in candidates if counts[column] > cells]
        if candidates:
            chosen.append(
                max(candidates, key=lambda column: (counts[column], -len(table.levels(column).names)))
            )
    for column in list(chosen):  # one that came first by chance, as a host may, is needless by now
        others = [other for other in chosen if other != column]
        if table.count([*keys, *others]) == table.count([*keys, *chosen]):
            chosen = others
    return chosen


def _are_shared(draft: Draft, columns: list[str]) -> bool:
    """Whether some combination of their levels has two systems to compare."""
    table = draft.table
    return table.count(draft.system) == 1 or table.count([*draft.system, *columns]) > table.count(columns)


def _do_not_apply_to_all(draft: Draft, columns: list[str]) -> bool:
    """Whether some system leaves them empty, as a baseline does the settings of a new method."""
    system, empty = codes_of(draft.table, draft.system), unlabelled(draft.table, columns)
    return bool((np.bincount(system, ~empty) == 0).any())


def _offers(draft: Draft, columns: list[str]) -> list[Offer]:
    table, offers = draft.table, []
    shared = _are_shared(draft, columns)
    may_be_steps = shared and table.is_numeric(columns[0]) and not may_name_items(columns[0])
    if len(columns) == 1 and may_be_steps and not draft.of_kind(STEP):
        offers.append(Offer("If it counts how far a training has come", flags("--step", columns)))
    if len(columns) == 1 and draft.of_kind(ITEM) and not draft.of_kind(RATER, RATER_OF_ITEMS):
        offers.append(Offer("If it says who gave each score", flags("--rater", columns)))
    if len(columns) == 1 and kind_of(columns[0]) not in (STEP, TASK):
        if not draft.run:
            offers.append(Offer("If each of its levels is a training of its own", flags("--run", columns)))
        elif shared:
            offers.append(Offer("If they are a sample, as of prompts or raters", flags("--shared", columns)))
    if len(columns) == 1 and shared and not draft.of_kind(ITEM) and draft.scores.is_table:
        offers.append(Offer("If they are test items", flags("--item", columns)))
    if shared and table.count(columns) <= _MOST_OFFERED_APART:
        offers.append(Offer("For a result at each level", flags("--by", columns)))
    if draft.system and (not shared or len(columns) > 1):
        typed = flags("--system", [c for c in [*draft.system, *columns] if c not in draft.request.system])
        if draft.request.baseline is not None:
            rows = table.take(table.levels(draft.system[0]).text() == draft.request.baseline)
            first = {c: (rows if len(rows) else table).levels(c).names[0] for c in [*draft.system, *columns]}
            typed.append("--baseline=" + ", ".join(f"{c}={level}" for c, level in first.items() if level))
        offers.append(Offer("If they make systems of their own", typed))
    offers.append(Offer("For the average over the present levels", flags("--factor", columns)))
    return offers


def _refuse_repeats(draft: Draft) -> InputError:
    """For rows that no column of labels tells apart."""
    table, has_items = draft.table, bool(draft.of_kind(ITEM))
    differing = [column for column in draft.spare if draft.tells_rows_apart(column)]
    names = [
        c for c in differing if kind_of(c) is not STEP and (is_an_id(table, c) or not table.is_numeric(c))
    ]
    if draft.run:
        keys = codes_of(table, draft.keys)
        row = int(np.argmax(pd.Series(keys).duplicated()))
        later, earlier = (
            table.row_name(table.frame.index[n]) for n in (row, int(np.argmax(keys == keys[row])))
        )
        cause = (
            f"{table.name}, row {later}: has the same {' and '.join(draft.keys)} as row {earlier}, and "
            "another score. Remove the one that is out of date, or add a column that tells them apart."
        )
    elif has_items:
        cause = f"{table.name}: a system has several scores for one item. Name the runs with --run."
    else:
        cause = (
            f"{table.name}: a system has several scores, and no column says whether they are runs or items."
        )
    typed = [column for column in draft.run if column not in draft.request.run]
    offers = [Offer("If each row is a training of its own", flags("--run", [*typed, ROW]))]
    if has_items:
        offers = [Offer("If an item's first, second, ... scores are of one run each", offers[0].flags)]
        if not draft.run:
            offers.insert(0, Offer("If they are repeated answers of given models", ["--fixed"]))
    elif draft.scores.is_table:
        offers.append(Offer("If the rows are test items, in the same order in each system", ["--item", ROW]))
        if draft.run and not draft.of_kind(STEP) and 2 * table.count(draft.keys) < len(table):
            offers.append(Offer("If they are a run's epochs or steps, in order", ["--step", ROW]))
    if table.parts and draft.run and not has_items:  # the rows of one run's file are no runs
        offers = offers[1:]
    if table.find(ROW):
        offers = [
            Offer(f"If each {column} is a training", flags("--run", [*typed, column])) for column in names[:1]
        ]
    return AmbiguityError(cause, offers)


def _settle_repeats(draft: Draft) -> None:
    """A tracker's id says that rows are runs. A row that repeats another's score too is a copy."""
    table = draft.table
    run_id = run_id_column(table)
    if run_id in draft.spare and draft.tells_rows_apart(run_id):
        draft.add(SEED, run_id)
    elif table.columns == [draft.columns.score]:
        draft.add(SEED, number_rows(draft))  # a bare list of scores
    if draft.has_repeats and (draft.run or draft.of_kind(ITEM)):
        keys, scored = codes_of(draft.table, draft.keys), draft.has_score
        was_redone = ~scored & np.isin(keys, keys[scored])
        is_copy = pd.Series(codes_of(draft.table, [*draft.keys, draft.columns.score])).duplicated().to_numpy()
        if is_copy.any():
            warn(
                f"{table.name}: rows that repeat another exactly count once: {is_copy.sum():,}.",
                WarningKind.REMARK,
            )
        draft.table = draft.table.take(~is_copy & ~was_redone)
    if draft.has_repeats and draft.request.fixed is True and draft.of_kind(ITEM) and not draft.run:
        draft.add(SEED, number_rows(draft))  # a given model's repeated answers, which are averaged
    if draft.has_repeats:
        raise _refuse_repeats(draft)


def _keep_apart(draft: Draft, columns: list[str]) -> None:
    """Each level gets results of its own, or makes a system of its own. Without named runs, they could be
    runs or items as well."""
    has_runs = draft.run or (draft.of_kind(ITEM) and draft.request.fixed) or draft.scores.fixed
    if has_runs and draft.table.count(columns) <= _MOST_APART:
        if _do_not_apply_to_all(draft, columns):
            draft.system += columns
            return
        if _are_shared(draft, columns):
            draft.by += columns
            draft.conditions_apart += columns
            return
    names, tell = " and ".join(f"'{column}'" for column in columns), "tells" if len(columns) == 1 else "tell"
    cause = (
        f"{draft.table.name}: only {names} {tell} some rows of one system apart, and nothing says "
        "what that means."
    )
    raise AmbiguityError(cause, _offers(draft, columns))


def _with_scored_rows(draft: Draft) -> Draft:
    """A log's rows between its evaluations tell of no factor."""
    rows = draft.has_score
    return replace(draft, scores=replace(draft.scores, table=draft.table.take(rows))) if rows.any() else draft


def _are_chosen_epochs(draft: Draft) -> bool:
    """Whether the rows are a sweep's trainings, each with the epoch that it ended on. One setting then tells
    them all apart, and it is no schedule, which would go with the same epoch in every run."""
    table, steps = draft.table, draft.spare_of_kind(STEP)
    if not steps or len(table) > _MOST_APART * table.count(draft.keys):
        return False
    return any(
        table.count([*draft.keys, column]) == len(table)
        and varies_within(table, steps[0], [*draft.apart, *draft.system, column])
        for column in draft.spare
        if column not in steps and recurs(table, column, _MOST_APART) and not names_scores(column)
    )


def account_for_the_rest(draft: Draft) -> None:
    refuse_stages_among_runs(draft)
    if draft.request.step == ROW and not draft.table.find(ROW):
        draft.add(STEP, number_rows(draft), sampled=False)
    if (draft.has_repeats and not _are_chosen_epochs(draft)) or draft.request.at is not None:
        add_steps_by_name(draft)
    steps, run_id = draft.of_kind(STEP), run_id_column(draft.table)
    if draft.has_repeats and (unknown := _unknown_factors(_with_scored_rows(draft) if steps else draft)):
        _keep_apart(draft, unknown)
    if steps and not draft.run and run_id in draft.spare and varies_within(draft.table, steps[0], [run_id]):
        draft.add(SEED, run_id)
    keep_chosen_steps(draft)
    if draft.has_repeats:
        _settle_repeats(draft)


def at_last_steps(scores: Scores, score: str, named: Sequence[str]) -> Table:
    """For a command that counts each row as a run. `named` are the columns that its options name, and a step
    among them is kept as it is."""
    table = scores.table
    if scores.is_study or not any(kind_of(c) is STEP for c in table.columns if c not in named):
        return table
    draft = Draft(Request(), scores, known_columns(table, score))
    labels = [column for column in draft.spare if kind_of(column) not in (None, STEP)]
    draft.by = list(dict.fromkeys([*named, *table.found(HEADERS["system"]), *labels]))
    add_steps_by_name(draft)
    if not draft.of_kind(STEP):
        return table
    draft.by += _unknown_factors(_with_scored_rows(draft))
    with quietly():
        keep_chosen_steps(draft)
    step = draft.of_kind(STEP)[0]
    warn(
        f"{table.name}: each run counts at its last {step}. For every {step}, name that column.",
        WarningKind.REMARK,
    )
    return draft.table
