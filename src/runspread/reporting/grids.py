"""The tables of results, rounded to what the variation supports."""

import math
import statistics
from collections.abc import Iterator
from typing import Any

from ..analysis.results import Block
from ..system.display import to_csv
from .markup import Grid
from .names import block_name, metric_name, place_name, title_of
from .numbers import decimals, show_p
from .words.lacks import block_lacks
from .words.steps import at_step
from .words.tests import test_name
from .words.verdicts import verdict

_COLUMNS_PER_TABLE = 4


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
    return f"{100 - 100 * block.question.alpha:g}%"


def mark(block: Block, name: str) -> str:
    for result in block.comparisons:
        if result.system == name:
            return "†" if result.p is None else "*" if result.is_real else ""
    return ""


def leaders(block: Block) -> list[str]:
    """Those that share the best mean."""
    return [s.system for s in block.standings if math.isclose(s.mean, block.standings[0].mean, rel_tol=1e-12)]


def place_of(block: Block, name: str) -> str:
    """best, tied for one that cannot be told from the best, or nothing."""
    if block.descriptive or len(block.standings) < 2:
        return ""
    best = block.standings[0]
    if name in leaders(block):
        return "best"
    return "tied" if name in block.systems and name not in (*best.beats, *best.untested) else ""


def arrowed(block: Block) -> str:
    return f"{metric_name(block)} ↓" if block.higher_is_better is False else metric_name(block)


def _groups(blocks: list[Block]) -> Iterator[list[Block]]:
    """A table for each test set; or, where there is one metric, a column for each."""
    places: dict[str, list[Block]] = {}
    for block in blocks:
        places.setdefault(place_name(block), []).append(block)
    for own in places.values() if len({block.metric for block in blocks}) > 1 else [blocks]:
        yield from (own[i : i + _COLUMNS_PER_TABLE] for i in range(0, len(own), _COLUMNS_PER_TABLE))


def _style(block: Block, name: str) -> str:
    """A table's marks answer one question. With a chosen baseline its stars do, so nothing is underlined."""
    place = place_of(block, name)
    return "" if place == "tied" and block.design.has_baseline else place


def _marks_explained(group: list[Block], names: dict[str, str], styles: set[str]) -> Iterator[str]:
    alpha, results = (
        f"{group[0].question.alpha:g}",
        [result for block in group for result in block.comparisons],
    )
    if any(block.higher_is_better is False for block in group):
        yield "↓: lower is better."
    if "best" in styles:
        yield (
            "Bold: the highest."
            if all(block.higher_is_better is None for block in group)
            else "Bold: the best."
        )
    if "tied" in styles:
        several = any(pair.family > 1 for block in group for pair in block.pairs)
        corrected = ", Holm’s correction over all pairs" if several else ""
        yield f"Underlined: not significantly different from it (α = {alpha}{corrected})."
    if any(result.p is not None for result in results):
        corrected = ", after Holm's correction" if any(result.family > 1 for result in results) else ""
        yield f"*: differs from {names[results[0].baseline]} at p < {alpha}{corrected}."
    if any(result.p is None for result in results):
        yield "†: too few different runs for a test."


def _caption(group: list[Block], about: str, names: dict[str, str], styles: set[str]) -> str:
    varies = any(found.sd is not None for block in group for found in block.systems.values())
    what = "mean ± standard deviation over n runs" if varies else "scores of single runs"
    what = ", ".join(filter(None, [what, at_step(group[0])]))
    lacks = dict.fromkeys(sentence for block in group for sentence in block_lacks(block, names))
    first = f"{about}: {what}." if about else f"{what[0].upper()}{what[1:]}."
    return " ".join([first, *_marks_explained(group, names, styles), *lacks])


def _results(group: list[Block], name: str) -> list[str]:
    counts = [str(block.systems[name].n) if name in block.systems else "0" for block in group]
    cells = [mean_and_sd(b, name) + mark(b, name) if name in b.systems else "" for b in group]
    return ["/".join(counts) if len(set(counts)) > 1 else counts[0], *cells]


def result_tables(blocks: list[Block], names: dict[str, str]) -> list[Grid]:
    grids = []
    for group in _groups(blocks):
        systems = list(dict.fromkeys(name for block in group for name in block.systems))
        rows = [[names[name], *_results(group, name)] for name in systems]
        for name in dict.fromkeys(name for block in group for name in block.landmarks):
            rows.append([name, "", *(number(b.landmarks.get(name), digits(b)) for b in group)])
        styles = {
            (row, column): place
            for row, name in enumerate(systems)
            for column, block in enumerate(group, 2)
            if (place := _style(block, name))
        }
        by_place = len({place_name(block) for block in group}) > 1
        about = (
            arrowed(group[0]) if by_place else place_name(group[0]) and f"Results on {place_name(group[0])}"
        )
        header = ["System", "n", *(place_name(block) if by_place else arrowed(block) for block in group)]
        label = f"results {group[0].metric if by_place else place_name(group[0])}"
        caption = _caption(group, about, names, set(styles.values()))
        grids.append(Grid(caption, header, rows, "pr" + "r" * len(group), styles, label))
    return grids


def _p(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else show_p(p)


def comparison_tables(blocks: list[Block], names: dict[str, str]) -> list[Grid]:
    grids = []
    for block in filter(lambda block: block.comparisons, blocks):
        places = digits(block)
        rows = [
            [
                names[result.system],
                number(result.difference, places, "+"),
                interval(result.ci, places),
                _p(result.p) + mark(block, result.system),
                "" if result.win_probability is None else f"{result.win_probability:.0%}",
            ]
            for result in block.comparisons
        ]
        caption = f"{block_name(block)}: each system minus {names[block.comparisons[0].baseline]}."
        if block.higher_is_better is False:
            caption += " Lower is better."
        if block.comparisons[0].family > 1:
            caption += " p has Holm's correction, and the interval has none."
        caption += " Wins: the chance that a random run beats one of the baseline."
        caption = " ".join([caption, *block_lacks(block, names)])
        header = ["System", "Difference", f"{confidence(block)} interval", "p", "Wins"]
        grids.append(Grid(caption, header, rows, "prrrr", label=f"comparisons {title_of(block)}"))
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
            test_name(r.pair),
            verdict(r, b),
        ]
        for b in blocks
        for r in b.comparisons
    ]
    return to_csv([*header, "difference", "ci_low", "ci_high", "p", "test", "verdict"], rows)
