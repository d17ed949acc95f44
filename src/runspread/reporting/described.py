"""The design of an experiment, in plain words."""

from collections.abc import Iterator

from ..analysis.design import Design
from ..analysis.results import Block
from ..text import count
from .methods import runs_per_system
from .names import listed, metric_name


def _test_sets(blocks: list[Block], named: str | None, most: int) -> str:
    found: dict[str, str] = {}
    for block in blocks:
        first = block.standings[0]
        size = f"{first.items:,} {block.unit}" if first.items and first.items != first.tasks else ""
        size += f" in {first.documents:,} documents" if first.documents else ""
        size += f"{' in ' * bool(size)}{count(first.tasks, 'task')}" if first.tasks else ""
        name = block.test_set or named or ""
        found.setdefault(name, f"{name} ({size})" if name and size else name or size)
    said = listed(list(found.values()), most)
    if "" in found or not found:
        return said
    return f"the test set{'s' * (len(found) > 1)} {said}".replace("set test (", "set (").removesuffix(
        " test" * (len(found) == 1)
    )


def in_brief(design: Design, blocks: list[Block], test_set: str | None) -> str:
    samples = [sample for block in blocks for sample in block.samples.values()]
    systems = {sample.name for sample in samples}
    said = count(len(systems), "system")
    if len(design.roles.system) > 1:
        said += f" ({' × '.join(design.roles.system)})"
    if all(sample.constant for sample in samples):
        said += ", taken as they are"
    else:
        said += f", {runs_per_system(blocks)}" + " each" * (len(systems) > 1)
        said += f" ({' × '.join(design.roles.run)})" * bool(design.roles.run)
    sets = _test_sets(blocks, test_set, 4)
    return said + f", on {sets}" * bool(sets) + "."


def _factors(design: Design) -> Iterator[str]:
    held, roles = design.compared.held, design.roles
    for name in dict.fromkeys([*design.factors, *roles.by]):
        levels = design.levels(name)
        if name in held:
            role = f"The main results hold it at {held[name]}"
        elif name in roles.system:
            role = "It names the systems"
        elif name in roles.run:
            role = "It makes the runs, which are averaged"
        elif name in roles.by:
            role = "Each level has results of its own"
        else:
            role = "It is a further condition"
        kind = f" ({design.classes[name]})" if design.is_study else ""
        levels_shown = listed(levels, 12 if len(levels) <= 12 else 6)
        yield f"{name}{kind} has the level{'s' * (len(levels) > 1)} {levels_shown}. {role}."


def in_full(design: Design, blocks: list[Block], test_set: str | None, names: dict[str, str]) -> list[str]:
    """How the columns were read. A wrong guess shows here."""
    roles, said = design.roles, list(_factors(design))
    if sets := _test_sets(blocks, test_set, 100):
        said.append(f"The scores are on {sets}.")
    for higher, way in ((True, "Higher"), (False, "Lower")):
        own = (b for b in blocks if b.options.higher_is_better == higher and not b.descriptive)
        if metrics := list(dict.fromkeys(metric_name(b) + " (assumed)" * b.assumed_direction for b in own)):
            said.append(f"{way} is better for {listed(metrics, 12)}.")
    documents = roles.document or (roles.document_labels or [""])[0].rpartition("/")[2]
    columns = {
        "scores": roles.score * (roles.score != "score"),
        "items": roles.item,
        "documents": documents,
        "tasks": roles.over,
    }
    said += [f"The {what} are given by ‘{column}’." for what, column in columns.items() if column]
    if any(block.comparisons for block in blocks):
        chosen = ", for want of a choice: it comes first" * (not design.has_baseline)
        said.append(f"The baseline is {names[design.baseline or '']}{chosen}.")
    if scopes := dict.fromkeys(
        block.standings[0].scope for block in blocks if any(d.p is not None for d in block.duels)
    ):
        said.append(
            f"A verdict holds {'; or '.join(scopes)}. “More than luck” means "
            f"p < {blocks[0].options.alpha:g}, after Holm’s correction for all pairs of systems "
            "on one test set and metric."
        )
    return said
