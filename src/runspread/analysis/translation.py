"""Where translation systems differ: in length, and by the source's length and domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..tables.rows import split, system_label
from ..tables.scores import Segments
from ..text.languages import unspaced
from .results import Block
from .texts import SetTexts

_LEAST_LINES = 10  # of a group that gets a score
_MOST_DOMAINS = 12


class Run(NamedTuple):
    segments: Segments
    row: int


def runs_of(block: Block, texts: SetTexts) -> dict[str, list[Run]]:
    """Each system's evaluations that have a score for every line."""
    source, found = block.panel.scores, {}
    for levels, positions in split(source.table, block.design.system):
        rows = source.table.frame.index[positions].tolist()
        stored = [(source.segments(row), row) for row in rows if source.segments]
        runs = [Run(own, row) for own, row in stored if own and len(own.scores) == len(texts.references[0])]
        if runs:
            found[system_label(levels)] = runs
    return found


def length_ratios(block: Block, texts: SetTexts) -> tuple[bool, dict[str, list[float]]]:
    """Whether BLEU's own counts of tokens are used, and each run's length over the references'."""
    known, runs = block.known, runs_of(block, texts)
    if known and known.name == "bleu" and known.settings["average"] == "corpus":
        stats = {
            name: [r.segments.stats for r in own if r.segments.stats is not None]
            for name, own in runs.items()
        }
        return True, {
            name: [float(s[:, 0].sum() / max(s[:, 1].sum(), 1)) for s in own]
            for name, own in stats.items()
            if own
        }
    wanted = max(sum(len("".join(lines)) for lines in texts.references) / len(texts.references), 1)
    outputs = {name: list(filter(None, (texts.lines(run.row) for run in own))) for name, own in runs.items()}
    return False, {name: [len("".join(x)) / wanted for x in own] for name, own in outputs.items() if own}


def by_length(sources: Sequence[str]) -> tuple[str, dict[str, np.ndarray]]:
    """The unit, and the lines in each quarter."""
    unit = "characters" if unspaced(sources) else "words"
    lengths = np.array([len(line if unit == "characters" else line.split()) for line in sources])
    quarter = np.searchsorted(np.quantile(lengths, [0.25, 0.5, 0.75]), lengths)
    groups = (np.flatnonzero(quarter == n) for n in range(4))
    return unit, {
        "–".join(map(str, np.unique([lengths[g].min(), lengths[g].max()]))): g
        for g in groups
        if len(g) >= _LEAST_LINES
    }


def by_domain(domains: Sequence[str]) -> dict[str, np.ndarray]:
    groups = {name: np.flatnonzero(np.array(domains) == name) for name in dict.fromkeys(domains)}
    return {name: lines for name, lines in groups.items() if len(lines) >= _LEAST_LINES}


def group_scores(block: Block, runs: list[Run], lines: np.ndarray) -> list[float]:
    """Each run's corpus score on these lines."""
    return [
        float(own.scores[lines].mean())
        if own.stats is None or block.known is None
        else float(block.known.from_stats(own.stats[lines].sum(axis=0)))
        for own, _ in runs
    ]


class GroupScores(NamedTuple):
    """One metric on groups of a test set's lines."""

    block: Block
    by_length: bool
    """Otherwise the groups are domains."""
    sizes: dict[str, int]
    scores: dict[str, list[list[float]]]
    """For each system: in each group, each run's score."""


class Breakdown(NamedTuple):
    """One test set."""

    block: Block
    texts: SetTexts
    ratios_in_tokens: bool
    ratios: dict[str, list[float]]
    length_unit: str
    groups: list[GroupScores]


def _in_groups(block: Block, texts: SetTexts, by_length: bool, groups: dict[str, np.ndarray]) -> GroupScores:
    scores = {
        name: [group_scores(block, runs, lines) for lines in groups.values()]
        for name, runs in runs_of(block, texts).items()
    }
    return GroupScores(block, by_length, {name: len(lines) for name, lines in groups.items()}, scores)


def _breakdown(blocks: list[Block], texts: SetTexts) -> Breakdown:
    bleu = next((block for block in blocks if block.known and block.known.name == "bleu"), blocks[0])
    unit, lengths = by_length(texts.sources or [""])
    domains = dict(sorted(by_domain(texts.domains).items(), key=lambda entry: -len(entry[1]))[:_MOST_DOMAINS])
    groups = []
    for block in blocks:
        groups += [_in_groups(block, texts, True, lengths), _in_groups(block, texts, False, domains)]
    return Breakdown(blocks[0], texts, *length_ratios(bleu, texts), unit, groups)


def breakdowns(blocks: list[Block], texts: dict[str, SetTexts]) -> list[Breakdown]:
    places: dict[tuple[str, ...], list[Block]] = {}
    for block in blocks:
        own = texts.get(block.test_set or "")
        if own and own.translates and own.references and runs_of(block, own):
            places.setdefault((block.test_set or "", *block.levels.values()), []).append(block)
    return [_breakdown(own, texts[place[0]]) for place, own in places.items()]
