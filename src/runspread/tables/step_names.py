"""What steps, epochs and checkpoints are called, in headers and in the names of files."""

import re

from ..text.vocabulary import plain_header

STEP_HEADERS = (
    *("step", "global_step", "training_step", "train_step", "epoch", "checkpoint", "ckpt"),
    *("iteration", "iter", "iter_num", "num_updates", "training_iteration", "timestep"),
    *("tokens_seen", "samples_seen", "examples_seen", "num_input_tokens_seen"),
)
STEP_WORD = r"(?<![a-z])(?:checkpoint|ckpt|step|epoch|iteration|iter)[-_= ]?"
"""What stands before the number of a step in a name."""


def is_step_header(header: str) -> bool:
    """Also after a prefix, as in train/epoch or _step."""
    return re.split(r"[./]", plain_header(header))[-1].lstrip("_") in STEP_HEADERS


def step_fields(pattern: str) -> list[str]:
    """The fields of a pattern that stand where the number of a step does, as in `checkpoint-{n}`."""
    return re.findall(STEP_WORD + r"\{([^\W\d][\w-]*)\}", pattern, re.IGNORECASE)
