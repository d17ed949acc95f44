"""The part of a report that is for translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis import translation
from ..analysis.results import Block
from ..analysis.texts import SetTexts
from ..analysis.translation import Sentence
from .grids import digits, number
from .markup import Grid

_MOST_DOMAINS = 12


class Part(NamedTuple):
    """One test set."""

    title: str
    grids: list[Grid]
    samples: dict[str, list[Sentence]]


def _spread(values: Sequence[float], places: int) -> str:
    sd = f" ± {number(float(np.std(values, ddof=1)), places)}" if len(values) > 1 else ""
    return number(float(np.mean(values)), places) + sd


def _groups(block: Block, texts: SetTexts, what: str, groups: dict[str, np.ndarray]) -> Grid:
    rows = [
        [name, *(_spread(translation.group_scores(block, runs, g), digits(block)) for g in groups.values())]
        for name, runs in translation.runs_of(block, texts).items()
    ]
    header = ["System", *(f"{name} ({len(lines):,} lines)" for name, lines in groups.items())]
    return Grid(f"{block.metric} by {what}.", header, rows * (len(groups) > 1), "p" + "r" * len(groups))


def _samples(block: Block, texts: SetTexts, baseline: str | None) -> dict[str, list[Sentence]]:
    """For the baseline and the best of the others."""
    names = [name for name in translation.runs_of(block, texts) if name in block.systems]
    names.sort(key=lambda name: (name != baseline, -block.options.sign * block.systems[name].mean))
    pairs = [(names[1], names[0]), (names[0], names[1])] if len(names) > 1 else []
    return {
        f"Where {ahead} leads {behind} most, by {block.metric}": found
        for ahead, behind in pairs
        if (found := translation.far_apart(block, texts, ahead, behind))
    }


def _first(blocks: list[Block], name: str) -> Block:
    return next((block for block in blocks if block.known and block.known.name.startswith(name)), blocks[0])


def _part(blocks: list[Block], texts: SetTexts, baseline: str | None) -> Part:
    unit, ratios = translation.length_ratios(_first(blocks, "bleu"), texts)
    caption = f"The outputs' length over the references', in {unit}."
    grids = [Grid(caption, ["System", "Length ratio"], [[n, _spread(x, 3)] for n, x in ratios.items()], "pr")]
    unit, lengths = translation.by_length(texts.sources or [""])
    domains = sorted(translation.by_domain(texts.domains).items(), key=lambda entry: -len(entry[1]))
    for block in blocks:
        grids.append(_groups(block, texts, f"the source's length in {unit}", lengths))
        grids.append(_groups(block, texts, "domain", dict(domains[:_MOST_DOMAINS])))
    pair = texts.languages and f"{texts.languages.source} to {texts.languages.target}"
    # A sentence's chrF is steadier than its BLEU.
    samples = _samples(_first(blocks, "chrf"), texts, baseline)
    return Part(", ".join(filter(None, [blocks[0].place, pair])), grids, samples)


def parts(blocks: list[Block], texts: dict[str, SetTexts], baseline: str | None) -> list[Part]:
    places: dict[str, list[Block]] = {}
    for block in blocks:
        own = texts.get(block.test_set or "")
        if own and own.translates and own.references and translation.runs_of(block, own):
            places.setdefault(block.place, []).append(block)
    return [_part(own, texts[own[0].test_set or ""], baseline) for own in places.values()]
