"""Download, fine-tune and decode a Hugging Face sequence-to-sequence model."""

import difflib
import math
import os
from typing import Any

import _calling
import _checkpoints
import _language_codes
import _protocol
import _r3f

os.environ["TOKENIZERS_PARALLELISM"] = "false"  # threads are a setting
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # loading would otherwise ask the hub to convert a model
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

_INITIAL, _ORDER, _UPDATE = 0, 1, 2  # the streams of random numbers
_READING = "reading.json"  # how the model is given its source


def _load(where: str, fix: str, changes: "dict[str, Any] | None" = None, **how: Any) -> "tuple[Any, Any]":
    """The model and its tokeniser. Code that comes with a model is never run."""
    import transformers

    how["trust_remote_code"] = False
    try:
        config = transformers.AutoConfig.from_pretrained(where, **how)
        if type(config) not in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            raise ValueError("a %s is no sequence-to-sequence model, as T5 and BART are" % config.model_type)
        _check_names(changes or {}, config.to_dict(), "The model's configuration")
        config.update(changes or {})
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(where, config=config, **how)
        return model, transformers.AutoTokenizer.from_pretrained(where, **how)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        if getattr(error, "errno", None) is not None:  # such as a full disk
            raise
        reason = " ".join(str(error).split())[:400].rstrip(".")
        raise _protocol.JobError("%s cannot be loaded: %s. %s" % (where, reason, fix))


def _check_names(options: "dict[str, Any]", known: "dict[str, Any]", owner: str) -> None:
    """Transformers would take a misspelt setting without a word."""
    for name in sorted(options.keys() - known.keys()):
        near = difflib.get_close_matches(name, list(known), n=1)
        fix = "Did you mean '%s'?" % near[0] if near else "Remove it."
        raise _protocol.JobError("%s has no '%s', which the study's 'options' set. %s" % (owner, name, fix))


def download(job: "dict[str, Any]") -> None:
    fix = "Check 'model' and 'revision', and that this machine reaches huggingface.co. Or name a 'folder'."
    _calling.seed_everything(_INITIAL)  # for weights that the published model lacks
    for part in _load(job["settings"]["model"], fix, revision=job["settings"]["revision"]):
        part.save_pretrained(job["outputs"]["pretrained"])


def _encoded(tokeniser: Any, reading: "dict[str, Any]", sources: "list[str]") -> Any:
    text = [reading["prefix"] + line for line in sources]
    cut = {"truncation": True, "max_length": reading["max_length"]}
    return tokeniser(text, padding=True, return_tensors="pt", return_token_type_ids=False, **cut)


def as_batch(tokeniser: Any, reading: "dict[str, Any]", pairs: "list[tuple[str, str]]", device: str) -> Any:
    batch = _encoded(tokeniser, reading, [source for source, _ in pairs])
    cut = {"truncation": True, "max_length": reading["max_length"]}
    targets = tokeniser(text_target=[t for _, t in pairs], padding=True, return_tensors="pt", **cut)
    batch["labels"] = targets["input_ids"].masked_fill(targets["attention_mask"] == 0, _r3f.IGNORED)
    return batch.to(device)


def _perplexity(model: Any, batches: "list[Any]") -> float:
    import torch

    counts = [int((batch["labels"] != _r3f.IGNORED).sum()) for batch in batches]
    with torch.no_grad():
        losses = [float(model.eval()(**batch, use_cache=False).loss) for batch in batches]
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


def _start(job: "dict[str, Any]", done: int) -> "tuple[Any, Any, dict[str, Any]]":
    settings, folder = job["settings"], job["outputs"]["model"]
    _calling.seed_everything(settings["seed"], _INITIAL)
    pretrained = job["files"].get("folder") or job["inputs"]["pretrained"]
    fix = "Check 'options', and that 'folder' is one that save_pretrained() wrote, tokeniser included."
    where = _checkpoint(folder, done) if done else pretrained
    model, tokeniser = _load(where, fix, settings.get("options"), local_files_only=True)
    positions = getattr(model.config, "max_position_embeddings", None) or math.inf
    reading = {"prefix": settings["prefix"], "max_length": min(settings["max_length"], positions)}
    reading["codes"] = _language_codes.codes(tokeniser, job["allocation"])
    _language_codes.use(tokeniser, reading["codes"])
    _protocol.write_json(os.path.join(folder, _READING), reading)
    return model.to(settings["device"]), tokeniser, reading


def train(job: "dict[str, Any]") -> "dict[str, Any]":
    import numpy
    import torch

    settings, size = job["settings"], job["settings"]["batch_sentences"]
    _calling.prepare_torch(settings)
    pairs, dev, checkpoints = (
        _calling.pairs(job, "train"),
        _calling.pairs(job, "dev"),
        _checkpoints.begin(job),
    )
    done = checkpoints[-1]["checkpoint"] if checkpoints else 0
    per_epoch = math.ceil(len(pairs) / size)
    last = min(settings.get("epochs", math.inf) * per_epoch, settings.get("updates", math.inf))
    stops = _calling.stops(last, settings.get("checkpoint_interval", per_epoch), done)
    model, tokeniser, reading = _start(job, done)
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
            order = numpy.random.default_rng([settings["seed"], _ORDER, epoch]).permutation(len(pairs))
        chosen = [pairs[i] for i in order[position * size : (position + 1) * size]]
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
    _check_names(options, own.to_dict(), "Transformers' generate()")
    chosen = {"num_beams": settings["beam"], "num_return_sequences": settings["rank"], "do_sample": False}
    if not {"max_length", "max_new_tokens"} & {*options, *own.to_diff_dict()}:
        chosen["max_length"] = reading["max_length"]  # Transformers would stop at 20 tokens
    return {**chosen, **options}


def decode(job: "dict[str, Any]", checkpoint: int) -> "list[str]":
    settings, folder = job["settings"], job["inputs"]["model"]
    _calling.prepare_torch(settings)
    model, tokeniser = _load(_checkpoint(folder, checkpoint), "Train it again.", local_files_only=True)
    model.to(settings["device"]).eval()
    reading = _protocol.read_json(os.path.join(folder, _READING))
    # A model of the first release was trained without codes, and is decoded so.
    codes = reading.get("codes") and _language_codes.codes(tokeniser, job["allocation"])
    opening = _language_codes.use(tokeniser, codes)
    generation = {**opening, **_generation(model, reading, settings)}
    _calling.seed_everything(settings["seed"])
    lines = _calling.respaced(job["inputs"]["source"])
    order = sorted((i for i, line in enumerate(lines) if line), key=lambda i: len(lines[i]))
    # <unk> is for a named step to remove.
    markers = {*tokeniser.all_special_ids, *opening.values()} - {tokeniser.unk_token_id}
    outputs = [""] * len(lines)
    for start in range(0, len(order), settings["batch_size"]):
        chosen = order[start : start + settings["batch_size"]]
        batch = _encoded(tokeniser, reading, [lines[i] for i in chosen]).to(settings["device"])
        try:
            beams = model.generate(**batch, **generation)
        except ValueError as error:
            raise _protocol.JobError(
                "Transformers refused to decode: %s Check the study's 'options'." % error
            )
        for index, ids in zip(chosen, beams[settings["rank"] - 1 :: settings["rank"]].tolist()):
            text = tokeniser.decode([i for i in ids if i not in markers], clean_up_tokenization_spaces=False)
            outputs[index] = " ".join(text.split())  # a model can write a line feed
    return outputs


if __name__ == "__main__":
    _protocol.main(
        {"download": download, "train": train, "predict": _checkpoints.predictor(decode)},
        modules=["torch", "transformers", "tokenizers", "numpy"],
    )
