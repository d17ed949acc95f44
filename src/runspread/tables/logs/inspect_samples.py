"""Inspect's samples, from a JSON log or from a zip of its parts."""

import math
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..scores import ItemText
from .evaluation import Json, check_size, damaged, number, read_json
from .items import Items, as_text

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Archive:
    """An .eval file. Only what is read counts towards the limit on a log's size."""

    def __init__(self, path: Path, opened: zipfile.ZipFile) -> None:
        self._path, self._opened, self._bytes_read = path, opened, 0
        self.names = dict.fromkeys(opened.namelist())

    def member(self, name: str) -> Any:
        size = self._opened.getinfo(name).file_size
        self._bytes_read += size
        check_size(self._path, self._bytes_read)
        with self._opened.open(name) as stream:
            return read_json(self._path, stream.read(size))

    def samples(self, metadata: Sequence[str]) -> Iterable[Json]:
        """The summaries are much shorter, but may lack the metadata that is asked for."""
        if "summaries.json" in self.names:
            summaries: list[Json] = self.member("summaries.json")
            values = ((summary.get("metadata") or {}).get(key) for summary in summaries for key in metadata)
            if not any(value is None or str(value).startswith("Key removed") for value in values):
                return summaries
        return (self.member(name) for name in self.names if re.fullmatch(r"samples/.+\.json", name))


@contextmanager
def archive(path: Path) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(path) as opened:
            yield Archive(path, opened)
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError) as error:
        raise damaged(path, error) from None


@dataclass(frozen=True, slots=True)
class Sample:
    """One epoch of one item, without its text."""

    id: str
    epoch: Any
    scores: dict[str, float | None]
    """By scorer, or by `scorer/key` where one gives a dictionary. None for a value that is no number."""
    is_graded: bool
    question: int
    target: int
    metadata: dict[str, str]
    failed: bool


def _as_number(value: Any) -> float | None:
    if not isinstance(value, str):
        return number(value)
    try:
        return _GRADES.get(value, _WORDS.get(value.lower())) if value.isalpha() else number(float(value))
    except ValueError:
        return None


def named_scores(scorer: str, value: Any) -> dict[str, float | None]:
    """NaN and null mean that the sample was not scored."""
    named = {f"{scorer}/{key}": v for key, v in value.items()} if isinstance(value, dict) else {scorer: value}
    scored = {
        name: v for name, v in named.items() if v is not None and not (isinstance(v, float) and math.isnan(v))
    }
    return {name: _as_number(v) for name, v in scored.items()}


def _content(content: Any) -> str:
    """The text of a message, or of the last message in a list that the user wrote."""
    if isinstance(content, dict):
        return _content(content.get("content") or content.get("text"))
    if isinstance(content, list):
        by_user = [part for part in content if isinstance(part, dict) and part.get("role") == "user"]
        return " ".join(map(_content, by_user[-1:] or content))
    return as_text(content)


def sample_of(stored: Json, metadata: Sequence[str]) -> Sample:
    """Summaries cut a long input short, and choices may be shuffled. Neither changes the question's hash."""
    values = {scorer: score.get("value") for scorer, score in (stored.get("scores") or {}).items()}
    words = " ".join(_content(stored.get("input"))[:4000].split())[:900].split()
    target = as_text(stored.get("target"))[:200]
    known = stored.get("metadata") or {}
    return Sample(
        str(stored["id"]),
        stored.get("epoch", 1),
        {name: v for scorer, value in values.items() for name, v in named_scores(scorer, value).items()},
        is_graded=all(isinstance(value, str) and value in _GRADES for value in values.values()),
        question=hash((*sorted(words), "" if re.fullmatch("[A-Z]", target) else target)),
        target=hash(target),
        metadata={key: str(known[key])[:1000] for key in metadata if key in known},
        failed=bool(stored.get("error")) and not values,
    )


def _text(stored: Json) -> ItemText:
    output, attachments = stored.get("output") or {}, stored.get("attachments") or {}
    answers = [
        output.get("completion"),
        *(_content(choice.get("message")) for choice in output.get("choices") or ()),
        *(score.get("answer") for score in (stored.get("scores") or {}).values()),
    ]
    choices = [
        f"{chr(ord('A') + place)}) {choice}" for place, choice in enumerate(stored.get("choices") or ())
    ]
    question, answer = (
        re.sub(r"attachment://(\w+)", lambda link: attachments.get(link[1], ""), text)
        for text in (_content(stored.get("input")), as_text(next(filter(None, answers), "")))
    )
    return ItemText("\n".join([question, *choices]), answer, as_text(stored.get("target")))


def _texts(path: Path, ids: np.ndarray, epochs: np.ndarray) -> Callable[[Sequence[int]], list[ItemText]]:
    def texts(positions: Sequence[int]) -> list[ItemText]:
        names = [f"samples/{ids[position]}_epoch_{epochs[position]}.json" for position in positions]
        if path.suffix == ".eval":
            with archive(path) as opened:
                return [_text(opened.member(name)) for name in names]
        stored = {f"samples/{s['id']}_epoch_{s.get('epoch', 1)}.json": s for s in read_json(path)["samples"]}
        return [_text(stored[name]) for name in names]

    return texts


def items_of(path: Path, scored: list[tuple[Sample, float]], cluster: str | None) -> Items:
    """`scored` has each item's score, with the epoch whose text is shown for it."""
    samples = [sample for sample, _ in scored]
    ids = np.array([sample.id for sample in samples])
    clusters = [hash(sample.metadata.get(cluster or "", sample.id)) for sample in samples]
    return Items(
        ids,
        np.array([score for _, score in scored], dtype=float),
        _texts(path, ids, np.array([sample.epoch for sample in samples])),
        questions=np.array([sample.question for sample in samples]),
        targets=np.array([sample.target for sample in samples]),
        clusters=np.array(clusters) if cluster else None,
    )
