"""Tells a model's answer from the reasoning that it writes first."""

import re
from collections.abc import Iterable

# What opens reasoning, and what closes it.
MARKS = {
    "<think>": "</think>",  # DeepSeek-R1, Qwen 3, SmolLM 3 and most others
    "[THINK]": "[/THINK]",  # Magistral
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
    "<|channel>thought": "<channel|>",  # Gemma 4
}


def is_mark(token: str) -> bool:
    """Whether a special token is one of the marks, or a part of one."""
    return any(token in mark for pair in MARKS.items() for mark in pair)


def left_open(prompt: str) -> str:
    """The mark with which a prompt opens the reasoning itself, as some chat templates do. Else nothing."""
    return next((opening for opening in MARKS if prompt.rstrip().endswith(opening)), "")


def answer(written: str, special_tokens: Iterable[str] = ()) -> str:
    """The text without its reasoning, and then without these tokens. Unclosed reasoning runs to the end."""
    for opening, closing in MARKS.items():
        before, closed, after = written.partition(closing)
        if closed and opening not in before:  # the reasoning began with the text
            written = after
        block = r"%s.*?(?:%s|\Z)" % (re.escape(opening), re.escape(closing))
        written = re.sub(block, "", written, flags=re.DOTALL)
    for token in special_tokens:
        written = written.replace(token, "")
    return written.lstrip()
