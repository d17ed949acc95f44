"""How the input was read, in one line."""

from collections.abc import Iterable, Iterator

from ...analysis.results import Analysis, Block
from ...design.accounting import ROW_NUMBER
from ...design.axes import SEED, Axis
from ...text.lines import count
from ..names import listed, unit_of
from .scorers import scorer_sizes
from .steps import at_step


def _span(numbers: Iterable[int], noun: str) -> str:
    every = list(numbers)
    most = count(max(every), noun)
    return most if min(every) == max(every) else f"{min(every):,} to {most}"


def _levels(axis: Axis, counts: list[int]) -> str:
    """The column is named unless the noun says it."""
    name = axis.name.lower()
    if axis.kind is SEED and "seed" not in name:
        return (
            _span(counts, "run") if name in ("run", ROW_NUMBER) else f"{_span(counts, 'run')} ({axis.name})"
        )
    if axis.kind is SEED or name in ("prompt", "rater", "fold"):
        return _span(counts, "seed" if axis.kind is SEED else name)
    return f"{_span(counts, 'level')} of {axis.name}"


def _sizes(analysis: Analysis) -> Iterator[str]:
    design, blocks = analysis.design, analysis.blocks
    samples = [sample for block in blocks for sample in block.samples.values()]
    yield count(len({sample.name for sample in samples}), "system")
    for position, axis in enumerate(design.run_axes):
        counts = [len(sample.axes[position].levels) for sample in samples]
        if axis.columns and (max(counts) > 1 or not design.fixed):
            yield _levels(axis, counts)
    sizes = [sample.sizes for sample in samples]
    if design.votes and not design.votes.prompt:
        yield count(len(blocks[0].panel.table) // 2, "vote")
        return
    if items := [size.items for size in sizes if size.items and size.items != size.tasks]:
        said = _span(items, "item" if design.item else unit_of(blocks[0]).removesuffix("s"))
        documents = [size.documents for size in sizes if size.documents]
        yield f"{said} in {_span(documents, 'document')}" if documents else said
    if tasks := [size.tasks for size in sizes if size.tasks]:
        yield _span(tasks, "task")


def _scores(blocks: list[Block]) -> str:
    ways = {True: "higher is better", False: "lower is better", None: "direction unknown"}
    by_way: dict[str, dict[str, None]] = {}
    for block in blocks:
        way = "neither direction is better" if block.descriptive else ways[block.higher_is_better]
        by_way.setdefault(way, {})[block.metric] = None
    return "; ".join(f"{listed(list(metrics))}, {way}" for way, metrics in by_way.items())


def reading(analysis: Analysis) -> str:
    """As in "2 systems × 3 seeds × 359 items; score: sari, higher is better; not used: host"."""
    design, blocks = analysis.design, analysis.blocks
    sizes = ", ".join([" × ".join(_sizes(analysis)), *scorer_sizes(blocks[0])])
    parts = [sizes, f"score: {_scores(blocks)}", at_step(blocks[0])]
    apart = [
        c for c in design.apart if c != design.columns.metric and len({b.panel.levels[c] for b in blocks}) > 1
    ]
    if apart:
        parts.append(f"each {' and '.join(apart)} apart")
    if design.averaged_over:
        parts.append(f"averaged over {listed(design.averaged_over)}")
    if design.unused:
        parts.append(f"not used: {listed(design.unused, 6)}")
    return "; ".join(filter(None, parts))
