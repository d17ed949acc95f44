"""Train and decode with Sockeye 1, on MXNet. This file runs on Python 3.7."""

from typing import Any
from unittest import mock

import _checkpoints
import _protocol
import _sockeye

# Sockeye 3's defaults, wherever Sockeye 1 has a flag for them, so that one study means one model in both.
LIKE_SOCKEYE_3 = {
    "weight-tying": True,
    "weight-tying-type": "src_trg_softmax",
    "pad-vocab-to-multiple-of": 8,
    "max-seq-len": 95,
    "max-num-checkpoint-not-improved": -1,
    "learning-rate-reduce-factor": 0.9,
    "learning-rate-decay-param-reset": True,
    "learning-rate-decay-optimizer-states-reset": "best",
}
# The worker has claimed a GPU already, and hidden the others.
DEVICE = {"device-ids": 0, "disable-device-locking": True}


def _in_own_words(options: "dict[str, Any]") -> "dict[str, Any]":
    """Sockeye 3's way to switch off two of its defaults."""
    options = dict(options)
    if options.get("weight-tying-type") == "none":
        options.update({"weight-tying": False, "weight-tying-type": None})
    if options.pop("no-reload-on-learning-rate-reduce", False):
        options["learning-rate-decay-param-reset"] = False
        options["learning-rate-decay-optimizer-states-reset"] = "off"
    return options


def _with_last_checkpoint(fit: Any, added: "list[dict[str, Any]]") -> Any:
    """Sockeye 1 throws away the updates after its last full interval. Sockeye 3 keeps them, and so do we."""

    def fit_and_keep(trainer: Any, **arguments: Any) -> Any:
        state = fit(trainer, **arguments)
        if state.batches % (arguments["checkpoint_interval"] * trainer.update_interval):
            state.checkpoint += 1
            trainer._save_params()
            perplexity = trainer._create_eval_metric("perplexity")
            trainer._evaluate(arguments["validation_iter"], perplexity)
            added.append({"checkpoint": state.checkpoint, "dev_perplexity": perplexity.get()[1]})
        return state

    return fit_and_keep


def _parameters(model: str, checkpoint: int) -> int:
    import mxnet

    weights = mxnet.nd.load(_sockeye.parameters_file(model, checkpoint))
    return sum(int(array.size) for array in weights.values())


def train(job: "dict[str, Any]") -> "dict[str, Any]":
    import sockeye.train  # it refuses to load after MXNet

    trainer = sockeye.training.EarlyStoppingTrainer

    settings, model = job["settings"], job["outputs"]["model"]
    job = {**job, "settings": {**settings, "options": _in_own_words(settings.get("options", {}))}}
    last: "list[dict[str, Any]]" = []
    with mock.patch.object(trainer, "fit", _with_last_checkpoint(trainer.fit, last)):
        resumed = _sockeye.train(job, {**LIKE_SOCKEYE_3, **DEVICE})
    checkpoints = _checkpoints.record(job, _sockeye.listed(model) + last)
    parameters = _parameters(model, checkpoints[-1]["checkpoint"])
    return {"parameters": parameters, "checkpoints": checkpoints, "resumed": resumed}


def decode(job: "dict[str, Any]", checkpoint: int) -> "list[str]":
    return _sockeye.decode(job, checkpoint, DEVICE)


if __name__ == "__main__":
    _protocol.main(
        {"train": train, "predict": _checkpoints.predictor(decode)}, modules=["mxnet", "sockeye", "numpy"]
    )
