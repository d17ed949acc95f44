"""A study's answer for the terminal: the report's first screen, and what each factor does."""

from collections.abc import Iterator

from ..analysis.overview import Overview
from ..analysis.results import Block
from .headline import headline
from .names import block_name, metric_name
from .words.effects import effect_in_brief

_MOST_BLOCKS, _MOST_EFFECTS = 4, 8


def _lines(block: Block, results: Overview, names: dict[str, str]) -> Iterator[str]:
    """The next step rests on the first block, which also says how its leader fares in the others."""
    finding, *rest = headline(block, results, names)
    yield block_name(block)
    yield f"  {finding.answer} {finding.more}"
    for line in rest:
        if block is results.opening or line.link not in ("seeds", "overview"):
            yield f"  {line.question} {line.answer} {line.more}".rstrip()
    if block.effects:
        yield "  What does each factor do?"
    for effect in block.effects[:_MOST_EFFECTS]:
        yield f"    {' '.join(effect_in_brief(effect, metric_name(block), block.higher_is_better))}".rstrip()
    if more := len(block.effects[_MOST_EFFECTS:]):
        yield f"    The report has {more} more."


def answer(results: Overview, names: dict[str, str]) -> str:
    tasks = {task for block in results.blocks for task in block.tasks.values()}
    blocks = sorted(results.blocks, key=lambda block: (block is not results.opening, block in tasks))
    lines = [line for block in blocks[:_MOST_BLOCKS] for line in _lines(block, results, names)]
    if more := len(blocks[_MOST_BLOCKS:]):
        what = "metric or test set" if more == 1 else "metrics or test sets"
        lines.append(f"The report has {more} more {what}.")
    return "".join(f"{line}\n" for line in lines)
