"""Where translation systems differ: in length, and by the source's length and domain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..languages import unspaced
from ..tables.load import split
from ..tables.roles import system_label
from ..tables.scores import Segments
from .results import Block
from .texts import SetTexts

_LEAST_LINES = 10  # of a group that gets a score


class Run(NamedTuple):
    segments: Segments
    row: int


def runs_of(block: Block, texts: SetTexts) -> dict[str, list[Run]]:
    """Each system's evaluations that have a score for every line."""
    source, found = block.panel.source, {}
    for levels, positions in split(source.table, block.panel.roles.system):
        rows = source.table.frame.index[positions].tolist()
        stored = [(source.segments(row), row) for row in rows if source.segments]
        runs = [Run(own, row) for own, row in stored if own and len(own.scores) == len(texts.references[0])]
        if runs:
            found[system_label(levels)] = runs
    return found


def length_ratios(block: Block, texts: SetTexts) -> tuple[str, dict[str, list[float]]]:
    """The unit, and each run's length over the references': by BLEU's own counts if it has them."""
    known, runs = block.known, runs_of(block, texts)
    if known and known.name == "bleu" and known.settings["average"] == "corpus":
        stats = {
            name: [r.segments.stats for r in own if r.segments.stats is not None]
            for name, own in runs.items()
        }
        return "BLEU's tokens", {
            name: [float(s[:, 0].sum() / max(s[:, 1].sum(), 1)) for s in own]
            for name, own in stats.items()
            if own
        }
    wanted = max(sum(len("".join(lines)) for lines in texts.references) / len(texts.references), 1)
    outputs = {name: list(filter(None, (texts.lines(run.row) for run in own))) for name, own in runs.items()}
    return "characters", {
        name: [len("".join(x)) / wanted for x in own] for name, own in outputs.items() if own
    }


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
