"""From an item to the tokens of its prompt: the examples, the wording and the chat template."""

import datetime
import difflib
import functools
import hashlib
import itertools
import re
import string
import unicodedata
from typing import Any

import _protocol

Pair = tuple[str, str]

_PLACEHOLDER = re.compile(r"\{(source|source2|target|examples)\}")
# What a chat template is told that today is. Llama 3's templates fall back on this day too.
TODAY = datetime.datetime(2024, 7, 26, tzinfo=datetime.timezone.utc)
# Hides Transformers' function of this name, which reads the clock. A template can be given data but no
# function, so this one is written in the templates' own language.
_STRFTIME_NOW = """{% macro strftime_now(format) %}
    {%- set date = namespace(text=format) %}
    {%- for directive, value in today_by_directive.items() %}
        {%- set date.text = date.text.replace(directive, value) %}
    {%- endfor %}
    {{- date.text -}}
{% endmacro %}
"""
_DIRECTIVES = ["%" + padding + letter for letter in string.ascii_letters for padding in ("", "-", "_")]
_DATE = {
    "today_by_directive": {directive: TODAY.strftime(directive) for directive in _DIRECTIVES},
    "date_string": TODAY.strftime("%d %b %Y"),
}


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


def _drawn(pairs: "list[Pair]", *seed: object) -> "list[Pair]":
    return sorted(pairs, key=lambda pair: hashlib.sha256("\0".join(map(str, seed + pair)).encode()).digest())


def candidates(pairs: "list[Pair]", seed: int) -> "list[Pair]":
    """The training pairs in the order in which they become examples, with one target for each source."""
    targets = dict(_drawn(pairs, "target", seed))
    sources = _drawn([(source, "") for source in targets], "source", seed)
    return [(source, targets[source]) for source, _ in sources]


@functools.lru_cache(maxsize=1024)
def _wording(source: str) -> str:
    """The same for two sources that differ only in case, spacing or Unicode's form of a character."""
    return "".join(unicodedata.normalize("NFKC", source).casefold().split())


def examples(drawn: "list[Pair]", item: str, settings: "dict[str, Any]") -> "list[Pair]":
    """The first of the candidates. One that is the item itself gives way to the next."""
    others = (pair for pair in drawn if _wording(pair[0]) != _wording(item))
    chosen = list(itertools.islice(others, settings["shots"]))
    if len(chosen) < settings["shots"]:
        raise _protocol.JobError(
            "The training data has only %d sources besides the item that is asked. Lower 'shots'."
            % len(chosen)
        )
    return _drawn(chosen, "order", settings["order_seed"]) if "order_seed" in settings else chosen


def turns(settings: "dict[str, Any]", shots: "list[Pair]", item: str) -> "list[str]":
    """What the user and the model say, in turn."""
    prompt = settings["prompt"]
    if "{examples}" in prompt:
        written = "".join(filled(settings["example"], source, target=target) for source, target in shots)
        return [filled(prompt, item, examples=written)]
    answered = [text for source, target in shots for text in (filled(prompt, source), target)]
    return [*answered, filled(prompt, item)]


def check_arguments(template: str, arguments: "dict[str, Any]") -> None:
    """A template passes over a misspelt argument. One that is meant for another model is no mistake."""
    words = set(re.findall(r"\w+", template))
    for name in sorted(arguments.keys() - words):
        near = difflib.get_close_matches(name, sorted(words - arguments.keys()), n=1, cutoff=0.85)
        if near:
            raise _protocol.JobError(
                "The model's chat template has no '%s', which 'template_arguments' sets. Did you mean '%s'?"
                % (name, near[0])
            )
        print("This model has no chat template that uses '%s'." % name, flush=True)


def _as_chat(tokeniser: Any, said: "list[str]", arguments: "dict[str, Any]") -> "list[int]":
    import jinja2

    messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(said)]
    template = _STRFTIME_NOW + tokeniser.get_chat_template()
    try:
        return tokeniser.apply_chat_template(
            messages,
            chat_template=template,
            add_generation_prompt=True,
            return_dict=False,
            **(_DATE | arguments),
        )
    except jinja2.TemplateError as error:
        raise _protocol.JobError(
            "The model's chat template stopped: %s. Check 'template_arguments', or set 'chat: false'." % error
        )


def tokens(tokeniser: Any, said: "list[str]", settings: "dict[str, Any]") -> "list[int]":
    if settings["chat"] and tokeniser.chat_template:
        return _as_chat(tokeniser, said, settings.get("template_arguments", {}))
    answered = [
        question + answer if question[-1:].isspace() else question + " " + answer
        for question, answer in zip(said[::2], said[1::2])
    ]
    ids = tokeniser("\n\n".join([*answered, said[-1]]), verbose=False)["input_ids"]
    return ids or [tokeniser.eos_token_id]
