"""Writes a GPT-2 that has learned a few replies by heart, with reasoning and a chat template with a date."""

import re
import sys

import tokenizers
import torch
import transformers

TEMPLATE = (
    "{{ strftime_now('%Y') }} {{ messages[-1].content }}<reply>"
    "{% if enable_thinking is false %}<think></think>{% elif opens %}<think>\n{% endif %}"
)
REPLIES = {
    "one": "<think>\nfirst\nthen</think>\n\nuno\nmore</s>",
    "two and two": "<think>\nfirst</think>cuatro</s>",
    "endless": "<think>\n" + "again\n" * 12,
}
PIECE = r"<[^>]+>|\w+|\s"

if __name__ == "__main__":
    texts = [(f"2024 {item}<reply>", reply) for item, reply in REPLIES.items()]
    texts += [(f"2024 {item}<reply><think></think>", "quick</s>") for item in REPLIES]
    pieces = sorted({piece for text in texts for piece in re.findall(PIECE, "".join(text))} | {"<unk>"})
    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({piece: n for n, piece in enumerate(pieces)}, unk_token="<unk>")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(PIECE), "isolated")
    words.decoder = tokenizers.decoders.Fuse()
    words.add_special_tokens(["<think>", "</think>", "<reply>"])
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="</s>", unk_token="<unk>", chat_template=TEMPLATE
    )
    end = tokeniser.eos_token_id
    shape = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 64}
    torch.manual_seed(1)
    torch.set_num_threads(1)
    config = transformers.GPT2Config(vocab_size=len(pieces), bos_token_id=end, eos_token_id=end, **shape)
    model = transformers.GPT2LMHeadModel(config).eval()
    adam = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(100):
        for prompt, reply in texts:
            ids = torch.tensor([words.encode(prompt + reply).ids])
            labels = ids.masked_fill(torch.arange(ids.shape[1]) < len(words.encode(prompt)), -100)
            model(ids, labels=labels).loss.backward()
        adam.step()
        adam.zero_grad()
    for part in (model, tokeniser):
        part.save_pretrained(sys.argv[1])
