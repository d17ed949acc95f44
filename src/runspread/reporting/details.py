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


def effects(block: Block) -> list[str]:
    return [effect_sentence(effect, metric_name(block)) for effect in block.effects]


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
            "system, or the data, on the right. A few runs give a rough plan."
        )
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
    used = [n for n in range(len(header)) if any(row[n] for row in rows)]
    return Grid(
        _needs_caption(block, rows, asked),
        [header[n] for n in used],
        [[row[n] for n in used] for row in rows],
        "".join("pplrrrrr"[n] for n in used),
    )


def tone(block: Block, result: Comparison) -> str:
    if result.identical:
        return "identical"
    if result.p is not None and result.p >= block.question.alpha:
        return "equivalent" if result.equivalent else "may be luck"
    return "no verdict" if result.p is None else "significant"


def by_weight(block: Block) -> list[Comparison]:
    return sorted(block.comparisons, key=lambda r: (tone(block, r) != "significant", -abs(r.difference)))
