"""How an experiment was sampled: its documents, folds, shared levels, tasks and fixed systems."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError, suggest, warn
from ..inputs import one_text
from ..stats.levels import combine
from .load import never_pooled, split, varies_within
from .roles import Roles, system_label
from .scores import Scores
from .table import ROLES, Table, fold, match_level

_GROUPS = ("document", "doc", "passage", "dialogue", "dialog", "conversation", "article", "story", "context")
_DOCUMENTS = [name + ending for name in _GROUPS for ending in ("", "_id", "id")]
_FOLDS = ("fold", "fold_id", "cv_fold")
_REPEATS = ("repeat", "repeats", "repetition", "rep")
_TASKS = ("task", "task_name", "subtask", "subject", "dataset", "benchmark")
_PROMPTS = ("prompt", "prompt_id", "prompt_name", "template", "prompt_template", "instruction")


@dataclass(frozen=True)
class Declared:
    """What the options say."""

    document: Any = None
    fold: str | None = None
    shared: list[str] = field(default_factory=list)
    over: str | None = None
    new_tasks: bool = False
    fixed: bool | list[str] = False
    guess: bool = True
    """Whether documents and folds may be used unasked."""


def is_seed(column: str) -> bool:
    name = fold(column).rpartition(".")[2]
    return "seed" in name or name in (*ROLES["run"], *_REPEATS, "trial")


def is_shared(column: str) -> bool:
    """Whether its name says that a level is the same thing in every system."""
    return fold(column) in (*_PROMPTS, *_FOLDS)


def line_numbers(table: Table, item: str, lines: int, what: str, fix: str) -> np.ndarray:
    """The line, from 0, that each level of ``item`` stands for."""
    names = table.levels(item).names
    numbers = [int(name) for name in names if name.isdecimal()]
    start = 0 if 0 in numbers else 1
    if len(numbers) < len(names) or max(numbers) - start >= lines:
        raise InputError(
            f"{table.name}: the items in '{item}' are not line numbers of the {lines:,}-line {what}. "
            f"Number them from 1, or {fix}."
        )
    return np.array(numbers) - start


def _filled_in(table: Table, column: str, score: str) -> str:
    codes, names = table.levels(column)
    if "" in names and (empty := (codes == names.index("")) & ~np.isnan(table.numbers(score))).any():
        raise InputError(f"{table.place(int(np.argmax(empty)), column)}: empty beside a score. Fill it in.")
    return column


def _with_documents(source: Scores, roles: Roles, given: Any) -> tuple[Scores, Roles]:
    table = source.table
    if isinstance(given, str) and (column := table.find(given)):
        _filled_in(table, column, roles.score)
        if source.segments is not None:
            raise InputError(
                f"{table.name}: '{column}' describes whole outputs. Give --document a file of labels."
            )
        return source, replace(roles, document=column, item=roles.item or column)
    text = one_text(given, "document")
    try:
        labels = [line.strip() for line in text.read()]
    except InputError as error:
        raise InputError(
            f"--document is no column of {table.name}, and {error} {table.choices(text.name)}"
        ) from None
    while labels and not labels[-1]:
        labels.pop()
    if "" in labels:
        raise InputError(
            f"{text.name}, line {labels.index('') + 1}: empty. Every item needs a document's label."
        )
    if source.segments is not None:
        return source, replace(roles, document_labels=(text.name, labels))
    if not roles.item:
        raise InputError(
            f"{table.name}: --document needs a score for each item. Name their column with --item."
        )
    codes, names = table.levels(roles.item)
    if len(labels) > len(names) and not source.chosen:
        raise InputError(
            f"{text.name} has {len(labels):,} labels for {len(names):,} items. Give one for each."
        )
    lines = line_numbers(table, roles.item, len(labels), text.name, "put the labels in a column")
    table = table.assign({"(document)": np.array(labels, dtype=object)[lines[codes]]})
    return replace(source, table=table), replace(roles, document="(document)")


def _common_to_all(table: Table, roles: Roles, column: str) -> bool:
    codes, names = table.levels(column)
    systems = combine([np.zeros_like(codes), *(table.levels(name).codes for name in roles.system)])
    return len(names) > 1 and combine([systems, codes]).max() + 1 == (systems.max() + 1) * len(names)


def _pairable(table: Table, roles: Roles) -> list[str]:
    """The sampled factors whose levels all systems share. A seed's label means nothing in another system, and
    a run's only column is taken for a seed unless it is named as a prompt."""
    beside_seeds = any(map(is_seed, roles.run))
    named = [c for c in roles.run if fold(c) in _PROMPTS or (beside_seeds and not is_seed(c))]
    return [column for column in named if _common_to_all(table, roles, column)]


def _fixed_levels(source: Scores, roles: Roles, name: str) -> dict[str, str]:
    """A system's label, or some of its levels."""
    table = source.table
    systems = {system_label(levels): levels for levels, _ in split(table, roles.system)}
    if exact := match_level(name, list(systems)):
        return systems[exact]
    wanted = {}
    for part in name.split(","):
        factor, _, level = map(str.strip, part.rpartition("="))
        columns = dict.fromkeys([*roles.system, *(c for c in source.factor_names if c not in roles.run)])
        fitting = [c for c in columns if factor in ("", c) and level in table.levels(c).names]
        if len(fitting) != 1:
            raise InputError(
                f"{table.name}: --fixed names no system '{name}'. {suggest(name, list(systems)[:40])}"
            )
        wanted[fitting[0]] = level
    return wanted


class _Spare:
    """Columns that have no role, and whose names suggest one."""

    def __init__(self, source: Scores, roles: Roles, settings: Sequence[str]) -> None:
        self.table, self.is_study = source.table, source.factors is not None
        self.apart = [*never_pooled(self.table), *roles.by, *roles.system]
        self.taken = [*self.apart, *settings, roles.item, roles.score, roles.over, roles.document]

    def find(
        self, names: Sequence[str], within: Sequence[str | None] = (), runs: Sequence[str] = ()
    ) -> str | None:
        """One that varies within a system and these columns. Of a study's columns, only `runs` count."""
        table, groups = self.table, [*self.apart, *filter(None, within)]
        named = (c for c in table.columns if fold(c) in names and (c in runs or not self.is_study))
        free = (c for c in named if c not in self.taken and table.columns.count(c) == 1)
        return next((column for column in free if varies_within(table, column, groups)), None)


def _unasked_documents(source: Scores, roles: Roles, spare: _Spare, guess: bool) -> Roles:
    table = source.table
    column = table.find("test_set")
    if guess and any(map(source.documents, table.levels(column).names if column else [""])):
        return replace(roles, own_documents=True)
    if (column := spare.find(_DOCUMENTS)) is None or column in roles.run:
        return roles
    item = [*never_pooled(table), *roles.by, *filter(None, [roles.over, roles.item]), *roles.folds]
    if roles.item and not varies_within(table, roles.item, [*never_pooled(table), *roles.by, column]):
        return roles  # each has one item
    if (
        guess
        and roles.item
        and "" not in table.levels(column).names
        and not varies_within(table, column, item)
    ):
        return replace(roles, document=column)
    warn(
        f"{table.name}: the column '{column}' is not used. If the items come in such groups, give "
        f"--document {column}."
    )
    return replace(roles, ignored=[column])


def _warn_of_unused(roles: Roles, spare: _Spare) -> Roles:
    name, ignored = spare.table.name, list(roles.ignored)
    spare.taken += roles.run
    if column := spare.find(_FOLDS):
        ignored.append(column)
        warn(f"{name}: the column '{column}' is not used. For a cross-validation, give --fold {column}.")
    if column := spare.find(_TASKS):
        ignored.append(column)
        warn(
            f"{name}: the levels of '{column}' are pooled, as if they were one test set. Give --over "
            f"{column} for one verdict over them, or --by {column} for one each."
        )
    if column := spare.find(_PROMPTS, [roles.item, roles.over, *spare.table.found(_TASKS)]):
        warn(
            f"{name}: the verdict is about the present levels of '{column}'. For one that holds for new "
            f"levels, give --shared {column}."
        )
    return replace(roles, ignored=ignored)


def _folds(source: Scores, roles: Roles, declared: Declared, spare: _Spare) -> list[str]:
    table = source.table
    if source.folds is not None:
        return [name for name in source.folds if name in roles.run and len(table.levels(name).names) > 1]
    column = declared.fold and table.column(declared.fold)
    column = column or (spare.find(_FOLDS, runs=roles.run) if declared.guess else None)
    folds = [_filled_in(table, column, roles.score)] if column else []
    return folds + [name for name in table.found(_REPEATS)[:1] if folds and name not in spare.taken]


def _with_shared(table: Table, roles: Roles, declared: Declared, folds: list[str]) -> Roles:
    """The shared factors become the first of the runs' columns."""
    typed = list(map(table.column, declared.shared))
    for name in [*typed, *folds[:1]]:
        if name in [
            *roles.system,
            *roles.by,
            roles.item,
            roles.score,
            roles.over,
            *(set(typed) & set(folds)),
        ]:
            raise InputError(f"{table.name}: the column '{name}' is given two roles. Give it one.")
        if len(table.levels(name).names) < 2:
            raise InputError(
                f"{table.name}: '{name}' has one level, so nothing shows how new ones would differ."
            )
    shared = folds or list(dict.fromkeys([*typed, *_pairable(table, roles)]))
    return replace(
        roles, run=list(dict.fromkeys([*shared, *typed, *roles.run])), shared=len(shared), folds=folds
    )


def add_structure(
    source: Scores, roles: Roles, declared: Declared, settings: Sequence[str]
) -> tuple[Scores, Roles]:
    """Documents and folds have one valid reading, so columns named so are used. Others get a warning."""
    table = source.table
    if source.folds and not declared.guess:
        raise InputError(
            f"{table.name}: the study's splits resample the test set, so only the usual claim and test hold."
        )
    if declared.over:
        over = _filled_in(table, table.column(declared.over), roles.score)
        if over in [*roles.system, *roles.run, *roles.by, roles.score]:
            raise InputError(f"{table.name}: the column '{over}' is given two roles. Give it one.")
        if source.groups and (parts := ~np.isin(table.levels(over).text(), list(source.groups))).any():
            source = replace(source, table=(table := table.take(parts)))  # their items are in already
        roles = replace(roles, over=over, new_tasks=declared.new_tasks)
    if declared.document is not None:
        source, roles = _with_documents(source, roles, declared.document)
    spare = _Spare(source, roles, table.found(settings))
    roles = _with_shared(source.table, roles, declared, _folds(source, roles, declared, spare))
    if declared.document is None:
        roles = _unasked_documents(source, roles, spare, declared.guess)
    roles = _warn_of_unused(roles, spare)
    names = [] if isinstance(declared.fixed, bool) else declared.fixed
    fixed = (
        [{}]
        if declared.fixed is True or source.fixed or (source.untrained and len(roles.run) == roles.shared)
        else [_fixed_levels(source, roles, name) for name in names]
    )
    return source, replace(roles, fixed=fixed)
