"""The tables of results, rounded to what the variation supports."""

import math
import statistics
from collections.abc import Iterator
from typing import Any

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..analysis.tiers import leaders
from ..design.accounting import ROW_NUMBER
from ..system.display import to_csv
from .markup import Grid
from .names import block_name, listed, metric_name, place_name, title_of, unit_of
from .numbers import decimals, show_p
from .words.lacks import block_lacks
from .words.steps import at_step
from .words.tests import test_described, test_name
from .words.verdicts import verdict

_COLUMNS_PER_TABLE = 4
_MOST_SEEDS_NAMED = 10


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


def mean_and_sd(block: Block, name: str, places: int | None = None) -> str:
    summary, places = block.systems[name], digits(block) if places is None else places
    return number(summary.mean, places) + ("" if summary.sd is None else f" ± {number(summary.sd, places)}")


def confidence(block: Block) -> str:
    return f"{100 - 100 * block.question.alpha:g}%"


def mark_of(result: Comparison) -> str:
    return "†" if result.p is None else "*" if result.is_real else ""


def mark(block: Block, name: str) -> str:
    """That of a system's comparison with the baseline."""
    return next((mark_of(result) for result in block.comparisons if result.system == name), "")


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


def style_of(block: Block, name: str) -> str:
    """A table's marks answer one question. With a chosen baseline its stars do, so nothing is underlined."""
    place = place_of(block, name)
    return "" if place == "tied" and block.design.has_baseline else place


def marks_explained(
    group: list[Block], names: dict[str, str], styles: set[str], has_stars: bool = True
) -> Iterator[str]:
    alpha = f"{group[0].question.alpha:g}"
    results = [result for block in group for result in block.comparisons] if has_stars else []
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


def _runs_named(group: list[Block]) -> str:
    """As in "3 seeds (13, 21, 42)" or "18 to 20 runs"."""
    samples = [sample for block in group for sample in block.samples.values() if not sample.constant]
    counts, run = sorted({len(sample.runs) for sample in samples}), group[0].design.run
    noun = "seeds" if len(run) == 1 and "seed" in run[0].lower() else "runs"
    said = f"{' to '.join(map(str, dict.fromkeys([counts[0], counts[-1]])))} {noun}"
    labels = {frozenset(sample.runs) for sample in samples}
    are_numbered = len(labels) == 1 and all(map(str.isdecimal, samples[0].runs))
    if are_numbered and counts[0] <= _MOST_SEEDS_NAMED and run != [ROW_NUMBER]:
        return f"{said} ({', '.join(sorted(samples[0].runs, key=int))})"
    return said


def cells_explained(group: list[Block]) -> str:
    """What a cell's numbers are of: which runs, and which step."""
    varies = any(summary.sd is not None for block in group for summary in block.systems.values())
    parts = [f"mean ± standard deviation over {_runs_named(group)}" if varies else "scores of single runs"]
    if averaged := group[0].design.averaged_over:
        parts.append(f"each averaged over {listed(averaged)}")
    return ", ".join(filter(None, [*parts, at_step(*group)]))


def tests_named(group: list[Block]) -> str:
    """Those that the marks rest on: against the baseline, and against the best, whose pairs come first."""
    tests = dict.fromkeys(
        test_described(result.pair, unit_of(block))
        for block in group
        for result in (*block.comparisons, *block.pairs[: len(block.samples) - 1])
        if result.p is not None and not result.identical
    )
    return f"{'Tests' if len(tests) > 1 else 'Test'}: {'; '.join(tests)}." if tests else ""


def _caption(group: list[Block], about: str, names: dict[str, str], styles: set[str]) -> str:
    what = cells_explained(group)
    lacks = dict.fromkeys(sentence for block in group for sentence in block_lacks(block, names))
    first = f"{about}: {what}." if about else f"{what[0].upper()}{what[1:]}."
    return " ".join(filter(None, [first, *marks_explained(group, names, styles), tests_named(group), *lacks]))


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
            if (place := style_of(block, name))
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


def p_cell(p: float | None) -> str:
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
                p_cell(result.p) + mark(block, result.system),
                "" if result.win_probability is None else f"{result.win_probability:.0%}",
            ]
            for result in block.comparisons
        ]
        what = f"{block_name(block)}: each system minus {names[block.comparisons[0].baseline]}"
        caption = f"{', '.join(filter(None, [what, at_step(block)]))}. {tests_named([block])}".strip()
        if block.higher_is_better is False:
            caption += " Lower is better."
        if block.comparisons[0].family > 1:
            caption += " p has Holm's correction, and the interval has none."
        header = ["System", "Difference", f"{confidence(block)} interval", "p"]
        if any(result.win_probability is not None for result in block.comparisons):
            header.append("Wins")
            caption += " Wins: the chance that a random run beats one of the baseline."
        caption, rows = " ".join([caption, *block_lacks(block, names)]), [row[: len(header)] for row in rows]
        grids.append(
            Grid(caption, header, rows, "prrrr"[: len(header)], label=f"comparisons {title_of(block)}")
        )
    return grids


def _place(block: Block) -> list[Any]:
    return [block.test_set, *block.levels.values(), block.metric]


def results_csv(blocks: list[Block]) -> str:
    """Over tasks, the rows of the average have no task."""
    header = ["test_set", *(blocks[0].levels if blocks else ()), "metric", "system"]
    rows = [
        [
            *_place(block),
            name,
            s.n,
            *(number(value, digits(b)) for value in (s.mean, s.sd)),
            mark(b, name),
            b.signature,
            task,
        ]
        for block in blocks
        for task, b in [("", block), *block.tasks.items()]
        for name, s in b.systems.items()
    ]
    header += ["n", "mean", "sd", "mark", "signature"]
    if any(block.tasks for block in blocks):
        return to_csv([*header, "task"], rows)
    return to_csv(header, [row[:-1] for row in rows])


def comparisons_csv(blocks: list[Block]) -> str:
    header = ["test_set", *(blocks[0].levels if blocks else ()), "metric", "system", "baseline"]
    rows = [
        [
            *_place(b),
            r.system,
            r.baseline,
            *(number(value, digits(b)) for value in (r.difference, *r.ci)),
            None if r.p is None else f"{r.p:.6g}",
            test_name(r.pair),
            verdict(r, b),
        ]
        for b in blocks
        for r in b.comparisons
    ]
    return to_csv([*header, "difference", "ci_low", "ci_high", "p", "test", "verdict"], rows)
