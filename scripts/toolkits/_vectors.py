"""What the toolkits for word vectors share."""

import os
from collections.abc import Sequence
from typing import Any

import _protocol


def check_vocabulary(size: int, settings: dict[str, Any]) -> None:
    if size < 2:
        raise _protocol.JobError(
            f"Fewer than two words occur {settings['min_count']} times in the training text. "
            "Give more text, or lower 'min_count'."
        )


def diverged() -> Exception:
    return _protocol.JobError(
        "Training diverged: some vectors are not finite. Lower 'learning_rate'.", by_itself=True
    )


def write_vectors(job: dict[str, Any], words: Sequence[str], counts: Sequence[int], matrix: Any) -> None:
    """In word2vec's binary format. The words come most frequent first, which a limit relies on."""
    import numpy as np

    if not np.isfinite(matrix).all():
        raise diverged()
    with open(job["outputs"]["output"], "wb") as stream:
        stream.write(b"%d %d\n" % matrix.shape)
        for word, vector in zip(words, matrix):
            stream.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")
    os.makedirs(job["outputs"]["model"], exist_ok=True)
    _protocol.write_lines(
        os.path.join(job["outputs"]["model"], "vocabulary.txt"),
        (f"{word} {count}" for word, count in zip(words, counts)),
    )
