"""A paper's ablation table: what each variant changes, against the full system."""

import re
from collections.abc import Sequence

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from . import grids
from .markup import Grid
from .names import block_name, title_of
from .words.lacks import block_lacks

_LACKS_A_PART = re.compile(
    r"(?:^|[\s_+,(-]+)(?:(?:no|wo|w/o|without|minus|ablate)[\s_-])|(?:^|\s+)[-−]\s?(?=\D)"
)
_FULL = ("full", "full model", "ours", "proposed")
_MOST_TASKS = 4

Names = dict[str, str]


def _variants(block: Block, names: Names) -> dict[str, list[str]]:
    """By the full system. `ours_no_bigram` is a variant of `ours`. A bare `no_bigram` is one of a system that
    is called full or ours, or else of the baseline."""
    called = {names[system].casefold(): system for system in block.systems}
    baseline = block.design.baseline if block.design.has_baseline else None
    usual = next((called[name] for name in _FULL if name in called), baseline)
    variants: dict[str, list[str]] = {}
    for name, system in called.items():
        if mark := _LACKS_A_PART.search(name):
            full = called.get(name[: mark.start()], None if mark.start() else usual)
            if full is not None and full != system and full in block.systems:
                variants.setdefault(full, []).append(system)
    return variants


def _pair(block: Block, variant: str, full: str) -> Comparison | None:
    return next((pair for pair in block.pairs if {pair.system, pair.baseline} == {variant, full}), None)


def _change(pair: Comparison | None, variant: str, places: int) -> str:
    if pair is None:
        return ""
    change = pair.difference if pair.system == variant else -pair.difference
    return grids.number(change, places, "+") + grids.mark_of(pair)


def _row(block: Block, tasks: Sequence[Block], variant: str, full: str) -> list[str]:
    pair, places = _pair(block, variant, full), grids.digits(block)
    cells = [grids.mean_and_sd(block, variant), _change(pair, variant, places), "", ""]
    if pair is not None:
        turned = [None if end is None else -end for end in reversed(pair.ci)]
        cells[2:] = (
            grids.interval(pair.ci if pair.system == variant else turned, places),
            grids.p_cell(pair.p),
        )
    return [*cells, *(_change(_pair(task, variant, full), variant, places) for task in tasks)]


def _caption(block: Block, names: Names, full: str, pairs: list[Comparison], shows_tasks: bool) -> str:
    corrected = any(pair.family > 1 for pair in pairs)
    said = [
        f"Ablation of {names[full]}, by {block_name(block)}: "
        f"{grids.cells_explained([block])}, and each "
        "variant’s change from the full system.",
        "The last columns have the change on each task." if shows_tasks else "",
        "Lower is better." if block.higher_is_better is False else "",
        f"*: p < {block.question.alpha:g}.",
        "†: too few different runs for a test." if any(pair.p is None for pair in pairs) else "",
        grids.tests_named([block]),
        "p has Holm’s correction, and the interval has none." if corrected else "",
        *block_lacks(block, names),
    ]
    return " ".join(filter(None, said))


def _table(block: Block, names: Names, full: str, variants: list[str]) -> Grid:
    tasks = block.tasks if len(block.tasks) <= _MOST_TASKS else {}
    header = ["System", grids.arrowed(block), "Change", f"{grids.confidence(block)} interval", "p", *tasks]
    rows = [[names[full], grids.mean_and_sd(block, full), *[""] * (len(header) - 2)]]
    rows += [[names[variant], *_row(block, list(tasks.values()), variant, full)] for variant in variants]
    pairs = list(filter(None, (_pair(block, variant, full) for variant in variants)))
    caption = _caption(block, names, full, pairs, bool(tasks))
    return Grid(caption, header, rows, "p" + "r" * (len(header) - 1), label=f"ablation {title_of(block)}")


def ablation_tables(blocks: list[Block], names: Names, overall: Sequence[Block] = ()) -> list[Grid]:
    """None where no system's name shows it to be a variant. The tasks of `overall` are among `blocks`."""
    within = {task for block in overall for task in block.tasks.values()}
    return [
        _table(block, names, full, variants)
        for block in (*overall, *blocks)
        if block not in within
        for full, variants in _variants(block, names).items()
    ]
