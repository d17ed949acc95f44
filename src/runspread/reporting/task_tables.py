"""A paper's main table: systems against datasets, with their average."""

import statistics
from collections.abc import Sequence

from ..analysis.results import Block
from . import grids, latex
from .markup import Grid
from .names import place_name
from .words.lacks import block_lacks

_AVERAGE = "Average"
_TASKS_PER_PART = 5

Names = dict[str, str]


def _cell(block: Block, name: str, places: int) -> str:
    """Stars need a chosen baseline. Without one, the underlines say who is level with the best."""
    if name not in block.systems:
        return ""
    return grids.mean_and_sd(block, name, places) + (
        grids.mark(block, name) if block.design.has_baseline else ""
    )


def _corrections(block: Block) -> str:
    """The average is the verdict, and the tasks' tests are one family beside it."""
    tests = [
        test
        for task in block.tasks.values()
        for test in (task.comparisons if block.design.has_baseline else task.pairs)
    ]
    family = max((test.family for test in tests if test.p is not None), default=0)
    if family < 2:
        return ""
    return f"The tasks’ {family:,} tests are corrected together, and the average has its own."


def _caption(block: Block, names: Names, styles: set[str]) -> str:
    tasks, place = list(block.tasks.values()), place_name(block)
    about = f"{grids.arrowed(block)} ({place})" if place else grids.arrowed(block)
    said = [
        f"{'Scores' if about == 'score' else about}: {grids.cells_explained(tasks)}.",
        f"The average weights the {len(tasks)} tasks equally.",
        *grids.marks_explained([*tasks, block], names, styles, has_stars=block.design.has_baseline),
        grids.tests_named([*tasks, block]),
        _corrections(block),
        *block_lacks(block, names),
    ]
    return " ".join(filter(None, said))


def _turned(grid: Grid, corner: str) -> Grid:
    header, *rows = map(list, zip(grid.header, *grid.rows, strict=True))
    styles = {(column - 1, row + 1): style for (row, column), style in grid.styles.items()}
    return Grid(grid.caption, [corner, *header[1:]], rows, "p" + "r" * len(grid.rows), styles, grid.label)


def _parts(grid: Grid) -> list[Grid]:
    """Some of the columns in each, beside the first."""
    parts = []
    for start in range(1, len(grid.header), _TASKS_PER_PART):
        kept = [0, *range(start, min(start + _TASKS_PER_PART, len(grid.header)))]
        header, *rows = ([row[column] for column in kept] for row in (grid.header, *grid.rows))
        styles = {(row, kept.index(n)): style for (row, n), style in grid.styles.items() if n in kept}
        caption = grid.caption if start == 1 else f"Continued. {grid.caption}"
        parts.append(Grid(caption, header, rows, grid.align[: len(kept)], styles, grid.label))
    return parts


def _main_tables(block: Block, names: Names) -> list[Grid]:
    """With a row for each system. Where the tasks are too many for the page's width, they are the rows."""
    columns, systems = [*block.tasks.values(), block], list(block.systems)
    places = statistics.median_high(map(grids.digits, block.tasks.values()))
    rows = [[names[name], *(_cell(column, name, places) for column in columns)] for name in systems]
    styles = {
        (row, place): style
        for row, name in enumerate(systems)
        for place, column in enumerate(columns, 1)
        if (style := grids.style_of(column, name))
    }
    caption, header = _caption(block, names, set(styles.values())), ["System", *block.tasks, _AVERAGE]
    grid = Grid(caption, header, rows, "p" + "r" * len(columns), styles, f"results {block.metric}")
    if latex.fits_the_page(grid):
        return [grid]
    turned = _turned(grid, "Task")
    if latex.fits_the_page(turned):
        return [turned]
    return _parts(turned if len(systems) < len(columns) else grid)


def result_tables(blocks: list[Block], names: Names, overall: Sequence[Block] = ()) -> list[Grid]:
    """A main table for each block over tasks, and plain ones for the rest. The tasks of those in `overall`
    are among `blocks`."""
    over_tasks = [block for block in (*overall, *blocks) if block.tasks]
    shown = {*over_tasks, *(task for block in over_tasks for task in block.tasks.values())}
    main = [grid for block in over_tasks for grid in _main_tables(block, names)]
    return [*main, *grids.result_tables([block for block in blocks if block not in shown], names)]
