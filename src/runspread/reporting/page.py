"""A report as one HTML file that needs no network."""

import math
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..analysis.results import Block
from ..system.version import __version__
from ..text.lines import count
from . import described, details, figures, grids, listing, methods, names, tuning
from .contents import Report
from .drawing.chart import LOOKS
from .headline import headline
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
    templates.globals |= {"naming": names, "tuning": tuning, "headline": headline, "savings": savings}
    templates.globals |= {
        "surviving": survival,
        "verdicts": verdicts,
        "count": count,
        "looks": LOOKS,
        "max_rows": listing.MAX_ROWS,
        "version": __version__,
    }
    return templates.get_template("page.html")


def _opening(blocks: list[Block]) -> int:
    """The block that decided when to stop, or else the first that can name a winner."""

    def unfit(block: Block) -> tuple[bool, ...]:
        decides = any(result.decision for result in block.comparisons)
        return not decides, len(block.standings) < 2, block.descriptive

    return blocks.index(min(blocks, key=unfit)) if blocks else 0


def render(document: Report) -> str:
    blocks, design = document.blocks, document.design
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
        opening=_opening(blocks),
        names=document.names,
        caveats=list(map(document.for_others, caveats)),
        remarks=list(map(document.for_others, remarks)),
        versus=versus(blocks, document.names, document.evidence, design.baseline if design else None),
        paper=document.paper(),
        paragraph=methods.plain(document.paragraph()),
        places=max([decimals(*scores), *map(grids.digits, blocks)]),
    )
    return document.shared.redactor.data(page)  # for the sentences that it quotes
