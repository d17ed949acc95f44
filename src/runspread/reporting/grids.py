"""The tables of results, rounded to what the variation supports."""

import math
import statistics
from collections.abc import Iterator
from typing import Any

from ..analysis.results import Block
from ..display import to_csv
from ..stats.verdicts import decimals, show_p
from .markup import Grid

_METRICS_PER_TABLE = 4


def digits(block: Block) -> int:
    """Enough decimals for two significant digits of the typical standard deviation."""
    systems = block.systems.values()
    spreads = [s.sd for s in systems if s.sd and s.sd > 1e-9 * abs(s.mean)]
    if not spreads:
        largest = max(abs(s.mean) for s in systems)
        return decimals(largest / 10)
    return min(max(0, 1 - math.floor(math.log10(float(f"{statistics.median(spreads):.2g}")))), 8)


def number(value: float | None, places: int, sign: str = "") -> str:
    return "" if value is None or not math.isfinite(value) else f"{value:{sign}z.{places}f}"


def interval(ci: list[float | None], places: int) -> str:
    return "" if ci[0] is None else f"{number(ci[0], places)} to {number(ci[1], places)}"


def mean_and_sd(block: Block, name: str) -> str:
    found, places = block.systems[name], digits(block)
    return number(found.mean, places) + ("" if found.sd is None else f" ± {number(found.sd, places)}")


def confidence(block: Block) -> str:
    return f"{100 - 100 * block.options.alpha:g}%"


def mark(block: Block, name: str) -> str:
    for result in block.comparisons:
        if result.system == name:
            return "†" if result.p is None else "*" if result.p < block.options.alpha else ""
    return ""


def _groups(blocks: list[Block]) -> Iterator[list[Block]]:
    places: dict[str, list[Block]] = {}
    for block in blocks:
        places.setdefault(block.place, []).append(block)
    for own in places.values():
        yield from (own[i : i + _METRICS_PER_TABLE] for i in range(0, len(own), _METRICS_PER_TABLE))


def _caption(group: list[Block]) -> str:
    caption = f"Mean ± standard deviation over n runs{f' ({group[0].place})' if group[0].place else ''}."
    if results := [result for block in group for result in block.comparisons]:
        corrected = ", after Holm's correction" * any(result.comparisons > 1 for result in results)
        caption += f" *: differs from {results[0].baseline} at p < {group[0].options.alpha:g}{corrected}."
        caption += " †: too few different runs for a test." * any(r.p is None for r in results)
    return caption


def result_tables(blocks: list[Block]) -> list[Grid]:
    grids = []
    for group in _groups(blocks):
        rows = []
        for name in dict.fromkeys(name for block in group for name in block.systems):
            counts = [str(block.systems[name].n) if name in block.systems else "0" for block in group]
            cells = [mean_and_sd(b, name) + mark(b, name) if name in b.systems else "" for b in group]
            rows.append([name, "/".join(counts) if len(set(counts)) > 1 else counts[0], *cells])
        for name in dict.fromkeys(name for block in group for name in block.landmarks):
            rows.append([name, "", *(number(b.landmarks.get(name), digits(b)) for b in group)])
        grids.append(
            Grid(_caption(group), ["System", "n", *(b.metric for b in group)], rows, "pr" + "r" * len(group))
        )
    return grids


def comparison_tables(blocks: list[Block]) -> list[Grid]:
    grids = []
    for block in filter(lambda block: block.comparisons, blocks):
        places = digits(block)
        rows = [
            [
                result.system,
                number(result.difference, places, "+"),
                interval(result.ci, places),
                ("" if result.p is None else show_p(result.p)) + mark(block, result.system),
                "" if result.win_probability is None else f"{result.win_probability:.0%}",
            ]
            for result in block.comparisons
        ]
        caption = f"{block.title}: each system minus {block.comparisons[0].baseline}."
        if block.comparisons[0].comparisons > 1:
            caption += " p has Holm's correction, and the interval has none."
        caption += " Wins: the chance that a random run beats one of the baseline."
        header = ["System", "Difference", f"{confidence(block)} interval", "p", "Wins"]
        grids.append(Grid(caption, header, rows, "prrrr"))
    return grids


def _place(block: Block) -> list[Any]:
    return [block.test_set, *block.levels.values(), block.metric]


def results_csv(blocks: list[Block]) -> str:
    header = ["test_set", *(blocks[0].levels if blocks else ()), "metric", "system"]
    rows = [
        [
            *_place(b),
            name,
            s.n,
            *(number(value, digits(b)) for value in (s.mean, s.sd)),
            mark(b, name),
            b.signature,
        ]
        for b in blocks
        for name, s in b.systems.items()
    ]
    return to_csv([*header, "n", "mean", "sd", "mark", "signature"], rows)


def comparisons_csv(blocks: list[Block]) -> str:
    header = ["test_set", *(blocks[0].levels if blocks else ()), "metric", "system", "baseline"]
    rows = [
        [
            *_place(b),
            r.system,
            r.baseline,
            *(number(value, digits(b)) for value in (r.difference, *r.ci)),
            None if r.p is None else f"{r.p:.3g}",
            r.test,
            r.verdict,
        ]
        for b in blocks
        for r in b.comparisons
    ]
    return to_csv([*header, "difference", "ci_low", "ci_high", "p", "test", "verdict"], rows)
