"""Folds, random splits and subsamples. Their order comes from a hash, so no library's version changes it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...metrics.labels import as_label
from ..adapters.settings import Split
from ..validation import Problem

Dealt = dict[object, list[list[int]]]  # the folds of one corpus, which are dealt once for them all


class Parts(NamedTuple):
    """Positions in the training data, in its order."""

    train: list[int]
    dev: list[int]
    test: list[int]


def draw(*seed: object) -> float:
    """Uniform in [0, 1), and a function of its arguments alone."""
    return int.from_bytes(hashlib.sha256("\0".join(map(str, seed)).encode()).digest()[:6]) / 2**48


def _deal(
    lines: list[int], groups: Sequence[str], classes: Sequence[str], shares: list[float], *seed: object
) -> list[list[int]]:
    """Each group, in random order, goes whole to the part that is furthest below its share of its classes."""
    members = defaultdict(list)
    for line in lines:
        members[groups[line]].append(line)
    totals = Counter(classes[line] for line in lines)
    parts: list[list[int]] = [[] for _ in shares]
    held: list[Counter[str]] = [Counter() for _ in shares]
    for group in sorted(members, key=lambda group: draw(*seed, group)):
        own = Counter(classes[line] for line in members[group])
        loads = [
            (sum(n * (has[c] + n / 2) / totals[c] for c, n in own.items()) / share, len(part) / share)
            for has, part, share in zip(held, parts, shares, strict=True)
        ]
        emptiest = loads.index(min(loads))
        parts[emptiest] += members[group]
        held[emptiest] += own
    return list(map(sorted, parts))


def _subsample(lines: list[int], classes: Sequence[str], size: float, seed: int) -> list[int]:
    """A smaller one lies within a larger one of the same seed."""
    wanted = round(size * len(lines) if size < 1 else size)
    if not 0 < wanted <= len(lines):
        raise Problem(("subsample",), f"asks for {wanted:,} of the {len(lines):,} training pairs. Change it.")
    totals, seen, places = Counter(classes[line] for line in lines), Counter[str](), {}
    for line in sorted(lines, key=lambda line: draw("subsample", seed, line)):
        places[line] = seen[classes[line]] / totals[classes[line]]
        seen[classes[line]] += 1
    return sorted(sorted(places, key=places.__getitem__)[:wanted])


def split(
    settings: Split, groups: Sequence[str], targets: Iterable[str], dealt: Dealt | None = None
) -> Parts:
    dealt = {} if dealt is None else dealt
    classes = list(map(as_label, targets)) if settings.stratify else [""] * len(groups)
    if settings.stratify and not 0 < len(set(classes)) <= len(groups) / 2:
        raise Problem(("stratify",), "needs a class as each item's 'target', and these are none. Remove it.")
    train, dev, test = list(range(len(groups))), [], []
    if settings.folds:
        if (memo := (settings.folds, settings.stratify, settings.repeat)) not in dealt:
            dealt[memo] = _deal(train, groups, classes, [1] * settings.folds, "test", settings.repeat)
        folds = dealt[memo].copy()
        test = folds.pop(settings.fold - 1)
        train = sorted(line for fold in folds for line in fold)
    elif settings.test:
        train, test = _deal(
            train, groups, classes, [1 - settings.test, settings.test], "test", settings.repeat
        )
    if settings.dev:
        shares = [1 - settings.dev, settings.dev]
        train, dev = _deal(train, groups, classes, shares, "dev", settings.repeat, settings.fold)
    for key, part in (("folds", test), ("test", test), ("dev", dev)):
        if getattr(settings, key) and not (part and train):
            raise Problem(
                (key,),
                f"leaves a part empty: the data has {len(set(groups)):,} groups or different sources, and "
                "each "
                "stays whole. Use fewer folds or another share.",
            )
    if settings.subsample:
        train = _subsample(train, classes, settings.subsample, settings.sample_seed)
    return Parts(train, dev, test)
