"""The user's own metrics: scores computed elsewhere, or a Python function."""

import csv
import json
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError, suggest
from ..text.numerals import SUMMARY, parse_numbers
from .base import Corpus, Metric, Statistics, digest, mean_stats
from .options import Option, flag

_IDS = ("item", "item_id", "id", "example_id", "sample_id", "segment_id", "sentence_id", "doc_id")
_COMET = re.compile(r"(.*)\tSegment \d+\tscore: (\S+)")
_BERT_SCORE = re.compile(r"P: \S+ R: \S+ F1: \S+$")


class _OwnMetric(Metric):
    needs_references = False
    is_percentage = False

    def __init__(self, name: str, given: Mapping[str, str]) -> None:
        super().__init__(name, given)
        self.higher_is_better = self.settings["higher-is-better"]


def _json_cells(lines: list[str], name: str) -> Iterator[tuple[object, int]]:
    for number, line in enumerate(lines, 1):
        try:
            yield json.loads(line)[name], number
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"Line {number}: not a JSON object with the key '{name}'.") from None


def _table_cells(lines: list[str], name: str) -> Iterator[tuple[object, int]]:
    delimiter = next((mark for mark in "\t;," if mark in lines[0]), "\t")
    # Tab-separated tables of sentences are usually written without quoting, and hold stray quotation marks.
    plain = delimiter == "\t" and len({line.count("\t") for line in lines}) == 1
    rows = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL)
    try:
        header = [cell.strip(' "').casefold() for cell in next(rows)]
        if header.count(name.casefold()) != 1:
            raise InputError(f"Line 1 must be a header with one column '{name}'. {suggest(name, header)}")
        column = header.index(name.casefold())
        for row in rows:
            if len(header) > 1 and not "".join(row).strip():
                continue
            if len(row) != len(header):
                raise InputError(
                    f"Line {rows.line_num} has {len(row)} cells, but the header has {len(header)}. "
                    "Give each sentence one full row."
                )
            if SUMMARY.fullmatch(row[0].strip().rstrip(":. ")):
                raise InputError(f"Line {rows.line_num}: '{row[0]}' looks like a summary row. Remove it.")
            yield row[column].strip('"'), rows.line_num
    except csv.Error as error:
        raise InputError(f"Line {rows.line_num}: {error}. Save the scores alone, one on each line.") from None


def _printed_cells(lines: list[str], name: str) -> list[tuple[object, int]]:
    """What comet-score prints for each segment, or bert-score with -s: a summary, and then P, R and F1."""
    comet = [(found, number) for number, line in enumerate(lines, 1) if (found := _COMET.fullmatch(line))]
    for found, number in comet:
        if found[1] != comet[0][0][1]:
            raise InputError(
                f"Line {number}: COMET's scores of a second output, {found[1]}. Keep one in each file."
            )
    start = next((number for number, line in enumerate(lines[:200], 1) if _BERT_SCORE.search(line)), None)
    if start is None:
        return [(found[2], number) for found, number in comet]
    column = {"p": 0, "precision": 0, "r": 1, "recall": 1}.get(name.lower(), 2)
    rows = [(line.split(), number) for number, line in enumerate(lines[start:], start + 1)]
    if not rows:
        raise InputError("It holds bert-score's mean alone. Run that with -s for each sentence's score.")
    return [(row[column] if len(row) == 3 else " ".join(row), number) for row, number in rows]


class Column(_OwnMetric):
    """The "output" holds a score for each sentence: bare, or in a named column of CSV, TSV or JSON Lines."""

    options: ClassVar[Mapping[str, Option]] = {
        "name": Option("", str, always_shown=False),
        "higher-is-better": flag(True, searched=False),
    }
    reads_text = False

    def _cells(self, lines: list[str], name: str) -> list[tuple[object, int]]:
        while lines and not lines[-1].strip():
            lines = lines[:-1]
        if printed := _printed_cells(lines, name):
            return printed
        if name and lines:
            return list((_json_cells if lines[0].lstrip().startswith("{") else _table_cells)(lines, name))
        return [(line, number) for number, line in enumerate(lines, 1)]

    def item_ids(self, lines: list[str]) -> list[str] | None:
        if not (self.settings["name"] and lines) or _printed_cells(lines, self.settings["name"]):
            return None
        keys = re.findall(r'"(\w+)"\s*:' if lines[0].lstrip().startswith("{") else r"\w+", lines[0])
        for name in (key for wanted in _IDS for key in keys if key.lower() == wanted):
            try:
                cells = self._cells(lines, name)
            except InputError:  # a key of something nested, or part of another header
                continue
            seen: dict[str, int] = {}
            for cell, number in cells:
                if seen.setdefault(str(cell), number) != number:
                    raise InputError(
                        f"Line {number}: {name} {cell} is also on line {seen[str(cell)]}. Keep one row for "
                        "each "
                        "item, as of one filter, or give the file to `compare` or `summarise` as a table."
                    )
            return list(seen)
        return None

    def _read(self, lines: list[str]) -> np.ndarray:
        cells = self._cells(lines, self.settings["name"])
        self.item_ids(lines)
        if not cells:
            raise InputError("It holds no scores. Give one for each sentence.")
        fix = "Every sentence needs a score; in a table, name their column with column:name=COLUMN."
        texts = [str(cell).strip() for cell, _ in cells]
        return mean_stats(parse_numbers(texts, False, lambda i: f"Line {cells[i][1]}", fix))

    def statistics(self, corpus: Corpus) -> Statistics:
        return self._read


def _failure(path: Path, error: Exception) -> InputError:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path.absolute())
    ]
    place = f"{path}, line {frames[-1].lineno}" if frames else str(path)
    return InputError(f"{place}: {type(error).__name__}: {error}")


class Function(_OwnMetric):
    """``function(outputs, sources, references)`` in the user's file gives a number for each sentence.

    Where it gives (numerator, denominator) pairs, the corpus score is the ratio of their sums. Either way,
    stored statistics become a score without running the user's code.
    """

    options: ClassVar[Mapping[str, Option]] = {
        "file": Option("", str),
        "function": Option("score", str),
        "higher-is-better": flag(True, searched=False),
    }

    def __init__(self, name: str, given: Mapping[str, str]) -> None:
        super().__init__(name, given)
        if not self.settings["file"].endswith(".py"):
            raise InputError(
                "Metric 'python' needs a .py file: write python:file=my_metric.py,function=score."
            )

    @property
    def files(self) -> tuple[Path, ...]:
        return (Path(self.settings["file"]).expanduser(),)

    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | {"sha256": digest(self.files[0])}

    def _load(self) -> Callable[..., Any]:
        path, name = self.files[0], self.settings["function"]
        spec = spec_from_file_location(f"runspread_metric_{digest(path)}", path.absolute())
        assert spec and spec.loader
        sys.modules[spec.name] = module = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise _failure(path, error) from error
        defined = [key for key, value in vars(module).items() if callable(value)]
        if name not in defined:
            raise InputError(f"{path} has no function '{name}'. {suggest(name, defined)}")
        return getattr(module, name)

    def statistics(self, corpus: Corpus) -> Statistics:
        function, place = self._load(), f"{self.files[0]}: {self.settings['function']}()"
        by_sentence = list(zip(*self.references(corpus), strict=True))

        def count(lines: list[str]) -> np.ndarray:
            references = [[line for line in found if line is not None] for found in by_sentence]
            try:
                answer = function(list(lines), list(corpus.sources) or None, references or None)
                values = np.array(list(answer) if isinstance(answer, Iterator) else answer, dtype=float)
            except Exception as error:
                raise _failure(self.files[0], error) from error
            if values.shape not in ((len(lines),), (len(lines), 2)):
                raise InputError(
                    f"{place} must give one number, or one (numerator, denominator) pair, for each of the "
                    f"{len(lines)} sentences. It gave the shape {values.shape}."
                )
            if not np.isfinite(values).all():
                line = np.argwhere(~np.isfinite(values))[0, 0] + 1
                raise InputError(f"{place} gave no finite number for line {line}.")
            return mean_stats(values) if values.ndim == 1 else values

        return count
