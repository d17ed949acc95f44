"""The headers that are known without an option. Readers need them to find a table's header row."""

import re
from functools import lru_cache

from .visible import visible

HEADERS = {
    "score": ("score", "scores", "value"),
    "system": ("system", "system_name", "system_id", "method", "model", "model_name"),
    "run": ("run", "seed", "random_seed", "replication", "replicate", "model_id", "run_id"),
    "item": (
        *("item", "item_id", "segment", "segment_id", "sentence_id", "sent_id", "example_id", "sentence"),
        *("question_id", "qid", "query_id", "instance_id", "problem_id", "sample_id", "seg_id"),
    ),
}
"""For each role, the best first."""


@lru_cache(4096)
def plain_header(name: str) -> str:
    """A header without its case and its spacing."""
    return re.sub(r"[\s_-]+", "_", visible(str(name)).casefold())
