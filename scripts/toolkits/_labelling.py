"""Classification and regression: an item is a text, or two with a tab between, and its target one label."""

import re
import statistics
from typing import Any

import _protocol


def _label(line: str) -> str:
    return re.sub(r"^(-?\d+)\.0*$", r"\1", line.strip())  # as the metrics read it


def items(job: "dict[str, Any]", split: str) -> "list[tuple[str, str]]":
    sources, targets = (
        _protocol.read_lines(job["inputs"]["%s_%s" % (split, s)]) for s in ("source", "target")
    )
    return list(zip(sources, map(_label, targets)))


def reading(task: str, train: "list[tuple[str, str]]") -> "dict[str, Any]":
    """What decoding must know of the training data. Numbers are learned as standard scores."""
    found: "dict[str, Any]" = {"task": task, "pairs": all(source.count("\t") == 1 for source, _ in train)}
    if task == "classify":
        return {**found, "labels": sorted({label for _, label in train})}
    values = [float(target) for _, target in train]
    return {**found, "mean": statistics.fmean(values), "sd": statistics.pstdev(values) or 1.0}


def head(reading: "dict[str, Any]") -> "dict[str, Any]":
    labels = reading.get("labels", ["value"])
    return {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: number for number, label in enumerate(labels)},
        "problem_type": "single_label_classification" if "labels" in reading else "regression",
    }


def encoded(tokeniser: Any, reading: "dict[str, Any]", sources: "list[str]") -> Any:
    parts = [(reading["prefix"] + line).partition("\t") for line in sources]
    texts = (
        [[p[0] for p in parts], [p[2] for p in parts]] if reading["pairs"] else [list(map("".join, parts))]
    )
    if tokeniser.sep_token is None:  # GPT-2 would glue a pair together, and have no token for an empty text
        texts = [["\n".join(own) or "\n" for own in zip(*texts)]]
    cut = {"truncation": True, "max_length": reading["max_length"]}
    return tokeniser(*texts, padding=True, return_tensors="pt", **cut)


def as_batch(tokeniser: Any, reading: "dict[str, Any]", pairs: "list[tuple[str, str]]", device: str) -> Any:
    import torch

    batch = encoded(tokeniser, reading, [source for source, _ in pairs])
    if "labels" in reading:
        batch["labels"] = torch.tensor([reading["labels"].index(label) for _, label in pairs])
    else:
        batch["labels"] = torch.tensor([(float(x) - reading["mean"]) / reading["sd"] for _, x in pairs])
    return batch.to(device)


def predict(
    model: Any, tokeniser: Any, reading: "dict[str, Any]", lines: "list[str]", size: int
) -> "list[str]":
    import torch

    order, outputs = sorted(range(len(lines)), key=lambda i: len(lines[i])), [""] * len(lines)
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        with torch.no_grad():
            logits = model(**encoded(tokeniser, reading, [lines[i] for i in chosen]).to(model.device)).logits
        for index, row in zip(chosen, logits):
            if "labels" in reading:
                outputs[index] = reading["labels"][int(row.argmax())]
            else:
                outputs[index] = "%.7g" % (reading["mean"] + reading["sd"] * float(row))
    return outputs
