"""Prompt a pretrained Hugging Face model. The jobs of one process share the loaded model."""

import functools
import os
import shutil
from typing import Any

import _calling
import _pretrained
import _prompts
import _protocol
import _reasoning


def download(job: "dict[str, Any]") -> None:
    _pretrained.download(job, "prompt", dtype="auto")


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def keep(job: "dict[str, Any]") -> "dict[str, Any]":
    """In place of training. The user's folder is copied, since it may change."""
    folder = job["files"].get("folder")
    where = folder or job["inputs"]["pretrained"]
    model, _ = _pretrained.load(where, "prompt", _pretrained.FOLDER_FIX, local_files_only=True, dtype="auto")
    shutil.rmtree(job["outputs"]["model"], ignore_errors=True)
    copy = shutil.copyfile if folder else _link
    shutil.copytree(where, job["outputs"]["model"], copy_function=copy, ignore=shutil.ignore_patterns(".*"))
    return {"parameters": model.num_parameters()}


@functools.lru_cache(maxsize=1)
def _loaded(folder: str, dtype: str, device: str) -> "tuple[Any, Any]":
    print("Loading the model", flush=True)
    model, tokeniser = _pretrained.load(folder, "prompt", "Run it again.", local_files_only=True, dtype=dtype)
    tokeniser.padding_side = "right" if model.config.is_encoder_decoder else "left"
    return model.to(device).eval(), tokeniser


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


class _Reader:
    """Reads the answer in the tokens that a model has written."""

    def __init__(self, tokeniser: Any) -> None:
        self._tokeniser = tokeniser
        added = {number for number, token in tokeniser.added_tokens_decoder.items() if token.special}
        special = {n: tokeniser.convert_ids_to_tokens(n) for n in added | set(tokeniser.all_special_ids)}
        self._marks = [token for token in special.values() if _reasoning.is_mark(token)]
        self._skipped = {number for number, token in special.items() if token not in self._marks}

    def answer(self, opened: str, ids: "list[int]") -> str:
        """`opened` is the mark with which the prompt began the reasoning, if it did."""
        kept = [number for number in ids if number not in self._skipped]
        text = self._tokeniser.decode(kept, clean_up_tokenization_spaces=False)
        return _reasoning.answer(opened + text, self._marks)

    def line_ended(self, opened: "list[str]", skip: int) -> Any:
        """A stopping criterion of generate(), for a batch whose prompts take `skip` tokens."""
        import torch

        def ended(ids: Any, *_: Any, **__: Any) -> Any:
            beams = len(ids) // len(opened)
            answers = (self.answer(opened[i // beams], row) for i, row in enumerate(ids[:, skip:].tolist()))
            return torch.tensor(["\n" in answer for answer in answers], device=ids.device)

        return ended


def _prompts_of(job: "dict[str, Any]", tokeniser: Any) -> "list[list[int]]":
    settings, inputs = job["settings"], job["inputs"]
    drawn = []
    if settings["shots"]:
        sides = [_protocol.read_lines(inputs[name]) for name in ("train_source", "train_target")]
        drawn = _prompts.candidates(list(zip(*sides)), settings["example_seed"])
    template = tokeniser.get_chat_template() if tokeniser.chat_template else ""
    _prompts.check_arguments(template, settings.get("template_arguments", {}))
    items = _protocol.read_lines(inputs["source"])
    said = (_prompts.turns(settings, _prompts.examples(drawn, item, settings), item) for item in items)
    return [_prompts.tokens(tokeniser, turns, settings) for turns in said]


def predict(job: "dict[str, Any]") -> "dict[str, Any]":
    settings = job["settings"]
    _calling.prepare_torch(settings)
    model, tokeniser = _loaded(job["inputs"]["model"], settings["dtype"], settings["device"])
    prompts, reader = _prompts_of(job, tokeniser), _Reader(tokeniser)
    _check_lengths(prompts, model, tokeniser, settings)
    generation = _generation(model, tokeniser, settings)
    _calling.seed_everything(settings.get("seed", 0))
    order = sorted(range(len(prompts)), key=lambda i: len(prompts[i]))
    outputs, cut_off = [""] * len(prompts), 0
    for start in range(0, len(order), settings["batch_size"]):
        chosen = order[start : start + settings["batch_size"]]
        batch = tokeniser.pad({"input_ids": [prompts[i] for i in chosen]}, return_tensors="pt")
        # A sequence-to-sequence model starts from a token of its own, and any other from the prompt.
        skip = 1 if model.config.is_encoder_decoder else batch["input_ids"].shape[1]
        opened = [_reasoning.left_open(tokeniser.decode(prompts[i])) for i in chosen]
        stops = [reader.line_ended(opened, skip)] if settings["first_line"] else []
        written = _pretrained.generate(model, batch, {**generation, "stopping_criteria": stops})[:, skip:]
        for index, mark, ids in zip(chosen, opened, written.tolist()):
            answer = reader.answer(mark, ids)
            if settings["first_line"] and "\n" in answer:
                answer = answer.partition("\n")[0]
            elif _pretrained.is_cut_off(ids, settings["max_new_tokens"], model, generation):
                cut_off += 1
            outputs[index] = " ".join(answer.split())
    _protocol.write_predictions(job, outputs)
    return {"first_prompt": tokeniser.decode(prompts[0]), "cut_off": cut_off}


if __name__ == "__main__":
    _protocol.main(
        {"download": download, "train": keep, "predict": predict},
        modules=["torch", "transformers", "tokenizers", "numpy"],
    )
