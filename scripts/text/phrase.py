"""Join pairs of words that occur together more than by chance, as in New_York.

`learn` writes the pairs that each pass joins, as lines of `pass first second`. Text is read a line at a time,
so memory goes to the counts alone.
"""

import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import _protocol

Pairs = set[tuple[str, str]]
MAX_COUNTS = 40_000_000  # gensim's bound on the table, past which the rarest entries are dropped


def join(words: list[str], pairs: Pairs) -> list[str]:
    """From left to right. A word that was just joined is not joined again in the same pass."""
    joined, place = [], 0
    while place < len(words):
        if place + 1 < len(words) and (words[place], words[place + 1]) in pairs:
            joined.append(words[place] + "_" + words[place + 1])
            place += 2
        else:
            joined.append(words[place])
            place += 1
    return joined


def phrased(lines: Iterable[str], passes: Iterable[Pairs]) -> Iterator[list[str]]:
    for line in lines:
        words = line.split()
        for pairs in passes:
            words = join(words, pairs)
        yield words


def _count(sentences: Iterable[list[str]], between: str, across_lines: bool) -> tuple[Counter[str], int]:
    """Words and pairs in one table, and the number of words."""
    counts: Counter[str] = Counter()
    total, rare = 0, 1
    before: list[str] = []
    for words in sentences:
        total += len(words)
        counts.update(words)
        if across_lines:
            words = before + words
            before = words[-1:]
        counts.update(map(between.join, zip(words, words[1:])))  # noqa: RUF007
        if len(counts) > MAX_COUNTS:
            for key in [key for key, count in counts.items() if count < rare]:
                del counts[key]
            rare += 1
    return counts, total


def _single(value: float) -> float:
    return struct.unpack("f", struct.pack("f", min(value, 3e38)))[0]


def find_pairs(sentences: Iterable[list[str]], formula: str, threshold: float, discount: int) -> Pairs:
    """One pass. Both tools, unlike the paper, count the pair `a b` and a word `a_b` as one thing."""
    between = " " if formula == "paper" else "_"
    counts, total = _count(sentences, between, across_lines=formula == "word2phrase")

    def passes(both: int, first: int, second: int) -> bool:
        if formula == "word2phrase":  # which rounds each step to single precision
            score = _single(_single(_single(both - discount) / _single(first)) / _single(second))
            return min(first, second) >= discount and _single(score * _single(total)) > _single(threshold)
        return (both - discount) / (first * second) * (len(counts) if formula == "gensim" else 1) > threshold

    pairs = set()
    for key, both in counts.items():
        parts = key.split(between) if both > discount else []
        for cut in range(1, len(parts)):
            first, second = between.join(parts[:cut]), between.join(parts[cut:])
            if first in counts and second in counts and passes(both, counts[first], counts[second]):
                pairs.add((first, second))
    return pairs


def learn_passes(read: Callable[[], Iterable[str]], settings: dict[str, Any]) -> list[Pairs]:
    """Each pass counts the text that the earlier ones made."""
    passes: list[Pairs] = []
    for number in range(settings["passes"]):
        threshold = settings["threshold"] * settings["decay"] ** number
        passes.append(
            find_pairs(phrased(read(), passes), settings["formula"], threshold, settings["discount"])
        )
    return passes


def _lines(*paths: str) -> Iterator[str]:
    for path in paths:
        with open(path, encoding="utf-8", newline="\n") as stream:
            yield from stream


def learn(job: dict[str, Any]) -> dict[str, Any]:
    paths = [path for _, path in sorted(job["inputs"].items())]
    passes = learn_passes(lambda: _lines(*paths), job["settings"])
    _protocol.write_lines(
        job["outputs"]["learned"],
        (f"{number} {a} {b}" for number, pairs in enumerate(passes, 1) for a, b in sorted(pairs)),
    )
    return {"phrases": [len(pairs) for pairs in passes]}


def apply(job: dict[str, Any]) -> None:
    passes: list[Pairs] = [set() for _ in range(job["settings"]["passes"])]
    for number, first, second in map(str.split, _lines(job["inputs"]["learned"])):
        passes[int(number) - 1].add((first, second))
    for name, path in job["outputs"].items():
        with open(path, "w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(
                " ".join(words) + "\n" for words in phrased(_lines(job["inputs"][name]), passes)
            )


if __name__ == "__main__":
    _protocol.main({"learn": learn, "apply": apply})
