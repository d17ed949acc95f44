"""lighteval's details: a row for each item. Newer versions nest the row under `doc`, `model_response` and
`metric`. Older ones have flat columns and no ids, and the oldest store every value as Python prints it."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..readers.parquet import batches
from ..scores import ItemText
from .evaluation import Json, check_size, number
from .items import Items, as_text, with_occurrences

_PRINTED_SCORE = re.compile(r"'([^']+)': (?:np\.\w+\()?(-?\d[\d.e+-]*|True|False)\)?\s*[,}]")
_FOR_SCORES = ("doc", "example", "metric", "metrics")
_FOR_TEXTS = ("doc", "model_response", "example", "predictions", "gold", "choices", "gold_index")


def details_of(results: Path, model: str, task: str) -> Path | None:
    """They lie beside the results, or in details/MODEL/STAMP under the output folder."""
    stamp, parts = results.stem.removeprefix("results_").replace(":", "-"), results.absolute().parent.parts
    folders = [results.parent, results.parent / stamp]
    for place, part in enumerate(parts):
        if part == "results":
            folders.append(Path(*parts[:place], "details", *parts[place + 1 :], stamp))
    folders += [above / "details" / model.strip("/") / stamp for above in results.absolute().parents]
    name = f"details_{re.sub('[|:]', '?', glob.escape(task))}_{glob.escape(stamp)}.parquet"
    return next((file for folder in folders for file in folder.glob(name)), None)


def _rows(path: Path, columns: Sequence[str]) -> Iterator[Json]:
    size = 0
    with batches(path, 64) as reader:
        present = [name for name in columns if name in reader.schema.names]
        for batch in reader:
            check_size(path, size := size + sum(batch[name].nbytes for name in present))
            for values in zip(*(batch[name].to_pylist() for name in present), strict=True):
                yield dict(zip(present, values, strict=True))


def _scores(stored: Any) -> dict[str, float]:
    if isinstance(stored, str):
        printed = _PRINTED_SCORE.findall(stored)
        return {name: float({"True": "1", "False": "0"}.get(value, value)) for name, value in printed}
    return {name: score for name, value in (stored or {}).items() if (score := number(value)) is not None}


def _text(row: Json) -> ItemText:
    doc, response = row.get("doc") or row, row.get("model_response") or {}
    choices, gold = doc.get("choices"), doc.get("gold_index")
    target, answer = row.get("gold"), response.get("text") or row.get("predictions")
    if isinstance(choices, list) and choices:
        places = gold if isinstance(gold, list) else [gold]
        target = [choices[place] for place in places if isinstance(place, int) and 0 <= place < len(choices)]
        if not answer and response.get("logprobs"):
            answer = choices[int(np.argmax(response["logprobs"][: len(choices)]))]
    return ItemText(as_text(doc.get("query") or row.get("example")), as_text(answer), as_text(target))


def _texts(path: Path, rows: np.ndarray) -> Callable[[Sequence[int]], list[ItemText]]:
    def texts(positions: Sequence[int]) -> list[ItemText]:
        wanted = rows[list(positions)].tolist()
        chosen = set(wanted)
        by_row = {place: _text(row) for place, row in enumerate(_rows(path, _FOR_TEXTS)) if place in chosen}
        return [by_row[place] for place in wanted]

    return texts


def items_in(path: Path, seeds: int) -> dict[str, Items]:
    """For each metric. The ids start again in each split. With several seeds for the examples, a question has
    a row for each, and those are averaged."""
    ids, questions, scores = [], [], []
    for place, row in enumerate(_rows(path, _FOR_SCORES)):
        doc = row["doc"] if isinstance(row.get("doc"), dict) else {}
        ids.append(str(place if doc.get("id") in (None, "") else doc["id"]))
        questions.append(hash(as_text(doc.get("query") or row.get("example"))))
        scores.append(_scores(row.get("metric") or row.get("metrics")))
    names = [f"{item} ({before + 1})" if before else item for item, before in with_occurrences(ids)]
    columns: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    first_rows: dict[int, int] = {}
    for place, row_scores in enumerate(scores):
        first = first_rows.setdefault(questions[place], place) if seeds > 1 else place
        for metric, score in row_scores.items():
            columns[metric][first].append(score)
    items = {}
    for metric, column in columns.items():
        rows, means = np.array(list(column)), np.array(list(map(fmean, column.values())))
        items[metric] = Items(np.array(names)[rows], means, _texts(path, rows), np.array(questions)[rows])
    return items
