"""What the page needs to compare any two systems: each pair's verdict, and the sentences behind it."""

from typing import Any

from ..analysis.comparison import Comparison
from ..analysis.evidence import Evidence
from ..analysis.results import Block
from .grids import digits, mean_and_sd, number
from .names import block_name, unit_of
from .numbers import decimals, show_p
from .words.lacks import obstacle
from .words.tests import block_scope

# Of a whole page. Each block gets its share, and spends it on the pairs of its best systems first.
_MOST_DUELS = 40_000
_MOST_EXPLAINED = 1_500
_MOST_CHARACTERS = 500  # of a text


class _Texts:
    """Each text once, since many pairs and metrics point at the same."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def add(self, text: str | None) -> int | None:
        if text is None:
            return None
        text = text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + " […]"
        return self.places.setdefault(text, len(self.places))


def _duel(block: Block, duel: Comparison, order: dict[str, int]) -> list[Any]:
    """Numbers are for the first system less the second. The page turns their signs for the other order."""
    places = max(digits(block), decimals(duel.difference, *duel.shown_ci))
    winner = None if duel.winner is None else order[duel.winner]
    state = "same" if duel.identical else obstacle(duel.pair)
    shown = [number(value, places) for value in (duel.difference, *duel.shown_ci)]
    return [*shown, None if duel.p is None else show_p(duel.p), winner, state, duel.still_open]


def _explained(
    found: Evidence, duels: list[Comparison], order: dict[str, int], texts: _Texts
) -> dict[str, Any]:
    found.fetch([(duel.system, duel.baseline) for duel in duels])
    leads, items, answers = {}, {}, {}
    for duel in duels:
        for ahead, behind in ((duel.system, duel.baseline), (duel.baseline, duel.system)):
            chosen, total = found.leads(ahead, behind)
            leads[f"{order[ahead]} {order[behind]}"] = [total, chosen]
            for item in chosen:
                if item not in items:
                    name, source, reference = found.item(item)
                    items[item] = [name, texts.add(source or None), texts.add(reference or None)]
                for system in (ahead, behind):
                    if (key := f"{order[system]} {item}") not in answers:
                        score, text = found.answer(system, item)
                        answers[key] = [
                            f"{score:z.3g}" if abs(score) < 1000 else f"{score:,.0f}",
                            texts.add(text),
                        ]
    return {"leads": leads, "items": items, "answers": answers}


def versus(
    blocks: list[Block], names: dict[str, str], evidence: dict[Block, Evidence], baseline: str | None
) -> dict[str, Any]:
    order, texts, found = {name: n for n, name in enumerate(names)}, _Texts(), []
    for block in blocks:
        best = block.standings[0].system
        duels = sorted(
            block.pairs,
            key=lambda duel: (
                best not in (duel.system, duel.baseline),
                baseline not in (duel.system, duel.baseline),
            ),
        )
        own = {
            "name": block_name(block),
            "unit": unit_of(block),
            "scope": block_scope(block),
            "sign": block.question.sign,
            "neutral": block.higher_is_better is None,
            "alpha": block.question.alpha,
            "winner": order.get(block.clear_winner or ""),
            "pairs": max((duel.family for duel in duels), default=0),
            "baseline": [order[block.comparisons[0].baseline], block.comparisons[0].family]
            if block.comparisons
            else None,
            "order": [order[standing.system] for standing in block.standings],
            "scores": {order[name]: mean_and_sd(block, name) for name in block.systems},
            "duels": {
                f"{order[duel.system]} {order[duel.baseline]}": _duel(block, duel, order)
                for duel in duels[: max(_MOST_DUELS // len(blocks), 2 * len(names))]
            },
        }
        if duels and (items := evidence.get(block)):
            own |= _explained(items, duels[: max(_MOST_EXPLAINED // len(blocks), 3)], order, texts)
        found.append(own)
    return {"systems": list(names.values()), "blocks": found, "texts": list(texts.places)}
