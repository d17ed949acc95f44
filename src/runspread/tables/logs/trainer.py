"""Hugging Face's Trainer: the totals that it saves in a model's folder."""

import re
from pathlib import Path
from typing import Any

from ...errors import warn
from .evaluation import Evaluation, number, read_json

# all_results.json is merged on each save, so that old keys survive in it.
BEST_FIRST = (
    ("eval_results.json", "test_results.json", "predict_results.json"),
    ("all_results.json",),
    ("trainer_state.json",),
)
_SCORE = re.compile(r"(eval|test|predict)_.+|perplexity")
_NOT_SCORE = re.compile(r".*(_runtime|_per_second|_samples|_samples_mm|_time|_gen_len|_num_tokens)|.*_mem_.*")


def fits(path: Path, head: str) -> bool:
    named = any(path.name in names for names in BEST_FIRST)
    return named and bool(re.search(r'"((eval|test|predict|train)_\w+|log_history)"\s*:\s*[^\s{"]', head))


def is_spare(path: Path) -> bool:
    """In a folder: a checkpoint, which is no run of its own, or a file that a better one stands beside."""
    rank = next(place for place, names in enumerate(BEST_FIRST) if path.name in names)
    better = (path.with_name(name) for names in BEST_FIRST[:rank] for name in names)
    return path.parent.name.startswith("checkpoint-") or any(map(Path.is_file, better))


def read(path: Path) -> list[Evaluation]:
    log: dict[str, Any] = read_json(path)
    if "log_history" in log:
        log = next((entry for entry in reversed(log["log_history"]) if any(map(_SCORE.fullmatch, entry))), {})
        if log:
            warn(f"{path}: took its last evaluation, at step {log.get('step')}, which need not be the best.")
    return [
        Evaluation(
            path, "", "", name, score, count=log.get(f"{name.partition('_')[0]}_samples"), trained=True
        )
        for name, value in log.items()
        if _SCORE.fullmatch(name) and not _NOT_SCORE.fullmatch(name) and (score := number(value)) is not None
    ]
