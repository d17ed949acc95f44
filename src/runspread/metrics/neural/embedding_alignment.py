"""Word alignment by mutual nearest neighbours in multilingual BERT (SimAlign; Jalili Sabet et al. 2020)."""

import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from .optional import require

Tokens = tuple[str, ...]
Links = tuple[tuple[int, int], ...]  # (position in the source, position in the rewriting), sorted
Aligner = Callable[[Tokens, Tokens], Links]

MODEL = "google-bert/bert-base-multilingual-cased"
LAYER = 8  # SimAlign's choice
_WINDOW = 510  # subwords that fit beside [CLS] and [SEP]
_INSTALL = "pip install torch transformers"


class Subwords(NamedTuple):
    vectors: np.ndarray
    word: Sequence[int]  # the word that each belongs to


def mutual_neighbours(source: Subwords, target: Subwords) -> Links:
    """Two words are linked if a subword of each is the other's nearest by cosine."""
    if not len(source.word) or not len(target.word):
        return ()
    left, right = (side.vectors / np.linalg.norm(side.vectors, axis=1)[:, None] for side in (source, target))
    similarity = left @ right.T
    forward, backward = similarity.argmax(axis=1), similarity.argmax(axis=0)
    return tuple(
        sorted({(source.word[i], target.word[j]) for i, j in enumerate(forward) if backward[j] == i})
    )


def _embedder() -> Callable[[Tokens], Subwords]:
    torch = require("torch", "The aligner 'mbert'", _INSTALL)
    transformers = require("transformers", "The aligner 'mbert'", _INSTALL)

    def read(**where: bool) -> tuple:
        # The layers above the one that is used are never run.
        model = transformers.BertModel.from_pretrained(
            MODEL, num_hidden_layers=LAYER, add_pooling_layer=False, **where
        )
        return model.eval(), transformers.AutoTokenizer.from_pretrained(MODEL, **where)

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it would list the weights that are left out
    try:
        try:
            model, tokeniser = read(local_files_only=True)
        except (OSError, TypeError, ValueError):
            print(f"Downloading {MODEL} (0.7 GB) from Hugging Face, once.", file=sys.stderr)
            model, tokeniser = read()
    except (OSError, TypeError, ValueError):
        raise InputError(
            f"The aligner 'mbert' needs the model {MODEL}, which is not on this machine and could not be "
            f"downloaded. With internet, run `HF_HOME=FOLDER hf download {MODEL}`; "
            "then set HF_HOME=FOLDER here."
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)

    def embed(words: Tokens) -> Subwords:
        # One sentence at a time, so that no vector depends on what else was in a batch.
        pieces = tokeniser(list(words), is_split_into_words=True, add_special_tokens=False, verbose=False)
        ids, vectors = pieces["input_ids"], [np.empty((0, model.config.hidden_size), np.float32)]
        for start in range(0, len(ids), _WINDOW):
            window = [tokeniser.cls_token_id, *ids[start : start + _WINDOW], tokeniser.sep_token_id]
            with torch.inference_mode():
                vectors.append(model(torch.tensor([window])).last_hidden_state[0, 1:-1].numpy())
        return Subwords(np.concatenate(vectors), pieces.word_ids())

    return embed


@cache
def load() -> Aligner:
    """Sources recur with every output, and pairs with every metric, so both are remembered."""
    embed = _embedder()
    embed_source = lru_cache(maxsize=2**11)(embed)

    @lru_cache(maxsize=2**16)
    def align(source: Tokens, target: Tokens) -> Links:
        if source == target:
            return tuple((i, i) for i in range(len(source)))
        return mutual_neighbours(embed_source(source), embed(target)) if source and target else ()

    return align
