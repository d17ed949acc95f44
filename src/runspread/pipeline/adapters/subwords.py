"""Tokenising with Moses' rules, and byte-pair encoding."""

from typing import Annotated, Literal

from pydantic import Field

from .kinds import TextStage
from .settings import TEXT_ENVIRONMENT, TextSettings


class Tokenise(TextSettings):
    tokeniser: Literal["none", "moses"] = "none"
    """'none' trains on the original text."""
    escape: bool = True
    """Write quotes and brackets as entities such as &apos;, as Moses does. Detokenising undoes it."""

    def active(self) -> bool:
        return self.tokeniser != "none"


class Bpe(TextSettings):
    merges: Annotated[int, Field(ge=0)] = 0
    """Merges to learn on source and target together. 0 leaves words whole."""

    def active(self) -> bool:
        return self.merges > 0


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
