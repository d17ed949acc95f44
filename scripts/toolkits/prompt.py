"""Prompt a pretrained Hugging Face model. The jobs of one process share the loaded model."""

import functools
import hashlib
import os
import re
import shutil
from typing import Any

import _calling
import _pretrained
import _protocol

_PLACEHOLDER = re.compile(r"\{(source|source2|target|examples)\}")


def download(job: "dict[str, Any]") -> None:
    _pretrained.download(job, "prompt", dtype="auto")


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def keep(job: "dict[str, Any]") -> "dict[str, Any]":
    """In place of training. The user's folder is copied, since it may change."""
    own = job["files"].get("folder")
    where = own or job["inputs"]["pretrained"]
    model, _ = _pretrained.load(where, "prompt", _pretrained.FOLDER_FIX, local_files_only=True, dtype="auto")
    shutil.rmtree(job["outputs"]["model"], ignore_errors=True)
    copy = shutil.copyfile if own else _link
    shutil.copytree(where, job["outputs"]["model"], copy_function=copy, ignore=shutil.ignore_patterns(".*"))
    return {"parameters": model.num_parameters()}


@functools.lru_cache(maxsize=1)
def _loaded(folder: str, dtype: str, device: str) -> "tuple[Any, Any]":
    print("Loading the model", flush=True)
    model, tokeniser = _pretrained.load(folder, "prompt", "Run it again.", local_files_only=True, dtype=dtype)
    tokeniser.padding_side = "right" if model.config.is_encoder_decoder else "left"
    return model.to(device).eval(), tokeniser


def filled(template: str, source: str, **more: str) -> str:
    """In one pass, so that a brace in the text stays text."""
    values = {"source": source, "examples": "", **more}
    if "{source2}" in template:
        values["source"], tab, values["source2"] = source.partition("\t")
        if not tab:
            raise _protocol.JobError(
                "The prompt has {source2}, but an item has one text. Name two columns, as "
                "'FILE#first+second'."
            )
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def examples(pairs: "list[tuple[str, str]]", settings: "dict[str, Any]") -> "list[tuple[str, str]]":
    """Each with a source of its own. More shots keep the earlier ones."""

    def drawn(found: "list[tuple[str, str]]", *seed: object) -> "list[tuple[str, str]]":
        return sorted(
            found, key=lambda pair: hashlib.sha256("\0".join(map(str, seed + pair)).encode()).digest()
        )

    targets = dict(drawn(pairs, "target", settings["example_seed"]))
    if len(targets) < settings["shots"]:
        raise _protocol.JobError("The training data has only %d sources. Lower 'shots'." % len(targets))
    sources = drawn([(source, "") for source in targets], "source", settings["example_seed"])
    found = [(source, targets[source]) for source, _ in sources[: settings["shots"]]]
    return drawn(found, "order", settings["order_seed"]) if "order_seed" in settings else found


def turns(settings: "dict[str, Any]", shots: "list[tuple[str, str]]", source: str) -> "list[str]":
    """The user's and the model's, in turn."""
    prompt = settings["prompt"]
    if "{examples}" in prompt:
        written = "".join(filled(settings["example"], own, target=target) for own, target in shots)
        return [filled(prompt, source, examples=written)]
    return [
        *(text for own, target in shots for text in (filled(prompt, own), target)),
        filled(prompt, source),
    ]


def _tokens(tokeniser: Any, said: "list[str]", chat: bool) -> "list[int]":
    if chat and tokeniser.chat_template:
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(said)]
        return tokeniser.apply_chat_template(messages, add_generation_prompt=True)
    answered = [q + " " * (not q[-1:].isspace()) + a for q, a in zip(said[::2], said[1::2])]
    return tokeniser("\n\n".join([*answered, said[-1]]), verbose=False)["input_ids"] or [
        tokeniser.eos_token_id
    ]


def _check_lengths(
    prompts: "list[list[int]]", model: Any, tokeniser: Any, settings: "dict[str, Any]"
) -> None:
    limit = settings.get("max_length") or _pretrained.positions(model, tokeniser)
    new = 0 if model.config.is_encoder_decoder else settings["max_new_tokens"]
    for number, prompt in enumerate(prompts, 1):
        if len(prompt) + new > limit:
            raise _protocol.JobError(
                "The prompt for item %d has %d tokens%s, and the model takes %d. Use fewer 'shots' or a "
                "shorter "
                "'prompt'."
                % (number, len(prompt), " and 'max_new_tokens' adds %d" % new if new else "", limit)
            )


def _generation(model: Any, tokeniser: Any, settings: "dict[str, Any]") -> "dict[str, Any]":
    """Sampling is as the study says, whatever the model's own settings."""
    options = settings.get("options", {})
    _pretrained.check_names(options, model.generation_config.to_dict(), "Transformers' generate()")
    chosen = {"do_sample": False, "num_beams": 1, "temperature": None, "top_p": None, "top_k": None}
    if settings["temperature"]:
        chosen.update(do_sample=True, temperature=settings["temperature"], top_p=settings["top_p"])
    chosen.update(max_new_tokens=settings["max_new_tokens"], pad_token_id=tokeniser.pad_token_id)
    return {**chosen, **options}


def _line_ended(tokeniser: Any, skip: int) -> Any:
    import torch

    def ended(ids: Any, *_: Any, **__: Any) -> Any:
        texts = tokeniser.batch_decode(ids[:, skip:], skip_special_tokens=True)
        return torch.tensor(["\n" in text.lstrip() for text in texts], device=ids.device)

    return ended


def predict(job: "dict[str, Any]") -> "dict[str, Any]":
    settings, inputs = job["settings"], job["inputs"]
    _calling.prepare_torch(settings)
    model, tokeniser = _loaded(inputs["model"], settings["dtype"], settings["device"])
    train = [
        _protocol.read_lines(inputs[name]) for name in ("train_source", "train_target") if name in inputs
    ]
    shots = examples(list(zip(*train)), settings) if settings["shots"] else []
    lines = _protocol.read_lines(inputs["source"])
    prompts = [_tokens(tokeniser, turns(settings, shots, line), settings["chat"]) for line in lines]
    _check_lengths(prompts, model, tokeniser, settings)
    generation = _generation(model, tokeniser, settings)
    _calling.seed_everything(settings.get("seed", 0))
    order, outputs = sorted(range(len(lines)), key=lambda i: len(prompts[i])), [""] * len(lines)
    for start in range(0, len(order), settings["batch_size"]):
        chosen = order[start : start + settings["batch_size"]]
        batch = tokeniser.pad({"input_ids": [prompts[i] for i in chosen]}, return_tensors="pt").to(
            model.device
        )
        skip = 0 if model.config.is_encoder_decoder else batch["input_ids"].shape[1]
        stops = [_line_ended(tokeniser, skip)] if settings["first_line"] else []
        try:
            written = model.generate(**batch, **generation, stopping_criteria=stops)[:, skip:]
        except ValueError as error:
            raise _protocol.JobError(
                "Transformers refused to decode: %s Check the study's 'options'." % error
            )
        for index, ids in zip(chosen, written):
            text = tokeniser.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()
            outputs[index] = " ".join((text.partition("\n")[0] if settings["first_line"] else text).split())
    _protocol.write_predictions(job, outputs)
    return {"first_prompt": tokeniser.decode(prompts[0])}


if __name__ == "__main__":
    _protocol.main(
        {"download": download, "train": keep, "predict": predict},
        modules=["torch", "transformers", "tokenizers", "numpy"],
    )
