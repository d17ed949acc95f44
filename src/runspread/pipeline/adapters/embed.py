"""Word vectors for a model's embeddings to start from: pretrained ones, joined to the corpus's own."""

from typing import Annotated, ClassVar

from pydantic import Field

from .kinds import TextStage
from .settings import Allocated, Count, TextSettings


class Embed(TextSettings, Allocated):
    FILES: ClassVar[tuple[str, ...]] = ("pretrained",)

    pretrained: str | None = None
    """A file in word2vec's text or binary format, which may be gzipped."""
    size: Annotated[int, Field(ge=0)] = 0
    """Dimensions of skip-gram vectors, trained on each side of the corpus and joined to the pretrained."""
    window: Count = 10
    epochs: Count = 5
    negative: Annotated[int, Field(ge=0)] = 0
    """Negative samples, besides the hierarchical softmax."""
    normalise: bool = True
    """Scale each joined vector to length 1."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    """This stage's own. With more than one thread the same seed gives other vectors."""

    def active(self) -> bool:
        return bool(self.pretrained or self.size)

    def idle(self) -> set[str]:
        return set() if self.size else {"window", "epochs", "negative"}


ADAPTERS = [
    TextStage(
        name="embed",
        order=60,
        kind="side",
        settings=Embed,
        adapter="gensim",
        worker="text/embed.py",
        environment="gensim4",
        revision=1,
        packages=("gensim", "numpy"),
    ),
]
