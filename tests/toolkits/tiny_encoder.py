"""Writes an untrained BERT or GPT-2 with a vocabulary of the words in some files."""

import sys
from pathlib import Path

import tokenizers
import torch
import transformers

if __name__ == "__main__":
    kind, folder, *corpus = sys.argv[1:]
    seen = {word for path in corpus for word in Path(path).read_text().replace(",", " ").split()}
    vocabulary = {word: n for n, word in enumerate(["<pad>", "<unk>", "<s>", "</s>", *sorted(seen)])}
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    specials = {"unk_token": "<unk>", "eos_token": "</s>"}
    shape = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 40,
    }
    if kind == "bert":
        specials |= {"pad_token": "<pad>", "sep_token": "</s>"}
        words.post_processor = tokenizers.processors.TemplateProcessing(
            "<s> $A </s>", "<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 2), ("</s>", 3)]
        )
        config = transformers.BertConfig(vocab_size=len(vocabulary), intermediate_size=32, **shape)
    else:
        config = transformers.GPT2Config(vocab_size=len(vocabulary), bos_token_id=2, eos_token_id=3, **shape)
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, **specials).save_pretrained(folder)
    torch.manual_seed(1)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
