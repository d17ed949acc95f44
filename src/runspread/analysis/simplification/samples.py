"""Sentences that show what one system does, and those on which its runs disagree."""

import random
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from ...text.lines import count
from .marking import Marked, mark
from .measures import WORD_EDITS
from .systems import MeasuredOutput, System

_SHOWN = 3  # sentences of each kind
_VARIANTS = 4  # outputs for each sentence


class Example(NamedTuple):
    caption: str
    text: Marked


class ExampleGroup(NamedTuple):
    heading: str
    note: str
    examples: list[Example]


class Samples(NamedTuple):
    run: str
    kinds: list[ExampleGroup]


class Disagreement(NamedTuple):
    caption: str
    source: Marked
    variants: list[Example]


def _typical(system: System) -> MeasuredOutput:
    """The run with the median SARI, among those that were measured on everything."""
    runs = sorted(system.having(WORD_EDITS), key=lambda run: run.measured.scores.get("sari", [0])[0])
    return runs[(len(runs) - 1) // 2]


def _with_range(system: System, run: MeasuredOutput, spec: str, name: str, line: int) -> str:
    digits = 1 if spec == "sari" else 2
    values = [other.measured.segments[spec][line] for other in system.having(spec)]
    spread = f" ({min(values):.{digits}f} to {max(values):.{digits}f} over runs)" if len(values) > 1 else ""
    return f"{name} {run.measured.segments[spec][line]:.{digits}f}{spread}"


def samples(system: System, sources: list[str]) -> Samples:
    run = _typical(system)
    own = run.measured.segments

    def example(line: int, *measures: tuple[str, str]) -> Example:
        shown = [*measures, ("sari", "SARI")] if "sari" in own else measures
        facts = [f"Line {line + 1}", *(_with_range(system, run, *measure, line) for measure in shown)]
        if len(system.runs) > 1:
            same = sum(other.lines[line] == run.lines[line] for other in system.runs)
            facts.append(f"{same} of {len(system.runs)} runs wrote this")
        return Example(" · ".join(facts), mark(sources[line], run.lines[line]))

    def kind(
        heading: str, order: np.ndarray, among: np.ndarray | None = None, *shown: tuple[str, str]
    ) -> ExampleGroup:
        """``among`` says, for each run and sentence, whether it is of this kind."""
        lines, note = np.argsort(order, kind="stable"), ""
        if among is not None:
            ours = among[[other is run for other in system.having(WORD_EDITS)].index(True)]
            lines, totals = lines[ours[lines]], among.sum(axis=1)
            note = f"{count(int(ours.sum()), 'sentence')} in this run"
            if len(totals) > 1:
                note += f", {totals.min()} to {totals.max()} over runs"
        return ExampleGroup(heading, note, [example(line, *shown) for line in lines[:_SHOWN].tolist()])

    shuffled = np.array(random.Random(0).sample(range(len(sources)), len(sources)))
    ratio, added, splits = "compression-ratio", "additions-proportion", "sentence-splits"
    shortened = (system.segments(ratio) < 1) & np.array(list(map(bool, sources)))
    kinds = [
        kind("At random", shuffled),
        kind("One word changed", shuffled, system.segments(WORD_EDITS) == 1),
        kind("Most compressed, of those made shorter", own[ratio], shortened, (ratio, "Compression")),
        kind(
            "Most rewritten, of those with new words",
            -own[added],
            system.segments(added) > 0,
            (added, "Additions"),
        ),
        kind("Split", -own[splits], system.segments(splits) > 1, (splits, "Splits")),
    ]
    if "sari" in own:
        kinds += [kind("Best by SARI", -own["sari"]), kind("Worst by SARI", own["sari"])]
    return Samples(run.name, kinds)


def _most_distinct(distances: np.ndarray) -> list[int]:
    """The most central output, then each time the one farthest from those already taken."""
    taken = [int(distances.sum(axis=1).argmin())]
    while len(taken) < _VARIANTS and (nearest := distances[taken].min(axis=0)).any():
        taken.append(int(nearest.argmax()))
    return taken


def disagreements(system: System, sources: list[str]) -> list[Disagreement]:
    """By the mean Levenshtein distance between the outputs of two runs."""
    runs = system.having(WORD_EDITS)
    if len(runs) < 2:
        return []

    def distances(line: int) -> np.ndarray:
        texts = [run.lines[line] for run in runs]
        return cdist(texts, texts, scorer=Indel.normalized_distance)

    means = np.array([distances(line).sum() for line in range(len(sources))]) / (len(runs) * (len(runs) - 1))
    found = []
    for line in np.argsort(-means, kind="stable")[: min(_SHOWN, np.count_nonzero(means))].tolist():
        texts, variants = [run.lines[line] for run in runs], []
        for number in _most_distinct(distances(line)):
            run, others = runs[number], texts.count(texts[number]) - 1
            caption = f"{run.name} and {count(others, 'other run')}" if others else run.name
            if "sari" in run.measured.segments:
                caption += f" · SARI {run.measured.segments['sari'][line]:.1f}"
            variants.append(Example(caption, mark(sources[line], texts[number])))
        caption = (
            f"Line {line + 1} · {len(set(texts))} different outputs from {len(runs)} runs · "
            f"mean Levenshtein similarity between runs {1 - means[line]:.2f}"
        )
        found.append(Disagreement(caption, mark(sources[line], sources[line]), variants))
    return found
