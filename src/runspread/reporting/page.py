"""A report as one HTML file that needs no network."""

import math
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..analysis.results import Block
from ..system.version import __version__
from ..text.lines import count
from . import described, details, figures, grids, listing, methods, names, ranking, tuning
from .contents import Report
from .drawing.chart import LOOKS
from .glossary import Glossary
from .headline import first_screen
from .markup import minus
from .numbers import decimals
from .stopping import savings
from .versus import versus
from .words import survival, verdicts


@cache
def _template() -> Template:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["minus"] = minus
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.globals |= {"described": described, "details": details, "figures": figures, "grids": grids}
    templates.globals |= {"naming": names, "tuning": tuning, "first_screen": first_screen, "savings": savings}
    templates.globals |= {
        "ranking": ranking,
        "surviving": survival,
        "verdicts": verdicts,
        "count": count,
        "looks": LOOKS,
        "max_rows": listing.MAX_ROWS,
        "version": __version__,
    }
    return templates.get_template("page.html")


def _with_tasks(blocks: list[Block]) -> list[tuple[str, Block]]:
    """Each block with its place's name, and after it its tasks."""
    places: dict[Block, str] = {}
    for block in blocks:
        places.setdefault(block, "average" if len(block.tasks) > 1 else names.place_name(block))
        if len(block.tasks) > 1:
            places |= {task: names.place_name(task) for task in block.tasks.values()}
    return [(place, block) for block, place in places.items()]


def _factors(document: Report) -> dict[str, str]:
    """What a study says of its factors."""
    factors = document.study.layout.get("factors", []) if document.study.folder else []
    return {factor["name"]: said for factor in factors if (said := factor.get("description"))}


def render(document: Report) -> str:
    results, design = document.results, document.design
    blocks, factors = results.blocks if results else [], _factors(document)
    scores = [score for _, score, _, _ in document.listing.rows if not math.isnan(score)]
    caveats, remarks = list(document.doubts), []
    for note in [*document.study.warnings, *document.notes]:
        if note.could_change_the_answer:
            caveats.append(str(note))
        else:
            remarks.append(str(note))
    page = _template().render(
        document=document,
        manifest=document.study.manifest,
        design=design,
        blocks=blocks,
        results=results,
        opening=blocks.index(results.opening) if results and results.opening else 0,
        factors=factors,
        everything=_with_tasks(blocks),
        explained=Glossary(blocks, factors),
        names=document.names,
        caveats=list(map(document.for_others, caveats)),
        remarks=list(map(document.for_others, remarks)),
        versus=versus(results, document.names) if results else {},
        paper=document.paper(),
        paragraph=methods.plain(document.paragraph()),
        places=max([decimals(*scores), *map(grids.digits, blocks)]),
    )
    return document.shared.redactor.data(page)  # for the sentences that it quotes
