"""What an adapter tells the planner. Raise a `revision` by hand when a worker's results change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .settings import Product, TextSettings, Train, Translate


@dataclass(frozen=True)
class Toolkit:
    name: str
    worker: str  # an absolute path, or one under scripts/; with the actions `train` and `predict`
    environment: str  # the default, as a study's `env`
    revision: int
    packages: tuple[str, ...]  # whose versions identify an environment that has no file
    train: type[Train]
    translate: type[Translate] | None  # None if training never leaves a model to decode with
    stages: tuple[str, ...] = ("tokenise", "entities", "bpe")  # the text stages that apply to it
    weights: tuple[str, ...] = ("model/*",)  # the files that the same seed should repeat
    decodes_any_model: bool = False
    trains: bool = True  # if not, a run is a decoding, and those of one model share a process
    shares_process: bool = False  # its decodings leave no state behind, so short ones can run in one
    gpu_environment: str | None = None  # the default on a GPU, if `environment` cannot use current ones
    decoding_revision: int | None = None  # in place of `revision`, to decode anew with the same models

    def default_environment(self, *devices: str) -> str:
        """For a run that takes place on one of these devices, or whose model was trained on one."""
        return self.gpu_environment if self.gpu_environment and "cuda" in devices else self.environment


@dataclass(frozen=True)
class TextStage:
    """A stage before training. Its worker's inputs and outputs are named `source` and `target`.

    - A `filter` rewrites each corpus, with the action `apply`.
    - A `learned` stage first runs `learn` on the training text, to write the output `learned`, which
      `apply` then has as an input.
    - A `side` stage runs `learn` alone. Training has its output `learned` as an input named for the stage.
    """

    name: str
    order: int
    kind: Literal["filter", "learned", "side"]
    settings: type[TextSettings]
    adapter: str
    worker: str
    environment: str
    revision: int
    packages: tuple[str, ...]
    on_test: bool = True  # whether the dev data and a test set's source pass through it too
    undo: str | None = None  # the post-processing step that reverses it

    @property
    def rules(self) -> dict[str, str]:
        """The name of the rule for each of the worker's actions."""
        if self.kind == "learned":
            return {"learn": f"learn_{self.name}", "apply": f"apply_{self.name}"}
        return {"apply" if self.kind == "filter" else "learn": self.name}


@dataclass(frozen=True)
class MetricRequest:
    spec: str  # canonical, so that two spellings of one metric share a run
    revision: int = 1
    files: tuple[Path, ...] = ()  # their contents enter the run's key
    package: str = ""  # that adds the metric. It enters the key too, and is in runspread's own environment


@dataclass(frozen=True)
class Scorer:
    name: str
    worker: str
    environment: str | None  # None: the study has to name one
    revision: int  # raise it by hand when the worker's results change
    packages: tuple[str, ...]  # whose versions identify an environment that has no file
    request: Callable[[str], MetricRequest]  # raises InputError for a metric that it does not have
    reads: Product = "text"  # what it is given as its input `output`
    implied_by: tuple[str, ...] = ()  # bundled environments that mean this scorer where none is named
    fetches: Mapping[str, str] = field(default_factory=dict)  # the package of NLTK's data that a metric reads
