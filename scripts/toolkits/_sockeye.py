"""What Sockeye 1 and Sockeye 3 have in common: their flags, their model folder and their output."""

import json
import os
import sys
from typing import Any

import _calling
import _checkpoints
import _protocol

# A study's setting, and the flags of Sockeye's that take its value.
TRAIN_FLAGS = {
    "seed": ["seed"],
    "updates": ["max-updates"],
    "checkpoint_interval": ["checkpoint-interval"],
    "patience": ["max-num-checkpoint-not-improved"],
    "layers": ["num-layers"],
    "size": ["transformer-model-size", "num-embed"],
    "heads": ["transformer-attention-heads"],
    "feed_forward": ["transformer-feed-forward-num-hidden"],
    "dropout": ["transformer-dropout-attention", "transformer-dropout-act", "transformer-dropout-prepost"],
    "label_smoothing": ["label-smoothing"],
    "learning_rate": ["initial-learning-rate"],
    "warmup": ["learning-rate-warmup"],
    "batch_words": ["batch-size"],
    "max_length": ["max-seq-len"],
    "min_count": ["word-min-count"],
}
TRANSLATE_FLAGS = {"seed": ["seed"], "beam": ["beam-size"], "batch_size": ["batch-size"]}


def parameters_file(model: str, checkpoint: int) -> str:
    return os.path.join(model, "params.%05d" % checkpoint)


def listed(model: str) -> "list[dict[str, Any]]":
    """The checkpoints that were measured and are still there, which keep-last-params can change."""
    path = os.path.join(model, "metrics")
    rows = [line.split("\t") for line in _protocol.read_lines(path)] if os.path.exists(path) else []
    named = [(int(row[0]), dict(cell.split("=", 1) for cell in row[1:])) for row in rows]
    return [
        {"checkpoint": number, "dev_perplexity": float(cells["perplexity-val"])}
        for number, cells in named
        if os.path.exists(parameters_file(model, number))
    ]


def _copy(path: str, job: "dict[str, Any]", name: str) -> str:
    copy = os.path.join(job["folder"], name + ".tmp")
    _protocol.write_lines(copy, _calling.respaced(path))
    return copy


def _call(module: Any, values: "dict[str, Any]", settings: "dict[str, Any]") -> None:
    from sockeye import arguments
    from sockeye.utils import SockeyeError

    parser = arguments.ConfigArgumentParser()
    getattr(arguments, "add_%s_cli_args" % module.__name__.rpartition(".")[2])(parser)
    values = {name: value for name, value in values.items() if value is not None}
    sys.argv = [module.__name__] + _calling.words({"use-cpu": settings["device"] == "cpu", **values}, parser)
    try:
        module.main()
    except SockeyeError as error:
        raise _protocol.JobError("Sockeye stopped: %s" % error, by_itself="diverge" in str(error).lower())
    except SystemExit as stop:
        if stop.code:
            raise _protocol.JobError(
                "Sockeye refused its settings, for the reason above. Check the study's 'options'."
            )


def train(job: "dict[str, Any]", defaults: "dict[str, Any]") -> bool:
    """`defaults` are flags that the study can override. Says whether an earlier attempt was continued."""
    import sockeye.train

    settings, model = job["settings"], job["outputs"]["model"]
    resumed = bool(job["resume"] and os.path.isdir(os.path.join(model, "training_state")) and listed(model))
    if not resumed:
        _checkpoints.discard(model)
    text = {name: _copy(path, job, name) for name, path in job["inputs"].items()}
    fixed = {
        "source": text["train_source"],
        "target": text["train_target"],
        "validation-source": text["dev_source"],
        "validation-target": text["dev_target"],
        "output": model,
        "decode-and-evaluate": 0,  # the checkpoint is chosen by dev perplexity, which needs no decoding
    }
    _call(sockeye.train, {**fixed, **defaults, **_calling.flag_values(settings, TRAIN_FLAGS)}, settings)
    for path in text.values():
        os.remove(path)
    return resumed


def decode(job: "dict[str, Any]", checkpoint: int, defaults: "dict[str, Any]") -> "list[str]":
    import sockeye.translate

    settings = job["settings"]
    source, raw = _copy(job["inputs"]["source"], job, "source"), os.path.join(job["folder"], "output.tmp")
    fixed = {"models": job["inputs"]["model"], "checkpoints": checkpoint, "input": source, "output": raw}
    values = {**fixed, **defaults, **_calling.flag_values(settings, TRANSLATE_FLAGS)}
    if settings["rank"] > 1:
        values.update({"nbest-size": settings["rank"], "output-type": "json"})
    _call(sockeye.translate, values, settings)
    lines = _protocol.read_lines(raw)
    for path in filter(os.path.exists, (source, raw, raw + ".log")):
        os.remove(path)
    if settings["rank"] > 1:
        return [(json.loads(line).get("translations") or [""])[-1] for line in lines]
    return lines
