"""Writes an untrained model of a multilingual family, with that family's own tokeniser class."""

import json
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers

FAMILIES = {
    "mbart": ("MBartTokenizer", "MBart"),
    "mbart50": ("MBart50Tokenizer", "MBart"),
    "m2m100": ("M2M100Tokenizer", "M2M100"),
    "nllb": ("NllbTokenizer", "M2M100"),
}

if __name__ == "__main__":
    family, folder, corpus = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    folder.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        input=corpus, model_prefix=folder / "pieces", vocab_size=150, hard_vocab_limit=False, minloglevel=2
    )
    files = [str(folder / "pieces.model")]
    if family == "m2m100":
        pieces = [line.split("\t")[0] for line in (folder / "pieces.vocab").read_text().splitlines()[3:]]
        words = ["<s>", "<pad>", "</s>", "<unk>", *pieces]
        (folder / "words.json").write_text(json.dumps({word: n for n, word in enumerate(words)}))
        files.insert(0, str(folder / "words.json"))
    tokeniser = getattr(transformers, FAMILIES[family][0])(*files)
    tokeniser.save_pretrained(folder)
    shape = {"layers": 1, "attention_heads": 4, "ffn_dim": 64}
    config = getattr(transformers, FAMILIES[family][1] + "Config")(
        vocab_size=len(tokeniser) + 110,
        d_model=32,
        max_position_embeddings=64,
        decoder_start_token_id=2,
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()},
    )
    torch.manual_seed(1)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
