"""Download, fine-tune and decode a Hugging Face model that writes text or gives labels."""

import math
import os
from typing import Any

import _calling
import _checkpoints
import _labelling
import _language_codes
import _pretrained
import _protocol
import _r3f

_INITIAL, _ORDER, _UPDATE = 0, 1, 2  # the streams of random numbers
_READING = "reading.json"  # how the model is given its source


def download(job: "dict[str, Any]") -> None:
    _pretrained.download(job, "generate" if job["settings"].get("head", True) else "body")


def _encoded(tokeniser: Any, reading: "dict[str, Any]", sources: "list[str]") -> Any:
    text = [reading["prefix"] + line for line in sources]
    cut = {"truncation": True, "max_length": reading["max_length"]}
    return tokeniser(text, padding=True, return_tensors="pt", return_token_type_ids=False, **cut)


def as_batch(tokeniser: Any, reading: "dict[str, Any]", pairs: "list[tuple[str, str]]", device: str) -> Any:
    if "task" in reading:
        return _labelling.as_batch(tokeniser, reading, pairs, device)
    batch = _encoded(tokeniser, reading, [source for source, _ in pairs])
    cut = {"truncation": True, "max_length": reading["max_length"]}
    targets = tokeniser(text_target=[t for _, t in pairs], padding=True, return_tensors="pt", **cut)
    batch["labels"] = targets["input_ids"].masked_fill(targets["attention_mask"] == 0, _r3f.IGNORED)
    return batch.to(device)


def _perplexity(model: Any, batches: "list[Any]") -> float:
    import torch

    counts = [int((batch["labels"] != _r3f.IGNORED).sum()) for batch in batches]
    with torch.no_grad():
        losses = [float(_r3f.forward(model.eval(), batch).loss) for batch in batches]
    return math.exp(min(sum(loss * count for loss, count in zip(losses, counts)) / sum(counts), 100))


def _rate(update: int, last: int, settings: "dict[str, Any]") -> float:
    """`update` counts from 1. The rate is at its peak straight after the warm-up, and never zero."""
    warmup = settings["warmup"]
    share = update / (warmup + 1) if update <= warmup else (last - update + 1) / (last - warmup)
    return settings["learning_rate"] * share


def _checkpoint(model: str, update: int) -> str:
    return os.path.join(model, "update-%d" % update)


def _adam_state(job: "dict[str, Any]", update: int) -> str:
    """Twice the model's size, and needed only to resume, so only the newest is kept."""
    return os.path.join(job["folder"], "adam-%d.tmp" % update)


def _start(
    job: "dict[str, Any]", done: int, pairs: "list[tuple[str, str]]"
) -> "tuple[Any, Any, dict[str, Any]]":
    settings, folder = job["settings"], job["outputs"]["model"]
    _calling.seed_everything(settings["seed"], _INITIAL)
    where = _checkpoint(folder, done) if done else job["files"].get("folder") or job["inputs"]["pretrained"]
    task = settings.get("task", "generate")
    reading = {} if task == "generate" else _labelling.reading(task, pairs)
    head = _labelling.head(reading) if reading else None
    model, tokeniser = _pretrained.load(
        where,
        task,
        _pretrained.FOLDER_FIX,
        settings.get("options"),
        head,
        local_files_only=True,
        ignore_mismatched_sizes=bool(head),
    )
    positions = getattr(model.config, "max_position_embeddings", None) or math.inf
    positions = _pretrained.positions(model, tokeniser) if head else positions
    reading.update(prefix=settings["prefix"], max_length=min(settings["max_length"], positions))
    reading["codes"] = _language_codes.codes(tokeniser, job["allocation"])
    _language_codes.use(tokeniser, reading["codes"])
    _protocol.write_json(os.path.join(folder, _READING), reading)
    if settings.get("freeze"):
        model.base_model.requires_grad_(False)
    return model.to(settings["device"]), tokeniser, reading


def _batches(pairs: "list[tuple[str, str]]", settings: "dict[str, Any]", epoch: int) -> "list[list[int]]":
    import numpy

    random = numpy.random.default_rng([settings.get("order_seed", settings["seed"]), _ORDER, epoch])
    order, size = random.permutation(len(pairs)).tolist(), settings["batch_sentences"]
    if settings.get("by_length"):  # within pools of 50 batches, so that each epoch has other neighbours
        pools = (order[start : start + 50 * size] for start in range(0, len(order), 50 * size))
        order = [i for pool in pools for i in sorted(pool, key=lambda i: len(pairs[i][0]))]
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[i] for i in random.permutation(len(batches))] if settings.get("by_length") else batches


def train(job: "dict[str, Any]") -> "dict[str, Any]":
    import torch

    settings, size = job["settings"], job["settings"]["batch_sentences"]
    _calling.prepare_torch(settings)
    read = _labelling.items if "task" in settings else _calling.pairs
    pairs, dev, checkpoints = read(job, "train"), read(job, "dev"), _checkpoints.begin(job)
    done = checkpoints[-1]["checkpoint"] if checkpoints else 0
    per_epoch = math.ceil(len(pairs) / size)
    last = min(settings.get("epochs", math.inf) * per_epoch, settings.get("updates", math.inf))
    stops = _calling.stops(last, settings.get("checkpoint_interval", per_epoch), done)
    model, tokeniser, reading = _start(job, done, pairs)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    if done and stops and not _checkpoints.stalled(job, checkpoints):
        adam.load_state_dict(torch.load(_adam_state(job, done), map_location="cpu"))
    dev_batches = [
        as_batch(tokeniser, reading, dev[i : i + size], settings["device"]) for i in range(0, len(dev), size)
    ]
    order = None
    for update in range(done + 1, last + 1):
        if _checkpoints.stalled(job, checkpoints):
            break
        epoch, position = divmod(update - 1, per_epoch)
        if order is None or position == 0:
            order = _batches(pairs, settings, epoch)
        chosen = [pairs[i] for i in order[position]]
        # With a seed for each update, R3F's second pass does not move the dropout of later first passes.
        _calling.seed_everything(settings["seed"], _UPDATE, update)
        loss = _r3f.loss(model.train(), as_batch(tokeniser, reading, chosen, settings["device"]), settings)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.param_groups[0]["lr"] = _rate(update, last, settings)
        adam.step()
        adam.zero_grad()
        if update % 100 == 0 or update in stops:
            print("Update %d of %d: loss %g" % (update, last, loss.item()), flush=True)
        if update in stops:
            for part in (model, tokeniser):
                part.save_pretrained(_checkpoint(job["outputs"]["model"], update))
            if update < last:
                torch.save(adam.state_dict(), _adam_state(job, update))
            checkpoints.append({"checkpoint": update, "dev_perplexity": _perplexity(model, dev_batches)})
            _checkpoints.note(job, checkpoints)
            print("Dev perplexity %g" % checkpoints[-1]["dev_perplexity"], flush=True)
            for path in filter(os.path.exists, [_adam_state(job, c["checkpoint"]) for c in checkpoints[:-1]]):
                os.remove(path)
    for path in filter(os.path.exists, [_adam_state(job, checkpoints[-1]["checkpoint"])]):
        os.remove(path)
    return {
        "parameters": model.num_parameters(only_trainable=True),
        "checkpoints": _checkpoints.record(job, checkpoints),
        "resumed": bool(done),
        "language_codes": reading["codes"],
    }


def _generation(model: Any, reading: "dict[str, Any]", settings: "dict[str, Any]") -> "dict[str, Any]":
    """What the study sets, over the model's own generation settings."""
    options, own = settings.get("options", {}), model.generation_config
    _pretrained.check_names(options, own.to_dict(), "Transformers' generate()")
    chosen = {"num_beams": settings["beam"], "num_return_sequences": settings["rank"], "do_sample": False}
    if not {"max_length", "max_new_tokens"} & {*options, *own.to_diff_dict()}:
        chosen["max_length"] = reading["max_length"]  # Transformers would stop at 20 tokens
    return {**chosen, **options}


def _most_tokens(model: Any, generation: "dict[str, Any]") -> int:
    """That generate() may write. Its max_length counts the token that the decoder starts from."""
    arguments = {**model.generation_config.to_dict(), **generation}
    return arguments["max_new_tokens"] or arguments["max_length"] - 1


def _decoded(job: "dict[str, Any]", checkpoint: int) -> "tuple[list[str], int]":
    """The outputs, and how many of them were cut off at the limit on their length."""
    settings, folder = job["settings"], job["inputs"]["model"]
    _calling.prepare_torch(settings)
    reading = _protocol.read_json(os.path.join(folder, _READING))
    model, tokeniser = _pretrained.load(
        _checkpoint(folder, checkpoint),
        reading.get("task", "generate"),
        "Train it again.",
        local_files_only=True,
    )
    model.to(settings["device"]).eval()
    if "task" in reading:
        items = _protocol.read_lines(job["inputs"]["source"])
        return _labelling.predict(model, tokeniser, reading, items, settings["batch_size"]), 0
    opening = _language_codes.use(tokeniser, _language_codes.codes(tokeniser, job["allocation"]))
    generation = {**opening, **_generation(model, reading, settings)}
    _calling.seed_everything(settings["seed"])
    lines = _calling.respaced(job["inputs"]["source"])
    order = sorted((i for i, line in enumerate(lines) if line), key=lambda i: len(lines[i]))
    # <unk> is for a named step to remove.
    markers = {*tokeniser.all_special_ids, *opening.values()} - {tokeniser.unk_token_id}
    outputs, cut_off, limit = [""] * len(lines), 0, _most_tokens(model, generation)
    for start in range(0, len(order), settings["batch_size"]):
        chosen = order[start : start + settings["batch_size"]]
        batch = _encoded(tokeniser, reading, [lines[i] for i in chosen])
        beams = _pretrained.generate(model, batch, generation)
        for index, ids in zip(chosen, beams[settings["rank"] - 1 :: settings["rank"]].tolist()):
            if _pretrained.is_cut_off(ids[1:], limit, model, generation):
                cut_off += 1
            text = tokeniser.decode([i for i in ids if i not in markers], clean_up_tokenization_spaces=False)
            outputs[index] = " ".join(text.split())  # a model can write a line feed
    return outputs, cut_off


def predict(job: "dict[str, Any]") -> "dict[str, Any] | None":
    counted = {}

    def decode(job: "dict[str, Any]", checkpoint: int) -> "list[str]":
        outputs, counted["cut_off"] = _decoded(job, checkpoint)
        return outputs

    details = _checkpoints.predictor(decode)(job)
    return details and {**details, **counted}


if __name__ == "__main__":
    _protocol.main(
        {"download": download, "train": train, "predict": predict},
        modules=["torch", "transformers", "tokenizers", "numpy"],
    )
