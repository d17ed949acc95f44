"""The tables that stand on the page alone."""

from ..analysis.comparison import Comparison
from ..analysis.results import Block, Need, RunsNeeded
from ..design.request import Request
from . import listing
from .grids import confidence, digits, interval, number
from .markup import Grid
from .names import block_name, metric_name, unit_of
from .numbers import decimals
from .words.advice import TWIN
from .words.effects import effect_sentence
from .words.survival import condition_label, survival_title
from .words.verdicts import dependence_verdict

Names = dict[str, str]

_UNEXPLAINED = {
    "(interactions)": "combinations of factors",
    "(residual)": "differences that no factor explains",
}


def summary(block: Block, names: Names) -> Grid:
    places, rows = digits(block), []
    for standing in block.standings:
        found = block.systems[standing.system]
        rows.append(
            [
                names[standing.system],
                str(found.n),
                *(number(value, places) for value in (found.mean, found.sd)),
                interval(found.ci, places),
                number(found.cv_star, 2),
                *(number(value, places) for value in (found.min, found.max)),
            ]
        )
    header = ["System", "n", "Mean", "sd", f"{confidence(block)} interval", "CV* %", "Min", "Max"]
    caption = f"{block_name(block)}. CV* is the coefficient of variation, corrected for small samples."
    return Grid(caption, header, rows, "prrrrrrr")


def shares(block: Block) -> Grid:
    places = decimals(*(entry.sd for entry in block.ranking))
    rows = [
        [
            entry.factor,
            entry.kind or "",
            number(entry.sd, places),
            "" if entry.share is None else f"{entry.share:.1%}",
            ", ".join(entry.confounded_with),
        ]
        for entry in block.ranking
    ]
    return Grid(block_name(block), ["Factor", "Class", "sd", "Share", "Confounded with"], rows, "llrrp")


def what_moves_it(block: Block) -> str:
    moving = [entry for entry in block.ranking if entry.variance]
    if len(block.ranking) < 2 or not moving:
        return ""
    top = moving[0]
    share = f"about {top.share:.0%} of its variance."
    if top.factor in _UNEXPLAINED:
        said = f"The score moves most with {_UNEXPLAINED[top.factor]}: {share}"
        single = next((entry for entry in moving if entry.n_levels), None)
        return said + (f" Of single factors, {single.factor} has most, {single.share:.0%}." if single else "")
    mixed = f" That is confounded with {', '.join(top.confounded_with)}." if top.confounded_with else ""
    return f"The score moves most with {top.factor}: {share}{mixed}"


def effects(block: Block) -> list[str]:
    return [effect_sentence(effect, metric_name(block), block.higher_is_better) for effect in block.effects]


def agreement(block: Block) -> Grid:
    pairs = block.raters.pairs if block.raters else []
    places = decimals(*(pair.difference for pair in pairs))
    rows = [
        [
            f"{pair.first} and {pair.second}",
            f"{pair.outputs:,}",
            number(pair.alpha, 2),
            number(pair.difference, places, "+"),
        ]
        for pair in pairs
    ]
    caption = (
        f"{block_name(block)}, on the outputs that both rated. Agreement is Krippendorff’s α: 1 is "
        "perfect, and 0 "
        "is chance. The difference is the first’s mean rating less the second’s."
    )
    return Grid(caption, ["Raters", "Outputs", "Agreement", "Difference"], rows, "prrr")


def conditions(block: Block, names: Names) -> Grid:
    places = decimals(*(c.difference for survival in block.survivals for c in survival.conditions))
    rows = [
        [
            survival_title(survival, block.design, names),
            condition_label(c),
            number(c.difference, places, "+"),
            interval(c.ci, places),
            c.state,
        ]
        for survival in block.survivals
        for c in survival.conditions
    ]
    header = ["Pair", "Condition", "Difference", f"{confidence(block)} interval", "Lead"]
    return Grid(metric_name(block), header, rows[: listing.MAX_ROWS // 10], "pprrl")


def dependences(block: Block, names: Names) -> Grid:
    rows = [
        [
            *(names.get(name, name) for name in (d.system, d.baseline)),
            dependence_verdict(d, block.question.alpha),
        ]
        for d in block.dependences
    ]
    return Grid(block_name(block), ["System", "Against", "Verdict"], rows, "ppp")


def _runs_needed(need: Need, asked: bool) -> str:
    if need.plan.difference is None or not need.plan.varying or (need.settled and not asked):
        return ""
    return str(need.plan.runs_needed or "out of reach")


def _or_else(plan: RunsNeeded, block: Block) -> str:
    ways = {
        unit_of(block): plan.items_needed,
        "tasks": plan.tasks_needed,
        "raters": plan.raters_needed,
        "human labels": plan.labels_needed,
        f"levels of {' and '.join(plan.shared)}": plan.levels_needed,
    }
    return " or ".join(f"{size:,} {what}" for what, size in ways.items() if size)


def _needs_caption(block: Block, rows: list[list[str]], asked: bool) -> str:
    caption = (
        f"{block_name(block)}. Detectable is the smallest difference that this experiment finds "
        f"{Request.power:.0%} of the time, with the correction that its verdict has."
    )
    if any(row[-1] or row[-2] for row in rows):
        caption += (
            f" To find {'the target' if asked else 'the difference seen'} as often takes the runs of each "
            "system, or the data, that a row gives. A few runs give a rough plan."
        )
    if len(block.standings) > 2 and not block.clear_winner:
        caption += " To name a clear winner needs no correction for the pairs, and so takes fewer."
    if any("out of reach" in row for row in rows):
        caption += " Out of reach: not even 10,000 runs would do with the rest as it is."
    return caption


def needs(block: Block, names: Names, asked: bool) -> Grid:
    """``asked``: whether --difference gave the target."""
    places = max(digits(block), decimals(*(need.plan.detectable for need in block.needs)))
    rows = [
        [
            names[need.plan.system],
            TWIN if need.plan.baseline is None else names[need.plan.baseline],
            "" if need.plan.baseline is None else "settled" if need.settled else "open",
            " and ".join(dict.fromkeys(map(str, need.runs))) if need.plan.varying else "",
            number(need.plan.detectable, places),
            number(need.plan.difference, places),
            _runs_needed(need, asked),
            _or_else(need.plan, block) if asked or not need.settled else "",
        ]
        for need in sorted(block.needs, key=lambda need: need.settled)
    ]
    header = [
        "System",
        "Against",
        "Now",
        "Runs",
        "Detectable",
        "Target" if asked else "Seen",
        "Runs needed",
        "Or else" if any(need.plan.varying for need in block.needs) else "Needed",
    ]
    return Grid(_needs_caption(block, rows, asked), header, rows, "pplrrrrr").without_empty_columns()


def tone(block: Block, result: Comparison) -> str:
    if result.identical:
        return "identical"
    if result.p is not None and result.p >= block.question.alpha:
        return "equivalent" if result.equivalent else "may be luck"
    return "no verdict" if result.p is None else "significant"


def by_weight(block: Block) -> list[Comparison]:
    return sorted(block.comparisons, key=lambda r: (tone(block, r) != "significant", -abs(r.difference)))
