"""A study's `published:` section: the numbers that it sets out to reproduce."""

import math
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ..validation import OneOrMore, Problem, Section


class PublishedSection(Section):
    """The numbers that the study sets out to reproduce. They change no run."""

    by: str = ""
    """Who published them, as a sentence would cite it: Nisioi et al. (2017)."""
    scores: Annotated[OneOrMore[dict[str, str]], Field(min_length=1)]
    """An entry for each system, with its levels and its scores: {system: lstm, bleu: 84.51}. A factor that is
    left out is at its baseline. With several test sets, each entry also names its test_set."""
    margin: Annotated[float, Field(gt=0)] | None = None
    """The smallest difference from a published number that matters."""
    scale: tuple[float, float] | None = None
    """The ends of a scale that does not start at 0, such as [-1, 1]. CV* shifts it."""

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        return {"scores": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scale and not -math.inf < self.scale[0] < self.scale[1]:
            raise Problem(("scale",), "takes the lowest and then the highest possible score.")
        return self
