"""Fine-tuning a Hugging Face model to write or to label, plainly or with R3F (Aghajanyan et al. 2021)."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .kinds import Toolkit
from .settings import Count, Decoding, Extra, Options, Patience, Seed, Share, Targets, Train

_NAMED_IN_DECODING = {"num_beams": "beam", "num_return_sequences": "rank"}
REFUSED_IN_DECODING = frozenset(["custom_generate", "generation_config", "trust_remote_code"])


class Pretrained(Train):
    FILES: ClassVar[tuple[str, ...]] = ("folder",)

    model: str | None = None
    """Its name on huggingface.co, such as google-t5/t5-small."""
    revision: str | None = None
    """The model's commit there: all 40 characters."""
    folder: str | None = None
    """A model and its tokeniser on disk, in place of 'model' and 'revision'."""

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.folder and (self.model or self.revision):
            raise Problem(("folder",), "stands in place of 'model' and 'revision'. Remove it, or them.")
        if not self.folder and not self.model:
            raise Problem(
                ("model",), "is missing. Add one, such as 'model: google-t5/t5-small', or a 'folder'."
            )
        if self.model and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", self.model):
            raise Problem(
                ("model",), "is no name of the form OWNER/MODEL. For a model on disk, use 'folder'."
            )
        if self.model and not re.fullmatch(r"[0-9a-f]{40}", self.revision or ""):
            raise Problem(
                ("revision",),
                "must be a whole commit, since a branch or a tag can move. Copy its 40 characters from "
                f"https://huggingface.co/{self.model}/commits.",
            )
        return self

    def download(self) -> dict[str, Any] | None:
        return {"model": self.model, "revision": self.revision} if self.model else None


class HuggingFaceTrain(Pretrained):
    TAKES_LANGUAGES = True

    task: Extra[Literal["generate", "classify", "regress"]] = "generate"
    """The last two put a new head on an encoder or a decoder, and take a label or a number as the target."""
    order_seed: Seed | None = None
    """Of the order of the data. By default it is 'seed', which draws the new weights and the dropout."""
    freeze: Extra[bool] = False
    """Train the new head alone."""
    prefix: str = ""
    """Put before each source, in training and decoding, such as 'summarize: ' for T5."""
    epochs: Count | None = None
    """Stop after this many passes over the training pairs."""
    updates: Count | None = None
    """Stop after this many updates, if that comes first."""
    checkpoint_interval: Count | None = None
    """Updates between checkpoints. By default there is one after each epoch."""
    patience: Patience = None
    learning_rate: Annotated[float, Field(gt=0)] = 5e-5
    """Adam's, at its peak. It falls in a straight line to zero at the end of training."""
    warmup: Annotated[int, Field(ge=0)] = 0
    """Updates over which the learning rate rises."""
    batch_sentences: Count = 8
    """Pairs in a batch."""
    by_length: Extra[bool] = False
    """Batch sources of like length, which saves the work of padding."""
    label_smoothing: Share = 0.0
    max_length: Count = 512
    """Longer sources and targets are cut to this many tokens."""
    objective: Literal["plain", "r3f"] = "plain"
    """'r3f' adds the symmetric KL divergence between the predictions on clean and on noised input."""
    r3f_lambda: Annotated[float, Field(ge=0)] = 1.0
    """The weight of that divergence."""
    r3f_noise: Literal["normal", "uniform"] = "normal"
    r3f_sigma: Annotated[float, Field(ge=0)] = 1e-5
    """The standard deviation of normal noise, or the bound of uniform noise."""
    options: Options = {}
    """Changes to the model's configuration, such as 'dropout_rate: 0' for T5."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.freeze and self.task == "generate":
            raise Problem(
                ("freeze",), "leaves nothing to train, as 'task: generate' adds no head. Remove it."
            )
        if not self.epochs and not self.updates:
            raise Problem(("epochs",), "is missing, so training would never end. Add 'epochs: 3'.")
        return self

    def download(self) -> dict[str, Any] | None:
        wanted = super().download()
        return wanted | {"head": False} if wanted and self.task != "generate" else wanted

    def targets(self) -> Targets | None:
        return None if self.task == "generate" else "classes" if self.task == "classify" else "numbers"

    def idle(self) -> set[str]:
        idle = super().idle()
        if self.objective != "r3f":
            idle |= {"r3f_lambda", "r3f_noise", "r3f_sigma"}
        if self.order_seed == self.seed:
            idle.add("order_seed")
        return idle


class HuggingFaceTranslate(Decoding):
    NAMED, REFUSED = _NAMED_IN_DECODING, REFUSED_IN_DECODING
    options: Options = {}
    """Arguments of Transformers' generate(), such as max_new_tokens or length_penalty."""


ADAPTERS = [
    Toolkit(
        name="huggingface",
        worker="toolkits/huggingface.py",
        environment="huggingface4-torch29",
        revision=1,
        packages=("transformers", "tokenizers", "torch", "numpy"),
        train=HuggingFaceTrain,
        translate=HuggingFaceTranslate,
        stages=(),  # a pretrained model has its own tokeniser
        weights=("model/*.safetensors",),
        shares_process=True,
    ),
]
