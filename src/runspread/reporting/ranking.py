"""The whole ranking: each system's range of ranks, and the groups that cannot be told apart."""

import string

from ..analysis.results import Block
from ..analysis.tiers import leaders, tiers, ties
from .grids import digits, number
from .markup import Grid
from .names import block_name, listed, metric_name
from .words.points import quoted_list, top_word

Names = dict[str, str]


def standing_of(block: Block, name: str) -> str:
    """best for the best mean, tied for another system that could be the best, or nothing."""
    if block.descriptive or len(block.standings) < 2:
        return ""
    if name in leaders(block):
        return "best"
    return "tied" if any(one.system == name and one.could_be_best for one in block.standings) else ""


def _labelled_groups(block: Block) -> dict[str, list[str]]:
    groups = [tier for tier in tiers(block) if len(tier) > 1]
    labels = string.ascii_uppercase if len(groups) <= 26 else map(str, range(1, len(groups) + 1))
    return dict(zip(labels, groups, strict=False))


def groups(block: Block, names: Names) -> dict[str, str]:
    """The systems of each group, by its label."""
    return {
        label: quoted_list((names[name] for name in group), 12)
        for label, group in _labelled_groups(block).items()
    }


def _caption(block: Block, names: Names) -> str:
    said = (
        f"{block_name(block)}. A system’s true rank could be anywhere in its range. Systems in one "
        "group cannot "
        "be told apart, which does not show that they are equal."
    )
    if any(standing.untested for standing in block.standings):
        said += " A pair with no verdict widens the ranges, and is in no group."
    if out := [names[one.system] for one in block.standings if one.rank[0] == 1 and not one.could_be_best]:
        said += (
            " The ranges allow for every pair at once. That makes them more cautious than the one "
            "question of "
            f"which is {top_word(block)}, which rules out {quoted_list(out, 3)}."
        )
    return said


def ranks(block: Block, names: Names) -> Grid:
    tied, places, rows = ties(block), digits(block), []
    labels: dict[str, list[str]] = {name: [] for name in block.ranked}
    for label, group in _labelled_groups(block).items():
        for name in group:
            labels[name].append(label)
            tied[name] -= set(group)
    for standing in block.standings:
        name, (best, worst) = standing.system, standing.rank
        in_groups = labels[name] if len(labels[name]) < 6 else [labels[name][0], "to", labels[name][-1]]
        rows.append(
            [
                names[name],
                str(best) if best == worst else f"{best} to {worst}",
                number(standing.mean, places),
                " ".join(in_groups),
                listed([names[other] for other in block.ranked if other in tied[name]], 6),
            ]
        )
    header = ["System", "Rank", metric_name(block), "Groups", "Nor can it be told from"]
    return Grid(_caption(block, names), header, rows, "prrlp").without_empty_columns()
