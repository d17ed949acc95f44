"""What the page needs to compare any two systems: each pair's verdict, in all and in each slice."""

from typing import Any

from ..analysis.comparison import Comparison
from ..analysis.overview import Overview
from ..analysis.results import Block
from ..analysis.slices import Slicing, pairs_by_interest
from .examples import examples
from .grids import digits, mean_and_sd, number
from .names import block_name, task_noun, unit_of
from .numbers import decimals, show_p
from .words.lacks import obstacle
from .words.tests import block_scope
from .words.verdicts import level_name

_MOST_DUELS = 40_000  # of a whole page. Each block spends its share on the pairs of its best systems first
_WORD_COUNTS = {"length": " words"}


def _duel(duel: Comparison, places: int, order: dict[str, int]) -> list[Any]:
    """Numbers are for the first system less the second. The page turns their signs for the other order."""
    numbers = duel.difference, *duel.shown_ci
    shown = [number(value, max(places, decimals(*numbers))) for value in numbers]
    winner = None if duel.winner is None else order[duel.winner]
    state = "same" if duel.identical else obstacle(duel.pair)
    family = 0 if duel.correction == "winner" else 1 if duel.correction == "none" else duel.family
    return [
        *shown,
        None if duel.p is None else show_p(duel.p, duel.alpha),
        winner,
        state,
        duel.still_open,
        family,
    ]


def _slicing(slicing: Slicing, places: int, order: dict[str, int]) -> dict[str, Any]:
    dependence, alpha = slicing.dependence, slicing.parts[0][1].alpha
    unit = _WORD_COUNTS.get(dependence.name, "") if dependence.trend.slope is not None else ""
    return {
        "name": dependence.name,
        "p": None if dependence.p is None else show_p(dependence.p, alpha),
        "depends": dependence.p is not None and dependence.p < alpha,
        "parts": [
            [level_name(level) + unit, part.pair.system.sizes.items, _duel(part, places, order)]
            for level, part in slicing.parts
        ],
    }


def _block(block: Block, results: Overview, order: dict[str, int], room: int) -> dict[str, Any]:
    places = digits(block)
    duels = {f"{order[d.system]} {order[d.baseline]}": d for d in pairs_by_interest(block)[:room]}
    return {
        "name": block_name(block),
        "unit": unit_of(block),
        "size": block.standings[0].sample.sizes.items,
        "scope": block_scope(block),
        "sign": block.question.sign,
        "neutral": block.higher_is_better is None,
        "alpha": block.question.alpha,
        "order": [order[standing.system] for standing in block.standings],
        "out": [order[standing.system] for standing in block.standings if not standing.could_be_best],
        "scores": {order[name]: mean_and_sd(block, name) for name in block.systems},
        "duels": {key: _duel(duel, places, order) for key, duel in duels.items()},
        "slices": {
            key: [_slicing(slicing, places, order) for slicing in results.slicings[duel]]
            for key, duel in duels.items()
            if duel in results.slicings
        },
    }


def versus(results: Overview, names: dict[str, str]) -> dict[str, Any]:
    """The blocks that can be shown come first, and after them the tasks that are only parts of one."""
    order, shown = {name: n for n, name in enumerate(names)}, results.blocks
    every = dict.fromkeys([*shown, *(task for block in shown for task in block.tasks.values())])
    position = {block: n for n, block in enumerate(every)}
    room = max(_MOST_DUELS // max(len(every), 1), 2 * len(names))
    items, texts = examples(results.evidence, order)
    blocks = []
    for block in every:
        entry = _block(block, results, order, room)
        if block.tasks:
            entry["tasks"] = [
                task_noun(block),
                [[name, position[task]] for name, task in block.tasks.items()],
            ]
        blocks.append(entry | (vars(items[block]) if block in items else {}))
    return {"systems": list(names.values()), "shown": len(shown), "blocks": blocks, "texts": texts}
