"""Train word vectors by CBOW with positional weighting."""

import math
import os
from typing import Any

import _protocol
import _vectors

_LAST_RATE = 0.0001  # gensim's


def train(job: dict[str, Any]) -> dict[str, Any]:
    import numpy as np
    import torch
    from _contexts import Corpus
    from _positional import Batch, Model

    settings = job["settings"]
    torch.set_num_threads(settings["threads"])
    corpus = Corpus(job["inputs"]["train_source"], settings["min_count"])
    _vectors.check_vocabulary(len(corpus.words), settings)
    model = Model(
        len(corpus.words), settings["size"], settings["window"], settings["initialisation"], settings["seed"]
    )
    random, losses = np.random.default_rng(settings["seed"]), []
    drawing = {name: settings[name] for name in ("window", "negative", "sample", "batch_size")}
    first_rate = settings["learning_rate"]
    for epoch in range(settings["epochs"]):
        loss, examples = 0.0, 0
        for done, *columns in corpus.epoch(random, **drawing):
            rate = first_rate - max(first_rate - _LAST_RATE, 0) * (epoch + done) / settings["epochs"]
            loss += model.step(Batch(*map(torch.from_numpy, columns)), rate, settings["learn_positions"])
            examples += len(columns[0])
            if not math.isfinite(loss):
                raise _vectors.diverged()
        if not examples:
            raise _protocol.JobError(
                "No line kept two words, so there is no context to learn from. Give more text, with a "
                "sentence or more on each line, or set 'sample: 0'."
            )
        losses.append(loss / examples)
        print(f"epoch {epoch + 1}: loss {losses[-1]:.4f} over {examples} examples", flush=True)
    _vectors.write_vectors(job, corpus.words, corpus.counts.tolist(), model.inputs.numpy())
    np.savetxt(os.path.join(job["outputs"]["model"], "positions.txt"), model.positions.numpy(), "%.9g")
    return {"vocabulary": len(corpus.words), "losses": losses}


if __name__ == "__main__":
    _protocol.main({"train": train}, modules=["torch", "numpy"])
