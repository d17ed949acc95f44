"""The one way from scores and options to a design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import AmbiguityError, InputError, Offer
from ..stats.classes import at_baseline, names_by_class, task_factor
from ..tables.rows import split, system_label, varies_within
from ..tables.scores import Scores
from ..text.vocabulary import HEADERS
from . import accounting, false_runs, items, repeats, scorers, step_choice, steps, votes, wide
from .axes import (
    CONDITION,
    DOCUMENT,
    FOLD,
    ITEM,
    RATER,
    RATER_OF_ITEMS,
    RUN_KINDS,
    SEED,
    SETTING,
    STEP,
    TASK,
    Axis,
    Kind,
)
from .design import Design
from .draft import Draft
from .headers import (
    REPEATS,
    is_seed,
    kind_of,
    known_columns,
    names_other_items,
    names_scores,
    names_splits,
    run_id_column,
)
from .labels import (
    refuse_mixed_variants,
    refuse_two_spellings,
    refuse_unlabelled,
    unlabelled,
    with_plain_runs,
)
from .request import ROW, Request
from .systems import baseline_in_full, find_baseline, fixed_systems


def _typed(draft: Draft, names: Sequence[str]) -> list[str]:
    """The columns that an option names. The rows' numbers are added last, by `_add_numbered_rows`."""
    return [draft.table.column(name) for name in names if name != ROW or draft.table.find(ROW)]


def _by_role(draft: Draft, role: str) -> list[str]:
    return [column for column in draft.table.found(HEADERS[role]) if column in draft.spare][:1]


def _unasked_system(draft: Draft) -> list[str]:
    if draft.scores.factors is not None:
        return [
            name for name in names_by_class(draft.scores.factors)["methodological"] if name in draft.spare
        ]
    # The table of `score --per-sentence` names its systems by their files.
    is_per_sentence = draft.columns.signature and draft.columns.stats
    return _by_role(draft, "system") or list(filter(None, [is_per_sentence and draft.columns.output]))


def _unasked_runs(draft: Draft) -> list[str]:
    if draft.scores.factors is not None:
        return [name for name in names_by_class(draft.scores.factors)["arbitrary"] if name in draft.spare]
    seeds = draft.spare_of_kind(SEED)
    if not draft.scores.is_table:
        named = [field for field in draft.spare if field.lower() == "run"]
        chosen = draft.table.found(list(draft.request.conditions))
        return named or [c for c in draft.spare if c not in chosen and kind_of(c) not in (TASK, STEP)]
    known = draft.table.found(["seed", "random_seed", *HEADERS["run"], "trained_model_id"])
    ranked = [c for c in [*known, *seeds] if c in draft.spare and c != run_id_column(draft.table)]
    return ranked[:1]


def _fold_columns(draft: Draft, run: list[str]) -> list[str]:
    """The fold, and its repetition if there is one."""
    table, request = draft.table, draft.request
    if draft.scores.folds is not None:
        return [name for name in draft.scores.folds if name in run and len(table.levels(name).names) > 1]
    named = [c for c in dict.fromkeys([*run, *draft.spare]) if kind_of(c) is FOLD]
    named = [
        c for c in named if (c in run or not draft.scores.is_study) and c not in _typed(draft, request.shared)
    ]
    named = [c for c in named if varies_within(table, c, [*draft.apart, *draft.system])]
    if request.fold:
        named = [table.column(request.fold)]
    elif named and not request.resamples_items:
        raise InputError(
            f"{table.name}: the folds in '{named[0]}' resample the test set, so only the usual claim and "
            "test hold."
        )
    repeats = [column for column in table.found(REPEATS) if column in (*run, *draft.spare)]
    return [items.filled_in(draft, named[0]), *repeats[:1]] if named else []


def _drawn_splits(draft: Draft, run: list[str]) -> str | None:
    """A column whose levels each draw a split of the data. Its name says so, or else the items do: each seed
    has a small part of them, and the same part in every system."""
    table, items = draft.table, draft.of_kind(ITEM)
    if draft.scores.is_study or not draft.request.resamples_items:
        return None
    named = [column for column in dict.fromkeys([*run, *draft.spare]) if names_splits(table, column)]
    if named and not names_scores(named[0]):
        return named[0]
    if len(run) != 1 or not items or not is_seed(run[0]) or draft.request.fixed:
        return None
    places = [*draft.apart, *draft.of_kind(TASK), *(c for c in draft.spare if kind_of(c) is TASK)]
    tested, systems = table.count([*places, *run, *items]), table.count(draft.system)
    are_few = tested <= 0.55 * table.count([*places, *items]) * table.count(run)
    are_shared = table.count([*places, *run, *items, *draft.system]) >= 0.95 * systems * tested
    is_by_task = table.count([*places, *run]) < table.count(places) * table.count(run)
    return run[0] if are_few and are_shared and not is_by_task else None


def _kind_of_run(column: str, typed: dict[str, Kind], beside_seeds: bool) -> Kind:
    kind = typed.get(column) or kind_of(column)
    if kind in RUN_KINDS:
        return kind
    return CONDITION if beside_seeds else SEED


def _add_runs(draft: Draft, run: list[str]) -> None:
    """The axes that systems may share come first."""
    table, request = draft.table, draft.request
    typed = {
        c: kind for kind in RUN_KINDS if kind.option for c in _typed(draft, getattr(request, kind.option))
    }
    if stages := [column for column in [*run, *typed] if kind_of(column) is STEP]:
        raise InputError(
            f"{table.name}: the levels of '{stages[0]}' are stages of one training, and no runs "
            "of their own. Leave the option out, and the last one is compared."
        )
    if folds := _fold_columns(draft, run):
        draft.add(FOLD, *folds)
    elif (splits := _drawn_splits(draft, run)) and splits not in typed:
        folds = [splits]
        draft.axes.append(Axis(FOLD, (splits,), drawn=True))
    for column in [*typed, *folds[:1]]:
        if len(table.levels(column).names) < 2:
            raise InputError(
                f"{table.name}: '{column}' has one level, so nothing shows how new ones would differ."
            )
    columns = [column for column in dict.fromkeys([*typed, *run]) if column in typed or column not in folds]
    kinds = {column: _kind_of_run(column, typed, any(map(is_seed, run))) for column in columns}
    for column in sorted(columns, key=lambda column: kinds[column] is SEED):
        draft.add(kinds[column], column)


def _add_settings(draft: Draft) -> None:
    """The columns that --factor or --depends-on name are averaged within each run."""
    named = [*draft.table.found(draft.request.depends_on)]
    if not draft.scores.is_study:
        named += _typed(draft, draft.request.factor)
    for column in dict.fromkeys(named):
        is_free = column not in draft.keys or column in draft.columns.never_pooled(draft.by)
        if is_free and column != draft.columns.score and column not in draft.of_kind(TASK):
            others = [key for key in draft.keys if key != column]
            if varies_within(draft.table, column, others):
                draft.add(SETTING, column, sampled=False)


def _add_numbered_rows(draft: Draft) -> None:
    if draft.table.find(ROW):
        return
    if ROW in draft.request.run:
        draft.add(SEED, accounting.number_rows(draft))
    elif draft.request.item == ROW:
        draft.add(ITEM, accounting.number_rows(draft))


def _hold_other_factors(draft: Draft) -> None:
    """In a study, a factor that has no role is held at its baseline, so that it cannot blur the comparison.
    Two labels may resolve to one run, which is then no replicate of itself."""
    table, names = draft.table, draft.spare
    assert draft.scores.factors is not None
    held = at_baseline(table.frame, draft.scores.factors, names)
    labels = [*draft.system, *draft.by, *draft.of_kind(SETTING, TASK, STEP)]
    held = held[~held.duplicated(["eval_id", "metric", *labels])]
    draft.table = table.take(np.asarray(table.frame.index.isin(held.index)))
    for name in names:
        if len(set(table.levels(name).names) - {""}) > 1:
            draft.axes.append(
                Axis(SETTING, (name,), sampled=False, level=max(draft.table.levels(name).names))
            )


def _scores_given_outputs(draft: Draft) -> bool:
    """Ratings and sampled answers are of given models, unless some column shows trainings."""
    return bool(draft.of_kind(RATER, RATER_OF_ITEMS) or draft.request.human or draft.passes)


def _fixed(draft: Draft) -> frozenset[str]:
    scores, typed = draft.scores, draft.request.fixed
    are_given = scores.untrained or (
        scores.is_table and _scores_given_outputs(draft) and not draft.of_kind(FOLD, STEP)
    )
    if typed is True or scores.fixed or (are_given and not draft.of_kind(SEED)):
        return frozenset(system_label(levels) for levels, _ in split(draft.table, draft.system))
    factors = [name for name in scores.factor_names if name not in draft.run]
    return frozenset(fixed_systems(scores, draft.system, factors, typed) if typed else ())


def _check_labels(draft: Draft, fixed: frozenset[str]) -> None:
    """A fixed system needs no label for its run."""
    table, needs_run = draft.table, np.ones(len(draft.table), dtype=bool)
    for columns, words in ((draft.system, ("", "nan")), (draft.of_kind(ITEM), ("",))):
        if columns and (lacking := unlabelled(table, columns, words)).any():
            refuse_unlabelled(table, columns[0], lacking & draft.has_score)
    if draft.run and (lacking := unlabelled(table, draft.run) & draft.has_score).any():
        for levels, rows in split(table, draft.system):
            needs_run[rows] = system_label(levels) not in fixed
        refuse_unlabelled(table, draft.run[0], lacking & needs_run)
    if draft.scores.is_table:
        for column in [*draft.system, *draft.run, *draft.apart, *draft.of_kind(TASK)]:
            refuse_two_spellings(table, column)


def _draft(scores: Scores, request: Request) -> Draft:
    """With the roles that the options give, and the systems, runs and items."""
    table, score = wide.with_one_score(scores.table, request) if scores.is_table else (scores.table, "score")
    draft = Draft(request, replace(scores, table=table), known_columns(table, score))
    draft.reserved = table.found(request.labels if not scores.is_study else request.labels_in_a_study)
    draft.by = list(map(draft.check_free, _typed(draft, request.by)))
    draft.system = list(map(draft.check_free, _typed(draft, request.system))) or _unasked_system(draft)
    if request.baseline is not None and not draft.system:
        find_baseline(draft.scores, [], request.baseline)  # which says what is missing
    if request.item:
        for column in _typed(draft, [request.item]):
            draft.add(ITEM, column)
    elif scores.is_table and (column_named := _by_role(draft, "item")):
        draft.add(ITEM, *column_named)
    if request.rater:
        draft.add(RATER, table.column(request.rater))
    if request.over:
        items.add_tasks(draft, request.over)
    steps.add_named_step(draft)
    _add_runs(draft, _typed(draft, request.run) if request.run else _unasked_runs(draft))
    draft.passes = [wanted.name for wanted in repeats.asked_for(scores.table, request.metric)]
    if draft.passes:
        repeats.add_answers(draft)
    return draft


def _complete(draft: Draft) -> None:
    """Gives the other columns their roles."""
    request, is_study = draft.request, draft.scores.is_study
    if draft.scores.is_table:
        draft.table = with_plain_runs(draft.table, draft.run, draft.system, typed=bool(request.run))
        accounting.set_parents_aside(draft)
    if request.document is not None:
        items.add_typed_documents(draft)
    if not is_study:
        accounting.keep_tasks_apart(draft)
    if draft.scores.is_table and not draft.of_kind(ITEM) and request.item is None:
        items.add_plain_ids(draft)
    if draft.scores.is_table:
        accounting.heed_states(draft)
        items.set_totals_aside(draft)
    if request.document is None and request.resamples_items:
        items.add_documents_by_name(draft)
    _add_settings(draft)
    if is_study:
        _hold_other_factors(draft)
        step_choice.keep_chosen_steps(draft)
        return
    scorers.add_named_raters(draft)
    if draft.has_repeats:
        accounting.add_runs_by_name(draft)
    if draft.passes:
        repeats.number_answers(draft)
    if not request.resamples_items and draft.has_repeats:  # documents then only tell items apart
        for column in filter(draft.tells_rows_apart, draft.spare_of_kind(DOCUMENT)[:1]):
            draft.add(DOCUMENT if draft.of_kind(ITEM) else ITEM, column)
    _add_numbered_rows(draft)
    _check_labels(draft, _fixed(draft))
    asked = [column for column in draft.system if column == draft.columns.signature]
    refuse_mixed_variants(draft.table, draft.columns, [*draft.by, *draft.of_kind(SETTING, TASK), *asked])
    false_runs.refuse_resamples(draft)
    accounting.account_for_the_rest(draft)
    false_runs.refuse_seeds_of_one_model(draft)


def _check_options(draft: Draft) -> None:
    request, table = draft.request, draft.table
    if draft.of_kind(FOLD) and request.collapsed is not None:
        raise InputError(
            "--collapsed cannot go with folds: a low score may be that of a hard fold, and leaving it out of "
            "one side alone would favour that side."
        )
    if request.max_runs and not draft.scores.stopping and draft.run != draft.of_kind(SEED)[:1]:
        raise InputError(
            f"{table.name}: --max-runs needs runs that are independent seeds, and these are made of "
            f"{' and '.join(draft.run)}. Fix their number beforehand."
        )
    if request.test == "item-only" and not draft.of_kind(ITEM) and draft.scores.segments is None:
        offers = [Offer("For the usual test", ["--test", "auto"])]
        raise AmbiguityError(
            f"{table.name}: the item-only test needs sentence scores. Name them with --item.", offers
        )


def _over_tasks_of_a_study(scores: Scores, request: Request) -> Request:
    """A factor of the class `task` stands for --over, unless an option gives it another role."""
    table, task = scores.table, None if scores.factors is None else task_factor(scores.factors)
    if task is None or request.over or task in table.found(request.labels_in_a_study):
        return request
    return replace(request, over=task) if len(table.levels(task).names) > 1 else request


def resolve(scores: Scores, request: Request) -> Design:
    """Gives every column a role, or refuses."""
    if scores.folds and not request.resamples_items:
        raise InputError(
            f"{scores.table.name}: the study's splits resample the test set, so only the usual claim and "
            "test hold."
        )
    if columns := votes.vote_columns(scores, request):
        return votes.design_of(scores, request, columns)
    request = _over_tasks_of_a_study(scores, request)
    if request.claim == "new-tasks" and not request.over:
        raise InputError("--claim new-tasks needs --over: the column of the tasks.")
    draft = _draft(scores, request)
    _complete(draft)
    if draft.passes:
        repeats.as_item_scores(draft, repeats.asked_for(scores.table, request.metric))
    scorers.settle_raters(draft)
    scorers.check_human(draft)
    has_other_items = any(map(names_other_items, draft.of_kind(ITEM)))
    if scores.is_table and (_scores_given_outputs(draft) or has_other_items):
        draft.scores = replace(draft.scores, unit="items")
    _check_options(draft)
    has_baseline = request.baseline is not None or (scores.is_study and draft.system)
    baseline = baseline_in_full(scores, request)
    described = {*draft.columns.all, *draft.reserved} - {draft.columns.model, draft.columns.stderr}
    return Design(
        request,
        everything=scores if scores.is_study else draft.scores,
        compared=draft.scores,
        columns=draft.columns,
        system=draft.system,
        axes=tuple(sorted(draft.axes, key=lambda axis: axis.kind is SEED)),
        by=draft.by,
        fixed=_fixed(draft),
        baseline=find_baseline(draft.scores, draft.system, baseline) if has_baseline else None,
        conditions_apart=draft.conditions_apart,
        unused=[column for column in draft.spare if column not in described] if scores.is_table else [],
    )
