"""Loading and downloading a Hugging Face model. Code that comes with a model is never run."""

import difflib
import os
from typing import Any

import _calling
import _protocol

os.environ["TOKENIZERS_PARALLELISM"] = "false"  # threads are a setting
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # loading would otherwise ask the hub to convert a model
os.environ["USE_HUB_KERNELS"] = "NO"  # Transformers 5 would otherwise fetch compiled code and run it
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

FOLDER_FIX = "Check 'options', and that 'folder' is one that save_pretrained() wrote, tokeniser included."


def check_names(options: "dict[str, Any]", known: "dict[str, Any]", owner: str) -> None:
    """Transformers would take a misspelt setting without a word."""
    for name in sorted(options.keys() - known.keys()):
        near = difflib.get_close_matches(name, list(known), n=1)
        fix = "Did you mean '%s'?" % near[0] if near else "Remove it."
        raise _protocol.JobError("%s has no '%s', which the study's 'options' set. %s" % (owner, name, fix))


def _class_for(use: str, config: Any) -> Any:
    import transformers

    if use == "body":
        return transformers.AutoModel
    if use in ("classify", "regress"):
        return transformers.AutoModelForSequenceClassification
    if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForSeq2SeqLM
    # Transformers can load BERT as a causal model, which it was never trained to be.
    if use == "prompt" and type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    if use == "prompt":
        raise ValueError("a %s writes no text, as GPT-2 and T5 do" % config.model_type)
    raise ValueError("a %s is no sequence-to-sequence model, as T5 and BART are" % config.model_type)


def load(
    where: str,
    use: str,
    fix: str,
    changes: "dict[str, Any] | None" = None,
    head: "dict[str, Any] | None" = None,
    **how: Any,
) -> "tuple[Any, Any]":
    """The model and its tokeniser. `changes` to its configuration are the user's, and `head` ours."""
    import transformers

    how["trust_remote_code"] = False
    weights = {name: how.pop(name) for name in ("dtype", "ignore_mismatched_sizes") if name in how}
    weights.setdefault("dtype", "float32")  # Transformers 5 would train at the precision of the saved weights
    try:
        config = transformers.AutoConfig.from_pretrained(where, **how)
        kind = _class_for(use, config)
        check_names(changes or {}, config.to_dict(), "The model's configuration")
        config.update({**(changes or {}), **(head or {})})
        model = kind.from_pretrained(where, config=config, **weights, **how)
        tokeniser = transformers.AutoTokenizer.from_pretrained(where, **how)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        if getattr(error, "errno", None) is not None:  # such as a full disk
            raise
        reason = " ".join(str(error).split())[:400].rstrip(".")
        raise _protocol.JobError("%s cannot be loaded: %s. %s" % (where, reason, fix))
    if tokeniser.pad_token is None:  # as in GPT-2
        tokeniser.pad_token = tokeniser.eos_token
    if use != "body" and getattr(model.config, "pad_token_id", None) is None:
        model.config.pad_token_id = tokeniser.pad_token_id
    return model, tokeniser


def download(job: "dict[str, Any]", use: str, **how: Any) -> None:
    fix = "Check 'model' and 'revision', and that this machine reaches huggingface.co. Or name a 'folder'."
    _calling.seed_everything(0)  # for weights that the published model lacks
    for part in load(job["settings"]["model"], use, fix, revision=job["settings"]["revision"], **how):
        part.save_pretrained(job["outputs"]["pretrained"])


def generate(model: Any, batch: Any, arguments: "dict[str, Any]") -> Any:
    try:
        return model.generate(**batch.to(model.device), **arguments)
    except ValueError as error:
        raise _protocol.JobError("Transformers refused to decode: %s Check the study's 'options'." % error)


def is_cut_off(written: "list[int]", limit: int, model: Any, arguments: "dict[str, Any]") -> bool:
    """Whether the model wrote as many tokens as it may, and had not ended its text by then."""

    def tokens(name: str) -> "set[int | None]":
        value = arguments.get(name, getattr(model.generation_config, name))
        return set(value) if isinstance(value, list) else {value}

    forced = tokens("forced_eos_token_id") != {None}  # as in BART, whose last token is then not its choice
    chosen = written[: limit - 1] if forced else written
    return len(written) >= limit and (tokens("eos_token_id") | tokens("pad_token_id")).isdisjoint(chosen)


def positions(model: Any, tokeniser: Any) -> int:
    """The most tokens that it was made for. RoBERTa counts two positions that it cannot use."""
    own = (getattr(model.config, name, None) for name in ("max_position_embeddings", "n_positions"))
    return min(filter(None, [*own, tokeniser.model_max_length]))
