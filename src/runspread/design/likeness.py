"""Refuses to compare unlike things: other tasks, or scores on two scales."""

from collections.abc import Sequence

import numpy as np

from ..errors import AmbiguityError, InputError, Offer, flags
from ..stats.arrays import group_means
from ..stats.samples import Sample
from ..tables.rows import split, system_label
from ..tables.table import Table
from .design import Design


def refuse_other_tasks(table: Table, design: Design) -> None:
    """A mean over tasks needs the same tasks of every system."""
    if not design.over:
        return
    scored = table.take(~np.isnan(table.numbers(design.columns.score)))
    tasks = scored.levels(design.over)
    systems = split(scored, design.system) if len(scored) else ()
    tasks_of = {system_label(levels): tasks.take(rows).names for levels, rows in systems}
    common = [task for task in tasks.names if all(task in own for own in tasks_of.values())]
    for name, own in tasks_of.items():
        if lacking := sorted(set(tasks.names) - set(own)):
            offer = Offer(
                "For the tasks that all systems have",
                flags("--where", [f"{design.over}={t}" for t in common]),
            )
            can_narrow = common and not table.found(design.request.conditions).count(design.over)
            raise AmbiguityError(
                f"{table.name}: {name} has no scores for {design.over} {', '.join(lacking[:6])}. "
                "Choose tasks "
                "or systems with --where.",
                [offer] if can_narrow else [],
            )


def no_common_items(table: Table) -> InputError:
    return InputError(
        f"{table.name}: no item has a score of every system, so they cannot be ranked. Give an item the same "
        "id under each system, name another column with --item, or choose systems with --where."
    )


def _fraction_and_percent(scores: np.ndarray, factor: float) -> tuple[int, int] | None:
    """A score below 1 and one above, with none between, where the first times 100 is within this factor of
    the second."""
    small, large = np.flatnonzero((scores > 0) & (scores < 1)), np.flatnonzero(scores > 1)
    if not (len(small) and len(large)) or scores.min() < 0 or scores.max() > 100:
        return None
    low, high = small[scores[small].argmax()], large[scores[large].argmin()]
    return (low, high) if 1 / factor < 100 * scores[low] / scores[high] < factor else None


def refuse_two_scales(table: Table, samples: Sequence[Sample], sign: int) -> None:
    """Within a system, a low run is more likely one that collapsed, unless it fits the others closely."""
    if not samples or any(sample.items is not None and np.nanmin(sample.items) < 0 for sample in samples):
        return
    scores = np.concatenate([sample.scores for sample in samples])
    names = [sample.name for sample in samples for _ in sample.runs]
    is_whole_system = any(sample.scores.max() <= 1 for sample in samples)
    if places := _fraction_and_percent(scores, 3 if is_whole_system else 1.25):
        low, high = places
        limit = 0 if sign > 0 else np.ceil(scores.max())
        raise AmbiguityError(
            f"{table.name}: {names[low]} scores {scores[low]:.3g} and {names[high]} "
            f"{scores[high]:.3g}, as if one "
            "were in fractions and the other in percent. Put them on one scale.",
            [Offer("If they are on one scale, and no run is to be set aside", ["--collapsed", f"{limit:g}"])],
        )
    tasks, tables = (
        samples[0].item_set.tasks,
        [sample.items for sample in samples if sample.items is not None],
    )
    if tasks is not None:
        by_task = np.nan_to_num(group_means(np.vstack(tables), tasks)).max(axis=0)
        if places := _fraction_and_percent(by_task, 3):
            raise InputError(
                f"{table.name}: the best score is {by_task[places[0]]:.3g} on one task and "
                f"{by_task[places[1]]:.3g} on another, as if in fractions and in percent. Put the "
                "tasks on one "
                "scale, or use --by in place of --over."
            )
