"""Tells a multilingual model, such as mBART, M2M100 or NLLB, its source and target languages."""

import difflib
from typing import Any

import _protocol


def _known(tokeniser: Any) -> "dict[str, int]":
    """Each code that it takes, and the id of its token."""
    if not hasattr(tokeniser, "src_lang"):
        return {}
    tokens = tokeniser.all_special_tokens  # NLLB's codes are among them, and it lists them nowhere else
    return getattr(tokeniser, "lang_code_to_id", None) or dict(
        zip(tokens, tokeniser.convert_tokens_to_ids(tokens))
    )


def codes(tokeniser: Any, allocation: "dict[str, Any]") -> "list[str] | None":
    """For the run's pair, or None if the model takes none. Every language of the study has to have one."""
    known, found = _known(tokeniser), {}
    if not known:
        return None
    for tag, spellings in allocation["spellings_of"].items():
        found[tag] = next((code for code in spellings if code in known), "")
        if not found[tag]:
            near = difflib.get_close_matches(spellings[-1], list(known), n=5, cutoff=0)
            raise _protocol.JobError(
                "The model has no code for the language '%s'. Under 'language', write one of its own, such "
                "as %s." % (tag, ", ".join(near))
            )
    return [found[tag] for tag in allocation["languages"]]


def use(tokeniser: Any, pair: "list[str] | None") -> "dict[str, int]":
    """Sets the tokeniser's languages, and gives the argument of generate() that starts the output right."""
    if not pair:
        return {}
    tokeniser.src_lang, tokeniser.tgt_lang = pair
    target = _known(tokeniser)[pair[1]]
    # The first mBART puts the code last, and its decoder starts from that.
    first = tokeniser(text_target="")["input_ids"][0] == target
    return {"forced_bos_token_id" if first else "decoder_start_token_id": target}
