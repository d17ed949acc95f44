"""The step that a verdict is on, in words."""

from collections.abc import Sequence

from ...analysis.results import Block
from ...design.steps import step_number
from ...text.lines import count


def _stopped_early(blocks: Sequence[Block]) -> int:
    """A run that has several metrics counts once."""
    runs: set[tuple[str, ...]] = set()
    for block in blocks:
        table, design, history = block.panel.table, block.design, block.panel.scores.history
        columns = [*design.system, *design.run, *design.by, *filter(None, [design.over])]
        rows = table.frame.index.isin(history.stopped_early if history else ())
        runs |= set(zip(*(table.levels(column).take(rows).text() for column in columns), strict=True))
    return len(runs)


def at_step(*blocks: Block) -> str:
    """As in "at the last epoch (6)". It is empty where the scores have no steps."""
    history, column = blocks[0].panel.scores.history, (blocks[0].design.step or "").strip("()")
    labels = {step for block in blocks for step in block.panel.steps if step}
    steps = sorted(sorted(labels), key=lambda label: step_number(label) or 0)
    if history is None or not steps:
        return ""
    span = " to ".join(dict.fromkeys([steps[0], steps[-1]]))
    early = _stopped_early(blocks)
    stopped = f"{count(early, 'run')} stopped early"
    if history.choice == "given":
        return f"at {column} {span}" + (f" ({stopped})" if early else "")
    note = f"{span}; {stopped}" if early else span
    if history.choice == "best":
        return f"at each run's best {column} by {history.dev} ({note})"
    return f"at the last {column} ({note})" if len(steps) == 1 else f"at each run's last {column} ({note})"
