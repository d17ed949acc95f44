"""Runs grouped into systems, and how many of them there is time to measure."""

import random
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from .measures import Measured, Measurer

# Characters of output that there is time to measure on SARI and BLEU, and on everything. The second shrinks
# by what the first has cost. An output of 359 sentences counts about 45,000.
QUICK_BUDGET = 30_000_000
FULL_BUDGET = 2_500_000
_QUICK_COST = 1 / 15
MOST_SYSTEMS = 40


@dataclass(frozen=True)
class Output:
    """What one run wrote: a line for each source sentence."""

    system: str
    run: str
    levels: dict[str, str]
    lines: list[str]


@dataclass(frozen=True)
class MeasuredOutput:
    name: str
    levels: dict[str, str]
    lines: list[str]
    measured: Measured


@dataclass(frozen=True)
class System:
    name: str
    runs: list[MeasuredOutput]

    def having(self, spec: str) -> list[MeasuredOutput]:
        return [run for run in self.runs if spec in run.measured.segments]

    def scores(self, spec: str) -> np.ndarray:
        """Runs × (the whole test set, then each group)."""
        return np.array([run.measured.scores[spec] for run in self.runs if spec in run.measured.scores])

    def segments(self, spec: str) -> np.ndarray:
        """Runs × sentences."""
        return np.array([run.measured.segments[spec] for run in self.having(spec)])

    @property
    def sari(self) -> float:
        scores = self.scores("sari")
        return float(scores[:, 0].mean()) if len(scores) else 0.0


def _sample(groups: list[list[int]], limit: int) -> set[int]:
    """Equally many from each group, as far as they go. A larger limit gives a superset."""
    shuffled = [random.Random(0).sample(group, len(group)) for group in groups]
    in_turn = (member for members in zip_longest(*shuffled) for member in members if member is not None)
    return set(islice(in_turn, max(limit, len(groups))))


def _run_names(outputs: list[Output]) -> list[str]:
    """The levels that tell these runs apart, and the run's own name where they do not."""
    keys = dict.fromkeys(key for output in outputs for key in output.levels)
    varied = [key for key in keys if len({output.levels.get(key) for output in outputs}) > 1]
    names = [[f"{key} {output.levels[key]}" for key in varied if key in output.levels] for output in outputs]
    if not all(names) or len(set(map(tuple, names))) < len(names):
        names = [[*name, f"run {output.run}".strip()] for name, output in zip(names, outputs, strict=True)]
    return list(map(", ".join, names))


def measure(outputs: list[Output], measurer: Measurer) -> tuple[list[System], list[str]]:
    """The systems, and a note for whatever was left out."""
    groups: dict[str, list[int]] = {}
    for number, output in enumerate(outputs):
        groups.setdefault(output.system, []).append(number)
    size = max(
        1, sum(sum(map(len, output.lines)) + 20 * len(output.lines) for output in outputs) // len(outputs)
    )
    notes = []
    quick = _sample(list(groups.values()), QUICK_BUDGET // size)
    measured: dict[int, Measured] = {}

    def measure_quickly() -> None:
        for number in sorted(quick.intersection(chain.from_iterable(groups.values())) - measured.keys()):
            measured[number] = measurer.output(outputs[number].lines, fully=False)

    def system(name: str) -> System:
        own = [outputs[number] for number in groups[name]]
        runs = [
            MeasuredOutput(run, output.levels, output.lines, measured[number])
            for number, output, run in zip(groups[name], own, _run_names(own), strict=True)
            if number in measured
        ]
        return System(name, runs)

    if len(groups) > MOST_SYSTEMS:
        measure_quickly()
        best = set(sorted(groups, key=lambda name: -system(name).sari)[:MOST_SYSTEMS])
        which = "best by SARI" if measurer.corpus.references else "first"
        notes.append(f"Of {len(groups):,} systems, the {MOST_SYSTEMS} {which} are shown.")
        groups = {name: group for name, group in groups.items() if name in best}
    total = sum(map(len, groups.values()))
    full = _sample(list(groups.values()), FULL_BUDGET // size - int(len(quick) * _QUICK_COST))
    measured |= {number: measurer.output(outputs[number].lines) for number in sorted(full)}
    measure_quickly()
    systems = list(map(system, groups))
    if len(full) < total:
        scored = sum(len(system.runs) for system in systems)
        notes.append(
            f"To save time, SARI, BLEU and the gaps use {scored:,} of the {total:,} runs, and the rest uses "
            f"{len(full):,}, drawn at random from each system."
        )
    return systems, notes
