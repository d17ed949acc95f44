"""Scoring many outputs: one part of the corpus at a time, and on several cores if that will take long.

This process reads and checks every output, in order, and scores the metrics that are not counted in parts.
The counting that is left can neither warn nor refuse, so where it is done makes no difference.
"""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ..errors import InputError, quietly
from ..system.display import progress
from .base import KEPT_PARTS, Corpus, Metric, Prepared, Result, Statistics
from .processes import cores, in_processes

_HELD = 2**24  # about the bytes of outputs that wait to be counted
_TRIAL = 0.3  # seconds of counting from which the rest is foreseen
_WORKER_SECONDS = 1.0  # the least work for which a process is started
_TASK_SECONDS = 2.0

_Output = list[list[str]]  # its lines, for each metric
_Counted = list[np.ndarray]  # its statistics, for each metric


def _count(counters: Sequence[Statistics], output: _Output) -> _Counted:
    return [count(lines) for count, lines in zip(counters, output, strict=True)]


def _task(metrics: list[Metric], part: Corpus, outputs: list[_Output]) -> list[_Counted]:
    with quietly():  # the first part has said what there is to say
        counters = [metric.statistics(part) for metric in metrics]
    return [_count(counters, output) for output in outputs]


class _Counting:
    """A step is one part of one output."""

    def __init__(self, scorers: Sequence[Prepared], outputs: int, advance: Callable[[float], None]) -> None:
        self._scorers, self._corpus, self._advance = scorers, scorers[0].corpus, advance
        self._steps_left = outputs * len(self._corpus.spans)
        self._timed, self._seconds, self._workers = 0, 0.0, 1

    @cached_property
    def _cores(self) -> int:
        return cores() if all(scorer.metric.portable for scorer in self._scorers) else 1

    @property
    def batch_bytes(self) -> int:
        """Outputs wait for each other only for a reason: other processes, or parts that are prepared anew."""
        parts = len(self._corpus.spans)
        return _HELD * min(parts, 4) if self._workers > 1 or parts > KEPT_PARTS else 0

    def _cut(self, output: _Output, number: int) -> _Output:
        return [lines[self._corpus.spans[number]] for lines in output]

    def _done(self, steps: int) -> None:
        self._steps_left -= steps
        self._advance(steps / len(self._corpus.spans))

    def _here(self, outputs: list[_Output]) -> Iterator[_Counted]:
        """Part after part, until what is left is worth other processes."""
        for number in range(len(self._corpus.spans)):
            counters: list[Statistics] = []
            for output in outputs:
                if self._workers > 1:
                    return
                start = time.process_time()
                if not counters:
                    part = self._corpus.part(number)
                    counters = [scorer.statistics(number, part) for scorer in self._scorers]
                counted = _count(counters, self._cut(output, number))
                self._timed, self._seconds = self._timed + 1, self._seconds + time.process_time() - start
                self._done(1)
                yield counted
                useful = int(self._steps_left * min(self._seconds / self._timed / _WORKER_SECONDS, 1))
                if self._seconds >= _TRIAL and useful > 1:
                    self._workers = min(useful, self._cores)

    def _elsewhere(self, outputs: list[_Output], done: int) -> Iterator[_Counted]:
        metrics, parts = [scorer.metric for scorer in self._scorers], len(self._corpus.spans)
        share = math.ceil((len(outputs) * parts - done) / self._workers / 2)
        size = max(1, min(share, int(_TASK_SECONDS * self._timed / self._seconds)))
        tasks = (
            (
                metrics,
                self._corpus.part(number),
                [self._cut(one, number) for one in outputs[first : first + size]],
            )
            for number in range(parts)
            for first in range(max(done - number * len(outputs), 0), len(outputs), size)
        )
        for counted in in_processes(_task, tasks, self._workers):
            self._done(len(counted))
            yield from counted

    def count(self, outputs: list[_Output]) -> Iterator[_Counted]:
        steps = list(self._here(outputs))
        if len(steps) < len(outputs) * len(self._corpus.spans):
            steps += self._elsewhere(outputs, len(steps))
        for place in range(len(outputs)):
            yield [np.concatenate(parts) for parts in zip(*steps[place :: len(outputs)], strict=True)]


def _begin(scorer: Prepared, name: str, lines: list[str]) -> Result | list[str]:
    try:
        return scorer.read(lines) if scorer.metric.in_parts else scorer.score(lines)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__


def score_all(
    scorers: Sequence[Prepared], outputs: Iterable[tuple[str, list[str]]], total: int
) -> Generator[tuple[list[str], list[Result]], None, None]:
    """The lines of each of the ``total`` named outputs, and a result from each scorer.

    The scorers share one corpus. Close the generator, so that an error takes the progress bar away.
    """
    in_parts = [scorer for scorer in scorers if scorer.metric.in_parts]
    with progress("Scoring", total) as advance:
        counting = _Counting(in_parts, total, advance) if in_parts else None
        waiting, held = [], 0
        for number, (name, lines) in enumerate(outputs, 1):
            begun = [_begin(scorer, name, lines) for scorer in scorers]
            if counting is None:
                advance(1)
                yield lines, [one for one in begun if isinstance(one, Result)]
                continue
            advance(0)
            waiting.append((lines, begun))
            held += sum(map(len, lines)) + 64 * len(lines)
            if held < counting.batch_bytes and number < total:
                continue
            texts = [[one for one in begun if isinstance(one, list)] for _, begun in waiting]
            for (lines, begun), counted in zip(waiting, counting.count(texts), strict=True):
                yield (
                    lines,
                    [
                        one
                        if isinstance(one, Result)
                        else Result(scorer.metric, scorer.signature, counted.pop(0))
                        for scorer, one in zip(scorers, begun, strict=True)
                    ],
                )
            waiting, held = [], 0
