"""lm-evaluation-harness's samples: a row for each item and filter."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..scores import ItemText
from .evaluation import STAMP, Json, check_size, damaged, read_json
from .items import Items, as_text

NAME = re.compile(rf"samples_(?P<task>.+)_(?P<stamp>{STAMP.pattern})\.jsonl?")
_RESULTS = re.compile(rf".+_(?P<stamp>{STAMP.pattern})\.json")
_NOT_METRICS = frozenset({"doc_id", "doc", "target"})


class Column(NamedTuple):
    """The scores of one metric under one filter."""

    metric: str
    filter: str | None
    """None up to version 0.4.5, which writes the rows of one filter after those of another."""
    occurrence: int
    """How many columns of this metric and filter come before it."""


@dataclass(frozen=True)
class Samples:
    """Where a task's rows are: in JSON Lines, in a JSON list, or under the key `samples` of the results."""

    path: Path
    task_in_results: str | None = None

    def _listed(self) -> list[Json] | None:
        if self.task_in_results is not None:
            return list(read_json(self.path)["samples"][self.task_in_results])
        with self.path.open("rb") as stream:
            return read_json(self.path) if stream.read(1) == b"[" else None

    def rows(self) -> Iterator[tuple[int, Json]]:
        """Each row, with the place at which `rows_at` finds it again."""
        if (listed := self._listed()) is not None:
            yield from enumerate(listed)
            return
        check_size(self.path, self.path.stat().st_size)
        place = 0
        with self.path.open("rb", buffering=2**16) as stream:
            for number, line in enumerate(stream, 1):
                if not line.isspace():
                    try:
                        row = json.loads(line)
                        row["doc_id"]
                    except (ValueError, KeyError, TypeError, RecursionError):
                        raise damaged(self.path, f"line {number}") from None
                    yield place, row
                place += len(line)

    def rows_at(self, places: Iterable[int]) -> Iterator[Json]:
        if (listed := self._listed()) is not None:
            yield from (listed[place] for place in places)
            return
        with self.path.open("rb") as stream:
            for place in places:
                stream.seek(place)
                yield json.loads(stream.readline())


def stamp_of_results(path: Path) -> str | None:
    named = None if NAME.fullmatch(path.name) else _RESULTS.fullmatch(path.name)
    return named["stamp"] if named else None


def _requests(row: Json) -> list[list[Any]]:
    """Each request's arguments: the prompt, and then a continuation or the settings of the generation."""
    arguments = row.get("arguments") or []
    requests = list(arguments.values()) if isinstance(arguments, dict) else arguments
    listed = [list(request.values()) if isinstance(request, dict) else request for request in requests]
    return [request for request in listed if isinstance(request, list) and request]


def _text(row: Json, metric: str) -> ItemText:
    requests, responses = _requests(row), row.get("filtered_resps") or []
    question = as_text(requests[0][0]) if requests else json.dumps(row.get("doc", ""), ensure_ascii=False)
    target = as_text(row.get("target"))
    if len(requests) < 2 or not all(len(request) > 1 and isinstance(request[1], str) for request in requests):
        is_generated = not requests or not isinstance(requests[0][-1], str)
        answer = (row.get("resps") or responses) if is_generated else None
        return ItemText(question, as_text(answer), target)
    prompts, choices = ([as_text(request[side]) for request in requests] for side in (0, 1))
    if len(set(choices)) == 1:  # as in Winogrande, where the choice lies in the prompt
        question, choices = " | ".join(prompts), prompts
    else:  # requests with another prompt only serve to normalise
        choices = [choice for prompt, choice in zip(prompts, choices, strict=True) if prompt == prompts[0]]
    likelihoods = np.array([float(response[0]) for response in responses[: len(choices)]])
    if metric == "acc_norm":
        likelihoods /= [max(len(choice.removeprefix(" ")), 1) for choice in choices]
    if target.isdecimal() and int(target) < len(choices):
        target = choices[int(target)]
    return ItemText(question, choices[int(likelihoods.argmax())].strip(), target.strip())


def _texts(samples: Samples, places: np.ndarray, metric: str) -> Callable[[Sequence[int]], list[ItemText]]:
    return lambda positions: [_text(row, metric) for row in samples.rows_at(places[list(positions)].tolist())]


def columns_of(samples: Samples, rows: Iterable[tuple[int, Json]], same_prompts: bool) -> dict[Column, Items]:
    """For each metric whose rows hold a score, and not the ingredients of one. `same_prompts` says whether
    another model that is asked in the same way gets these very prompts."""
    columns: dict[tuple[str, str | None, int], dict[str, tuple[float, int, int, int]]] = defaultdict(dict)
    has_hashes = True
    for place, row in rows:
        item, kind = str(row["doc_id"]), row.get("filter")
        question, prompt = hash(row.get("doc_hash")), hash(row.get("prompt_hash"))
        has_hashes = has_hashes and "doc_hash" in row
        for metric in row.get("metrics") or row.keys() - _NOT_METRICS:
            score = row.get(metric)
            if isinstance(score, (int, float)) and math.isfinite(score):
                occurrence = 0
                while item in (column := columns[metric, kind, occurrence]):
                    occurrence += 1
                column[item] = score, place, question, prompt
    items = {}
    for key, column in columns.items():
        scores, places, questions, prompts = zip(*column.values(), strict=True)
        items[Column(*key)] = Items(
            np.array(list(column)),
            np.array(scores, dtype=float),
            _texts(samples, np.array(places, dtype=np.uint32), key[0]),
            questions=np.array(questions) if has_hashes else None,
            prompts=np.array(prompts) if has_hashes and same_prompts else None,
        )
    return items
