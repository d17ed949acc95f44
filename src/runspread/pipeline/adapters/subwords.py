"""Tokenising with Moses' rules, and subwords."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..validation import Problem
from .kinds import TextStage
from .settings import TEXT_ENVIRONMENT, Count, Extra, Seed, Share, TextSettings

# Those for which sacremoses 0.2.0 has rules or a list of abbreviations.
_MOSES_LANGUAGES = """as bn ca cs de el en es et fi fr ga gu hi hu is it ja kn ko lt lv ml mni mr nl or pa pl
    pt ro ru sk sl sv ta tdt te yue zh"""
_SENTENCEPIECE = {
    "adapter": "sentencepiece",
    "environment": "sentencepiece02",
    "packages": ("sentencepiece",),
    "undo": "join-pieces",
}


class Tokenise(TextSettings):
    tokeniser: Literal["none", "moses"] = "none"
    """'none' trains on the original text."""
    escape: bool = True
    """Write quotes and brackets as entities such as &apos;, as Moses does. Detokenising undoes it."""

    def active(self) -> bool:
        return self.tokeniser != "none"

    def has_rules_for(self, language: str) -> bool:
        return language in _MOSES_LANGUAGES.split()


class Bpe(TextSettings):
    method: Literal["subword-nmt", "sentencepiece-bpe", "sentencepiece-unigram"] = "subword-nmt"
    merges: Annotated[int, Field(ge=0)] = 0
    """For subword-nmt. 0 leaves words whole."""
    vocabulary: Count | None = None
    """For SentencePiece: the most pieces, single characters included."""
    joint: Extra[bool] = True
    """Learn on source and target together. Otherwise each side has its own subwords, of that number."""
    dropout: Share = 0
    """The chance that a merge is skipped, in the training text alone."""
    samples: Count = 1
    """With dropout, the copies of the training text, each split anew."""
    seed: Seed | None = None
    """Of the dropout. By default the model's, so that the spread over seeds includes it."""

    @property
    def _by_merges(self) -> bool:
        return self.method == "subword-nmt"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self._by_merges and not self.vocabulary:
            raise Problem(("vocabulary",), "is missing, and SentencePiece needs it. Add 'vocabulary: 8000'.")
        if self._by_merges and self.vocabulary and "merges" not in self.model_fields_set:
            raise Problem(("vocabulary",), "is for SentencePiece. Name its 'method', or give 'merges'.")
        if self.dropout and self.method == "sentencepiece-unigram":
            raise Problem(("dropout",), "skips merges, and a unigram model has none. Use sentencepiece-bpe.")
        return self

    def active(self) -> bool:
        return self.merges > 0 or not self._by_merges

    def tool(self) -> dict[str, Any]:
        return {} if self._by_merges else _SENTENCEPIECE

    def idle(self) -> set[str]:
        idle = {"method", "vocabulary"} if self._by_merges else {"merges"}
        return idle if self.dropout else idle | {"dropout", "samples", "seed"}

    def for_corpus(self, corpus: str | None, seed: int) -> Self:
        """Dropout is for the training text alone, so that its levels share every other run."""
        if corpus != "train":
            return self.model_copy(update={"dropout": 0})
        return self if self.seed is not None else self.model_copy(update={"seed": seed})


ADAPTERS = [
    TextStage(
        name="tokenise",
        order=20,
        kind="filter",
        settings=Tokenise,
        adapter="sacremoses",
        worker="text/tokenise.py",
        environment=TEXT_ENVIRONMENT,
        revision=1,
        packages=("sacremoses",),
        undo="detokenise",
    ),
    TextStage(
        name="bpe",
        order=50,
        kind="learned",
        settings=Bpe,
        adapter="subword-nmt",
        worker="text/bpe.py",
        environment=TEXT_ENVIRONMENT,
        revision=1,
        packages=("subword-nmt",),
        undo="join-bpe",
    ),
]
