"""The part of a report that is for translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis import translation
from ..analysis.results import Block
from ..analysis.texts import SetTexts
from .grids import digits, number
from .markup import Grid
from .names import metric_name

_MOST_DOMAINS = 12


class Part(NamedTuple):
    """One test set."""

    title: str
    grids: list[Grid]


def _spread(values: Sequence[float], places: int) -> str:
    sd = f" ± {number(float(np.std(values, ddof=1)), places)}" if len(values) > 1 else ""
    return number(float(np.mean(values)), places) + sd


def _groups(block: Block, texts: SetTexts, what: str, groups: dict[str, np.ndarray]) -> Grid:
    rows = [
        [name, *(_spread(translation.group_scores(block, runs, g), digits(block)) for g in groups.values())]
        for name, runs in translation.runs_of(block, texts).items()
    ]
    header = ["System", *(f"{name} ({len(lines):,} lines)" for name, lines in groups.items())]
    return Grid(f"{metric_name(block)} by {what}.", header, rows * (len(groups) > 1), "p" + "r" * len(groups))


def _part(blocks: list[Block], texts: SetTexts) -> Part:
    bleu = next((block for block in blocks if block.known and block.known.name == "bleu"), blocks[0])
    unit, ratios = translation.length_ratios(bleu, texts)
    caption = f"The outputs' length over the references', in {unit}."
    grids = [Grid(caption, ["System", "Length ratio"], [[n, _spread(x, 3)] for n, x in ratios.items()], "pr")]
    unit, lengths = translation.by_length(texts.sources or [""])
    domains = sorted(translation.by_domain(texts.domains).items(), key=lambda entry: -len(entry[1]))
    for block in blocks:
        grids.append(_groups(block, texts, f"the source's length in {unit}", lengths))
        grids.append(_groups(block, texts, "domain", dict(domains[:_MOST_DOMAINS])))
    pair = texts.languages and f"{texts.languages.source} to {texts.languages.target}"
    return Part(", ".join(filter(None, [blocks[0].place, pair])), grids)


def parts(blocks: list[Block], texts: dict[str, SetTexts]) -> list[Part]:
    places: dict[str, list[Block]] = {}
    for block in blocks:
        own = texts.get(block.test_set or "")
        if own and own.translates and own.references and translation.runs_of(block, own):
            places.setdefault(block.place, []).append(block)
    return [_part(own, texts[own[0].test_set or ""]) for own in places.values()]
