"""Phrasing: pairs of words that occur together more than by chance become one word."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .kinds import TextStage
from .settings import Allocated, Count, TextSettings

_DEFAULTS: dict[str, dict[str, float]] = {
    "paper": {"discount": 0},
    "word2phrase": {"discount": 5, "threshold": 100.0},
    "gensim": {"discount": 5, "threshold": 10.0},
}


class Phrase(TextSettings, Allocated):
    formula: Literal["none", "paper", "word2phrase", "gensim"] | None = None
    """'paper' scores (count(ab) - discount) / (count(a) count(b)). 'word2phrase' multiplies that by the
    number of words in the text, and 'gensim' by the number of distinct words and pairs."""
    threshold: Annotated[float, Field(gt=0)] | None = None
    """A pair is joined if its score is above this, δ. By default 100 for word2phrase and 10 for gensim."""
    discount: Annotated[int, Field(ge=0)] | None = None
    """By default 0 for the paper's formula, and 5 for the tools, which call it min_count."""
    passes: Count = 1
    """Each pass can join what earlier ones made."""
    decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The threshold is multiplied by this after each pass."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.formula is None and self.model_fields_set & {"threshold", "discount", "passes", "decay"}:
            raise Problem(("formula",), f"is missing. Choose from: {', '.join(_DEFAULTS)}, none.")
        if self.formula == "paper" and self.threshold is None:
            raise Problem(
                ("threshold",), "is missing. The paper's scores fall as a text grows, so it has no default."
            )
        if self.discount == 0 and self.formula in ("word2phrase", "gensim"):
            raise Problem(
                ("discount",), f"is at least 1 for {self.formula}. Raise it, or use 'formula: paper'."
            )
        return self

    def active(self) -> bool:
        return self.formula in _DEFAULTS

    def idle(self) -> set[str]:
        return {"threads"}  # counting uses one

    def for_corpus(self, corpus: str | None, seed: int) -> Self:
        """With the formula's own defaults filled in. One pass never comes to decay."""
        defaults = _DEFAULTS.get(self.formula or "", {})
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update=unset | {"decay": self.decay if self.passes > 1 else 1.0})


ADAPTERS = [
    TextStage(
        name="phrase",
        order=40,
        kind="learned",
        settings=Phrase,
        adapter="phrase",
        worker="text/phrase.py",
        environment="gensim4",
        revision=1,
        packages=(),
    )
]
