"""The test items behind the difference between two systems."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..design.cells import item_columns
from ..stats.arrays import means
from ..stats.levels import first_rows
from ..store.redaction import Redactor
from ..tables.rows import codes_of, positions_by_code, split, system_label
from ..tables.scores import ItemText
from .results import Block
from .texts import SetTexts

SHOWN = 3  # items, in each direction
_START, _END = 160, 320  # characters of a long text in a log. The question and the final answer come last
_SEARCHED = 2000  # characters at each end, in which secrets are looked for


class Item(NamedTuple):
    name: str
    source: str
    reference: str


class Answer(NamedTuple):
    """What one system made of an item."""

    score: float
    """The mean over its runs."""
    text: str | None
    """The output of the run that is nearest to that."""


def _for_sharing(text: str, redactor: Redactor) -> str:
    """A model's answer can repeat a key that it was shown. It is taken out before a cut can split it."""
    if len(text) > 2 * _SEARCHED:
        text = f"{text[:_SEARCHED]}\n{text[-_SEARCHED:]}"
    text = redactor.text(text)
    return text if len(text) <= _START + _END else f"{text[:_START]} […] {text[-_END:]}"


class Evidence:
    """An item counts by what it adds to the difference, so in a corpus metric a long sentence weighs more."""

    def __init__(self, block: Block, texts: SetTexts | None) -> None:
        panel = block.panel
        assert panel.cells.items is not None
        self._block, self._table, self._cells, self._items = (
            block,
            panel.table,
            panel.cells,
            panel.cells.items,
        )
        self._segments = panel.scores.segments
        self._texts = texts if self._segments and not panel.design.over else None
        self._lines = cache(self._texts.lines) if self._texts else lambda row: None
        names = (system_label(levels) for levels, _ in split(panel.table, panel.design.system))
        cells = positions_by_code(codes_of(panel.table, panel.design.system)[self._cells.rows])
        self._logged: dict[int, ItemText | None] = {}
        self._read_cells: dict[int, int] = {}
        self._own = dict(zip(names, cells, strict=False))
        self._means = {
            name: means(self._items[own], self._cells.values[own], self._cells.item_set.count)
            for name, own in self._own.items()
        }

    @cached_property
    def _weights(self) -> np.ndarray:
        """Tasks count equally, whatever their size."""
        tasks = self._cells.item_set.tasks
        return np.ones(self._cells.item_set.count) if tasks is None else 1 / np.bincount(tasks)[tasks]

    @cached_property
    def _first_cells(self) -> np.ndarray:
        return first_rows(self._items)

    def leads(self, ahead: str, behind: str) -> tuple[list[int], int]:
        """The items on which the first system gains most, and on how many it gains at all."""
        gains = self._block.question.sign * (self._means[ahead] - self._means[behind]) * self._weights
        if self._cells.corpora:  # a sentence's share in a corpus score differs even where the outputs agree
            own = self._block.question.sign * (self._raw_means[ahead] - self._raw_means[behind])
            gains = np.where(own > 1e-9, gains - np.nanmin(gains, initial=0) + 1, 0)
        won = np.flatnonzero(gains > 1e-12)
        return won[np.argsort(-gains[won], kind="stable")[:SHOWN]].tolist(), len(won)

    @cached_property
    def _raw(self) -> np.ndarray:
        """Each cell's score as a sentence of its own."""
        raw = self._cells.values.copy()
        for cells, segments, _ in self._cells.corpora:
            raw[cells] = segments.scores
        return raw

    @cached_property
    def _raw_means(self) -> dict[str, np.ndarray]:
        return {
            name: means(self._items[own], self._raw[own], self._cells.item_set.count)
            for name, own in self._own.items()
        }

    def _place(self, cell: int) -> tuple[int, int]:
        """A cell's row of the table, and its line in that row's output."""
        row = int(self._cells.rows[cell])
        return row, cell - int(np.searchsorted(self._cells.rows, row))

    def _column(self, row: int, column: str | None) -> str | None:
        if column is None:
            return None
        codes, levels = self._table.levels(column)
        return levels[codes[row]]

    def _typical_cell(self, system: str, item: int) -> tuple[int, float]:
        """The cell of the run that is nearest to the system's mean on an item, and that mean."""
        own = self._own[system]
        cells = own[self._items[own] == item]
        scores = self._raw[cells]
        return int(cells[np.abs(scores - scores.mean()).argmin()]), float(scores.mean())

    def _read(self, cells: Iterable[int]) -> None:
        """Reads the text of these cells, with one pass over each log. That of a log which has changed or
        gone since its scores were read is not shown."""
        by_row: dict[int, dict[int, int]] = defaultdict(dict)
        for cell in cells:
            if cell not in self._logged:
                row, line = self._place(cell)
                by_row[row][cell] = line
                self._logged[cell] = None
        for row, lines in by_row.items():
            segments = self._segments(self._table.frame.index[row]) if self._segments else None
            if segments is None or segments.texts is None:
                continue
            try:
                texts, redactor = segments.texts(list(lines.values())), Redactor()
            except (OSError, ValueError, LookupError, TypeError, AttributeError):
                continue
            for cell, text in zip(lines, texts, strict=True):
                self._logged[cell] = ItemText(*(_for_sharing(part, redactor) for part in text))
                self._read_cells.setdefault(int(self._items[cell]), cell)

    def _logged_text(self, cell: int) -> ItemText | None:
        self._read([cell])
        return self._logged[cell]

    def fetch(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Reads at once what `item` and `answer` will need from logs for these pairs of systems."""
        first = self._segments(self._table.frame.index[self._cells.rows[0]]) if self._segments else None
        if first is None or first.texts is None:
            return
        wanted = dict.fromkeys(
            (system, item)
            for pair in pairs
            for item in (*self.leads(*pair)[0], *self.leads(*reversed(pair))[0])
            for system in pair
        )
        self._read(self._typical_cell(system, item)[0] for system, item in wanted)

    def item(self, item: int) -> Item:
        cell = self._read_cells.get(item, int(self._first_cells[item]))
        design, (row, line) = self._block.design, self._place(cell)
        parts = [f"{column} {self._column(row, column)}" for column in item_columns(self._table, design)]
        if self._segments and (own := self._segments(self._table.frame.index[row])):
            name = None if own.ids is None else own.ids[line]
            name = int(name) if isinstance(name, float) and name.is_integer() else name
            parts.append(f"line {line + 1}" if name is None else f"item {name}")
        if logged := self._logged_text(cell):
            return Item(", ".join(parts), logged.question, logged.target)
        if not (texts := self._texts):
            return Item(", ".join(parts), self._column(row, design.columns.source) or "", "")
        source, reference = (
            own[line] if own else "" for own in (texts.sources, (texts.references or [[]])[0])
        )
        return Item(", ".join(parts), source, reference)

    def answer(self, system: str, item: int) -> Answer:
        cell, score = self._typical_cell(system, item)
        row, line = self._place(cell)
        if not self._segments:
            return Answer(score, self._column(row, self._block.design.columns.output))
        if logged := self._logged_text(cell):
            text = logged.answer or None
            shown = self._logged[self._read_cells[item]]
            if text and shown and shown.target != logged.target:  # its choices came in another order
                text += f" (its target: {logged.target})"
            return Answer(score, text)
        lines = self._lines(self._table.frame.index[row])
        return Answer(score, lines[line] if lines and line < len(lines) else None)


def evidence(block: Block, texts: SetTexts | None) -> Evidence | None:
    """None where the scores are of whole runs or whole tasks."""
    panel = block.panel
    if panel.cells.items is None or not (panel.design.item or panel.cells.corpora or _has_lines(block)):
        return None
    return Evidence(block, texts)


def _has_lines(block: Block) -> bool:
    """Whether some row of the table stands for several items."""
    rows = block.panel.cells.rows
    return bool((rows[1:] == rows[:-1]).any())
