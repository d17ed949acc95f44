"""The items that a reader can page through for a pair of systems, as many as the page has room for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from ..analysis.evidence import Evidence
from ..analysis.results import Block
from ..analysis.slices import pairs_by_interest

_ROOM = 3_800_000  # bytes of a page
_MOST_PAIRS = 1_500  # of a page
_FIRST_PAGE = 3  # items, which every pair gets before any gets more
_MOST_ITEMS = 1_000  # for one pair, in each direction
_BYTES_OF_A_PLACE, _BYTES_OF_AN_ENTRY = 4, 28


@dataclass
class Examples:
    """Those of one block. A system is its number on the page, and a text its place in the page's list."""

    leads: dict[str, tuple[int, list[int]]] = field(default_factory=dict)
    """For "AHEAD BEHIND": on how many items the first gains, and those that the page has."""
    items: dict[int, tuple[str, int | None, int | None]] = field(default_factory=dict)
    """Each item's name, source and target."""
    answers: dict[str, tuple[str, int | None]] = field(default_factory=dict)
    """For "SYSTEM ITEM": the score and the output."""


class _Lead(NamedTuple):
    """The items on which one system gains on another, by how much."""

    block: Block
    systems: tuple[str, str]
    total: int
    items: list[int]


class _Collection:
    """Keeps each text once, since many pairs and metrics point at the same."""

    def __init__(self, evidence: dict[Block, Evidence], order: dict[str, int]) -> None:
        self._evidence, self._order = evidence, order
        self.blocks = {block: Examples() for block in evidence}
        self.texts: dict[str, int] = {}
        self.size = 0

    def _place(self, text: str | None) -> int | None:
        if text is None:
            return None
        if text not in self.texts:
            self.texts[text] = len(self.texts)
            self.size += len(text.encode(errors="replace")) + 3
        return self.texts[text]

    def listed(self, lead: _Lead) -> list[int]:
        key = " ".join(str(self._order[system]) for system in lead.systems)
        return self.blocks[lead.block].leads.setdefault(key, (lead.total, []))[1]

    def add(self, lead: _Lead, item: int) -> None:
        evidence, examples = self._evidence[lead.block], self.blocks[lead.block]
        self.listed(lead).append(item)
        self.size += _BYTES_OF_A_PLACE
        if item not in examples.items:
            name, source, target = evidence.item(item)
            examples.items[item] = name, self._place(source or None), self._place(target or None)
            self.size += _BYTES_OF_AN_ENTRY + len(name)
        for system in lead.systems:
            if (key := f"{self._order[system]} {item}") not in examples.answers:
                score, text = evidence.answer(system, item)
                shown = f"{score:z.3g}" if abs(score) < 1000 else f"{score:,.0f}"
                examples.answers[key] = shown, self._place(text)
                self.size += _BYTES_OF_AN_ENTRY


def _leads(evidence: dict[Block, Evidence]) -> list[_Lead]:
    """The most interesting pair of each block, then the next of each, and so on."""
    leads = []
    for block, items in evidence.items():
        pairs = pairs_by_interest(block)[: max(_MOST_PAIRS // len(evidence), 3)]
        most = _MOST_ITEMS if items.has_text else _FIRST_PAGE
        for place, pair in enumerate(pairs):
            for systems in ((pair.system, pair.baseline), (pair.baseline, pair.system)):
                won = items.leads(*systems)
                leads.append((place, _Lead(block, systems, len(won), won[:most].tolist())))
    return [lead for _, lead in sorted(leads, key=lambda entry: entry[0])]


def _by_depth(leads: list[_Lead]) -> Iterator[tuple[_Lead, int]]:
    """After the first pages, each lead's next item in turn."""
    for depth in range(_FIRST_PAGE, _MOST_ITEMS):
        leads = [lead for lead in leads if depth < len(lead.items)]
        yield from ((lead, lead.items[depth]) for lead in leads)


def examples(
    evidence: dict[Block, Evidence], order: dict[str, int]
) -> tuple[dict[Block, Examples], list[str]]:
    """Each block's examples, and the texts that they point at."""
    collection, leads = _Collection(evidence, order), _leads(evidence)
    for lead in leads:
        collection.listed(lead)
    wanted = chain(((lead, item) for lead in leads for item in lead.items[:_FIRST_PAGE]), _by_depth(leads))
    at_once = 100  # each batch is a pass over the logs, and nobody knows beforehand how long their texts are
    while collection.size < _ROOM and (batch := list(islice(wanted, at_once))):
        answers: dict[Block, dict[tuple[str, int], None]] = {}
        for lead, item in batch:
            answers.setdefault(lead.block, {}).update({(system, item): None for system in lead.systems})
        for block, needed in answers.items():
            evidence[block].fetch(needed)
        for lead, item in batch:
            if collection.size < _ROOM:
                collection.add(lead, item)
        at_once *= 2
    return collection.blocks, list(collection.texts)
