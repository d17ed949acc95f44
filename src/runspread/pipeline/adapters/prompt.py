"""A pretrained Hugging Face model that is prompted, and not trained."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .huggingface import REFUSED_IN_DECODING, Pretrained
from .kinds import Toolkit
from .settings import Count, Options, Seed, Translate


class Loaded(Pretrained):
    def needs(self) -> tuple[str, ...]:
        return ()

    def hashed(self) -> dict[str, Any]:
        """Nothing is drawn or computed at this stage."""
        return self.model_dump(include={"toolkit", "model", "revision"}, exclude_none=True)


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
    max_length: Count | None = None
    """The most tokens that the model may be given. By default, what it says of itself."""
    chat: bool = True
    """Use the model's chat template, if it has one."""
    first_line: bool = True
    """End the output at its first line break."""
    batch_size: Count = 1
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    options: Options = {}
    """Arguments of Transformers' generate(), such as num_beams or top_k."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        wanted = {"prompt": ["{source}"], "example": ["{source}", "{target}"] * (self.example is not None)}
        wanted["prompt"] += ["{examples}"] * (self.example is not None and self.shots > 0)
        for key, placeholders in wanted.items():
            for placeholder in (name for name in placeholders if name not in getattr(self, key)):
                raise Problem((key,), f"lacks the placeholder {placeholder}. Add it where that text goes.")
        if "{target}" in self.prompt:
            raise Problem(("prompt",), "has {target}, which the model is to write. End the prompt before it.")
        if "{examples}" in self.prompt and self.shots and self.example is None:
            raise Problem(("example",), 'is missing. Add one such as "{source}\\n{target}\\n\\n".')
        return self

    def needs(self) -> tuple[str, ...]:
        return ("source", "train_source", "train_target") if self.shots else ("source",)

    def hashed(self) -> dict[str, Any]:
        """Without a setting that has no effect, so that its levels are one run and no false replicates."""
        idle = {"seed", "top_p"} if not self.temperature else set()
        idle |= {"example", "example_seed"} if not self.shots else set()
        idle |= {"order_seed"} if self.shots < 2 else set()
        return {name: value for name, value in super().hashed().items() if name not in idle}


ADAPTERS = [
    Toolkit(
        name="prompt",
        worker="toolkits/prompt.py",
        environment="huggingface4-torch29",
        revision=1,
        packages=("transformers", "tokenizers", "torch", "numpy"),
        train=Loaded,
        translate=Prompting,
        stages=(),
        weights=("model/*.safetensors",),
        trains=False,
    ),
]
