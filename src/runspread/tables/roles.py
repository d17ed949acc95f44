"""Which columns say what: the system, the run, the item and the score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError, suggest, warn
from ..numerals import is_number
from ..stats.classes import names_by_class
from . import wide
from .load import hold, no_score_column, refuse_mixed_variants, split, warn_of_spellings, with_score_column
from .scores import Scores
from .table import ROLES, Table, match_level


@dataclass(frozen=True)
class Roles:
    system: list[str]
    run: list[str]
    item: str | None
    score: str
    by: list[str]
    shared: int = 0
    """So many of the first columns of `run` have levels that all systems share."""
    folds: list[str] = field(default_factory=list)
    """The fold, and its repetition if there is one. These are then the shared columns."""
    over: str | None = None
    new_tasks: bool = False
    document: str | None = None
    document_labels: tuple[str, list[str]] | None = None
    """For whole outputs: a file's name, and its label for each line."""
    own_documents: bool = False
    """Whether a test set that came with documents is tested by them."""
    ignored: list[str] = field(default_factory=list)
    """Columns that seem to group the items or the runs, and have no role."""
    fixed: list[dict[str, str]] = field(default_factory=list)
    """A system is fixed if it has all the levels of one of these."""

    def fixed_rows(self, table: Table) -> np.ndarray:
        found = np.zeros(len(table), dtype=bool)
        for levels in self.fixed:
            matches = [table.levels(column).text() == level for column, level in levels.items()]
            found |= np.all(matches, axis=0)
        return found


def system_label(levels: dict[str, str]) -> str:
    if len(levels) == 1:
        return next(iter(levels.values())) or "(none)"
    return ", ".join(f"{name}={level}" for name, level in levels.items() if level) or "all"


def _hold_other_factors(source: Scores, free: Sequence[str], system: list[str]) -> Scores:
    """In a study, a factor that has no role is held at its baseline, so that it cannot blur the
    comparison."""
    held = hold(source, [name for name in source.factor_names if name not in free])
    before, after = ({system_label(levels) for levels, _ in split(s.table, system)} for s in (source, held))
    if lost := sorted(before - after):
        warn(f"Left out {'; '.join(lost)}, which did not run at the other factors' baselines. See --where.")
    return held


def _study_roles(source: Scores, roles: Roles, settings: list[str]) -> tuple[Scores, Roles]:
    assert source.factors is not None
    methodological, arbitrary, _ = names_by_class(source.factors).values()
    taken = [*roles.system, *roles.run, *roles.by, *settings]
    system = roles.system or [name for name in methodological if name not in taken]
    run = roles.run or [name for name in arbitrary if name not in taken]
    source = _hold_other_factors(source, [*taken, *system, *run], system)
    # Two labels may resolve to one run, which is then no replicate of itself.
    twins = source.table.frame.duplicated(["eval_id", "metric", *system, *roles.by, *settings]).to_numpy()
    return replace(source, table=source.table.take(~twins)), replace(roles, system=system, run=run)


def _systems_in_headers(table: Table, baseline: str | None, taken: list[str]) -> Table | None:
    """A baseline that names a column shows that each system has one."""
    if baseline is None or table.role("system") or not table.find(baseline):
        return None
    if not (table.role("run") or table.role("item") or taken):
        raise InputError(
            f"{table.name}: each system has a column, but no column says whether the rows are runs or items. "
            f"Add one called 'run' or 'item', or name it with --run or --item. {table.choices('run')}"
        )
    return wide.by_pattern(table, "system", taken)


def _table_roles(
    table: Table, roles: Roles, settings: list[str], baseline: str | None, score: str | None
) -> tuple[Table, Roles]:
    taken = [*roles.system, *roles.run, *roles.by, *settings, *filter(None, [roles.item])]
    if not roles.system and not table.role("score", score):
        table = _systems_in_headers(table, baseline, taken) or table
    table, column = with_score_column(table, score, taken)
    if column is None:
        raise no_score_column(table)

    def found(role: str) -> list[str]:
        return [c for c in map(table.find, ROLES[role]) if c and c not in taken and c != column][:1]

    # The table of `score --per-sentence` names its systems by their files.
    outputs = table.found(["output"]) if table.find("signature") and table.find("stats") else []
    item = roles.item or next(iter(found("item")), None)
    return table, replace(
        roles,
        system=roles.system or found("system") or outputs,
        run=roles.run or found("run"),
        item=item,
        score=column,
    )


def with_plain_runs(table: Table, columns: list[str], systems: list[str], refuse: bool) -> Table:
    """3 and 3.0 are one run. A word among a system's numbered runs is most often a row that sums them up."""
    for column in columns:
        codes, names = table.levels(column)
        plain = [re.sub(r"^(\d+)\.0+$", r"\1", name) for name in names]
        if len(set(plain)) < len(names):
            table = table.assign({column: np.array(plain, dtype=object)[codes]})
        words = np.array([bool(name) and not re.search(r"\d", name) for name in names])
        numbers = np.array([is_number(name) for name in names])
        for _, rows in split(table, systems) if words.any() and numbers.any() else ():
            own = np.unique(codes[rows])
            if words[own].any() and numbers[own].sum() > 1:
                row = int(rows[np.argmax(words[codes[rows]])])
                message = f"{table.place(row, column)}: '{names[codes[row]]}' stands among numbered runs. "
                if refuse:
                    raise InputError(
                        f"{message}Remove a row that sums up others. If it is a run, give --run {column}."
                    )
                warn(f"{message}It counts as a run, so remove the row if it sums up others.")
    return table


def _pattern_roles(source: Scores, roles: Roles, settings: list[str]) -> Roles:
    systems = roles.system or source.table.found(ROLES["system"])[:1]
    spare = [name for name in source.fields if name not in [*systems, *roles.by, *settings, *source.chosen]]
    runs = roles.run or [name for name in source.fields if name.lower() == "run"] or spare
    return replace(roles, system=systems, run=runs)


def assign_roles(
    source: Scores, typed: Roles, score: str | None, settings: Sequence[str], baseline: str | None
) -> tuple[Scores, Roles]:
    """Fills in the roles that were not typed. ``settings`` are further columns, needed as they are."""
    table = source.table
    if not table.role("score", score):  # headers such as "seed 1" may make the columns that are named below
        table = wide.by_run_headers(table) or table
    system, run, by = (list(map(table.column, names)) for names in (typed.system, typed.run, typed.by))
    roles, others = (
        Roles(system, run, typed.item and table.column(typed.item), "score", by),
        table.found(settings),
    )
    if source.factors is not None:
        source, roles = _study_roles(source, roles, others)
    elif source.fields:
        roles = _pattern_roles(source, roles, others)
    else:
        table, roles = _table_roles(table, roles, others, baseline, score)
        table = with_plain_runs(table, roles.run, roles.system, refuse=not typed.run)
        source = replace(source, table=table)
    used = [*roles.system, *roles.run, *roles.by, roles.score, *filter(None, [roles.item])]
    if twice := [column for column in used if used.count(column) > 1]:
        raise InputError(f"{source.table.name}: the column '{twice[0]}' is given two roles. Give it one.")
    return source, roles


def check_labels(table: Table, roles: Roles, settings: list[str]) -> None:
    """A fixed system needs no label for its run."""
    for columns in filter(None, (roles.system, roles.run, [roles.item] if roles.item else [])):
        if all("" in table.levels(column).names for column in columns):
            empty = np.all([table.levels(column).text() == "" for column in columns], axis=0)
            empty &= ~roles.fixed_rows(table) if columns is roles.run else True
            if (empty := empty & ~np.isnan(table.numbers(roles.score))).any():
                raise InputError(
                    f"{table.place(int(np.argmax(empty)), columns[0])}: empty beside a score. Fill it in, "
                    "even where it repeats the row above, or remove the row."
                )
    for column in [*roles.system, *roles.run, *roles.by, *filter(None, [roles.over, roles.document])]:
        warn_of_spellings(table, column)
    asked = [column for column in roles.system if column == table.find("signature")]
    refuse_mixed_variants(table, [*roles.by, *settings, *asked, *filter(None, [roles.over])])


def find_baseline(source: Scores, roles: Roles, typed: str | None) -> str:
    """``typed`` is a system's label. In a study it may give only some levels; the rest are the baselines."""
    table = source.table
    if not roles.system:
        raise InputError(
            f"{table.name}: nothing names the systems. It needs a column, a pattern field or a "
            f"methodological "
            f"factor for them; name one with --system. {table.choices('system')}"
        )
    systems = {system_label(levels): levels for levels, _ in split(table, roles.system)}
    if typed is not None and (exact := match_level(typed, list(systems))):
        return exact
    if typed is None and source.factors is None:
        raise InputError(f"Name the system to compare against with --baseline. {suggest('', systems)}")
    wanted = {}
    for part in [] if typed is None else str(typed).split(","):
        name, _, level = map(str.strip, part.rpartition("="))
        columns = [c for c in roles.system if name in ("", c) and level in table.levels(c).names]
        if len(columns) != 1:
            raise InputError(
                f"{table.name}: there is no system '{typed}'. {suggest(str(typed), list(systems)[:40])}"
            )
        wanted[columns[0]] = level
    fitting = {label: levels for label, levels in systems.items() if wanted.items() <= levels.items()}
    if source.factors is not None and fitting:
        usual = dict(zip(source.factors["name"], source.factors["baseline"], strict=True))
        return min(
            fitting, key=lambda s: sum(level not in ("", usual.get(c)) for c, level in fitting[s].items())
        )
    if len(fitting) != 1:
        raise InputError(
            f"{table.name}: '{typed}' does not name one system. {suggest(str(typed), list(systems)[:40])}"
        )
    return next(iter(fitting))
