"""From what a user names (a study, a pattern or a table) to the rows that they chose."""
# ruff: noqa: RUF009

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError, warn
from ..inputs import Text, Texts, read_evaluation_set
from ..stats.classes import at_baseline
from ..stats.levels import combine, first_rows
from ..store.study import StoredStudy, study_folder
from . import patterns, wide
from .cells import label
from .logs.files import Log, find_logs
from .logs.gather import gather
from .outputs import read_outputs
from .read import read_by_plugin, read_table
from .scores import Scores
from .study import read_study
from .table import Table

Names = str | Sequence[str] | None
Where = Names | Mapping[str, Any]


def as_list(names: Names) -> list[str]:
    return (
        [] if names is None else [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))
    )


def _conditions(where: Where) -> dict[str, list[str]]:
    if isinstance(where, Mapping):
        several = {key: isinstance(v, Iterable) and not isinstance(v, str) for key, v in where.items()}
        return {key: list(map(label, v if several[key] else [v])) for key, v in where.items()}
    conditions: dict[str, list[str]] = {}
    for condition in as_list(where):
        column, equals, level = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes COLUMN=LEVEL, not '{condition}'.")
        conditions.setdefault(column.strip(), []).append(level)
    return conditions


def option(
    text: str, metavar: str | None = None, default: Any = None, many: bool = False, **more: Any
) -> Any:
    """A field that is also a flag. `more` goes to argparse; of `choices`, the first is the default."""
    more |= {"action": "store_true"} if default is False else {"metavar": metavar}
    more |= {"action": "append", "help": f"{text}; may be repeated"} if many else {"help": text}
    return field(default=more.get("choices", [default])[0], metadata=more)


@dataclass
class Selection:
    """`metric` and `test_set` say how to score a pattern's files, and otherwise choose rows."""

    where: Where = option("use only these rows", "COL=LEVEL", many=True)
    wide: str | None = option(
        "what the headers of several score columns stand for: system, or '{system}_{run}'", "PATTERN"
    )
    metric: Names = option("the metric to score files with, or to choose from a table", "M", many=True)
    source: Text | None = None
    references: Texts | None = None
    test_set: str | None = None

    def labels(self) -> list[str]:
        """Columns that are known to hold no scores."""
        return []


def _metrics_called(name: str, known: list[str]) -> list[str]:
    """A harness's metric also goes without its filter, its split or its direction."""
    pattern = re.compile(rf"(eval_|test_|predict_)?{re.escape(name)}(,.*|:higher-is-better=\w+)?")
    return [name] if name in known else list(filter(pattern.fullmatch, known)) or [name]


def _chosen(found: Scores, chosen: Selection, labels: Sequence[str], dev: str | None) -> Scores:
    table, test_set, metrics = found.table, chosen.test_set, as_list(chosen.metric)
    if chosen.references is not None:
        raise InputError(
            f"{table.name}: read as a table, which needs no --references. To score files, give a pattern "
            "such as 'out/{system}.seed{run}.txt'."
        )
    if chosen.wide is not None:
        table = wide.by_pattern(table, chosen.wide, table.found(labels))
    if test_set is not None and (column := table.find("test_set")):
        kept = [name for name in table.levels(column).names if name == dev]
        table, test_set = table.where(column, [test_set, *kept]), None
    if chosen.source is not None or test_set is not None:
        texts = read_evaluation_set(chosen.source, None, test_set)
        found = replace(found, sentences=lambda _: texts.sources)
    if metrics and (column := table.find("metric")):
        table = table.where(
            column, [own for name in metrics for own in _metrics_called(name, table.levels(column).names)]
        )
    elif metrics:
        table = wide.melt(table, {table.column(name): {"metric": name} for name in metrics})
    return replace(found, table=table)


def logs_in(given: Any, chosen: Selection, labels: Sequence[str] = ()) -> list[Log]:
    """One JSON file whose own keys are named as columns is read as the table that it also is."""
    named = [*labels, *filter(None, [getattr(chosen, "score", None)])]
    as_table = bool(set(named) - {"score", "system", "run", "item", "test_set"}) and os.path.isfile(
        str(given)[:4096]
    )
    scored = chosen.references is not None or any(
        name.startswith("column") for name in as_list(chosen.metric)
    )
    return [] if as_table or scored else find_logs(given)


def load(given: Any, chosen: Selection, labels: Sequence[str] = (), dev: str | None = None) -> Scores:
    """`labels` are further columns that hold no scores. The test set `dev` stays whichever is chosen."""
    if logs := logs_in(given, chosen, labels):
        found = _chosen(gather(logs, os.fspath(given)), chosen, [], dev)
    elif patterns.is_pattern(given):
        texts = read_evaluation_set(chosen.source, chosen.references, chosen.test_set)
        found = read_outputs(os.fspath(given), as_list(chosen.metric), texts)
    elif (table := read_by_plugin(given)) or not (folder := study_folder(given)):
        found = _chosen(Scores(table or read_table(given)), chosen, [*chosen.labels(), *labels], dev)
    else:
        found = _chosen(read_study(StoredStudy(folder)), chosen, [*chosen.labels(), *labels], dev)
    table = found.table
    conditions = {table.column(column): levels for column, levels in _conditions(chosen.where).items()}
    for column, levels in conditions.items():
        table = table.where(column, levels, keep_empty=found.factors is not None)
    return replace(found, table=table, chosen=frozenset(conditions))


def with_score_column(table: Table, chosen: str | None, taken: list[str]) -> tuple[Table, str | None]:
    """The score column, if it is named, or if there is only one candidate. Columns of runs become rows."""
    if column := table.role("score", chosen):
        return table, column
    if melted := wide.by_run_headers(table):
        return melted, "score"
    candidates = wide.score_columns(table, taken)
    for column in candidates:  # a bad cell is the likelier reason why there is a choice
        table.numbers(column)
    return table, candidates[0] if len(candidates) == 1 else None


def answered(table: Table) -> Table:
    """Without the analogy questions that were skipped. Their score of 0 must not enter a mean."""
    signature, stats = table.find("signature"), table.find("stats")
    if not (
        signature and stats and any(name.startswith("analogy:") for name in table.levels(signature).names)
    ):
        return table
    return table.take(table.levels(stats).text() != "0 0")


def no_score_column(table: Table) -> InputError:
    return InputError(
        f"{table.name}: there is no column 'score'. Name one with --score, or several with --wide. "
        f"{table.choices('score')}"
    )


def split(table: Table, columns: Sequence[str]) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Each combination of the columns' levels that occurs, in order of appearance, with its rows'
    positions."""
    if not columns:
        yield {}, np.arange(len(table))
        return
    levels = [table.levels(column) for column in columns]
    codes = combine([own.codes for own in levels])
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for row, positions in zip(first_rows(codes), parts, strict=True):
        yield {c: own.names[own.codes[row]] for c, own in zip(columns, levels, strict=True)}, positions


def never_pooled(table: Table, by: Sequence[str] = ()) -> list[str]:
    """The columns for test sets and metrics, if ``by`` does not have them."""
    metric = table.find("metric")
    names_metrics = metric and not table.is_numeric(metric)  # else it is a column of scores
    columns = (table.find("test_set"), metric if names_metrics else None)
    return [column for column in columns if column and column not in by]


def varies_within(table: Table, column: str, groups: Sequence[str]) -> bool:
    codes = [table.levels(name).codes for name in groups] or [np.zeros(len(table), dtype=np.intp)]
    return bool(combine([*codes, table.levels(column).codes]).max() > combine(codes).max())


def mixed_variants(table: Table, apart: Sequence[str]) -> list[str]:
    """Signatures that rows with the same levels of ``apart`` would pool. runspread's version is no
    variant."""
    if (column := table.find("signature")) and varies_within(table, column, apart):
        names = table.levels(column).text()
        for _, rows in split(table, apart):
            variants = {name.partition(",runspread=")[0]: name for name in dict.fromkeys(names[rows]) if name}
            if len(variants) > 1:
                return list(variants.values())
    return []


def refuse_mixed_variants(table: Table, apart: Sequence[str]) -> None:
    if variants := mixed_variants(table, [*never_pooled(table), *apart]):
        raise InputError(
            f"{table.name}: the scores come from different variants of a metric, such as '{variants[0]}' and "
            f"'{variants[1]}'. Choose one with --where signature=SIGNATURE."
        )


def hold(source: Scores, names: Sequence[str]) -> Scores:
    """A study's rows with these factors at their baselines."""
    assert source.factors is not None
    table = source.table
    part = table.take(
        np.asarray(table.frame.index.isin(at_baseline(table.frame, source.factors, names).index))
    )
    varied = [name for name in names if len(set(table.levels(name).names) - {""}) > 1]
    return replace(source, table=part, held={name: max(part.levels(name).names) for name in varied})


def with_one_scorer(source: Scores, named: Sequence[str]) -> Scores:
    """A study may score each output in several ways. Unless the user names that factor, one way is used."""
    if source.factors is None or "stage" not in source.factors:
        return source
    scoring = source.factors["name"][source.factors["stage"] == "evaluate"]
    source = hold(source, [name for name in scoring if name not in named])
    for name, level in source.held.items():
        warn(f"Used the scores with {name}={level}. Choose others with --where.")
    return source


def report_missing(table: Table, scores: np.ndarray, column: str) -> None:
    rows = table.frame.index[np.isnan(scores)].unique()
    if len(rows) and np.isnan(scores).all():
        raise InputError(f"{table.name}: the column '{column}' holds no scores. Name another with --score.")
    if len(rows):
        listed = ", ".join(map(str, rows[:6])) + ", ..." * (len(rows) > 6)
        warn(
            f"{table.name}: {np.isnan(scores).sum():,} of {len(scores):,} scores are missing and left out "
            f"(row{'s' * (len(rows) > 1)} {listed})."
        )


def warn_of_spellings(table: Table, column: str) -> None:
    seen: dict[str, str] = {}
    codes, names = table.levels(column)
    for code, name in enumerate(names):
        if name.lower() in ("nan", "na", "n/a", "#n/a", "<na>", "null"):
            place = table.place(int(np.argmax(codes == code)), column)
            warn(
                f"{place}: '{name}' counts as a level of its own. If it stands for a missing one, fill that "
                "in."
            )
        plain = " ".join(
            unicodedata.normalize("NFKC", name).casefold().partition("±")[0].rstrip(" .,;*†‡%").split()
        )
        if seen.setdefault(plain, name) != name:
            warn(f"{table.name}: '{seen[plain]}' and '{name}' in '{column}' count as two levels.")
