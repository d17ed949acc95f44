"""Sockeye 3, and Sockeye 1. In both, a setting that is left out has Sockeye 3's default."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .kinds import Toolkit
from .settings import Count, Decoding, Options, Patience, Share, Train

_NAMED = {
    "seed": "seed",
    "max-updates": "updates",
    "checkpoint-interval": "checkpoint_interval",
    "initial-learning-rate": "learning_rate",
    "learning-rate-warmup": "warmup",
    "label-smoothing": "label_smoothing",
}
_NAMED_IN_DECODING = {
    "beam-size": "beam",
    "batch-size": "batch_size",
    "nbest-size": "rank",
    "checkpoints": "checkpoint",
}
_FILES = """config source target validation-source validation-target prepared-data output params
    overwrite-output source-vocab target-vocab source-factors target-factors validation-source-factors
    validation-target-factors source-factor-vocabs target-factor-vocabs input input-factors json-input
    output-type models restrict-lexicon avoid-list knn-index"""
_DEVICES = "use-cpu device-id device-ids disable-device-locking lock-dir dist env"
_REFUSED = frozenset([*_FILES.split(), *_DEVICES.split()])
_PATIENCE = "max-num-checkpoint-not-improved"
_STAGES = ("tokenise", "bpe")  # not `entities`: Sockeye cannot put a name back in place of <unk>


class SockeyeTrain(Train):
    NAMED, REFUSED = _NAMED, _REFUSED
    updates: Count | None = None
    """Stop after this many updates."""
    checkpoint_interval: Count | None = None
    """Updates between checkpoints."""
    patience: Patience = None
    layers: Count | None = None
    """In the encoder, and again in the decoder."""
    size: Count | None = None
    """Of the embeddings and the hidden states."""
    heads: Count | None = None
    feed_forward: Count | None = None
    dropout: Share | None = None
    label_smoothing: Share | None = None
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    warmup: Annotated[int, Field(ge=0)] | None = None
    """Updates over which the learning rate rises."""
    batch_words: Count | None = None
    """Target words in a batch."""
    max_length: Count | None = None
    """Longer training pairs are left out."""
    min_count: Count | None = None
    """Rarer tokens become <unk>."""
    options: Options = {}
    """Any other flag of the toolkit's, without its dashes. 'true' gives a bare flag."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        limits = {"max-samples", "max-seconds", "max-checkpoints", "max-num-epochs"}
        if self.patience and _PATIENCE in self.options:
            raise Problem(("options", _PATIENCE), "is what 'patience' sets. Keep one.")
        if not (self.updates or self.patience or self.options.keys() & {*limits, _PATIENCE}):
            raise Problem(("updates",), "is missing, so training would never end. Add 'updates: 20000'.")
        size, heads = self.size or 512, self.heads or 8
        if size % heads and "transformer-attention-heads" not in self.options:
            raise Problem(
                ("heads" if self.heads else "size",),
                f"{heads} heads do not divide a size of {size}. Make 'size' a multiple of 'heads'.",
            )
        return self


class SockeyeTranslate(Decoding):
    NAMED, REFUSED = _NAMED_IN_DECODING, _REFUSED
    options: Options = {}
    """Any other flag of the toolkit's, without its dashes. 'true' gives a bare flag."""


ADAPTERS = [
    Toolkit(
        name="sockeye3",
        worker="toolkits/sockeye3.py",
        environment="sockeye3-torch113",
        gpu_environment="sockeye3-torch29",
        revision=1,
        packages=("sockeye", "torch", "numpy"),
        train=SockeyeTrain,
        translate=SockeyeTranslate,
        stages=_STAGES,
        weights=("model/params.0*",),
        shares_process=True,
    ),
    Toolkit(
        name="sockeye1",
        worker="toolkits/sockeye1.py",
        environment="sockeye1-mxnet141",
        revision=1,
        packages=("sockeye", "mxnet-mkl", "numpy"),
        train=SockeyeTrain,
        translate=SockeyeTranslate,
        stages=_STAGES,
        weights=("model/params.0*",),
    ),
]
