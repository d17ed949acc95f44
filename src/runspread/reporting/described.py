"""The design of an experiment, in plain words."""

from collections.abc import Iterator

from ..analysis.results import Block
from ..design.axes import DOCUMENT
from ..design.design import Design
from ..text.lines import count
from .methods import runs_per_system
from .names import listed, metric_name, task_noun, unit_of
from .words.tests import block_scope


def _size(block: Block) -> str:
    items, documents, tasks = block.standings[0].sample.sizes
    parts = [
        f"{items:,} {unit_of(block)}" if items and items != tasks else "",
        f"{documents:,} documents" if documents else "",
        count(tasks, "task") if tasks else "",
    ]
    return " in ".join(filter(None, parts))


def _test_sets(blocks: list[Block], named: str | None, most: int) -> str:
    if tasks := list(dict.fromkeys(task for block in blocks for task in block.tasks)):
        items = blocks[0].standings[0].sample.sizes.items
        size = f" ({items:,} {unit_of(blocks[0])} in all)" if items and items != len(tasks) else ""
        return f"the {task_noun(blocks[0])}{'s' if len(tasks) > 1 else ''} {listed(tasks, most)}{size}"
    sets: dict[str, str] = {}
    for block in blocks:
        name, size = block.test_set or named or "", _size(block)
        sets.setdefault(name, f"{name} ({size})" if name and size else name or size)
    said = listed(list(sets.values()), most)
    if "" in sets or not sets:
        return said
    if list(sets) == ["test"]:
        return f"the test set{said.removeprefix('test')}"
    noun = "task" if blocks[0].design.everything.fixed else "test set"
    return f"the {noun}{'' if len(sets) == 1 else 's'} {said}"


def in_brief(design: Design, blocks: list[Block], test_set: str | None) -> str:
    samples = [sample for block in blocks for sample in block.samples.values()]
    systems = {sample.name for sample in samples}
    said = count(len(systems), "system")
    if len(design.system) > 1:
        said += f" ({' × '.join(design.system)})"
    if all(sample.constant for sample in samples):
        said += ", taken as they are"
    else:
        said += f", {runs_per_system(blocks)}{' each' if len(systems) > 1 else ''}"
        if design.run:
            said += f" ({' × '.join(design.run)})"
    if raters := max(len(block.raters.names) if block.raters else 0 for block in blocks):
        said += f", judged by {count(raters, 'voter' if design.votes else 'rater')}"
    sets = _test_sets(blocks, test_set, 4)
    return f"{said}, on {sets}." if sets else f"{said}."


def _factors(design: Design) -> Iterator[str]:
    for name in dict.fromkeys([*design.factors, *design.by]):
        levels = design.levels(name)
        if name in design.held:
            role = f"The main results hold it at {design.held[name]}"
        elif name in design.system:
            role = "It names the systems"
        elif name in design.run:
            role = "It makes the runs, which are averaged"
        elif name in design.by:
            role = "Each level has results of its own"
        else:
            role = "It is a further condition"
        kind = f" ({design.classes[name]})" if name in design.everything.classes else ""
        shown = listed(levels, 12 if len(levels) <= 12 else 6)
        yield f"{name}{kind} has the {'level' if len(levels) == 1 else 'levels'} {shown}. {role}."


def _directions(blocks: list[Block]) -> Iterator[str]:
    for higher, way in ((True, "Higher"), (False, "Lower")):
        metrics = dict.fromkeys(
            metric_name(block) if block.panel.direction.stated else f"{metric_name(block)} (assumed)"
            for block in blocks
            if block.higher_is_better is higher
        )
        if metrics:
            yield f"{way} is better for {listed(list(metrics), 12)}."


def in_full(design: Design, blocks: list[Block], test_set: str | None, names: dict[str, str]) -> list[str]:
    """How the columns were read. A wrong guess shows here."""
    said, documents = list(_factors(design)), design.axis(DOCUMENT)
    if sets := _test_sets(blocks, test_set, 100):
        said.append(f"The scores are on {sets}.")
    said += _directions(blocks)
    columns = {
        "scores": None if design.columns.score == "score" else design.columns.score,
        "items": design.item,
        "documents": documents and (documents.file.rpartition("/")[2] or design.document),
        "tasks": design.over,
    }
    said += [f"The {what} are given by ‘{column}’." for what, column in columns.items() if column]
    if any(block.comparisons for block in blocks):
        chosen = "" if design.has_baseline else ", for want of a choice: it comes first"
        said.append(f"The baseline is {names[design.baseline or '']}{chosen}.")
    tested = [block for block in blocks if any(pair.p is not None for pair in block.pairs)]
    if scopes := dict.fromkeys(map(block_scope, tested)):
        family = "all pairs of systems on a metric"
        if design.has_baseline:
            family = "all comparisons with the baseline on a metric, or for any other pair, for all pairs"
        said.append(
            f"A verdict holds {'; or '.join(scopes)}. “More than luck” means "
            f"p < {design.request.alpha:g}, after Holm’s correction for {family}. A clear winner "
            "is one claim, "
            "that the leader beats every rival, and is corrected only for the test sets."
        )
    return said
