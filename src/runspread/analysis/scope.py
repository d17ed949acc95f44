"""In words: what a verdict rests on, and why there may be none."""

from collections.abc import Sequence

from ..stats.items import ItemFit
from ..stats.pairs import Pair
from ..stats.samples import Sample
from .design import Design
from .results import Block


def _new_runs(design: Design, samples: Sequence[Sample], new_items: bool) -> list[str]:
    roles = design.roles
    if roles.folds:
        return ["new data, trained and tested in folds"]
    shared = roles.run[: roles.shared]
    varying = [sample for sample in samples if not (sample.fixed and (new_items or sample.constant))]
    if not varying:
        return [f"new levels of {' and '.join(shared)}"] * bool(shared)
    whose = "" if len(varying) == len(samples) else f" of {' and '.join(s.name for s in varying)}"
    if len(roles.run) > 1 or shared:
        return [f"new levels of {' and '.join(roles.run)}"]
    return [f"new runs{whose}" + " that do not collapse" * (samples[0].collapsed is not None)]


def _new_items(sample: Sample, new_items: bool, unit: str) -> tuple[list[str], str]:
    """What is sampled, and what is held."""
    layout = sample.layout
    if layout.new_tasks:
        return ["new tasks like these"], ""
    unit = unit if layout.documents is None else "documents"
    sampled = [f"new {unit}"] * (new_items and not (sample.folds and layout.documents is None))
    if layout.tasks is not None:
        tasks = f"these {layout.tasks.max() + 1} tasks, weighted equally"
        return sampled, f" in {tasks}" if new_items else f" on the present items of {tasks}"
    return sampled, "" if new_items else " on this test set"


def scope(design: Design, block: Block, samples: Sequence[Sample], new_items: bool) -> str:
    """As in "for new runs and new documents, with gpt fixed"."""
    if block.options.item_only:
        return "for these runs only, on new sentences"
    items, where = _new_items(samples[0], new_items, block.unit)
    sampled = " and ".join([*_new_runs(design, samples, new_items), *items])
    parts = [f"for {sampled or 'these scores only'}{where}"]
    if block.averaged_over:
        parts.append(f"averaged over the present levels of {' and '.join(block.averaged_over)}")
    if ignored := [name for name in design.roles.ignored if name not in block.averaged_over]:
        parts.append(f"taking no account of {' and '.join(ignored)}")
    if samples[0].reported and new_items and len(samples) > 1:
        parts.append("by an unpaired test of the reported totals")
    fixed = [sample.name for sample in samples if sample.fixed]
    if len(fixed) == len(samples) > 1:
        fixed = ["both models" if len(fixed) == 2 else "all models"]
    held = [*fixed, *(f"{name}={level}" for name, level in design.compared.held.items())]
    return ", ".join([*parts, *[f"with {' and '.join(held)} held fixed"] * bool(held)])


def _too_few_units(sample: Sample) -> str:
    layout = sample.layout
    if sample.items is None or ItemFit(sample.items.shape[1], layout).usable:
        return ""
    if layout.new_tasks:
        return "one task says nothing of new ones"
    unit = "item" if layout.documents is None else "document"
    if layout.tasks is None:
        return f"one {unit} says nothing of new ones"
    return f"a task has just one {unit}, which says nothing of new ones. Leave it out with --where"


def obstacle(pair: Pair) -> str:
    """Why a pair has no p."""
    if pair.too_early:
        return "the first look comes after three runs a side"
    if pair.p is not None:
        return ""
    if lost := [sample.name for sample in pair.sides if sample.all_collapsed]:
        return f"every run of {' and of '.join(lost)} collapsed"
    if single := [sample for sample in pair.sides if sample.unreplicated]:
        left = " that did not collapse" * any(sample.collapsed for sample in single)
        return f"one run of {' and of '.join(s.name for s in single)}{left} cannot tell the method from luck"
    if pair.system.reported and pair.new_items:
        return "a log has neither a score for each item nor a standard error"
    if why := pair.new_items and _too_few_units(pair.system):
        return why
    if not all(sample.fixed for sample in pair.sides):
        return "the difference does not vary from run to run, so the runs may be copies"
    if pair.new_items:
        return "the difference is the same on every item, so nothing shows how it varies"
    more = "--claim new-tasks, or " * (pair.system.layout.tasks is not None)
    return (
        f"with fixed systems and a fixed test set nothing is sampled. That needs {more}a score for each item"
    )
