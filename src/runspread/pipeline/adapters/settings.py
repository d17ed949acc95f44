"""The settings that every adapter of a stage shares, and the rule for which of them enter a run's key."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from ...errors import suggest
from ...text.steps import STEPS
from ..validation import OneOrMore, Problem, Section, typed

TEXT_ENVIRONMENT = "text-v1"

# What a model is given. `source` and `references` are a test set's; `dev_reference` is the dev target
# as it was before tokenising; `pretrained` is what the download stage fetched.
PAIRS = ("train_source", "train_target", "dev_source", "dev_target")
Product = Literal["model", "text", "scores", "vectors"]
# What the targets of labelled data are. Answers are classes if they are few.
Targets = Literal["classes", "numbers", "answers"]


def _amount(units: Mapping[str, float], example: str) -> Any:
    def parse(value: Any) -> int:
        match = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]+)", str(value).lower())
        if not match or match[2] not in units or float(match[1]) * units[match[2]] < 1:
            raise ValueError(f"cannot be {value!r}. Give a number and a unit, such as {example}.")
        return round(float(match[1]) * units[match[2]])

    return BeforeValidator(parse)


_MEGABYTES = {"m": 1, "mb": 1, "g": 1000, "gb": 1000, "t": 10**6, "tb": 10**6}
Megabytes = Annotated[int, _amount(_MEGABYTES, "500MB or 16GB"), WithJsonSchema({"type": "string"})]
_MINUTES = {"m": 1, "min": 1, "h": 60, "d": 1440}
Minutes = Annotated[int, _amount(_MINUTES, "30m, 12h or 2d"), WithJsonSchema({"type": "string"})]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Patience = Annotated[
    Count | None,
    Field(description="Stop when this many checkpoints in a row have not lowered the dev perplexity."),
]
BatchSize = Annotated[
    Count, Field(description="Items decoded together. More is faster, and can change the output slightly.")
]
Share = Annotated[float, Field(ge=0, lt=1)]
Options = Annotated[
    dict[str, Annotated[Any, BeforeValidator(typed)]],
    AfterValidator(lambda options: {name: value for name, value in options.items() if value is not None}),
]

_T = TypeVar("_T")
_EXTRA = object()
# A setting that asks for something more, and that at its default asks for nothing.
Extra = Annotated[_T, _EXTRA]


class Settings(Section):
    # Settings that name a file. Its contents enter the key in place of its path, and the worker finds
    # its absolute path in job["files"].
    FILES: ClassVar[tuple[str, ...]] = ()
    # A toolkit's `options` may not go round a named setting, or name a file, which the key would miss.
    NAMED: ClassVar[Mapping[str, str]] = {}
    REFUSED: ClassVar[frozenset[str]] = frozenset()

    env: str | None = None
    """Where the stage runs: a bundled environment's name, a conda environment file, the folder of an
    existing environment, or 'installed' for runspread's own."""

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        for option in getattr(self, "options", ()) if self.REFUSED else ():
            key = ("options", option)
            if option.startswith("-"):
                raise Problem(key, f"is written without dashes in front. Use '{option.lstrip('-')}'.")
            if option in self.NAMED:
                raise Problem(
                    key, f"has a setting of its own. Use '{self.NAMED[option]}', outside 'options'."
                )
            if option in self.REFUSED:
                raise Problem(key, "names a file or a device, which the pipeline chooses. Remove it.")
        return self

    def declared_files(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in self.FILES if getattr(self, name)}

    def unhashed(self) -> dict[str, Any]:
        """What else the worker is told, in the job's allocation."""
        return {}

    def idle(self) -> set[str]:
        """The names of the settings that cannot change the result, given the values of the others."""
        return set()

    def hashed(self) -> dict[str, Any]:
        """The settings that enter the run's key, which are also all that the worker is given.

        A setting enters with its value, be that the default, unless it asks for nothing: it is null or
        empty, it is `idle`, or it is an `Extra` at its default. So a new `Extra` leaves every key as it
        was, and a new default makes new runs. The environment and the files enter by their contents, and
        what a cluster is asked for does not enter.
        """
        unused = {
            name
            for name, field in type(self).model_fields.items()
            if _EXTRA in field.metadata and getattr(self, name) == field.default
        }
        left_out = {"env", "memory", "time", "resume", *self.FILES, *self.idle(), *unused}
        values = self.model_dump(exclude_none=True, exclude=left_out)
        return {name: value for name, value in values.items() if value != {}}


class Split(Settings):
    """Divides the training data. Each 'group', or else each source, stays on one side."""

    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    """Of a cross-validation. A factor then varies 'fold'."""
    fold: Count = 1
    """The one that is held out and scored."""
    test: Annotated[float, Field(gt=0, lt=1)] | None = None
    """In place of folds, the share that is held out at random."""
    repeat: Count = 1
    """Each level deals the items anew."""
    dev: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of the rest that becomes the dev data."""
    stratify: bool = False
    """Keep the classes' shares alike in each part."""
    subsample: Annotated[float, Field(gt=0)] | None = None
    """Train on so many of the pairs that are left, or below 1 on that share."""
    sample_seed: Seed = 1
    """Draws the subsample."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.env:
            raise Problem(("env",), "has no effect, as runspread splits the data itself. Remove it.")
        if self.folds and self.test:
            raise Problem(("test",), "is a random split, and 'folds' a cross-validation. Keep one.")
        if self.fold > (self.folds or 1):
            raise Problem(
                ("fold",),
                f"is beyond the 'folds', which are {self.folds or 'not set'}. Set them under 'split'.",
            )
        if self.subsample and self.subsample > 1 and not self.subsample.is_integer():
            raise Problem(("subsample",), "takes a whole number of pairs, or a share below 1.")
        if self.subsample == 1:
            raise Problem(("subsample",), "would be one pair. For all of them, write null.")
        return self

    @property
    def test_share(self) -> float | None:
        return 1 / self.folds if self.folds else self.test

    def active(self) -> bool:
        return bool(self.test_share or self.dev or self.subsample)


class TextSettings(Settings):
    def active(self) -> bool:
        """Whether the stage does anything with these settings."""
        raise NotImplementedError

    def tool(self) -> dict[str, Any]:
        """The fields of the stage's adapter that these settings change."""
        return {}

    def has_rules_for(self, language: str) -> bool:
        """Whether the stage treats text in this language, given by its shortest code, in a way of its own."""
        return False

    def for_corpus(self, corpus: str | None, seed: int) -> Self:
        """The settings of the run on this corpus, or with None of the one that learns, for a model's seed."""
        return self


class Allocated(Settings):
    """For a stage that is worth an allocation of its own on a cluster."""

    threads: Count = 1
    """CPU threads. They change the order of sums, so --cores never changes them."""
    memory: Megabytes = 4000
    """To ask a cluster for, such as 16GB. It is no part of the run's identity."""
    time: Minutes = 240
    """To ask a cluster for, such as 30m or 12h. It is no part of the run's identity."""


class Train(Allocated):
    TAKES_LANGUAGES: ClassVar[bool] = False  # if so, the worker is told them, and they enter the key

    toolkit: str = "sockeye3"
    seed: Seed = 1
    repeat: Count = 1
    """Changes nothing but the run's identity: its levels train again with the same seed."""
    device: Literal["cpu", "cuda"] = "cpu"
    """'cuda' takes the environment's CUDA twin and asks for one GPU."""
    deterministic: Extra[bool] = False
    """On a GPU, use only arithmetic that repeats its bytes, in decoding too. It is slower."""
    resume: Literal["time-limit", "always", "never"] = "time-limit"
    """When an interrupted training goes on from its checkpoint; 'time-limit' includes preemption. That
    changes the result, so otherwise it restarts.
    """

    def idle(self) -> set[str]:
        return super().idle() | (set() if self.device == "cuda" else {"deterministic"})

    def needs(self) -> tuple[str, ...]:
        return PAIRS

    def targets(self) -> Targets | None:
        """What it learns to give, if that is no text."""
        return None

    def product(self) -> Product:
        """A model is decoded by the translate stage. Anything else goes straight on."""
        return "model"

    def download(self) -> dict[str, Any] | None:
        """Settings for the worker's `download` action, which runs where there is a network."""
        return None


class Translate(Allocated):
    toolkit: str | None = None
    """'command' decodes with a command of your own. By default the toolkit that trained the model does."""
    device: Literal["cpu", "cuda"] | None = None
    """By default, the one that the model was trained on."""

    def needs(self) -> tuple[str, ...]:
        return ("source",)

    def product(self) -> Product:
        return "text"


class Decoding(Translate):
    beam: Count = 5
    rank: Count = 1
    """Which hypothesis of the beam is the output. 1 is the most likely."""
    batch_size: BatchSize = 32
    checkpoint: Literal["perplexity", "last", "metric"] = "perplexity"
    """The one with the lowest dev perplexity, the last one, or the one with the best dev score."""
    checkpoint_metric: str = "sari"
    """The dev score, for 'checkpoint: metric'. In a translation study the default is bleu."""

    @model_validator(mode="after")
    def _rank_within_beam(self) -> Self:
        if self.rank > self.beam:
            message = (
                f"a beam of {self.beam} has no hypothesis {self.rank}. Widen 'beam', or exclude "
                "the combination."
            )
            raise Problem(("rank",), message)
        return self

    def idle(self) -> set[str]:
        return {"checkpoint_metric"}  # it enters through the run that selects the checkpoint


def _step(name: str) -> str:
    if name not in STEPS:
        raise ValueError(f"there is no step '{name}'. {suggest(name, STEPS)}")
    return str(name)


_Step = Annotated[str, AfterValidator(_step), Field(json_schema_extra={"enum": list(STEPS)})]


class Postprocess(Settings):
    steps: OneOrMore[_Step] = []
    """Applied in order. Subwords are joined first, unless join-bpe or join-pieces stands elsewhere. Either
    means the step that fits the model."""
    keep_bpe: bool = False
    """Leave subwords unjoined unless that step is listed."""


class Evaluate(Settings):
    scorer: str | None = None
    """By default runspread's own, or the one that reads what the toolkit makes."""
    metrics: Annotated[OneOrMore[str], Field(min_length=1)] = ["sari", "bleu"]
    """Each is NAME or NAME:option=value,option=value. Quote one that has a comma. In a translation study
    the default is bleu and chrf."""
    options: Options = {}
    """Given to each of the metrics that has the option and does not set it itself. So several factors can
    each vary one."""
