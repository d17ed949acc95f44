"""Each task by itself, beside the one verdict over all of them."""

from dataclasses import replace

from ..design.axes import TASK
from ..design.design import Design
from .core import analyse
from .planning import add_summaries
from .results import Analysis


def _each_task_apart(design: Design, column: str) -> Design:
    """The design that `--by` would give in place of `--over`. One task says nothing of new tasks."""
    request = design.request
    claim = "new-items" if request.claim == "new-tasks" else request.claim
    return replace(
        design,
        request=replace(request, over=None, claim=claim, depends_on=[]),
        axes=tuple(axis for axis in design.axes if axis.kind is not TASK),
        by=[*design.by, column],
    )


def add_tasks(analysis: Analysis) -> None:
    """Gives each block that is over tasks a block for each of them, with its `systems` summarised.

    They have the comparisons and the pairs that the analysis has. Those of one metric are one family, over
    all tasks. The verdict over the tasks is another question, and keeps its own p.
    """
    column = analysis.design.over
    if column is None:
        return
    apart = analyse(
        _each_task_apart(analysis.design, column),
        against_baseline=bool(analysis.comparisons),
        all_pairs=any(block.standings for block in analysis.blocks),
    )
    add_summaries(apart)
    for block in analysis.blocks:
        block.tasks = {task.panel.levels[column]: task for task in apart.blocks_within(block.panel.levels)}
