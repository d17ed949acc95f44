"""Results as a terminal shows them: aligned tables, strict JSON and CSV, and a bar while they are made."""

import codecs
import csv
import io
import json
import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from numbers import Integral, Real
from typing import Any

_PATIENCE = 1.0  # seconds of work before a bar is drawn


def format_cell(value: object, digits: int = 2) -> str:
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return "-"
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.{digits}f}"
    return str(value)


def width_of(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two and a combining mark none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(rows: Sequence[Sequence[str]], align: str) -> str:
    """`align` has a letter for each column. Those with r are aligned right, all others left."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - width_of(cell))
        return padding + cell if side == "r" else cell + padding

    return "\n".join("  ".join(map(padded, row, widths, align)).rstrip() for row in rows)


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 2) -> str:
    """Columns that hold numbers are aligned right, all others left. A missing value is a dash."""
    body = [list(row) for row in rows]
    align = "".join("r" if any(isinstance(row[i], Real) for row in body) else "l" for i in range(len(header)))
    return aligned([header, *([format_cell(value, digits) for value in row] for row in body)], align)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _prints_utf8() -> bool:
    return codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name == "utf-8"


def format_json(value: Any) -> str:
    """Unrounded, for standard output. JSON has no NaN or infinity, so those become null. Where the output is
    not UTF-8, as in a pipe on Windows, it is ASCII with escapes."""
    return json.dumps(_plain(value), indent=2, ensure_ascii=not _prints_utf8(), allow_nan=False)


def print_markdown(text: str) -> None:
    """Where the output is not UTF-8, it is ASCII with HTML's character references."""
    print(text if _prints_utf8() else text.encode("ascii", "xmlcharrefreplace").decode(), end="")


def print_file(text: str) -> None:
    """A table has no escapes, so it is UTF-8 whatever the console's encoding, and keeps its line ends."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    print(text, end="")


def format_duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 1:
        return "under a minute"
    return f"about {minutes} min" if minutes < 90 else f"about {minutes / 60:.1f} h"


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[float], None]]:
    """Gives a function that adds to the work done. Long work gets a bar on standard error, if that is a
    terminal, which is gone at the end."""
    start, done, bar = time.monotonic(), 0.0, None

    def advance(amount: float) -> None:
        nonlocal done, bar
        done += amount
        if bar:
            bar.update(bar.task_ids[0], completed=done)
        elif done < total and time.monotonic() - start >= _PATIENCE and sys.stderr and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(label, total=total, completed=done)  # type: ignore[arg-type]
            stack.enter_context(bar)

    with ExitStack() as stack:
        yield advance


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run it."""
    marked = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return marked and not re.fullmatch(r"-|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?( [-+.\deE]+)*", cell)


def _as_text(cell: str) -> str:
    return f"'{cell}" if is_formula(cell) else cell


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    stream = io.StringIO()
    cells = ([_as_text("" if cell is None else str(cell)) for cell in row] for row in chain([header], rows))
    csv.writer(stream, delimiter=delimiter, lineterminator="\r\n" if delimiter == "," else "\n").writerows(
        cells
    )
    return stream.getvalue()
