"""Which checkpoint decodes, by the same rules for every toolkit. Test data plays no part."""

import math
import os
import shutil

import _protocol

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional  # noqa: F401

    Job = Dict[str, Any]

_LIST = "checkpoints.json"
_PROGRESS = "progress.json"


def discard(model):
    # type: (str) -> None
    shutil.rmtree(model, ignore_errors=True)


def begin(job):
    # type: (Job) -> List[Dict[str, Any]]
    """The checkpoints of an earlier attempt to go on from. If there are none, the model folder is empty."""
    path = os.path.join(job["folder"], _PROGRESS)
    if job["resume"] and os.path.exists(path):
        return _protocol.read_json(path)
    discard(job["outputs"]["model"])
    os.makedirs(job["outputs"]["model"])
    return []


def note(job, checkpoints):
    # type: (Job, List[Dict[str, Any]]) -> None
    """Call it once a checkpoint's files are whole, so that `begin` never finds half of one."""
    _protocol.write_json(os.path.join(job["folder"], _PROGRESS), checkpoints)


def stalled(job, checkpoints):
    # type: (Job, List[Dict[str, Any]]) -> bool
    """Whether the study's `patience` has run out. Only a lower dev perplexity is a gain."""
    best, since = float("inf"), 0
    for checkpoint in checkpoints:
        gain = checkpoint["dev_perplexity"] < best
        best, since = (checkpoint["dev_perplexity"], 0) if gain else (best, since + 1)
    return since >= job["settings"].get("patience", float("inf"))


def record(job, checkpoints):
    # type: (Job, List[Dict[str, Any]]) -> List[Dict[str, Any]]
    """Training lists what it kept, oldest first, each as `{"checkpoint": ..., "dev_perplexity": ...}`."""
    usable = [
        c for c in checkpoints if not (math.isnan(c["dev_perplexity"]) or math.isinf(c["dev_perplexity"]))
    ]
    if not usable:
        raise _protocol.JobError(
            "Training left no usable checkpoint. It may have diverged: lower 'learning_rate'.", by_itself=True
        )
    _protocol.write_json(os.path.join(job["outputs"]["model"], _LIST), usable)
    return usable


def predictor(decode):
    # type: (Callable[[Job, Any], List[str]]) -> Callable[[Job], Optional[Dict[str, Any]]]
    """The `predict` action, given a function that decodes the job's source with one checkpoint."""

    def predict(job):
        # type: (Job) -> Optional[Dict[str, Any]]
        listed = _protocol.read_json(os.path.join(job["inputs"]["model"], _LIST))
        rule = job["settings"]["checkpoint"]
        if rule == "each":
            outputs = [{"checkpoint": c["checkpoint"], "lines": decode(job, c["checkpoint"])} for c in listed]
            _protocol.write_json(job["outputs"]["output"], outputs)
            return None
        if rule == "metric":
            chosen = _protocol.read_json(job["inputs"]["selection"])
        else:
            chosen = listed[-1] if rule == "last" else min(listed, key=lambda c: c["dev_perplexity"])
        _protocol.write_predictions(job, decode(job, chosen["checkpoint"]))
        return {"checkpoint": chosen["checkpoint"]}

    return predict
