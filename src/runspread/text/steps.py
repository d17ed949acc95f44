"""The post-processing steps, loaded from the file that the pipeline's worker uses."""

from collections.abc import Sequence

from ..errors import InputError, suggest
from ..system.locations import worker_module

_worker = worker_module("_steps")
STEPS: tuple[str, ...] = tuple(_worker.STEPS)


def apply_steps(lines: Sequence[str], steps: Sequence[str], language: str = "en") -> list[str]:
    for step in steps:
        if step not in STEPS:
            raise InputError(f"There is no post-processing step '{step}'. {suggest(step, STEPS)}")
    return _worker.apply_steps(lines, steps, language)
