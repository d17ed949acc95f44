"""A study's search, as tables and sentences."""

from ..analysis.comparison import Comparison
from ..analysis.tuning import Search
from .grids import digits, number
from .markup import Grid
from .names import title_of
from .numbers import decimals, show_p

_MOST_BUDGETS = 8


def _best_of(title: str, curves: dict[str, list[float]]) -> Grid:
    most = max(map(len, curves.values()))
    budgets = sorted({round(most ** (step / (_MOST_BUDGETS - 1))) for step in range(_MOST_BUDGETS)})
    budgets = list(range(1, most + 1)) if most <= _MOST_BUDGETS else budgets
    places = max(2, decimals(*(own[-1] for own in curves.values())))
    rows = [
        [name, *(number(own[n - 1], places) if n <= len(own) else "" for n in budgets)]
        for name, own in curves.items()
    ]
    caption = f"{title}: the expected score of the trial that is best on dev, by the number of trials."
    return Grid(caption, ["System", *map(str, budgets)], rows, "p" + "r" * len(budgets))


def tables(search: Search) -> list[Grid]:
    places = max(2, decimals(*(choice[-1] for choice in search.choices)))
    rows = [
        [system, part, str(n), trial, number(dev, places)] for system, part, n, trial, dev in search.choices
    ]
    return [
        Grid("The search space.", ["Factor", "Levels"], [list(pair) for pair in search.spaces.items()], "lp"),
        Grid(
            f"The chosen settings, by their mean {search.metric} on the dev data.",
            ["System", "Split", "Trials", "Chosen", "Dev score"],
            rows,
            "pprpr",
        ),
        *(_best_of(title, curves) for title, curves in search.best_of.items()),
    ]


def _outcome(result: Comparison) -> int | None:
    if result.p is None:
        return None
    if not result.is_real:
        return 0
    return 1 if result.difference > 0 else -1


def survival(search: Search) -> list[str]:
    said = []
    for block, tuned, plain in search.untuned:
        outcomes = [_outcome(result) for result in (tuned, plain)]
        if None in outcomes:
            continue
        with_it, without = (
            f"{number(r.difference, digits(block), '+')} (p = {show_p(r.p)})" for r in (tuned, plain)
        )
        pair = f"{tuned.system} against {tuned.baseline}"
        fate = "survives" if outcomes[0] == outcomes[1] else "does not survive"
        finding = f"the verdict on {pair} {fate} untuned"
        finding = finding if any(outcomes) else f"{pair} could be luck, tuned or untuned"
        said.append(
            f"{title_of(block)}: {finding}. The difference is {with_it} tuned, and {without} with "
            "each system "
            "at its first trial."
        )
    return said
