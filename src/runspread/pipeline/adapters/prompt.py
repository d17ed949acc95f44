"""A pretrained Hugging Face model that is prompted, and not trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .huggingface import REFUSED_IN_DECODING, Pretrained
from .kinds import Toolkit
from .settings import BatchSize, Count, Options, Seed, Translate

# What Transformers' apply_chat_template() takes for itself, or gives to every template.
_NO_TEMPLATE_ARGUMENTS = """add_generation_prompt chat_template continue_final_message conversation max_length
    messages padding return_assistant_tokens_mask return_dict return_tensors strftime_now tokenize
    tokenizer_kwargs truncation"""


class Loaded(Pretrained):
    def needs(self) -> tuple[str, ...]:
        return ()

    def idle(self) -> set[str]:
        """Nothing is drawn or computed at this stage."""
        return type(self).model_fields.keys() - {"toolkit", "model", "revision"}


class Prompting(Translate):
    NAMED = {
        "do_sample": "temperature",
        **{name: name for name in ("temperature", "top_p", "max_new_tokens")},
    }
    REFUSED = REFUSED_IN_DECODING | {"num_return_sequences"}

    prompt: str = "{source}"
    """{source} is the item's text, {source2} the second of a pair, and {examples} the few-shot examples. Any
    other brace is text."""
    example: str | None = None
    """How {examples} writes each one, with {source} and {target}."""
    shots: Annotated[int, Field(ge=0)] = 0
    """Examples from the training data. Without {examples}, each is the prompt with its answer."""
    example_seed: Seed = 1
    """Draws the examples."""
    order_seed: Seed | None = None
    """Shuffles them. By default they stay as drawn."""
    temperature: Annotated[float, Field(ge=0)] = 0
    """0 always takes the likeliest token."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 1
    seed: Seed = 1
    """Of the sampling."""
    max_new_tokens: Count = 128
    """For reasoning and answer together. The verdict counts the outputs that reach it."""
    max_length: Count | None = None
    """The most tokens that the model may be given. By default, what it says of itself."""
    chat: bool = True
    """Use the model's chat template, if it has one."""
    template_arguments: Options = {}
    """Given to the chat template, such as 'enable_thinking: false'."""
    first_line: bool = True
    """End the answer at its first line break. Reasoning that comes before it is not cut."""
    batch_size: BatchSize = 32
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    options: Options = {}
    """Arguments of Transformers' generate(), such as num_beams or top_k."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        wanted = [("prompt", "{source}")]
        if self.example is not None:
            if self.shots:
                wanted.append(("prompt", "{examples}"))
            wanted += [("example", "{source}"), ("example", "{target}")]
        for key, placeholder in wanted:
            if placeholder not in getattr(self, key):
                raise Problem((key,), f"lacks the placeholder {placeholder}. Add it where that text goes.")
        for name in self.template_arguments:
            if name in _NO_TEMPLATE_ARGUMENTS.split():
                raise Problem(("template_arguments", name), "is for runspread to set. Remove it.")
        if "{target}" in self.prompt:
            raise Problem(("prompt",), "has {target}, which the model is to write. End the prompt before it.")
        if "{examples}" in self.prompt and self.shots and self.example is None:
            raise Problem(("example",), 'is missing. Add one such as "{source}\\n{target}\\n\\n".')
        return self

    def needs(self) -> tuple[str, ...]:
        return ("source", "train_source", "train_target") if self.shots else ("source",)

    def idle(self) -> set[str]:
        """The levels of such a setting are one run, and so no false replicates."""
        idle = set()
        if not self.temperature:
            idle |= {"seed", "top_p"}
        if not self.shots:
            idle |= {"example", "example_seed"}
        if self.shots < 2:
            idle.add("order_seed")
        if not self.chat:
            idle.add("template_arguments")
        return idle


ADAPTERS = [
    Toolkit(
        name="prompt",
        worker="toolkits/prompt.py",
        environment="huggingface4-torch29",
        revision=1,
        decoding_revision=2,
        packages=("transformers", "tokenizers", "torch", "numpy"),
        train=Loaded,
        translate=Prompting,
        stages=(),
        weights=("model/*.safetensors",),
        trains=False,
    ),
]
