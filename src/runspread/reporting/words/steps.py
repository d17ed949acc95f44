"""The step that a verdict is on, in words."""

from ...analysis.results import Block
from ...design.steps import step_number
from ...text.lines import count


def _stopped_early(block: Block) -> int:
    panel, design = block.panel, block.design
    assert panel.scores.history is not None
    rows = panel.table.frame.index.isin(panel.scores.history.stopped_early)
    runs = [*design.system, *design.run, *filter(None, [design.over])]
    return panel.table.take(rows).count(runs) if rows.any() else 0


def at_step(block: Block) -> str:
    """As in "at the last epoch (6)". It is empty where the scores have no steps."""
    history, column = block.panel.scores.history, (block.design.step or "").strip("()")
    steps = sorted(filter(None, block.panel.steps), key=lambda label: step_number(label) or 0)
    if history is None or not steps:
        return ""
    span = " to ".join(dict.fromkeys([steps[0], steps[-1]]))
    early = _stopped_early(block)
    stopped = f"{count(early, 'run')} stopped early"
    if history.choice == "given":
        return f"at {column} {span}" + (f" ({stopped})" if early else "")
    note = f"{span}; {stopped}" if early else span
    if history.choice == "best":
        return f"at each run's best {column} by {history.dev} ({note})"
    return f"at the last {column} ({note})" if len(steps) == 1 else f"at each run's last {column} ({note})"
