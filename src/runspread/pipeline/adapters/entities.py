"""Named entities as the unknown symbol, so that a model learns to copy them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ..validation import OneOrMore
from .kinds import TextStage
from .settings import Allocated, TextSettings

# Of the English model's labels, those that are names. The others are dates, times and numbers.
_NAMES = "EVENT FAC GPE LANGUAGE LAW LOC NORP ORG PERSON PRODUCT WORK_OF_ART"
_Labels = Annotated[OneOrMore[str], Field(min_length=1), AfterValidator(lambda labels: sorted(set(labels)))]


class Entities(TextSettings, Allocated):
    tagger: Literal["none", "spacy"] = "none"
    """'spacy' writes <unk> for each word of a named entity in the training text."""
    model: str = "en_core_web_sm"
    """A spaCy model that the environment has."""
    labels: _Labels = _NAMES.split()
    """The kinds of entity to replace, as the model names them."""

    def active(self) -> bool:
        return self.tagger != "none"

    def has_rules_for(self, language: str) -> bool:
        return True


ADAPTERS = [
    TextStage(
        name="entities",
        order=30,
        kind="filter",
        settings=Entities,
        adapter="spacy",
        worker="text/entities.py",
        environment="spacy38-en",
        revision=1,
        packages=("spacy", "thinc", "en-core-web-sm"),
        on_test=False,
    ),
]
