"""An LSTM with attention and input feeding, on OpenNMT-py. A setting left out has the toolkit's default."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .kinds import Toolkit
from .settings import Count, Decoding, Options, Patience, Share, Train

_NAMED = {
    "seed": "seed",
    "epochs": "epochs",
    "single_pass": "epochs",
    "early_stopping": "patience",
    "train_steps": "updates",
    "valid_steps": "checkpoint_interval",
    "save_checkpoint_steps": "checkpoint_interval",
    "keep_checkpoint": "checkpoint_interval",
    "optim": "optimiser",
    "learning_rate": "learning_rate",
    "label_smoothing": "label_smoothing",
    "batch_size": "batch_sentences",
    "batch_type": "batch_sentences",
    "accum_count": "batch_sentences",
    "bucket_size": "batch_sentences",
    "src_seq_length": "max_length",
    "tgt_seq_length": "max_length",
}
_NAMED_IN_DECODING = {
    "seed": "seed",
    "beam_size": "beam",
    "n_best": "rank",
    "batch_size": "batch_size",
    "batch_type": "batch_size",
    "replace_unk": "replace_unknown",
}
_FILES = """config save_config data save_data save_model train_from log_file exp_host tensorboard n_sample
    src_vocab tgt_vocab src_feats_vocab src_subword_model tgt_subword_model src_subword_vocab
    tgt_subword_vocab both_embeddings src_embeddings tgt_embeddings pre_word_vecs_enc pre_word_vecs_dec
    model src src_feats tgt output phrase_table dump_beam"""
_REFUSED = frozenset([*_FILES.split(), "gpu", "gpuid", "gpu_ranks", "world_size"])


class OpenNmtTrain(Train):
    NAMED, REFUSED = _NAMED, _REFUSED
    epochs: Count | None = None
    """Stop after this many passes over the training pairs."""
    updates: Count | None = None
    """Stop after this many updates, if that comes first."""
    checkpoint_interval: Count | None = None
    """Updates between checkpoints. By default there is one after each epoch."""
    patience: Patience = None
    layers: Count | None = None
    """In the encoder, and again in the decoder."""
    size: Count | None = None
    """Of the hidden states, and of the embeddings unless the stage 'embed' makes them."""
    dropout: Share | None = None
    label_smoothing: Share | None = None
    optimiser: Literal["sgd", "adam", "adagrad", "adadelta"] | None = None
    learning_rate: Annotated[float, Field(gt=0)] | None = None
    decay: Annotated[float, Field(gt=0, le=1)] | None = None
    """Multiplies the learning rate at the end of the epoch 'decay_after', and of each later one."""
    decay_after: Count | None = None
    batch_sentences: Count | None = None
    """Pairs in a batch."""
    max_length: Count | None = None
    """Longer training pairs are left out."""
    min_count: Count | None = None
    """Rarer tokens become <unk>."""
    vocabulary: Count | None = None
    """The most tokens that each side keeps."""
    options: Options = {}
    """Any other flag of the toolkit's, without its dashes. 'true' gives a bare flag."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.epochs and not self.updates:
            raise Problem(("epochs",), "is missing, so training would never end. Add 'epochs: 14'.")
        if (self.decay is None) != (self.decay_after is None):
            missing = "decay" if self.decay is None else "decay_after"
            raise Problem((missing,), "is missing. Give both 'decay' and 'decay_after', or neither.")
        if self.optimiser == "adam" and not self.learning_rate:
            raise Problem(
                ("learning_rate",),
                "is missing, and Adam fails at the default of 1. Add 'learning_rate: 0.001'.",
            )
        return self


class OpenNmtTranslate(Decoding):
    NAMED, REFUSED = _NAMED_IN_DECODING, _REFUSED
    replace_unknown: bool = True
    """Write the source word with the most attention in place of each <unk>."""
    options: Options = {}
    """Any other flag of the toolkit's, without its dashes. 'true' gives a bare flag."""


ADAPTERS = [
    Toolkit(
        name="opennmt",
        worker="toolkits/opennmt.py",
        environment="opennmt2-torch113",
        gpu_environment="opennmt2-torch29",
        revision=1,
        packages=("opennmt-py", "torchtext", "torch", "numpy"),
        train=OpenNmtTrain,
        translate=OpenNmtTranslate,
        stages=("tokenise", "entities", "bpe", "embed"),
        weights=("model/*.pt",),
        shares_process=True,
    ),
]
