"""What systems, metrics and lists are called where people read them."""

import itertools
import re
from collections.abc import Sequence

from ..analysis.results import Block
from ..design.design import Design

_LONG = 24  # characters
_SAYS_NOTHING = re.compile(r"[\d.e+-]+[kmb]?|.|on|off|yes|no|true|false|none|default", re.IGNORECASE)
_METRICS = (
    "SARI BLEU chrF chrF++ TER WER CER FKGL MCC RMSE MSE MAE METEOR COMET BLEURT BERTScore SAMSA F1 AUC EM"
)
_SPELLINGS = {name.lower(): name for name in _METRICS.split()} | {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougel": "ROUGE-L",
    "rougelsum": "ROUGE-Lsum",
    "macro-f1": "macro-F1",
    "f1-token": "token F1",
    "pearson": "Pearson’s r",
    "sari-legacy": "SARI (legacy)",
    "sari-xu": "SARI (Xu)",
    "sari-nts": "SARI (NTS)",
    "sari-hf": "SARI (HF)",
    "bleu-nts": "BLEU (NTS)",
}


def metric_name(block: Block) -> str:
    """As papers write it."""
    name, _, options = block.metric.partition(":")
    written = _SPELLINGS.get(name.lower())
    if written is None:
        return block.metric
    return f"{written} ({options})" if options else written


def place_name(block: Block) -> str:
    """Its test set, and its levels of --by."""
    parts = [block.test_set or "", *(f"{name}={level}" for name, level in block.levels.items())]
    return ", ".join(filter(None, parts))


def title_of(block: Block) -> str:
    place = place_name(block)
    return f"{block.metric} ({place})" if place else block.metric


def unit_of(block: Block) -> str:
    """What its items are called."""
    if block.known and block.known.of_labels:
        return "items"
    return "questions" if block.known and block.known.name == "analogy" else block.panel.scores.unit


def task_noun(block: Block) -> str:
    """What each of the tasks that it is over is called."""
    column = (block.design.over or "").lower()
    if "dataset" in column:
        return "dataset"
    is_test_set = block.design.over == block.design.columns.test_set and "task" not in column
    return "test set" if is_test_set and not block.design.everything.fixed else "task"


def block_name(block: Block) -> str:
    name = " on ".join(filter(None, [metric_name(block), place_name(block)]))
    return f"{name} over {len(block.tasks)} {task_noun(block)}s" if len(block.tasks) > 1 else name


def _trimmed(levels: list[str]) -> dict[str, str]:
    """Without an owner or a folder, and long ones without the start that all share, if they stay apart."""
    short = [
        level.rstrip("/").rpartition("/")[2] if re.fullmatch(r"[\w.~/-]{3,}", level) else level
        for level in levels
    ]
    if len(set(short)) < len(levels) or any(_SAYS_NOTHING.fullmatch(s) for s in set(short) - set(levels)):
        short = levels
    if len(short) > 1 and max(map(len, short)) > _LONG:
        shared = itertools.takewhile(lambda own: len(set(own)) == 1, zip(*short, strict=False))
        start = re.sub(r"[^\W_]*$", "", "".join(own[0] for own in shared))
        if len(start) > 8 and start not in short:
            short = [f"…{name.removeprefix(start)}" for name in short]
    return dict(zip(levels, short, strict=True))


def _words(design: Design, column: str, columns: dict[str, list[str]]) -> dict[str, str]:
    """For each level. One such as 120 says nothing without its factor, and keeps it."""
    elsewhere = {level for other, own in columns.items() if other != column for level in own}
    unclear = any(_SAYS_NOTHING.fullmatch(level) or level in elsewhere for level in columns[column])
    prefix = f"{column}=" if unclear and not design.speaks_for_itself(column) else ""
    return {level: prefix + short for level, short in _trimmed(columns[column]).items()}


def short_names(design: Design) -> dict[str, str]:
    """By each system's full name."""
    systems = design.systems
    columns = {
        column: list(dict.fromkeys(filter(None, (levels[column] for levels in systems.values()))))
        for column in design.system
    }
    words = {
        column: _words(design, column, columns)
        for column, levels in columns.items()
        if len(systems) == 1 or any(own[column] not in levels[:1] for own in systems.values())
    }
    found = {
        name: "+".join(words[column][level] for column, level in levels.items() if level and column in words)
        or name
        for name, levels in systems.items()
    }
    return found if len(set(found.values())) == len(found) else {name: name for name in systems}


def listed(names: Sequence[str], most: int = 4, word: str = "and") -> str:
    """a, b and c; or a, b, c and 5 more."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def slugs(titles: Sequence[str]) -> list[str]:
    """For files and labels: one for each title, and no two alike."""
    taken: dict[str, None] = {}
    for title in titles:
        stem = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "score"
        numbered = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
        taken[next(name for name in numbered if name not in taken)] = None
    return list(taken)
