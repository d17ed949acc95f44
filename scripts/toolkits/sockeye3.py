"""Train and decode with Sockeye 3."""

import os
from typing import Any

import _calling
import _checkpoints
import _protocol
import _sockeye

# From torch 2.6 on, Sockeye could not otherwise read back the training state that it wrote itself.
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"


def _parameters(model: str, checkpoint: int) -> int:
    """Those that are trained. The file also holds fixed position tables, and tied weights twice."""
    import torch
    from sockeye.model import load_model

    loaded, _, _ = load_model(model, torch.device("cpu"), checkpoint=checkpoint)
    return sum(tensor.numel() for tensor in loaded.parameters() if tensor.requires_grad)


def train(job: "dict[str, Any]") -> "dict[str, Any]":
    _calling.prepare_torch(job["settings"])
    resumed, model = _sockeye.train(job, {}), job["outputs"]["model"]
    checkpoints = _checkpoints.record(job, _sockeye.listed(model))
    parameters = _parameters(model, checkpoints[-1]["checkpoint"])
    return {"parameters": parameters, "checkpoints": checkpoints, "resumed": resumed}


def decode(job: "dict[str, Any]", checkpoint: int) -> "list[str]":
    from torch.backends.cuda import matmul

    _calling.prepare_torch(job["settings"])
    before = matmul.allow_tf32  # Sockeye only ever switches it on, and the next decoding may not want it
    try:
        return _sockeye.decode(job, checkpoint, {"no-logfile": True})
    finally:
        matmul.allow_tf32 = before


if __name__ == "__main__":
    _protocol.main(
        {"train": train, "predict": _checkpoints.predictor(decode)}, modules=["torch", "sockeye", "numpy"]
    )
