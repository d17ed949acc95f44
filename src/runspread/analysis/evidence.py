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
from ..tables.scores import ItemText, Segments
from .results import Block
from .texts import SetTexts

_LONGEST = 30_000  # characters of one text
_SEARCHED = 4_000  # characters beyond those, in which secrets are looked for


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


def _shortened(text: str, longest: int = _LONGEST) -> str:
    """Of a whole book or a long transcript, the start and the end."""
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}\n[The middle of this long text is left out.]\n{text[-longest // 2 :]}"


def _for_sharing(text: str, redactor: Redactor) -> str:
    """A model's answer can repeat a key that it was shown. It is taken out before a cut can split it."""
    return _shortened(redactor.text(_shortened(text, _LONGEST + _SEARCHED)))


class Evidence:
    """An item counts by what it adds to the difference, so in a corpus metric a long sentence weighs more."""

    def __init__(self, block: Block, texts: dict[str, SetTexts], redactor: Redactor) -> None:
        panel = block.panel
        assert panel.cells.items is not None
        self._block, self._table, self._cells = block, panel.table, panel.cells
        self._items, self._texts, self._redactor = panel.cells.items, texts, redactor
        self._has_segments = panel.scores.segments is not None
        self._segments, self._lines = cache(self._segments_of), cache(self._lines_of)
        self._typical_cells = cache(self._typical_cells_of)
        names = (system_label(levels) for levels, _ in split(panel.table, panel.design.system))
        cells = positions_by_code(codes_of(panel.table, panel.design.system)[self._cells.rows])
        self._logged: dict[int, ItemText | None] = {}
        self._read_cells: dict[int, int] = {}
        self._own = dict(zip(names, cells, strict=False))
        self._means = {
            name: means(self._items[own], self._cells.values[own], self._cells.item_set.count)
            for name, own in self._own.items()
        }

    def _segments_of(self, row: int) -> Segments | None:
        segments = self._block.panel.scores.segments
        return segments(self._table.frame.index[row]) if segments else None

    def _set_texts(self, row: int) -> SetTexts | None:
        test_set = self._column(row, self._block.design.columns.test_set)
        return self._texts.get(test_set or "") if self._has_segments else None

    def _lines_of(self, row: int) -> list[str] | None:
        texts = self._set_texts(row)
        return texts.lines(self._table.frame.index[row]) if texts else None

    @cached_property
    def _is_logged(self) -> bool:
        first = self._segments(int(self._cells.rows[0]))
        return first is not None and first.texts is not None

    @cached_property
    def has_text(self) -> bool:
        columns = self._block.design.columns
        if not self._has_segments:
            return bool(columns.source or columns.output)
        return self._is_logged or self._set_texts(int(self._cells.rows[0])) is not None

    @cached_property
    def _item_columns(self) -> list[str]:
        return item_columns(self._table, self._block.design)

    @cached_property
    def _target_column(self) -> str | None:
        return self._table.find("reference", "target", "gold", "label")

    @cached_property
    def _weights(self) -> np.ndarray:
        """Tasks count equally, whatever their size."""
        tasks = self._cells.item_set.tasks
        return np.ones(self._cells.item_set.count) if tasks is None else 1 / np.bincount(tasks)[tasks]

    @cached_property
    def _first_cells(self) -> np.ndarray:
        return first_rows(self._items)

    def leads(self, ahead: str, behind: str) -> np.ndarray:
        """The items on which the first system gains, those with the largest gain first."""
        gains = self._block.question.sign * (self._means[ahead] - self._means[behind]) * self._weights
        if self._cells.corpora:  # a sentence's share in a corpus score differs even where the outputs agree
            own = self._block.question.sign * (self._raw_means[ahead] - self._raw_means[behind])
            gains = np.where(own > 1e-9, gains - np.nanmin(gains, initial=0) + 1, 0)
        won = np.flatnonzero(gains > 1e-12)
        return won[np.argsort(-gains[won], kind="stable")]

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

    def _typical_cells_of(self, system: str) -> dict[int, int]:
        """For each item, the cell of the run that is nearest to the system's mean on it."""
        cells = self._own[system]
        distances = np.abs(self._raw[cells] - self._raw_means[system][self._items[cells]])
        nearest_first = cells[np.argsort(distances, kind="stable")]
        items, first = np.unique(self._items[nearest_first], return_index=True)
        return dict(zip(items.tolist(), nearest_first[first].tolist(), strict=True))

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
            segments = self._segments(row)
            if segments is None or segments.texts is None:
                continue
            try:
                texts = segments.texts(list(lines.values()))
            except (OSError, ValueError, LookupError, TypeError, AttributeError):
                continue
            for cell, text in zip(lines, texts, strict=True):
                self._logged[cell] = ItemText(*(_for_sharing(part, self._redactor) for part in text))
                self._read_cells.setdefault(int(self._items[cell]), cell)

    def _logged_text(self, cell: int) -> ItemText | None:
        if not self._is_logged:
            return None
        self._read([cell])
        return self._logged[cell]

    def fetch(self, answers: Iterable[tuple[str, int]]) -> None:
        """Reads at once what `item` and `answer` will need from logs, for these systems and items."""
        if self._is_logged:
            self._read(self._typical_cells(system)[item] for system, item in answers)

    def item(self, item: int) -> Item:
        cell = self._read_cells.get(item, int(self._first_cells[item]))
        row, line = self._place(cell)
        task = self._block.design.over
        parts = [
            str(self._column(row, column)) if column == task else f"{column} {self._column(row, column)}"
            for column in self._item_columns
        ]
        if segments := self._segments(row):
            name = None if segments.ids is None else segments.ids[line]
            name = int(name) if isinstance(name, float) and name.is_integer() else name
            parts.append(f"line {line + 1}" if name is None else f"item {name}")
        if logged := self._logged_text(cell):
            return Item(", ".join(parts), logged.question, logged.target)
        if texts := self._set_texts(row):
            parts += texts.domains[line : line + 1]
            source, reference = (
                lines[line] if lines else "" for lines in (texts.sources, (texts.references or [[]])[0])
            )
        else:
            columns = self._block.design.columns.source, self._target_column
            source, reference = (self._column(row, column) or "" for column in columns)
        return Item(", ".join(parts), _shortened(source), _shortened(reference))

    def answer(self, system: str, item: int) -> Answer:
        score = float(self._raw_means[system][item])
        if not self.has_text:
            return Answer(score, None)
        cell = self._typical_cells(system)[item]
        if logged := self._logged_text(cell):
            text = logged.answer or None
            shown = self._logged[self._read_cells[item]]
            if text and shown and shown.target != logged.target:  # its choices came in another order
                text += f" (its target: {logged.target})"
            return Answer(score, text)
        row, line = self._place(cell)
        if self._has_segments:
            lines = self._lines(row)
            text = lines[line] if lines and line < len(lines) else None
        else:
            text = self._column(row, self._block.design.columns.output)
        return Answer(score, text and _shortened(text))


def evidence(blocks: list[Block], texts: dict[str, SetTexts]) -> dict[Block, Evidence]:
    """Not for the blocks whose scores are of whole runs or whole tasks, are votes, or are a judge's."""
    redactor = Redactor()
    return {
        block: Evidence(block, texts, redactor)
        for block in blocks
        if block.pairs and block.panel.cells.items is not None
        if not (block.design.votes or block.design.human)
        if block.design.item or block.panel.cells.corpora or _has_lines(block)
    }


def _has_lines(block: Block) -> bool:
    """Whether some row of the table stands for several items."""
    rows = block.panel.cells.rows
    return bool((rows[1:] == rows[:-1]).any())
