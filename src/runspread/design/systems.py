"""Finds the systems that a user names: the baseline, and those that are fixed."""

from collections.abc import Sequence

from ..errors import AmbiguityError, InputError, Offer, suggest
from ..tables.rows import split, system_label
from ..tables.scores import Scores
from ..tables.table import match_level
from .request import Request


def _typed_levels(scores: Scores, columns: Sequence[str], typed: str) -> dict[str, str] | None:
    """From `text=tokenised, joined`. None unless each part is a level of exactly one of the columns."""
    levels = {}
    for part in typed.split(","):
        name, _, level = map(str.strip, part.rpartition("="))
        fitting = [c for c in columns if name in ("", c) and level in scores.table.levels(c).names]
        if len(fitting) != 1:
            return None
        levels[fitting[0]] = level
    return levels


def fixed_systems(scores: Scores, system: list[str], factors: list[str], typed: Sequence[str]) -> set[str]:
    """Each name is a system's label, or some levels of its columns or of `factors`."""
    table, fixed = scores.table, set()
    rows_of = {system_label(levels): rows for levels, rows in split(table, system)}
    for name in typed:
        if exact := match_level(name, list(rows_of)):
            fixed.add(exact)
            continue
        wanted = _typed_levels(scores, list(dict.fromkeys([*system, *factors])), name)
        if wanted is None:
            raise InputError(
                f"{table.name}: --fixed names no system '{name}'. {suggest(name, list(rows_of)[:40])}"
            )
        for label, rows in rows_of.items():
            if all((table.levels(column).text()[rows] == level).all() for column, level in wanted.items()):
                fixed.add(label)
    return fixed


def baseline_in_full(scores: Scores, request: Request) -> str | None:
    """A system that was asked in another way than the others also goes by its name without that, but not in
    a gate."""
    full_name = scores.full_names.get(request.baseline or "")
    if full_name and request.require:
        others = ", ".join(name for name in list(scores.full_names.values())[:6] if name != full_name)
        raise AmbiguityError(
            f"{scores.table.name}: {full_name} was not asked in the same way as {others}, so more than the "
            "model differs. Evaluate them alike.",
            [Offer("If you mean this comparison", [f"--baseline={full_name}"])],
        )
    return full_name or request.baseline


def find_baseline(scores: Scores, system: list[str], typed: str | None) -> str:
    """`typed` is a system's label. In a study it may give only some levels; the rest are the baselines."""
    table = scores.table
    if not system:
        raise InputError(
            f"{table.name}: nothing names the systems. It needs a column, a pattern field or a "
            f"methodological factor for them; name one with --system. {table.choices('system')}"
        )
    systems = {system_label(levels): levels for levels, _ in split(table, system)}
    if typed is not None and (exact := match_level(typed, list(systems))):
        return exact
    if typed is None and scores.factors is None:
        first = next(iter(systems))
        raise AmbiguityError(
            f"Name the system to compare against with --baseline. {suggest('', systems)}",
            [Offer(f"Against {first}", [f"--baseline={first}"])],
        )
    wanted = {} if typed is None else _typed_levels(scores, system, typed)
    choices = suggest(str(typed), list(systems)[:40])
    if wanted is None:
        raise InputError(f"{table.name}: there is no system '{typed}'. {choices}")
    fitting = {label: levels for label, levels in systems.items() if wanted.items() <= levels.items()}
    if scores.factors is not None and fitting:
        usual = dict(zip(scores.factors["name"], scores.factors["baseline"], strict=True))
        return min(
            fitting, key=lambda s: sum(level not in ("", usual.get(c)) for c, level in fitting[s].items())
        )
    if len(fitting) != 1:
        raise InputError(f"{table.name}: '{typed}' does not name one system. {choices}")
    return next(iter(fitting))
