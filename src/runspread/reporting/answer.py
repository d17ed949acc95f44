"""A study's answer for the terminal: the report's first screen, and what each factor does."""

from collections.abc import Iterator

from ..analysis.overview import Overview
from ..analysis.results import Block
from .curves import lead_sentences
from .grids import digits, number
from .headline import headline
from .names import block_name, listed, metric_name, task_noun
from .words.effects import effect_in_brief
from .words.points import quoted

_MOST_BLOCKS, _MOST_EFFECTS, _MOST_TASKS, _MOST_SYSTEMS = 4, 8, 12, 3


def _tasks(block: Block, names: dict[str, str]) -> Iterator[str]:
    for name, task in list(block.tasks.items())[:_MOST_TASKS]:
        scores = [f"{quoted(names[one.system])} {number(one.mean, digits(task))}" for one in task.standings]
        yield f"    {name}: {listed(scores, _MOST_SYSTEMS + 1)}"
    if more := len(list(block.tasks)[_MOST_TASKS:]):
        yield f"    The report has {more} more."


def _lines(block: Block, results: Overview, names: dict[str, str]) -> Iterator[str]:
    """The next step rests on the first block, which also says how its leader fares in the others."""
    finding, *rest = headline(block, results, names)
    yield block_name(block)
    yield f"  {finding.answer} {finding.more}"
    for line in rest:
        if block is results.opening or line.link not in ("seeds", "overview"):
            yield f"  {line.question} {line.answer} {line.more}".rstrip()
    if len(block.tasks) > 1:
        yield f"  The scores on each {task_noun(block)}:"
        yield from _tasks(block, names)
    yield from (f"  {sentence}" for sentence in lead_sentences(block, names))
    if block.effects:
        yield "  What does each factor do?"
    for effect in block.effects[:_MOST_EFFECTS]:
        yield f"    {' '.join(effect_in_brief(effect, metric_name(block), block.higher_is_better))}".rstrip()
    if more := len(block.effects[_MOST_EFFECTS:]):
        yield f"    The report has {more} more."


def answer(results: Overview, names: dict[str, str]) -> str:
    tasks = {task for block in results.blocks for task in block.tasks.values()}
    blocks = [block for block in results.blocks if block is results.opening or block not in tasks]
    blocks.sort(key=lambda block: block is not results.opening)
    lines = [line for block in blocks[:_MOST_BLOCKS] for line in _lines(block, results, names)]
    if more := len(blocks[_MOST_BLOCKS:]):
        what = "metric or test set" if more == 1 else "metrics or test sets"
        lines.append(f"The report has {more} more {what}.")
    return "".join(f"{line}\n" for line in lines)
