"""What is said before a wait, so that a large study is not taken for a hung one."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from ..system.display import format_duration

T = TypeVar("T")
_SHORT_SECONDS = 5


def foretell(work: str, seconds: float) -> None:
    if seconds > _SHORT_SECONDS:
        rounded = f"about {5 * round(seconds / 5)} s" if seconds < 60 else format_duration(seconds)
        print(f"{work} will take {rounded}.", file=sys.stderr, flush=True)


def timed(items: Sequence[T], work: str) -> Iterator[T]:
    """The items, with the time for them all foretold from a second's worth. The first has one-off costs."""
    yield from items[:1]
    began, told = time.monotonic(), False
    for done, item in enumerate(items[1:], 1):
        yield item
        if not told and (told := (spent := time.monotonic() - began) > 1):
            foretell(work, spent / done * len(items))
