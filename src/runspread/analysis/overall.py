"""One result over all tasks or test sets, where a report has them apart and nobody asked for that."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import combinations

import numpy as np

from ..design.axes import TASK
from ..design.design import Design
from ..design.headers import kind_of
from ..design.resolver import resolve
from ..errors import InputError
from ..stats.alignment import MismatchError
from ..tables.rows import split
from ..tables.scores import Scores
from .core import analyse
from .results import Analysis, Block

_NOT_FOR_TESTING = re.compile(r"(?<![a-z])(train|training|dev|val|valid|validation)(?![a-z])", re.IGNORECASE)
_TOTALS = ("all", "overall", "average", "avg", "mean", "total")
_LIKE_SCALES = 5  # the most that one task's best score may be of another's


class Hindrance(Enum):
    """Why there is no result over the tasks."""

    SCALES = auto()
    MISSING = auto()
    SAME_ITEMS = auto()
    DESIGN = auto()


@dataclass(frozen=True)
class Overall:
    analysis: Analysis | None = None
    """Each of its blocks has as its `tasks` some blocks of the report's own analysis."""
    hindrances: dict[Block, Hindrance] = field(default_factory=dict)
    """For the blocks of tasks that it leaves out."""

    @property
    def blocks(self) -> list[Block]:
        return self.analysis.blocks if self.analysis else []


def is_for_testing(block: Block) -> bool:
    """Whether its test set or split is not called training or dev data."""
    design, levels = block.design, block.panel.levels
    places = (levels[column] for column in _task_columns(design))
    return not any(map(_NOT_FOR_TESTING.search, places))


def _task_columns(design: Design) -> list[str]:
    return [column for column in design.apart if column == design.columns.test_set or kind_of(column) is TASK]


def _task_column(analysis: Analysis) -> str | None:
    design = analysis.design
    varied = [
        column
        for column in _task_columns(design)
        if len({block.panel.levels[column] for block in analysis.blocks}) > 1
    ]
    if design.over or len(varied) != 1 or varied[0] in design.everything.table.found(design.request.by):
        return None
    return varied[0]


def _groups(analysis: Analysis, column: str) -> list[list[Block]]:
    """The blocks that differ in the task alone. Totals are no tasks, nor is dev data beside test data."""
    groups: dict[tuple[str, ...], list[Block]] = {}
    for block in analysis.blocks:
        task, levels = block.panel.levels[column], block.panel.levels
        if task not in block.design.everything.groups and task.casefold() not in _TOTALS:
            groups.setdefault(tuple(levels[name] for name in levels if name != column), []).append(block)
    tasks = (list(filter(is_for_testing, group)) or group for group in groups.values())
    return [group for group in tasks if len(group) > 1]


def _have_one_scale(tasks: list[Block]) -> bool:
    if len({task.higher_is_better for task in tasks}) > 1:
        return False
    tops = {task.panel.cells.item_set.top for task in tasks}
    sizes = [max(abs(standing.mean) for standing in task.standings) for task in tasks]
    are_percentages = all(task.known and task.known.is_percentage for task in tasks) and min(sizes) > 1
    return (len(tops) == 1 and None not in tops) or are_percentages or max(sizes) <= _LIKE_SCALES * min(sizes)


def _sources(task: Block) -> set[str]:
    column = task.design.columns.source
    if column and task.design.item:
        return set(task.panel.table.levels(column).names)
    return set(task.panel.scores.sentences(task.test_set or "") or ())


def _hindrance(tasks: list[Block]) -> Hindrance | None:
    design = tasks[0].design
    if tasks[0].question.max_runs or design.folds or design.request.collapsed is not None:
        return Hindrance.DESIGN
    if len({frozenset(task.samples) for task in tasks}) > 1:
        return Hindrance.MISSING
    if not _have_one_scale(tasks):
        return Hindrance.SCALES
    # The test takes each task's items as drawn by themselves.
    sources = filter(None, map(_sources, tasks))
    if any(len(one & other) > min(len(one), len(other)) / 4 for one, other in combinations(sources, 2)):
        return Hindrance.SAME_ITEMS
    return None


def _analysis_over(scores: Scores, apart: Design, column: str, tasks: list[Block]) -> Analysis:
    """That of --over, on the rows of these blocks alone."""
    design = resolve(scores, replace(apart.request, over=column))
    table, wanted = design.compared.table, {tuple(task.panel.levels.values()) for task in tasks}
    kept = np.zeros(len(table), dtype=bool)
    for levels, rows in split(table, list(tasks[0].panel.levels)):
        kept[rows] = tuple(levels.values()) in wanted
    design = replace(
        design,
        request=replace(design.request, dev=None, depends_on=[]),
        compared=replace(design.compared, table=table.take(kept)),
        baseline=apart.baseline,
    )
    return analyse(design, against_baseline=True, all_pairs=True)


def overall(scores: Scores, analysis: Analysis) -> Overall:
    """Tasks count equally, as with --over."""
    if (column := _task_column(analysis)) is None:
        return Overall()
    tasks: list[Block] = []
    hindrances: dict[Block, Hindrance] = {}
    for group in _groups(analysis, column):
        if hindrance := _hindrance(group):
            hindrances |= dict.fromkeys(group, hindrance)
        else:
            tasks += group
    if not tasks:
        return Overall(None, hindrances)
    try:
        whole = _analysis_over(scores, analysis.design, column, tasks)
    except (InputError, MismatchError):
        whole = None
    if whole is None or whole.faults or set(whole.design.apart) != set(analysis.design.apart) - {column}:
        return Overall(None, hindrances | dict.fromkeys(tasks, Hindrance.DESIGN))
    for block in whole.blocks:
        within = analysis.blocks_within(block.panel.levels)
        block.tasks = {task.panel.levels[column]: task for task in within if task in tasks}
    return Overall(whole, hindrances)
