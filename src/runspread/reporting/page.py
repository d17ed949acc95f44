"""A report as one HTML file that needs no network."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..analysis import listing
from ..analysis.design import Design
from ..analysis.planning import TWIN
from ..analysis.request import Request
from ..analysis.results import Block, RunsNeeded
from ..stats.results import Comparison
from ..stats.verdicts import decimals, show_p
from ..text import count
from ..version import __version__
from . import grids, methods, tuning
from .answer import sentences
from .contents import Report
from .grids import digits, interval, number
from .markup import Grid
from .stopping import savings


def _summary(block: Block) -> Grid:
    places = digits(block)
    rows = [
        [
            name,
            str(found.n),
            *(number(getattr(found, key), places) for key in ("mean", "sd")),
            interval(found.ci, places),
            number(found.cv_star, 2),
            *(number(getattr(found, key), places) for key in ("min", "max")),
        ]
        for name, found in block.systems.items()
    ]
    header = ["System", "n", "Mean", "sd", f"{grids.confidence(block)} interval", "CV* %", "Min", "Max"]
    caption = f"{block.title}. CV* is the coefficient of variation, corrected for small samples."
    return Grid(caption, header, rows, "prrrrrrr")


def _shares(block: Block) -> Grid:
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
    return Grid(block.title, ["Factor", "Class", "sd", "Share", "Confounded with"], rows, "llrrp")


def _conditions(block: Block) -> Grid:
    places = decimals(*(c.difference for survival in block.survivals for c in survival.conditions))
    rows = [
        [survival.title, c.label, number(c.difference, places, "+"), interval(c.ci, places), c.state]
        for survival in block.survivals
        for c in survival.conditions
    ]
    header = ["Pair", "Condition", "Difference", f"{grids.confidence(block)} interval", "Lead"]
    return Grid(block.title, header, rows[: listing.MAX_ROWS // 10], "pprrl")


def _dependences(block: Block) -> Grid:
    rows = [[d.system, d.baseline, d.verdict] for d in block.dependences]
    return Grid(block.title, ["System", "Against", "Verdict"], rows, "ppp")


def _no_runs(block: Block, plan: RunsNeeded) -> bool:
    pair = block.pairs.get(plan.system)
    return pair is not None and not any(pair.found.per_run)


def _plans(block: Block) -> Grid:
    plans = [plan for plan in block.plans if plan.detectable is not None]
    places = max(digits(block), decimals(*(plan.detectable for plan in plans)))
    rows = [
        [
            plan.system,
            plan.baseline or TWIN,
            str(block.systems[plan.system].n),
            number(plan.detectable, places),
            number(plan.difference, places),
            ""
            if plan.difference is None or _no_runs(block, plan)
            else str(plan.runs_needed or "out of reach"),
            f"{plan.items_needed:,}" if plan.items_needed else "",
        ]
        for plan in plans
    ]
    caption = (
        f"{block.title}: the smallest difference that the present runs find with "
        f"{Request.power:.0%} power, and "
        "the runs of each system, or else the items, that a target difference needs. A few runs give a "
        "rough plan."
    )
    if any(row[-1] == "out of reach" for row in rows):
        caption += " Out of reach: the test set is too small for the target, or 10,000 runs too few."
    return Grid(
        caption,
        ["System", "Against", "Runs", "Detectable", "Target", "Runs needed", "Items needed"],
        rows,
        "pprrrrr",
    )


def _alone(block: Block) -> list[str]:
    """What can be said with nothing to compare."""
    sentences = []
    for name, found in block.systems.items():
        who = "The system" if name == "all" else name
        if found.n == 1:
            sentences.append(
                f"{who} scores {grids.mean_and_sd(block, name)} in one run, so its spread is unknown."
            )
        else:
            span = interval([found.min, found.max], digits(block))
            sentences.append(
                f"{who} scores {grids.mean_and_sd(block, name)} over {found.n} runs, from {span}."
            )
    if block.averaged_over and block.cells and len(block.systems) == 1:
        single = [float(score) for cell in block.cells for score in cell.sample.scores]
        span = interval([min(single), max(single)], digits(block))
        sentences.append(
            f"Those runs are averages over {', '.join(block.averaged_over)}. The {len(single):,} single "
            f"results go from {span}."
        )
    if block.ranking and block.ranking[0].variance and len(block.ranking) > 1:
        top = block.ranking[0]
        sentences.append(f"The largest share of the variance, {top.share:.0%}, goes to {top.factor}.")
    return sentences


def _tone(block: Block, result: Comparison) -> str:
    p = result.p
    if result.identical:
        return "identical"
    if p is not None and p >= block.options.alpha:
        return "equivalent" if result.equivalent else "may be luck"
    return "no verdict" if p is None else "significant"


def _by_weight(block: Block) -> list[Comparison]:
    return sorted(block.comparisons, key=lambda r: (_tone(block, r) != "significant", -abs(r.difference)))


def _roles(design: Design, blocks: list[Block]) -> list[tuple[str, str]]:
    found = [
        ("Score", design.roles.score * (design.roles.score != "score")),
        (
            "Assumed better",
            ", ".join(
                dict.fromkeys(
                    f"{'higher' if b.options.higher_is_better else 'lower'} {b.metric}"
                    for b in blocks
                    if b.assumed_direction and b.comparisons
                )
            ),
        ),
        ("Systems", ", ".join(design.roles.system)),
        ("Baseline", (design.baseline or "") * any(block.comparisons for block in blocks)),
        ("Runs", ", ".join(design.roles.run)),
        ("Items", design.roles.item or ""),
        (
            "Documents",
            design.roles.document
            or (design.roles.document_labels or [""])[0].rpartition("/")[2]
            or "the test set's own" * design.roles.own_documents,
        ),
        ("Tasks", design.roles.over or ""),
        ("Held at", ", ".join(f"{name}={level}" for name, level in design.compared.held.items())),
        ("Other factors", ", ".join(name for name in design.others if name not in design.compared.held)),
    ]
    return [(role, columns) for role, columns in found if columns]


def render(document: Report) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    scores = [score for _, score, _, _ in document.listing.rows if not math.isnan(score)]
    return templates.get_template("page.html").render(
        document=document,
        manifest=document.study.manifest,
        blocks=document.blocks,
        roles=_roles(document.design, document.blocks) if document.design else [],
        paper=document.paper(),
        paragraph=methods.plain(document.paragraph()),
        places=max([decimals(*scores), *map(digits, document.blocks)]),
        max_rows=listing.MAX_ROWS,
        version=__version__,
        results=grids,
        tuning=tuning,
        savings=savings,
        summary=_summary,
        shares=_shares,
        conditions=_conditions,
        dependences=_dependences,
        plans=_plans,
        alone=_alone,
        answer=sentences,
        tone=_tone,
        count=count,
        show_p=show_p,
        by_weight=_by_weight,
    )
