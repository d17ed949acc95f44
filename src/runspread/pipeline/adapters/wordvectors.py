"""Toolkits that train word vectors, and the scorer that reads them. The defaults are gensim's."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ... import metrics
from ...errors import InputError
from ..validation import Problem
from .kinds import MetricRequest, Scorer, Toolkit
from .settings import Count, Options, Product, Share, Train

_NAMED = {
    "sg": "architecture",
    "workers": "threads",
    "vector_size": "size",
    "alpha": "learning_rate",
    "min_n": "min_ngram",
    "max_n": "max_ngram",
    "bucket": "buckets",
} | {name: name for name in ("seed", "window", "epochs", "negative", "min_count", "sample")}
_STAGES = ("tokenise", "phrase")


class _Vectors(Train):
    size: Count = 100
    """Numbers in a vector."""
    window: Count = 5
    """The most words of context on each side."""
    epochs: Count = 5
    negative: Count = 5
    """Words drawn as noise for each example."""
    min_count: Count = 5
    """Rarer words are left out."""
    sample: Share = 0.001
    """Words more frequent than about this share are dropped at random. 0 keeps all."""
    learning_rate: Annotated[float, Field(gt=0)] = 0.025
    """It falls in a straight line to 0.0001."""

    @model_validator(mode="after")
    def _on_cpu(self) -> Self:
        if self.device != "cpu":
            raise Problem(("device",), f"cannot be '{self.device}' for {self.toolkit}. Remove it.")
        return self

    def needs(self) -> tuple[str, ...]:
        return ("train_source",)

    def product(self) -> Product:
        return "vectors"


class Word2VecTrain(_Vectors):
    NAMED, REFUSED = _NAMED, frozenset(["sentences", "corpus_file"])
    architecture: Literal["cbow", "skip-gram"] = "cbow"
    negative: Annotated[int, Field(ge=0)] = 5
    """Words drawn as noise for each example."""
    options: Options = {}
    """Any other argument of gensim's model, such as hs or ns_exponent."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.negative and not self.options.get("hs"):
            raise Problem(("negative",), "is 0, so nothing is learned. Raise it, or add 'options: {hs: 1}'.")
        return self


class FastTextTrain(Word2VecTrain):
    min_ngram: Count = 3
    """The fewest characters in a subword."""
    max_ngram: Count = 6
    buckets: Count = 2_000_000
    """Vectors that the subwords are hashed to."""

    @model_validator(mode="after")
    def _check_ngrams(self) -> Self:
        if self.max_ngram < self.min_ngram:
            raise Problem(("max_ngram",), f"is below 'min_ngram', which is {self.min_ngram}. Raise it.")
        return self


class PositionalTrain(_Vectors):
    initialisation: Literal["ones", "like-words", "same-variance"] = "ones"
    """Positions start at one; are drawn like the word vectors; or both are drawn so that their product has
    the variance of plain CBOW's vectors."""
    learn_positions: bool = True
    """'false' keeps them as they start. At one, that is plain CBOW."""
    batch_size: Count = 128
    """Examples whose steps are added up and taken together."""


def _analogy(text: str) -> MetricRequest:
    metric = metrics.parse(text)
    if metric.name != "analogy":
        raise InputError(f"'{metric.name}' scores text, and this toolkit makes word vectors. Use 'analogy'.")
    return MetricRequest(metric.spec, metric.revision)


ADAPTERS = [
    *(
        Toolkit(
            name=name,
            worker="toolkits/gensim_vectors.py",
            environment="gensim4",
            revision=1,
            packages=("gensim", "numpy", "scipy"),
            train=train,
            translate=None,
            stages=_STAGES,
        )
        for name, train in (("word2vec", Word2VecTrain), ("fasttext", FastTextTrain))
    ),
    Toolkit(
        name="positional-cbow",
        worker="toolkits/positional_cbow.py",
        environment="positional-torch113",
        revision=1,
        packages=("torch", "numpy"),
        train=PositionalTrain,
        translate=None,
        stages=_STAGES,
    ),
    Scorer("analogy", "scorers/analogy.py", "gensim4", 1, ("numpy",), _analogy, "vectors"),
]
