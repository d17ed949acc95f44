"""Names, scores and gaps as they stand in a sentence."""

from collections.abc import Iterable

from ...analysis.results import Block
from ..names import listed, metric_name
from ..numbers import decimals


def quoted(name: str) -> str:
    """A level such as `both` must not read as English."""
    return f"“{name}”"


def quoted_list(names: Iterable[str], most: int = 4, word: str = "and") -> str:
    return listed(list(map(quoted, names)), most, word)


def points(block: Block, gap: float) -> str:
    """Only a scale of percentages has points. A gap of 0.03 in an accuracy is no 0.03 points."""
    size = f"{abs(gap):.{decimals(gap)}f}"
    if block.design.votes:
        return f"{size} in strength"
    if block.metric == "score":
        return size
    is_large = any(abs(standing.mean) > 1 for standing in block.standings)
    if block.known and block.known.is_percentage and is_large:
        return f"{size} {metric_name(block)} points"
    return f"{size} in {metric_name(block)}"


def top_word(block: Block) -> str:
    return "highest" if block.higher_is_better is None else "best"
